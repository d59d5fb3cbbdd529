"""The elementwise functions that are several of the engine's, or another name for one."""

import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from . import _core, _dispatch
from ._composite import check_fits, check_meaning, composite, deliver, explains, fused
from ._masked import Masked, data_of
from ._operands import as_maskable, as_operand, as_target, in_memory
from ._types import Launch, Operand, Out, Weak

__all__ = [
    "absolute", "acos", "acosh", "allclose", "angle", "around", "array_equal", "asin", "asinh",
    "atan", "atan2", "atanh", "bitwise_invert", "bitwise_left_shift", "bitwise_not",
    "bitwise_right_shift", "conjugate", "deg2rad", "divmod", "frexp", "imag", "isclose", "mod",
    "modf", "nan_to_num", "pow", "rad2deg", "real", "round", "true_divide",
]  # fmt: skip

absolute, conjugate, true_divide = _core.abs, _core.conj, _core.divide
mod, pow, deg2rad, rad2deg = _core.remainder, _core.power, _core.radians, _core.degrees
asin, acos, atan, atan2 = _core.arcsin, _core.arccos, _core.arctan, _core.arctan2
asinh, acosh, atanh = _core.arcsinh, _core.arccosh, _core.arctanh
bitwise_not = bitwise_invert = _core.invert
bitwise_left_shift, bitwise_right_shift = _core.left_shift, _core.right_shift


def _pair(
    name: str, function: Callable[..., Any], given: list[Any], outs: Any, launch: Launch
) -> tuple[Any, Any]:
    """A ufunc with two results, either of which may have an out."""
    if not isinstance(outs, tuple) or len(outs) != 2:
        raise TypeError(f"the out of {name}() must be a tuple of two")
    check_meaning(name, given)

    def run(first: Any, second: Any, *operands: Any) -> list[Any]:
        results = function(*operands)
        pairs = zip(results, (first, second), strict=True)
        given = [
            (x if isinstance(out, Masked) else as_operand(x), out)
            for x, out in pairs
            if out is not None
        ]
        for result, out in given:
            check_fits(result, out, name)
        for result, out in given:
            deliver(result, out, name)
        return [x if out is None else None for x, out in zip(results, outs, strict=True)]

    operands = [
        as_maskable(x if len(given) > 1 or not np.isscalar(x) else np.array(x)) for x in given
    ]
    results = fused(run, *(x if x is None else as_target(x) for x in outs), *operands, **launch)
    first, second = (
        x if out is None else out for x, out in zip(results or outs, outs, strict=True)
    )
    return first, second


@_dispatch.serves_numpy
@explains
def divmod(x1: Any, x2: Any, /, *, out: Any = (None, None), **launch: Unpack[Launch]) -> Any:
    """`x1 // x2` and `x1 % x2`.

    >>> gs.divmod([7, -7], 2)
    (array([ 3, -4]), array([1, 1]))
    """
    both = (_core.floor_divide, _core.remainder)
    return _pair("divmod", lambda a, b: [f(a, b) for f in both], [x1, x2], out, launch)


def _parts(name: str, steps: list[Any], x: Any, out: Any, launch: Launch) -> tuple[Any, Any]:
    def parts(x: Any) -> list[Any]:
        x = _core._copy(x, dtype=getattr(np, name).resolve_dtypes((x.dtype, None, None))[0])
        return [step(x) for step in steps]

    return _pair(name, parts, [x], out, launch)


@_dispatch.serves_numpy
@explains
def modf(x: Any, /, *, out: Any = (None, None), **launch: Unpack[Launch]) -> Any:
    """The fractional and the whole part, each with the sign of `x`.

    >>> gs.modf([-2.5])
    (array([-0.5]), array([-2.]))
    """
    return _parts("modf", [_core._steps["fraction"], _core.trunc], x, out, launch)


@_dispatch.serves_numpy
@explains
def frexp(x: Any, /, *, out: Any = (None, None), **launch: Unpack[Launch]) -> Any:
    """The mantissa, from 0.5 up to 1, and the exponent of 2.

    >>> gs.frexp([12.0])
    (array([0.75]), array([4], dtype=int32))
    """
    return _parts("frexp", [_core._steps["mantissa"], _core._steps["exponent"]], x, out, launch)


def without_nan(a: Any, other: float) -> Any:
    return _core._where(_core.isnan(a), a.dtype.type(other), a) if a.dtype.kind in "fc" else a


def from_parts(real: Any, imag: Any) -> Any:
    result = _core._copy(real, dtype=np.result_type(real.dtype, np.complex64))
    if isinstance(result, np.generic):
        return result.dtype.type(complex(real, imag))
    result = result[...]  # which is no scalar, and so can be written
    result.imag[...] = imag
    return result


