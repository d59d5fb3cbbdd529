"""Norms."""

import math

from . import _core
from ._algorithms.numbers import fill_gaps
from ._algorithms.reducing import Reduction
from ._array.layout import reduced_axes
from ._array.primitives import converted
from ._array.value import Value
from ._fuse.function import function
from ._fuse.gaps import WithGaps
from ._fuse.parameters import Mask, Operand
from ._runtime.types import Axes

__all__ = ["norm", "vector_norm"]


def _euclidean_norm(x: Value, axis: Axes, keepdims: bool) -> Value:
    # In float64, the squares of narrower floats neither overflow nor vanish.
    squares = _core.square(x.real if x.dtype.kind == "c" else x, dtype=float)
    if x.dtype.kind == "c":
        squares = squares + _core.square(x.imag, dtype=float)
    return converted(_core.sqrt(_core.sum(squares, axis, keepdims=keepdims)), x.real.dtype)


def _dense_norm(x: Value, axis: Axes, keepdims: bool, ord: float) -> Value:
    if ord == 2:
        return _euclidean_norm(x, axis, keepdims)
    sizes = _core.abs(x)
    if ord == math.inf:
        return Reduction(sizes, axis, keepdims).combine("maximum", initial=0).data
    if ord == -math.inf:
        return _core.min(sizes, axis, keepdims=keepdims)
    terms = _core.power(sizes, float(ord)) if ord else sizes != 0
    total = _core.sum(terms, axis, sizes.dtype, keepdims=keepdims)
    return _core.power(total, 1 / float(ord)) if ord else total


def _norm(x: Value, mask: Value | None, axis: Axes, keepdims: bool, ord: float | str) -> WithGaps:
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order '{ord}' for vectors")
    x = x if x.dtype.kind in "fc" else converted(x, float)
    if mask is None:
        return WithGaps(_dense_norm(x, axis, keepdims, ord), None)
    harmless = 0 if ord >= 0 else math.inf  # which changes no norm
    norms = _dense_norm(fill_gaps(x, mask, harmless), axis, keepdims, ord)
    return WithGaps(norms, Reduction(x, axis, keepdims, mask=mask).count_valid() == 0)


@function(units="std", name="linalg.norm")
def norm(
    x: Operand,
    ord: float | str | None = None,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    x_mask: Mask = None,
) -> WithGaps:
    """Compute the norms of vectors or of matrices.

    ord: The power of the norm, which may be 0 or infinite. By default 2, and for matrices 'fro'.
    axis: One axis for vectors, or two for matrices. By default all.
    returns: The norms, as a scalar if no axes are left.
    differs: For matrices it has only the Frobenius norm.

    >>> gs.linalg.norm([[3, 4], [5, 12]], axis=1)
    array([ 5., 13.])
    """
    axes = reduced_axes(axis, x.ndim)
    if len(axes) not in (1, 2) and (axis is not None or ord is not None):
        raise ValueError("Improper number of dimensions to norm.")
    if len(axes) == 2 and ord not in (None, "fro", "f"):
        raise TypeError(f"of matrices only the Frobenius norm is implemented, not ord={ord!r}")
    return _norm(x, x_mask, axes, keepdims, 2 if ord is None or len(axes) == 2 else ord)


@function(units="std", name="linalg.vector_norm")
def vector_norm(
    x: Operand,
    /,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    ord: float = 2,
    x_mask: Mask = None,
) -> WithGaps:
    """Compute the norms of the vectors that the elements along some axes make.

    axis: The axis or axes of each vector. By default all.
    ord: The power of the norm, which may be 0 or infinite.
    returns: The norms, as a scalar if no axes are left.

    >>> gs.linalg.vector_norm([[1, 2], [3, -4]], ord=1)
    np.float64(10.0)
    """
    return _norm(x, x_mask, axis, keepdims, ord)
