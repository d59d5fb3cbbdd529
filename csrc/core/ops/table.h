/* The table of elementwise operations. A row yields the CPU's loops, the kernels' cases, the PTX
 * and the Python function. The arithmetic is in core/ops/elementwise.h.
 *
 * X(name, signature, dtypes, signed, promotion, ulps, cost, group, help...)
 *
 * dtypes     Those that have code. graph/rewrite.c expresses the others in them: it takes float16
 *            to float32, complex64 to complex128, and greater to less, for example.
 * signed     TWIN: signed integers use the unsigned code, whose bits agree. OWN: they have their
 *            own, if `dtypes` lists them. Division, remainder and right shift can never be TWIN.
 * promotion  NUMPY: as NumPy's ufunc of this name. COMPARING: likewise, but exact for any two
 *            integers. TRUTH: the operands are taken as bools. DOUBLE: float64, unless all are
 *            float32, as in SciPy. NONE: the dtype of the first operand, or its builder's choice.
 * ulps       The most by which a real result may be off; 0 for NumPy's very bits. Tests read it.
 * cost       Rough instructions for one float32 element on a GPU.
 * group      The function of the kernels that holds its cases: see gs_group.
 * help       What it computes, an example's arguments, and their result.
 *
 * Steps run over a slot's padding too, so every operation must be harmless on any bits. */
#pragma once

/* clang-format off */
#define GS_NONE(X, ...)
#define GS_SINGLE(X, ...)          X(F32, __VA_ARGS__)
#define GS_U64_ONLY(X, ...)        X(U64, __VA_ARGS__)
#define GS_I64_ONLY(X, ...)        X(I64, __VA_ARGS__)
#define GS_C128_ONLY(X, ...)       X(C128, __VA_ARGS__)
#define GS_REALS(X, ...)           X(F32, __VA_ARGS__) X(F64, __VA_ARGS__)
#define GS_WORDS(X, ...)           X(U32, __VA_ARGS__) X(U64, __VA_ARGS__)
#define GS_BLOCKS(X, ...)          X(U64, __VA_ARGS__) X(C128, __VA_ARGS__)
#define GS_BITS(...)               GS_BOOLEAN(__VA_ARGS__)  GS_UNSIGNED(__VA_ARGS__)
#define GS_INTEGERS(...)           GS_UNSIGNED(__VA_ARGS__) GS_SIGNED(__VA_ARGS__)
#define GS_NUMBERS(...)            GS_UNSIGNED(__VA_ARGS__) GS_INEXACT(__VA_ARGS__)
#define GS_SIGNLESS(...)           GS_BOOLEAN(__VA_ARGS__)  GS_NUMBERS(__VA_ARGS__)
#define GS_QUOTIENTS(...)          GS_INTEGERS(__VA_ARGS__) GS_REALS(__VA_ARGS__)
#define GS_ARITHMETIC(...)         GS_INTEGERS(__VA_ARGS__) GS_ANALYTIC(__VA_ARGS__)
#define GS_ANALYTIC(...)           GS_REALS(__VA_ARGS__)    GS_C128_ONLY(__VA_ARGS__)
#define GS_ROOTS(...)              GS_REALS(__VA_ARGS__)    GS_COMPLEX(__VA_ARGS__)
#define GS_POWERS(...)             GS_UNSIGNED(__VA_ARGS__) GS_ANALYTIC(__VA_ARGS__)

