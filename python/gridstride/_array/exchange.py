"""Other libraries' GPU arrays as ours, and ours as theirs: DLPack and __cuda_array_interface__."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._runtime.device import CPU
from .allocation import copy_to, devices_of
from .primitives import lend

if TYPE_CHECKING:
    from .array import Array


DL_CPU, DL_CUDA, DL_CUDA_MANAGED = 1, 2, 13
NO_STREAM, LEGACY_STREAM = -1, 1


def offers_gpu_memory(x: Any) -> bool:
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] in (
        DL_CUDA,
        DL_CUDA_MANAGED,
    )


def has_hidden_sign(x: Any) -> bool:
    """Whether it is a view of PyTorch's that negates or conjugates its memory, as DLPack cannot."""
    return hasattr(type(x), "resolve_neg") and bool(x.is_neg() or x.is_conj())


def with_true_sign(x: Any) -> Any:
    return x.resolve_conj().resolve_neg() if has_hidden_sign(x) else x


def _take_capsule(x: Any, stream: int) -> "Array":
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__(stream=stream)
    return _core.from_capsule(capsule)


def _from_dlpack(x: Any) -> "Array":
    kind, gpu = x.__dlpack_device__()
    if kind == DL_CUDA_MANAGED:  # only its address tells the GPU
        (gpu,) = devices_of(_take_capsule(x, NO_STREAM))
    # A producer orders our stream after its current one, which is that of the current GPU.
    array: Array = _core.with_current(gpu, lambda: _take_capsule(x, _core.stream(gpu)))
    return array


def _from_interface(x: Any) -> "Array":
    interface = x.__cuda_array_interface__
    dtype = np.dtype(interface["typestr"])
    if interface.get("mask") is not None or not dtype.isnative:
        raise TypeError("masked or byte-swapped GPU arrays are not supported")
    address, read_only = interface["data"]
    array = _core.from_address(
        x, address, interface["shape"], interface.get("strides"), dtype, read_only
    )
    (gpu,) = devices_of(array)
    stream = _core.with_current(gpu, lambda: x.__cuda_array_interface__.get("stream"))
    if stream is not None:
        _core.order_streams(gpu, stream, _core.stream(gpu))
    return array


def borrow(x: Any) -> "Array | None":
    """Return an Array that shares the memory of `x`, if that is another library's GPU array."""
    if offers_gpu_memory(x):
        return _from_dlpack(x)
    return _from_interface(x) if hasattr(x, "__cuda_array_interface__") else None


def _only_device(x: _core.Value) -> int:
    devices = devices_of(x)
    if len(devices) > 1:
        raise BufferError(
            "a split Array is not one buffer: export each of its .shards, or gather it"
        )
    return devices[0]


def dlpack_device(x: _core.Value) -> tuple[int, int]:
    index = _only_device(x)
    return (DL_CPU, 0) if index == CPU else (DL_CUDA, index)


def to_dlpack(
    x: _core.Value,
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
        stride < 0 and length > 1
        for stride, length in zip(_core.memory_strides(x), x.shape, strict=True)
    )
    copies = bool(copy) or is_reversed or (kind, index) != dlpack_device(x)
    if copies and copy is False:
        raise BufferError("this export takes a copy, which copy=False forbids")
    if copies:
        x = copy_to(x, [CPU if kind == DL_CPU else index], x.dtype)
    if kind == DL_CUDA and stream != NO_STREAM:
        _core.order_streams(index, _core.stream(index), stream or LEGACY_STREAM)
    return _core.to_capsule(x, max_version is not None and max_version[0] >= 1, copies)


def cuda_array_interface(x: _core.Value) -> dict[str, Any]:
    if devices_of(x)[0] == CPU:
        raise AttributeError("an Array on the CPU has no __cuda_array_interface__")
    _only_device(x)
    x = lend(x)
    _core.synchronize()  # PyTorch ignores the stream that we could name, so we wait here
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.str,
        "data": _core.lend_address(x),
        "strides": _core.memory_strides(x),
        "stream": None,
    }


def register_with_dask(array_type: type) -> None:
    """Tell Dask, if it is in use, to take the percentiles of an Array as it does an ndarray's."""
    if "dask.array.percentile" in sys.modules:
        lookup = sys.modules["dask.array.dispatch"].percentile_lookup
        lookup.register(array_type, lookup.dispatch(np.ndarray))
