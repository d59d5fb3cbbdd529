"""Sorting, and searching for values or for the elements where a condition holds."""

import typing
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._algorithms.indexing import take_along
from ..._algorithms.joining import join_along
from ..._algorithms.numbers import fill_gaps
from ..._algorithms.selecting import flat_positions, nonzero_indices
from ..._algorithms.sort_keys import in_opposite_order
from ..._algorithms.sorting import (
    lexical_order,
    order_of_lines,
    partitioned_lines,
    partitioning_order,
    search_sorted,
    sorted_lines,
)
from ..._array.allocation import in_c_order, laid_out
from ..._array.layout import order_of, with_leading_axes
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.parameters import (
    Elementwise,
    Mask,
    Maskable,
    Operand,
    Setting,
    Unitless,
    UnitlessOperands,
    Weak,
    WeakOperands,
)
from ..._inputs.masked_rules import has_real_mask, masked_where
from ..._inputs.metadata import ANY_UNIT, SAME_UNIT
from ..._inputs.operands import as_maskable
from ..._runtime.types import Launch

__all__ = [
    "argpartition", "argsort", "argwhere", "digitize", "flatnonzero", "lexsort", "nonzero",
    "partition", "searchsorted", "select", "sort", "sort_complex", "where",
]  # fmt: skip


def _check_options(kind: Any, order: Any, stable: Any) -> None:
    np.empty(0).sort(kind=kind, order=order, stable=stable)


def _lines(a: Value, mask: Value | None, axis: int | None) -> tuple[Value, Value | None, int]:
    if axis is None:
        a, mask = a.reshape(-1), None if mask is None else mask.reshape(-1)
    return a, mask, normalize_axis_index(axis or 0, a.ndim)


def _order(a: Value, mask: Value | None, axis: int, descending: bool) -> Value:
    a = in_opposite_order(a) if descending else a
    if mask is None:
        return order_of_lines(a, axis)
    return lexical_order([fill_gaps(a, mask, 0), mask], axis)


@function(units=SAME_UNIT)
def sort(
    a: Operand,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    a_mask: Mask = None,
) -> WithGaps:
    """Sort a copy along an axis. NaN comes last.

    axis: The axis to sort along. None flattens the array.
    kind: 'stable' or 'mergesort' for a stable sort. Otherwise it has no effect.
    order: Must be None, as there are no structured dtypes.
    stable: Whether equal elements keep their order, which shows only in the signs of zeros and NaN.
    descending: Whether the greatest element comes first.
    returns: A new array of the same shape.
    differs: Each line must fit one device.
    masks: Masked values come last.

    >>> gs.sort([3, 1, 2])
    array([1, 2, 3])
    """
    _check_options(kind, order, stable)
    a, mask, axis = _lines(a, a_mask, axis)
    stable = bool(stable) or str(kind)[0] in "smSM"
    if mask is not None:
        indices = _order(a, mask, axis, descending)
        result, mask = take_along(a, indices, axis), take_along(mask, indices, axis)
    elif descending:
        result = in_opposite_order(sorted_lines(in_opposite_order(a), axis, stable))
    else:
        result = sorted_lines(a, axis, stable)
    return WithGaps(laid_out(result, order_of(a)), mask)


@function(units=ANY_UNIT)
def argsort(
    a: Operand,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    a_mask: Mask = None,
) -> Value:
    """Find the indices that would sort an array along an axis.

    axis: The axis to sort along. None flattens the array.
    kind, stable: Accepted as in NumPy. Equal elements always keep their order.
    order: Must be None, as there are no structured dtypes.
    descending: Whether the greatest element comes first.
    returns: An int64 array of the same shape.
    differs: Each line must fit one device.
    masks: Masked values come last.

    >>> gs.argsort([3, 1, 2])
    array([1, 2, 0])
    """
    _check_options(kind, order, stable)
    mask = None if a_mask is None else with_leading_axes(a_mask, 1)
    return in_c_order(_order(*_lines(with_leading_axes(a, 1), mask, axis), descending))


