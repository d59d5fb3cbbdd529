"""Polynomials, as vectors of coefficients with the highest power first."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import _core
from ..._algorithms.joining import join_along
from ..._algorithms.matmul import matrix_product
from ..._algorithms.scans import scan_along
from ..._algorithms.solvers import stacks, tall
from ..._array.allocation import leader, new_like
from ..._array.layout import with_leading_axes
from ..._array.primitives import converted, download, filled, iota
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.parameters import Elementwise, Operand, Setting, Unitless
from ..._fuse.parts import Parts
from ..._inputs.metadata import NO_UNIT
from ..._runtime.errors import warn
from ..arrays.editing import trim_zeros
from ..linalg.decompositions import eigvals
from ..linalg.solving import inv
from .calculus import convolve
from .math import horner

__all__ = [
    "poly", "polyadd", "polyder", "polydiv", "polyfit", "polyint", "polymul", "polysub", "polyval",
    "roots", "vander",
]  # fmt: skip


def _polynomial_function(source: Callable[..., Any]) -> _core.Function:
    """As `function`, but NumPy's own takes any call that must give a `poly1d`."""

    def of_poly1d(*args: Any, **kwargs: Any) -> Any:
        operands = args[1:] if source.__name__ == "polyval" else args
        if any(isinstance(x, np.poly1d) for x in operands):
            on_host = (download(x) if isinstance(x, Value) else x for x in args)
            return getattr(np, source.__name__)(*on_host, **kwargs)
        return NotImplemented

    return function(units=NO_UNIT, shortcut=of_poly1d)(source)


def _on_host(numpys: Callable[..., Any], *operands: Value) -> Any:
    """Run an algorithm that takes one coefficient at a time, and place its results."""
    if sum(x.nbytes for x in operands) > stacks.HOST_BYTES:
        raise ValueError(f"{numpys.__name__}() takes at most 1 MiB of coefficients")
    with np.errstate(all="ignore"):
        found = numpys(*map(download, operands))

    def placed(x: Any) -> Value:
        return filled(new_like(leader(*operands), np.shape(x), np.asarray(x).dtype), x)

    return tuple(map(placed, found)) if isinstance(found, tuple) else placed(found)


@_polynomial_function
def polyval(p: Operand, x: Elementwise) -> Value:
    """Evaluate a polynomial at each element, by Horner's rule.

    p: The coefficients, from that of the highest power.
    returns: An array with the shape of `x`.

    >>> gs.polyval([1, 0, 1], [2, 3])
    array([ 5, 10])
    """
    return horner(p, x)


def _aligned(a1: Value, a2: Value) -> list[Value]:
    """Give two polynomials the same number of coefficients."""
    pair = [with_leading_axes(x, 1) for x in (a1, a2)]
    length = max(map(len, pair))
    return [
        join_along([filled(new_like(x, [length - len(x)], x.dtype), 0), x], 0)
        if len(x) < length
        else x
        for x in pair
    ]


@_polynomial_function
def polyadd(a1: Operand, a2: Operand) -> Value:
    """Add two polynomials.

    a1, a2: Their coefficients, from the highest power down.
    returns: The coefficients of the sum.

    >>> gs.polyadd([1, 2], [10])
    array([ 1, 12])
    """
    return _core.add(*_aligned(a1, a2))


@_polynomial_function
def polysub(a1: Operand, a2: Operand) -> Value:
    """Subtract the second polynomial from the first.

    a1, a2: Their coefficients, from the highest power down.
    returns: The coefficients of the difference.

    >>> gs.polysub([1, 2], [10])
    array([ 1, -8])
    """
    return _core.subtract(*_aligned(a1, a2))


def _without_leading_zeros(p: Value) -> Value:
    p = with_leading_axes(p, 1)
    trimmed: Value = trim_zeros(p, "f")
    return trimmed if trimmed.size else filled(new_like(p, [1], p.dtype), 0)


@_polynomial_function
def polymul(a1: Operand, a2: Operand) -> Any:
    """Multiply two polynomials.

    a1, a2: Their coefficients, from the highest power down.
    returns: The coefficients of the product.

    >>> gs.polymul([1, 1], [1, -1])
    array([ 1,  0, -1])
    """
    return convolve(_without_leading_zeros(a1), _without_leading_zeros(a2))


@_polynomial_function
def polydiv(u: Operand, v: Operand) -> Any:
    """Divide one polynomial by another.

    u, v: The coefficients of the dividend and of the divisor, from the highest power down.
    returns: The coefficients of the quotient and of the remainder.

    >>> gs.polydiv([1, 0, 1], [1, -1])
    (array([1., 1.]), array([2.]))
    """
    return _on_host(np.polydiv, u, v)


@_polynomial_function
def polyder(p: Operand, m: int = 1) -> Value:
    """Differentiate a polynomial.

    p: Its coefficients, from the highest power down.
    m: How many times to differentiate.
    returns: The coefficients of the derivative.

    >>> gs.polyder([1, 0, 5])
    array([2, 0])
    """
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    for _ in range(int(m)):
        p = p[:-1] * (len(p) - 1 - iota([max(len(p) - 1, 0)]))
    return p


