"""Adding elements to a copy of an array, and leaving elements out."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._algorithms.indexing import broadcastable, take_in_bounds
from ..._algorithms.joining import join_along
from ..._algorithms.sorting import order_of_lines
from ..._array.allocation import laid_out, leader, new_like
from ..._array.layout import along, as_shape, axes_in, move_axes, reduced_axes, with_leading_axes
from ..._array.primitives import filled, iota
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.parameters import Operand, Role, Viewed, Weak
from ..._inputs.index_keys import as_index, out_of_bounds
from ..._inputs.metadata import SAME_UNIT
from ..._runtime.types import Axes, Shape
from .rearranging import moving_function, tile

__all__ = ["delete", "insert", "resize", "trim_zeros"]


def _read_places(x: Any) -> Any:
    return x if isinstance(x, slice) or type(x) is int else as_index(x)


Places: TypeAlias = Annotated[Any, Role(_read_places, has_units=False)]


def _along(a: Value, axis: int | None) -> tuple[Value, int]:
    return (a.reshape(-1), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))


def _one_place(index: int, length: int, last: int, axis: int) -> int:
    if not -length <= index <= last:
        raise out_of_bounds(index, axis, length)
    return index + length if index < 0 else index


def _replaced(a: Value, axis: int, start: int, stop: int, *new: Value) -> Value:
    return join_along([a[along(axis, slice(start))], *new, a[along(axis, slice(stop, None))]], axis)


def _all_but(model: Value, length: int, places: Any) -> Value:
    mask = filled(new_like(model, [length], bool), True)
    mask[places] = False
    return mask


@moving_function
def delete(arr: Operand, obj: Places, axis: int | None = None) -> Value:
    """Copy an array without some of its slices.

    obj: The slices to leave out: an index, a slice, indices, or a mask.
    axis: The axis to delete along. By default the array is flattened.
    returns: A new array.

    >>> gs.delete([10, 20, 30], [0, 2])
    array([20])
    """
    a, axis = _along(arr, axis)
    length = a.shape[axis]
    if type(obj) is int:
        start = _one_place(obj, length, length - 1, axis)
        result = _replaced(a, axis, start, start + 1)
    elif isinstance(obj, slice) and obj.step in (None, 1):
        gone = range(length)[obj]
        result = _replaced(a, axis, gone.start, gone.start + len(gone))
    elif not isinstance(obj, slice) and obj.dtype == bool and obj.shape != (length,):
        raise ValueError(f"a mask of what to delete must be a vector of length {length}")
    else:
        result = take_in_bounds(a, _all_but(leader(a, obj), length, obj), axis)
    return laid_out(result, axes_in(a, "A") if isinstance(obj, int | slice) else range(a.ndim))


def _insert_at_one_place(a: Value, axis: int, index: int, values: Value) -> Value:
    start = _one_place(index, a.shape[axis], a.shape[axis], axis)
    shape = (*a.shape[:axis], values.shape[axis], *a.shape[axis + 1 :])
    block = filled(new_like(leader(a, values), shape, a.dtype), broadcastable(values, shape))
    return _replaced(a, axis, start, start, block)


def _insert_at_each_place(a: Value, axis: int, indices: Value, values: Value) -> Value:
    length, model = a.shape[axis], leader(a, indices, values)
    if _core.any((indices < -length) | (indices > length)):
        raise IndexError(f"an index is out of bounds for axis {axis} with size {length}")
    places = filled(new_like(model, indices.shape, np.int64), indices + length * (indices < 0))
    if places.size:  # Each moves on by the number of those that come before it.
        places[order_of_lines(places, 0)] += iota(places.shape)
    shape = (*a.shape[:axis], length + len(places), *a.shape[axis + 1 :])
    result = new_like(model, shape, a.dtype)
    result[along(axis, places)] = values
    result[along(axis, _all_but(model, shape[axis], places))] = a
    return result


@moving_function
def insert(arr: Operand, obj: Places, values: Weak, axis: int | None = None) -> Value:
    """Copy an array with some more slices.

    obj: The slices before which to insert: an index, a slice, indices, or a mask.
    values: What to insert. It is cast to the dtype of `arr`.
    axis: The axis to insert along. By default the array is flattened.
    returns: A new array.

    >>> gs.insert([10, 20], [1, 2], [7, 8])
    array([10,  7, 20,  8])
    """
    a, axis = _along(arr, axis)
    values = values.astype(a.dtype) if hasattr(values, "dtype") else np.array(values, a.dtype)
    if isinstance(obj, slice):
        obj = np.arange(*obj.indices(a.shape[axis]))
    if np.ndim(obj) > 1:
        raise ValueError("index array argument obj to insert must be one dimensional or scalar")
    if np.ndim(obj) and obj.dtype == bool:
        (obj,) = obj.nonzero()
    if np.size(obj) != 1:
        result = _insert_at_each_place(a, axis, obj.astype(np.int64), values)
    elif np.ndim(obj):
        result = _insert_at_one_place(a, axis, obj.item(), with_leading_axes(values, a.ndim))
    else:  # As in indexing, one integer takes its axis away from the values.
        values = move_axes(with_leading_axes(values, a.ndim), [0], [axis])
        result = _insert_at_one_place(a, axis, int(obj), values)
    return laid_out(result, axes_in(a, "A"))


@moving_function
def resize(a: Operand, new_shape: Shape) -> Any:
    """Fill a new shape with the elements of an array, which are repeated as often as it takes.

    new_shape: The length of each axis.
    returns: A new array.

    >>> gs.resize([1, 2], 5)
    array([1, 2, 1, 2, 1])
    """
    shape = as_shape(new_shape)
    if min(shape, default=0) < 0:
        raise ValueError("all elements of `new_shape` must be non-negative")
    size = math.prod(shape)
    if not a.size or not size:
        return filled(new_like(a, shape, a.dtype), 0)
    return reshape_result(tile(a.reshape(-1)[:size], -(-size // a.size))[:size], shape)


@function(units=SAME_UNIT, fuses=False)
def trim_zeros(filt: Viewed, trim: str = "fb", axis: Axes = None) -> Value:
    """Cut off the zeros at the ends of an array.

    filt: An array.
    trim: Whether to cut the front ('f'), the back ('b') or both.
    axis: The axis or axes to cut. By default all.
    returns: A view.
    differs: A list gives an ndarray.

    >>> gs.trim_zeros([0, 1, 0, 2, 0])
    array([1, 0, 2])
    """
    trim = trim.lower()
    if trim not in ("f", "b", "fb", "bf"):
        raise ValueError(f"unexpected character(s) in `trim`: {trim!r}")
    key = [slice(None)] * filt.ndim
    for at in reduced_axes(axis, filt.ndim):
        is_used = _core.any(filt, tuple(other for other in range(filt.ndim) if other != at))
        if not _core.any(is_used):
            key[at] = slice(0)
            continue
        start = int(_core.argmax(is_used)) if "f" in trim else None
        key[at] = slice(
            start, len(is_used) - int(_core.argmax(is_used[::-1])) if "b" in trim else None
        )
    return filt[(*key, ...)]
