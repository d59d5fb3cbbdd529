"""Selects elements by their rank in their line. A line is all of some axes.

There are two ways, between which `is_worth_counting` chooses. One takes each line whole. The other,
for a few long lines, never moves the data: each pass counts the next few bits of the keys that
could still have one of the ranks, and counting streams and shards like a sum.
"""

import math
import typing
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._array.allocation import devices_of
from .._array.layout import kept_shape, move_axes
from .._array.primitives import evaluate, iota, is_array
from .._array.shards import split_axis_of
from .._array.value import Value
from .._fuse.parts import device_capacity, device_of, slab_size
from .._runtime.device import CPU
from .indexing import take_along
from .sort_keys import from_keys, key_bits, keys_of
from .sorting import partitioned_on_cpu, sorted_lines
from .tables import count_up_to, scatter_add

FEW_RANKS = 32  # that cost less to select than a sort does
FEW_PARTITIONS, LONG_LINE = 4, 256  # for which the CPU partitions a line, and does not sort it
SMALL_SIZE = 1 << 20  # elements, that cost less to sort than several passes do to start
FIRST_BITS, LATER_BITS = 12, 20  # the first pass counts every key, so its table is in shared memory
CPU_BITS = 16  # for a table that stays in the cache
MAX_PASSES = 8  # as each but the last adds a lookup to those that follow


