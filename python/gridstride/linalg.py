"""Norms."""

import math
from typing import Any, Unpack

from numpy.lib.array_utils import normalize_axis_tuple

from . import _core
from ._composite import composite
from ._types import Launch, Operand

__all__ = ["norm"]


@composite("std", masked="x")
def norm(
    x: Operand,
    ord: float | str | None = None,
    axis: Any = None,
    keepdims: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """Any norm of vectors along one axis, or the Frobenius norm of matrices along two.

    >>> gs.linalg.norm([[3, 4], [5, 12]], axis=1)
    array([ 5., 13.])
    """
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    if len(axes) not in (1, 2) and (axis is not None or ord is not None):
        raise ValueError("Improper number of dimensions to norm.")
    x = x if x.dtype.kind in "fc" else _core._copy(x, dtype=float)
    dtype = x.real.dtype
    if ord is None or ord in ((2,) if len(axes) == 1 else ("fro", "f")):
        # In float64, squares of narrower floats neither overflow nor vanish.
        parts = (x.real, x.imag) if x.dtype.kind == "c" else (x,)
        squares = [_core.square(part, dtype=float) for part in parts]
        total = _core.sum(sum(squares[1:], squares[0]), axes, keepdims=keepdims)
        return _core._copy(_core.sqrt(total), dtype=dtype)
    if len(axes) == 2:
        raise TypeError(f"of matrices only the Frobenius norm is implemented, not ord={ord!r}")
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order '{ord}' for vectors")
    size = _core.abs(x)
    if ord == math.inf:
        return _core.max(size, axes, keepdims=keepdims, initial=0)
    if ord == -math.inf:
        return _core.min(size, axes, keepdims=keepdims)
    total = _core.sum(
        _core.power(size, float(ord)) if ord else size != 0, axes, dtype, None, keepdims
    )
    return _core.power(total, 1 / float(ord)) if ord else total
