"""Running sums and products."""

from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.joining import join_along
from ..._algorithms.scans import accumulated
from ..._array.allocation import new_like
from ..._array.layout import kept_shape, with_leading_axes
from ..._array.primitives import filled
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.outputs import ANY_DTYPE
from ..._fuse.parameters import Mask, Operand, Out, SkipNa
from ..._inputs.metadata import NanRule

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "nancumprod", "nancumsum"]


def _scanned(
    op: _core.Op,
    a: Value,
    mask: Value | None,
    axis: int | None,
    dtype: DTypeLike | None,
    out: Value | None,
    skipna: NanRule,
) -> WithGaps:
    """As in np.ma, a masked element adds nothing, and stays masked."""
    if mask is None:
        return WithGaps(accumulated(op, a, axis, dtype, out, skipna), None)
    result = accumulated(op, _core.where(mask, op is _core.multiply, a), axis, dtype, None, skipna)
    return WithGaps(result, mask.reshape(result.shape))


@function(units="sum", out_rule=ANY_DTYPE)
def cumsum(
    a: Operand,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    *,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Compute the sum of each element and all before it.

    axis: The axis to work along. By default the array is flattened.
    returns: An array with an element for each of `a`.
    differs: Floats are combined in another order.

    >>> gs.cumsum([1, 2, 3])
    array([1, 3, 6])
    """
    return _scanned(_core.add, a, a_mask, axis, dtype, out, skipna)


@function(units="prod", out_rule=ANY_DTYPE)
def cumprod(
    a: Operand,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    *,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Compute the product of each element and all before it.

    axis: The axis to work along. By default the array is flattened.
    returns: An array with an element for each of `a`.
    differs: Floats are combined in another order.

    >>> gs.cumprod([2, 3, 4])
    array([ 2,  6, 24])
    """
    return _scanned(_core.multiply, a, a_mask, axis, dtype, out, skipna)


@function(units="sum", out_rule=ANY_DTYPE)
def nancumsum(
    a: Operand,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Compute the sum of each element and all before it, taking NaN as zero.

    axis: The axis to work along. By default the array is flattened.
    returns: An array with an element for each of `a`.
    differs: Floats are combined in another order.

    >>> gs.nancumsum([1, np.nan, 3])
    array([1., 1., 4.])
    """
    return _scanned(_core.add, a, a_mask, axis, dtype, out, NanRule.SKIP)


@function(units="prod", out_rule=ANY_DTYPE)
def nancumprod(
    a: Operand,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    *,
    a_mask: Mask = None,
) -> WithGaps:
    """Compute the product of each element and all before it, taking NaN as one.

    axis: The axis to work along. By default the array is flattened.
    returns: An array with an element for each of `a`.
    differs: Floats are combined in another order.

    >>> gs.nancumprod([2, np.nan, 3])
    array([2., 2., 6.])
    """
    return _scanned(_core.multiply, a, a_mask, axis, dtype, out, NanRule.SKIP)


def _terms(x: Value, axis: int | None, initial: bool | None) -> Value:
    """Return what is scanned: `x`, after a first element if there is an `initial`."""
    if axis is None and x.ndim > 1:
        raise ValueError("For arrays which have more than one dimension, axis is required.")
    if initial is None:
        return x
    x = with_leading_axes(x, 1)
    axis = normalize_axis_index(axis or 0, x.ndim)
    return join_along([filled(new_like(x, kept_shape(x, [axis]), x.dtype), initial), x], axis)


@function(units="sum", out_rule=ANY_DTYPE)
def cumulative_sum(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> Value:
    """Compute the sum of each element and all before it, as the array API names it.

    axis: The axis to work along. Only a vector may leave it out.
    include_initial: Whether each line begins with the sum of no elements.
    returns: An array of the same shape, or longer by one along the axis.
    differs: Floats are combined in another order.

    >>> gs.cumulative_sum([1, 2], include_initial=True)
    array([0, 1, 3])
    """
    terms = _terms(x, axis, False if include_initial else None)
    return accumulated(_core.add, terms, axis, dtype, out)


@function(units="prod", out_rule=ANY_DTYPE)
def cumulative_prod(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> Value:
    """Compute the product of each element and all before it, as the array API names it.

    axis: The axis to work along. Only a vector may leave it out.
    include_initial: Whether each line begins with the product of no elements.
    returns: An array of the same shape, or longer by one along the axis.
    differs: Floats are combined in another order.

    >>> gs.cumulative_prod([2, 3], include_initial=True)
    array([1, 2, 6])
    """
    terms = _terms(x, axis, True if include_initial else None)
    return accumulated(_core.multiply, terms, axis, dtype, out)
