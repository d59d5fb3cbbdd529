"""The ufuncs. Each is a row of csrc/core/ops/table.h, which also has the words for its help."""

from ... import _core
from ..._fuse.function import alias
from .ufunc_factory import make_ufunc

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_count",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "cbrt",
    "ceil",
    "conj",
    "conjugate",
    "copysign",
    "cos",
    "cosh",
    "deg2rad",
    "degrees",
    "divide",
    "equal",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "float_power",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "gcd",
    "greater",
    "greater_equal",
    "heaviside",
    "hypot",
    "invert",
    "isfinite",
    "isinf",
    "isnan",
    "lcm",
    "ldexp",
    "left_shift",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "power",
    "rad2deg",
    "radians",
    "reciprocal",
    "remainder",
    "right_shift",
    "rint",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "spacing",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
]  # fmt: skip


multiply = make_ufunc(_core.multiply)
add = make_ufunc(_core.add)
subtract = make_ufunc(_core.subtract)
divide = make_ufunc(_core.divide)
power = make_ufunc(_core.power)
float_power = make_ufunc(_core.float_power)
floor_divide = make_ufunc(_core.floor_divide)
remainder = make_ufunc(_core.remainder)
fmod = make_ufunc(_core.fmod)
gcd = make_ufunc(_core.gcd)
lcm = make_ufunc(_core.lcm)
reciprocal = make_ufunc(_core.reciprocal)
minimum = make_ufunc(_core.minimum)
maximum = make_ufunc(_core.maximum)
fmin = make_ufunc(_core.fmin)
fmax = make_ufunc(_core.fmax)
positive = make_ufunc(_core.positive)
negative = make_ufunc(_core.negative)
abs = make_ufunc(_core.abs)
fabs = make_ufunc(_core.fabs)
sign = make_ufunc(_core.sign)
copysign = make_ufunc(_core.copysign)
heaviside = make_ufunc(_core.heaviside)
square = make_ufunc(_core.square)
conj = make_ufunc(_core.conj)
floor = make_ufunc(_core.floor)
ceil = make_ufunc(_core.ceil)
trunc = make_ufunc(_core.trunc)
rint = make_ufunc(_core.rint)
ldexp = make_ufunc(_core.ldexp)
nextafter = make_ufunc(_core.nextafter)
spacing = make_ufunc(_core.spacing)
radians = make_ufunc(_core.radians)
degrees = make_ufunc(_core.degrees)
sqrt = make_ufunc(_core.sqrt)
cbrt = make_ufunc(_core.cbrt)
hypot = make_ufunc(_core.hypot)
exp = make_ufunc(_core.exp)
exp2 = make_ufunc(_core.exp2)
expm1 = make_ufunc(_core.expm1)
log = make_ufunc(_core.log)
log2 = make_ufunc(_core.log2)
log10 = make_ufunc(_core.log10)
log1p = make_ufunc(_core.log1p)
logaddexp = make_ufunc(_core.logaddexp)
logaddexp2 = make_ufunc(_core.logaddexp2)
sin = make_ufunc(_core.sin)
cos = make_ufunc(_core.cos)
tan = make_ufunc(_core.tan)
arcsin = make_ufunc(_core.arcsin)
arccos = make_ufunc(_core.arccos)
arctan = make_ufunc(_core.arctan)
arctan2 = make_ufunc(_core.arctan2)
sinh = make_ufunc(_core.sinh)
cosh = make_ufunc(_core.cosh)
tanh = make_ufunc(_core.tanh)
arcsinh = make_ufunc(_core.arcsinh)
arccosh = make_ufunc(_core.arccosh)
arctanh = make_ufunc(_core.arctanh)
less = make_ufunc(_core.less)
less_equal = make_ufunc(_core.less_equal)
greater = make_ufunc(_core.greater)
greater_equal = make_ufunc(_core.greater_equal)
equal = make_ufunc(_core.equal)
not_equal = make_ufunc(_core.not_equal)
isnan = make_ufunc(_core.isnan)
isfinite = make_ufunc(_core.isfinite)
isinf = make_ufunc(_core.isinf)
signbit = make_ufunc(_core.signbit)
logical_and = make_ufunc(_core.logical_and)
logical_or = make_ufunc(_core.logical_or)
logical_xor = make_ufunc(_core.logical_xor)
logical_not = make_ufunc(_core.logical_not)
bitwise_and = make_ufunc(_core.bitwise_and)
bitwise_or = make_ufunc(_core.bitwise_or)
bitwise_xor = make_ufunc(_core.bitwise_xor)
invert = make_ufunc(_core.invert)
left_shift = make_ufunc(_core.left_shift)
right_shift = make_ufunc(_core.right_shift)
bitwise_count = make_ufunc(_core.bitwise_count)

absolute = alias("absolute", abs)
conjugate = alias("conjugate", conj)
true_divide = alias("true_divide", divide)
mod = alias("mod", remainder)
pow = alias("pow", power)
deg2rad = alias("deg2rad", radians)
rad2deg = alias("rad2deg", degrees)
asin = alias("asin", arcsin)
acos = alias("acos", arccos)
atan = alias("atan", arctan)
atan2 = alias("atan2", arctan2)
asinh = alias("asinh", arcsinh)
acosh = alias("acosh", arccosh)
atanh = alias("atanh", arctanh)
bitwise_not = alias("bitwise_not", invert)
bitwise_invert = alias("bitwise_invert", invert)
bitwise_left_shift = alias("bitwise_left_shift", left_shift)
bitwise_right_shift = alias("bitwise_right_shift", right_shift)
