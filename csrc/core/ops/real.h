/* Rounding and maths of real numbers, for core/ops/elementwise.h. */

#define AS_IN_C(name, c_name) \
    GS_INLINE T FN(name)(T a) { return MATH(c_name)(a); }
#define AS_IN_C_2(name, c_name) \
    GS_INLINE T FN(name)(T a, T b) { return MATH(c_name)(a, b); }
/* clang-format off */
AS_IN_C(abs, fabs)      AS_IN_C(sqrt, sqrt)     AS_IN_C(cbrt, cbrt)
AS_IN_C(floor, floor)   AS_IN_C(ceil, ceil)     AS_IN_C(trunc, trunc)   AS_IN_C(rint, rint)
AS_IN_C(exp, exp)       AS_IN_C(exp2, exp2)     AS_IN_C(expm1, expm1)
AS_IN_C(log, log)       AS_IN_C(log1p, log1p)
AS_IN_C(sin, sin)       AS_IN_C(cos, cos)       AS_IN_C(tan, tan)
AS_IN_C(sinh, sinh)     AS_IN_C(cosh, cosh)     AS_IN_C(tanh, tanh)
AS_IN_C(arcsin, asin)   AS_IN_C(arccos, acos)   AS_IN_C(arctan, atan)
AS_IN_C(arcsinh, asinh) AS_IN_C(arccosh, acosh) AS_IN_C(arctanh, atanh)
AS_IN_C(erf, erf)       AS_IN_C(erfc, erfc)
AS_IN_C_2(arctan2, atan2) AS_IN_C_2(copysign, copysign) AS_IN_C_2(fmod, fmod)
#undef AS_IN_C
#undef AS_IN_C_2

GS_INLINE bool FN(isfinite)(T a) { return MATH(fabs)(a) < (T)INFINITY; }
/* clang-format on */
GS_INLINE bool FN(isinf)(T a) { return MATH(fabs)(a) == (T)INFINITY; }
GS_INLINE bool FN(signbit)(T a) { return MATH(copysign)((T)1, a) < 0; }
GS_INLINE T FN(sign)(T a) { return a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a; }
GS_INLINE T FN(heaviside)(T a, T at_zero) { return a == 0 ? at_zero : a < 0 ? 0 : FN(sign)(a); }
GS_INLINE T FN(reciprocal)(T a) { return 1 / a; }
GS_INLINE T FN(radians)(T a) { return a * ((T)M_PI / 180); }
GS_INLINE T FN(degrees)(T a) { return a * (180 / (T)M_PI); }

/* Returns a / b, correctly rounded, given the rounded reciprocal of a positive `b`. One correction
 * of the product is always enough, unless something overflows or underflows: see Brisebarre, Muller
 * and Raina, "Accelerating correctly rounded floating-point division when the divisor is known in
 * advance" (2004). The signs are arranged so that a zero keeps its own. */
GS_INLINE T FN(quick_quotient)(T a, T b, T reciprocal) {
    const T product = a * reciprocal;
    return MATH(fma)(-MATH(fma)(b, product, -a), reciprocal, product);
}

/* Returns how far a dividend is from underflow and from overflow, as a distance between the high
 * bits of floats. Zeros and NaN wrap around to a great distance, since they need no care. */
GS_INLINE uint32_t FN(margin)(T a) {
#if WIDTH == 8
    const uint64_t bits = gs_double_bits(a);
    const uint32_t size = 2 * (uint32_t)(bits >> 32) + ((uint32_t)bits != 0), infinity = 0xffe00000;
#else
    const uint32_t size = 2 * gs_float_bits(a), infinity = 0xff000000;
#endif
    return size - 1 < infinity - size ? size - 1 : infinity - size;
}

/* The same for any dividend. A GPU divides subnormal floats very slowly, but they are ordinary
 * doubles. Two corrections give those 52 good bits, and rounding a quotient of floats needs 50. */
