"""Norms."""

import math
from typing import Any, Unpack

from numpy.lib.array_utils import normalize_axis_tuple

from . import _core
from ._composite import composite
from ._masked import Masked, with_mask
from ._types import Launch, Operand

__all__ = ["norm", "vector_norm"]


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
    if len(axes) == 2 and ord not in (None, "fro", "f"):
        raise TypeError(f"of matrices only the Frobenius norm is implemented, not ord={ord!r}")
    is_euclidean = ord is None or len(axes) == 2
    return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if is_euclidean else ord)


@composite("std", masked="x")
def vector_norm(
    x: Operand,
    /,
    *,
    axis: Any = None,
    keepdims: bool = False,
    ord: Any = 2,
    **launch: Unpack[Launch],
) -> Any:
    """Any norm of the vectors that the elements along some axes make; by default along all.

    >>> gs.linalg.vector_norm([[1, 2], [3, -4]], ord=1)
    np.float64(10.0)
    """
    x = x if x.dtype.kind in "fc" else _core._copy(x, dtype=float)
    if isinstance(x, Masked):  # whose masked values are replaced by one that changes no norm
        others = x.filled(0 if isinstance(ord, str) or ord >= 0 else math.inf)
        norms = vector_norm(others, axis=axis, keepdims=keepdims, ord=ord)
        return with_mask(norms, x.count(axis, keepdims) == 0, x)
    dtype = x.real.dtype
    if ord == 2:
        # In float64, squares of narrower floats neither overflow nor vanish.
        parts = (x.real, x.imag) if x.dtype.kind == "c" else (x,)
        squares = [_core.square(part, dtype=float) for part in parts]
        total = _core.sum(sum(squares[1:], squares[0]), axis, keepdims=keepdims)
        return _core._copy(_core.sqrt(total), dtype=dtype)
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order '{ord}' for vectors")
    size = _core.abs(x)
    if ord == math.inf:
        return _core.max(size, axis, keepdims=keepdims, initial=0)
    if ord == -math.inf:
        return _core.min(size, axis, keepdims=keepdims)
    total = _core.sum(
        _core.power(size, float(ord)) if ord else size != 0, axis, dtype, None, keepdims
    )
    return _core.power(total, 1 / float(ord)) if ord else total
