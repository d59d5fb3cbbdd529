"""Medians and quantiles, which are exact: each is made of the one or two elements at its rank."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _core, _ranks, _shards, _slabs
from ._composite import as_scalar, composite
from ._masked import Masked, data_of, with_mask
from ._masked_calls import extreme_of
from ._placement import filled, new_like
from ._reshape import reshape_result
from ._slabs import settle
from ._types import Launch, Operand, Out

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

SELECTING_NS = 4  # for an element, on one core

# How each method rounds a quantile's place in its line, to the one or two ranks that it reads.
_ROUNDINGS: dict[str, tuple[Any, ...]] = {
    "linear": (np.floor, np.ceil),
    "lower": (np.floor,),
    "higher": (np.ceil,),
    "nearest": (np.rint,),
    "midpoint": (np.floor, np.ceil),
}


@dataclasses.dataclass
class Request:
    axes: tuple[int, ...]
    q: Any  # a vector on the host
    method: str
    skips_nan: bool
    dtype: np.dtype[Any]

    def of_part(self, x: Any, select: Callable[..., Any] = _ranks.in_whole_lines) -> Any:
        """With an axis for the quantiles, and then those of `x`."""
        given, left = x, math.prod(x.shape[a] for a in self.axes)
        nan = _core.sum(_core.isnan(x), self.axes, keepdims=True) if x.dtype.kind in "fc" else None
        nan = data_of(nan)
        if isinstance(x, Masked):  # whose masked values go last, with NaN
            left = x.count(self.axes, keepdims=True)
            x = x.filled(extreme_of(x.dtype, True) if nan is None else math.nan)
        count = left - nan if nan is not None and self.skips_nan else left
        count = count if type(count) is int else _core.maximum(count, 1)
        place = (count - 1) * self.q.reshape(-1, *[1] * x.ndim)
        roundings = _ROUNDINGS.get(self.method, _ROUNDINGS["midpoint"])
        up = np.arange(len(roundings)).reshape(-1, *[1] * x.ndim) > 0
        ranks = np.where(up, roundings[-1](place)[:, None], roundings[0](place)[:, None])
        found = select(
            x, self.axes, ranks.astype(np.int64).reshape(-1, *place.shape[1:]), nan, left
        )
        result = found if len(up) == 1 else self._between(found[::2], found[1::2], place % 1)
        result = result.astype(self.dtype)
        if nan is not None and not self.skips_nan:
            result = _core._where(nan > 0, math.nan, result)
        settle(result, are_summaries=True)
        return with_mask(result, left == 0, given) if isinstance(given, Masked) else result

    def _between(self, low: Any, high: Any, share: Any) -> Any:
        """As NumPy does it: for a quantile, from the nearer end."""
        if self.method == "median":
            low = low.astype(np.result_type(self.dtype, "f4"))
            mean = (low + high) / 2
            mean = _core._where(_core.isfinite(mean), mean, low / 2 + high / 2)  # it may overflow
            return _core._where(share > 0, mean, low)
        share = share if self.method == "linear" else np.ceil(share) / 2
        span = high - low if low.dtype.kind == "f" else high.astype(self.dtype) - low
        near, far = (part.astype(self.dtype) for part in (share, 1 - share))
        result = _core._where(share < 0.5, low + span * near, high - span * far)
        if low.dtype.kind != "f":
            return result
        # Beside an infinity, or where the span overflows, that gives NaN but a weighted mean works.
        weighted = _core._where(share > 0, low * far + high * near, low)
        return _core._where(_core.isfinite(span), result, weighted)

    def of_lines(self, x: Any) -> Any:
        shape, is_inexact = [self.q.size, *_ranks.kept_shape(x, self.axes)], self.dtype.kind in "fc"
        if not x.size or not self.q.size:
            if math.prod(shape) and not is_inexact:
                raise IndexError(f"there is no element to select in shape {x.shape}")
            result = filled(new_like(data_of(x), shape, self.dtype), math.nan if is_inexact else 0)
            return with_mask(result, True, x) if isinstance(x, Masked) else result
        if (split := _shards.split_axis(x)) is not None and split not in self.axes:
            return _shards.joined(map(self.of_lines, _slabs.shards_of(x)), split + 1)
        if _ranks.is_worth_counting(data_of(x), self.axes, 2 * self.q.size):
            return self.of_part(x, _ranks.by_counting)
        return _slabs.map_lines(self.of_part, x, self.axes, shape, self.dtype)


def _quantiles(numpys: Any, a: Any, q: Any, axis: Any, method: str, keepdims: bool) -> Any:
    """NumPy's function checks the arguments and chooses the dtype."""
    name = numpys.__name__
    if name.endswith("median"):
        dtype = numpys(np.ones(1, a.dtype)).dtype
    elif method in _ROUNDINGS:
        q = q if type(q) in (int, float) else np.asarray(q)
        dtype = numpys(np.ones(1, a.dtype), q, method=method).dtype
        if name.endswith("quantile") and np.asarray(q).dtype.kind in "iu" and method == "linear":
            method = "lower"  # as NumPy then interpolates nothing, even beside an infinity
    else:
        raise ValueError(f"method must be one of {', '.join(_ROUNDINGS)}, not {method!r}")
    q = np.asarray(q, float) / (100 if name.endswith("percentile") else 1)
    _slabs.device_of(data_of(a), parallel_ns=SELECTING_NS)  # for device="auto"
    axes = tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)
    x, reduced = (a, sorted(axes)) if axes else (a[..., None], [a.ndim])
    method = method if dtype.kind in "fc" or len(_ROUNDINGS[method]) < 2 else "lower"
    result = Request(tuple(reduced), q.ravel(), method, name.startswith("nan"), dtype).of_lines(x)
    kept = [1 if i in axes else n for i, n in enumerate(a.shape) if keepdims or i not in axes]
    settle(result := as_scalar(reshape_result(result, (*q.shape, *kept))), are_summaries=True)
    return result


