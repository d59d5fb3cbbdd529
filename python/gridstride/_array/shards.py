"""Takes a split Array apart into its shards, and puts results together again."""

import itertools
import typing
from collections.abc import Iterable
from typing import NamedTuple

from .. import _core
from .allocation import copy_to, devices_of
from .layout import along
from .primitives import V, is_array, materialize


def split_axis_of(x: object) -> int | None:
    """Return the axis along which `x` is split, or None if it is not a split Array."""
    if not isinstance(x, _core.Value) or not x._is_array:
        return None
    axis = _core.placement(x)[0]
    return None if axis < 0 else axis


def on_device(x: V, device: int) -> V:
    """Return `x` as an Array of one shard on a device: a view if it is all there, else a copy."""
    if is_array(x):
        axis, devices, lengths = _core.placement(x)
        if devices == (device,):
            return x
        for number, length in enumerate(lengths):
            if axis >= 0 and devices[number] == device and length == x.shape[axis]:
                return _core.shard(materialize(x), number)
    return typing.cast(V, copy_to(x, (device,), x.dtype))


class Shard(NamedTuple):
    """Where one shard of a split Array lies."""

    span: slice  # along the split axis
    device: int

    @property
    def length(self) -> int:
        return int(self.span.stop - self.span.start)

    def part_of(self, x: V, axis: int) -> V:
        """Return the same span of any array, along one of its axes, on this shard's device."""
        return on_device(x[along(axis, self.span)], self.device)


def shards_of(x: _core.Value) -> list[Shard]:
    _, devices, lengths = _core.placement(x)
    stops = itertools.accumulate(lengths)
    return [
        Shard(slice(stop - length, stop), device)
        for stop, length, device in zip(stops, lengths, devices, strict=True)
    ]


def join_shards(parts: Iterable[V], axis: int) -> V:
    """Make one split Array of Arrays of one shard each, without copying them.

    Each part is computed before the next is asked for, so their temporaries are not held together.
    """
    shards = tuple(map(materialize, parts))
    assert all(len(devices_of(shard)) == 1 for shard in shards)
    return _core.join(shards, axis)
