"""Exceptions and warnings."""

import sys
import warnings

import numpy as np

from ._device import Device


class CudaError(RuntimeError):
    """A CUDA call failed. If `sticky`, no GPU can be used again until the process restarts."""

    __module__ = "gridstride"
    code: int = 0
    name: str = ""
    device: Device | None = None
    sticky: bool = False


class LaunchError(CudaError, ValueError):
    """A block or grid that the device refuses."""

    __module__ = "gridstride"


class OutOfMemoryError(CudaError, MemoryError):
    """The GPU's memory, or the limit set on it, is used up. Later calls work."""

    __module__ = "gridstride"


class DeviceUnavailableError(CudaError):
    """There is no such GPU or no usable driver, or the process was forked."""

    __module__ = "gridstride"


class NoGPUWarning(UserWarning):
    """There is no GPU, so the default device is the CPU."""

    __module__ = "gridstride"


class MetadataWarning(UserWarning):
    """An operand's unit or labels were dropped, and only its numbers were used."""

    __module__ = "gridstride"


class UnreadableError(TypeError):
    """An operand cannot be read as an array of numbers."""


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the line that called into the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_of_discarding() -> None:
    """Called by the engine."""
    warn("Casting complex values to real discards the imaginary part", np.exceptions.ComplexWarning)


def build(kind: str, message: str, code: int, name: str, device: int, sticky: int) -> CudaError:
    """Called by the engine. The details live in the instance's dict, so they survive pickling."""
    error: CudaError = globals()[kind](message)
    error.code, error.name, error.sticky = code, name, bool(sticky)
    error.device = Device(device) if device >= 0 else None
    return error