def _by_parts(function: Callable[[Any], Any], x: Any) -> Any:
    """A real function of a number, or of each part of a complex one."""
    if x.dtype.kind != "c":
        return function(x)
    return from_parts(function(x.real), function(x.imag))


@composite("abs", each="a")
def round(a: Operand, decimals: int = 0, out: Out = None, **launch: Unpack[Launch]) -> Any:
    """Round to so many decimals, halves to even.

    >>> gs.round([0.125, 2.675], 2)
    array([0.12, 2.68])
    """
    if a.dtype.kind in "iu" and decimals >= 0:
        return _core._copy(a)
    if not decimals:
        return _core.rint(a)
    np.round(np.empty(0, a.dtype), decimals)  # refuses what NumPy does
    scale = math.prod([10.0] * min(abs(decimals), 309))
    up, down = (_core.multiply, _core.divide)[:: 1 if decimals > 0 else -1]
    return _core._copy(_by_parts(lambda x: down(_core.rint(up(x, scale)), scale), a), dtype=a.dtype)


around = _dispatch.FUNCTIONS["around"] = round


@_dispatch.serves_numpy
def real(val: Any) -> Any:
    """A view of the real parts.

    >>> gs.real([1 + 2j])
    array([1.])
    """
    return (val if isinstance(val, Masked) else in_memory(val)).real


@_dispatch.serves_numpy
def imag(val: Any) -> Any:
    """A view of the imaginary parts, or zeros for a real dtype.

    >>> gs.imag([1 + 2j])
    array([2.])
    """
    return (val if isinstance(val, Masked) else in_memory(val)).imag


@composite("angle", each="z")
def angle(z: Operand, deg: bool = False, **launch: Unpack[Launch]) -> Any:
    """The argument of a complex number, in radians unless `deg`.

    >>> gs.angle([1j, -1], deg=True)
    array([ 90., 180.])
    """
    result = _core.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return _core.multiply(result, 180 / math.pi) if deg else result


@composite("concatenate", each="x")
def nan_to_num(
    x: Operand,
    copy: bool = True,
    nan: Weak = 0.0,
    posinf: Weak = None,
    neginf: Weak = None,
    **launch: Unpack[Launch],
) -> Any:
    """Replace NaN by zero, and the infinities by the largest finite numbers.

    >>> gs.nan_to_num([np.nan, np.inf], posinf=9)
    array([0., 9.])
    """

    def finite(part: Any) -> Any:
        most = np.finfo(part.dtype).max
        result = _core._where(_core.isnan(part), nan, part)
        for value, given in ((most, posinf), (-most, neginf)):
            is_infinite = _core.equal(part, math.copysign(math.inf, value))
            result = _core._where(is_infinite, value if given is None else given, result)
        return _core._copy(result, dtype=part.dtype)

    result = _by_parts(finite, x) if x.dtype.kind in "fc" else x
    return _core._copy(result, None if copy or getattr(x, "_is_scalar", False) else x)


@composite("isclose", each="a b")
def isclose(
    a: Weak,
    b: Weak,
    rtol: Weak = 1e-5,
    atol: Weak = 1e-8,
    equal_nan: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`, for each element.

    >>> gs.isclose([1.0, 1.0], [1.000001, 1.1])
    array([ True, False])
    """
    if hasattr(b, "dtype"):
        b = _core._copy(b, dtype=np.result_type(b.dtype, 1.0))
        allowed = _core.add(atol, _core.multiply(rtol, _core.abs(b)))
    else:  # Python's numbers stay weak
        b = b * 1.0
        allowed = atol + rtol * abs(b)
    is_near = _core.less_equal(_core.abs(_core.subtract(a, b)), allowed)
    result = is_near & _core.isfinite(b) | _core.equal(a, b)
    return result | _core.isnan(a) & _core.isnan(b) if equal_nan else result


@composite("isclose", masked="a b")
def allclose(
    a: Weak,
    b: Weak,
    rtol: Weak = 1e-5,
    atol: Weak = 1e-8,
    equal_nan: bool = False,
    **launch: Unpack[Launch],
) -> bool:
    """Whether `isclose` holds for every element.

    >>> gs.allclose([1e10, 1e-9], [1.000001e10, 0])
    True
    """
    return bool(data_of(_core.all(isclose(a, b, rtol, atol, equal_nan))))


@composite("concatenate")
def array_equal(
    a1: Operand, a2: Operand, equal_nan: bool = False, **launch: Unpack[Launch]
) -> bool:
    """Whether two arrays have the same shape and elements.

    >>> gs.array_equal([1, 2], [1.0, 2.0])
    True
    """
    if a1.shape != a2.shape:
        return False
    both_nan = equal_nan and _core.isnan(a1) & _core.isnan(a2)
    return bool(_core.all(_core.equal(a1, a2) | both_nan))