def _table_budget(x: Value) -> int:
    """Return the number of bins for one pass: few beside the data, on all devices together."""
    shards = len(devices_of(x)) if split_axis_of(x) is not None else 1
    return max(1 << FIRST_BITS, min(x.size // 128 // shards, slab_size(x) // 64))


def _suits_long_kernel(x: Value, length: int, ranks: int) -> bool:
    """Whether `x` is one line on a GPU that has room for a copy, with few ranks to find."""
    is_on_one_gpu = is_array(x) and split_axis_of(x) is None and device_of(x) != CPU
    fits = x.size == length < 2**32 and length * max(x.itemsize, 4) <= device_capacity() // 16
    return is_on_one_gpu and fits and ranks <= _core.MAX_LONG_RANKS


def is_worth_counting(x: Value, axes: Sequence[int], ranks: int) -> bool:
    """Whether `select_by_counting` is better than `select_in_whole_lines` for so many ranks."""
    if x.dtype.kind == "c" or not x.size:
        return False
    length = math.prod(x.shape[axis] for axis in axes)
    if _suits_long_kernel(x, length, ranks):
        return False
    is_at_hand = x.size <= min(SMALL_SIZE, slab_size(x)) and split_axis_of(x) not in axes
    least_bins = (x.size // length * ranks) << max(4, key_bits(x) // MAX_PASSES)
    is_long = length > _core.MAX_RANKED and not is_at_hand and least_bins <= _table_budget(x)
    return is_long or length > slab_size(x)


class _Digit(NamedTuple):
    """The bits of the keys that one pass counts."""

    shift: int
    bits: int

    def bin_of(self, group: Any, keys: Value) -> Value:
        digit = (keys >> self.shift).astype("u4") & ((1 << self.bits) - 1)
        return typing.cast(Value, (group << self.bits) | digit)


def _first_rank_in(bins: Value, counts: Value, ends: Value) -> Value:
    return _core.lookup(ends, bins) - _core.lookup(counts, bins)


def select_by_counting(x: Value, axes: Sequence[int], ranks: Value, *beside: object) -> Value:
    """Return the element of each line that has each rank, by radix selection.

    The first axis of `ranks` lists them, and the others broadcast to the lines. The first pass also
    computes whatever is `beside`, on which the ranks may depend.

    A group is the keys that have the same line and the same leading bits. At first each line is one
    group. A pass counts the keys by their group and their next digit, and the bins in which a rank
    falls are the groups of the next pass. A table leads from the bins to those groups.
    """
    lines = kept_shape(x, axes)
    groups, bits_left = math.prod(lines), key_bits(x)
    wanted = len(ranks) * groups
    earlier: list[tuple[_Digit, Value]] = []  # each pass's digit, and the table that follows it

    def line_numbers() -> Any:
        return iota(lines).astype("u4") if math.prod(lines) > 1 else 0

    def count(digit: _Digit) -> Value:
        keys, group = keys_of(x), line_numbers()
        for earlier_digit, table in earlier:
            group = _core.lookup(table, earlier_digit.bin_of(group, keys))
        return scatter_add("count", digit.bin_of(group, keys), None, groups << digit.bits)

    group_of_rank = line_numbers()
    found: Any = np.uint64(0)  # the leading bits of the wanted keys
    while True:
        room = (_table_budget(x) // groups).bit_length() - 1
        least = -(-bits_left // (MAX_PASSES - len(earlier)))
        most = CPU_BITS if device_of(x) == CPU else LATER_BITS if earlier else FIRST_BITS
        bits = min(max(min(room, most), least), bits_left)
        bits_left -= bits
        counts = count(_Digit(bits_left, bits))
        evaluate(counts, *beside)

        ends = _core.scan(counts, axis=0, dtype=np.uint64, kind=_core.SCAN_KINDS["add"])
        ranks = ranks.astype(np.uint64) + _first_rank_in(group_of_rank << bits, counts, ends)
        chosen = count_up_to(ends, ranks)
        evaluate(chosen, ends, are_summaries=True)
        found = (found << bits) | (chosen & ((1 << bits) - 1)).astype(np.uint64)
        if not bits_left:
            return from_keys(found, x.dtype)

        ranks = ranks - _first_rank_in(chosen, counts, ends)
        # The bins that are not chosen lead past the last group. So does an extra one at the end,
        # which is where a lookup past the table lands.
        backward = wanted - iota(chosen.shape)
        table = (wanted - scatter_add("max", chosen, backward, (groups << bits) + 1)).astype("u4")
        earlier.append((_Digit(bits_left, bits), table))
        group_of_rank, groups = _core.lookup(table, chosen), wanted
        evaluate(group_of_rank, table, ranks, found, are_summaries=True)


def select_in_whole_lines(x: Value, axes: Sequence[int], ranks: Value, *beside: object) -> Value:
    """As `select_by_counting`, for something that fits one device."""
    shape, first = kept_shape(x, axes), min(axes)
    x = move_axes(x, axes, range(first, first + len(axes)))
    x = x.reshape(*x.shape[:first], -1, *x.shape[first + len(axes) :])
    are_shared = ranks.size == len(ranks)  # by all lines
    ranks = ranks.reshape(-1, *([1] * x.ndim if are_shared else kept_shape(x, [first])))
    is_on_cpu = device_of(x) == CPU and split_axis_of(x) is None and x.size <= slab_size(x)
    has_kernel = device_of(x) != CPU and x.dtype.kind != "c"
    are_short = x.shape[first] <= _core.MAX_RANKED and len(ranks) <= FEW_RANKS
    is_long = has_kernel and not are_short and _suits_long_kernel(x, x.shape[first], len(ranks))
    if is_long and x.itemsize >= 4:
        found = _core.ranks(x, ranks, axis=first, bits=key_bits(x))
    elif is_long or (has_kernel and are_short):
        found = from_keys(_core.ranks(keys_of(x), ranks, axis=first, bits=key_bits(x)), x.dtype)
    elif is_on_cpu and are_shared and len(ranks) <= FEW_PARTITIONS and x.shape[first] > LONG_LINE:
        evaluate(ranks, *beside)
        listed = np.clip(np.asarray(ranks), 0, x.shape[first] - 1).ravel().tolist()
        found = take_along(partitioned_on_cpu(x, first, listed)[None], ranks, first + 1)
    else:
        found = take_along(sorted_lines(x, first)[None], ranks, first + 1)
    evaluate(found, *beside)
    return found.reshape(len(ranks), *shape)
