"""Products of vectors and matrices.

A product is a reduction of a broadcast, which streams, shards and fuses as any does. Only where
both operands are real matrices of some size is BLAS faster, and that needs them whole on a device.
"""

import functools
import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _cublas, _shards, _slabs, _views
from ._array import Array
from ._composite import composite, explains
from ._device import CPU
from ._dispatch import UFUNCS, serves_numpy
from ._joining import stack
from ._operands import ndim_of
from ._placement import at_least, devices_of, leader, new_like, order_of
from ._reshape import reshape_result
from ._types import Launch, Operand, Out

__all__ = ["cross", "dot", "inner", "matmul", "outer", "vdot"]

BLAS_BYTES_PER_NS = 120  # of factors that one core multiplies and adds
TINY = 32  # elements of a matrix, which cost less to apply than a pass of their own would
BLOCK_BYTES = 1 << 30  # of host operands and their result, that BLAS gets at once

# The axes of a product that are not those of its stack; those count up from 0.
ROWS, DEPTH, COLUMNS = -3, -2, -1


def _label(side: int, axis: int, ndim: int) -> int:
    """What an axis of the first or second operand is to the product."""
    return axis if axis < ndim - 2 else axis - ndim - 1 + side


def _part(operands: tuple[Any, Any], label: int, span: slice) -> list[Any]:
    """What a span of one axis of the product needs of them."""
    return [
        x[tuple(
            span if _label(side, a, x.ndim) == label and (n > 1 or label < 0) else slice(None)
            for a, n in enumerate(x.shape)
        )]
        for side, x in enumerate(operands)
    ]  # fmt: skip


def _shape(a: Any, b: Any) -> tuple[int, ...]:
    return (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])


def _result_axis(label: int, ndim: int) -> int:
    return {ROWS: ndim - 2, COLUMNS: ndim - 1}.get(label, label)


def _by_shards(a: Any, b: Any, dtype: Any, side: int) -> Any:
    """Each shard of one operand is multiplied where it is, by what it needs of the other."""
    x = (a, b)[side]
    label = _label(side, x.split_axis, x.ndim)

    def multiply_on(span: slice, device: int) -> Any:
        first, second = (_shards.on_device(y, device) for y in _part((a, b), label, span))
        return _multiply(first, second, dtype)

    parts = (multiply_on(*shard) for shard in _shards.spans(x))
    if label != DEPTH:
        return _shards.joined(parts, _result_axis(label, x.ndim))
    return functools.reduce(_core.add, (_core._pinned(part, False) for part in parts))


