"""Sorts the lines of an array: with CUB on a GPU, and with NumPy on the CPU."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._array.allocation import devices_of, leader, new_like
from .._array.layout import along, move_axes, order_of
from .._array.primitives import filled, iota, iota_along, is_array
from .._array.shards import on_device, split_axis_of
from .._array.value import Value
from .._fuse.parts import add_up, as_ndarray, device_capacity, device_of, each_shard, map_lines
from .._runtime.device import CPU
from .._runtime.errors import cuda_error
from .._runtime.html import format_bytes
from .indexing import take_along
from .sort_keys import from_keys, key_bits, keys_of, nan_rank
from .tables import count_up_to

SORTING_NS = 8  # for an element, on one core
SHORT_LINE = 16  # elements, that NumPy orders by insertion
MAX_NUMBERED = 2**32  # elements of a line, whose positions are sorted as uint32


def _check_room(x: Value, axis: int, needs_order: bool) -> None:
    """Refuse a line that does not fit a GPU with three copies of its keys, and of its positions."""
    length, device = x.shape[axis], device_of(x, SORTING_NS)
    if device == CPU:
        return
    needed = length * (3 * min(max(x.itemsize, 4), 8) + 12 * needs_order)
    room = device_capacity() - (x.nbytes // len(devices_of(x)) if is_array(x) else 0)
    if needed > room:
        message = (
            f"sorting {length} elements takes {format_bytes(needed)} on one GPU, which has room "
            f"for {format_bytes(max(room, 0))}: sort on the CPU. Quantiles need no sort"
        )
        raise cuda_error("OutOfMemoryError", message, 2, "cudaErrorMemoryAllocation", device, 0)
    if needs_order and length > MAX_NUMBERED:
        raise ValueError(f"a GPU orders at most {MAX_NUMBERED} elements in a line, not {length}")


def _stable_keys(x: Value) -> Value:
    return keys_of(x + 0 if x.dtype.kind == "f" else x)  # adding 0 makes -0 equal to 0


def _flat_order_on_gpu(rows: Value) -> Value:
    """Sort the positions of all elements as one line, and then stably by their rows."""
    positions = iota(rows.shape).astype("u4")
    order = _core.sort(_stable_keys(rows), positions, axis=0, bits=key_bits(rows))
    if row_bits := (rows.size // rows.shape[-1] - 1).bit_length():
        order = _core.sort(order // rows.shape[-1], order, axis=0, bits=row_bits)
    return order


def _order_by_words(words: Value, axis: int) -> Value:
    """Return the stable order of keys of 32 bits.

    NumPy's fast sort is not stable, but with its position in its low bits no key has an equal.
    """
    positions = iota_along(words.shape[axis], words.ndim - 1 - axis).astype("u8")
    return _sort_part(words.astype("u8") << 32 | positions, axis).astype("u4").astype("i8")


def _order_on_cpu(x: Value, axis: int) -> Value:
    if x.dtype.kind == "c" or not SHORT_LINE < x.shape[axis] <= MAX_NUMBERED:
        numpys = np.argsort(as_ndarray(x.astype(x.dtype)), axis, stable=True)
        return filled(new_like(x, x.shape, np.int64), numpys)
    if x.itemsize <= 4:
        return _order_by_words(_stable_keys(x), axis)
    keys = _stable_keys(x)
    keys = keys - _core.min(keys)
    order = _order_by_words(keys.astype("u4"), axis)
    if not _core.max(keys) >> 32:
        return order
    high_words = take_along((keys >> 32).astype("u4"), order, axis)
    return take_along(order, _order_by_words(high_words, axis), axis)


def _order_part(x: Value, axis: int) -> Value:
    if device_of(x) == CPU:
        return _order_on_cpu(x, axis)
    if x.dtype.kind == "c":
        return lexical_order([x.imag, x.real, nan_rank(x)], axis)
    order = _flat_order_on_gpu(move_axes(x, [axis], [-1]))
    order = order if x.size == x.shape[axis] else order % x.shape[axis]
    return move_axes(order, [-1], [axis]).astype(np.int64)


def _shows_order_of_equals(x: Value) -> bool:
    """Whether equal elements can be told apart, which only the signs of zeros and of NaN allow."""
    if x.dtype.kind != "f":
        return x.dtype.kind == "c"
    return bool(_core.any(_core.signbit(x) & ~(x < 0)))


def _with_contiguous_lines(x: Value, axis: int) -> Value:
    """Copy `x`. NumPy sorts contiguous lines much faster, and the engine transposes quickly."""
    order = [*(other for other in order_of(x) if other != axis), axis]
    return filled(new_like(x, x.shape, x.dtype, order), x)


def partitioned_on_cpu(x: Value, axis: int, ranks: Iterable[int]) -> Value:
    """Return a copy in whose lines the elements of these ranks are where a sort would put them."""
    result, start = _with_contiguous_lines(x, axis), 0
    for rank in sorted(set(ranks)):  # NumPy uses vectors only for one rank at a time
        as_ndarray(result)[along(axis, slice(start, None))].partition(rank - start, axis)
        start = rank + 1
    return result


def _sort_part(x: Value, axis: int, stable: bool = False) -> Value:
    stable = stable and _shows_order_of_equals(x)
    if device_of(x) == CPU:
        result = _with_contiguous_lines(x, axis)
        as_ndarray(result).sort(axis, stable=stable)
        return result
    if x.dtype.kind == "c":
        return take_along(x, _order_part(x, axis), axis)
    if x.size == x.shape[axis] and not stable:
        return from_keys(_core.sort(keys_of(x), None, axis=0, bits=key_bits(x)), x.dtype)
    rows = move_axes(x, [axis], [-1])
    return move_axes(_core.lookup(rows, _flat_order_on_gpu(rows)), [-1], [axis])


def _each_line(algorithm: Callable[[Value], Value], x: Value, axis: int, dtype: DTypeLike) -> Value:
    (result,) = map_lines(lambda part: [algorithm(part)], [x], [axis], x.shape, [dtype])
    if split_axis_of(x) != axis:
        return result
    return filled(new_like(x, x.shape, dtype, order_of(x)), result)  # to be split as `x` is


def sorted_lines(x: Value, axis: int, stable: bool = False) -> Value:
    _check_room(x, axis, needs_order=stable or x.dtype.kind == "c" or x.size > x.shape[axis])
    return _each_line(lambda part: _sort_part(part, axis, stable), x, axis, x.dtype)


def order_of_lines(x: Value, axis: int) -> Value:
    """Return the indices that sort each line stably."""
    _check_room(x, axis, needs_order=True)
    return _each_line(lambda part: _order_part(part, axis), x, axis, np.int64)


def partitioned_lines(x: Value, axis: int, ranks: list[int]) -> Value:
    """Put the elements of these ranks where a sort would. A GPU simply sorts."""
    if device_of(x, SORTING_NS) != CPU:
        return sorted_lines(x, axis)
    return _each_line(lambda part: partitioned_on_cpu(part, axis, ranks), x, axis, x.dtype)


def partitioning_order(x: Value, axis: int, ranks: list[int]) -> Value:
    """Return the indices that partition each line."""
    if device_of(x, SORTING_NS) != CPU or not ranks:
        return order_of_lines(x, axis)

    def by_numpy(part: Value) -> Value:
        order = np.argpartition(as_ndarray(_with_contiguous_lines(part, axis)), ranks, axis)
        return filled(new_like(part, part.shape, np.int64), order)

    return _each_line(by_numpy, x, axis, np.int64)


def lexical_order(columns: Iterable[Value], axis: int) -> Value:
    """Return the stable order by several arrays. The one that matters least comes first."""
    rest = iter(columns)
    order = order_of_lines(next(rest), axis)
    for x in rest:
        order = take_along(order, order_of_lines(take_along(x, order, axis), axis), axis)
    return order


def search_sorted(table: Value, x: Value, side: str) -> Value:
    """Return where in a sorted vector each element belongs: "left" or "right" of its equals."""
    if not table.size or not x.size:
        return filled(new_like(leader(x, table), x.shape, np.int64), 0)
    if split_axis_of(table) is not None and table.size > x.size:
        return add_up(
            search_sorted(shard, on_device(x, devices_of(shard)[0]), side)
            for shard in each_shard(table)
        )
    return count_up_to(table, x, side)
