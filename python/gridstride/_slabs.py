"""Cuts work along lines into parts that one device holds: shards, and slabs of host data."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from . import _core, _shards
from ._array import Array
from ._device import CPU
from ._masked import Masked, data_of
from ._placement import allocate, devices_of, download, filled, new_like, order_of
from ._scratch import Box, regrouped, spans_of

CPU_SLAB_BYTES = STORE_SLAB_BYTES = 32 << 20
OVERSIZE = 3  # how much larger a slab may be, to have whole chunks
MAX_SLAB = 1 << 30  # elements, so that a uint32 numbers them


def device_of(x: Any, serial_ns: float = 0, parallel_ns: float = 0) -> int:
    """The first that works on `x` in this fused call.

    For device="auto", the times are what one core will spend on each element.
    """
    if isinstance(x, Array):
        return devices_of(x)[0]
    nbytes = x.size * x.dtype.itemsize * (2 if serial_ns else 1)
    return _core._host_devices(x.size * serial_ns, x.size * parallel_ns, nbytes)[0][0]


def settle(*values: Any, are_summaries: bool = False) -> None:
    """Computes them now, together, and stores no expression that they read.

    Summaries come from results alone, so `explain` counts no pass for them.
    """
    parts = (part for x in values for part in ((x.data, x.mask) if isinstance(x, Masked) else [x]))
    _core._settle(tuple(parts), are_summaries)


def slab_size(x: Any) -> int:
    """How many elements of `x` to work on at once, which leaves room for several copies."""
    nbytes = CPU_SLAB_BYTES if device_of(x) == CPU else _core._host_devices()[1] // 16
    if _core._chunks(x):  # so that none of those is spilled to a file
        nbytes = min(nbytes, STORE_SLAB_BYTES, max(x.nbytes // 16, STORE_SLAB_BYTES // 8))
    return max(1, min(nbytes // max(x.itemsize, 4), MAX_SLAB))


def needs_slabs(x: Any) -> bool:
    """Whether it is from a store, and too large to be in memory."""
    return bool(_core._chunks(x)) and x.size > slab_size(x)


def _extents(x: Any, whole: Collection[int], units: Sequence[int]) -> list[int]:
    """Of a slab, in whole units if it takes more than one. The outermost axes are cut first."""
    extents, limit = list(x.shape), slab_size(x)
    for axis in order_of(x):
        if axis not in whole and math.prod(extents) > limit:
            count = limit * extents[axis] // math.prod(extents) // units[axis]
            extents[axis] = max(1, count) * units[axis]
    return extents


def cuts(x: Any, out: Any = None) -> list[list[slice]]:
    """For each axis, the spans of the slabs. They follow the chunks of a store: those of `out` if
    that is one, as writing part of a chunk rewrites all of it."""
    return spans_of(
        x.shape, _extents(x, (), _core._chunks(out) or _core._chunks(x) or [1] * x.ndim)
    )


def _slabs_of_lines(x: Any, axes: Collection[int]) -> Iterator[tuple[Box, Any]]:
    """Where lines cross too many of a store's chunks, it is first copied to a file that has these
    slabs for chunks. Else each of its own would be read for many of them."""
    data, ones = data_of(x), [1] * x.ndim
    extents = _extents(data, axes, _core._chunks(data) or ones)
    if math.prod(extents) <= OVERSIZE * slab_size(data) or not _core._chunks(data):
        yield from ((box, x[box]) for box in itertools.product(*spans_of(x.shape, extents)))
        return
    parts = [data, x.mask] if isinstance(x, Masked) else [x]

    def read(box: Box) -> list[Any]:
        settle(*(blocks := [_core._copy(part[box]) for part in parts]))
        return list(map(download, blocks))

    for box, blocks in regrouped(read, cuts(data), x.shape, _extents(data, axes, ones)):
        found = [filled(new_like(data, block.shape, block.dtype), block) for block in blocks]
        yield box, Masked(*found, x.stores) if isinstance(x, Masked) else found[0]  # type: ignore[call-arg]


def memory_of(x: Any) -> Any:
    """An ndarray or Array through which `x` is written at once, and not in some later pass."""
    return _core._pinned(x, False) if isinstance(x, _core._Value) else x


def as_ndarray(x: Any) -> np.ndarray[Any, Any]:
    """The memory of a new value that is whole on the CPU, for NumPy to work on."""
    return x if isinstance(x, np.ndarray) else _core._as_ndarray(x)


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
    if 0 < x.size <= slab_size(data_of(x)):
        return function(x)
    order = [*range(front), *(front + a for a in order_of(data_of(x)))]
    results = [
        new_like(data_of(x), shape, each, order)
        for each in [dtype, bool][: 1 + isinstance(x, Masked)]
    ]
    for box, part in _slabs_of_lines(x, axes) if x.size else ():
        found = function(part)
        for result, value in zip(
            results, [data_of(found), getattr(found, "mask", None)], strict=False
        ):
            _core._copy(value, memory_of(result)[(..., *box)])
    return Masked(*results, x.stores) if isinstance(x, Masked) else results[0]  # type: ignore[call-arg]
