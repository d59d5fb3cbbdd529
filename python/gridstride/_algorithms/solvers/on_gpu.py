"""Solves a stack of matrices on one GPU.

Each function takes the GPU and stacks with three axes, of float64 or complex128, that are not
empty. It returns a list of results, each of which has an item for every matrix.
"""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ... import _core
from ..._array.primitives import download, filled, iota
from ..._array.protocols import FUNCTIONS
from ..._array.strided import broadcast_view
from ..._array.value import Value
from ..._fuse.parts import Parts
from ..numbers import complex_from
from .cusolver import AS_IT_IS, LOWER, Solver, solver_on

BATCHED_SIDE = 256  # A larger matrix keeps a GPU busy by itself.
MAX_JACOBI_SIDE = 32  # of cuSOLVER's batched SVD
# cuSOLVER's batched eigensolver and SVD refuse long stacks, and need much room for each matrix.
MAX_BATCH, MAX_BATCH_ELEMENTS = 4096, 1 << 24
LENGTH_ERROR = 1e-13  # of a unit vector, beyond which a library has lost digits to underflow
REAL, COMPLEX = np.dtype("f8"), np.dtype("c16")


def _is_batch(a: Value, largest_side: int = BATCHED_SIDE) -> bool:
    return len(a) > 1 and max(a.shape[1:]) <= largest_side