#define GS_NUMPY_OPS(X) \
    X(multiply,      BINARY,    GS_SIGNLESS,        TWIN, NUMPY,     0,   1, COMMON,   "x1 * x2",              "[1, 2], 3", "[3, 6]") \
    X(add,           BINARY,    GS_SIGNLESS,        TWIN, NUMPY,     0,   1, COMMON,   "x1 + x2",              "[1, 2], 3", "[4, 5]") \
    X(subtract,      BINARY,    GS_NUMBERS,         TWIN, NUMPY,     0,   1, COMMON,   "x1 - x2",              "[4, 5], 3", "[1, 2]") \
    X(divide,        BINARY,    GS_INEXACT,         OWN,  NUMPY,     0,   8, COMMON,   "x1 / x2",              "[1, 3], 2", "[0.5, 1.5]") \
    X(power,         BINARY,    GS_POWERS,          TWIN, NUMPY,     4,  80, MATHS,    "x1 ** x2",             "[1, 2], 3", "[1, 8]") \
    X(float_power,   BINARY,    GS_NONE,            OWN,  NUMPY,     4,  80, MATHS,    "x1 ** x2 in float64",  "[1, 2], 3", "[1., 8.]") \
    X(floor_divide,  BINARY,    GS_QUOTIENTS,       OWN,  NUMPY,     0,  50, RARE,     "x1 // x2",             "[7, -7], 2", "[ 3, -4]") \
    X(remainder,     BINARY,    GS_QUOTIENTS,       OWN,  NUMPY,     0,  40, RARE,     "x1 % x2",              "[7, -7], 3", "[1, 2]") \
    X(fmod,          BINARY,    GS_QUOTIENTS,       OWN,  NUMPY,     0,  40, RARE,     "C's remainder",        "[7, -7], 3", "[ 1, -1]") \
    X(gcd,           BINARY,    GS_INTEGERS,        OWN,  NUMPY,     0, 200, RARE,     "the greatest divisor", "[12], 18", "[6]") \
    X(lcm,           BINARY,    GS_INTEGERS,        OWN,  NUMPY,     0, 220, RARE,     "the least multiple",   "[4], 6", "[12]") \
    X(reciprocal,    UNARY,     GS_ARITHMETIC,      OWN,  NUMPY,     0,   8, PLAIN,    "1 / x",                "[2.0]", "[0.5]") \
    X(minimum,       BINARY,    GS_EVERY,           OWN,  NUMPY,     0,   2, COMMON,   "the lesser value",     "[1, 4], 3", "[1, 3]") \
    X(maximum,       BINARY,    GS_EVERY,           OWN,  NUMPY,     0,   2, COMMON,   "the larger value",     "[1, 4], 3", "[3, 4]") \
    X(fmin,          BINARY,    GS_ANALYTIC,        OWN,  NUMPY,     0,   2, PLAIN,    "the lesser number",    "[np.nan], 3", "[3.]") \
    X(fmax,          BINARY,    GS_ANALYTIC,        OWN,  NUMPY,     0,   2, PLAIN,    "the larger number",    "[np.nan], 3", "[3.]") \
    X(positive,      UNARY,     GS_NONE,            OWN,  NUMPY,     0,   0, PLAIN,    "+x",                   "[1, -2]", "[ 1, -2]") \
    X(negative,      UNARY,     GS_NUMBERS,         TWIN, NUMPY,     0,   1, COMMON,   "-x",                   "[1, 2]", "[-1, -2]") \
    X(abs,           PART,      GS_EVERY,           OWN,  NUMPY,     0,   1, COMMON,   "the magnitude",        "[-1, 2]", "[1, 2]") \
    X(fabs,          UNARY,     GS_NONE,            OWN,  NUMPY,     0,   1, PLAIN,    "a float's magnitude",  "[-1, 2]", "[1., 2.]") \
    X(sign,          UNARY,     GS_ARITHMETIC,      OWN,  NUMPY,     0,   3, PLAIN,    "x / abs(x), or 0",     "[-5, 0]", "[-1,  0]") \
    X(copysign,      BINARY,    GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "x1 with x2's sign",    "[2], -1", "[-2.]") \
    X(heaviside,     BINARY,    GS_REALS,           OWN,  NUMPY,     0,   4, PLAIN,    "a step, x2 at zero",   "[-1, 0], 0.5", "[0. , 0.5]") \
    X(square,        UNARY,     GS_NUMBERS,         TWIN, NUMPY,     0,   1, COMMON,   "x * x",                "[2, 3]", "[4, 9]") \
    X(conj,          UNARY,     GS_COMPLEX,         OWN,  NUMPY,     0,   1, COMMON,   "the conjugate",        "[1 + 2j]", "[1.-2.j]") \
    X(floor,         UNARY,     GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "x rounded down",       "[-1.5]", "[-2.]") \
    X(ceil,          UNARY,     GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "x rounded up",         "[-1.5]", "[-1.]") \
    X(trunc,         UNARY,     GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "x rounded inward",     "[-1.5]", "[-1.]") \
    X(rint,          UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     0,   1, PLAIN,    "x rounded to even",    "[1.5, 2.5]", "[2., 2.]") \
    X(ldexp,         SCALING,   GS_REALS,           OWN,  NUMPY,     0,  12, PLAIN,    "x1 * 2 ** x2",         "[3.0], 2", "[12.]") \
    X(nextafter,     BINARY,    GS_FLOATS,          OWN,  NUMPY,     0,  12, PLAIN,    "the next float",       "[0.0], 1", "[5.e-324]") \
    X(spacing,       UNARY,     GS_FLOATS,          OWN,  NUMPY,     0,  12, PLAIN,    "the gap to the next",  "[2.0**52]", "[1.]") \
    X(radians,       UNARY,     GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "x * pi / 180",         "[180]", "[3.14159265]") \
    X(degrees,       UNARY,     GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "x * 180 / pi",         "[np.pi]", "[180.]") \
    X(sqrt,          UNARY,     GS_ROOTS,           OWN,  NUMPY,     0,  10, MATHS,    "the square root",      "[4, 9]", "[2., 3.]") \
    X(cbrt,          UNARY,     GS_REALS,           OWN,  NUMPY,     4,  20, POWERS,   "the cube root",        "[-8]", "[-2.]") \
    X(hypot,         BINARY,    GS_REALS,           OWN,  NUMPY,     4,  25, POWERS,   "the hypotenuse",       "[3], 4", "[5.]") \
    X(exp,           UNARY,     GS_ROOTS,           OWN,  NUMPY,     4,  12, MATHS,    "e ** x",               "[1]", "[2.71828183]") \
    X(exp2,          UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,   8, POWERS,   "2 ** x",               "[3]", "[8.]") \
    X(expm1,         UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  25, POWERS,   "exp(x) - 1",           "[1e-20]", "[1.e-20]") \
    X(log,           UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  25, MATHS,    "the natural log",      "[2]", "[0.69314718]") \
    X(log2,          UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  28, POWERS,   "the log to base 2",    "[8]", "[3.]") \
    X(log10,         UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  28, POWERS,   "the log to base 10",   "[100]", "[2.]") \
    X(log1p,         UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  30, POWERS,   "log(1 + x)",           "[1e-20]", "[1.e-20]") \
    X(logaddexp,     BINARY,    GS_REALS,           OWN,  NUMPY,     4,  45, POWERS,   "log(e**x1 + e**x2)",   "[0], 0", "[0.69314718]") \
    X(logaddexp2,    BINARY,    GS_REALS,           OWN,  NUMPY,     4,  45, POWERS,   "log2(2**x1 + 2**x2)",  "[3], 3", "[4.]") \
    X(sin,           UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  30, MATHS,    "the sine",             "[1]", "[0.84147098]") \
    X(cos,           UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  30, MATHS,    "the cosine",           "[1]", "[0.54030231]") \
    X(tan,           UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  30, ANGLES,   "the tangent",          "[1]", "[1.55740772]") \
    X(arcsin,        UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  30, ANGLES,   "the inverse of sin",   "[1]", "[1.57079633]") \
    X(arccos,        UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  30, ANGLES,   "the inverse of cos",   "[-1]", "[3.14159265]") \
    X(arctan,        UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  25, ANGLES,   "the inverse of tan",   "[1]", "[0.78539816]") \
    X(arctan2,       BINARY,    GS_REALS,           OWN,  NUMPY,     4,  45, ANGLES,   "the angle of x2, x1",  "[1], -1", "[2.35619449]") \
    X(sinh,          UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  25, ANGLES,   "sinh(x)",              "[1]", "[1.17520119]") \
    X(cosh,          UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  20, ANGLES,   "cosh(x)",              "[1]", "[1.54308063]") \
    X(tanh,          UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  20, MATHS,    "tanh(x)",              "[1]", "[0.76159416]") \
    X(arcsinh,       UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  50, ANGLES,   "the inverse of sinh",  "[1]", "[0.88137359]") \
    X(arccosh,       UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  50, ANGLES,   "the inverse of cosh",  "[2]", "[1.3169579]") \
    X(arctanh,       UNARY,     GS_ANALYTIC,        OWN,  NUMPY,     4,  40, ANGLES,   "the inverse of tanh",  "[0.5]", "[0.54930614]") \
    X(less,          RELATION,  GS_EVERY,           OWN,  COMPARING, 0,   1, COMMON,   "x1 < x2",              "[1], 1", "[False]") \
    X(less_equal,    RELATION,  GS_EVERY,           OWN,  COMPARING, 0,   1, COMMON,   "x1 <= x2",             "[1], 1", "[ True]") \
    X(greater,       RELATION,  GS_NONE,            OWN,  COMPARING, 0,   1, COMMON,   "x1 > x2",              "[1], 1", "[False]") \
    X(greater_equal, RELATION,  GS_NONE,            OWN,  COMPARING, 0,   1, COMMON,   "x1 >= x2",             "[1], 1", "[ True]") \
    X(equal,         RELATION,  GS_SIGNLESS,        TWIN, COMPARING, 0,   1, COMMON,   "x1 == x2",             "[1], 1", "[ True]") \
    X(not_equal,     RELATION,  GS_SIGNLESS,        TWIN, COMPARING, 0,   1, COMMON,   "x1 != x2",             "[1], 1", "[False]") \
    X(isnan,         PREDICATE, GS_INEXACT,         OWN,  NUMPY,     0,   1, COMMON,   "x != x",               "[np.nan]", "[ True]") \
    X(isfinite,      PREDICATE, GS_INEXACT,         OWN,  NUMPY,     0,   1, COMMON,   "abs(x) < inf",         "[np.inf]", "[False]") \
    X(isinf,         PREDICATE, GS_ANALYTIC,        OWN,  NUMPY,     0,   1, PLAIN,    "abs(x) == inf",        "[np.inf]", "[ True]") \
    X(signbit,       PREDICATE, GS_REALS,           OWN,  NUMPY,     0,   1, PLAIN,    "the sign bit",         "[-0.0]", "[ True]") \
    X(logical_and,   BINARY,    GS_BOOLEAN,         OWN,  TRUTH,     0,   1, COMMON,   "x1 and x2",            "[2], 0", "[False]") \
    X(logical_or,    BINARY,    GS_BOOLEAN,         OWN,  TRUTH,     0,   1, COMMON,   "x1 or x2",             "[2], 0", "[ True]") \
    X(logical_xor,   BINARY,    GS_BOOLEAN,         OWN,  TRUTH,     0,   1, COMMON,   "one but not both",     "[2], 0", "[ True]") \
    X(logical_not,   UNARY,     GS_BOOLEAN,         OWN,  TRUTH,     0,   1, COMMON,   "not x",                "[2]", "[False]") \
    X(bitwise_and,   BINARY,    GS_BITS,            TWIN, NUMPY,     0,   1, COMMON,   "x1 & x2",              "[5, 6], 3", "[1, 2]") \
    X(bitwise_or,    BINARY,    GS_BITS,            TWIN, NUMPY,     0,   1, COMMON,   "x1 | x2",              "[4, 8], 1", "[5, 9]") \
    X(bitwise_xor,   BINARY,    GS_BITS,            TWIN, NUMPY,     0,   1, COMMON,   "x1 ^ x2",              "[5, 6], 3", "[6, 5]") \
    X(invert,        UNARY,     GS_BITS,            TWIN, NUMPY,     0,   1, COMMON,   "~x",                   "[0, 1]", "[-1, -2]") \
    X(left_shift,    BINARY,    GS_UNSIGNED,        TWIN, NUMPY,     0,   2, PLAIN,    "x1 << x2",             "[1, 3], 2", "[ 4, 12]") \
    X(right_shift,   BINARY,    GS_INTEGERS,        OWN,  NUMPY,     0,   2, PLAIN,    "x1 >> x2",             "[8, -8], 2", "[ 2, -2]") \
    X(bitwise_count, COUNT,     GS_INTEGERS,        OWN,  NUMPY,     0,   2, PLAIN,    "the ones in abs(x)",   "[7]", "[3], dtype=uint8")

