"""Cuts work along lines into parts that one device holds: shards, and slabs of host data."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from . import _core, _shards
from ._array import Array
from ._device import CPU
from ._placement import allocate, devices_of, filled, new_like, order_of

CPU_SLAB_BYTES = 32 << 20
MAX_SLAB = 1 << 30  # elements, so that a uint32 numbers them

Box = tuple[slice, ...]


def device_of(x: Any) -> int:
    """The first that works on `x` in this fused call."""
    return (devices_of(x) if isinstance(x, Array) else _core._host_devices()[0])[0]


def slab_size(x: Any) -> int:
    """How many elements of `x` to work on at once, which leaves room for several copies."""
    nbytes = CPU_SLAB_BYTES if device_of(x) == CPU else _core._host_devices()[1] // 16
    return max(1, min(nbytes // max(x.itemsize, 4), MAX_SLAB))


def cuts(x: Any, whole: Collection[int] = ()) -> list[list[slice]]:
    """For each axis, the spans of the slabs. The outermost in memory are cut first."""
    extents, limit = list(x.shape), slab_size(x)
    for axis in order_of(x):
        if axis not in whole and math.prod(extents) > limit:
            extents[axis] = max(1, limit * extents[axis] // math.prod(extents))
    return [
        [slice(None)]
        if extent == length
        else [slice(i, i + extent) for i in range(0, length, extent)]
        for extent, length in zip(extents, x.shape, strict=True)
    ]


def memory_of(x: Any) -> Any:
    """An ndarray or Array through which `x` is written at once, and not in some later pass."""
    return _core._pinned(x, False) if isinstance(x, _core._Value) else x


def as_ndarray(x: Any) -> np.ndarray[Any, Any]:
    """The memory of something that is whole on the CPU, for NumPy to work on."""
    memory = memory_of(x)
    return memory if isinstance(memory, np.ndarray) else _core._as_ndarray(memory)


def with_whole_lines(x: Any, axes: Collection[int]) -> Any:
    """`x`, split along none of the axes."""
    if _shards.split_axis(x) not in axes:
        return x
    others = [a for a in range(x.ndim) if a not in axes and x.shape[a] > 1]
    axis = max(others, key=x.shape.__getitem__, default=0)
    devices = devices_of(x)[: None if others else 1]
    return filled(allocate(x.shape, x.dtype, order_of(x), devices, axis), x)


def shards_of(x: Array) -> Iterator[Any]:
    for span, device in _shards.spans(x):
        yield _shards.on_device(x[_shards.along(x.split_axis or 0, span)], device)


def map_lines(
    function: Callable[[Any], Any], x: Any, axes: Collection[int], shape: Sequence[int], dtype: Any
) -> Any:
    """Puts together the results of a function for parts of `x` that are whole along the axes.

    A result has new axes in front, if any, and then the part's lengths but for those axes.
    """
    x, front = with_whole_lines(x, axes), len(shape) - x.ndim
    if (split := _shards.split_axis(x)) is not None:

        def on_shard(shard: Any) -> Any:
            lengths = [*shape[: front + split], shard.shape[split], *shape[front + split + 1 :]]
            return map_lines(function, shard, axes, lengths, dtype)

        return _shards.joined(map(on_shard, shards_of(x)), front + split)
    boxes = list(itertools.product(*cuts(x, axes))) if x.size else []
    if len(boxes) == 1:
        return function(x)
    result = new_like(x, shape, dtype, [*range(front), *(front + a for a in order_of(x))])
    for box in boxes:
        _core._copy(function(x[box]), memory_of(result)[(..., *box)])
    return result
