"""Allocating Arrays, and copying into, between and out of them."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from . import _core

# The modules below _array.py know Array only by its base class.
A = TypeVar("A", bound=_core._Value)
Order: TypeAlias = Sequence[int] | None


def as_shape(shape: Any) -> tuple[int, ...]:
    is_one = not np.iterable(shape) or getattr(shape, "ndim", 1) == 0
    return (operator.index(shape),) if is_one else tuple(map(operator.index, shape))


def at_least(ndim: int, x: Any) -> Any:
    """A view with new leading axes, if it has fewer than so many."""
    return x[(*[None] * (ndim - x.ndim), ...)]


def devices_of(x: _core._Value) -> tuple[int, ...]:
    return _core._placement(x)[1]


def strides_of(x: _core._Value | NDArray[Any]) -> tuple[int, ...]:
    """Those that NumPy's array has, or would have in its place."""
    return _core._strides(x) if isinstance(x, _core._Value) else x.strides


def is_contiguous(x: _core._Value | NDArray[Any], axes: Sequence[int]) -> bool:
    """Whether its elements follow each other with no gaps, with the axes in this order."""
    strides, step = strides_of(x), x.dtype.itemsize
    for axis in reversed(axes):
        if x.shape[axis] > 1 and strides[axis] != step:
            return not x.size
        step *= x.shape[axis]
    return True


def order_of(x: _core._Value | NDArray[Any]) -> list[int]:
    """Its axes from the outermost in memory. Broadcast axes keep their places."""
    strides = strides_of(x)
    moving = [a for a in range(x.ndim) if strides[a] and x.shape[a] > 1]
    ordered = iter(sorted(moving, key=lambda a: -abs(strides[a])))
    return [next(ordered) if a in moving else a for a in range(x.ndim)]


def _edges(length: int, count: int, sizes: Sequence[int] | None) -> list[int]:
    """Where the shards begin and end: by default, as np.array_split deals them."""
    if sizes is None:
        return [length // count * s + min(s, length % count) for s in range(count + 1)]
    lengths = list(map(operator.index, sizes))
    if len(lengths) != count or min(lengths) < 0 or sum(lengths) != length:
        raise ValueError(
            f"sizes must be {count} lengths, one for each device, that add up to {length}, "
            f"not {sizes!r}"
        )
    return [0, *itertools.accumulate(lengths)]


def allocate(
    shape: Sequence[int],
    dtype: Any,
    order: Order,
    devices: Sequence[int],
    axis: int = 0,
    sizes: Sequence[int] | None = None,
) -> Any:
    """An Array split over the devices; on the first if it has no axis to split."""
    order = range(len(shape)) if order is None else order
    if sizes is None and (len(devices) == 1 or not shape):
        return _core._allocate(shape, dtype, order, devices[:1], -1, ())
    edges = _edges(shape[normalize_axis_index(axis, len(shape))], len(devices), sizes)
    return _core._allocate(shape, dtype, order, devices, axis if len(devices) > 1 else -1, edges)


def allocate_as(model: A, shape: Sequence[int], dtype: Any, order: Order) -> A:
    """An Array on the model's devices, split as the model is as far as its shape allows."""
    traced = _core._traced_like(model, shape, dtype, range(len(shape)) if order is None else order)
    if traced is not None:
        return traced
    axis, devices, lengths = _core._placement(model)
    has_axis = 0 <= axis < len(shape)
    sizes = lengths if has_axis and shape[axis] == model.shape[axis] else None
    result: A = allocate(shape, dtype, order, devices, axis if has_axis else 0, sizes)
    return result


def new_like(model: Any, shape: Sequence[int], dtype: Any, order: Order = None) -> Any:
    """Likewise, or an ndarray if the model is one."""
    if isinstance(model, np.ndarray | np.generic) or _core._is_store(model):
        if order is None:
            return _core._empty_ndarray(shape, dtype)
        dense = _core._empty_ndarray([shape[axis] for axis in order], dtype)
        return dense.transpose(np.argsort(order).tolist())
    return allocate_as(model, shape, dtype, order)


def leader(*operands: Any) -> Any:
    """The first whose kind a result takes: an Array, else a placeholder, else an ndarray."""
    return max(operands, key=lambda x: (hasattr(type(x), "devices"), isinstance(x, _core._Value)))


def filled(array: A, source: Any) -> A:
    _core._copy(source, array)
    return array


def axes_in(x: Any, order: str) -> Sequence[int]:
    """From the outermost, for one of NumPy's orders."""
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A' or 'K', not {order!r}")
    forward = range(x.ndim)
    if order in "CF":
        return forward if order == "C" else forward[::-1]
    if order == "K":
        return order_of(x)
    is_fortran = is_contiguous(x, forward[::-1]) and not is_contiguous(x, forward)
    return forward[::-1] if is_fortran else forward


def copy_like(x: A, order: str) -> A:
    result: A = filled(new_like(x, x.shape, x.dtype, axes_in(x, order)), x)
    return result


def laid_out(x: Any, axes: Sequence[int]) -> Any:
    """A new result with its axes in this order in memory, so that it has NumPy's views."""
    if not isinstance(x, _core._Value | np.ndarray):  # a masked value keeps its order
        return x
    return (
        x
        if x.ndim < 2 or is_contiguous(x, axes)
        else filled(new_like(x, x.shape, x.dtype, axes), x)
    )


def copy_to(source: Any, devices: Sequence[int], dtype: Any, order: str = "K") -> Any:
    """An ndarray or Array as a new Array, in its memory order and split along its axis."""
    axis = max(0, _core._placement(source)[0]) if isinstance(source, _core._Value) else 0
    return filled(allocate(source.shape, dtype, axes_in(source, order), devices, axis), source)


def download(x: _core._Value, out: NDArray[Any] | None = None) -> NDArray[Any]:
    result: NDArray[Any] = _core._copy(x, out, _to_host=True)
    return result
