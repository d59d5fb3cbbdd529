"""The functions that give views: of an ndarray an ndarray, and of an Array an Array."""

import itertools
import typing
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ... import _core
from ..._array.allocation import devices_of
from ..._array.layout import (
    as_shape,
    axes_in,
    is_contiguous,
    move_axes,
    reduced_axes,
    with_leading_axes,
)
from ..._array.primitives import materialize
from ..._array.strided import broadcast_view, strided_view
from ..._array.value import Value
from ..._fuse.function import alias, function
from ..._fuse.parameters import Viewed
from ..._fuse.wrapper import Arguments, check_units
from ..._inputs.masked import data_of
from ..._inputs.metadata import SAME_UNIT
from ..._runtime.device import CPU
from ..._runtime.types import Axes, Shape

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_to", "diagonal",
    "expand_dims", "flip", "fliplr", "flipud", "matrix_transpose", "may_share_memory", "moveaxis",
    "permute_dims", "ravel", "reshape", "rollaxis", "rot90", "shares_memory", "squeeze",
    "swapaxes", "transpose",
]  # fmt: skip


view_function = function(units=SAME_UNIT, fuses=False, moves_masks=True)


@view_function
def reshape(a: Viewed, /, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Any:
    """Give the same elements another shape.

    shape: The new length of each axis. One of them may be -1, for whatever fits.
    order: The order in which the elements are counted: 'C', 'F' or 'A'.
    copy: True always copies, and False raises ValueError rather than copy.
    returns: A view wherever NumPy gives one, and otherwise a copy.
    differs: The view is read-only if its elements have to move between shards.

    >>> gs.reshape([1, 2, 3, 4], (2, -1))
    array([[1, 2],
           [3, 4]])
    """
    if isinstance(a, Value):
        return a.reshape(shape, order=order, copy=copy)
    result = a.reshape(shape, order=order)  # NumPy 2.0's has no copy=
    is_view = np.may_share_memory(result, a)
    if copy is False and a.size and not is_view:
        raise ValueError("this reshape takes a copy, which copy=False forbids")
    return result.copy("K") if copy and is_view else result


@view_function
def ravel(a: Viewed, order: str = "C") -> Any:
    """Put all the elements along one axis.

    order: The order in which the elements are taken: 'C', 'F', 'A' or 'K'.
    returns: A view if the elements follow each other in memory, and otherwise a copy.

    >>> gs.ravel([[1, 2], [3, 4]], order="F")
    array([1, 3, 2, 4])
    """
    if not isinstance(a, Value):
        return a.ravel(order)
    a = a.transpose(axes_in(a, order))
    return a.reshape(-1, copy=None if is_contiguous(a, range(a.ndim)) else True)


@view_function
def squeeze(a: Viewed, axis: Axes = None) -> Value:
    """Remove axes of length 1.

    axis: The axis or axes to remove. By default, all of length 1.
    returns: A view.

    >>> gs.squeeze([[1], [2]])
    array([1, 2])
    """
    ones = [i for i, n in enumerate(a.shape) if n == 1]
    axes = ones if axis is None else reduced_axes(axis, a.ndim)
    if not set(ones).issuperset(axes):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return a[(*(0 if i in axes else slice(None) for i in range(a.ndim)), ...)]


@view_function
def expand_dims(a: Viewed, axis: Shape = 0) -> Value:
    """Add axes of length 1.

    axis: Where the new axis or axes are in the result.
    returns: A view.

    >>> gs.expand_dims([1, 2], 0)
    array([[1, 2]])
    """
    ndim = a.ndim + len(as_shape(axis))
    axes = normalize_axis_tuple(as_shape(axis), ndim)
    return a[(*(None if i in axes else slice(None) for i in range(ndim)), ...)]


def _one_or_all(views: Iterable[Value]) -> Value | tuple[Value, ...]:
    found = tuple(views)
    return found[0] if len(found) == 1 else found


def _check_units_of_each(caller: str, arguments: Arguments) -> None:
    for x in arguments.get("arys") or arguments.get("args") or ():
        check_units(caller, SAME_UNIT, [x])


@function(units=_check_units_of_each, fuses=False, moves_masks=True)
def atleast_1d(*arys: Viewed) -> Value | tuple[Value, ...]:
    """Make a number a vector, and leave other arrays as they are.

    returns: A view, or a tuple of several.

    >>> gs.atleast_1d(7)
    array([7])
    """
    return _one_or_all(with_leading_axes(a, 1) for a in arys)


@function(units=_check_units_of_each, fuses=False, moves_masks=True)
def atleast_2d(*arys: Viewed) -> Value | tuple[Value, ...]:
    """Give arrays at least two axes. A vector becomes a row.

    returns: A view, or a tuple of several.

    >>> gs.atleast_2d([1, 2])
    array([[1, 2]])
    """
    return _one_or_all(with_leading_axes(a, 2) for a in arys)


@function(units=_check_units_of_each, fuses=False, moves_masks=True)
def atleast_3d(*arys: Viewed) -> Value | tuple[Value, ...]:
    """Give arrays at least three axes. A matrix gains a last one.

    returns: A view, or a tuple of several.

    >>> gs.atleast_3d([1, 2]).shape
    (1, 2, 1)
    """
    matrices = (with_leading_axes(a, 2) for a in arys)
    return _one_or_all(x[..., None] if x.ndim == 2 else x for x in matrices)


@view_function
def transpose(a: Viewed, axes: Sequence[SupportsIndex] | None = None) -> Value:
    """Put the axes in another order.

    axes: The old axes in their new order. By default they are reversed.
    returns: A view.

    >>> gs.transpose([[1, 2]])
    array([[1],
           [2]])
    """
    return a.transpose(axes)


permute_dims = alias("permute_dims", transpose)


@view_function
def matrix_transpose(x: Viewed, /) -> Value:
    """Swap the last two axes.

    returns: A view.

    >>> gs.matrix_transpose(np.ones((5, 2, 3))).shape
    (5, 3, 2)
    """
    if x.ndim < 2:
        raise ValueError(f"a matrix has at least 2 dimensions, not {x.ndim}")
    return move_axes(x, [-1], [-2])


@view_function
def moveaxis(a: Viewed, source: Shape, destination: Shape) -> Value:
    """Move some axes, and keep the others in their order.

    source: The axis or axes to move.
    destination: Where each of them is in the result.
    returns: A view.

    >>> gs.moveaxis(np.ones((5, 2, 3)), 0, -1).shape
    (2, 3, 5)
    """
    old, new = as_shape(source), as_shape(destination)
    if len(old) != len(new):
        raise ValueError("source and destination must have the same number of elements")
    return move_axes(a, old, new)


@view_function
def rollaxis(a: Viewed, axis: int, start: int = 0) -> Value:
    """Move an axis so that it comes just before another.

    axis: The axis to move.
    start: The axis that it is to come before.
    returns: A view.

    >>> gs.rollaxis(np.ones((2, 3, 4)), 2).shape
    (4, 2, 3)
    """
    axis = normalize_axis_index(axis, a.ndim)
    start = start if start == a.ndim else normalize_axis_index(start, a.ndim)
    return move_axes(a, [axis], [start - (axis < start)])


@view_function
def swapaxes(a: Viewed, axis1: int, axis2: int) -> Value:
    """Swap two axes.

    axis1, axis2: The axes to swap.
    returns: A view.

    >>> gs.swapaxes(np.ones((5, 2, 3)), 0, 1).shape
    (2, 5, 3)
    """
    order = list(range(a.ndim))
    i, j = normalize_axis_index(axis1, a.ndim), normalize_axis_index(axis2, a.ndim)
    order[i], order[j] = j, i
    return a.transpose(order)


@view_function
def flip(m: Viewed, axis: Axes = None) -> Value:
    """Reverse the order of the elements.

    axis: The axis or axes to reverse. By default all.
    returns: A view.

    >>> gs.flip([1, 2, 3])
    array([3, 2, 1])
    """
    axes = reduced_axes(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if i in axes else 1) for i in range(m.ndim))]