def _batches(a: Value) -> Iterator[slice]:
    step = min(MAX_BATCH, MAX_BATCH_ELEMENTS // a[0].size)
    return (slice(start, start + step) for start in range(0, len(a), step))


def _letter(a: Value) -> str:
    """Return the letter by which LAPACK's names tell the dtype."""
    return "Z" if a.dtype == COMPLEX else "D"


def _identity(rows: int, columns: int) -> Value:
    return iota([rows, 1]) == iota([columns])


def _require(holds: Value, message: str) -> None:
    if not _core.all(holds):
        raise LinAlgError(message)


def _scale_of(a: Value, failure: str | None = None) -> Value:
    """Return a power of two near the largest element of each matrix. Unlike LAPACK, the libraries
    do not guard against overflow. Given a `failure`, first check that all elements are finite."""
    largest = _core.max(abs(a), (1, 2), keepdims=True)
    if failure:
        _require(_core.isfinite(largest), failure)
    exponent = _core.INTERNAL_OPS["exponent"](_core.where(_core.isfinite(largest), largest, 1))
    return _core.ldexp(1.0, exponent.clip(-1000, 1000))


def _factor_scaled(solver: Solver, a: Value, factor: Callable[[Value], None]) -> Value:
    """Have a batched routine of cuBLAS factor a copy in place. These square the elements, so they
    get matrices of about unit size, and the upper factor is scaled back."""
    scale = _scale_of(a)
    packed = solver.copy(a * (1 / scale))
    factor(solver.addresses(packed))
    is_upper = iota([a.shape[1], 1]) <= iota([a.shape[2]])
    return solver.copy(_core.where(is_upper, packed * scale, packed))


def has_solving_kernel(a: Value) -> bool:
    return a.shape[-1] <= _core.MAX_SOLVED


def _factor_lu(solver: Solver, a: Value) -> tuple[Value, Value]:
    """Return the factors in one matrix, and the row that each was swapped with, counted from 1."""
    (count, n, _), status = a.shape, solver.statuses(len(a))
    swaps = solver.empty([count, n], np.int32 if _is_batch(a) else np.int64)
    if _is_batch(a):
        name = f"cublas{_letter(a)}getrfBatched"
        rest = n, swaps, status, count
        lu = _factor_scaled(solver, a, lambda at: solver.call(name, solver.blas, n, at, *rest))
        return lu, swaps
    lu = solver.copy(a)
    for i in range(count):
        matrix = n, n, a.dtype, lu[i], n
        arguments = (*matrix, swaps[i], a.dtype)
        solver.call_generic("getrf", arguments, status[i:], sized_by=(*matrix, a.dtype))
    return lu, swaps


def _solve_by_library(solver: Solver, a: Value, b: Value | None) -> Value:
    (count, n, _), (lu, swaps) = a.shape, _factor_lu(solver, a)
    x = filled(solver.empty(a.shape, a.dtype), _identity(n, n)) if b is None else solver.copy(b)
    sizes = AS_IT_IS, n, x.shape[2]
    if _is_batch(a):
        arrays = solver.addresses(lu), n, swaps, solver.addresses(x), n
        name, unused = f"cublas{_letter(a)}getrsBatched", ctypes.byref(ctypes.c_int())
        solver.call(name, solver.blas, *sizes, *arrays, unused, count)
    for i in () if _is_batch(a) else range(count):
        arguments = *sizes, a.dtype, lu[i], n, swaps[i], a.dtype, x[i], n, solver.statuses(1)
        solver.call("cusolverDnXgetrs", solver.handle, solver.options, *arguments)
    _require(lu.diagonal(0, 1, 2) != 0, "Singular matrix")
    return x


def solve(gpu: int, a: Value, b: Value | None = None) -> Parts:
    """Without `b` this inverts. With `b`, there may be one matrix `a` for its whole stack."""
    if b is not None and len(a) < len(b):
        count, n, columns = b.shape
        (x,) = solve(gpu, a, b.transpose(1, 0, 2).reshape(1, n, count * columns))
        return [x.reshape(n, count, columns).transpose(1, 0, 2)]
    if not has_solving_kernel(a):
        return [_solve_by_library(solver_on(gpu), a, b)]
    x = _core.solve(a, b)
    if not _core.all(_core.isfinite(x[:, 0, 0])):  # which may also come of a NaN in the input
        _require(_core.pivots(a, None) != 0, "Singular matrix")
    return [x]


def _pivots(gpu: int, a: Value) -> Value:
    """Return the diagonal of each LU factorization, with a sign changed for each swap of rows."""
    if has_solving_kernel(a):
        return _core.pivots(a, None)
    lu, swaps = _factor_lu(solver_on(gpu), a)
    diagonal = lu.diagonal(0, 1, 2)
    return _core.where(swaps == iota([a.shape[1]]) + 1, diagonal, -diagonal)


def det(gpu: int, a: Value) -> Parts:
    """The engine's product cannot overflow on the way. After a zero, the pivots mean nothing."""
    pivots = _pivots(gpu, a)
    return [_core.where(_core.any(pivots == 0, 1), 0, _core.prod(pivots, 1))]


def slogdet(gpu: int, a: Value) -> Parts:
    pivots = _pivots(gpu, a)
    is_singular = _core.any(pivots == 0, 1)
    return [
        _core.where(is_singular, 0, _core.prod(_core.sign(pivots), 1)),
        _core.where(is_singular, -np.inf, _core.sum(_core.log(abs(pivots)), 1)),
    ]


def cholesky(gpu: int, a: Value) -> Parts:
    solver, (count, n, _) = solver_on(gpu), a.shape
    lower, status = solver.copy(a), solver.statuses(count)
    if _is_batch(a):
        name = f"cusolverDn{_letter(a)}potrfBatched"
        solver.call(name, solver.handle, LOWER, n, solver.addresses(lower), n, status, count)
    for i in () if _is_batch(a) else range(count):
        solver.call_generic("potrf", (LOWER, n, a.dtype, lower[i], n, a.dtype), status[i:])
    _require(status == 0, "Matrix is not positive definite")
    return [FUNCTIONS["tril"](lower)]


def _are_reflections(packed: Value, factors: Value) -> Value:
    """Tell, for each matrix, whether no column was so small that its squares were lost."""
    vectors = FUNCTIONS["tril"](packed[:, :, : factors.shape[1]], -1)
    squared_lengths = 1 + _core.sum(_core.square(abs(vectors)), 1)
    errors = _core.square(abs(factors)) * squared_lengths - 2 * factors.real
    return _core.all(abs(errors) < LENGTH_ERROR, 1)


def _factor_qr(solver: Solver, a: Value, is_batch: bool) -> tuple[Value, Value]:
    """Return R with Householder's vectors below it, and their factors."""
    count, m, n = a.shape
    factors, spoilt = solver.empty([count, min(m, n)], a.dtype), list(range(count))
    if is_batch:
        name, unused = f"cublas{_letter(a)}geqrfBatched", ctypes.byref(ctypes.c_int())
        rest = m, solver.addresses(factors), unused, count
        packed = _factor_scaled(
            solver, a, lambda at: solver.call(name, solver.blas, m, n, at, *rest)
        )
        spoilt = np.flatnonzero(download(~_are_reflections(packed, factors))).tolist()
        if spoilt:
            packed[spoilt] = a[spoilt]
    else:
        packed = solver.copy(a)
    for i in spoilt:
        one = m, n, a.dtype, packed[i], m, a.dtype, factors[i], a.dtype
        solver.call_generic("geqrf", one, solver.statuses(1))
    return packed, factors


def _q_of_batch(packed: Value, factors: Value, columns: int) -> Value:
    """Apply the reflections to the identity, for all matrices at once. No library does so."""
    count, m, _ = packed.shape
    q: Value = broadcast_view(_identity(m, columns), (count, m, columns))
    rows = iota([m, 1])
    for j in reversed(range(factors.shape[1])):
        v = _core.where(rows > j, packed[:, :, j : j + 1], rows == j)
        q = q - v * (factors[:, j, None, None] * _core.sum(v.conj() * q, 1, keepdims=True))
    return q


def _q_of_each(solver: Solver, packed: Value, factors: Value, columns: int) -> Value:
    (count, m, _), k = packed.shape, factors.shape[1]
    q = solver.empty([count, m, columns], packed.dtype)
    q[:, :, :k] = packed[:, :, :k]
    name = "Zungqr" if packed.dtype == COMPLEX else "Dorgqr"
    for i in range(count):
        solver.call_typed(name, (m, columns, k, q[i], m, factors[i]), solver.statuses(1))
    return q


def qr(gpu: int, a: Value, *, mode: str) -> Parts:
    solver, (count, m, n) = solver_on(gpu), a.shape
    is_batch = _is_batch(a) and count > min(m, n)
    packed, factors = _factor_qr(solver, a, is_batch)
    if mode == "raw":
        return [packed.mT, factors]
    columns = m if mode == "complete" else min(m, n)
    r = FUNCTIONS["triu"](packed[:, :columns])
    if mode == "r":
        return [r]
    if is_batch:
        return [_q_of_batch(packed, factors, columns), r]
    return [_q_of_each(solver, packed, factors, columns), r]


def _svd_of_batch(solver: Solver, a: Value, s: Value, status: Value, has_vectors: bool) -> Parts:
    count, m, n = a.shape
    u, v = solver.empty([count, m, m], a.dtype), solver.empty([count, n, n], a.dtype)
    for part in _batches(a):
        arguments = has_vectors, m, n, a[part], m, s[part], u[part], m, v[part], n
        rest = solver.jacobi_options, len(a[part])
        solver.call_typed(f"{_letter(a)}gesvdjBatched", arguments, status[part], *rest)
    return [u, v.mT.conj()]


def _svd_of_each(solver: Solver, a: Value, s: Value, status: Value, columns: int) -> Parts:
    count, m, n = a.shape
    u = solver.empty([count, m, max(columns, 1)], a.dtype)
    vh = solver.empty([count, n, n if columns else 1], a.dtype)
    job = ord("N" if not columns else "A" if columns > n else "S")
    for i in range(count):
        inputs = job, job, m, n, a.dtype, a[i], m
        outputs = REAL, s[i], a.dtype, u[i], m, a.dtype, vh[i], n
        solver.call_generic("gesvd", (*inputs, *outputs, a.dtype), status[i:])
    return [u, vh]


def svd(gpu: int, a: Value, *, full_matrices: bool, compute_uv: bool) -> Parts:
    count, m, n = a.shape
    if m < n:  # which cuSOLVER does not take
        results = svd(gpu, a.mT, full_matrices=full_matrices, compute_uv=compute_uv)
        return [results[2].mT, results[1], results[0].mT] if compute_uv else results
    solver, scale = solver_on(gpu), _scale_of(a, "SVD did not converge")
    work, s, status = (
        solver.copy(a * (1 / scale)),
        solver.empty([count, n], REAL),
        solver.statuses(count),
    )
    columns = m if full_matrices else n
    if _is_batch(a, MAX_JACOBI_SIDE):
        u, vh = _svd_of_batch(solver, work, s, status, compute_uv)
    else:
        u, vh = _svd_of_each(solver, work, s, status, columns if compute_uv else 0)
    _require(status == 0, "SVD did not converge")
    s = s * scale[:, 0]
    return [u[:, :, :columns], s, vh] if compute_uv else [s]


def has_eigen_kernel(a: Value) -> bool:
    return a.shape[-1] <= _core.MAX_EIGEN and a.dtype.kind != "c"


def _eigh_by_library(solver: Solver, a: Value, has_vectors: bool) -> tuple[Value, Value]:
    count, n, _ = a.shape
    vectors, values, status = solver.copy(a), solver.empty([count, n], REAL), solver.statuses(count)

    def arguments(part: Any) -> tuple[Any, ...]:
        return has_vectors, LOWER, n, a.dtype, vectors[part], n, REAL, values[part], a.dtype

    for part in _batches(a) if _is_batch(a) else ():
        solver.call_generic("syevBatched", arguments(part), status[part], len(values[part]))
    for i in () if _is_batch(a) else range(count):
        solver.call_generic("syevd", arguments(i), status[i:])
    _require(status == 0, "Eigenvalues did not converge")
    return values, vectors


def eigh(gpu: int, a: Value, *, has_vectors: bool) -> Parts:
    """Only the lower triangles count."""
    (count, n, _), failure = a.shape, "Eigenvalues did not converge"
    if has_eigen_kernel(a):
        both = _core.eigen(a, None)
        values, vectors = both[: count * n].reshape(count, n), both[count * n :].reshape(a.shape)
        _require(_core.isfinite(values), failure)
        return [values, vectors] if has_vectors else [values]

    solver, lower = solver_on(gpu), FUNCTIONS["tril"](a)
    scale = _scale_of(lower, failure)
    scaled = lower * (1 / scale)
    values, vectors = _eigh_by_library(solver, scaled, has_vectors)
    if not has_vectors:
        return [values * scale[:, 0]]
    # What is left of a matrix of low rank can shrink until cuSOLVER's squares underflow, which
    # spoils the vectors. Adding the identity keeps it large, and changes no eigenvector.
    if not _core.all(abs(_core.sum(_core.square(abs(vectors)), 1) - 1) < LENGTH_ERROR):
        vectors = _eigh_by_library(solver, scaled + _identity(n, n), True)[1]
    return [values * scale[:, 0], vectors]


def _unpacked(values: Value, packed: Value) -> Value:
    """Make complex eigenvectors. A conjugate pair is packed as its real and imaginary parts."""
    imag, roll = values.imag[:, None], FUNCTIONS["roll"]
    return complex_from(
        _core.where(imag < 0, roll(packed, 1, 2), packed),
        _core.where(imag > 0, roll(packed, -1, 2), _core.where(imag < 0, -packed, 0)),
    )


def eig(gpu: int, a: Value, *, has_vectors: bool) -> Parts:
    """The results are always complex."""
    solver, (count, n, _) = solver_on(gpu), a.shape
    scale = _scale_of(a, "Array must not contain infs or NaNs")
    work, status = solver.copy(a * (1 / scale)), solver.statuses(count)
    values = solver.empty([count, n], COMPLEX)
    vectors = solver.empty([count, n, n if has_vectors else 1], a.dtype)
    for i in range(count):
        inputs = False, has_vectors, n, a.dtype, work[i], n
        outputs = COMPLEX, values[i], a.dtype, None, n, a.dtype, vectors[i], n
        solver.call_generic("geev", (*inputs, *outputs, a.dtype), status[i:])
    _require(status == 0, "Eigenvalues did not converge")
    if not has_vectors:
        return [values * scale[:, 0]]
    return [values * scale[:, 0], vectors if a.dtype == COMPLEX else _unpacked(values, vectors)]
