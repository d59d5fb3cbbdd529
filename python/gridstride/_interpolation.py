"""interp."""

from typing import Any, Unpack

import numpy as np

from . import _core, _tables
from ._array import Array
from ._composite import composite
from ._elementwise import from_parts
from ._types import Launch, Operand, Weak

__all__ = ["interp"]


def _periodic(xp: Any, fp: Any, period: float) -> tuple[Any, Any]:
    """The points of one period in order, and one more at each end."""
    if isinstance(xp, Array):
        raise TypeError("with a period, xp must be sorted on the host: pass gs.gather(xp)")
    points = np.asarray(xp % period)
    order = np.argsort(points)
    order = np.concatenate([order[-1:], order, order[:1]])
    shifts = np.pad([0.0] * len(points), 1, constant_values=(-period, period))
    return points[order] + shifts, fp[order]


@composite("interp", each="x", in_c_order=True)
def interp(
    x: Operand,
    xp: Operand,
    fp: Operand,
    left: Weak = None,
    right: Weak = None,
    period: float | None = None,
    **launch: Unpack[Launch],
) -> Any:
    """The piecewise linear function through the points `xp`, `fp`, at `x`. `xp` must ascend.

    >>> gs.interp([0.5, 3], [0, 1], [10, 20])
    array([15., 20.])
    """
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    if "c" in (x.dtype.kind, xp.dtype.kind):
        raise TypeError("x and xp must be real")
    if fp.dtype.kind == "c":
        ends = [
            [end if end is None else getattr(end, part) for end in (left, right)]
            for part in ("real", "imag")
        ]
        real, imag = (
            interp(x, xp, f, before, after, period)
            for f, (before, after) in zip((fp.real, fp.imag), ends, strict=True)
        )
        return from_parts(real, imag)
    x, xp, fp = (_core._copy(each, dtype=float) for each in (x, xp, fp))
    if period is not None:
        if not period:
            raise ValueError("period must be a non-zero value")
        x, (xp, fp), left, right = x % abs(period), _periodic(xp, fp, abs(period)), None, None
    count = _tables.count_up_to(xp, x)
    before = _core.maximum(count - 1, 0)  # a lookup past the end gives the last element
    x0, y0, x1, y1 = (_core._lookup(table, at) for at in (before, count) for table in (xp, fp))
    slope = _core.divide(y1 - y0, x1 - x0)
    # Beside an infinity one way of computing it may give a number where another does not.
    y = slope * (x - x0) + y0
    y = _core._where(_core.isnan(y), slope * (x - x1) + y1, y)
    y = _core._where(_core.isnan(y) & (y0 == y1) | (x == x0), y0, y)
    y = _core._where(x < xp[0, ...], fp[0, ...] if left is None else left, y)
    y = _core._where(x > xp[-1, ...], fp[-1, ...] if right is None else right, y)
    return _core._where(_core.isnan(x), x, y) if len(xp) > 1 else y