@_polynomial_function
def polyint(p: Operand, m: int = 1, k: Setting = None) -> Value:
    """Integrate a polynomial.

    p: Its coefficients, from the highest power down.
    m: How many times to integrate.
    k: The constant to add each time, or one for all. By default 0.
    returns: The coefficients of the antiderivative.

    >>> gs.polyint([2, 0], k=5)
    array([1., 0., 5.])
    """
    if m < 0:
        raise ValueError("Order of integral must be positive (see polyder)")
    constants: Any = np.atleast_1d(np.asarray(0.0 if k is None else k))
    if len(constants) != 1 and len(constants) < m:
        raise ValueError("k must be a scalar or a rank-1 array of length 1 or >m.")
    for i in range(int(m)):
        p = join_along([p / (len(p) - iota([len(p)])), constants[i % len(constants), None]], 0)
    return p


@function(units=NO_UNIT)
def poly(seq_of_zeros: Operand) -> Any:
    """Find the polynomial that has some roots.

    seq_of_zeros: The roots; or a square matrix, whose eigenvalues are taken.
    returns: The coefficients, from the highest power down. The first is 1.

    >>> gs.poly([1, -1])
    array([ 1.,  0., -1.])
    """
    is_square = seq_of_zeros.ndim == 2 and seq_of_zeros.shape[0] == seq_of_zeros.shape[1] > 0
    return _on_host(np.poly, eigvals(seq_of_zeros) if is_square else seq_of_zeros)


@function(units=NO_UNIT)
def roots(p: Operand) -> Any:
    """Find the roots of a polynomial.

    p: Its coefficients, from the highest power down.
    returns: A vector, in no particular order.

    >>> gs.roots([2, -4]).real
    array([2.])
    """
    return _on_host(np.roots, p)


@function(units=NO_UNIT)
def vander(x: Operand, N: int | None = None, increasing: bool = False) -> Value:
    """Make a matrix whose columns are the powers of a vector.

    x: A vector.
    N: The number of powers. By default the matrix is square.
    increasing: Whether the power 0 comes first, instead of last.
    returns: A matrix with a row for each element of `x`.

    >>> gs.vander([2, 3], 3)
    array([[4, 2, 1],
           [9, 3, 1]])
    """
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    count, dtype = len(x) if N is None else N, np.promote_types(x.dtype, int)
    if count < 0:
        raise ValueError("negative dimensions are not allowed")
    factors = _core.where(iota([count]) > 0, x.astype(dtype)[:, None], True)
    powers = scan_along(_core.multiply, factors, 1, dtype)
    return filled(new_like(x, powers.shape, dtype), powers if increasing else powers[:, ::-1])


def _check_samples(x: Value, y: Value, degree: int, weights: Value | None) -> None:
    if degree < 0:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or not x.size:
        raise TypeError("expected a vector for x that is not empty")
    if y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError("expected a vector or matrix for y, of the same length as x")
    if weights is not None and weights.shape != x.shape:
        raise TypeError("expected a vector for w, of the same length as x")


@function(units=NO_UNIT)
def polyfit(
    x: Operand,
    y: Operand,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Unitless | None = None,
    cov: bool | str = False,
) -> Any:
    """Fit a polynomial to some points, by least squares.

    The points are taken by parts, so they may be split, or be more than the GPU holds.

    x: The points' positions.
    y: Their values; or a matrix, with a set of values in each column.
    deg: The degree of the polynomial.
    rcond: Singular values of up to this times the largest count as 0. By default it is the
        precision of `x`, times its length.
    full: Whether to return also the squared residuals, the rank, the singular values and `rcond`.
    w: A weight for each point's residual, such as the inverse of its error.
    cov: Whether to return the coefficients' covariance too. 'unscaled' trusts the weights for that.
    returns: The coefficients, from the highest power down; or a tuple that starts with them.

    >>> gs.polyfit([0, 1, 2], [1, 3, 5], 1)
    array([2., 1.])
    """
    _check_samples(x, y, deg, w)
    count, columns = int(deg) + 1, y[:, None] if y.ndim == 1 else y
    if rcond is None:
        rcond = len(x) * float(np.finfo(np.result_type(x.dtype, 0.0)).eps)

    def problem() -> Iterator[Parts]:
        inputs = [x, columns] if w is None else [x, columns, w]
        for positions, values, *weights in tall.parts_of_rows(inputs, count):
            a = vander(converted(positions, np.result_type(x.dtype, float)), count)
            yield [each * weights[0][:, None] if weights else each for each in (a, values)]

    a, b = tall.shortened(problem())
    scale = _core.sqrt(_core.sum(_core.square(abs(a)), 0))
    scaled, rank, singular_values = tall.least_squares(a / scale, b, rcond)
    solution = scaled / scale[:, None]
    result = solution[:, 0] if y.ndim == 1 else solution
    if not full and rank != count:
        warn("Polyfit may be poorly conditioned", np.exceptions.RankWarning)
    if not full and not cov:
        return result

    has_residuals = len(x) > count and rank == count
    residuals = (
        tall.squared_residuals(problem(), solution) if has_residuals else new_like(a, [0], float)
    )
    if full:
        return result, residuals, rank, singular_values, rcond
    # NumPy conjugates neither factor, so for complex points the short matrix would not do.
    parts = (part for part, _ in problem()) if a.dtype.kind == "c" else [a]
    products = (tall.beside(matrix_product((x / tall.beside(scale, x)).T, x), a) for x in parts)
    covariance = inv(sum(products) / scale) / (scale[:, None] * scale)
    if cov == "unscaled":
        return result, covariance if y.ndim == 1 else covariance[..., None]
    if len(x) <= count:
        raise ValueError(
            "the number of data points must exceed order to scale the covariance matrix"
        )
    return result, (covariance if y.ndim == 1 else covariance[..., None]) * (
        residuals / (len(x) - count)
    )
