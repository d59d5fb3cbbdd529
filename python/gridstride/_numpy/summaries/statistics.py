"""Counts, ranges, weighted means and correlations."""

import dataclasses
import functools
import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.joining import join_along
from ..._algorithms.matmul import matrix_product
from ..._algorithms.numbers import either_mask, fill_gaps
from ..._algorithms.reducing import Reduction
from ..._array.layout import reduced_axes, with_leading_axes
from ..._array.primitives import converted
from ..._array.strided import broadcast_view
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.parameters import IsMaskedArray, Mask, Operand, Out, Unitless
from ..._inputs.metadata import ANY_UNIT
from ..._runtime.types import Axes

__all__ = ["average", "corrcoef", "count_nonzero", "cov", "ptp"]


@function(units=ANY_UNIT)
def count_nonzero(
    a: Operand, axis: Axes = None, *, keepdims: bool = False, a_mask: Mask = None
) -> WithGaps:
    """Count the elements that are not zero.

    axis: The axis or axes to count along. By default all.
    returns: The counts, as a scalar if no axes are left.

    >>> gs.count_nonzero([[0, 7], [3, 5]], axis=1)
    array([1, 2])
    """
    return Reduction(converted(a, bool), axis, keepdims, mask=a_mask).combine("add")


@function(units="ptp")
def ptp(
    a: Operand, axis: Axes = None, out: Out = None, keepdims: bool = False, *, a_mask: Mask = None
) -> WithGaps:
    """Subtract the least element from the greatest.

    returns: The ranges, as a scalar if no axes are left.

    >>> gs.ptp([3, 9, 4])
    np.int64(6)
    """
    elements = Reduction(a, axis, keepdims, mask=a_mask)
    greatest, least = elements.combine("maximum"), elements.combine("minimum")
    return dataclasses.replace(greatest, data=_core.subtract(greatest.data, least.data))


def _along_axes(weights: Value, a: Value, axis: Axes) -> Value:
    """Return weights for some axes of `a` as a view that broadcasts to it."""
    if weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = reduced_axes(axis, a.ndim)
    if weights.shape != tuple(a.shape[i] for i in axes):
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis."
        )
    in_order = weights.transpose([axes.index(i) for i in sorted(axes)])
    return in_order[tuple(slice(None) if i in axes else None for i in range(a.ndim))]


def _weighted_mean(
    a: Value, weights: Value, mask: Value | None, axis: Axes, keepdims: bool
) -> tuple[WithGaps, Value]:
    """Return the mean, and the sum of the weights."""
    dtype = np.result_type(a.dtype, weights.dtype, *(["f8"] if a.dtype.kind in "biu" else []))
    if mask is not None:
        mask, weights = broadcast_view(mask, a.shape), broadcast_view(weights, a.shape)
    total = Reduction(weights, axis, keepdims, mask=mask).combine("add", dtype)
    # The products have no name, or the test of the weights would store them.
    mean = Reduction(_core.multiply(a, weights, dtype=dtype), axis, keepdims, mask=mask).combine(
        "add"
    )
    mean.data = _core.divide(mean.data, total.data)
    if not _core.all(fill_gaps(total.data, total.mask, 1)):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return mean, total.data


@function(units="average")
def average(
    a: Operand,
    axis: Axes = None,
    weights: Unitless | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
    a_mask: Mask = None,
    weights_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
) -> WithGaps | tuple[WithGaps, WithGaps]:
    """Compute the weighted mean.

    weights: A weight for each element, or for each index along `axis`. By default all are 1.
    returned: Whether to return the sum of the weights too.
    returns: The means; or if `returned`, the means and the sums of the weights.

    >>> gs.average([1, 5], weights=[3, 1])
    np.float64(2.0)
    """
    total: Any
    if weights is None:
        elements = Reduction(a, axis, keepdims, mask=a_mask)
        mean = elements.mean(is_masked_array=is_masked_array)
        if a_mask is None:
            total = mean.data.dtype.type(a.size / max(mean.data.size, 1))
        else:
            total = elements.count_valid().astype(mean.data.dtype)
    else:
        weights_mask = None if weights_mask is None else _along_axes(weights_mask, a, axis)
        mask = either_mask(a_mask, weights_mask)
        mean, total = _weighted_mean(a, _along_axes(weights, a, axis), mask, axis, keepdims)
    if not returned:
        return mean
    return mean, dataclasses.replace(mean, data=_core.where(True, total, mean.data))  # of its shape


