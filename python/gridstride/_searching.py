"""Finding values among sorted ones."""

import functools
from typing import Any, Unpack

import numpy as np

from . import _core, _shards, _slabs, _tables
from ._composite import composite
from ._elementwise import from_parts, without_nan
from ._masked import Masked, masked_like
from ._order import comparable, nan_rank
from ._placement import devices_of, filled, leader, new_like
from ._sorting import sorted_lines
from ._types import Bare, Launch, Operand

__all__ = ["digitize", "isin", "searchsorted"]


def _is_before(a: Any, b: Any) -> Any:
    """In a sort."""
    if a.dtype.kind == "c":
        bare_a, bare_b = (
            from_parts(without_nan(x.real, 0), without_nan(x.imag, 0)) for x in (a, b)
        )
        return _core._where(nan_rank(a) == nan_rank(b), bare_a < bare_b, nan_rank(a) < nan_rank(b))
    return ~(a >= b) & (a == a) if a.dtype.kind == "f" else a < b


def _search(table: Any, x: Any, side: str) -> Any:
    if not table.size or not x.size:
        return filled(new_like(leader(x, table), x.shape, np.int64), 0)
    if _shards.split_axis(table) is not None and table.size > x.size:
        shards = _slabs.shards_of(table)
        counts = (_search(s, _shards.on_device(x, devices_of(s)[0]), side) for s in shards)
        return functools.reduce(_core.add, map(_slabs.memory_of, counts))

    def precedes(found: Any, x: Any) -> Any:
        found = comparable(found, x)
        return _is_before(found, x) if side == "left" else ~_is_before(x, found)

    return _tables.count_up_to(table, comparable(x, table), precedes)


@composite("searchsorted", only_moves=lambda a, v, *_: a.size > v.size, each="v", in_c_order=True)
def searchsorted(
    a: Operand, v: Operand, side: str = "left", sorter: Bare = None, **launch: Unpack[Launch]
) -> Any:
    """Where in the sorted vector `a` each of `v` belongs: before its equals, or after them.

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
        a = _core._lookup(a, sorter) if a.size else a
    return _search(a, v, side)


@composite("searchsorted", each="x", in_c_order=True)
def digitize(x: Operand, bins: Operand, right: bool = False, **launch: Unpack[Launch]) -> Any:
    """The number of the bin that each element is in. The edges may ascend or descend.

    >>> gs.digitize([0.5, 7], [0, 1, 5])
    array([1, 3])
    """
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError("x and bins may not be complex")
    if bins.ndim != 1:
        raise ValueError(f"bins must be a vector, not of shape {bins.shape}")
    side = "left" if right else "right"
    if not _core.any(bins[1:] < bins[:-1]):
        return _search(bins, x, side)
    if _core.any(bins[1:] > bins[:-1]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(bins) - _search(bins[::-1], x, side)


@composite("searchsorted", masked="element test_elements", keeps_0d=True, in_c_order=True)
def isin(
    element: Operand,
    test_elements: Operand,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
    **launch: Unpack[Launch],
) -> Any:
    """Whether each element equals any of `test_elements`.

    >>> gs.isin([1, 2, 3], [3, 1])
    array([ True, False,  True])
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"Invalid kind: {kind!r}. Please use None, 'sort' or 'table'.")
    if isinstance(test_elements, Masked):
        test_elements = test_elements.compressed()
    if isinstance(element, Masked):
        return masked_like(isin(element.data, test_elements, invert=invert), element)
    if not test_elements.size or not element.size:
        return filled(new_like(leader(element, test_elements), element.shape, bool), bool(invert))
    tests = test_elements.reshape(-1)
    table = np.sort(tests) if isinstance(tests, np.ndarray) else sorted_lines(tests, 0)
    found = _core._lookup(table, _tables.count_up_to(table, element, _core.less))
    return (_core.not_equal if invert else _core.equal)(found, element)[...]
