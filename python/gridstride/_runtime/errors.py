"""Exceptions and warnings."""

import sys
import warnings
from types import FrameType

import numpy as np

from .. import _core
from .device import Device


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


def users_frame() -> tuple[FrameType, int]:
    """Find the frame that called into the package, and how far above the caller's it is."""
    frame, distance = sys._getframe(1), 0
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "gridstride":
        frame, distance = frame.f_back, distance + 1
    return frame, distance


def _running_instruction() -> str:
    """The name of the bytecode that the caller is at. For compiled code, that is its caller's."""
    import opcode  # which is not worth importing at start-up

    frame, _ = users_frame()
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]]


def is_reading_attribute() -> bool:
    """Whether Python code is at an expression like `x.name`."""
    return _running_instruction() in ("LOAD_ATTR", "LOAD_METHOD")


def refuse_swap_by_compiled_code() -> None:
    """Refuse `x[i] = x[j]`, just after `x[i]` was read, unless Python code is doing it.

    Python code that swaps rows in this way loses one, as it does with an ndarray. But NumPy's
    compiled shuffle does so only because it does not know an Array.
    """
    if _running_instruction() != "STORE_SUBSCR":
        raise TypeError(
            "NumPy's shuffle would lose rows of this array: use x[...] = x[rng.permutation(len(x))]"
        )


# The filters by which a script has asked to catch or record NumPy's warnings.
watching_filters: set[object] = set()


def are_warnings_watched() -> bool:
    """Whether one of those is in force. Only NumPy can then do the work, as it alone warns."""
    for each in warnings.filters if watching_filters else ():
        _, message, category, module, _ = each
        if issubclass(RuntimeWarning, category) and (
            each in watching_filters or not (message or module)
        ):
            return each in watching_filters
    return False


def warn(message: str, category: type[Warning]) -> None:
    """Warn, and blame the line that called into the package."""
    _core.spoil_recording()
    warnings.warn(message, category, stacklevel=users_frame()[1] + 1)


def warn_of_discarding() -> None:
    warn("Casting complex values to real discards the imaginary part", np.exceptions.ComplexWarning)


def warn_of_refusal(reason: str) -> None:
    """Warn that the driver has not compiled a program. The engine calls this only once."""
    warn(
        f"a program is being {reason}. Results are the same, but long formulas run more slowly: "
        'update the NVIDIA driver, or call gs.set_compilation("off") to stop trying',
        RuntimeWarning,
    )


def cuda_error(
    kind: str, message: str, code: int, name: str, device: int, sticky: int
) -> CudaError:
    """Make the error of the class named `kind`. Its details are attributes, so that they pickle."""
    error: CudaError = globals()[kind](message)
    error.code, error.name, error.sticky = code, name, bool(sticky)
    error.device = Device(device) if device >= 0 else None
    return error
