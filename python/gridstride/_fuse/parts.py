"""Drivers that run an algorithm on parts that one device can hold.

An algorithm is written for a dense array on one device. These functions cut a split Array into its
shards, and large host data into slabs, and put the results together. They run in a fused call.
"""

import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._array.allocation import allocate, devices_of, new_like
from .._array.layout import order_of
from .._array.primitives import download, filled, is_array, materialize
from .._array.shards import join_shards, shards_of, split_axis_of
from .._array.value import Value
from .._inputs.files.chunks import Box
from .._inputs.scratch import regrouped, spans_of
from .._runtime.device import CPU
from .._runtime.types import DType

CPU_SLAB_BYTES = STORE_SLAB_BYTES = 32 << 20
OVERSIZE = 3  # how much larger a slab may be, so as to have whole chunks
REGROUPED_SLABS = 4  # that go to or from a temporary file at once
MAX_SLAB = 1 << 30  # elements, so that a uint32 can number them

Parts: TypeAlias = Sequence[Value]  # of one shape, such as some data and its mask


def device_of(x: Value, serial_ns: float = 0, parallel_ns: float = 0) -> int:
    """Return the first device that works on `x`.

    The times are what one core will spend on each element. They inform `device="auto"`.
    """
    if is_array(x):
        return devices_of(x)[0]
    nbytes = x.size * x.dtype.itemsize * (2 if serial_ns else 1)
    return _core.host_devices(x.size * serial_ns, x.size * parallel_ns, nbytes)[0][0]


def expect_work(x: Value, parallel_ns: float) -> None:
    """Tell `device="auto"` of work to come, given its time for each element on one core."""
    device_of(x, parallel_ns=parallel_ns)


def device_capacity() -> int:
    """Return the number of bytes that fit on the device that works on host data."""
    return _core.host_devices()[1]


