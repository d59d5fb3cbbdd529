"""The distinct elements of an array, and tests of membership."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._algorithms.joining import join_along
from ..._algorithms.scans import running_total
from ..._algorithms.selecting import select_by_mask, without_gaps
from ..._algorithms.sorting import lexical_order, order_of_lines, sorted_lines
from ..._algorithms.tables import TABLE_LENGTH, count_up_to, look_among_integers
from ..._array.allocation import in_c_order, leader, new_like
from ..._array.layout import move_axes
from ..._array.primitives import evaluate, filled
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import refuse_gaps
from ..._fuse.parameters import Elementwise, Mask, Operand
from ..._inputs.metadata import SAME_UNIT
from ..._inputs.operands import as_operand

__all__ = [
    "intersect1d", "isin", "setdiff1d", "setxor1d", "union1d", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values",
]  # fmt: skip


class UniqueAllResult(NamedTuple):
    values: Any
    indices: Any
    inverse_indices: Any
    counts: Any


class UniqueCountsResult(NamedTuple):
    values: Any
    counts: Any


class UniqueInverseResult(NamedTuple):
    values: Any
    inverse_indices: Any


def _order_of_rows(x: Value) -> Value:
    if x.ndim == 1:
        return order_of_lines(x, 0)
    if not x.size:  # the rows are all alike
        return order_of_lines(_core.any(x, tuple(range(1, x.ndim))), 0)
    return lexical_order(x.reshape(len(x), -1).T[::-1], 0)


def _are_first(x: Value, equal_nan: bool) -> Value:
    """Test whether each sorted element or row differs from the one before."""
    differs = x[1:] != x[:-1]
    if x.ndim > 1:
        differs = _core.any(differs, tuple(range(1, x.ndim)))
    elif equal_nan:
        differs &= ~_core.isnan(x[:-1])
    return join_along([as_operand(np.ones(min(len(x), 1), bool)), differs], 0)


@function(units=SAME_UNIT)
def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    ar_mask: Mask = None,
) -> Value | tuple[Value, ...]:
    """Find the distinct elements, in sorted order.

    ar: An array.
    return_index: Whether to return where each distinct element first occurs.
    return_inverse: Whether to return which of the distinct elements each element is.
    return_counts: Whether to return how often each distinct element occurs.
    axis: An axis whose slices are compared as wholes. By default the array is flattened.
    equal_nan: Whether every NaN counts as the same element.
    sorted: Accepted as in NumPy. The result is always sorted.
    returns: The distinct elements, or a tuple of those and whatever else was asked for.
    masks: Masked values are left out, or refused if `axis` or an index is asked for.

    >>> gs.unique([3, 1, 3], return_counts=True)
    (array([1, 3]), array([1, 2]))
    """
    needs_places = return_index or return_inverse
    if ar_mask is not None and (needs_places or axis is not None):
        refuse_gaps(ar, ar_mask)
    else:
        ar = without_gaps(ar, ar_mask)
    at = 0 if axis is None else normalize_axis_index(axis, ar.ndim)
    x = ar.reshape(-1) if axis is None else move_axes(ar, [at], [0])
    order: Any = _order_of_rows(x) if needs_places or x.ndim > 1 else None
    x = sorted_lines(x, 0) if order is None else x[order]
    evaluate(x)  # or each of its uses would sort it again

    are_first = _are_first(x, equal_nan)
    results = [move_axes(x[are_first], [0], [at])]
    if return_index:
        results.append(order[are_first])
    if return_inverse:
        inverse = filled(new_like(x, [len(x)], np.int64), 0)
        inverse[order] = running_total(are_first) - 1
        results.append(reshape_result(inverse, ar.shape) if axis is None else inverse)
    if return_counts:
        starts = join_along([select_by_mask(are_first), as_operand([len(x)])], 0)
        results.append(starts[1:] - starts[:-1])
    return tuple(results) if len(results) > 1 else results[0]


@function(units=SAME_UNIT)
def unique_values(x: Operand, /, *, x_mask: Mask = None) -> Any:
    """Find the distinct elements, in sorted order. Every NaN is distinct.

    returns: A vector.

    >>> gs.unique_values([3, 1, 3])
    array([1, 3])
    """
    return unique(without_gaps(x, x_mask), equal_nan=False)


@function(units=SAME_UNIT)
def unique_counts(x: Operand, /, *, x_mask: Mask = None) -> UniqueCountsResult:
    """Find the distinct elements, and how often each occurs. Every NaN is distinct.

    returns: A named tuple of `values` and `counts`.

    >>> gs.unique_counts([3, 1, 3]).counts
    array([1, 2])
    """
    return UniqueCountsResult(*unique(without_gaps(x, x_mask), return_counts=True, equal_nan=False))


@function(units=SAME_UNIT)
def unique_inverse(x: Operand, /) -> UniqueInverseResult:
    """Find the distinct elements, and which of them each element is. Every NaN is distinct.

    returns: A named tuple of `values` and `inverse_indices`.

    >>> gs.unique_inverse([3, 1, 3]).inverse_indices
    array([1, 0, 1])
    """
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@function(units=SAME_UNIT)
def unique_all(x: Operand, /) -> UniqueAllResult:
    """Find the distinct elements, with all else that `unique` can give. Every NaN is distinct.

    returns: A named tuple of `values`, `indices`, `inverse_indices` and `counts`.

    >>> gs.unique_all([3, 1, 3]).indices
    array([1, 0])
    """
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@function(units="searchsorted", keeps_0d=True)
def isin(
    element: Elementwise,
    test_elements: Operand,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
    test_elements_mask: Mask = None,
) -> Value:
    """Test whether each element is among some others.

    element: The elements to look for.
    test_elements: The elements to look among.
    assume_unique, kind: Accepted as in NumPy. They have no effect.
    invert: Whether to test that each is not among them.
    returns: Booleans with the shape of `element`.
    masks: The result is masked where `element` is. Masked `test_elements` are left out.

    >>> gs.isin([1, 2, 3], [3, 1])
    array([ True, False,  True])
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"Invalid kind: {kind!r}. Please use None, 'sort' or 'table'.")
    tests = without_gaps(test_elements, test_elements_mask).reshape(-1)
    if not tests.size or not element.size:
        return filled(new_like(leader(element, tests), element.shape, bool), bool(invert))
    is_among = look_among_integers(element, tests) if element.size > TABLE_LENGTH else None
    if is_among is not None:
        return in_c_order(~is_among if invert else is_among)
    table = np.sort(tests) if isinstance(tests, np.ndarray) else sorted_lines(tests, 0)
    found = _core.lookup(table, count_up_to(table, element, "left"))
    return in_c_order((_core.not_equal if invert else _core.equal)(found, element)[...])


