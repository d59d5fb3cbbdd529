"""Decompositions of matrices, and eigenvalues."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._algorithms.indexing import take_along
from ..._algorithms.solvers import stacks, tall
from ..._algorithms.sorting import order_of_lines
from ..._array.allocation import in_c_order
from ..._array.value import Value
from ..._fuse.parameters import Operand
from ..._fuse.parts import Parts
from ..._inputs.metadata import SAME_UNIT
from .checks import as_result, check_matrices, check_square, linalg_function, result_dtype

__all__ = ["cholesky", "eig", "eigh", "eigvals", "eigvalsh", "qr", "svd", "svdvals"]


class EigResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class QRResult(NamedTuple):
    Q: Any
    R: Any


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


@linalg_function(SAME_UNIT)
def cholesky(a: Operand, /, *, upper: bool = False) -> Value:
    """Factor positive definite matrices as `L @ L.mT.conj()`. Others raise LinAlgError.

    a: A Hermitian matrix, or a stack of them. Only one triangle is read.
    upper: Whether to read the upper triangle, and return `L.mT.conj()`.
    returns: The lower triangular L.

    >>> gs.linalg.cholesky([[4, 2], [2, 10]])
    array([[2., 0.],
           [1., 3.]])
    """
    check_square(a)
    dtype = result_dtype(a)
    (lower,) = stacks.cholesky(a.mT if upper else a)
    return as_result(in_c_order(lower.mT) if upper else lower, dtype)


@linalg_function(SAME_UNIT)
def qr(a: Operand, mode: str = "reduced") -> Any:
    """Factor matrices as `Q @ R`, where Q has orthonormal columns and R is upper triangular.

    a: A matrix, or a stack of them.
    mode: 'reduced' gives Q no more columns than `a` has, and 'complete' makes it square. 'r' gives
        R alone, and 'raw' gives LAPACK's reflections and their factors.
    returns: A named tuple of `Q` and `R`.
    differs: A tall matrix that is split or streamed may get other signs in the rows of R.

    >>> abs(gs.linalg.qr([[3.0], [4.0]]).R)
    array([[5.]])
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    check_matrices(a)
    dtype = result_dtype(a)
    if mode in ("reduced", "r") and tall.needs_parts(a):
        found = [tall.triangle(a)] if mode == "r" else tall.reduced_qr(a)
    else:
        found = stacks.qr(a, mode=mode)
    results = tuple(as_result(x, dtype) for x in found)
    return results[0] if mode == "r" else results if mode == "raw" else QRResult(*results)


def _svd_by_eigenvalues(a: Value, compute_uv: bool) -> Parts:
    check_square(a)
    values, *vectors = stacks.eigh(a, has_vectors=compute_uv)
    order = order_of_lines(abs(values), values.ndim - 1)[..., ::-1]
    values = take_along(values, order, values.ndim - 1)
    if not compute_uv:
        return [abs(values)]
    u = take_along(vectors[0], order[..., None, :], a.ndim - 1)
    return [u, abs(values), _core.where(values[..., None, :] < 0, -u, u).mT.conj()]


@linalg_function(SAME_UNIT)
def svd(
    a: Operand, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Factor matrices as `U * S @ Vh`, by their singular values.

    a: A matrix, or a stack of them.
    full_matrices: Whether U and Vh are square. Otherwise they have one vector for each value.
    compute_uv: Whether to return U and Vh too.
    hermitian: Whether the matrices are known to be Hermitian, which is faster.
    returns: A named tuple of `U`, `S` and `Vh`, or S alone. The values descend.
    differs: On a GPU the vectors may have other signs.

    >>> gs.linalg.svd([[0, 2], [3, 0]]).S
    array([3., 2.])
    """
    check_matrices(a)
    dtype, compute_uv = result_dtype(a), bool(compute_uv)
    found = (
        _svd_by_eigenvalues(a, compute_uv) if hermitian else tall.svd(a, full_matrices, compute_uv)
    )
    results = [as_result(x, dtype) for x in found]
    return SVDResult(*results) if compute_uv else results[0]


@linalg_function(SAME_UNIT)
def svdvals(x: Operand, /) -> Any:
    """Find the singular values of matrices.

    x: A matrix, or a stack of them.
    returns: The values of each matrix, in descending order.

    >>> gs.linalg.svdvals([[0, 2], [3, 0]])
    array([3., 2.])
    """
    return svd(x, compute_uv=False)


def _eigh(a: Value, triangle: str, has_vectors: bool) -> Parts:
    if triangle.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    check_square(a)
    dtype = result_dtype(a)
    found = stacks.eigh(a if triangle.upper() == "L" else a.mT.conj(), has_vectors=has_vectors)
    return [as_result(x, dtype) for x in found]


@linalg_function(SAME_UNIT)
def eigh(a: Operand, UPLO: str = "L") -> EighResult:
    """Find the eigenvalues and eigenvectors of Hermitian or real symmetric matrices.

    a: A matrix, or a stack of them.
    UPLO: Whether the lower triangle ('L') or the upper ('U') is read.
    returns: A named tuple of the ascending `eigenvalues`, and `eigenvectors` in columns.
    differs: On a GPU the vectors may have other signs, and input that is not finite is refused.

    >>> gs.linalg.eigh([[2, 1], [1, 2]]).eigenvalues
    array([1., 3.])
    """
    return EighResult(*_eigh(a, UPLO, has_vectors=True))


@linalg_function(SAME_UNIT)
def eigvalsh(a: Operand, UPLO: str = "L") -> Value:
    """Find the eigenvalues of Hermitian or real symmetric matrices.

    a: A matrix, or a stack of them.
    UPLO: Whether the lower triangle ('L') or the upper ('U') is read.
    returns: The values of each matrix, in ascending order.
    differs: On a GPU, input that is not finite is refused.

    >>> gs.linalg.eigvalsh([[2, 1], [1, 2]])
    array([1., 3.])
    """
    return _eigh(a, UPLO, has_vectors=False)[0]


@functools.cache
def _numpy_gives_real_eigenvalues() -> bool:
    """Before version 2.5, NumPy's results are real if all the eigenvalues are."""
    return np.linalg.eigvals([[1.0]]).dtype.kind == "f"


def _eig(a: Value, has_vectors: bool) -> Parts:
    check_square(a)
    dtype = result_dtype(a)
    found = stacks.eig(a, has_vectors=has_vectors)
    if dtype.kind == "f" and _numpy_gives_real_eigenvalues() and not _core.any(found[0].imag):
        found = [_core.copy(x.real) for x in found]
    return [as_result(x, dtype) for x in found]


@linalg_function(SAME_UNIT)
def eig(a: Operand) -> EigResult:
    """Find the eigenvalues and right eigenvectors of square matrices.

    a: A matrix, or a stack of them.
    returns: A named tuple of `eigenvalues`, and `eigenvectors` of length 1 in columns.
    differs: On a GPU the values may come in another order, and the vectors have other signs.

    >>> gs.linalg.eig([[2, 5], [0, 3]]).eigenvalues.real
    array([2., 3.])
    """
    return EigResult(*_eig(a, has_vectors=True))


@linalg_function(SAME_UNIT)
def eigvals(a: Operand) -> Value:
    """Find the eigenvalues of square matrices.

    a: A matrix, or a stack of them.
    returns: The values of each matrix, in no particular order.

    >>> gs.linalg.eigvals([[0, -1], [1, 0]])
    array([0.+1.j, 0.-1.j])
    """
    return _eig(a, has_vectors=False)[0]
