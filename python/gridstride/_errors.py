"""The exceptions that CUDA's errors become."""

from ._devices import Device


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


def build(kind: str, message: str, code: int, name: str, device: int, sticky: int) -> CudaError:
    """Called by the engine. The details live in the instance's dict, so they survive pickling."""
    error: CudaError = globals()[kind](message)
    error.code, error.name, error.sticky = code, name, bool(sticky)
    error.device = Device(device) if device >= 0 else None
    return error
