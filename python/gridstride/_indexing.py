"""Getting and setting by masks and integer arrays.

Each element of the result has an offset into the array, which is computed from its indices. Getting
looks those up, and setting puts the values there.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core, _keys, _selecting, _shards, _slabs, _tables, _views
from ._composite import as_scalar, check_meaning, compute, explains, fused, is_on_host
from ._dispatch import serves_numpy
from ._keys import Key, is_array, is_mask
from ._operands import as_assigned, as_operand
from ._placement import (
    allocate_as,
    copy_like,
    download,
    filled,
    laid_out,
    leader,
    new_like,
    order_of,
)
from ._shards import along
from ._types import Launch

__all__ = ["take", "take_along_axis"]

SMALL_BYTES = 16 << 20  # of a split table, for each device to get all of it


class Selection:
    """The elements that a key selects: the result's `shape`, and their index along each axis."""

    def __init__(self, key: Key) -> None:
        self.x, self.axes, self.place, items = key.x, key.axes, key.place, list(key.items)
        self.are_distinct = all(map(is_mask, key.arrays))
        self.checked = [a for a, item in enumerate(items) if is_array(item) and not is_mask(item)]
        for a, item in enumerate(key.items):
            if is_mask(item):
                items[a : a + item.ndim] = _selecting.nonzero(item)
        shapes = [item.shape for item in items if is_array(item)]
        try:
            middle = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes[0]
        except ValueError:
            raise IndexError(f"indices of shapes {shapes} do not broadcast together") from None
        lengths = [len(item) for item in items if isinstance(item, range)]
        self.shape = (*lengths[: key.place], *middle, *lengths[key.place :])
        self.checked = self.checked if math.prod(middle) else []
        self.items, self.after = items, len(lengths) - key.place
        # For each range, how many of the result's axes follow its own.
        self.following = [
            len(lengths) - 1 - r + len(middle) * (r < key.place) for r in range(len(lengths))
        ]

    def axes_after(self, axis: int) -> int:
        """How many of the result's axes follow that of a range."""
        rank = sum(isinstance(item, range) for item in self.items[:axis])
        return self.following[rank]

    def index(self, axis: int) -> Any:
        """Which broadcasts to the result's shape. It is not negative unless it is out of bounds."""
        item = self.items[axis]
        if isinstance(item, range):
            count = _tables.positions([len(item), *[1] * self.axes_after(axis)])
            return count if item == range(len(item)) else count * item.step + item.start
        if isinstance(item, int):
            return item
        item = _core._copy(item[(..., *[None] * self.after)], dtype=np.int64)
        return (
            _core._where(item < 0, item + self.x.shape[axis], item)
            if axis in self.checked
            else item
        )

    def bounds(self) -> list[tuple[int, int]]:
        return [(self.axes[a], self.x.shape[a]) for a in self.checked]

    def extremes(self) -> list[Any]:
        """For `_check`. Seen as unsigned, negative indices are the largest."""
        return [_core.max(_core._copy(self.index(a), dtype=np.uint64)) for a in self.checked]

    def check(self) -> None:
        _check(self.bounds(), self.extremes())

    def offsets(self, table: Any, start: int = 0) -> tuple[Any, Any]:
        """The table, which is x or its shard from `start`, in its memory's order; and into that."""
        order, split, terms, stride = order_of(table), _shards.split_axis(self.x), [], 1
        for axis in reversed(order):
            index = self.index(axis) - start if axis == split and start else self.index(axis)
            terms.append(index if stride == 1 else index * stride)
            stride *= table.shape[axis]
        terms.sort(key=lambda term: getattr(term, "size", 1))
        return table.transpose(order), sum(terms[1:], terms[0])

    def by_shard(self) -> Iterator[tuple[Any, Any, Any]]:
        """For each shard: what `offsets` gives, and which elements are in it."""
        split = self.x.split_axis
        for shard, (span, _) in zip(self.x.shards, _shards.spans(self.x), strict=True):
            if shard.size:
                is_inside = (self.index(split) >= span.start) & (self.index(split) < span.stop)
                yield *self.offsets(shard, span.start), is_inside


def _check(bounds: list[tuple[int, int]], extremes: Sequence[Any]) -> None:
    for (axis, length), extreme in zip(bounds, extremes, strict=True):
        if (index := int(extreme)) >= length:
            signed = index if index < 2**63 else index - 2**64 - length
            raise _keys.out_of_bounds(signed, axis, length)


def _gather_in_each_shard(s: Selection, split: int) -> Iterator[Any]:
    """Where the split axis is only sliced."""
    view = s.x[along(split, _keys.as_slice(s.items[split]))]
    for rows, device in _shards.spans(view):
        items = [_shards.on_device(item, device) if is_array(item) else item for item in s.items]
        items[split] = range(rows.stop - rows.start)
        shard = _shards.on_device(view[along(split, rows)], device)
        yield _gather(Selection(Key(shard, items, s.place, s.axes)))