def _by_halves(a: Any, b: Any, dtype: Any, result: Any) -> None:
    """Fills `result` with as many products as it takes to keep host data within a block."""
    shape = _shape(a, b)
    lengths = dict(enumerate(shape[:-2])) | {
        ROWS: shape[-2],
        DEPTH: a.shape[-1],
        COLUMNS: shape[-1],
    }
    label = next((s for s in range(a.ndim - 2) if shape[s] > 1), None)
    label = max(lengths, key=lengths.__getitem__) if label is None else label
    for span in slice(lengths[label] // 2), slice(lengths[label] // 2, None):
        first, second = _part((a, b), label, span)
        target = (
            result if label == DEPTH else result[_shards.along(_result_axis(label, a.ndim), span)]
        )
        if _is_beyond_block(first, second, dtype):
            _by_halves(first, second, dtype, target)
        else:
            _core._copy(target + _multiply(first, second, dtype), target, _in_place=True)


def _is_beyond_block(a: Any, b: Any, dtype: Any) -> bool:
    on_host = [x.size for x in (a, b) if not isinstance(x, Array)]
    on_host += [math.prod(_shape(a, b))] * (len(on_host) == 2)
    limit = min(BLOCK_BYTES, _core._host_devices()[1] // 4)
    limit = min(
        [limit, *(4 * x.itemsize * _slabs.slab_size(x) for x in (a, b) if _core._chunks(x))]
    )
    return sum(on_host) * int(dtype.itemsize) > max(limit, 3 * TINY * 16)


def _stack(x: Any, shape: tuple[int, ...], dtype: Any) -> tuple[Any, bool]:
    """With three axes, as BLAS takes it; and whether its matrices are transposed."""
    is_transposed = order_of(x)[-1] == x.ndim - 2
    x = (x.mT if is_transposed else x).astype(dtype, copy=False)
    if math.prod(x.shape[:-2]) > 1:
        x = _views.broadcast_to(x, (*shape, *x.shape[-2:])) if x.shape[:-2] != shape else x
    return x.reshape(-1, *x.shape[-2:]), is_transposed


def _has_blas(a: Any, b: Any) -> bool:
    resident = [x for x in (a, b) if isinstance(x, Array)]
    shape = _shape(a, b)
    blas_ns = math.prod(shape) * a.shape[-1] * a.itemsize / BLAS_BYTES_PER_NS
    nbytes = a.nbytes + b.nbytes + math.prod(shape) * a.itemsize
    devices = devices_of(resident[0]) if resident else _core._host_devices(0, blas_ns, nbytes)[0]
    return devices[0] == CPU or _cublas.is_loaded()


def _multiply(a: Any, b: Any, dtype: Any) -> Any:
    """Of stacks of matrices with as many axes."""
    shape, (rows, depth), columns = _shape(a, b), a.shape[-2:], b.shape[-1]
    is_thin = min(rows, depth, columns) <= 1 or depth * min(rows, columns) <= TINY
    if is_thin or not math.prod(shape) or dtype.kind not in "fc" or not _has_blas(a, b):
        return _core._dot(a[..., :, None, :], b.mT[..., None, :, :], dtype=dtype)
    split = [side for side, x in enumerate((a, b)) if _shards.split_axis(x) is not None]
    if split:
        side = max(split, key=lambda side: (a, b)[side].size)
        x = (a, b)[side]
        if x.shape[x.split_axis] > 1:
            return _by_shards(a, b, dtype, side)
    if _is_beyond_block(a, b, dtype):
        result = new_like(leader(a, b), shape, dtype)
        _by_halves(a, b, dtype, _core._copy(0, result))
        return result
    (a, a_is_transposed), (b, b_is_transposed) = (_stack(x, shape[:-2], dtype) for x in (a, b))
    return _core._product(a, b, _option=a_is_transposed + 2 * b_is_transposed).reshape(shape)


@composite("matmul", in_c_order=True)
def matmul(
    x1: Operand,
    x2: Operand,
    /,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    **launch: Unpack[Launch],
) -> Any:
    """`x1 @ x2`: the product of vectors, matrices or stacks of matrices.

    >>> gs.matmul([[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    if not x1.ndim or not x2.ndim or x1.shape[-1] != x2.shape[-min(x2.ndim, 2)]:
        raise ValueError(f"matmul() cannot multiply shapes {x1.shape} and {x2.shape}")
    if x2.ndim == 1 or x1.ndim == 1:
        return _core._dot(x1, x2 if x2.ndim == 1 else x2.mT, dtype=dtype)
    signature: Any = (None, None, None if dtype is None else np.dtype(dtype).type)
    dtype = UFUNCS["multiply"].resolve_dtypes((x1.dtype, x2.dtype, None), signature=signature)[-1]
    a, b = (at_least(max(x1.ndim, x2.ndim), x) for x in (x1, x2))
    return _multiply(a, b, dtype)


@composite("dot", in_c_order=True)
def _dot(a: Operand, b: Operand, out: Out = None, *, exact: bool, **launch: Unpack[Launch]) -> Any:
    if not a.ndim or not b.ndim:
        return _core.multiply(a, b)
    if a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"dot() cannot multiply shapes {a.shape} and {b.shape}")
    if exact or b.ndim == 1:
        spread = a[(..., *[None] * (b.ndim - 1), slice(None))]
        return _core._dot(spread, b.mT if b.ndim > 1 else b, exact=exact)
    if b.ndim == 2 or a.ndim == 1:
        return matmul(a, b)
    rows = matmul(a.reshape(math.prod(a.shape[:-1]), a.shape[-1]), b)
    shape = [*a.shape[:-1], *b.shape[:-2], b.shape[-1]]
    return reshape_result(_views.moveaxis(rows, -2, 0), shape)


@serves_numpy
@explains
def dot(a: Any, b: Any, out: Any = None, *, exact: bool = False, **launch: Unpack[Launch]) -> Any:
    """The sum of products over the last axis of `a` and the last but one, or only one, of `b`.

    >>> gs.dot([1, 2], [1, 10])
    np.int64(21)
    """
    is_plain = ndim_of(a) == ndim_of(b) == 1
    return (_core._dot if is_plain else _dot)(a, b, out, exact=exact, **launch)


@composite("outer")
def outer(a: Operand, b: Operand, out: Out = None, **launch: Unpack[Launch]) -> Any:
    """The product of every element of `a` with every element of `b`, as a matrix.

    >>> gs.outer([1, 2], [1, 10])
    array([[ 1, 10],
           [ 2, 20]])
    """
    return _core.multiply(a.reshape(-1)[:, None], b.reshape(-1))


@composite("dot")
def inner(a: Operand, b: Operand, /, **launch: Unpack[Launch]) -> Any:
    """The sums of products over the last axes.

    >>> gs.inner([1, 2], [[1, 10], [1, 100]])
    array([ 21, 201])
    """
    return dot(a, b.mT if a.ndim and b.ndim > 1 else b)


@composite("dot")
def vdot(a: Operand, b: Operand, /, **launch: Unpack[Launch]) -> Any:
    """The sum of products of all elements, with those of `a` conjugated.

    >>> gs.vdot([1j], [1j])
    np.complex128(1+0j)
    """
    return dot(a.conj().reshape(-1), b.reshape(-1))


@composite("outer")
def cross(a: Operand, b: Operand, *, axis: int = -1, **launch: Unpack[Launch]) -> Any:
    """The cross products of the vectors of three elements along an axis.

    >>> gs.cross([1, 0, 0], [0, 1, 0])
    array([0, 0, 1])
    """
    u, v = (_views.moveaxis(x, axis, 0) for x in (a, b))
    if len(u) != 3 or len(v) != 3:
        raise ValueError(f"cross() takes vectors of 3 elements, not {len(u)} and {len(v)}")
    return stack([u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)], axis)
