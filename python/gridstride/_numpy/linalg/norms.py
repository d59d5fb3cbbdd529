"""Norms of vectors and matrices, and condition numbers."""

import math

from numpy.linalg import LinAlgError

from ... import _core
from ..._algorithms.numbers import fill_gaps
from ..._algorithms.reducing import Reduction
from ..._array.layout import kept_shape, move_axes, reduced_axes
from ..._array.primitives import converted, iota
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.gaps import WithGaps, refuse_gaps
from ..._fuse.parameters import Mask, Operand
from ..._inputs.metadata import ANY_UNIT
from ..._runtime.types import Axes
from .checks import as_result, check_matrices, check_square, linalg_function, result_dtype
from .decompositions import svdvals
from .solving import inv, slogdet

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]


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


def _matrix_norm(x: Value, axes: tuple[int, ...], ord: float | str) -> Value:
    """Compute any norm but Frobenius's. Each is a norm of a vector, of sums or singular values."""
    matrices = move_axes(x if x.dtype.kind in "fc" else converted(x, float), axes, (-2, -1))
    if ord in (2, -2, "nuc"):
        sizes = svdvals(matrices)
    elif ord in (1, -1, math.inf, -math.inf):
        sizes = _core.sum(abs(matrices), -2 if ord in (1, -1) else -1)
    else:
        raise ValueError("Invalid norm order for matrices.")
    return _dense_norm(
        sizes, -1, False, 1 if isinstance(ord, str) else math.copysign(math.inf, ord)
    )


@linalg_function("std")
def norm(
    x: Operand,
    ord: float | str | None = None,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    x_mask: Mask = None,
) -> WithGaps:
    """Compute the norms of vectors or of matrices.

    ord: For vectors, the power of the norm, which may be 0 or infinite. By default 2. For matrices,
        as for `matrix_norm`.
    axis: One axis for vectors, or two for matrices. By default all.
    returns: The norms, as a scalar if no axes are left.
    masks: Masked values are left out, but for matrices only of the Frobenius norm.

    >>> gs.linalg.norm([[3, 4], [5, 12]], axis=1)
    array([ 5., 13.])
    """
    axes = reduced_axes(axis, x.ndim)
    if len(axes) not in (1, 2) and (axis is not None or ord is not None):
        raise ValueError("Improper number of dimensions to norm.")
    if len(axes) == 2 and ord not in (None, "fro", "f"):
        if x_mask is not None:
            refuse_gaps(x, x_mask)
        norms = _matrix_norm(x, axes, ord or 0)
        return WithGaps(reshape_result(norms, kept_shape(x, axes)) if keepdims else norms, None)
    return _norm(x, x_mask, axes, keepdims, 2 if ord is None or len(axes) == 2 else ord)


@linalg_function("std")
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


@linalg_function("std")
def matrix_norm(x: Operand, /, *, keepdims: bool = False, ord: float | str = "fro") -> Value:
    """Compute the norm of each matrix in a stack.

    ord: 'fro' for the root of the sum of squares, or 'nuc' for the sum of the singular values. 2 is
        the largest singular value, 1 the largest sum of sizes in a column, and inf that in a row.
        Their negatives give the least.
    returns: The norms, as a scalar for one matrix.

    >>> gs.linalg.matrix_norm([[1, 2], [3, -4]], ord=1)
    np.float64(6.0)
    """
    result: Value = norm(x, ord, (-2, -1), keepdims)
    return result


@linalg_function(ANY_UNIT)
def cond(x: Operand, p: float | str | None = None) -> Value:
    """Compute the condition numbers of matrices.

    x: A matrix, or a stack of them.
    p: The norm, as for `matrix_norm`. By default 2.
    returns: The norm of each matrix times that of its inverse, which is inf if it has none.

    >>> gs.linalg.cond([[1, 0], [0, 4]])
    np.float64(4.0)
    """
    check_matrices(x)
    if not x.shape[-1] * x.shape[-2]:
        raise LinAlgError("cond is not defined on empty arrays")
    if p in (None, 2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        check_square(x)
        is_singular, side = slogdet(x).sign == 0, x.shape[-1]
        inverse = inv(_core.where(is_singular[..., None, None], iota([side, 1]) == iota([side]), x))
        ratio = _core.where(
            is_singular, math.nan, matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p)
        )
    has_nan = _core.any(_core.isnan(x), (-2, -1))
    return as_result(_core.where(_core.isnan(ratio) & ~has_nan, math.inf, ratio), result_dtype(x))
