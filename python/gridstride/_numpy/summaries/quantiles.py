"""Medians and quantiles."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._algorithms.quantiles import METHODS, quantiles_of
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.parameters import Mask, Operand, Out, Setting
from ..._runtime.types import Axes

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]


def _median(a: Value, mask: Value | None, axis: Axes, keepdims: bool, skips_nan: bool) -> WithGaps:
    dtype = np.median(np.ones(1, a.dtype)).dtype
    return quantiles_of(a, mask, np.array(0.5), axis, keepdims, "median", skips_nan, dtype)


def _quantile(
    numpys: Callable[..., Any],
    a: Value,
    mask: Value | None,
    q: Any,
    axis: Axes,
    method: str,
    keepdims: bool,
) -> WithGaps:
    """NumPy's function of the same name checks the arguments and chooses the dtype."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    is_percentile, skips_nan = "percentile" in numpys.__name__, "nan" in numpys.__name__
    q = q if type(q) in (int, float) else np.asarray(q)
    dtype = numpys(np.ones(1, a.dtype), q, method=method).dtype
    # NumPy interpolates nothing for a whole quantile, even beside an infinity.
    is_whole = not is_percentile and np.asarray(q).dtype.kind in "iu" and method == "linear"
    if is_whole or (dtype.kind not in "fc" and len(METHODS[method].roundings) == 2):
        method = "lower"
    shares = np.asarray(np.asarray(q, float) / (100 if is_percentile else 1))
    return quantiles_of(a, mask, shares, axis, keepdims, method, skips_nan, dtype)


@function(units="median")
def median(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the middle element in order, or the mean of the two.

    returns: The medians, as a scalar if no axes are left.

    >>> gs.median([7, 1, 2, 4])
    np.float64(3.0)
    """
    return _median(a, a_mask, axis, keepdims, skips_nan=False)


@function(units="median")
def nanmedian(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the middle element in order, or the mean of the two, leaving NaN out.

    returns: The medians, as a scalar if no axes are left.

    >>> gs.nanmedian([7, np.nan, 2, 4])
    np.float64(4.0)
    """
    return _median(a, a_mask, axis, keepdims, skips_nan=True)


@function(units="median")
def quantile(
    a: Operand,
    q: Setting,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the values below which given shares of the elements lie.

    q: The shares, from 0 to 1.
    returns: An array with the axes of `q` and then those of `a` that are left, or else a scalar.
    differs: It has no `weights`.

    >>> gs.quantile([3, 1, 2], [0.25, 1])
    array([1.5, 3. ])
    """
    return _quantile(np.quantile, a, a_mask, q, axis, method, keepdims)


@function(units="median")
def percentile(
    a: Operand,
    q: Setting,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the values below which given percentages of the elements lie.

    q: The percentages, from 0 to 100.
    returns: An array with the axes of `q` and then those of `a` that are left, or else a scalar.
    differs: It has no `weights`.

    >>> gs.percentile([3, 1, 2], [25, 100])
    array([1.5, 3. ])
    """
    return _quantile(np.percentile, a, a_mask, q, axis, method, keepdims)


@function(units="median")
def nanquantile(
    a: Operand,
    q: Setting,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the values below which given shares of the elements lie, leaving NaN out.

    q: The shares, from 0 to 1.
    returns: An array with the axes of `q` and then those of `a` that are left, or else a scalar.
    differs: It has no `weights`.

    >>> gs.nanquantile([3, 1, np.nan], [0.25, 1])
    array([1.5, 3. ])
    """
    return _quantile(np.nanquantile, a, a_mask, q, axis, method, keepdims)


@function(units="median")
def nanpercentile(
    a: Operand,
    q: Setting,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Find the values below which given percentages of the elements lie, leaving NaN out.

    q: The percentages, from 0 to 100.
    returns: An array with the axes of `q` and then those of `a` that are left, or else a scalar.
    differs: It has no `weights`.

    >>> gs.nanpercentile([3, 1, np.nan], [25, 100])
    array([1.5, 3. ])
    """
    return _quantile(np.nanpercentile, a, a_mask, q, axis, method, keepdims)
