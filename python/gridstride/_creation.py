"""Making Arrays, and moving data between the host and the devices."""

import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike, NDArray

from . import _core, _devices, _dispatch, _exchange
from ._array import Array
from ._composite import is_on_host
from ._device import DevicesLike
from ._fuse import holds_values
from ._joining import stack
from ._operands import as_checked, as_data
from ._placement import (
    allocate,
    allocate_as,
    as_shape,
    at_least,
    axes_in,
    copy_to,
    devices_of,
    filled,
    is_contiguous,
    order_of,
)
from ._types import Shape

__all__ = [
    "array", "asarray", "empty", "empty_like", "from_dlpack", "full", "full_like", "gather", "ones",
    "ones_like", "pinned_empty", "scatter", "zeros", "zeros_like",
]  # fmt: skip


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DevicesLike | None = None,
    copy: bool | None = None,
) -> Array:
    """`a` as an Array. Host data is copied; an Array or a foreign GPU array only if need be.

    >>> gs.asarray([1, 2], gs.float32, device="cpu")
    Array([1., 2.], shape=(2,), dtype=float32, device='cpu')
    """
    source = as_data(a, dtype)
    dtype = source.dtype if dtype is None else np.dtype(dtype)
    order = order or "K"
    if not isinstance(source, Array):
        devices = _devices.indices(device)
    else:
        source = source[...] if source._is_scalar else source
        here = devices_of(source)
        devices = here if device is None else _devices.indices(device)
        is_in_order = order in "KA" or is_contiguous(source, axes_in(source, order))
        if devices == here and is_in_order and dtype == source.dtype and not copy:
            return source
        if devices == here and copy is not False:
            return source.astype(dtype, order)
    if copy is False:
        raise ValueError("making this Array takes a copy, which copy=False forbids")
    result: Array = copy_to(source, devices, dtype, order)
    return result


def _stacked(x: Any) -> Any:
    """Arrays in lists are joined where they are."""
    return stack(list(map(_stacked, x))) if isinstance(x, list | tuple) and holds_values(x) else x


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
    device: DevicesLike | None = None,
) -> Array:
    """A new Array with the elements of `object`, and at least `ndmin` axes.

    >>> gs.array([1, 2], ndmin=2, device="cpu")
    Array([[1, 2]], shape=(1, 2), dtype=int64, device='cpu')
    """
    result = asarray(_stacked(object), dtype, order, device=device, copy=copy)
    return at_least(ndmin, result) if ndmin > result.ndim else result


def from_dlpack(x: Any, /, *, device: DevicesLike | None = None, copy: bool | None = None) -> Array:
    """An Array that shares the memory of a GPU array of any library. Host data is copied.

    >>> gs.from_dlpack(np.arange(2)).tolist()
    [0, 1]
    """
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__} has no __dlpack__: use asarray")
    x = _exchange.with_true_sign(x) if copy is not False else x
    if _exchange.has_hidden_sign(x):
        raise BufferError("a negated or conjugated view takes a copy, which copy=False forbids")
    is_shared = isinstance(x, Array) or _exchange.offers_gpu_memory(x)
    source = as_data(x) if is_shared else np.from_dlpack(x)
    try:
        on_host = isinstance(source, np.ndarray) and device is None
        return asarray(source, device="cpu" if on_host else device, copy=copy)
    except ValueError as error:
        if copy is False:
            raise BufferError(str(error)) from None
        raise


def scatter(
    a: Any, devices: DevicesLike | None = None, *, axis: int = 0, sizes: Sequence[int] | None = None
) -> Array:
    """A copy of `a`, split along `axis` over the devices: by default, every GPU.

    >>> [shard.shape for shard in gs.scatter(np.ones((5, 2)), ["cpu", "cpu"]).shards]
    [(3, 2), (2, 2)]
    """
    source = as_data(a)
    if devices is None and _devices.chosen_default() is None and _core._gpu_count():
        devices = "all"
    found = _devices.indices(devices)
    if source.ndim or len(found) > 1 or axis != 0:
        axis = normalize_axis_index(axis, source.ndim)
    result: Array = allocate(source.shape, source.dtype, order_of(source), found, axis, sizes)
    return filled(result, source)


