"""Work on a split Array shard by shard, so that nothing large comes together on one device."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from . import _core
from ._array import Array
from ._placement import copy_to, devices_of


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies `key` to one axis."""
    return (*[slice(None)] * axis, key, ...)


def split_axis(x: Any) -> int | None:
    return x.split_axis if isinstance(x, Array) else None


def spans(x: Array) -> Iterator[tuple[slice, int]]:
    """For each shard, its part of the split axis and its device."""
    _, devices, lengths = _core._placement(x)
    for stop, length, device in zip(itertools.accumulate(lengths), lengths, devices, strict=True):
        yield slice(stop - length, stop), device


def on_device(x: Any, device: int) -> Any:
    """`x` as an Array of one shard: a view if it is all there already."""
    if isinstance(x, Array):
        axis, devices, lengths = _core._placement(x)
        if devices == (device,):
            return x
        for s, length in enumerate(lengths):
            if axis >= 0 and devices[s] == device and length == x.shape[axis]:
                return x.shards[s]
    return copy_to(x, (device,), x.dtype)


def joined(parts: Iterable[Any], axis: int) -> Any:
    """Arrays of one shard each, as one. Each is computed before the next is asked for."""
    shards = tuple(_core._pinned(part, False) for part in parts)
    assert all(len(devices_of(shard)) == 1 for shard in shards)
    return _core._join(shards, axis)