@function(units=SAME_UNIT)
def sort_complex(a: Operand) -> Any:
    """Sort a copy along the last axis, by the real parts and then the imaginary.

    returns: A complex array.

    >>> gs.sort_complex([2, 1])
    array([1.+0.j, 2.+0.j])
    """
    return sort(a).astype(np.sort_complex(np.empty(0, a.dtype)).dtype, "C", copy=False)


@function(units=None)
def lexsort(keys: UnitlessOperands, axis: int = -1) -> Value:
    """Find the indices that would sort by several keys, stably.

    keys: Arrays of one shape. The last matters most, and each other decides among its equals.
    axis: The axis to sort along.
    returns: An int64 array of that shape.

    >>> gs.lexsort(([9, 8, 7], [1, 1, 0]))
    array([2, 1, 0])
    """
    if not keys:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if len({x.shape for x in keys}) > 1:
        raise ValueError("all keys need to be the same shape")
    lines = [with_leading_axes(x, 1) for x in keys]
    order = lexical_order(lines, normalize_axis_index(axis, lines[0].ndim))
    return in_c_order(order) if keys[0].ndim else order[0]


def _ranks(kth: Any, length: int, kind: str, order: None) -> list[int]:
    """Check the arguments of a partition, and count its ranks from the start of a line."""
    ranks = np.asarray(kth)
    np.empty(1).partition(np.zeros_like(ranks), kind=typing.cast(Any, kind), order=order)
    if length and ((ranks < -length) | (ranks >= length)).any():
        raise ValueError(f"kth(={kth}) out of bounds ({length})")
    return [rank % length for rank in ranks.ravel().tolist() if length]