def _gather_from_store(s: Selection) -> Any:
    """Reads only the slabs that have some of the elements, and leaves the rest to NumPy."""
    axes = [a for a, item in enumerate(s.items) if is_array(item)]
    basic = [_keys.basic(item) for item in s.items]
    kept = [a for a, key in enumerate(basic) if isinstance(key, slice)]
    view = _views.moveaxis(s.x[(*basic, ...)], [kept.index(a) for a in axes], range(len(axes)))
    given = np.broadcast_arrays(*(download(s.items[a]).astype(np.int64) for a in axes))
    indices = [index.ravel() % n for index, n in zip(given, view.shape, strict=False)]
    cuts = _slabs.cuts(view)
    numbers = [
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


def _gather(s: Selection) -> Any:
    """Indices that are out of bounds give some element."""
    x = s.x
    if not x.size or not math.prod(s.shape):
        return new_like(leader(x, *s.items), s.shape, x.dtype)
    if _slabs.needs_slabs(x):
        return _gather_from_store(s)
    if (split := _shards.split_axis(x)) is None:
        return _core._lookup(*s.offsets(x))
    if isinstance(s.items[split], range):
        axis = len(s.shape) - 1 - s.axes_after(split)
        return _shards.joined(_gather_in_each_shard(s, split), axis)
    result = _core._pinned(allocate_as(x, s.shape, x.dtype, None), False)
    if x.nbytes <= SMALL_BYTES:
        return _core._copy(_core._lookup(*s.offsets(x)), result)
    for table, offsets, is_inside in s.by_shard():
        # Either the shard visits each of the result's devices, or the offsets visit the shard.
        if result.size * len(x.devices) < x.size:
            there = _shards.on_device(offsets, table.devices[0]._index)
            found = _core._pinned(_core._lookup(table, there), False)
        else:
            found = _core._lookup(table, offsets)
        _core._copy(_core._where(is_inside, found, result), result, _in_place=True)
    return result


def _each_shard(key: Key, at: int) -> Iterator[tuple[Any, Any]]:
    """For a lone mask and an array split along its first axis: each shard, and its part of that."""
    view = key.view()
    for rows, device in _shards.spans(view):
        shard = _shards.on_device(view[along(key.place, rows)], device)
        yield shard, along(key.place, _shards.on_device(key.items[at][rows], device))


def _get(x: Any, *items: Any) -> tuple[Any, Selection | None]:
    """The result, and the selection whose indices have yet to be checked."""
    key = _keys.parse(x, list(items))
    if (at := key.lone_mask()) is not None:
        view, mask = key.view(), key.items[at]
        if view.ndim == mask.ndim:
            return _selecting.select(mask, view), None
        if _shards.split_axis(view) == key.place:
            return _shards.joined((s[k] for s, k in _each_shard(key, at)), key.place), None
    s = Selection(key)
    return _gather(s), s


def _run(function: Callable[..., Any], *operands: Any, **launch: Unpack[Launch]) -> Any:
    """One pass computes a result and checks its indices."""
    bounds: list[tuple[int, int]] = []

    def get(*values: Any) -> tuple[Any, ...]:
        result, s = function(*values)
        bounds.extend(s.bounds() if s else [])
        return as_scalar(result), *(s.extremes() if s else [])

    result, *extremes = fused(get, *operands, **launch) or [None]
    if result is not None:  # as it is under explain
        _check(bounds, extremes)
    return result


def take_in_bounds(x: Any, indices: Any, axis: int) -> Any:
    """Take along an axis, with indices that are known to need no check."""
    return _get(x, *along(axis, indices))[0]


def get_item(x: Any, key: Any) -> Any:
    """Called by the engine."""
    return _run(_get, x, *_keys.read_items(key))


def fitted(values: Any, shape: tuple[int, ...]) -> Any:
    """With as many axes as the shape, to which they must broadcast."""
    spare = values.ndim - len(shape)
    result = values[(*[0] * spare, *[None] * -spare, ...)] if values.size or spare <= 0 else values
    if math.prod(values.shape[: max(spare, 0)]) != 1 or any(
        n not in (1, m) for n, m in zip(result.shape, shape, strict=True)
    ):
        raise ValueError(f"values of shape {values.shape} do not broadcast to shape {shape}")
    return result


def _set_by_mask(key: Key, at: int, values: Any) -> bool:
    """Whether there was a way that needs no offsets, or only each shard's own."""
    view, mask, place = key.view(), key.items[at], key.place
    after = view.shape[place + mask.ndim :]
    if values.ndim <= len(after) or values.shape[-1 - len(after)] == 1:  # the same for each
        values = fitted(values, (*view.shape[:place], 1, *after))
        spread = values[(*[slice(None)] * place, 0, *[None] * mask.ndim, ...)]
        _core._copy(_core._where(mask[(..., *[None] * len(after))], spread, view), view)
    elif _shards.split_axis(view) == place:
        values = fitted(values, (*view.shape[:place], int(_core.sum(mask)), *after))
        values, start = _core._copy(values), 0  # which may be a view of x
        for shard, part in _each_shard(key, at):
            stop = start + int(_core.sum(part[place]))
            shard[part], start = values[along(place, slice(start, stop))], stop
    else:
        return False
    return True


def _set(x: Any, values: Any, *items: Any) -> None:
    key = _keys.parse(x, list(items))
    values = values.astype(x.dtype, copy=False)
    if (at := key.lone_mask()) is not None and _set_by_mask(key, at, values):
        return
    s = Selection(key)
    values = fitted(values, s.shape)
    s.check()
    if not math.prod(s.shape):
        return
    is_split = _shards.split_axis(s.x) is not None
    if values.size > 1 and values.shape != s.shape:
        values = _views.broadcast_to(values, s.shape)
    if is_split:  # the first shard's put must not change the second's values or indices
        values = _core._pinned(_core._copy(values), False) if not is_on_host(values) else values
        s.items = [copy_like(item, "K") if is_array(item) else item for item in s.items]
    for table, offsets, is_inside in s.by_shard() if is_split else [(*s.offsets(s.x), True)]:
        offsets = _core._where(is_inside, offsets, -1) if is_split else offsets
        _core._put(offsets, values, table, _option=s.are_distinct, _in_place=True)


def set_item(x: Any, key: Any, values: Any) -> None:
    """Called by the engine."""
    check_meaning("__setitem__", [values])
    is_number = isinstance(values, int | float | complex | np.generic)
    values = as_assigned(values, x.dtype)
    fused(_set, x, values.reshape(()) if is_number else values, *_keys.read_items(key))


def _take(name: str, get: Any, numpy: Any, a: Any, indices: Any, out: Any, launch: Launch) -> Any:
    check_meaning("concatenate", [a], out)
    a, indices = as_operand(a), _keys.as_index(indices)
    if (
        all(type(x) is np.ndarray for x in (a, indices)) and is_on_host(out) and not launch
    ):  # NumPy reads only what it takes
        result = numpy(a, indices)
        result = result.astype(result.dtype.newbyteorder("="), copy=False)
    else:
        result = _run(get, a, indices, **launch)
    return (
        result if out is None or result is None else compute(name, lambda x: x, [result], out, {})
    )


@serves_numpy
@explains
def take(
    a: Any,
    indices: Any,
    axis: int | None = None,
    out: Any = None,
    mode: str = "raise",
    **launch: Unpack[Launch],
) -> Any:
    """The elements at some indices along an axis. Those out of bounds may also `wrap` or `clip`.

    >>> gs.take([10, 20, 30], [2, 0])
    array([30, 10])
    """
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")

    def get(a: Any, indices: Any) -> Any:
        a = a.reshape(-1) if axis is None or not a.ndim else a
        at = normalize_axis_index(axis or 0, a.ndim)
        indices, length = indices.astype(np.int64), a.shape[at]
        if mode != "raise" and length:
            indices = indices % length if mode == "wrap" else indices.clip(0, length - 1)
        result, selection = _get(a, *along(at, indices))
        return laid_out(result, range(result.ndim)), selection

    def numpy(a: Any, indices: Any) -> Any:  # np.take would first copy a strided array
        is_plain = mode == "raise" and axis is not None and a.ndim and indices.dtype != bool
        at = normalize_axis_index(axis, a.ndim) if is_plain and axis is not None else 0
        if is_plain and not a.flags.c_contiguous:
            return a[along(at, indices)[:-1]].copy("C")
        return np.take(a, indices, axis, mode=mode)  # type: ignore[call-overload]

    return _take("take", get, numpy, a, indices, out, launch)


@serves_numpy
@explains
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1, **launch: Unpack[Launch]) -> Any:
    """From each line along an axis, the elements at its own indices.

    >>> gs.take_along_axis([[10, 20], [30, 40]], [[1], [0]], axis=1)
    array([[20],
           [30]])
    """

    def get(a: Any, indices: Any) -> Any:
        a = a.reshape(-1) if axis is None else a
        at = normalize_axis_index(axis or 0, a.ndim)
        if indices.dtype == bool:
            raise IndexError("`indices` must be an integer array")
        if indices.ndim != a.ndim:
            raise ValueError("`indices` and `arr` must have the same number of dimensions")
        lines = (_tables.positions([n, *[1] * (a.ndim - 1 - i)]) for i, n in enumerate(a.shape))
        return _get(a, *(indices if i == at else line for i, line in enumerate(lines)))

    return _take("", get, lambda *x: np.take_along_axis(*x, axis), arr, indices, None, launch)  # type: ignore[call-arg]