/* gs.special */
#define GS_SPECIAL_OPS(X) \
    X(erf,           UNARY,     GS_REALS,           OWN,  DOUBLE,    4,  25, SPECIAL,  "the error function",   "[1]", "[0.84270079]") \
    X(erfc,          UNARY,     GS_REALS,           OWN,  DOUBLE,    8,  45, SPECIAL,  "1 - erf(x)",           "[1]", "[0.15729921]") \
    X(erfinv,        UNARY,     GS_REALS,           OWN,  DOUBLE,    8,  35, SPECIAL,  "the inverse of erf",   "[0.5]", "[0.47693628]") \
    X(ndtr,          UNARY,     GS_REALS,           OWN,  DOUBLE,    8,  55, SPECIAL,  "the normal CDF",       "[1]", "[0.84134475]") \
    X(ndtri,         UNARY,     GS_REALS,           OWN,  DOUBLE,    8,  45, SPECIAL,  "the inverse of ndtr",  "[0.975]", "[1.95996398]") \
    X(gammaln,       UNARY,     GS_REALS,           OWN,  DOUBLE,    8,  70, SPECIAL,  "log(abs(gamma(x)))",   "[3]", "[0.69314718]") \
    X(expit,         UNARY,     GS_REALS,           OWN,  DOUBLE,    4,  22, SPECIAL,  "1 / (1 + exp(-x))",    "[0]", "[0.5]") \
    X(logit,         UNARY,     GS_REALS,           OWN,  DOUBLE,    4,  42, SPECIAL,  "log(x / (1 - x))",     "[0.5]", "[0.]") \
    X(xlogy,         BINARY,    GS_REALS,           OWN,  DOUBLE,    4,  28, SPECIAL,  "x1 * log(x2), or 0",   "[0], 0", "[0.]")