def _as_rows(m: Value, rowvar: bool, dtype: DTypeLike) -> Value:
    """Return the variables with one in each row."""
    if m.ndim > 2:
        raise ValueError(f"variables take at most 2 dimensions, not {m.ndim}")
    rows = with_leading_axes(m, 2) if rowvar or m.ndim < 2 else m.T
    return rows.astype(dtype, copy=False)


def _checked_weights(weights: Value, name: str, count: int) -> Value:
    weights = converted(weights, float)
    if weights.shape != (count,):
        raise RuntimeError(f"{name} must have shape ({count},), not {weights.shape}")
    if name == "fweights" and _core.any(weights != _core.rint(weights)):
        raise TypeError("fweights must be integer")
    if _core.any(weights < 0):
        raise ValueError(f"{name} cannot be negative")
    return weights


@function(units="cov", keeps_0d=True)
def cov(
    m: Operand,
    y: Operand | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Unitless | None = None,
    aweights: Unitless | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Value:
    """Estimate the covariance of each pair of variables.

    m: The observations, with a row for each variable.
    y: More variables, in the same form.
    rowvar: If false, each variable is a column instead.
    bias: Whether to divide by the number of observations, instead of by one less.
    ddof: How much less than that number to divide by. It overrides `bias`.
    fweights: How many times each observation was made.
    aweights: How much each observation counts.
    returns: A matrix with a row and a column for each variable.

    >>> gs.cov([[0, 1, 2], [2, 1, 0]])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    ddof = (0 if bias else 1) if ddof is None else ddof
    given = [m] if y is None else [m, y]
    dtype = np.result_type(*(x.dtype for x in given), float) if dtype is None else dtype
    parts = [_as_rows(x, rowvar, dtype) for x in given]
    x = parts[0] if y is None else join_along(parts, 0)

    named = {"fweights": fweights, "aweights": aweights}
    factors = [_checked_weights(w, name, x.shape[1]) for name, w in named.items() if w is not None]
    weights: Any = functools.reduce(operator.mul, factors) if factors else None
    total = x.shape[1] if weights is None else _core.sum(weights)
    lost = ddof if aweights is None else ddof * _core.sum(weights * factors[-1]) / total

    x = converted(_core.subtract(x, average(x, 1, weights, keepdims=True)), dtype)
    weighted = x if weights is None else x * weights
    freedom = (
        np.float64(max(total - lost, 0)) if weights is None else _core.maximum(total - lost, 0)
    )
    result = _core.divide(matrix_product(x, weighted.T.conj()), freedom)
    return converted(result.squeeze(), weighted.dtype)


@function(units="corrcoef")
def corrcoef(
    x: Operand, y: Operand | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Value:
    """Compute Pearson's correlation coefficient of each pair of variables.

    x: The observations, with a row for each variable.
    y: More variables, in the same form.
    rowvar: If false, each variable is a column instead.
    returns: A matrix with a row and a column for each variable.

    >>> gs.corrcoef([0, 1, 2], [4, 2, 0])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    c: Value = cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return _core.divide(c, c)
    deviations = _core.sqrt(c.diagonal().real)
    c = _core.divide(_core.divide(c, deviations[:, None]), deviations)
    for part in (c.real, c.imag) if c.dtype.kind == "c" else (c,):
        _core.clip(part, -1, 1, out=part)
    return c
