"""Read-only views that no index can make: broadcasts, diagonals and sliding windows."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np

from .. import _core
from .layout import strides_of
from .mirror import mirrored
from .primitives import V, filled, materialize
from .shards import on_device, shards_of, split_axis_of

Walks: TypeAlias = Sequence[Collection[int]]


def strided_view(x: V, shape: Sequence[int], walks: Walks) -> V:
    """Return a read-only view, each of whose axes steps along some of the axes of `x` at once.

    `walks` lists those axes for each axis of the view. An axis that steps along none is a
    broadcast, and one that steps along two is a diagonal. Two that step along the same axis make
    sliding windows.
    """
    if isinstance(x, _core.Value) and split_axis_of(x) is None:
        return _core.walk(x, shape, [sum(1 << axis for axis in axes) for axes in walks])
    old_strides = strides_of(x)
    strides = [sum(old_strides[axis] for axis in axes) for axes in walks]
    if isinstance(x, _core.Value):
        return _view_of_shards(materialize(x), shape, walks, strides)
    return np.lib.stride_tricks.as_strided(x, shape, strides, writeable=False)


def _view_of_shards(x: V, shape: Sequence[int], walks: Walks, strides: list[int]) -> V:
    split = _core.placement(x)[0]
    new_split = next((axis for axis, axes in enumerate(walks) if split in axes), None)
    if new_split is None or shape[new_split] > x.shape[split]:
        # The split axis has one element or none, so the largest shard holds everything.
        largest = max(shards_of(x), key=lambda shard: shard.length)
        return strided_view(on_device(x, largest.device), shape, walks)

    views, copies = [], []
    for span, device in shards_of(x):
        start, stop = min(span.start, shape[new_split]), min(span.stop, shape[new_split])
        overhang = x.shape[split] - shape[new_split] if stop > start else 0  # of the last window
        needed = slice(start, stop + overhang)
        part = x[tuple(needed if a in walks[new_split] else slice(None) for a in range(x.ndim))]
        local = materialize(on_device(part, device))
        if part.size and not _core.may_overlap(local, part):  # windows reach into the next shard
            copies.append((local, part))
        lengths = [*shape[:new_split], stop - start, *shape[new_split + 1 :]]
        views.append(strided_view(local, lengths, walks))
    view = _core.join(tuple(views), new_split, strides)
    if not copies and _core.mirror_of(x) is None:
        return view
    return mirrored(x, view, lambda: [filled(local, part) for local, part in copies])


def broadcast_view(x: V, shape: Sequence[int]) -> V:
    """Return a read-only view that repeats the elements to fill a shape."""
    if np.broadcast_shapes(x.shape, shape) != tuple(shape):
        raise ValueError(f"cannot broadcast shape {x.shape} to shape {tuple(shape)}")
    new_axes = len(shape) - x.ndim
    walks: list[list[int]] = [[] for _ in range(new_axes)]
    walks += [[axis] if n == shape[new_axes + axis] else [] for axis, n in enumerate(x.shape)]
    return strided_view(x, shape, walks)


def window_view(x: V, window: Sequence[int], axes: Sequence[int]) -> V:
    """Return a read-only view of every window with these lengths along these axes."""
    shape = list(x.shape)
    for axis, length in zip(axes, window, strict=True):
        if not 0 <= length <= shape[axis]:
            raise ValueError(f"windows of shape {window} do not fit an array of shape {x.shape}")
        shape[axis] -= length - 1
    return strided_view(x, [*shape, *window], [[axis] for axis in (*range(x.ndim), *axes)])
