"""Selects elements by their rank in their line, which is all of some axes.

Short lines are taken whole. Long ones are never moved: each pass counts the next few bits of the
keys that still match some rank's, so it streams and shards as any tally does.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core, _shards, _slabs, _tables, _views
from ._device import CPU
from ._indexing import take_along_axis
from ._order import from_keys, key_bits, keys_of
from ._placement import devices_of
from ._slabs import settle
from ._sorting import sorted_lines

MAX_RANKED = 4096  # as in core/library_op.h
FEW_RANKS = 32  # that cost less to select than a sort does
SMALL = 1 << 20  # elements, that cost less to sort than several passes do to start
FIRST_BITS, LATER_BITS = 12, 20  # the first pass counts all keys, and so needs shared memory
CPU_BITS = 16  # for a table that stays in the cache
MAX_PASSES = 8  # as each but the last adds a table to those that follow


def kept_shape(x: Any, axes: Sequence[int]) -> list[int]:
    return [1 if a in axes else n for a, n in enumerate(x.shape)]


def _table_budget(x: Any) -> int:
    """Bins for one pass: few beside the data, on all devices together."""
    shards = len(devices_of(x)) if _shards.split_axis(x) is not None else 1
    return max(1 << FIRST_BITS, min(int(x.size) // 128 // shards, _slabs.slab_size(x) // 64))


def is_worth_counting(x: Any, axes: Sequence[int], ranks: int) -> bool:
    length = math.prod(x.shape[a] for a in axes)
    if x.dtype.kind == "c" or not x.size:
        return False
    is_at_hand = x.size <= min(SMALL, _slabs.slab_size(x)) and _shards.split_axis(x) not in axes
    least_bins = (x.size // length * ranks) << max(4, key_bits(x) // MAX_PASSES)
    is_long = length > MAX_RANKED and not is_at_hand and least_bins <= _table_budget(x)
    return is_long or length > _slabs.slab_size(x)


def by_counting(x: Any, axes: Sequence[int], ranks: Any, *beside: Any) -> Any:
    """A slot is a group of keys with the same line and leading bits. The slots of a pass are the
    bins of the one before in which some rank fell, and a table leads from those to these.

    The first pass also computes what is `beside`, which the ranks may depend on.
    """
    lines = kept_shape(x, axes)
    slots, left = math.prod(lines), key_bits(x)
    wanted = len(ranks) * slots
    levels: list[tuple[int, int, Any]] = []  # a digit's place and bits, and the table after it

    def lines_as_slots() -> Any:
        return _tables.positions(lines).astype("u4") if math.prod(lines) > 1 else 0

    def bin_of(slot: Any, keys: Any, place: int, bits: int) -> Any:
        return slot << bits | (keys >> place).astype("u4") & (1 << bits) - 1

    def count(place: int, bits: int) -> Any:
        keys, slot = keys_of(x), lines_as_slots()
        for earlier_place, earlier_bits, table in levels:
            slot = _core._lookup(table, bin_of(slot, keys, earlier_place, earlier_bits))
        return _tables.tally(_tables.COUNT, bin_of(slot, keys, place, bits), None, slots << bits)

    slot = lines_as_slots()
    found: Any = np.uint64(0)
    while True:
        room = (_table_budget(x) // slots).bit_length() - 1
        least = -(-left // (MAX_PASSES - len(levels)))
        most = CPU_BITS if _slabs.device_of(x) == CPU else LATER_BITS if levels else FIRST_BITS
        bits = min(max(min(room, most), least), left)
        left -= bits
        counts = count(left, bits)
        settle(counts, *beside)
        ends = _core._scan(counts, axis=0, dtype=np.uint64, _option=0)
        ranks = ranks.astype(np.uint64) + _start_of(slot << bits, counts, ends)
        chosen = _tables.count_up_to(ends, ranks)
        settle(chosen, ends, are_summaries=True)
        found = found << bits | (chosen & (1 << bits) - 1).astype(np.uint64)
        if not left:
            return from_keys(found, x.dtype)
        ranks = ranks - _start_of(chosen, counts, ends)
        # The other bins lead past the last slot, and so does the extra one, where lookups end up.
        backward = wanted - _tables.positions(chosen.shape)
        table = wanted - _tables.tally(_tables.MAX, chosen, backward, (slots << bits) + 1)
        levels.append((left, bits, table := table.astype("u4")))
        slot, slots = _core._lookup(table, chosen), wanted
        settle(slot, table, ranks, found, are_summaries=True)


def _start_of(bins: Any, counts: Any, ends: Any) -> Any:
    return _core._lookup(ends, bins) - _core._lookup(counts, bins)


def in_whole_lines(x: Any, axes: Sequence[int], ranks: Any, *beside: Any) -> Any:
    """Of something on one device."""
    shape, first = kept_shape(x, axes), min(axes)
    x = _views.moveaxis(x, axes, range(first, first + len(axes)))
    x = x.reshape(*x.shape[:first], -1, *x.shape[first + len(axes) :])
    is_shared = ranks.size == len(ranks)
    ranks = ranks.reshape(-1, *([1] * x.ndim if is_shared else kept_shape(x, [first])))
    has_kernel = _slabs.device_of(x) != CPU and x.dtype.kind != "c"
    if has_kernel and x.shape[first] <= MAX_RANKED and len(ranks) <= FEW_RANKS:
        found = from_keys(_core._ranks(keys_of(x), ranks, axis=first), x.dtype)
    else:
        found = take_along_axis(sorted_lines(x, first)[None], ranks, first + 1)
    settle(found, *beside)
    return found.reshape(len(ranks), *shape)
