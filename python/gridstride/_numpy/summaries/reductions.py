"""Sums, products and extremes along axes.

The engine computes these by itself, through each function's shortcut. The Python here is for calls
with `where`, `initial` or masks, and for the objects of libraries that skip NaN.
"""

from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.numbers import without_nan
from ..._algorithms.reducing import Reduction
from ..._fuse.function import alias, function
from ..._fuse.gaps import WithGaps
from ..._fuse.outputs import ANY_DTYPE, dtype_for_out
from ..._fuse.parameters import Initial, Mask, Operand, Out, SkipNa, Where
from ..._inputs.metadata import NanRule
from ..._runtime.types import Axes

__all__ = [
    "amax", "amin", "argmax", "argmin", "max", "min", "nanargmax", "nanargmin", "nanmax", "nanmin",
    "nanprod", "nansum", "prod", "sum",
]  # fmt: skip


def reduction(name: str) -> Callable[[Callable[..., Any]], _core.Function]:
    """Decorate a reduction that the engine has under the same name."""
    return function(units=name, shortcut=getattr(_core, name), out_rule=ANY_DTYPE)


@reduction("sum")
def sum(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    exact: bool = False,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Add up the elements.

    returns: The sums, as a scalar if no axes are left.
    differs: Floats are added in another order, which is at least as accurate.

    >>> gs.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    """
    dtype = dtype_for_out("sum", a, out) if dtype is None and not exact else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.combine("add", dtype, initial, exact)


@reduction("nansum")
def nansum(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    exact: bool = False,
    a_mask: Mask = None,
) -> WithGaps:
    """Add up the elements that are not NaN.

    returns: The sums, as a scalar if no axes are left.
    differs: Floats are added in another order, which is at least as accurate.

    >>> gs.nansum([1, np.nan, 5])
    np.float64(6.0)
    """
    dtype = dtype_for_out("sum", a, out) if dtype is None and not exact else dtype
    elements = Reduction(a, axis, keepdims, where, a_mask, skips_nan=True)
    return elements.combine("add", dtype, initial, exact)


@reduction("prod")
def prod(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Multiply the elements together.

    returns: The products, as a scalar if no axes are left.
    differs: Floats are multiplied in another order.

    >>> gs.prod([1, 2, 6])
    np.int64(12)
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.combine(
        "multiply", dtype_for_out("prod", a, out) if dtype is None else dtype, initial
    )


@function(units="nanprod")
def nanprod(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Multiply together the elements that are not NaN.

    returns: The products, as a scalar if no axes are left.
    differs: Floats are multiplied in another order.

    >>> gs.nanprod([2, np.nan, 3])
    np.float64(6.0)
    """
    elements = Reduction(without_nan(a, 1), axis, keepdims, where, a_mask)
    return elements.combine(
        "multiply", dtype_for_out("prod", a, out) if dtype is None else dtype, initial
    )


@reduction("min")
def min(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Find the least element, which is NaN if any is.

    returns: The least elements, as a scalar if no axes are left.

    >>> gs.min([1, 2, 6])
    np.int64(1)
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.combine("minimum", initial=initial)


@reduction("max")
def max(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Find the greatest element, which is NaN if any is.

    returns: The greatest elements, as a scalar if no axes are left.

    >>> gs.max([1, 2, 6])
    np.int64(6)
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.combine("maximum", initial=initial)


@reduction("nanmin")
def nanmin(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the least element that is not NaN.

    returns: The least elements, as a scalar if no axes are left.
    differs: It does not warn if all are NaN.

    >>> gs.nanmin([1, np.nan, 5])
    np.float64(1.0)
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skips_nan=True)
    return elements.combine("minimum", initial=initial)


@reduction("nanmax")
def nanmax(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: Where = None,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the greatest element that is not NaN.

    returns: The greatest elements, as a scalar if no axes are left.
    differs: It does not warn if all are NaN.

    >>> gs.nanmax([1, np.nan, 5])
    np.float64(5.0)
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skips_nan=True)
    return elements.combine("maximum", initial=initial)


amin, amax = alias("amin", min), alias("amax", max)


@reduction("argmin")
def argmin(
    a: Operand,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Find the index of the first minimum.

    axis: The axis to search along. By default the index is into the flattened array.
    returns: The indices, as a scalar if no axes are left.

    >>> gs.argmin([3, 1, 1])
    np.int64(1)
    """
    elements = Reduction(a, axis, keepdims, None, a_mask, skipna is not NanRule.SPREAD)
    return elements.position("min")


@reduction("argmax")
def argmax(
    a: Operand,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Find the index of the first maximum.

    axis: The axis to search along. By default the index is into the flattened array.
    returns: The indices, as a scalar if no axes are left.

    >>> gs.argmax([1, 6, 6])
    np.int64(1)
    """
    elements = Reduction(a, axis, keepdims, None, a_mask, skipna is not NanRule.SPREAD)
    return elements.position("max")


@function(units="nanargmin")
def nanargmin(
    a: Operand,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the index of the first minimum, leaving NaN out.

    axis: The axis to search along. By default the index is into the flattened array.
    returns: The indices, as a scalar if no axes are left.

    >>> gs.nanargmin([np.nan, 4, 2])
    np.int64(2)
    """
    elements = Reduction(a, axis, keepdims, None, a_mask, skips_nan=True)
    return elements.position("min")


@function(units="nanargmax")
def nanargmax(
    a: Operand,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the index of the first maximum, leaving NaN out.

    axis: The axis to search along. By default the index is into the flattened array.
    returns: The indices, as a scalar if no axes are left.

    >>> gs.nanargmax([np.nan, 4, 2])
    np.int64(1)
    """
    elements = Reduction(a, axis, keepdims, None, a_mask, skips_nan=True)
    return elements.position("max")
