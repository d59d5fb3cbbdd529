"""Products of vectors, matrices and tensors."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.contractions import (
    contract,
    einstein_sum,
    parse_subscripts,
    subscripts_from_lists,
)
from ..._algorithms.matmul import matrix_product
from ..._array.allocation import in_c_order, laid_out
from ..._array.layout import axes_in, check_cast, move_axes, with_leading_axes
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.outputs import dtype_for_out
from ..._fuse.parameters import Operand, Out
from ..._fuse.wrapper import Arguments, check_units
from ..._inputs.metadata import MULTIPLIED_UNITS
from ..._inputs.operands import ndim_of
from ..._runtime.types import Casting
from ..arrays.joining import stack
from ..arrays.shapes import diagonal

__all__ = [
    "cross", "dot", "einsum", "inner", "kron", "matmul", "matvec", "outer", "tensordot", "trace",
    "vdot", "vecdot", "vecmat",
]  # fmt: skip


@function(units="matmul")
def matmul(
    x1: Operand, x2: Operand, /, out: Out = None, *, dtype: DTypeLike | None = None
) -> Value:
    """Compute `x1 @ x2`, for vectors, matrices or stacks of matrices.

    returns: The product, as a scalar for two vectors.
    differs: Floats are added in another order.

    >>> gs.matmul([[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    if not x1.ndim or not x2.ndim or x1.shape[-1] != x2.shape[-min(x2.ndim, 2)]:
        raise ValueError(f"matmul() cannot multiply shapes {x1.shape} and {x2.shape}")
    return matrix_product(x1, x2, dtype)


_VECDOT_KEYWORDS = ("axis", "dtype", "keepdims")  # which the engine's dot takes, but not NumPy's


def _dot_with_vector(a: Any, b: Any, *args: Any, **kwargs: Any) -> Any:
    is_matrix = getattr(a, "shape", ())[1:] == getattr(b, "shape", None)  # that matches
    is_matched = ndim_of(b) == 1 and (ndim_of(a) == 1 or is_matrix)
    is_plain = is_matched and kwargs.keys().isdisjoint(_VECDOT_KEYWORDS)
    return _core.dot(a, b, *args, **kwargs) if is_plain else NotImplemented


@function(units="dot", shortcut=_dot_with_vector)
def dot(a: Operand, b: Operand, out: Out = None, *, exact: bool = False) -> Value:
    """Sum the products over the last axis of `a` and the last but one of `b`, or its only one.

    a, b: The arrays to multiply. If either is a number, this is `a * b`.
    returns: An array with the other axes of `a`, and then those of `b`.
    differs: Floats are added in another order.

    >>> gs.dot([1, 2], [1, 10])
    np.int64(21)
    """
    if not a.ndim or not b.ndim:
        return in_c_order(_core.multiply(a, b))
    if a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"dot() cannot multiply shapes {a.shape} and {b.shape}")
    if exact or b.ndim == 1:
        spread = a[(..., *[None] * (b.ndim - 1), slice(None))]
        return in_c_order(_core.dot(spread, b.mT if b.ndim > 1 else b, exact=exact))
    if b.ndim == 2 or a.ndim == 1:
        return matrix_product(a, b)
    rows = matrix_product(a.reshape(math.prod(a.shape[:-1]), a.shape[-1]), b)
    shape = [*a.shape[:-1], *b.shape[:-2], b.shape[-1]]
    return in_c_order(reshape_result(move_axes(rows, [-2], [0]), shape))


@function(units="vecdot", shortcut=_core.vecdot)
def vecdot(
    x1: Operand,
    x2: Operand,
    /,
    out: Out = None,
    *,
    axis: int = -1,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    exact: bool = False,
) -> Value:
    """Sum `conj(x1) * x2` along an axis.

    axis: The axis to sum along.
    returns: An array of the operands' broadcast shape without that axis.
    differs: Floats are added in another order.

    >>> gs.vecdot([[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    return _core.vecdot(x1, x2, axis=axis, dtype=dtype, keepdims=keepdims, exact=exact)


@function(units="matmul")
def matvec(
    x1: Operand, x2: Operand, /, out: Out = None, *, dtype: DTypeLike | None = None
) -> Value:
    """Multiply each matrix of a stack by a vector.

    x1, x2: The matrices, and the vectors along the last axis.
    returns: The vectors, in the stacks' broadcast shape.
    differs: Floats are added in another order.

    >>> gs.matvec([[1, 2], [3, 4]], [[1, 10], [1, 0]])
    array([[21, 43],
           [ 1,  3]])
    """
    if x1.ndim < 2 or not x2.ndim or x1.shape[-1] != x2.shape[-1]:
        raise ValueError(f"matvec() cannot multiply shapes {x1.shape} and {x2.shape}")
    if x1.ndim == 2 and x2.ndim > 1:  # which is one product of matrices
        return matrix_product(x2, x1.T, dtype)
    return in_c_order(_core.dot(x1, x2[..., None, :], dtype=dtype))


@function(units="matmul")
def vecmat(x1: Operand, x2: Operand, /, out: Out = None, *, dtype: DTypeLike | None = None) -> Any:
    """Multiply the conjugate of each vector of a stack by a matrix.

    x1, x2: The vectors along the last axis, and the matrices.
    returns: The vectors, in the stacks' broadcast shape.
    differs: Floats are added in another order.

    >>> gs.vecmat([1, 10], [[1, 2], [3, 4]])
    array([31, 42])
    """
    return matvec(x2.mT, x1.conj(), dtype=dtype)


@function(units=MULTIPLIED_UNITS)
def kron(a: Operand, b: Operand) -> Value:
    """Compute the Kronecker product, which has a copy of `b` for each element of `a`, times that.

    a, b: The arrays to multiply.
    returns: An array whose lengths are the products of theirs.

    >>> gs.kron([1, 10], [1, 2])
    array([ 1,  2, 10, 20])
    """
    a, b = (with_leading_axes(x, max(a.ndim, b.ndim)) for x in (a, b))
    whole = slice(None)
    products = _core.multiply(a[(*(whole, None) * a.ndim, ...)], b[(*(None, whole) * b.ndim, ...)])
    return reshape_result(products, [n * m for n, m in zip(a.shape, b.shape, strict=True)])


@function(units=MULTIPLIED_UNITS)
def outer(a: Operand, b: Operand, out: Out = None) -> Value:
    """Multiply every element of `a` by every element of `b`.

    a, b: The arrays to multiply. They are flattened.
    returns: A matrix with a row for each element of `a`.

    >>> gs.outer([1, 2], [1, 10])
    array([[ 1, 10],
           [ 2, 20]])
    """
    return _core.multiply(a.reshape(-1)[:, None], b.reshape(-1))


@function(units="dot")
def inner(a: Operand, b: Operand, /) -> Any:
    """Sum the products over the last axes.

    a, b: The arrays to multiply.
    returns: An array with the other axes of `a`, and then those of `b`.
    differs: Floats are added in another order.

    >>> gs.inner([1, 2], [[1, 10], [1, 100]])
    array([ 21, 201])
    """
    return dot(a, b.mT if a.ndim and b.ndim > 1 else b)


@function(units="dot")
def vdot(a: Operand, b: Operand, /) -> Any:
    """Sum `conj(a) * b` over all elements.

    a, b: Arrays of the same size. They are flattened.
    returns: A scalar.
    differs: Floats are added in another order.

    >>> gs.vdot([1j], [1j])
    np.complex128(1+0j)
    """
    return dot(a.conj().reshape(-1), b.reshape(-1))


@function(units=MULTIPLIED_UNITS)
def cross(
    a: Operand,
    b: Operand,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Any:
    """Compute the cross products of vectors of three elements.

    a, b: The arrays of vectors.
    axisa, axisb, axisc: The axis along which the vectors lie in `a`, in `b` and in the result.
    axis: One axis for all three.
    returns: An array of the operands' broadcast shape.
    differs: It does not take vectors of two elements, which NumPy has deprecated.

    >>> gs.cross([1, 0, 0], [0, 1, 0])
    array([0, 0, 1])
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = move_axes(a, [axisa], [0]), move_axes(b, [axisb], [0])
    if len(u) != 3 or len(v) != 3:
        raise ValueError(f"cross() takes vectors of 3 elements, not {len(u)} and {len(v)}")
    return stack([u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)], axisc)


@function(units="dot", keeps_0d=True)
def tensordot(a: Operand, b: Operand, axes: Any = 2) -> Value:
    """Sum the products over some axes.

    a, b: The arrays to multiply.
    axes: So many of the last axes of `a` and the first of `b`; or a list of axes for each.
    returns: An array with the other axes of `a`, and then those of `b`.
    differs: Floats are added in another order.

    >>> gs.tensordot([[1, 2], [3, 4]], [1, 10], axes=(0, 0))
    array([31, 42])
    """
    pairs = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    ours, theirs = (normalize_axis_tuple(i, x.ndim) for i, x in zip(pairs, (a, b), strict=True))
    if [a.shape[i] for i in ours] != [b.shape[i] for i in theirs]:
        raise ValueError(f"shapes {a.shape} and {b.shape} do not match along the axes {axes}")
    right = [ours[theirs.index(i)] if i in theirs else a.ndim + i for i in range(b.ndim)]
    output = [label for label in (*range(a.ndim), *right) if label not in ours]
    return contract(a, range(a.ndim), b, right, output)[...]


def _einsum_of_lists(subscripts: Any, /, *operands: Any, **kwargs: Any) -> Any:
    if isinstance(subscripts, str):
        return NotImplemented
    subscripts, arrays = subscripts_from_lists([subscripts, *operands])
    return einsum(subscripts, *arrays, **kwargs)


def _check_units_of_einsum(caller: str, arguments: Arguments) -> None:
    operands = arguments["operands"]
    for pair in itertools.pairwise(operands):
        check_units(caller, "dot", pair)
    if len(operands) == 1:
        check_units(caller, "sum", operands)


@function(units=_check_units_of_einsum, shortcut=_einsum_of_lists)
def einsum(
    subscripts: str,
    /,
    *operands: Operand,
    out: Out = None,
    dtype: DTypeLike | None = None,
    order: str = "K",
    casting: Casting = "safe",
    optimize: Any = False,
) -> Value:
    """Sum products in Einstein's notation.

    subscripts: A letter for each axis of each operand, and after `->` for those of the result.
    operands: The arrays. As in NumPy, each may instead be followed by a list of labels.
    order: The order of the result's axes in memory, if that is 'C' or 'F'.
    optimize: Accepted as in NumPy. The operands are always contracted two at a time, starting with
        the pair that gives the smallest result.
    returns: The sums over the letters that the result lacks.
    differs: Floats are added in another order.

    >>> gs.einsum("ij,j->i", [[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    labels, output = parse_subscripts(subscripts, operands)
    common = np.result_type(*(x.dtype for x in operands))
    if dtype is None:  # as in NumPy, a wider out widens the arithmetic
        dtype = common if out is None else np.result_type(common, out.dtype)
    check_cast(common, np.dtype(dtype), casting)
    result = einstein_sum(operands, labels, output, np.dtype(dtype).newbyteorder("="))
    return laid_out(result, axes_in(result, order))


@function(units="sum")
def trace(
    a: Operand,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Value:
    """Sum the elements along a diagonal.

    offset: How far the diagonal lies above the main one.
    axis1, axis2: The axes of the rows and of the columns.
    returns: An array with the other axes, or a scalar for a matrix.

    >>> gs.trace([[1, 2], [3, 4]])
    np.int64(5)
    """
    dtype = dtype_for_out("sum", a, out) if dtype is None else dtype
    return _core.sum(diagonal(a, offset, axis1, axis2), -1, dtype)
