"""Truth tests, and comparisons of whole arrays."""

import numpy as np

from ... import _core
from ..._algorithms.numbers import either_mask, fill_gaps
from ..._algorithms.reducing import Reduction
from ..._array.allocation import in_c_order
from ..._array.primitives import converted
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.parameters import (
    Elementwise,
    Mask,
    Operand,
    Out,
    SkipNa,
    Weak,
    WeakElementwise,
    Where,
)
from ..._inputs.metadata import SAME_UNIT, NanRule
from ..._runtime.types import Axes
from ..summaries.reductions import reduction

__all__ = [
    "all", "allclose", "any", "array_equal", "array_equiv", "isclose", "iscomplex", "isneginf",
    "isposinf", "isreal",
]  # fmt: skip


@reduction("any")
def any(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Where = None,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Test whether any element is true.

    returns: Booleans, as a scalar if no axes are left.

    >>> gs.any([0, 2])
    np.True_
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.combine("logical_or")


@reduction("all")
def all(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Where = None,
    a_mask: Mask = None,
    skipna: SkipNa = NanRule.SPREAD,
) -> WithGaps:
    """Test whether every element is true.

    returns: Booleans, as a scalar if no axes are left.

    >>> gs.all([0, 2])
    np.False_
    """
    elements = Reduction(a, axis, keepdims, where, a_mask, skipna is not NanRule.SPREAD)
    return elements.combine("logical_and")


@function(units="isclose")
def isclose(
    a: WeakElementwise,
    b: WeakElementwise,
    rtol: Weak = 1e-5,
    atol: Weak = 1e-8,
    equal_nan: bool = False,
) -> Value:
    """Test whether `abs(a - b) <= atol + rtol * abs(b)`, for each element.

    a, b: The arrays or numbers to compare.
    rtol, atol: The relative and the absolute tolerance.
    equal_nan: Whether NaN counts as close to NaN.
    returns: Booleans.

    >>> gs.isclose([1.0, 1.0], [1.000001, 1.1])
    array([ True, False])
    """
    if hasattr(b, "dtype"):
        b = converted(b, np.result_type(b.dtype, 1.0))
        allowed = _core.add(atol, _core.multiply(rtol, _core.abs(b)))
    else:  # Python's numbers stay weak
        b = b * 1.0
        allowed = atol + rtol * abs(b)
    is_near = _core.less_equal(_core.abs(_core.subtract(a, b)), allowed)
    result = (is_near & _core.isfinite(b)) | _core.equal(a, b)
    return result | (_core.isnan(a) & _core.isnan(b)) if equal_nan else result


@function(units="isclose")
def allclose(
    a: Weak,
    b: Weak,
    rtol: Weak = 1e-5,
    atol: Weak = 1e-8,
    equal_nan: bool = False,
    *,
    a_mask: Mask = None,
    b_mask: Mask = None,
) -> bool:
    """Test whether `isclose` holds for every element.

    a, b: The arrays or numbers to compare.
    rtol, atol: The relative and the absolute tolerance.
    equal_nan: Whether NaN counts as close to NaN.
    returns: A bool.

    >>> gs.allclose([1e10, 1e-9], [1.000001e10, 0])
    True
    """
    are_close = isclose(a, b, rtol, atol, equal_nan)
    return bool(_core.all(fill_gaps(are_close, either_mask(a_mask, b_mask), True)))


@function(units=SAME_UNIT)
def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Test whether two arrays have the same shape and elements.

    a1, a2: The arrays to compare.
    equal_nan: Whether NaN counts as equal to NaN.
    returns: A bool.

    >>> gs.array_equal([1, 2], [1.0, 2.0])
    True
    """
    if a1.shape != a2.shape:
        return False
    both_nan = equal_nan and _core.isnan(a1) & _core.isnan(a2)
    return bool(_core.all(_core.equal(a1, a2) | both_nan))


@function(units=SAME_UNIT)
def array_equiv(a1: Operand, a2: Operand) -> bool:
    """Test whether two arrays broadcast together, and then have equal elements.

    a1, a2: The arrays to compare.
    returns: A Python bool.

    >>> gs.array_equiv([1, 2], [[1, 2], [1, 2]])
    True
    """
    try:
        np.broadcast_shapes(a1.shape, a2.shape)
    except ValueError:
        return False
    return bool(_core.all(_core.equal(a1, a2)))


@function(units="isinf")
def isposinf(x: Elementwise, out: Out = None) -> Value:
    """Test whether each real element is plus infinity.

    returns: Booleans of the same shape.

    >>> gs.isposinf([np.inf, -np.inf])
    array([ True, False])
    """
    return _core.isinf(x) & ~_core.signbit(x)


@function(units="isinf")
def isneginf(x: Elementwise, out: Out = None) -> Value:
    """Test whether each real element is minus infinity.

    returns: Booleans of the same shape.

    >>> gs.isneginf([np.inf, -np.inf])
    array([False,  True])
    """
    return _core.isinf(x) & _core.signbit(x)


@function(units="isinf")
def iscomplex(x: Elementwise) -> Value:
    """Test whether each element has an imaginary part other than 0.

    returns: Booleans of the same shape.

    >>> gs.iscomplex([1 + 0j, 1j])
    array([False,  True])
    """
    return x.imag != 0 if x.dtype.kind == "c" else in_c_order(_core.logical_and(x, False))


@function(units="isinf")
def isreal(x: Elementwise) -> Value:
    """Test whether each element has the imaginary part 0.

    returns: Booleans of the same shape.

    >>> gs.isreal([1 + 0j, 1j])
    array([ True, False])
    """
    return x.imag == 0 if x.dtype.kind == "c" else _core.logical_or(x, True)
