"""Getting and setting by masks and integer arrays.

Each element of the result has an offset into the array, which is computed from its indices. Getting
looks those up, and setting puts the values there.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._array.allocation import copy_like, devices_of, laid_out, leader, new_like
from .._array.layout import along, move_axes, order_of, with_trailing_axes
from .._array.placeholder import Placeholder
from .._array.primitives import converted, download, filled, iota_along, is_array, materialize
from .._array.shards import join_shards, on_device, shards_of, split_axis_of
from .._array.strided import broadcast_view
from .._array.value import Value
from .._fuse.parts import is_large_store, slab_spans
from .._fuse.store_writes import computed_on_host
from .._fuse.tracing import run_fused
from .._fuse.wrapper import as_scalar, is_on_host
from .._inputs.index_keys import (
    Key,
    as_slice,
    basic_index,
    is_index_array,
    is_index_mask,
    out_of_bounds,
    parse_key,
    read_key,
)
from .._inputs.operands import as_assigned
from .._inputs.rereading import has_room_to_keep
from .._inputs.rows import MIN_RUN, count_runs, runs_of
from .._runtime.types import Launch
from .selecting import nonzero_indices, select_by_mask

SMALL_BYTES = 16 << 20  # a split array up to this size is sent whole to each device that reads it


class Selection:
    """The elements that a key selects: the result's `shape`, and their index along each axis."""

    def __init__(self, key: Key) -> None:
        self.x, self.axes, self.place = key.x, key.axes, key.place
        self.are_distinct = all(map(is_index_mask, key.arrays))
        self.items = list(key.items)  # in which masks become arrays of integers
        for axis, item in enumerate(key.items):
            if is_index_mask(item):
                self.items[axis : axis + item.ndim] = nonzero_indices(item)

        shapes = [item.shape for item in self.items if is_index_array(item)]
        try:
            middle = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes[0]
        except ValueError:
            raise IndexError(f"indices of shapes {shapes} do not broadcast together") from None
        lengths = [len(item) for item in self.items if isinstance(item, range)]
        self.shape = (*lengths[: key.place], *middle, *lengths[key.place :])
        self.range_count, self.middle_ndim = len(lengths), len(middle)
        self.checked_axes = [
            axis
            for axis, item in enumerate(key.items)
            if is_index_array(item) and not is_index_mask(item)
            if math.prod(middle) or not item.ndim  # NumPy checks one integer even if none is read
        ]

    def axes_after(self, axis: int) -> int:
        """Count the axes of the result that follow the one that a range makes."""
        ranges_before = sum(isinstance(item, range) for item in self.items[:axis])
        ranges_after = self.range_count - 1 - ranges_before
        return ranges_after + (self.middle_ndim if ranges_before < self.place else 0)

    def numpys_order(self) -> list[int]:
        """Return the result's axes from the outermost in NumPy's memory: first those of the index
        arrays, and then the sliced ones in the order that they have in `x`."""
        sliced = (axis for axis in order_of(self.x) if isinstance(self.items[axis], range))
        last = len(self.shape) - 1
        middle = range(self.place, self.place + self.middle_ndim)
        return [*middle, *(last - self.axes_after(axis) for axis in sliced)]

    def index(self, axis: int) -> Any:
        """Return the indices along an axis of `x`, which broadcast to the result's shape.

        They are negative only if they are out of bounds.
        """
        item = self.items[axis]
        if isinstance(item, range):
            count = iota_along(len(item), self.axes_after(axis))
            return count if item == range(len(item)) else count * item.step + item.start
        if isinstance(item, int):
            return item
        item = with_trailing_axes(item, self.range_count - self.place).astype(np.int64)
        if axis in self.checked_axes:
            where: Any = np.where if isinstance(item, np.ndarray) else _core.where
            return where(item < 0, item + self.x.shape[axis], item)
        return item

    def _as_unsigned(self, axis: int) -> Value:
        """Return the indices along an axis in a form in which negative ones are the largest."""
        return converted(self.index(axis), np.uint64)

    def faults(self) -> list[Value]:
        """Return, for each axis that needs a check, whether any index is out of bounds."""
        return [_core.any(self._as_unsigned(a) >= self.x.shape[a]) for a in self.checked_axes]

    def check(self) -> None:
        for axis, is_at_fault in zip(self.checked_axes, self.faults(), strict=True):
            if is_at_fault:
                index, length = int(_core.max(self._as_unsigned(axis))), self.x.shape[axis]
                signed = index if index < 2**63 else index - 2**64 - length
                raise out_of_bounds(signed, self.axes[axis], length)

    def offsets(self, table: Value, start: int = 0) -> tuple[Value, Value]:
        """Return the table with its axes in the order of its memory, and the offsets into that.

        The table is `x`, or the shard of `x` that begins at `start`.
        """
        order, split = order_of(table), split_axis_of(self.x)
        terms, stride = [], 1
        for axis in reversed(order):
            index = self.index(axis) - start if axis == split and start else self.index(axis)
            terms.append(index if stride == 1 else index * stride)
            stride *= table.shape[axis]
        terms.sort(key=lambda term: getattr(term, "size", 1))  # small ones are added first
        return table.transpose(order), sum(terms[1:], terms[0])

    def by_shard(self) -> Iterator[tuple[Value, Value, Value]]:
        """Yield, for each shard, what `offsets` gives and which of the elements are in it."""
        split = split_axis_of(self.x) or 0
        whole = materialize(self.x)
        for number, (span, _) in enumerate(shards_of(whole)):
            if (shard := _core.shard(whole, number)).size:
                is_inside = (self.index(split) >= span.start) & (self.index(split) < span.stop)
                yield *self.offsets(shard, span.start), is_inside


