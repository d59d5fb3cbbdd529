"""Multiplies stacks of matrices.

A product is a reduction of a broadcast, and so it streams, shards and fuses like a sum. BLAS is
faster only where both operands are float matrices of some size. It needs them whole on a device.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._array.allocation import devices_of, in_c_order, leader, new_like
from .._array.layout import along, order_of, with_leading_axes
from .._array.primitives import is_array
from .._array.protocols import resolve_dtypes
from .._array.shards import Shard, join_shards, on_device, shards_of, split_axis_of
from .._array.strided import broadcast_view
from .._array.value import Value
from .._fuse.parts import add_up, device_capacity, slab_size
from .._runtime.device import CPU
from .._runtime.nvidia import CUBLAS
from .._runtime.types import DType

BLAS_BYTES_PER_NS = 120  # of factors that one core multiplies and adds
TINY_MATRIX = 32  # elements, that cost less to apply than a pass of their own would
LONG_SIDE = 256  # rows or columns, that pay for a call of BLAS
BLOCK_BYTES = 1 << 30  # of host operands and their result, that BLAS gets at once

# The axes of a product are named by numbers. Those of its stack count up from 0.
ROWS, DEPTH, COLUMNS = -3, -2, -1


def _label(side: int, axis: int, ndim: int) -> int:
    """Return the axis of the product that an axis of the first (0) or second (1) operand is."""
    return axis if axis < ndim - 2 else axis - ndim - 1 + side


def _result_axis(label: int, ndim: int) -> int:
    return {ROWS: ndim - 2, COLUMNS: ndim - 1}.get(label, label)


def _product_shape(a: Value, b: Value) -> tuple[int, ...]:
    return (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])


def _needed_for(span: slice, label: int, a: Value, b: Value) -> tuple[Value, Value]:
    """Return the parts of the operands that a span of one axis of the product needs."""

    def part(side: int, x: Value) -> Value:
        key = [slice(None)] * x.ndim
        for axis, length in enumerate(x.shape):
            is_broadcast = label >= 0 and length == 1
            if _label(side, axis, x.ndim) == label and not is_broadcast:
                key[axis] = span
        return x[tuple(key)]

    return part(0, a), part(1, b)


def _by_shards(a: Value, b: Value, dtype: DType, side: int, split: int) -> Value:
    """Multiply each shard of one operand where it is, by what it needs of the other."""
    label = _label(side, split, a.ndim)

    def on_shard(shard: Shard) -> Value:
        first, second = (on_device(x, shard.device) for x in _needed_for(shard.span, label, a, b))
        return multiply_stacks(first, second, dtype)

    products = map(on_shard, shards_of((a, b)[side]))
    return (
        add_up(products) if label == DEPTH else join_shards(products, _result_axis(label, a.ndim))
    )


def _exceeds_block(a: Value, b: Value, dtype: DType) -> bool:
    """Whether the host data of a product is too much for BLAS to get at once."""
    on_host = [x.size for x in (a, b) if not is_array(x)]
    if len(on_host) == 2:
        on_host.append(math.prod(_product_shape(a, b)))
    store_limits = (4 * x.itemsize * slab_size(x) for x in (a, b) if _core.chunks(x))
    limit = min(BLOCK_BYTES, device_capacity() // 4, *store_limits)
    return sum(on_host) * dtype.itemsize > max(limit, 3 * TINY_MATRIX * 16)


def _where_to_halve(a: Value, b: Value) -> tuple[int, int]:
    """Choose an axis of the product, and a place along it. A store is cut between its chunks."""
    side, x = max(enumerate((a, b)), key=lambda pair: pair[1].size)
    if (chunks := _core.chunks(x)) and x.size >= math.prod(_product_shape(a, b)):
        counts = [-(-length // extent) for length, extent in zip(x.shape, chunks, strict=True)]
        if max(counts) > 1:
            axis = next(axis for axis in order_of(x) if counts[axis] > 1)
            return _label(side, axis, x.ndim), counts[axis] // 2 * chunks[axis]
    *stack, rows, columns = _product_shape(a, b)
    lengths = dict(enumerate(stack)) | {ROWS: rows, DEPTH: a.shape[-1], COLUMNS: columns}
    longest = max(lengths, key=lengths.__getitem__)
    label = next((axis for axis, length in enumerate(stack) if length > 1), longest)
    return label, lengths[label] // 2


def _by_halves(a: Value, b: Value, dtype: DType, result: Value, adds: bool = False) -> None:
    """Write or add the product to `result`, in parts that each fit a block."""
    if not _exceeds_block(a, b, dtype):
        product = multiply_stacks(a, b, dtype)
        _core.copy(result + product if adds else product, result, _in_place=True)
        return
    label, middle = _where_to_halve(a, b)
    for is_second, span in enumerate([slice(middle), slice(middle, None)]):
        parts = _needed_for(span, label, a, b)
        if label == DEPTH:
            _by_halves(*parts, dtype, result, adds or bool(is_second))
        else:
            _by_halves(*parts, dtype, result[along(_result_axis(label, a.ndim), span)], adds)


def _for_blas(x: Value, stack: tuple[int, ...], dtype: DType) -> tuple[Value, bool]:
    """Return `x` with three axes, and whether its matrices are transposed."""
    is_transposed = order_of(x)[-1] == x.ndim - 2
    x = (x.mT if is_transposed else x).astype(dtype, copy=False)
    if math.prod(x.shape[:-2]) > 1 and x.shape[:-2] != stack:
        x = broadcast_view(x, (*stack, *x.shape[-2:]))
    return x.reshape(-1, *x.shape[-2:]), is_transposed


def _device_for(a: Value, b: Value) -> int:
    """Return the device that would multiply these by BLAS."""
    if is_array(a) or is_array(b):
        return devices_of(a if is_array(a) else b)[0]
    result_bytes = math.prod(_product_shape(a, b)) * a.itemsize
    blas_ns = result_bytes * a.shape[-1] / BLAS_BYTES_PER_NS
    return _core.host_devices(0, blas_ns, a.nbytes + b.nbytes + result_bytes)[0][0]


def has_blas(a: Value, b: Value) -> bool:
    """Whether the device that would multiply these has BLAS."""
    return _device_for(a, b) == CPU or CUBLAS.is_present


def _suits_blas(a: Value, b: Value, dtype: DType) -> bool:
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    if min(rows, depth, columns) <= 1 or not a.size or not b.size or dtype.kind not in "fc":
        return False
    if depth * min(rows, columns) > TINY_MATRIX:
        return has_blas(a, b)
    # The CPU's vectors are idle in sums that short, and its BLAS has kernels for thin matrices.
    return max(rows, columns) >= LONG_SIDE and dtype != np.float16 and _device_for(a, b) == CPU


def multiply_stacks(a: Value, b: Value, dtype: DType) -> Value:
    """Multiply stacks of matrices that have the same number of axes."""
    shape = _product_shape(a, b)
    if not _suits_blas(a, b, dtype):
        return _core.dot(a[..., :, None, :], b.mT[..., None, :, :], dtype=dtype)

    split_sides = [side for side, x in enumerate((a, b)) if split_axis_of(x) is not None]
    if split_sides:
        side = max(split_sides, key=lambda side: (a, b)[side].size)
        split = split_axis_of((a, b)[side]) or 0
        if (a, b)[side].shape[split] > 1:
            return _by_shards(a, b, dtype, side, split)
    if _exceeds_block(a, b, dtype):
        result = new_like(leader(a, b), shape, dtype)
        _by_halves(a, b, dtype, result)
        return result
    (a, transposes_a), (b, transposes_b) = (_for_blas(x, shape[:-2], dtype) for x in (a, b))
    return _core.product(a, b, transposes_a=transposes_a, transposes_b=transposes_b).reshape(shape)


def matrix_product(a: Value, b: Value, dtype: DTypeLike | None = None) -> Value:
    """Return `a @ b`, in C order. The shapes must match."""
    if a.ndim == 1 or b.ndim == 1:
        return in_c_order(_core.dot(a, b if b.ndim == 1 else b.mT, dtype=dtype))
    _, _, result_dtype = resolve_dtypes("multiply", a.dtype, b.dtype, dtype)
    a, b = (with_leading_axes(x, max(a.ndim, b.ndim)) for x in (a, b))
    return in_c_order(multiply_stacks(a, b, result_dtype))