GS_INLINE T FN(careful_quotient)(T a, T b, T reciprocal) {
#if WIDTH == 8
    return a / b;
#else
    double quotient = (double)a * (double)reciprocal;
    for (int i = 0; i < 2; i++)
        quotient = fma(fma(-quotient, (double)b, (double)a), (double)reciprocal, quotient);
    return FN(isinf)(a) ? a : (T)quotient;
#endif
}

GS_INLINE T FN(divide_by)(T a, T b, T reciprocal) {
    return FN(margin)(a) < GS_QUICK_MARGIN ? FN(careful_quotient)(a, b, reciprocal)
                                           : FN(quick_quotient)(a, b, reciprocal);
}

GS_INLINE T FN(fraction)(T a) { return MATH(copysign)(FN(isinf)(a) ? 0 : a - MATH(trunc)(a), a); }
GS_INLINE T FN(ldexp)(T a, int64_t n) { return MATH(ldexp)(a, (int)gs_clamp(n, -4096, 4096)); }

/* The two results of frexp, taken from the bits so that a CPU can do it in vectors. A tiny number
 * is first scaled up, because it may be subnormal. */
GS_INLINE bool FN(has_exponent)(T a) { return (a != 0) & FN(isfinite)(a); }
GS_INLINE bool FN(is_tiny)(T a) { return MATH(fabs)(a) < (T)0x1p-64; }
GS_INLINE T FN(normalised)(T a) { return a * (FN(is_tiny)(a) ? (T)0x1p64 : 1); }
#if WIDTH == 8
GS_INLINE int32_t FN(stored_exponent)(T a) {
    return (int32_t)(gs_double_bits(a) >> 52 & 0x7ff) - 1022;
}
GS_INLINE T FN(stored_mantissa)(T a) {
    return gs_double_from_bits((gs_double_bits(a) & ~(0x7ffull << 52)) | 1022ull << 52);
}
#else
GS_INLINE int32_t FN(stored_exponent)(T a) {
    return (int32_t)(gs_float_bits(a) >> 23 & 0xff) - 126;
}
GS_INLINE T FN(stored_mantissa)(T a) {
    return gs_float_from_bits((gs_float_bits(a) & ~(0xffu << 23)) | 126u << 23);
}
#endif
GS_INLINE T FN(mantissa)(T a) {
    const T mantissa = FN(stored_mantissa)(FN(normalised)(a));
    return FN(has_exponent)(a) ? mantissa : a;
}
GS_INLINE int32_t FN(exponent)(T a) {
    const int32_t exponent = FN(stored_exponent)(FN(normalised)(a)) - 64 * FN(is_tiny)(a);
    return FN(has_exponent)(a) ? exponent : 0;
}

#if WIDTH == 2 /* The neighbours of a float16 are not those of the float that holds it. */
GS_INLINE T FN(nextafter)(T a, T b) {
    const uint16_t bits = gs_store_F16(a == 0 ? copysignf(0, b) : a);
    const T next = gs_load_F16(a == 0 || (a < b) == (a > 0) ? bits + 1 : bits - 1);
    return a == b ? b : FN(isnan)(a) || FN(isnan)(b) ? a + b : next;
}
GS_INLINE T FN(spacing)(T a) { return FN(isinf)(a) ? NAN : FN(nextafter)(a, INFINITY) - a; }
#else
GS_INLINE T FN(nextafter)(T a, T b) { return a == b ? b : MATH(nextafter)(a, b); }
GS_INLINE T FN(spacing)(T a) { return FN(nextafter)(a, a < 0 ? -(T)INFINITY : (T)INFINITY) - a; }
#endif

/* Division follows Python's rules, as NumPy does: the remainder has the sign of the divisor.
 * NumPy gets both results from fmod, which is slow. While the quotient is well within the
 * integers that a float holds exactly, one division gives the same bits. That division can only
 * err by rounding up to an integer, and then the sign of the remainder shows it. */