/* These operations are used only inside the engine and the package. */
#define GS_HELPER_OPS(X) \
    X(where,         CHOICE,    GS_SIGNLESS,        TWIN, NONE,      0,   1, COMMON, ) \
    X(real,          PART,      GS_COMPLEX,         OWN,  NONE,      0,   0, COMMON, ) \
    X(imag,          PART,      GS_COMPLEX,         OWN,  NONE,      0,   0, COMMON, ) \
    X(complex,       PAIR,      GS_COMPLEX,         OWN,  NONE,      0,   0, COMMON, ) \
    X(widening_multiply,WIDENING,  GS_SINGLE,          OWN,  NONE,      0,   3, COMMON, ) \
    X(lookup,        LOOKUP,    GS_SIGNLESS,        TWIN, NONE,      0,   8, PLAIN, ) \
    X(search,        SEARCH,    GS_ORDERED,         OWN,  NONE,      0,  40, RARE, ) \
    X(divide_by,     TERNARY,   GS_REALS,           OWN,  NONE,      0,   4, PLAIN, ) \
    X(floor_divide_by,TERNARY,  GS_I64_ONLY,        OWN,  NONE,      0,   4, RARE, ) \
    X(fraction,      UNARY,     GS_REALS,           OWN,  NONE,      0,   4, PLAIN, ) \
    X(mantissa,      UNARY,     GS_REALS,           OWN,  NONE,      0,   8, PLAIN, ) \
    X(exponent,      EXPONENT,  GS_REALS,           OWN,  NONE,      0,   8, PLAIN, ) \
    X(philox,        BLOCK,     GS_U64_ONLY,        OWN,  NONE,      0,  50, SPECIAL,) \
    X(pair_of,       UNARY,     GS_U64_ONLY,        TWIN, NONE,      0,   1, SPECIAL,) \
    X(half,          HALF,      GS_BLOCKS,          OWN,  NONE,      0,   1, SPECIAL,) \
    X(unit,          UNIT,      GS_WORDS,           OWN,  NONE,      0,   3, SPECIAL,) \
    X(below,         HALF,      GS_C128_ONLY,       OWN,  NONE,      0,   8, SPECIAL,) \
    X(normals,       NORMALS,   GS_BLOCKS,          OWN,  NONE,      0,  60, SPECIAL,) \
    X(gamma,         DRAW,      GS_C128_ONLY,       OWN,  NONE,      0, 150, RARE, ) \
    X(poisson,       DRAW,      GS_C128_ONLY,       OWN,  NONE,      0, 150, RARE, ) \
    X(binomial,      TRIALS,    GS_C128_ONLY,       OWN,  NONE,      0, 200, RARE, )

/* Expands X(from, to) for the casts that have code. graph/rewrite.c composes the rest from
 * these. */
#define GS_CAST_PAIRS(X) \
    GS_BITS(X, BOOL) GS_INEXACT(X, BOOL) \
    GS_BITS(X, U8)  GS_REALS(X, U8)  GS_REALS(X, I8) \
    GS_BITS(X, U16) GS_REALS(X, U16) GS_REALS(X, I16) X(I8, U16) \
    GS_BITS(X, U32) GS_REALS(X, U32) GS_REALS(X, I32) X(I8, U32) X(I16, U32) \
    GS_BITS(X, U64) GS_REALS(X, U64) GS_REALS(X, I64) X(I8, U64) X(I16, U64) X(I32, U64) \
    GS_FLOATS(X, F16) GS_ORDERED(X, F32) GS_ORDERED(X, F64) \
    X(F32, C64) GS_COMPLEX(X, C64) X(F64, C128) GS_COMPLEX(X, C128)
/* clang-format on */