def slab_size(x: Value) -> int:
    """Return how many elements of `x` to work on at once, which leaves room for several copies."""
    nbytes = CPU_SLAB_BYTES if device_of(x) == CPU else device_capacity() // 16
    if _core.chunks(x):  # so that none of those copies is spilled to a file
        nbytes = min(nbytes, STORE_SLAB_BYTES, max(x.nbytes // 16, STORE_SLAB_BYTES // 8))
    return max(1, min(nbytes // max(x.itemsize, 4), MAX_SLAB))


def is_large_store(x: Value) -> bool:
    """Whether `x` is read from a store, and is too large to be in memory."""
    return bool(_core.chunks(x)) and x.size > slab_size(x)


def _slab_shape(
    x: Value, whole_axes: Collection[int], units: Sequence[int], limit: int | None = None
) -> list[int]:
    """Return the shape of a slab, in whole units. The outermost axes are cut first."""
    shape, limit = list(x.shape), limit or slab_size(x)
    for axis in order_of(x):
        if axis not in whole_axes and math.prod(shape) > limit:
            count = limit * shape[axis] // math.prod(shape) // units[axis]
            shape[axis] = max(1, count) * units[axis]
    return shape


def slab_spans(x: Value, out: Value | None = None) -> list[list[slice]]:
    """Return the spans of the slabs along each axis.

    They follow a store's chunks. Those of `out` come first, as writing part of a chunk rewrites it.
    """
    units = _core.chunks(out) or _core.chunks(x) or [1] * x.ndim
    return spans_of(x.shape, _slab_shape(x, (), units))


def _slabs_of_lines(inputs: Parts, axes: Collection[int]) -> Iterator[tuple[Box, Parts]]:
    """Yield slabs that are whole along the axes, each with its place."""
    x = inputs[0]
    ones = [1] * x.ndim
    shape = _slab_shape(x, axes, _core.chunks(x) or ones)
    if math.prod(shape) <= OVERSIZE * slab_size(x) or not _core.chunks(x):
        for box in itertools.product(*spans_of(x.shape, shape)):
            yield box, [each[box] for each in inputs]
        return

    # The lines cross so many chunks that each chunk would be read for many slabs. So the store is
    # first copied to a file whose chunks are groups of slabs.
    def read(box: Box) -> list[NDArray[Any]]:
        return [download(each[box]) for each in inputs]

    held = max(slab_size(x), min(REGROUPED_SLABS * slab_size(x), x.size // 16))
    spans = spans_of(x.shape, _slab_shape(x, (), _core.chunks(x) or ones, held))
    for box, blocks in regrouped(read, spans, x.shape, _slab_shape(x, axes, ones), held):
        yield box, [filled(new_like(x, block.shape, block.dtype), block) for block in blocks]


def as_ndarray(x: Value) -> NDArray[Any]:
    """Return the memory of a new value that is whole on the CPU, for NumPy to work on."""
    return x if isinstance(x, np.ndarray) else _core.as_ndarray(x)


def is_whole_on_cpu(x: Value) -> bool:
    """Whether the CPU works on `x`, and all of it is in memory in one piece."""
    return device_of(x) == CPU and split_axis_of(x) is None and not _core.chunks(x)


def for_numpy(x: Value) -> NDArray[Any]:
    """Return the values as an ndarray, for NumPy to read at once. The CPU's are not copied."""
    if not is_whole_on_cpu(x):
        return download(x)
    return as_ndarray(materialize(x) if is_array(x) else x)


def each_shard(x: Value) -> Iterator[Value]:
    """Yield each shard of a split Array as an Array of its own."""
    axis = split_axis_of(x) or 0
    return (shard.part_of(x, axis) for shard in shards_of(x))


def map_shards(algorithm: Callable[[Value], Value], x: Value, result_axis: int) -> Value:
    """Run an algorithm on each shard of a split Array, and join the results along an axis."""
    return join_shards(map(algorithm, each_shard(x)), result_axis)


def add_up(results: Iterable[Value]) -> Value:
    """Add the results of several shards, each of which is computed on its own device."""
    return functools.reduce(_core.add, map(materialize, results))


def _with_whole_lines(x: Value, axes: Collection[int]) -> Value:
    """Return `x`, split along none of the axes."""
    if split_axis_of(x) not in axes:
        return x
    others = [axis for axis in range(x.ndim) if axis not in axes and x.shape[axis] > 1]
    longest = max(others, key=x.shape.__getitem__, default=0)
    devices = devices_of(x) if others else devices_of(x)[:1]
    return filled(allocate(x.shape, x.dtype, order_of(x), devices, longest), x)


def map_lines(
    algorithm: Callable[..., Parts],
    inputs: Parts,
    axes: Collection[int],
    shape: Sequence[int],
    dtypes: Sequence[DTypeLike],
) -> Parts:
    """Run `algorithm(*parts)` on parts of the inputs that are whole along the axes.

    It returns a result for each of the dtypes. A result may have new axes in front. Its other axes
    are as long as the part's, except for `axes`. The results are put together in `shape`.

    An Array that is split along one of the axes is first copied to one that is split along another.
    The slabs of host data are all worked on by one device.
    """
    x = _with_whole_lines(inputs[0], axes)
    new_axes = len(shape) - x.ndim
    if (split := split_axis_of(x)) is not None:  # it is an Array, and so has no mask beside it

        def on_shard(shard: Value) -> Value:
            shard_shape = list(shape)
            shard_shape[new_axes + split] = shard.shape[split]
            return map_lines(algorithm, [shard], axes, shard_shape, dtypes)[0]

        return [map_shards(on_shard, x, new_axes + split)]

    inputs = [x, *inputs[1:]]
    if 0 < x.size <= slab_size(x):
        return algorithm(*inputs)
    order = [*range(new_axes), *(new_axes + axis for axis in order_of(x))]
    results = [new_like(x, shape, dtype, order) for dtype in dtypes]
    for box, parts in _slabs_of_lines(inputs, axes) if x.size else ():
        for result, found in zip(results, algorithm(*parts), strict=True):
            _core.copy(found, materialize(result)[(..., *box)])
    return results


def scan_parts(
    scan_whole: Callable[[Value], Value],
    new_scan: Callable[[], Callable[[Value], Value]],
    x: Value,
    axis: int,
    dtype: DType,
    out: Value | None,
) -> Value:
    """Run a scan along an axis, on parts of `x`.

    `scan_whole` takes whole lines. `new_scan` makes a function that takes consecutive parts of the
    same lines, and carries their totals. Host data goes by slabs, straight to any `out`.
    """
    split = split_axis_of(x)
    if split == axis:
        return map_shards(new_scan(), x, axis)
    if split is not None:
        return map_shards(scan_whole, x, split)
    needs_no_copy = out is None and x.dtype == dtype and not _core.chunks(x)
    if is_array(x) or (needs_no_copy and device_of(x) == CPU) or x.size <= slab_size(x):
        return scan_whole(x)

    result = new_like(x, x.shape, dtype, order_of(x)) if out is None else out
    spans, memory = slab_spans(x, result), materialize(result)
    for lines in itertools.product(*spans[:axis], [None], *spans[axis + 1 :]):
        scan = new_scan()
        for span in spans[axis]:
            box = (*lines[:axis], span, *lines[axis + 1 :])
            _core.copy(scan(x[box]), memory[box])
    return result