GS_INLINE bool FN(is_beyond)(T rest, T b) { return rest != 0 && (rest < 0) != (b < 0); }
GS_INLINE bool FN(try_to_divide)(T a, T b, T *quotient) {
    const T guess = MATH(floor)(a / b), rest = MATH(fma)(-guess, b, a);
    *quotient = FN(is_beyond)(rest, b) ? guess - 1 : guess;
    return MATH(fabs)(guess) < (T)(WIDTH == 8 ? 0x1p49 : 0x1p20) && FN(isfinite)(rest);
}
GS_INLINE T FN(remainder)(T a, T b) {
    T quotient;
    const T rest =
        FN(try_to_divide)(a, b, &quotient) ? MATH(fma)(-quotient, b, a) : MATH(fmod)(a, b);
    return rest == 0 ? MATH(copysign)((T)0, b) : FN(is_beyond)(rest, b) ? rest + b : rest;
}
GS_INLINE T FN(floor_divide)(T a, T b) {
    T quotient;
    if (FN(try_to_divide)(a, b, &quotient))
        return quotient;
    /* a - rest is an exact multiple of b, so the quotient is an integer but for rounding. */
    const T rest = MATH(fmod)(a, b);
    quotient = (a - rest) / b - FN(is_beyond)(rest, b);
    const T below = MATH(floor)(quotient);
    return b == 0 || quotient == 0 ? a / b : below + (quotient - below > (T)0.5);
}

/* CUDA's hypot may round the largest number up to infinity, so it is bypassed when one side is
 * negligible. */
GS_INLINE T FN(hypot)(T a, T b) {
    const T x = MATH(fabs)(a), y = MATH(fabs)(b), sum = x + y;
    return sum == x || sum == y ? sum : MATH(hypot)(x, y);
}

/* Users count digits with log2 and log10, so a power of the base must give a whole number.
 * CUDA's functions do not promise that. */
GS_INLINE T FN(log2)(T a) {
    const T result = MATH(log2)(a);
    return FN(mantissa)(a) == (T)0.5 ? MATH(rint)(result) : result;
}
GS_INLINE T FN(log10)(T a) {
    const T result = MATH(log10)(a), whole = MATH(rint)(result);
    if (result == whole || !(MATH(fabs)(result - whole) < (T)1e-5))
        return result;
    double power = 1;
    for (int left = (int)MATH(fabs)(whole); left > 0; left--)
        power *= 10;
    return a == (T)(whole < 0 ? 1 / power : power) ? whole : result;
}

/* Returns 2 ** gap or e ** gap, for a gap of at most 0. In float32 a GPU's own function is 2 ulp
 * off, which is too much for logaddexp. So a series is used, and the error of its last rounding
 * is added to `*lost`, as a correction to the gap. */
GS_INLINE T FN(ratio_of_gap)(T gap, bool is_binary, T *lost) {
#if WIDTH == 8
    return is_binary ? exp2(gap) : exp(gap);
#else
    const T ln2 = (T)M_LN2, to_binary = is_binary ? 1 : (T)M_LOG2E;
    gap = gap > -200 ? gap : -200;
    const T n = rintf(gap * to_binary);
    const T x = is_binary ? (gap - n) * ln2 : fmaf(n, (T)((double)ln2 - M_LN2), fmaf(n, -ln2, gap));
    T series = 1.0f / 5040;
    for (int k = 6, factorial = 720; k > 1; factorial /= k--)
        series = fmaf(series, x, 1 / (T)factorial);
    const T excess = fmaf(x * x, series, x), power = 1 + excess;
    *lost = fmaf(excess - (power - 1), is_binary ? (T)M_LOG2E : 1, *lost);
    return ldexpf(power, (int)n);
#endif
}

/* Computes logaddexp or logaddexp2. The exponential magnifies the rounding error of the gap
 * between `a` and `b`, so that error is added back. */