def _gather_in_each_shard(s: Selection, split: int) -> Iterator[Value]:
    """Gather from an Array whose split axis is only sliced."""
    view = s.x[along(split, as_slice(s.items[split]))]
    for shard in shards_of(view):
        items = [on_device(x, shard.device) if is_index_array(x) else x for x in s.items]
        items[split] = range(shard.length)
        yield _gather(Selection(Key(shard.part_of(view, split), items, s.place, s.axes)))


def _gather_runs(view: Value, indices: NDArray[np.intp]) -> Value:
    """Copy runs of consecutive indices along the first axis as slices, which read only their own
    chunks."""
    result, start = new_like(view, (len(indices), *view.shape[1:]), view.dtype), 0
    for run in runs_of(indices):
        _core.copy(view[run.start : run.stop], result[start : start + len(run)])
        start += len(run)
    return result


def _is_best_read_in_runs(view: Value, run_length: int) -> bool:
    """Runs that are shorter than a chunk may share it, and then the store must keep it decoded."""
    if run_length * view.size < MIN_RUN * len(view):
        return False
    nbytes = view.size * max(view.itemsize, 4)  # so that a mask mostly goes the way of its data
    return run_length >= (_core.chunks(view) or [1])[0] or has_room_to_keep(nbytes)


def _gather_from_store(s: Selection) -> Value:
    """Read only the slabs that have some of the elements, and let NumPy pick those out."""
    axes = [a for a, item in enumerate(s.items) if is_index_array(item)]
    basic = [basic_index(item) for item in s.items]
    kept = [a for a, key in enumerate(basic) if isinstance(key, slice)]
    view = move_axes(s.x[(*basic, ...)], [kept.index(a) for a in axes], range(len(axes)))
    given = np.broadcast_arrays(*(download(s.items[a]).astype(np.int64) for a in axes))
    indices = [index.ravel() % n for index, n in zip(given, view.shape, strict=False)]
    if len(axes) == 1 and given[0].ndim == 1 and not any(map(is_array, s.items)):
        run_length = len(indices[0]) // count_runs(indices[0])
        if _is_best_read_in_runs(view, run_length):
            return move_axes(_gather_runs(view, indices[0]), [0], [s.place])
    cuts = slab_spans(view)
    numbers = [  # of each element's slab, along each axis
        i // (spans[0].stop or n) for i, spans, n in zip(indices, cuts, view.shape, strict=False)
    ]
    slabs = np.ravel_multi_index(numbers, list(map(len, cuts[: len(axes)])))
    order = np.argsort(slabs)
    result: Any = np.empty((len(slabs), *view.shape[len(axes) :]), view.dtype)
    for members in np.split(order, np.flatnonzero(np.diff(slabs[order])) + 1):
        front = [spans[number[members[0]]] for spans, number in zip(cuts, numbers, strict=False)]
        inside = tuple(
            i[members] - (span.start or 0) for i, span in zip(indices, front, strict=True)
        )
        for rest in itertools.product(*cuts[len(axes) :]):
            result[(members, *rest)] = download(view[(*front, *rest)])[inside]
    result = np.moveaxis(result, 0, s.place).reshape(s.shape)
    return filled(new_like(leader(s.x, *s.items), s.shape, view.dtype), result)


