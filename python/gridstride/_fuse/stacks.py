"""The driver that runs an algorithm on parts of a stack of matrices, in a fused call."""

from collections.abc import Callable

import numpy as np

from .. import _core
from .._array.allocation import devices_of, leader, new_like
from .._array.layout import along
from .._array.primitives import is_array, materialize
from .._array.shards import join_shards, on_device, shards_of, split_axis_of
from .._array.value import Value
from .parts import Parts, slab_size


def _part(x: Value, axis: int, span: slice) -> Value:
    return x if x.shape[axis] == 1 else x[along(axis, span)]  # which is broadcast


def _split_of_stack(x: Value) -> int | None:
    axis = split_axis_of(x)
    return axis if axis is not None and axis < x.ndim - 2 and x.shape[axis] > 1 else None


def _by_shards(algorithm: Callable[..., Parts], inputs: Parts, split: Value, axis: int) -> Parts:
    by_shard = []
    for span, device in shards_of(split):
        parts = [on_device(_part(x, axis, span), device) for x in inputs]
        by_shard.append(list(map(materialize, map_matrices(algorithm, parts))))
    return [join_shards(results, axis) for results in zip(*by_shard, strict=True)]


def _by_slabs(algorithm: Callable[..., Parts], inputs: Parts, largest: Value, axis: int) -> Parts:
    length, chunks = largest.shape[axis], _core.chunks(largest)
    step = max(1, slab_size(largest) * length // largest.size)
    if chunks and step > chunks[axis]:
        step -= step % chunks[axis]
    results: list[Value] = []
    for start in range(0, length, step):
        span = slice(start, start + step)
        found = map_matrices(algorithm, [_part(x, axis, span) for x in inputs])
        results = results or [
            new_like(leader(*inputs), (*x.shape[:axis], length, *x.shape[axis + 1 :]), x.dtype)
            for x in found
        ]
        for result, x in zip(results, found, strict=True):
            _core.copy(x, materialize(result)[along(axis, span)])
    return results


def map_matrices(algorithm: Callable[..., Parts], inputs: Parts) -> Parts:
    """Run `algorithm(*parts)` on parts of some stacks of matrices, each on one device.

    The inputs have the same number of axes, and their stacks broadcast together. Each result starts
    with the axes of that stack. A stack that is split stays so, and a matrix that is split is
    gathered.
    """
    np.broadcast_shapes(*(x.shape[:-2] for x in inputs))
    by_size = sorted(inputs, key=lambda x: -x.size)
    for x in by_size:
        if (axis := _split_of_stack(x)) is not None:
            return _by_shards(algorithm, inputs, x, axis)
    if is_array(first := leader(*by_size)):
        inputs = [on_device(x, devices_of(first)[0]) if is_array(x) else x for x in inputs]
    largest = max(inputs, key=lambda x: x.size)
    axis = next((axis for axis, length in enumerate(largest.shape[:-2]) if length > 1), None)
    if axis is not None and largest.size > slab_size(largest):
        return _by_slabs(algorithm, inputs, largest, axis)
    return algorithm(*inputs)
