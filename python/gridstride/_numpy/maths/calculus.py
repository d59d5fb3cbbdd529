"""Differences, integrals, interpolation and filters of sampled functions."""

import math
import typing
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._algorithms.convolution import sliding_products
from ..._algorithms.joining import join_along
from ..._algorithms.numbers import complex_from
from ..._algorithms.tables import count_up_to
from ..._array.allocation import in_c_order, new_like
from ..._array.layout import (
    along,
    kept_shape,
    order_of,
    reduced_axes,
    with_leading_axes,
    with_trailing_axes,
)
from ..._array.primitives import converted, is_array
from ..._array.strided import broadcast_view
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.parameters import Elementwise, Mask, Operand, Weak
from ..._inputs.metadata import MULTIPLIED_UNITS, SAME_UNIT
from ..._inputs.operands import as_operand
from ..._runtime.types import Axes, DType
from ..arrays.shapes import flip

__all__ = ["convolve", "correlate", "diff", "ediff1d", "gradient", "interp", "trapezoid", "unwrap"]


def _between(
    before: Value | None,
    middle: WithGaps,
    after: Value | None,
    axis: int,
    dtype: DType | None = None,
) -> WithGaps:
    """Join values that have no mask to both ends of something that may have one."""

    def joined(inner: Value, of_end: Callable[[Value], Value], dtype: DType | None) -> Value:
        first, last = ([] if end is None else [of_end(end)] for end in (before, after))
        return join_along([*first, inner, *last], axis, dtype=dtype)

    data = joined(middle.data, lambda end: end, dtype)
    if middle.mask is None:
        return WithGaps(data, None)
    return WithGaps(
        data, joined(middle.mask, lambda end: as_operand(np.zeros(end.shape, bool)), None)
    )