def gather(x: Any, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Copy an Array, wherever its shards are, into one ndarray."""
    source = as_data(x) if out is None else as_checked(x)
    if out is not None:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"gather() needs an ndarray for out, not {type(out).__name__}")
        if out.shape != source.shape:
            raise ValueError(f"out has shape {out.shape}, but the Array has shape {source.shape}")
        if not np.can_cast(source.dtype, out.dtype, "same_kind"):
            raise TypeError(
                f"cannot cast {source.dtype} to {out.dtype} with casting rule 'same_kind'"
            )
    device = "cpu" if is_on_host(source) else None
    result: NDArray[Any] = _core._copy(source, out, device=device, _to_host=True)
    return result


def empty(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array whose elements are not set.

    >>> gs.empty((2, 3)).shape
    (2, 3)
    """
    if order not in ("C", "F", None):
        raise ValueError(f"only 'C' or 'F' order is permitted, not {order!r}")
    lengths = as_shape(shape)
    axes = range(len(lengths))[::-1] if order == "F" else None
    result: Array = allocate(lengths, dtype, axes, _devices.indices(device))
    return result


def pinned_empty(shape: Shape, dtype: DTypeLike = float) -> NDArray[Any]:
    """An ndarray in page-locked memory, which crosses the link without being copied first.

    With no GPU its memory is ordinary. Locking is slow, so make it once and use it often.

    >>> gs.pinned_empty((2, 3), gs.float32).nbytes
    24
    """
    lengths, dtype = as_shape(shape), np.dtype(dtype)
    if dtype.hasobject:
        raise TypeError(f"pinned_empty() cannot hold Python objects, as {dtype} does")
    if min(lengths, default=1) <= 0 or not dtype.itemsize or not _core._gpu_count():
        return np.empty(lengths, dtype)
    gpu = max(0, *_devices.indices(None)[:1])
    nbytes = min(math.prod(lengths) * dtype.itemsize, sys.maxsize)
    return np.ndarray(lengths, dtype, _core._locked_bytes(gpu, nbytes))


def zeros(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array of zeros.

    >>> gs.zeros(2).tolist()
    [0.0, 0.0]
    """
    return filled(empty(shape, dtype, order, device=device), 0)


def ones(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array of ones.

    >>> gs.ones(2, int).tolist()
    [1, 1]
    """
    return filled(empty(shape, dtype, order, device=device), 1)


def full(
    shape: Shape,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array of `fill_value`, whose dtype it takes by default.

    >>> gs.full(2, 7).tolist()
    [7, 7]
    """
    dtype = as_data(fill_value).dtype if dtype is None else dtype
    return filled(empty(shape, dtype, order, device=device), fill_value)


def empty_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array with the shape, dtype and placement of `a`, whose elements are not set.

    >>> gs.empty_like([1, 2]).shape
    (2,)
    """
    model: Any = as_data(a)
    dtype = model.dtype if dtype is None else dtype
    wanted = model.shape if shape is None else as_shape(shape)
    axes = axes_in(model, order or "K")
    if len(wanted) != model.ndim:
        is_fortran = order == "F" or (order == "A" and axes != range(model.ndim))
        axes = range(len(wanted))[:: -1 if is_fortran else 1]
    if is_on_host(model) or (
        device is not None
        and (not isinstance(model, Array) or _devices.indices(device) != devices_of(model))
    ):
        result: Array = allocate(wanted, dtype, axes, _devices.indices(device))
        return result
    like: Array = allocate_as(model, wanted, dtype, axes)
    return like


def full_like(
    a: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array of `fill_value`, with the shape, dtype and placement of `a`.

    >>> gs.full_like([1, 2], 7.5).tolist()
    [7, 7]
    """
    return filled(empty_like(a, dtype, order, shape=shape, device=device), fill_value)


def zeros_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array of zeros, with the shape, dtype and placement of `a`.

    >>> gs.zeros_like([1, 2]).tolist()
    [0, 0]
    """
    return full_like(a, 0, dtype, order, shape=shape, device=device)


def ones_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """An Array of ones, with the shape, dtype and placement of `a`.

    >>> gs.ones_like([1, 2]).tolist()
    [1, 1]
    """
    return full_like(a, 1, dtype, order, shape=shape, device=device)


def make_like(function: Callable[..., Array], model: Any, *args: Any, **kwargs: Any) -> Array:
    """NumPy's function with `like=model`."""
    kwargs = {key: kwargs[key] for key in kwargs.keys() - {"subok", "device"}}
    return function(*args, **kwargs, device=model.devices[0])


for _maker in (array, asarray, empty, zeros, ones, full):
    _dispatch.MAKERS[_maker.__name__] = functools.partial(make_like, _maker)
for _like in (empty_like, zeros_like, ones_like, full_like):
    _dispatch.serves_numpy(_like)