GS_INLINE T FN(log_of_sum)(T a, T b, bool is_binary) {
    const bool is_a_higher = a > b || FN(isnan)(a);
    const T high = is_a_higher ? a : b, low = is_a_higher ? b : a;
    T lost = low - (low - high) - high;
    lost = MATH(fabs)(lost) < 1 ? lost : 0;
    /* Equal infinities would have NaN for their difference, so equal values get a gap of 0. */
    const T ratio = FN(ratio_of_gap)(a == b ? 0 : low - high, is_binary, &lost);
    if (!is_binary)
        return MATH(fma)(ratio, lost, high) + MATH(log1p)(ratio);
    /* When `a` and `b` are close, take the logarithm of half the sum, which is smaller and so
     * has the smaller error. */
    const bool is_near = ratio > (T)0.5;
    const T rest_of_log2e = (T)(WIDTH == 8 ? 0x1.777d0ffda0d24p-56 : 0x1.4ae0cp-26);
    const T start =
        MATH(fma)(ratio, is_near ? lost : lost + rest_of_log2e, is_near ? high + 1 : high);
    return MATH(fma)((T)M_LOG2E, MATH(log1p)(is_near ? (ratio - 1) / 2 : ratio), start);
}
GS_INLINE T FN(logaddexp)(T a, T b) { return FN(log_of_sum)(a, b, false); }
GS_INLINE T FN(logaddexp2)(T a, T b) { return FN(log_of_sum)(a, b, true); }

/* CUDA's pow may miss by an ulp even where the result can be represented, as with 4 ** -2. Such
 * an integer power can be reached by multiplications that are all exact, so those are tried
 * first. For most bases even the square is inexact, which quickly rules that out. */
GS_INLINE T FN(power)(T a, T b) {
    const T approximate = MATH(pow)(a, b);
    if (b != MATH(trunc)(b))
        return approximate;
    const T error = MATH(fabs)(MATH(fma)(a, a, -a * a));
    if ((error > 0 && error < (T)INFINITY && b != 1) || MATH(fabs)(b) > 2048)
        return approximate;
    T base = b < 0 ? 1 / a : a, result = 1;
    bool is_exact = b > 0 || MATH(fma)(base, a, (T)-1) == 0;
    for (int bits = (int)MATH(fabs)(b); is_exact && bits; bits >>= 1, base *= base) {
        const T factor = bits & 1 ? base : 1;
        is_exact = MATH(fma)(result, factor, -result * factor) == 0 &&
                   (bits == 1 || MATH(fma)(base, base, -base * base) == 0);
        result *= factor;
    }
    return is_exact ? result : approximate;
}

/* ---- gs.special ---- */

GS_INLINE T FN(erfinv)(T a) { return CUDA_MATH(erfinv)(a); }
GS_INLINE T FN(ndtr)(T a) { return CUDA_MATH(normcdf)(a); }
GS_INLINE T FN(ndtri)(T a) { return CUDA_MATH(normcdfinv)(a); }
GS_INLINE T FN(gammaln)(T a) { return FN(isinf)(a) ? a : (T)CUDA_MATH(lgamma)(a); }
GS_INLINE T FN(xlogy)(T a, T b) { return a == 0 && !FN(isnan)(b) ? 0 : a * MATH(log)(b); }

GS_INLINE T FN(expit)(T a) {
    const T small = MATH(exp)(-MATH(fabs)(a));
    return (a < 0 ? small : 1) / (1 + small);
}
/* Near p = 0.5 the logarithm is small, so the rounding error of the odds must be added back. */
GS_INLINE T FN(logit)(T p) {
    const T odds = p / (1 - p), lost = MATH(fma)(odds, p, p - odds);
    return MATH(log)(odds) + (p > (T)0.39 && p < (T)0.61 ? 2 * lost : 0);
}
