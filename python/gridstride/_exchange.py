"""Other libraries' arrays as operands, and ours as theirs: DLPack and __cuda_array_interface__."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core, _creation, _devices

if TYPE_CHECKING:
    from ._array import Array

DL_CPU, DL_CUDA, DL_CUDA_MANAGED = 1, 2, 13
NO_STREAM, LEGACY_STREAM = -1, 1


def is_placeholder(x: Any) -> bool:
    return isinstance(x, _core._Value) and not hasattr(type(x), "shards")


def is_on_gpu(x: Any) -> bool:
    """Whether `x` is ours, or offers GPU memory through DLPack."""
    if isinstance(x, _core._Value):
        return True
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] in (
        DL_CUDA,
        DL_CUDA_MANAGED,
    )


def _from_dlpack(x: Any) -> Array:
    stream = _core._stream(x.__dlpack_device__()[1])
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__(stream=stream)
    return _core._from_capsule(capsule)


def _from_interface(x: Any) -> Array:
    interface = x.__cuda_array_interface__
    dtype = np.dtype(interface["typestr"])
    if interface.get("mask") is not None or not dtype.isnative:
        raise TypeError("masked or byte-swapped GPU arrays are not supported")
    address, read_only = interface["data"]
    array = _core._from_address(
        x, address, interface["shape"], interface.get("strides"), dtype, read_only
    )
    if interface.get("stream") is not None:
        gpu = _core._placement(array)[1][0]
        _core._order_streams(gpu, interface["stream"], _core._stream(gpu))
    return array


def _foreign(x: Any) -> Array | None:
    if is_on_gpu(x):
        return _from_dlpack(x)
    return _from_interface(x) if hasattr(x, "__cuda_array_interface__") else None


def as_operand(x: Any, dtype: DTypeLike | None = None) -> Array | NDArray[Any]:
    """Called by the engine. `dtype` is for reading Python's numbers and lists."""
    if isinstance(x, np.ma.MaskedArray):
        raise TypeError(
            "masked arrays are not supported, as the mask would be ignored: "
            "pass a.filled(np.nan) to nansum, nanmean or another of the nan functions"
        )
    foreign = None if isinstance(x, np.ndarray) else _foreign(x)
    if foreign is not None:
        return foreign
    return np.asarray(x, None if hasattr(x, "dtype") else dtype)


def as_data(x: Any, function: str, dtype: DTypeLike | None = None) -> Array | NDArray[Any]:
    """An operand for one of the functions that cannot be traced."""
    if is_placeholder(x):
        raise x._unsupported(f"{function}()")
    data: Any = x if isinstance(x, _core._Value) else as_operand(x, dtype)
    return data  # type: ignore[no-any-return]


def as_out(x: Any) -> Array | NDArray[Any]:
    """Called by the engine."""
    if isinstance(x, np.ndarray | _core._Value):
        return as_data(x, "out")
    foreign = _foreign(x)
    if foreign is None:
        raise TypeError(f"out must be an ndarray or an Array, not {type(x).__name__}")
    return foreign


def _only_device(x: Array) -> int:
    devices = _core._placement(x)[1]
    if len(devices) > 1:
        raise BufferError(
            "a split Array is not one buffer: export each of its .shards, or gather it"
        )
    return devices[0]


def dlpack_device(x: Array) -> tuple[int, int]:
    index = _only_device(x)
    return (DL_CPU, 0) if index == _devices.CPU else (DL_CUDA, index)


def to_dlpack(
    x: Array,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    kind, index = dlpack_device(x) if dl_device is None else dl_device
    if kind not in (DL_CPU, DL_CUDA):
        raise BufferError(f"cannot export to DLPack device type {kind}")
    if stream is not None and (kind == DL_CPU or stream == 0 or stream < NO_STREAM):
        raise ValueError(f"{stream} is not a DLPack stream for this device")

    # PyTorch aborts the process on a negative stride.
    is_reversed = (kind, index) == dlpack_device(x) and any(
        stride < 0 and length > 1 for stride, length in zip(_core._strides(x), x.shape, strict=True)
    )
    copies = bool(copy) or is_reversed or (kind, index) != dlpack_device(x)
    if copies and copy is False:
        raise BufferError("this export takes a copy, which copy=False forbids")
    if copies:
        x = _creation.asarray(x, device="cpu" if kind == DL_CPU else index, copy=True)
    if kind == DL_CUDA and stream != NO_STREAM:
        _core._order_streams(index, _core._stream(index), stream or LEGACY_STREAM)
    return _core._to_capsule(x, max_version is not None and max_version[0] >= 1, copies)


def cuda_array_interface(x: Array) -> dict[str, Any]:
    if _core._placement(x)[1][0] == _devices.CPU:
        raise AttributeError("an Array on the CPU has no __cuda_array_interface__")
    _only_device(x)
    _core.synchronize()  # PyTorch ignores the stream, so none is left to wait for
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.str,
        "data": _core._lend_address(x),
        "strides": _core._strides(x),
        "stream": None,
    }
