"""Reading a table at computed places, and adding to one at computed places."""

import typing
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .. import _core
from .._array.allocation import leader, new_like
from .._array.primitives import filled
from .._array.value import Value

MAX_BINS = 2**32 - 2
NO_BIN = np.uint32(2**32 - 1)


def count_up_to(table: Value, x: Value, precedes: Callable[..., Value] = _core.less_equal) -> Value:
    """Count, for each element of `x`, the elements of a sorted vector that precede it.

    This is a binary search with the same number of steps for every element.
    """
    last: Any = -1
    left = len(table) + 1
    while left > 1:
        step, left = left // 2, left - left // 2
        last = _core.where(precedes(_core.lookup(table, last + step), x), last + step, last)
    return typing.cast(Value, last + 1)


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
