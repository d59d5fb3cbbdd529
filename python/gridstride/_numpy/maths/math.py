"""The elementwise functions that are not ufuncs, or that have two results."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.numbers import by_parts
from ..._array.primitives import converted, is_scalar
from ..._array.value import Value
from ..._fuse.function import alias, function
from ..._fuse.outputs import BROADCASTS
from ..._fuse.parameters import (
    Elementwise,
    Maskable,
    Out,
    Role,
    Viewed,
    Weak,
    WeakElementwise,
)
from ..._inputs.metadata import NO_UNIT, SAME_UNIT
from ..._inputs.operands import in_memory
from .ufuncs import floor_divide, remainder

__all__ = [
    "angle", "around", "clip", "divmod", "fix", "frexp", "i0", "imag", "modf", "nan_to_num", "real",
    "real_if_close", "round", "sinc",
]  # fmt: skip

OutPair: TypeAlias = Annotated[tuple[Any, Any], "out"]


@function(units="divmod")
def divmod(x1: Maskable, x2: Maskable, /, *, out: OutPair = (None, None)) -> tuple[Any, Any]:
    """Compute `x1 // x2` and `x1 % x2`.

    out: A tuple of two places for the results. Either may be None.
    returns: The quotients and the remainders.

    >>> gs.divmod([7, -7], 2)
    (array([ 3, -4]), array([1, 1]))
    """
    return floor_divide(x1, x2), remainder(x1, x2)


def _as_float(x: Value, ufunc: np.ufunc) -> Value:
    return converted(x, ufunc.resolve_dtypes((x.dtype, None, None))[0])


@function(units="modf")
def modf(x: Elementwise, /, *, out: OutPair = (None, None)) -> tuple[Value, Value]:
    """Split each element into its fractional and its whole part.

    out: A tuple of two places for the results. Either may be None.
    returns: The two parts, each with the sign of `x`.

    >>> gs.modf([-2.5])
    (array([-0.5]), array([-2.]))
    """
    x = _as_float(x, np.modf)
    return _core.INTERNAL_OPS["fraction"](x), _core.trunc(x)


@function(units="frexp")
def frexp(x: Elementwise, /, *, out: OutPair = (None, None)) -> tuple[Value, Value]:
    """Split each element into a mantissa and a power of 2.

    out: A tuple of two places for the results. Either may be None.
    returns: The mantissas, from 0.5 up to 1, and the exponents.

    >>> gs.frexp([12.0])
    (array([0.75]), array([4], dtype=int32))
    """
    x = _as_float(x, np.frexp)
    return _core.INTERNAL_OPS["mantissa"](x), _core.INTERNAL_OPS["exponent"](x)


@function(units="clip", shortcut=_core.clip, out_rule=BROADCASTS)
def clip(
    a: Elementwise,
    min: WeakElementwise = None,
    max: WeakElementwise = None,
    out: Out = None,
    *,
    a_min: WeakElementwise = None,
    a_max: WeakElementwise = None,
    dtype: DTypeLike | None = None,
) -> Value:
    """Limit each element to an interval.

    min, max: The lower and the upper limit. None is no limit.
    a_min, a_max: Other names for the limits.
    returns: An array of the operands' broadcast shape.

    >>> gs.clip([1, 5, 9], 2, 7)
    array([2, 5, 7])
    """
    return _core.clip(a, min=min, max=max, a_min=a_min, a_max=a_max, dtype=dtype)


@function(units="abs")
def round(a: Elementwise, decimals: int = 0, out: Out = None) -> Value:
    """Round each element. Halves go to the even neighbour.

    decimals: How many digits to keep after the point. It may be negative.
    returns: An array of the same shape and dtype.

    >>> gs.round([0.125, 2.675], 2)
    array([0.12, 2.68])
    """
    if a.dtype.kind in "iu" and decimals >= 0:
        return _core.copy(a)
    if not decimals:
        return _core.rint(a)
    np.round(np.empty(0, a.dtype), decimals)  # which refuses what NumPy does
    scale = math.prod([10.0] * min(abs(decimals), 309))
    up, down = (_core.multiply, _core.divide) if decimals > 0 else (_core.divide, _core.multiply)
    return converted(by_parts(lambda x: down(_core.rint(up(x, scale)), scale), a), a.dtype)


around = alias("around", round)

ViewedOrMasked: TypeAlias = Annotated[Any, Role(in_memory, masks="keep")]


@function(units=None, fuses=False)
def real(val: ViewedOrMasked) -> Any:
    """Take the real part of each element.

    val: An array.
    returns: A view.

    >>> gs.real([1 + 2j])
    array([1.])
    """
    return val.real


@function(units=None, fuses=False)
def imag(val: ViewedOrMasked) -> Any:
    """Take the imaginary part of each element.

    val: An array.
    returns: A view, or read-only zeros for a real dtype.

    >>> gs.imag([1 + 2j])
    array([2.])
    """
    return val.imag


@function(units="angle")
def angle(z: Elementwise, deg: bool = False) -> Value:
    """Compute the angle of each complex number from the positive real axis.

    z: An array of complex or real numbers.
    deg: Whether to give degrees instead of radians.
    returns: Floats from -pi to pi.

    >>> gs.angle([1j, -1], deg=True)
    array([ 90., 180.])
    """
    result = _core.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return _core.multiply(result, 180 / math.pi) if deg else result


@function(units=SAME_UNIT)
def nan_to_num(
    x: Elementwise, copy: bool = True, nan: Weak = 0.0, posinf: Weak = None, neginf: Weak = None
) -> Value:
    """Replace NaN and the infinities by finite numbers.

    copy: If false, `x` itself is changed.
    nan: What replaces NaN.
    posinf, neginf: What replaces each infinity. By default, the largest finite number of its sign.
    returns: An array of the same shape and dtype.

    >>> gs.nan_to_num([np.nan, np.inf], posinf=9)
    array([0., 9.])
    """

    def finite(part: Value) -> Value:
        most = np.finfo(part.dtype).max
        result = _core.where(_core.isnan(part), nan, part)
        for default, given in ((most, posinf), (-most, neginf)):
            is_infinite = _core.equal(part, math.copysign(math.inf, default))
            result = _core.where(is_infinite, default if given is None else given, result)
        return converted(result, part.dtype)

    result = by_parts(finite, x) if x.dtype.kind in "fc" else x
    return _core.copy(result, None if copy or is_scalar(x) else x)


@function(units=NO_UNIT)
def sinc(x: Elementwise) -> Value:
    """Compute `sin(pi * x) / (pi * x)`, which is 1 at 0.

    returns: Floats of the same shape.

    >>> gs.sinc([0])
    array([1.])
    """
    radians = _core.multiply(x, math.pi)
    return _core.where(radians == 0, 1, _core.sin(radians) / radians)


@function(units="abs")
def fix(x: Elementwise, out: Out = None) -> Value:
    """Round each element towards 0.

    returns: An array of the same shape.

    >>> gs.fix([1.9, -1.9])
    array([ 1., -1.])
    """
    return _core.trunc(x)


@function(units=SAME_UNIT, fuses=False)
def real_if_close(a: Viewed, tol: float = 100) -> Value:
    """Drop the imaginary parts if they are all negligible.

    tol: The size below which they are. Above 1, it counts in units of the dtype's precision.
    returns: A view of the real parts, or else `a`.

    >>> gs.real_if_close([1 + 1e-15j])
    array([1.])
    """
    if a.dtype.kind != "c":
        return a
    limit = tol * np.finfo(a.dtype).eps if tol > 1 else tol
    return a.real if _core.all(_core.abs(a.imag) < limit) else a


def horner(coefficients: Iterable[Any], x: Value) -> Value:
    """Evaluate a polynomial, whose highest coefficient comes first."""
    result = _core.where(False, x, False)
    for coefficient in coefficients:
        result = result * x + coefficient
    return result


# Up to this argument I0 is its power series, and from there on its asymptotic one. With so many
# terms, each is exact to float64's precision.
_I0_BORDER, _I0_POWERS, _I0_INVERSE_POWERS = 20, 36, 22


@function(units=NO_UNIT, keeps_0d=True)
def i0(x: Elementwise) -> Value:
    """Compute the modified Bessel function of the first kind and of order 0.

    returns: Floats of the same shape.

    >>> gs.i0([0, 1])
    array([1.        , 1.26606588])
    """
    if x.dtype.kind == "c":
        raise TypeError("i0 not supported for complex values")
    size = abs(converted(x, float))
    near = [1 / math.factorial(k) ** 2 for k in range(_I0_POWERS)]
    far = [math.comb(2 * k, k) ** 2 * math.factorial(k) / 32**k for k in range(_I0_INVERSE_POWERS)]
    result = _core.where(
        size <= _I0_BORDER,
        horner(reversed(near), size * size / 4),
        horner(reversed(far), 1 / size) * _core.exp(size) / _core.sqrt(2 * math.pi * size),
    )
    return result.astype(x.dtype if x.dtype.kind == "f" else float)
