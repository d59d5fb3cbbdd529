"""Reading a table at computed places, and adding to one at computed places."""

import typing
from typing import Any, Literal

import numpy as np

from .. import _core
from .._array.allocation import leader, new_like
from .._array.primitives import evaluate, filled
from .._array.value import Value
from .numbers import by_parts, without_nan
from .sort_keys import comparable, nan_rank

MAX_BINS = 2**32 - 2
TABLE_LENGTH = 1 << 16  # of bools that stay in the cache
NO_BIN = np.uint32(2**32 - 1)


def _is_before(a: Value, b: Value) -> Value:
    """Whether `a` comes before `b` in a sort."""
    if a.dtype.kind == "c":
        bare_a, bare_b = (by_parts(lambda part: without_nan(part, 0), x) for x in (a, b))
        return _core.where(nan_rank(a) == nan_rank(b), bare_a < bare_b, nan_rank(a) < nan_rank(b))
    return ~(a >= b) & (a == a) if a.dtype.kind == "f" else a < b


def _search_by_lookups(table: Value, x: Value, side: str) -> Value:
    """As `count_up_to`, for any two dtypes. Each halving of the range is a few steps."""
    x = comparable(x, table)
    last: Any = -1
    left = len(table) + 1
    while left > 1:
        step, left = left // 2, left - left // 2
        found = comparable(_core.lookup(table, last + step), x)
        precedes = _is_before(found, x) if side == "left" else ~_is_before(x, found)
        last = _core.where(precedes, last + step, last)
    return typing.cast(Value, last + 1)


def count_up_to(table: Value, x: Value, side: str = "right") -> Value:
    """Find where each element of `x` belongs in a sorted vector: "left" or "right" of its equals.

    The engine searches only among real numbers of one dtype. A table that is larger than `x` is not
    worth casting to another, and no dtype holds both int64 and uint64.
    """
    common = np.result_type(table.dtype, x.dtype)
    rounds_integers = common.kind == "f" and table.dtype.kind in "iu" and x.dtype.kind in "iu"
    if common.kind == "c" or rounds_integers or (common != table.dtype and table.size > x.size):
        return _search_by_lookups(table, x, side)
    return _core.search(table.astype(common, copy=False), x, kind=side == "right")


def scatter_add(
    kind: Literal["count", "sum", "max"], bins: Value, amounts: Value | None, length: int
) -> Value:
    """Return a uint64 for each of `length` bins: the count, sum or maximum of what falls in it.

    The bins are read as uint32, and those past the last are left out.
    """
    if length > MAX_BINS:
        raise ValueError(f"there can be at most {MAX_BINS} bins, not {length}")
    if not length or not bins.size:
        return filled(new_like(leader(bins, amounts), [length], np.uint64), 0)
    return _core.scatter_add(bins, amounts, kind=_core.SCATTER_KINDS[kind], count=length)


def look_among_integers(x: Value, tests: Value) -> Value | None:
    """Test whether each element of `x` is among `tests`, by a table with a place for each integer.

    Return None if they are not all integers, or if the tests lie too far apart.
    """
    if np.result_type(x.dtype, tests.dtype).kind not in "iu":
        return None
    least = _core.min(tests).astype("u8")  # differences wrap around, so the sign does not matter
    places = tests.astype("u8") - least
    fits = _core.all(places < TABLE_LENGTH)
    evaluate(fits, least, are_summaries=True)
    if not fits:
        return None
    # A lookup past the table lands on its last place, which is empty.
    table = scatter_add("count", places, None, TABLE_LENGTH + 1) > 0
    return _core.lookup(table, x.astype("u8") - least)