@function(units=SAME_UNIT)
def partition(
    a: Operand, kth: Setting, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Value:
    """Copy an array so that some elements of each line are where a sort would put them.

    No element before one of those is greater, and none after it is less.

    kth: The place or places.
    axis: The axis to work along. None flattens the array.
    kind, order: Accepted as in NumPy. They have no effect.
    returns: A new array of the same shape.
    differs: The other elements come in another order. A GPU sorts each line, which must fit it.

    >>> gs.partition([3, 1, 2], 1)
    array([1, 2, 3])
    """
    a, _, axis = _lines(a, None, axis)
    return laid_out(
        partitioned_lines(a, axis, _ranks(kth, a.shape[axis], kind, order)), order_of(a)
    )


@function(units=ANY_UNIT)
def argpartition(
    a: Operand, kth: Setting, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Value:
    """Find the indices that would partition an array.

    kth: The place or places in each line that get the element which a sort would put there.
    axis: The axis to work along. None flattens the array.
    kind, order: Accepted as in NumPy. They have no effect.
    returns: An int64 array of the same shape.
    differs: The other indices come in another order. A GPU sorts each line, which must fit it.

    >>> gs.argpartition([3, 1, 2], 1)
    array([1, 2, 0])
    """
    a, _, axis = _lines(with_leading_axes(a, 1), None, axis)
    return in_c_order(partitioning_order(a, axis, _ranks(kth, a.shape[axis], kind, order)))


@function(units="searchsorted", only_moves=lambda given: given["a"].size > given["v"].size)
def searchsorted(
    a: Operand, v: Elementwise, side: str = "left", sorter: Unitless | None = None
) -> Value:
    """Find where each value belongs in a sorted vector.

    a: The sorted vector.
    v: The values.
    side: 'left' puts a value before its equals, and 'right' after them.
    sorter: The indices that sort `a`, if it is not sorted itself.
    returns: An int64 array with the shape of `v`.

    >>> gs.searchsorted([10, 20, 30], [20, 25])
    array([1, 2])
    """
    if side not in ("left", "right"):
        raise ValueError(f"search side must be 'left' or 'right', not {side!r}")
    if a.ndim != 1:
        raise ValueError(f"searchsorted() searches a vector, not shape {a.shape}")
    if sorter is not None:
        if sorter.dtype.kind not in "iu":
            raise TypeError("sorter must only contain integers")
        if sorter.shape != a.shape or _core.any((sorter < 0) | (sorter >= a.size)):
            raise ValueError("sorter must have an index into a for each of its elements")
        a = _core.lookup(a, sorter) if a.size else a
    return in_c_order(search_sorted(a, v, side))


@function(units="searchsorted")
def digitize(x: Elementwise, bins: Operand, right: bool = False) -> Value:
    """Find the number of the bin that each element is in.

    bins: The edges of the bins, which may ascend or descend.
    right: Whether a bin includes its right edge instead of its left.
    returns: An int64 array with the shape of `x`. Bin 0 is all that comes before the first edge.

    >>> gs.digitize([0.5, 7], [0, 1, 5])
    array([1, 3])
    """
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError("x and bins may not be complex")
    if bins.ndim != 1:
        raise ValueError(f"bins must be a vector, not of shape {bins.shape}")
    side = "left" if right else "right"
    if not _core.any(bins[1:] < bins[:-1]):
        return in_c_order(search_sorted(bins, x, side))
    if _core.any(bins[1:] > bins[:-1]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return in_c_order(len(bins) - search_sorted(bins[::-1], x, side))


@function(units=ANY_UNIT)
def flatnonzero(a: Operand) -> Value:
    """Find the positions, in C order, of the elements that are not zero.

    returns: An int64 vector.

    >>> gs.flatnonzero([[0, 5], [7, 0]])
    array([1, 2])
    """
    return flat_positions(a)


@function(units=ANY_UNIT)
def nonzero(a: Operand) -> tuple[Value, ...]:
    """Find the indices of the elements that are not zero.

    returns: A tuple with an int64 vector for each axis.

    >>> gs.nonzero([[0, 5], [7, 0]])
    (array([0, 1]), array([1, 0]))
    """
    if not a.ndim:
        raise ValueError("Calling nonzero on 0d arrays is not allowed")
    return nonzero_indices(a)


@function(units=ANY_UNIT)
def argwhere(a: Operand) -> Value:
    """Find the indices of the elements that are not zero, by element.

    returns: An int64 matrix with a row for each such element, and a column for each axis.

    >>> gs.argwhere([[0, 5]])
    array([[0, 1]])
    """
    columns = [index[:, None] for index in nonzero_indices(with_leading_axes(a, 1))]
    return join_along(columns, 1)[:, : a.ndim]


def _where_without_masks(condition: Any, /, *choices: Any, **launch: Unpack[Launch]) -> Any:
    if not choices:
        return nonzero(condition, **launch)
    result = _core.where(condition, *choices, **launch)
    return result[...] if isinstance(result, Value) and result._is_scalar else result


@function(units="where", shortcut=_where_without_masks)
def where(condition: Maskable, x: Maskable = None, y: Maskable = None, /) -> Any:
    """Choose each element from one of two arrays.

    condition: True where to take `x`.
    x, y: The arrays or numbers to choose from. Without them this is `nonzero(condition)`.
    returns: An array of the operands' broadcast shape.
    masks: Masked arrays are treated as by `np.ma.where`.

    >>> gs.where([True, False], [1, 2], -1)
    array([ 1, -1])
    """
    return masked_where(as_maskable(condition), x, y, promotes=has_real_mask(condition, x, y))


@function(units=SAME_UNIT, keeps_0d=True)
def select(condlist: UnitlessOperands, choicelist: WeakOperands, default: Weak = 0) -> Value:
    """Choose each element from several arrays, by the first condition that holds for it.

    condlist: The conditions, as arrays of bools.
    choicelist: An array or a number for each condition.
    default: What to take where no condition holds.
    returns: An array of the operands' broadcast shape.

    >>> gs.select([[True, False], [True, False]], [1, 2], -1)
    array([ 1, -1])
    """
    if not condlist or len(condlist) != len(choicelist):
        raise ValueError("select() takes as many choices as conditions, and at least one")
    if any(condition.dtype != bool for condition in condlist):
        raise TypeError("the conditions of select() must be of dtype bool")
    given = [*choicelist, default]
    dtype = np.result_type(*(getattr(x, "dtype", x) for x in given))
    choices: list[Any] = [x if hasattr(x, "dtype") else np.array(x, dtype) for x in given]
    result: Value = choices.pop()
    for condition, choice in zip(reversed(condlist), reversed(choices), strict=True):
        result = _core.where(condition, choice, result)
    return in_c_order(result)[...]