@composite("median", masked="a")
def median(
    a: Operand,
    axis: Any = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """The middle element in order, or the mean of the two.

    >>> gs.median([7, 1, 2, 4])
    np.float64(3.0)
    """
    return _quantiles(np.median, a, 0.5, axis, "median", keepdims)


@composite("median", masked="a")
def nanmedian(
    a: Operand,
    axis: Any = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """The median of all but NaN.

    >>> gs.nanmedian([7, np.nan, 2, 4])
    np.float64(4.0)
    """
    return _quantiles(np.nanmedian, a, 0.5, axis, "median", keepdims)


def _public(numpys: Any, summary: str, example: str) -> Callable[..., Any]:
    def function(
        a: Operand,
        q: Any,
        axis: Any = None,
        out: Out = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        **launch: Unpack[Launch],
    ) -> Any:
        return _quantiles(numpys, a, q, axis, method, keepdims)

    function.__name__ = function.__qualname__ = name = numpys.__name__
    function.__doc__ = (
        f"{summary}\n\nThe `method` is one of {', '.join(_ROUNDINGS)}.\n\n"
        f">>> gs.{name}({example})\narray([1.5, 3. ])\n"
    )
    return composite("median", masked="a")(function)


quantile = _public(
    np.quantile,
    "The values that have the shares `q` of the elements below them.",
    "[3, 1, 2], [0.25, 1]",
)
percentile = _public(
    np.percentile, "As `quantile`, with `q` from 0 to 100.", "[3, 1, 2], [25, 100]"
)
nanquantile = _public(np.nanquantile, "The quantiles of all but NaN.", "[3, 1, np.nan], [0.25, 1]")
nanpercentile = _public(
    np.nanpercentile, "The percentiles of all but NaN.", "[3, 1, np.nan], [25, 100]"
)
