"""Linear systems, inverses, determinants and least squares."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from ... import _core
from ..._algorithms.matmul import matrix_product
from ..._algorithms.solvers import stacks, tall
from ..._array.allocation import new_like
from ..._array.layout import move_axes
from ..._array.primitives import filled, iota
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.parameters import Operand, WeakUnitless
from ..._fuse.wrapper import as_scalar
from ..._inputs.metadata import MULTIPLIED_UNITS, NO_UNIT, SAME_UNIT
from .checks import as_result, check_matrices, check_square, linalg_function, result_dtype
from .decompositions import svd

__all__ = [
    "det", "inv", "lstsq", "matrix_power", "matrix_rank", "pinv", "slogdet", "solve", "tensorinv",
    "tensorsolve",
]  # fmt: skip


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


@linalg_function(MULTIPLIED_UNITS)
def solve(a: Operand, b: Operand) -> Value:
    """Find the x for which `a @ x` is `b`. If any matrix is singular, it raises LinAlgError.

    a: A square matrix, or a stack of them.
    b: One vector; or matrices, with a right-hand side in each column.
    returns: The solutions, in the shape of `b` broadcast with the stack.

    >>> gs.linalg.solve([[2, 0], [1, 1]], [4, 5])
    array([2., 3.])
    """
    check_square(a)
    dtype = result_dtype(a, b)
    if not b.ndim or b.shape[-min(b.ndim, 2)] != a.shape[-1]:
        raise ValueError(f"solve() cannot match matrices of shape {a.shape} with shape {b.shape}")
    (x,) = stacks.solve(a, b[:, None] if b.ndim == 1 else b)
    return as_result(x[..., 0] if b.ndim == 1 else x, dtype)


@linalg_function(SAME_UNIT)
def inv(a: Operand) -> Value:
    """Invert matrices. If any is singular, it raises LinAlgError.

    a: A square matrix, or a stack of them.
    returns: The inverses.

    >>> gs.linalg.inv([[2, 0], [0, 4]])
    array([[0.5 , 0.  ],
           [0.  , 0.25]])
    """
    check_square(a)
    dtype = result_dtype(a)
    return as_result(stacks.inverse(a)[0], dtype)


@linalg_function(NO_UNIT)
def slogdet(a: Operand) -> SlogdetResult:
    """Find the signs of determinants, and the logarithms of their sizes, which cannot overflow.

    a: A square matrix, or a stack of them.
    returns: A named tuple of `sign` and `logabsdet`. For a singular matrix they are 0 and -inf.

    >>> gs.linalg.slogdet([[0, 1], [1, 0]])
    SlogdetResult(sign=np.float64(-1.0), logabsdet=np.float64(0.0))
    """
    check_square(a)
    dtype = result_dtype(a)
    return SlogdetResult(*(as_scalar(as_result(x, dtype)) for x in stacks.slogdet(a)))


@linalg_function(SAME_UNIT)
def det(a: Operand) -> Value:
    """Find the determinants of matrices.

    a: A square matrix, or a stack of them.
    returns: The determinants, as a scalar for one matrix.

    >>> gs.linalg.det([[0, 1], [1, 0]])
    np.float64(-1.0)
    """
    check_square(a)
    dtype = result_dtype(a)
    return as_result(stacks.det(a)[0], dtype)


@linalg_function(MULTIPLIED_UNITS)
def lstsq(a: Operand, b: Operand, rcond: float | None = None) -> tuple[Value, ...]:
    """Find the x that brings `a @ x` nearest to `b`, and of those the shortest.

    A tall problem is solved by parts, so it may be split along its rows, or be larger than the GPU.

    a: A matrix.
    b: A vector, or a matrix with a right-hand side in each column.
    rcond: Singular values of up to this times the largest count as 0. By default it is the
        precision of float64, times the longer side of `a`.
    returns: A tuple of x, the sums of the squared residuals, the rank of `a` and its singular
        values. The residuals are empty unless `a` is tall and of full rank.

    >>> gs.linalg.lstsq([[1], [1]], [1, 3])[0]
    array([2.])
    """
    if a.ndim != 2 or b.ndim not in (1, 2):
        raise LinAlgError(
            f"lstsq() takes a matrix and a vector or matrix, not {a.shape}, {b.shape}"
        )
    if len(a) != len(b):
        raise LinAlgError("Incompatible dimensions")
    dtype, (rows, columns), eps = result_dtype(a, b), a.shape, float(np.finfo(float).eps)
    if rcond is None or not 0 < rcond < 1:  # LAPACK ignores one outside that range
        rcond = eps * max(rows, columns) if rcond is None else eps / 2
    problem = [a, b[:, None] if b.ndim == 1 else b]
    short = tall.shortened(tall.parts_of_rows(problem, columns))
    x, rank, singular_values = tall.least_squares(short[0], short[1], rcond)
    if rows > columns and rank == columns:
        residuals = tall.squared_residuals(tall.parts_of_rows(problem, columns), x)
    else:
        residuals = new_like(x, [0], float)
    x = (x[:, 0] if b.ndim == 1 else x).astype(dtype, copy=False)
    return x, as_result(residuals, dtype), rank, as_result(singular_values, dtype)


_DEFAULT: Any = "default"


def _per_matrix(tolerance: Any) -> Any:
    return tolerance[..., None] if np.ndim(tolerance) else tolerance


@linalg_function(SAME_UNIT)
def pinv(
    a: Operand, rcond: WeakUnitless = None, hermitian: bool = False, *, rtol: Any = _DEFAULT
) -> Value:
    """Find the pseudo-inverses of matrices.

    a: A matrix, or a stack of them.
    rcond: Singular values of up to this times the largest count as 0. By default 1e-15.
    hermitian: Whether the matrices are known to be Hermitian, which is faster.
    rtol: Another name for `rcond`. None is the dtype's precision, times the longer side.
    returns: Matrices of the transposed shape.

    >>> gs.linalg.pinv([[2.0, 0.0]])
    array([[0.5],
           [0. ]])
    """
    if rcond is not None and rtol is not _DEFAULT:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    check_matrices(a)
    if rcond is None and rtol is None:
        rcond = max(a.shape[-2:]) * float(np.finfo(result_dtype(a)).eps)
    elif rcond is None:
        rcond = 1e-15 if rtol is _DEFAULT else rtol if isinstance(rtol, Value) else np.asarray(rtol)
    u, s, vh = svd(a, full_matrices=False, hermitian=hermitian)
    weights = _core.where(s > _per_matrix(rcond) * s[..., :1], 1 / s, 0)
    return matrix_product(vh.mT.conj(), weights[..., None] * u.mT.conj())


@linalg_function(SAME_UNIT)
def matrix_rank(
    A: Operand, tol: WeakUnitless = None, hermitian: bool = False, *, rtol: WeakUnitless = None
) -> Value:
    """Count the singular values of matrices that are not negligible.

    A: A vector, a matrix, or a stack of matrices.
    tol: The size up to which a value is negligible.
    hermitian: Whether the matrices are known to be Hermitian, which is faster.
    rtol: That size, relative to the largest value. By default it is the dtype's precision, times
        the longer side.
    returns: The ranks, as a scalar for one matrix.

    >>> gs.linalg.matrix_rank([[1, 2], [2, 4]])
    np.int64(1)
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    if A.ndim < 2:
        return _core.any(A).astype(np.int64)
    s = svd(A, compute_uv=False, hermitian=hermitian)
    if rtol is None:
        rtol = max(A.shape[-2:]) * np.finfo(s.dtype).eps
    return _core.sum(s > (s[..., :1] * _per_matrix(rtol) if tol is None else _per_matrix(tol)), -1)