def _gather(s: Selection) -> Value:
    """Gather the elements. An index that is out of bounds gives some other element."""
    x = s.x
    if not x.size or not math.prod(s.shape):
        return new_like(leader(x, *s.items), s.shape, x.dtype)
    if is_large_store(x):
        return _gather_from_store(s)
    if (split := split_axis_of(x)) is None:
        return _core.lookup(*s.offsets(x))
    if isinstance(s.items[split], range):
        axis = len(s.shape) - 1 - s.axes_after(split)
        return join_shards(_gather_in_each_shard(s, split), axis)
    result = materialize(new_like(x, s.shape, x.dtype))
    if x.nbytes <= SMALL_BYTES:
        return _core.copy(_core.lookup(*s.offsets(x)), result)
    for table, offsets, is_inside in s.by_shard():
        # Either the shard visits each of the result's devices, or the offsets visit the shard.
        if result.size * len(devices_of(x)) < x.size:
            there = on_device(offsets, devices_of(table)[0])
            found = materialize(_core.lookup(table, there))
        else:
            found = _core.lookup(table, offsets)
        _core.copy(_core.where(is_inside, found, result), result, _in_place=True)
    return result


def _masked_shards(key: Key, at: int) -> Iterator[tuple[Value, tuple[Any, ...]]]:
    """Yield each shard and its own key, where a lone mask begins at the split axis."""
    view = key.view()
    for shard in shards_of(view):
        yield shard.part_of(view, key.place), along(key.place, shard.part_of(key.items[at], 0))


def gather_by_key(x: Value, *items: Any) -> tuple[Value, Selection | None]:
    """Return `x[items]`, and the selection whose indices have yet to be checked."""
    key = parse_key(x, list(items))
    if (at := key.lone_mask()) is not None:
        view, mask = key.view(), key.items[at]
        if view.ndim == mask.ndim:
            return select_by_mask(mask, view), None
        if split_axis_of(view) == key.place:
            return join_shards((s[k] for s, k in _masked_shards(key, at)), key.place), None
    s = Selection(key)
    return _gather(s), s


def run_and_check(function: Callable[..., Any], *operands: Any, **launch: Unpack[Launch]) -> Any:
    """Run a function like `gather_by_key`. One pass computes its result and checks its indices."""

    def get(*values: Any) -> tuple[Any, ...]:
        result, s = function(*values)
        return as_scalar(result), *(s.faults() if s else [])

    result, *faults = run_fused(get, *operands, **launch) or [None]  # `explain` gives no result
    if any(faults):
        run_fused(lambda *values: function(*values)[1].check(), *operands, **launch)
    return result


def take_in_bounds(x: Value, indices: Value, axis: int) -> Value:
    """Take along an axis, with indices that are known to need no check."""
    return gather_by_key(x, *along(axis, indices))[0]


def key_along(x: Value, indices: Value, axis: int) -> list[Value]:
    """Return the key that takes from each line along an axis the elements at its own indices."""
    return [indices if a == axis else iota_along(n, x.ndim - 1 - a) for a, n in enumerate(x.shape)]


def take_along(x: Value, indices: Value, axis: int) -> Value:
    """As `take_along_axis`, with indices that are known to need no check."""
    return gather_by_key(x, *key_along(x, indices, axis))[0]


def get_item(x: Value, key: Any) -> Any:
    """Return `x[key]`, for a key with arrays in it. The engine calls this."""
    return run_and_check(gather_by_key, x, *read_key(key))


