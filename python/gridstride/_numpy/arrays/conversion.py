"""Making Arrays of existing data, and moving data between the host and the devices."""

import typing
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike, NDArray

from ... import _core
from ..._array.allocation import allocate, copy_to, devices_of
from ..._array.array import Array
from ..._array.exchange import has_hidden_sign, offers_gpu_memory, with_true_sign
from ..._array.layout import axes_in, is_contiguous, order_of, with_leading_axes
from ..._array.primitives import filled
from ..._fuse.function import maker
from ..._fuse.tracing import holds_values
from ..._fuse.wrapper import is_on_host
from ..._inputs.operands import as_checked, as_operand
from ..._runtime.device import DevicesLike
from ..._runtime.devices import chosen_default, device_indices
from ..._runtime.help import ours_alone
from .joining import stack

__all__ = [
    "array", "asanyarray", "asarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray",
    "from_dlpack", "gather", "require", "scatter",
]  # fmt: skip


@maker
def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DevicesLike | None = None,
    copy: bool | None = None,
) -> Array:
    """Turn anything into an Array.

    dtype: The dtype to cast to. By default, that of `a`.
    device: Where to put it. By default an Array stays where it is, and host data goes to the
        default device.
    copy: True always copies, and False raises ValueError rather than copy.
    returns: An Array. Host data is always copied, and data on a GPU only if need be.

    >>> gs.asarray([1, 2], gs.float32, device="cpu")
    Array([1., 2.], shape=(2,), dtype=float32, device='cpu')
    """
    source = as_operand(a, dtype)
    dtype = source.dtype if dtype is None else np.dtype(dtype)
    order = order or "K"
    if not isinstance(source, Array):
        devices = device_indices(device)
    else:
        source = source[...] if source._is_scalar else source
        here = devices_of(source)
        devices = here if device is None else device_indices(device)
        is_in_order = order in "KA" or is_contiguous(source, axes_in(source, order))
        if devices == here and is_in_order and dtype == source.dtype and not copy:
            return source
        if devices == here and copy is not False:
            return source.astype(dtype, order)
    if copy is False:
        raise ValueError("making this Array takes a copy, which copy=False forbids")
    return copy_to(source, devices, dtype, order)


def _stacked(x: Any) -> Any:
    """Join the Arrays in nested lists where they are, instead of on the host."""
    return stack(list(map(_stacked, x))) if isinstance(x, list | tuple) and holds_values(x) else x


@maker
def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DevicesLike | None = None,
) -> Array:
    """Copy anything into a new Array.

    object: An array, a number, or nested lists of those.
    dtype: The dtype to cast to. By default, that of `object`.
    copy: None copies only if need be, and False raises ValueError rather than copy.
    ndmin: The least number of axes. New ones come first.
    returns: An Array.

    >>> gs.array([1, 2], ndmin=2, device="cpu")
    Array([[1, 2]], shape=(1, 2), dtype=int64, device='cpu')
    """
    result = asarray(_stacked(object), dtype, order, device=device, copy=copy)
    return with_leading_axes(result, ndmin) if ndmin > result.ndim else result


@maker
def from_dlpack(x: Any, /, *, device: DevicesLike | None = None, copy: bool | None = None) -> Array:
    """Make an Array that shares the memory of another library's GPU array.

    x: An array that has `__dlpack__`.
    device: Where to put it. By default it stays where it is.
    copy: True always copies, and False raises BufferError rather than copy.
    returns: An Array.
    differs: Host data is copied.

    >>> gs.from_dlpack(np.arange(2)).tolist()
    [0, 1]
    """
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__} has no __dlpack__: use asarray")
    x = with_true_sign(x) if copy is not False else x
    if has_hidden_sign(x):
        raise BufferError("a negated or conjugated view takes a copy, which copy=False forbids")
    is_shared = isinstance(x, Array) or offers_gpu_memory(x)
    source = as_operand(x) if is_shared else np.from_dlpack(x)
    try:
        on_host = isinstance(source, np.ndarray) and device is None
        return asarray(source, device="cpu" if on_host else device, copy=copy)
    except ValueError as error:
        if copy is False:
            raise BufferError(str(error)) from None
        raise