@view_function
def flipud(m: Viewed) -> Any:
    """Reverse the order of the rows.

    returns: A view.

    >>> gs.flipud([1, 2])
    array([2, 1])
    """
    return flip(m, 0)


@view_function
def fliplr(m: Viewed) -> Any:
    """Reverse the order of the columns.

    returns: A view.

    >>> gs.fliplr([[1, 2]])
    array([[2, 1]])
    """
    return flip(m, 1)


@view_function
def rot90(m: Viewed, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Any:
    """Turn an array by right angles.

    k: How many right angles.
    axes: The plane of the turn, which goes from the first axis toward the second.
    returns: A view.

    >>> gs.rot90([[1, 2]])
    array([[2],
           [1]])
    """
    first, second = normalize_axis_tuple(axes, m.ndim)
    flipped = flip(m, [(), (second,), (first, second), (first,)][k % 4])
    return flipped.swapaxes(first, second) if k % 2 else flipped


@view_function
def broadcast_to(array: Viewed, shape: Shape, subok: bool = False) -> Value:
    """Repeat the elements to fill a shape, without copying them.

    returns: A read-only view.

    >>> gs.broadcast_to([1, 2], (2, 2))
    array([[1, 2],
           [1, 2]])
    """
    return broadcast_view(array, as_shape(shape))


@function(units=_check_units_of_each, fuses=False)
def broadcast_arrays(*args: Viewed, subok: bool = False) -> tuple[Value, ...]:
    """Broadcast arrays to one shape, without copying them.

    args: Any number of arrays.
    returns: A tuple of views. Those that repeat elements are read-only.

    >>> [x.shape for x in gs.broadcast_arrays([1, 2], [[3], [4], [5]])]
    [(3, 2), (3, 2)]
    """
    shape = np.broadcast_shapes(*(x.shape for x in args))
    return tuple(x if x.shape == shape else broadcast_view(x, shape) for x in args)


@view_function
def diagonal(a: Viewed, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    """Take the elements `[i, i + offset]` of two axes.

    offset: How far the diagonal lies above the main one.
    axis1, axis2: The axes of the rows and of the columns.
    returns: A read-only view, with the other axes and then the diagonal.

    >>> gs.diagonal([[1, 2], [3, 4]])
    array([1, 4])
    """
    if a.ndim < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    x = move_axes(a, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    length = min(x.shape[-2:])
    walks = [*([axis] for axis in range(x.ndim - 2)), [x.ndim - 2, x.ndim - 1]]
    return strided_view(x[..., :length, :length], [*x.shape[:-2], length], walks)


@function(units=None, fuses=False)
def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Test whether two arrays might have an element in common.

    a, b: The arrays.
    max_work: As in NumPy, for two ndarrays. Otherwise it has no effect.
    returns: False if they certainly have none, and otherwise True.

    >>> x = gs.arange(4)
    >>> gs.may_share_memory(x[:2], x[1:]), gs.may_share_memory(x[:2], x[2:])
    (True, False)
    """
    a, b = data_of(a), data_of(b)
    if not all(isinstance(x, np.ndarray | Value) for x in (a, b)):
        return False
    a, b = materialize(a), materialize(b)
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.may_share_memory(a, b, typing.cast(Any, max_work))
    return a.dtype.kind in "biufc" and b.dtype.kind in "biufc" and _core.may_overlap(a, b)


def _address_ranges(x: Any) -> list[tuple[int, Any]]:
    """Return each shard's device, with an ndarray at the shard's address that must not be read."""
    if isinstance(x, np.ndarray):
        return [(CPU, x)]
    ranges = []
    for number, device in enumerate(devices_of(x)):
        if (shard := _core.shard(x, number)).size:
            interface = {
                "version": 3,
                "shape": shard.shape,
                "typestr": shard.dtype.str,
                "strides": _core.memory_strides(shard),
                "data": (_core.address(shard), True),
            }
            ranges.append((device, np.asarray(SimpleNamespace(__array_interface__=interface))))
    return ranges


@function(units=None, fuses=False)
def shares_memory(a: Any, b: Any, /, max_work: int = -1) -> bool:
    """Test exactly whether two arrays have an element's memory in common.

    a, b: The arrays.
    max_work: How many candidates to try before raising np.exceptions.TooHardError.
    returns: A bool.

    >>> x = gs.arange(4)
    >>> gs.shares_memory(x[::2], x[1::2])
    False
    """
    if not may_share_memory(a, b):
        return False
    ours, theirs = (_address_ranges(materialize(data_of(x))) for x in (a, b))
    return any(
        device == other_device and np.shares_memory(x, y, typing.cast(Any, max_work))
        for (device, x), (other_device, y) in itertools.product(ours, theirs)
    )