def broadcastable(values: Value, shape: tuple[int, ...]) -> Value:
    """Give values as many axes as a shape, and check that they broadcast to it."""
    spare = values.ndim - len(shape)
    result = values[(*[0] * spare, *[None] * -spare, ...)] if values.size or spare <= 0 else values
    if math.prod(values.shape[: max(spare, 0)]) != 1 or any(
        n not in (1, m) for n, m in zip(result.shape, shape, strict=True)
    ):
        raise ValueError(f"values of shape {values.shape} do not broadcast to shape {shape}")
    return result


def _set_by_mask(key: Key, at: int, values: Value) -> bool:
    """Assign without offsets, or with only each shard's own. Return whether that was possible."""
    view, mask, place = key.view(), key.items[at], key.place
    after = view.shape[place + mask.ndim :]
    if values.ndim <= len(after) or values.shape[-1 - len(after)] == 1:  # one value for all
        values = broadcastable(values, (*view.shape[:place], 1, *after))
        spread = values[(*[slice(None)] * place, 0, *[None] * mask.ndim, ...)]
        _core.copy(_core.where(mask[(..., *[None] * len(after))], spread, view), view)
    elif split_axis_of(view) == place:
        values = broadcastable(values, (*view.shape[:place], int(_core.sum(mask)), *after))
        values, start = _core.copy(values), 0  # which may be a view of x
        for shard, part in _masked_shards(key, at):
            stop = start + int(_core.sum(part[place]))
            shard[part], start = values[along(place, slice(start, stop))], stop
    else:
        return False
    return True


def _set(x: Value, values: Value, *items: Any) -> None:
    key = parse_key(x, list(items))
    values = values.astype(x.dtype, copy=False)
    if (at := key.lone_mask()) is not None and _set_by_mask(key, at, values):
        return
    s = Selection(key)
    values = broadcastable(values, s.shape)
    s.check()
    if not math.prod(s.shape):
        return
    is_split = split_axis_of(s.x) is not None
    if values.size > 1 and values.shape != s.shape:
        values = broadcast_view(values, s.shape)
    if is_split:  # the first shard's put must not change the second's values or indices
        values = materialize(_core.copy(values)) if not is_on_host(values) else values
        s.items = [copy_like(item, "K") if is_index_array(item) else item for item in s.items]
        targets = ((table, _core.where(is_in, at, -1)) for table, at, is_in in s.by_shard())
    for table, offsets in targets if is_split else [s.offsets(s.x)]:
        _core.put(offsets, values, table, are_distinct=s.are_distinct, _in_place=True)


def set_item(x: Value, key: Any, values: Any) -> None:
    """Do `x[key] = values`, for a key with arrays in it. The engine calls this."""
    is_number = isinstance(values, int | float | complex | np.generic)
    values = as_assigned(values, x.dtype)
    run_fused(_set, x, values.reshape(()) if is_number else values, *read_key(key))


def _gather_as_numpy(x: Value, *items: Any) -> tuple[Value, Selection | None]:
    """The layout decides whether `ravel` and `reshape` of the result give a view."""
    result, s = gather_by_key(x, *items)
    return laid_out(result, s.numpys_order()) if s and s.range_count else result, s


def look_up(x: Any, key: Any) -> Any:
    """Return `x[key]` for a fused function, where `x` may be an ndarray and the key is not."""
    if type(x) in (np.ndarray, Placeholder):
        return run_and_check(_gather_as_numpy, x, *read_key(key))
    return x[key]


def assign(x: Any, key: Any, values: Any) -> None:
    """Do `x[key] = values` for a fused function. An ndarray gets only the values that it needs."""
    if isinstance(values, Value) and values._is_scalar and x.dtype.kind in "iu":
        is_safe = np.can_cast(values.dtype, x.dtype)
        values = values if is_safe else computed_on_host(values)  # whose range is then checked
    if not isinstance(x, np.ndarray):
        x[key] = values
        return
    items = key if isinstance(key, tuple) else (key,)
    is_basic = all(item is None or item is ... or type(item) in (int, slice) for item in items)
    if type(x) in (np.ndarray, np.memmap) and is_basic and isinstance(values, Value):
        view = x[items if ... in items else (*items, ...)]
        if values.ndim <= view.ndim:
            _core.copy(values, view)
            return
    x[computed_on_host(key)] = computed_on_host(values)
