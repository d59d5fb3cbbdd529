"""Computes medians and quantiles exactly: each is made of the one or two elements at its rank.

NaN and masked values sort last, so leaving them out only changes the ranks that are wanted.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._array.allocation import new_like
from .._array.layout import kept_shape, reduced_axes
from .._array.primitives import evaluate, filled
from .._array.reshape import reshape_result
from .._array.shards import split_axis_of
from .._array.value import Value
from .._fuse.gaps import WithGaps
from .._fuse.parts import Parts, expect_work, map_lines, map_shards
from .._fuse.wrapper import as_scalar
from .._runtime.types import Axes, DType
from .numbers import extreme_of, fill_gaps
from .ranks import is_worth_counting, select_by_counting, select_in_whole_lines

SELECTING_NS = 4  # for an element, on one core


def _evenly(count: Any, q: Any) -> Any:
    return (count - 1) * q


def _plotting_position(alpha: float, beta: float) -> Callable[[Any, Any], Any]:
    """Return one of the continuous rules of Hyndman and Fan (1996)."""
    return lambda count, q: count * q + (alpha + q * (1 - alpha - beta)) - 1


def _between_steps(count: Any, q: Any) -> Any:
    place = count * q - 1
    return np.where(place % 1 == 0, place + 0.5, np.ceil(place))


class Method(NamedTuple):
    """A rule for quantiles."""

    place: Callable[[Any, Any], Any]  # of a quantile, in a line of so many elements
    roundings: tuple[np.ufunc, ...] = (
        np.floor,
        np.ceil,
    )  # of the place, to the ranks that it reads


METHODS = {
    "linear": Method(_evenly),
    "lower": Method(_evenly, (np.floor,)),
    "higher": Method(_evenly, (np.ceil,)),
    "nearest": Method(_evenly, (np.rint,)),
    "midpoint": Method(
        lambda count, q: (np.floor(_evenly(count, q)) + np.ceil(_evenly(count, q))) / 2
    ),
    "inverted_cdf": Method(lambda count, q: count * q - 1, (np.ceil,)),
    "averaged_inverted_cdf": Method(_between_steps),
    "closest_observation": Method(lambda count, q: np.rint(count * q) - 1, (np.rint,)),
    "interpolated_inverted_cdf": Method(lambda count, q: count * q - 1),
    "hazen": Method(_plotting_position(1 / 2, 1 / 2)),
    "weibull": Method(_plotting_position(0, 0)),
    "median_unbiased": Method(_plotting_position(1 / 3, 1 / 3)),
    "normal_unbiased": Method(_plotting_position(3 / 8, 3 / 8)),
}


@dataclasses.dataclass(repr=False, eq=False)
class _Quantiles:
    """Computes some quantiles of every line. A result has an axis for them, then those of `x`."""

    axes: tuple[int, ...]
    q: NDArray[np.float64]  # a vector of numbers from 0 to 1
    method: str  # one of METHODS, or "median"
    skips_nan: bool
    dtype: DType

    def of_lines(self, x: Value, mask: Value | None = None) -> Parts:
        """Return the quantiles, and if there is a mask, which of the lines are all masked."""
        inputs = [x] if mask is None else [x, mask]
        dtypes = [self.dtype] if mask is None else [self.dtype, np.dtype(bool)]
        shape = [self.q.size, *kept_shape(x, self.axes)]
        if not x.size or not self.q.size:
            return self._of_nothing(x, shape)[: len(inputs)]
        split = split_axis_of(x)
        if split is not None and split not in self.axes:  # each shard has whole lines
            return [map_shards(lambda shard: self.of_lines(shard)[0], x, split + 1)]
        if is_worth_counting(x, self.axes, 2 * self.q.size):
            return self._of_part(select_by_counting, *inputs)
        of_part = functools.partial(self._of_part, select_in_whole_lines)
        return map_lines(of_part, inputs, self.axes, shape, dtypes)

    def _of_nothing(self, x: Value, shape: list[int]) -> Parts:
        is_inexact = self.dtype.kind in "fc"
        if math.prod(shape) and not is_inexact:
            raise IndexError(f"there is no element to select in shape {x.shape}")
        result = filled(new_like(x, shape, self.dtype), math.nan if is_inexact else 0)
        return [result, filled(new_like(x, shape, bool), True)]

    def _count(self, is_counted: Value) -> Value:
        return _core.sum(is_counted, self.axes, keepdims=True)

    def _of_part(self, select: Callable[..., Value], x: Value, mask: Value | None = None) -> Parts:
        is_inexact = x.dtype.kind in "fc"
        unmasked: Any = math.prod(x.shape[axis] for axis in self.axes)  # in each line
        nan_count = self._count(fill_gaps(_core.isnan(x), mask, False)) if is_inexact else None
        if mask is not None:
            unmasked = unmasked - self._count(mask)
            x = fill_gaps(x, mask, math.nan if is_inexact else extreme_of(x.dtype, True))
        count: Any = unmasked - nan_count if is_inexact and self.skips_nan else unmasked
        count = count if type(count) is int else _core.maximum(count, 1)

        find_place, roundings = METHODS.get(self.method, METHODS["linear"])
        place = find_place(count, self.q.reshape(-1, *[1] * x.ndim))
        place = np.minimum(np.maximum(place, 0), count - 1)
        is_second = np.arange(len(roundings)).reshape(-1, *[1] * x.ndim) > 0
        ranks = np.where(is_second, roundings[-1](place)[:, None], roundings[0](place)[:, None])
        ranks = ranks.astype(np.int64).reshape(-1, *place.shape[1:])
        found = select(x, self.axes, ranks, nan_count, unmasked)

        result = found if len(roundings) == 1 else self._between(found[::2], found[1::2], place % 1)
        result = result.astype(self.dtype)
        if nan_count is not None and not self.skips_nan:
            result = _core.where(nan_count > 0, math.nan, result)
        evaluate(result, are_summaries=True)
        if mask is None:
            return [result]
        return [result, filled(new_like(result, result.shape, bool), unmasked == 0)]

    def _between(self, low: Value, high: Value, share: Any) -> Value:
        """Interpolate as NumPy does, which for a quantile is from the nearer end."""
        if self.method == "median":
            low = low.astype(np.result_type(self.dtype, "f4"))
            mean = (low + high) / 2
            mean = _core.where(_core.isfinite(mean), mean, low / 2 + high / 2)  # it may overflow
            return _core.where(share > 0, mean, low)
        span = high - low if low.dtype.kind == "f" else high.astype(self.dtype) - low
        near, far = (part.astype(self.dtype) for part in (share, 1 - share))
        result = _core.where(share < 0.5, low + span * near, high - span * far)
        if low.dtype.kind != "f":
            return result
        # Beside an infinity, or where the span overflows, that gives NaN but a weighted mean works.
        weighted = _core.where(share > 0, low * far + high * near, low)
        return _core.where(_core.isfinite(span), result, weighted)


def quantiles_of(
    a: Value,
    mask: Value | None,
    q: NDArray[np.float64],
    axis: Axes,
    keepdims: bool,
    method: str,
    skips_nan: bool,
    dtype: DType,
) -> WithGaps:
    """Return the quantiles `q`, which are from 0 to 1. The axes of `q` come first in the result."""
    expect_work(a, SELECTING_NS)
    axes = reduced_axes(axis, a.ndim)
    kept = [1 if i in axes else n for i, n in enumerate(a.shape) if keepdims or i not in axes]
    if not axes:  # each element is a line of its own
        a, mask, axes = a[..., None], None if mask is None else mask[..., None], (a.ndim,)
    request = _Quantiles(tuple(sorted(axes)), q.ravel(), method, skips_nan, dtype)
    result, *gaps = (reshape_result(x, (*q.shape, *kept)) for x in request.of_lines(a, mask))
    result = as_scalar(result)
    evaluate(result, *gaps, are_summaries=True)
    return WithGaps(result, gaps[0] if gaps else None)
