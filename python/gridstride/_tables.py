"""Positions, tables that are read at computed ones, and tables that are tallied at them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._placement import filled, leader, new_like

COUNT, SUM, MAX = range(3)  # in the order of gs_tally_kind
MAX_BINS = 2**32 - 2
NO_BIN = np.uint32(2**32 - 1)


def positions(shape: Sequence[int]) -> Any:
    """0, 1, ... in C order, which have no say in where work runs. Only in a fused function."""
    return _core._positions(shape, None)


def count_up_to(table: Any, x: Any, precedes: Callable[..., Any] = _core.less_equal) -> Any:
    """For each x, how many elements of a sorted vector precede it: a binary search."""
    last: Any = -1
    left = len(table) + 1
    while left > 1:
        step, left = left // 2, left - left // 2
        last = _core._where(precedes(_core._lookup(table, last + step), x), last + step, last)
    return last + 1


def tally(kind: int, bins: Any, amounts: Any, length: int) -> Any:
    """A uint64 for each of so many bins. What has a later bin, as a uint32, is left out."""
    if length > MAX_BINS:
        raise ValueError(f"there can be at most {MAX_BINS} bins, not {length}")
    if not length or not bins.size:
        return filled(new_like(leader(bins, amounts), [length], np.uint64), 0)
    return _core._tally(bins, amounts, _option=4 * length + kind)
