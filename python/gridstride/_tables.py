"""Positions, and tables that are read at computed ones: the two ends of all indexing."""

from collections.abc import Sequence
from typing import Any

from . import _core


def positions(shape: Sequence[int]) -> Any:
    """0, 1, ... in C order, which have no say in where work runs. Only in a fused function."""
    return _core._positions(shape, None)


def count_up_to(table: Any, x: Any) -> Any:
    """For each x, how many elements of a sorted vector are no greater: a binary search."""
    last: Any = -1
    left = len(table) + 1
    while left > 1:
        step, left = left // 2, left - left // 2
        last = _core._where(_core._lookup(table, last + step) <= x, last + step, last)
    return last + 1
