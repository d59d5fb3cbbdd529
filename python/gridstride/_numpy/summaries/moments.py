"""Means, variances and deviations. As in reductions.py, the engine has a shortcut for each."""

from numpy.typing import DTypeLike

from ..._algorithms.reducing import Reduction
from ..._fuse.gaps import WithGaps
from ..._fuse.outputs import dtype_for_out
from ..._fuse.parameters import IsMaskedArray, Mask, Operand, Out, SkipNa, Where
from ..._inputs.metadata import NanRule
from ..._runtime.types import Axes
from .reductions import reduction

__all__ = ["mean", "nanmean", "nanstd", "nanvar", "std", "var"]


def _degrees_lost(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    return ddof if correction is None else correction


@reduction("mean")
def mean(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Where = None,
    a_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Compute the mean.

    returns: The means, as a scalar if no axes are left.
    differs: Floats are added in another order, and it does not warn if there are too few elements.

    >>> gs.mean([1, 2, 6])
    np.float64(3.0)
    """
    dtype = dtype_for_out("mean", a, out) if dtype is None else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.mean(dtype, is_masked_array)


@reduction("nanmean")
def nanmean(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Where = None,
    a_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
) -> WithGaps:
    """Compute the mean of the elements that are not NaN.

    returns: The means, as a scalar if no axes are left.
    differs: Floats are added in another order, and it does not warn if there are too few elements.

    >>> gs.nanmean([1, np.nan, 5])
    np.float64(3.0)
    """
    dtype = dtype_for_out("mean", a, out) if dtype is None else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skips_nan=True)
    return elements.mean(dtype, is_masked_array)


@reduction("var")
def var(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Where = None,
    correction: float | None = None,
    a_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Compute the variance.

    returns: The variances, as a scalar if no axes are left.
    differs: It reads the data once, and does not warn if there are too few elements.

    >>> gs.var([1, 5])
    np.float64(4.0)
    """
    dtype = dtype_for_out("var", a, out) if dtype is None else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.spread("var", dtype, _degrees_lost(ddof, correction), is_masked_array)


@reduction("nanvar")
def nanvar(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Where = None,
    correction: float | None = None,
    a_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
) -> WithGaps:
    """Compute the variance of the elements that are not NaN.

    returns: The variances, as a scalar if no axes are left.
    differs: It reads the data once, and does not warn if there are too few elements.

    >>> gs.nanvar([1, np.nan, 5])
    np.float64(4.0)
    """
    dtype = dtype_for_out("var", a, out) if dtype is None else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skips_nan=True)
    return elements.spread("var", dtype, _degrees_lost(ddof, correction), is_masked_array)


@reduction("std")
def std(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Where = None,
    correction: float | None = None,
    a_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Compute the standard deviation.

    returns: The standard deviations, as a scalar if no axes are left.
    differs: It reads the data once, and does not warn if there are too few elements.

    >>> gs.std([1, 5])
    np.float64(2.0)
    """
    dtype = dtype_for_out("std", a, out) if dtype is None else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.spread("std", dtype, _degrees_lost(ddof, correction), is_masked_array)


@reduction("nanstd")
def nanstd(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Where = None,
    correction: float | None = None,
    a_mask: Mask = None,
    is_masked_array: IsMaskedArray = False,
) -> WithGaps:
    """Compute the standard deviation of the elements that are not NaN.

    returns: The standard deviations, as a scalar if no axes are left.
    differs: It reads the data once, and does not warn if there are too few elements.

    >>> gs.nanstd([1, np.nan, 5])
    np.float64(2.0)
    """
    dtype = dtype_for_out("std", a, out) if dtype is None else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skips_nan=True)
    return elements.spread("std", dtype, _degrees_lost(ddof, correction), is_masked_array)