@function(units=SAME_UNIT, keeps_0d=True)
def diff(
    a: Operand,
    n: int = 1,
    axis: int = -1,
    prepend: Operand | None = None,
    append: Operand | None = None,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Subtract each element from the next along an axis.

    n: How many times to do so.
    prepend, append: Values to put before and after `a` along the axis first.
    returns: An array that is shorter by `n` along the axis.
    masks: A difference is masked if either of its elements is.

    >>> gs.diff([1, 4, 9], prepend=0)
    array([1, 3, 5])
    """
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    if not n:
        return WithGaps(a, a_mask)
    if not a.ndim:
        raise ValueError("diff requires input that is at least one dimensional")
    axis, mask = normalize_axis_index(axis, a.ndim), a_mask
    if prepend is not None or append is not None:
        before, after = (
            x if x is None or x.ndim else broadcast_view(x, kept_shape(a, [axis]))
            for x in (prepend, append)
        )
        extended = _between(before, WithGaps(a, mask), after, axis)
        a, mask = extended.data, extended.mask
    later, earlier = along(axis, slice(1, None)), along(axis, slice(-1))
    subtract = _core.not_equal if a.dtype == bool else _core.subtract
    for _ in range(n):
        a = subtract(a[later], a[earlier])
        mask = None if mask is None else _core.logical_or(mask[later], mask[earlier])
    return WithGaps(a, mask)


@function(units=SAME_UNIT)
def ediff1d(
    ary: Operand,
    to_end: Operand | None = None,
    to_begin: Operand | None = None,
    *,
    ary_mask: Mask = None,
) -> WithGaps:
    """Subtract each element of the flattened array from the next.

    to_end: Values to put after the differences. They are flattened, and cast to the dtype of `ary`.
    to_begin: Values to put before the differences, likewise.
    returns: A vector with the dtype of `ary`.
    masks: A difference is masked if either of its elements is.

    >>> gs.ediff1d([[1, 2], [4, 7]], to_begin=0)
    array([0, 1, 2, 3])
    """
    flat, mask = ary.reshape(-1), None if ary_mask is None else ary_mask.reshape(-1)
    steps = WithGaps(
        _core.subtract(flat[1:], flat[:-1]), None if mask is None else mask[1:] | mask[:-1]
    )
    if to_begin is None and to_end is None:
        return steps
    before, after = (None if end is None else end.reshape(-1) for end in (to_begin, to_end))
    return _between(before, steps, after, 0, steps.data.dtype)


def _slope(y: Any, first: Any, second: Any, at: int) -> Any:
    """Return the slope, at one of three samples, of the parabola through them.

    `first` and `second` are the steps between the samples.
    """
    both = first + second
    if at == 0:
        weights = (
            -(2 * first + second) / (first * both),
            both / (first * second),
            -first / (second * both),
        )
    elif at == 1:
        weights = (
            -second / (first * both),
            (second - first) / (first * second),
            first / (second * both),
        )
    else:
        weights = (
            second / (first * both),
            -both / (first * second),
            (2 * second + first) / (second * both),
        )
    return weights[0] * y[0] + weights[1] * y[1] + weights[2] * y[2]


def _derivative(f: Value, spacing: Any, axis: int, edge_order: int) -> Value:
    if f.shape[axis] <= edge_order:
        raise ValueError(f"a gradient needs {edge_order + 1} elements along each axis")
    result = new_like(f, f.shape, f.dtype, order_of(f))
    y, out = f.swapaxes(0, axis), result.swapaxes(0, axis)
    if np.ndim(spacing):
        if spacing.shape != y.shape[:1]:
            raise ValueError("coordinates must be a vector as long as their axis")
        h = with_trailing_axes(diff(spacing.astype(np.result_type(spacing.dtype, 1.0))), f.ndim - 1)
        # With even steps the middle sample has no weight, and must play no part even if it is NaN.
        out[1:-1] = _core.where(
            _core.all(h == h[:1]),
            (y[2:] - y[:-2]) / (2.0 * h[1:]),
            _slope((y[:-2], y[1:-1], y[2:]), h[:-1], h[1:], at=1),
        )
    else:
        h = [spacing] * 2
        out[1:-1] = (y[2:] - y[:-2]) / (2.0 * spacing)
    if edge_order == 1:
        out[0], out[-1] = (y[1] - y[0]) / h[0], (y[-1] - y[-2]) / h[-1]
    else:
        out[0], out[-1] = _slope(y[:3], h[0], h[1], at=0), _slope(y[-3:], h[-2], h[-1], at=2)
    return result


@function(units=MULTIPLIED_UNITS)
def gradient(
    f: Operand, *varargs: Weak, axis: Axes = None, edge_order: int = 1
) -> Value | tuple[Value, ...]:
    """Estimate the derivative along each axis, by central differences.

    f: The samples of a function.
    varargs: One spacing for all axes; or for each axis, a spacing or a vector of coordinates.
    axis: The axis or axes to differentiate along. By default all.
    edge_order: The order of accuracy at the ends: 1 or 2.
    returns: An array with the shape of `f`, or a tuple with one for each of several axes.

    >>> gs.gradient([1, 4, 9, 16])
    array([3., 4., 6., 7.])
    """
    axes, spacings = reduced_axes(axis, f.ndim), varargs or (1.0,)
    if len(spacings) == 1 and not np.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order not in (1, 2):
        raise ValueError("edge_order must be 1 or 2")
    f = f if f.dtype.kind in "fc" else f.astype(float)
    found = tuple(_derivative(f, h, a, edge_order) for h, a in zip(spacings, axes, strict=True))
    return found[0] if len(found) == 1 else found


@function(units=MULTIPLIED_UNITS)
def trapezoid(y: Operand, x: Operand | None = None, dx: Weak = 1.0, axis: int = -1) -> Value:
    """Integrate along an axis, by the trapezoidal rule.

    y: The samples of a function.
    x: Their coordinates.
    dx: Their spacing, if there is no `x`.
    returns: An array without that axis, or a scalar for a vector.

    >>> gs.trapezoid([1, 2, 3])
    np.float64(4.0)
    """
    at = normalize_axis_index(axis, y.ndim)
    if x is not None:
        dx = diff(x, axis=axis) if x.ndim > 1 else with_trailing_axes(diff(x), y.ndim - 1 - at)
    return _core.sum(dx * (y[along(at, slice(1, None))] + y[along(at, slice(-1))]) / 2.0, axis)


def _one_period(xp: Value, fp: Value, period: float) -> tuple[Any, Value]:
    """Return the points of one period in order, and one more at each end."""
    if is_array(xp):
        raise TypeError("with a period, xp must be sorted on the host: pass gs.gather(xp)")
    points = np.asarray(xp % period)
    order = np.argsort(points)
    order = np.concatenate([order[-1:], order, order[:1]])
    shifts = np.pad([0.0] * len(points), 1, constant_values=(-period, period))
    return points[order] + shifts, fp[order]


def _interpolate(
    x: Value, xp: Value, fp: Value, left: Any, right: Any, period: float | None
) -> Value:
    x, xp, fp = (converted(each, float) for each in (x, xp, fp))
    if period is not None:
        x, left, right = x % abs(period), None, None
        xp, fp = _one_period(xp, fp, abs(period))
    after = count_up_to(xp, x)  # a lookup past the end gives the last element
    before = _core.maximum(after - 1, 0)
    x0, y0, x1, y1 = (_core.lookup(table, at) for at in (before, after) for table in (xp, fp))
    slope = _core.divide(y1 - y0, x1 - x0)
    # Beside an infinity one way of computing it may give a number where another does not.
    y = slope * (x - x0) + y0
    y = _core.where(_core.isnan(y), slope * (x - x1) + y1, y)
    y = _core.where((_core.isnan(y) & (y0 == y1)) | (x == x0), y0, y)
    y = _core.where(x < xp[0, ...], fp[0, ...] if left is None else left, y)
    y = _core.where(x > xp[-1, ...], fp[-1, ...] if right is None else right, y)
    return _core.where(_core.isnan(x), x, y) if len(xp) > 1 else y


@function(units="interp")
def interp(
    x: Elementwise,
    xp: Operand,
    fp: Operand,
    left: Weak = None,
    right: Weak = None,
    period: float | None = None,
) -> Value:
    """Interpolate linearly between some points.

    x: Where to interpolate.
    xp: The coordinates of the points, which must ascend.
    fp: The values at the points.
    left, right: The values before the first point and after the last. By default, theirs.
    period: The period of the coordinates, if they are angles or the like.
    returns: An array with the shape of `x`.

    >>> gs.interp([0.5, 3], [0, 1], [10, 20])
    array([15., 20.])
    """
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    if "c" in (x.dtype.kind, xp.dtype.kind):
        raise TypeError("x and xp must be real")
    if period == 0:
        raise ValueError("period must be a non-zero value")
    if fp.dtype.kind != "c":
        return in_c_order(_interpolate(x, xp, fp, left, right, period))

    def of_part(part: str) -> Value:
        values, before, after = (None if y is None else getattr(y, part) for y in (fp, left, right))
        return _interpolate(x, xp, typing.cast(Value, values), before, after, period)

    return in_c_order(complex_from(of_part("real"), of_part("imag")))


def _in_mode(a: Value, v: Value, mode: str, is_reversed: bool = False) -> Value:
    """Multiply `v` by each window of `a`, which is no shorter. `is_reversed` moves the centre."""
    if a.ndim != 1 or v.ndim != 1 or not v.size:
        raise ValueError(f"both operands must be vectors with elements, not {a.shape}, {v.shape}")
    m = len(v)
    centre = (m - is_reversed) // 2
    widths = {"full": (m - 1, m - 1), "same": (centre, m - 1 - centre), "valid": (0, 0)}
    if mode not in widths:
        raise ValueError(f"mode must be 'valid', 'same' or 'full', not {mode!r}")
    return sliding_products(a, v, widths[mode])


@function(units=MULTIPLIED_UNITS)
def convolve(a: Operand, v: Operand, mode: str = "full") -> Value:
    """Convolve two vectors, by summing their products directly.

    a, v: The vectors.
    mode: 'full' for every overlap, 'same' for the longer vector's length, or 'valid' for complete
        overlaps only.
    returns: A vector.

    >>> gs.convolve([1, 2, 3], [1, 10])
    array([ 1, 12, 23, 30])
    """
    longer, shorter = (with_leading_axes(x, 1) for x in ((a, v) if a.size >= v.size else (v, a)))
    return _in_mode(longer, flip(shorter), mode)


@function(units=MULTIPLIED_UNITS)
def correlate(a: Operand, v: Operand, mode: str = "valid") -> Value:
    """Cross-correlate two vectors, by summing their products directly.

    a, v: The vectors. The second is conjugated.
    mode: 'full' for every overlap, 'same' for the longer vector's length, or 'valid' for complete
        overlaps only.
    returns: A vector.

    >>> gs.correlate([1, 2, 3], [1, 10])
    array([21, 32])
    """
    if a.size >= v.size:
        return _in_mode(a, v.conj(), mode)
    return _in_mode(flip(v).conj(), flip(a), mode, is_reversed=True)


@function(units="unwrap")
def unwrap(
    p: Operand, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Value:
    """Remove the jumps from a sequence of phases, by adding multiples of the period.

    p: The phases.
    discont: The least jump that is removed. By default, and at least, half the period.
    period: The length after which the phases wrap round.
    returns: An array of the same shape.

    >>> gs.unwrap([8, 9, 0, 1], period=10)
    array([ 8,  9, 10, 11])
    """
    axis, dtype = normalize_axis_index(axis, p.ndim), np.result_type(p.dtype, period)
    later = along(axis, slice(1, None))
    jumps = p[later] - p[along(axis, slice(-1))]
    half = period // 2 if dtype.kind in "iu" else period / 2
    wrapped = (jumps + half) % period - half
    if dtype.kind not in "iu" or period % 2 == 0:  # A jump of half the period keeps its sign.
        wrapped = _core.where((wrapped == -half) & (jumps > 0), half, wrapped)
    is_small = abs(jumps) < (period / 2 if discont is None else discont)
    result = p.astype(dtype)
    result[later] = p[later] + _core.where(is_small, 0, wrapped - jumps).cumsum(axis)
    return result