def _as_set(x: Value, mask: Value | None, assume_unique: bool) -> Value:
    x = without_gaps(x, mask).reshape(-1)
    result: Value = x if assume_unique else unique(x)
    return result


@function(units=SAME_UNIT)
def union1d(ar1: Operand, ar2: Operand, *, ar1_mask: Mask = None, ar2_mask: Mask = None) -> Any:
    """Find the distinct elements that are in either of two arrays.

    ar1, ar2: The arrays. They are flattened.
    returns: A sorted vector.

    >>> gs.union1d([3, 1], [2, 3])
    array([1, 2, 3])
    """
    return unique(join_along([_as_set(ar1, ar1_mask, True), _as_set(ar2, ar2_mask, True)], 0))


@function(units=SAME_UNIT)
def intersect1d(
    ar1: Operand, ar2: Operand, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Find the distinct elements that are in both of two arrays.

    ar1, ar2: The arrays. They are flattened.
    assume_unique: Whether neither has an element twice, which saves time.
    return_indices: Whether to return also where each element first occurs in `ar1` and in `ar2`.
    returns: A sorted vector, or a tuple of three vectors.

    >>> gs.intersect1d([3, 1], [2, 3])
    array([3])
    """
    if not return_indices:
        both = sorted_lines(join_along([_as_set(x, None, assume_unique) for x in (ar1, ar2)], 0), 0)
        evaluate(both)
        return both[1:][both[1:] == both[:-1]]
    (first, in_first), (second, in_second) = (unique(x, return_index=True) for x in (ar1, ar2))
    both = join_along([first, second], 0)
    order = order_of_lines(both, 0)
    both = both[order]
    are_shared = both[1:] == both[:-1]
    places = order[:-1][are_shared], order[1:][are_shared] - len(first)
    return both[:-1][are_shared], in_first[places[0]], in_second[places[1]]


@function(units=SAME_UNIT)
def setdiff1d(
    ar1: Operand,
    ar2: Operand,
    assume_unique: bool = False,
    *,
    ar1_mask: Mask = None,
    ar2_mask: Mask = None,
) -> Value:
    """Find the distinct elements of one array that are not in another.

    ar1, ar2: The arrays. They are flattened.
    assume_unique: Whether `ar1` has no element twice. Its order is then kept.
    returns: A vector, which is otherwise sorted.

    >>> gs.setdiff1d([3, 1], [2, 3])
    array([1])
    """
    x = _as_set(ar1, ar1_mask, assume_unique)
    return x[isin(x, without_gaps(ar2, ar2_mask), invert=True)]


@function(units=SAME_UNIT)
def setxor1d(
    ar1: Operand,
    ar2: Operand,
    assume_unique: bool = False,
    *,
    ar1_mask: Mask = None,
    ar2_mask: Mask = None,
) -> Value:
    """Find the distinct elements that are in just one of two arrays.

    ar1, ar2: The arrays. They are flattened.
    assume_unique: Whether neither has an element twice, which saves time.
    returns: A sorted vector.

    >>> gs.setxor1d([3, 1], [2, 3])
    array([1, 2])
    """
    sets = [_as_set(ar1, ar1_mask, assume_unique), _as_set(ar2, ar2_mask, assume_unique)]
    both = sorted_lines(join_along(sets, 0), 0)
    evaluate(both)
    return both[_are_first(both, equal_nan=False) & _are_first(both[::-1], equal_nan=False)[::-1]]