@ours_alone
def scatter(
    a: Any, devices: DevicesLike | None = None, *, axis: int = 0, sizes: Sequence[int] | None = None
) -> Array:
    """Copy an array to several devices, split along one axis.

    devices: A list of devices, with one for each shard. By default, every GPU.
    axis: The axis to split along.
    sizes: The length of each shard. By default they are as even as can be.
    returns: An Array.

    >>> [shard.shape for shard in gs.scatter(np.ones((5, 2)), ["cpu", "cpu"]).shards]
    [(3, 2), (2, 2)]
    """
    source = as_operand(a)
    if devices is None and chosen_default() is None and _core.gpu_count():
        devices = "all"
    found = device_indices(devices)
    if source.ndim or len(found) > 1 or axis != 0:
        axis = normalize_axis_index(axis, source.ndim)
    result: Array = allocate(source.shape, source.dtype, order_of(source), found, axis, sizes)
    return filled(result, source)


@ours_alone
def gather(x: Any, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Copy an Array, wherever its shards are, into one ndarray.

    out: An ndarray of the same shape to copy into.
    returns: The ndarray.

    >>> gs.gather(gs.scatter([1, 2, 3], ["cpu", "cpu"]))
    array([1, 2, 3])
    """
    source = as_operand(x) if out is None else as_checked(x)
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
    return typing.cast("NDArray[Any]", _core.copy(source, out, device=device, _to_host=True))


@maker
def ascontiguousarray(
    a: Any, dtype: DTypeLike | None = None, *, device: DevicesLike | None = None
) -> Array:
    """Turn anything into an Array in C order, with at least one axis.

    dtype: The dtype to cast to. By default, that of `a`.
    device: Where to put it. By default an Array stays where it is.
    returns: An Array, which is `a` itself if that is one already.

    >>> gs.ascontiguousarray(7).tolist()
    [7]
    """
    x = asarray(a, dtype, "C", device=device)
    return x if x.ndim else x[None]


@maker
def asfortranarray(
    a: Any, dtype: DTypeLike | None = None, *, device: DevicesLike | None = None
) -> Array:
    """Turn anything into an Array in Fortran order, with at least one axis.

    dtype: The dtype to cast to. By default, that of `a`.
    device: Where to put it. By default an Array stays where it is.
    returns: An Array, which is `a` itself if that is one already.

    >>> gs.asfortranarray(np.ones((2, 3))).strides
    (8, 16)
    """
    x = asarray(a, dtype, "F", device=device)
    return x if x.ndim else x[None]


@maker
def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DevicesLike | None = None,
    copy: bool | None = None,
) -> Any:
    """Turn anything into an Array, unless it is of a subclass of ndarray, such as a masked array.

    dtype: The dtype to cast to. By default, that of `a`.
    device, copy: As for `asarray`.
    returns: An Array, or an array of that subclass.

    >>> type(gs.asanyarray([1])), type(gs.asanyarray(np.ma.array([1])))
    (<class 'gridstride.Array'>, <class 'numpy.ma.MaskedArray'>)
    """
    if isinstance(a, np.ndarray) and type(a) is not np.ndarray and device is None:
        return np.array(a, dtype, order=typing.cast(Any, order), copy=copy, subok=True)
    return asarray(a, dtype, order, device=device, copy=copy)


@maker
def asarray_chkfinite(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """As `asarray`, but an infinity or a NaN raises ValueError.

    dtype: The dtype to cast to. By default, that of `a`.
    device: Where to put it. By default an Array stays where it is.
    returns: An Array.

    >>> gs.asarray_chkfinite([1.5]).tolist()
    [1.5]
    """
    x = asarray(a, dtype, order, device=device)
    if not _core.all(_core.isfinite(x)):
        raise ValueError("array must not contain infs or NaNs")
    return x


@maker
def require(
    a: Any,
    dtype: DTypeLike | None = None,
    requirements: Any = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Turn anything into an Array that has some flags, by copying it if need be.

    dtype: The dtype to cast to. By default, that of `a`.
    requirements: Any of 'C' or 'F' for the order, 'W' for writeable and 'O' for not being a view.
    device: Where to put it. By default an Array stays where it is.
    returns: An Array.

    >>> gs.require(gs.ones((2, 3)).T, requirements="C").flags.c_contiguous
    True
    """
    np.require(0, None, requirements)  # which checks them
    wanted = {name[0].upper() for name in requirements or ()}
    x = asarray(a, dtype, next(iter(wanted & {"C", "F"}), "K"), device=device)
    return x if all(x.flags[name] for name in wanted & {"W", "O"}) else x.copy("A")
