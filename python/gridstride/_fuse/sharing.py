"""Finds the ndarray arguments whose memory the function can also reach in another way.

The engine reads an argument late, and writes it late. That is right only if nothing else sees it.
"""

import collections
import itertools
import mmap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from .. import _core

_MOST_INTERLEAVED = 32  # More arrays than this within the same bounds are taken to overlap.
_PROTOCOLS = ("__array__", "__array_interface__", "__buffer__", "__dlpack__", "buffer_info")


def _owner(x: NDArray[Any]) -> Any:
    """The object that the memory belongs to, as far as NumPy knows."""
    while isinstance(x.base, np.ndarray):
        x = x.base
    return x if x.base is None else x.base


def _may_overlap(a: NDArray[Any], b: NDArray[Any]) -> bool:
    try:
        return _core.may_overlap(a, b)
    except TypeError:  # for a dtype that the engine lacks
        return bool(np.may_share_memory(a, b))


def _overlapping_pairs(arrays: list[NDArray[Any]]) -> Iterator[tuple[Any, Any]]:
    """Yield enough pairs to name every array that overlaps another."""
    still_open: list[tuple[int, NDArray[Any]]] = []
    spans = sorted(((*byte_bounds(x), x) for x in arrays), key=lambda span: span[0])
    for low, high, x in spans:
        still_open = [(end, other) for end, other in still_open if end > low]
        is_crowded = len(still_open) > _MOST_INTERLEAVED
        yield from ((x, other) for _, other in still_open if is_crowded or _may_overlap(x, other))
        if is_crowded:
            still_open = [max(still_open, key=lambda span: span[0])]
        still_open.append((high, x))


def _may_hold_memory(x: object) -> bool:
    kind = type(x)
    if issubclass(kind, np.ndarray | np.generic | _core.Value | _core.ArrayProxy):
        return False
    return kind in (bytearray, mmap.mmap) or any(hasattr(kind, name) for name in _PROTOCOLS)


def shared_among(arguments: list[NDArray[Any]], reached: Iterable[Any]) -> set[int]:
    """Return the ids of the arguments that overlap each other, or any object that is `reached`."""
    reached = list(reached)
    others = [x for x in reached if issubclass(type(x), np.ndarray)]
    shared = set(map(id, others))
    by_owner, borrowed = collections.defaultdict(list), []
    for x in itertools.chain(others, (x for x in arguments if id(x) not in shared)):
        owner = _owner(x)
        if isinstance(owner, np.ndarray):
            by_owner[id(owner)].append(x)
        else:
            borrowed.append(x)

    groups = list(by_owner.values())
    if borrowed:  # whose memory could be anyone's
        groups = [[*borrowed, *itertools.chain(*groups)]]
        if any(map(_may_hold_memory, reached)):
            shared.update(map(id, borrowed))
    pairs = [pair for group in groups if len(group) > 1 for pair in _overlapping_pairs(group)]
    maps = [x for x in borrowed if isinstance(_owner(x), mmap.mmap)]  # which may be of one file
    pairs += [pair for pair in itertools.combinations(maps, 2) if _may_overlap(*pair)]
    for a, b in pairs:
        if a.flags.writeable or b.flags.writeable:
            shared.update((id(a), id(b)))
    return shared