@linalg_function(SAME_UNIT)
def matrix_power(a: Operand, n: int) -> Value:
    """Multiply square matrices by themselves.

    a: A square matrix, or a stack of them.
    n: The exponent. For a negative one the matrices are inverted first.
    returns: The powers.

    >>> gs.linalg.matrix_power([[1, 1], [1, 0]], 10)
    array([[89, 55],
           [55, 34]])
    """
    check_square(a)
    if not (n := operator.index(n)):
        return filled(new_like(a, a.shape, a.dtype), iota([a.shape[-1], 1]) == iota(a.shape[-1:]))
    result = base = a if n > 0 else inv(a)
    for digit in f"{abs(n):b}"[1:]:
        result = matrix_product(result, result)
        result = matrix_product(result, base) if digit == "1" else result
    return result


@linalg_function(MULTIPLIED_UNITS)
def tensorsolve(a: Operand, b: Operand, axes: Sequence[int] | None = None) -> Any:
    """Find the x for which `tensordot(a, x, x.ndim)` is `b`.

    a: An array with the axes of `b`, and then those of x.
    b: The right-hand side.
    axes: Axes of `a` to move to its end first.
    returns: The solution.

    >>> gs.linalg.tensorsolve(np.eye(2).reshape(2, 1, 2), [3, 4])
    array([[3., 4.]])
    """
    if axes is not None:
        a = move_axes(a, axes, range(a.ndim - len(axes), a.ndim))
    shape = a.shape[b.ndim :]
    if a.size != math.prod(shape) ** 2:
        raise LinAlgError(f"shape {a.shape} is not square when it is cut after {b.ndim} axes")
    side = math.prod(shape)
    return reshape_result(solve(a.reshape(side, side), b.reshape(-1)), shape)


@linalg_function(SAME_UNIT)
def tensorinv(a: Operand, ind: int = 2) -> Any:
    """Invert an array under `tensordot(..., ind)`.

    a: An array whose first `ind` axes have as many elements as the others.
    ind: The number of axes that are summed over.
    returns: An array that has those axes last.

    >>> gs.linalg.tensorinv(np.eye(4).reshape(2, 2, 4)).shape
    (4, 2, 2)
    """
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    inverse = inv(a.reshape(math.prod(a.shape[ind:]), -1))
    return reshape_result(inverse, a.shape[ind:] + a.shape[:ind])
