"""The reductions that are several of the engine's."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _core, _views
from ._composite import composite
from ._elementwise import without_nan
from ._joining import concatenate
from ._masked import Masked, data_of, masked_like
from ._placement import at_least
from ._products import matmul
from ._types import Axes, Bare, Launch, Operand, Out, Weak

__all__ = [
    "amax", "amin", "average", "corrcoef", "count_nonzero", "cov", "nanargmax", "nanargmin",
    "nanprod", "ptp",
]  # fmt: skip

amax, amin = _core.max, _core.min


@composite("count_nonzero", masked="a")
def count_nonzero(
    a: Operand, axis: Any = None, *, keepdims: bool = False, **launch: Unpack[Launch]
) -> Any:
    """How many elements are not zero.

    >>> gs.count_nonzero([[0, 7], [3, 5]], axis=1)
    array([1, 2])
    """
    return _core.sum(_core._copy(a, dtype=bool), axis, keepdims=keepdims)


@composite("ptp", masked="a")
def ptp(
    a: Operand, axis: Any = None, out: Out = None, keepdims: bool = False, **launch: Unpack[Launch]
) -> Any:
    """The greatest element less the least.

    >>> gs.ptp([3, 9, 4])
    np.int64(6)
    """
    return _core.subtract(*(f(a, axis, keepdims=keepdims) for f in (_core.max, _core.min)))


def _weights_for(a: Any, weights: Any, axis: Axes) -> Any:
    if weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = normalize_axis_tuple(axis, a.ndim)  # type: ignore[arg-type]
    if weights.shape != tuple(a.shape[i] for i in axes):
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis."
        )
    in_order = weights.transpose([axes.index(i) for i in sorted(axes)])
    return in_order[tuple(slice(None) if i in axes else None for i in range(a.ndim))]


@composite("average", masked="a weights")
def average(
    a: Operand,
    axis: Any = None,
    weights: Bare = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """The weighted mean; and if `returned`, the sum of the weights.

    >>> gs.average([1, 5], weights=[3, 1])
    np.float64(2.0)
    """
    if weights is None:
        mean = _core.mean(a, axis, keepdims=keepdims)
        count = a.count(axis, keepdims) if isinstance(a, Masked) else None
        total = (
            mean.dtype.type(a.size / max(mean.size, 1))
            if count is None
            else count.astype(mean.dtype)
        )
    else:
        weights = _weights_for(a, weights, axis)
        if isinstance(a, Masked):
            weights = masked_like(_core._where(True, data_of(weights), a.mask), weights, a)
        dtype = np.result_type(a.dtype, weights.dtype, *["f8"] * (a.dtype.kind in "biu"))
        total = _core.sum(weights, axis, dtype, keepdims=keepdims)
        products = _core.multiply(a, weights, dtype=dtype)
        mean = _core.divide(_core.sum(products, axis, keepdims=keepdims), total)
        del products  # or the next line would store it
        if not data_of(_core.all(total)):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    if not returned:
        return mean
    return mean, masked_like(_core._where(True, data_of(total), data_of(mean)), total, mean)


@composite("nanprod", masked="a", widens="prod")
def nanprod(
    a: Operand,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Weak = None,
    where: Bare = None,
    **launch: Unpack[Launch],
) -> Any:
    """The product of all but NaN.

    >>> gs.nanprod([2, np.nan, 3])
    np.float64(6.0)
    """
    return _core.prod(without_nan(a, 1), axis, dtype, None, keepdims, initial, where)


def _position(reduction: Any, worst: float, a: Any, axis: int | None, keepdims: bool) -> Any:
    result = reduction(without_nan(a, worst), axis, keepdims=keepdims)
    if a.dtype.kind in "fc" and _core.any(_core.all(_core.isnan(a), axis)):
        raise ValueError("All-NaN slice encountered")
    return result


@composite("nanargmin", masked="a")
def nanargmin(
    a: Operand,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """The index of the first minimum, ignoring NaN.

    >>> gs.nanargmin([np.nan, 4, 2])
    np.int64(2)
    """
    return _position(_core.argmin, math.inf, a, axis, keepdims)


@composite("nanargmax", masked="a")
def nanargmax(
    a: Operand,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """The index of the first maximum, ignoring NaN.

    >>> gs.nanargmax([np.nan, 4, 2])
    np.int64(1)
    """
    return _position(_core.argmax, -math.inf, a, axis, keepdims)


def _variables(m: Any, rowvar: bool, dtype: Any) -> Any:
    """One in each row."""
    if m.ndim > 2:
        raise ValueError(f"variables take at most 2 dimensions, not {m.ndim}")
    rows = at_least(2, m) if rowvar or m.ndim < 2 else m.T
    return rows.astype(dtype, copy=False)


def _checked(weights: Any, name: str, count: int) -> Any:
    weights = _core._copy(weights, dtype=float)
    if weights.shape != (count,):
        raise RuntimeError(f"{name} must have shape ({count},), not {weights.shape}")
    if name == "fweights" and _core.any(weights != _core.rint(weights)):
        raise TypeError("fweights must be integer")
    if _core.any(weights < 0):
        raise ValueError(f"{name} cannot be negative")
    return weights


@composite("cov", keeps_0d=True)
def cov(
    m: Operand,
    y: Operand = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Bare = None,
    aweights: Bare = None,
    *,
    dtype: DTypeLike | None = None,
    **launch: Unpack[Launch],
) -> Any:
    """The covariance matrix of variables, which are rows unless `rowvar` is false.

    >>> gs.cov([[0, 1, 2], [2, 1, 0]])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    given = [m] if y is None else [m, y]
    dtype = np.result_type(*(x.dtype for x in given), float) if dtype is None else dtype
    parts = [_variables(x, rowvar, dtype) for x in given]
    x = parts[0] if y is None else concatenate(parts)
    named = {"fweights": fweights, "aweights": aweights}
    factors = [_checked(w, name, x.shape[1]) for name, w in named.items() if w is not None]
    weights = math.prod(factors) if factors else None
    ddof = (0 if bias else 1) if ddof is None else ddof
    total = x.shape[1] if weights is None else _core.sum(weights)
    lost = ddof if aweights is None else ddof * _core.sum(weights * factors[-1]) / total
    x = _core._copy(_core.subtract(x, average(x, 1, weights, keepdims=True)), dtype=dtype)
    other = x if weights is None else x * weights
    result = _core.divide(matmul(x, other.T.conj()), _core.maximum(total - lost, 0))
    return _core._copy(_views.squeeze(result), dtype=other.dtype)


@composite("corrcoef")
def corrcoef(
    x: Operand,
    y: Operand = None,
    rowvar: bool = True,
    *,
    dtype: DTypeLike | None = None,
    **launch: Unpack[Launch],
) -> Any:
    """Pearson's correlation coefficients of variables, given as for `cov`.

    >>> gs.corrcoef([0, 1, 2], [4, 2, 0])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    c = cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return _core.divide(c, c)
    deviations = _core.sqrt(_views.diagonal(c).real)
    c = _core.divide(_core.divide(c, deviations[:, None]), deviations)
    for part in (c.real, c.imag) if c.dtype.kind == "c" else (c,):
        _core.clip(part, -1, 1, out=part)
    return c
