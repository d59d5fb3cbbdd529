"""Calculus and filters on sampled functions."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _core, _tables, _views
from ._composite import composite
from ._moving import diff
from ._padding import pad
from ._placement import at_least, new_like, order_of
from ._shards import along
from ._slabs import settle
from ._types import Axes, Launch, Operand, Weak
from .lib.stride_tricks import sliding_window_view

__all__ = ["convolve", "correlate", "gradient", "polyval", "sinc", "trapezoid"]


def _slope(y: Any, steps: tuple[Any, Any], at: int) -> Any:
    """The slope of the parabola through three samples, at one of them, as a weighted sum."""
    first, second = steps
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


def _derivative(f: Any, spacing: Any, axis: int, edge_order: int) -> Any:
    if f.shape[axis] <= edge_order:
        raise ValueError(f"a gradient needs {edge_order + 1} elements along each axis")
    result = new_like(f, f.shape, f.dtype, order_of(f))
    y, out = f.swapaxes(0, axis), result.swapaxes(0, axis)
    if np.ndim(spacing):
        if spacing.shape != y.shape[:1]:
            raise ValueError("coordinates must be a vector as long as their axis")
        h = diff(spacing.astype(np.result_type(spacing.dtype, 1.0)))[(..., *[None] * (f.ndim - 1))]
        # With even steps the middle sample has no weight, and must play no part even if it is NaN.
        out[1:-1] = _core._where(
            _core.all(h == h[:1]),
            (y[2:] - y[:-2]) / (2.0 * h[1:]),
            _slope((y[:-2], y[1:-1], y[2:]), (h[:-1], h[1:]), 1),
        )
    else:
        h = [spacing] * 2
        out[1:-1] = (y[2:] - y[:-2]) / (2.0 * spacing)
    if edge_order == 1:
        out[0], out[-1] = (y[1] - y[0]) / h[0], (y[-1] - y[-2]) / h[-1]
    else:
        out[0], out[-1] = _slope(y[:3], (h[0], h[1]), 0), _slope(y[-3:], (h[-2], h[-1]), 2)
    return result


@composite("outer")
def gradient(
    f: Operand, *varargs: Weak, axis: Axes = None, edge_order: int = 1, **launch: Unpack[Launch]
) -> Any:
    """The derivative along each axis, by central differences, for given spacings or coordinates.

    >>> gs.gradient([1, 4, 9, 16])
    array([3., 4., 6., 7.])
    """
    axes = normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)  # type: ignore[arg-type]
    spacings = varargs or (1.0,)
    spacings *= len(axes) if len(spacings) == 1 and not np.ndim(spacings[0]) else 1
    if len(spacings) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order not in (1, 2):
        raise ValueError("edge_order must be 1 or 2")
    f = f if f.dtype.kind in "fc" else f.astype(float)
    found = tuple(_derivative(f, h, a, edge_order) for h, a in zip(spacings, axes, strict=True))
    return found[0] if len(found) == 1 else found


@composite("outer")
def trapezoid(
    y: Operand, x: Operand = None, dx: Weak = 1.0, axis: int = -1, **launch: Unpack[Launch]
) -> Any:
    """The integral along an axis, by the trapezoidal rule.

    >>> gs.trapezoid([1, 2, 3])
    np.float64(4.0)
    """
    (at,) = normalize_axis_tuple(axis, y.ndim)
    if x is not None:
        dx = diff(x, axis=axis) if x.ndim > 1 else diff(x)[(..., *[None] * (y.ndim - 1 - at))]
    return _core.sum(dx * (y[along(at, slice(1, None))] + y[along(at, slice(-1))]) / 2.0, axis)


def _sliding_products(a: Any, v: Any, mode: str, is_reversed: bool = False) -> Any:
    """Of `v` with each window of `a`, which is no shorter. `is_reversed` moves the centre."""
    if a.ndim != 1 or v.ndim != 1 or not v.size:
        raise ValueError(f"both operands must be vectors with elements, not {a.shape}, {v.shape}")
    m = len(v)
    centre = (m - is_reversed) // 2
    widths = {"full": (m - 1, m - 1), "same": (centre, m - 1 - centre), "valid": (0, 0)}
    if mode not in widths:
        raise ValueError(f"mode must be 'valid', 'same' or 'full', not {mode!r}")
    if mode == "valid":
        return sliding_window_view(a, m) @ v
    before, after = widths[mode]
    windows = sliding_window_view(pad(a, (before, after)), m)
    settle(is_finite := _core.all(_core.isfinite(v)), are_summaries=True)
    if is_finite:
        return windows @ v
    # The padding stands for no element, and times an infinity it would give NaN.
    at = _tables.positions([len(windows), 1]) + _tables.positions([m]) - before
    return _core._dot(windows, _core._where((at >= 0) & (at < len(a)), v, 0))


@composite("outer")
def convolve(a: Operand, v: Operand, mode: str = "full", **launch: Unpack[Launch]) -> Any:
    """The convolution of two vectors, summed directly.

    >>> gs.convolve([1, 2, 3], [1, 10])
    array([ 1, 12, 23, 30])
    """
    a, v = (at_least(1, x) for x in ((a, v) if a.size >= v.size else (v, a)))
    return _sliding_products(a, _views.flip(v), mode)


@composite("outer")
def correlate(a: Operand, v: Operand, mode: str = "valid", **launch: Unpack[Launch]) -> Any:
    """The cross-correlation of two vectors, summed directly.

    >>> gs.correlate([1, 2, 3], [1, 10])
    array([21, 32])
    """
    if a.size >= v.size:
        return _sliding_products(a, v.conj(), mode)
    return _sliding_products(_views.flip(v).conj(), _views.flip(a), mode, is_reversed=True)


@composite("exp", each="x")
def polyval(p: Operand, x: Operand, **launch: Unpack[Launch]) -> Any:
    """A polynomial's values, by Horner's rule. The highest power's coefficient comes first.

    >>> gs.polyval([1, 0, 1], [2, 3])
    array([ 5, 10])
    """
    result = _core._where(False, x, False)
    for coefficient in p:
        result = result * x + coefficient
    return result


@composite("exp", each="x")
def sinc(x: Operand, **launch: Unpack[Launch]) -> Any:
    """`sin(pi * x) / (pi * x)`, and 1 at 0.

    >>> gs.sinc([0])
    array([1.])
    """
    angle = _core.multiply(x, math.pi)
    return _core._where(angle == 0, 1, _core.sin(angle) / angle)
