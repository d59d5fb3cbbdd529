/* Transcendental functions of complex128. complex64 is widened to use them too. The sign of a
 * zero picks the side of a branch cut, as in C11's annex G. The inverse functions and tanh use
 * the formulas of Kahan's "Branch cuts for complex elementary functions". */

/* These helpers are not inlined, because that would double the time to compile all the steps. */
#define SHARED(name) \
    GS_OUTLINED R FN(real_##name)(R x) { return name(x); }
/* clang-format off */
SHARED(sin) SHARED(cos) SHARED(sinh) SHARED(cosh) SHARED(asinh) SHARED(log) SHARED(log1p)
#undef SHARED
GS_OUTLINED R FN(angle)(R y, R x) { return atan2(y, x); }
/* clang-format on */
GS_OUTLINED T FN(shared_sqrt)(T a) { return FN(sqrt)(a); }
GS_OUTLINED T FN(shared_exp)(T a) { return FN(exp)(a); }

GS_INLINE T FN(scaled)(T a, R factor) { return FN(complex)(a.re * factor, a.im * factor); }
GS_INLINE T FN(swapped)(T a) { return FN(complex)(a.im, a.re); }

/* Returns whether squaring the real or imaginary part might overflow. */
GS_INLINE bool FN(is_huge)(T a) { return fabs(a.re) > 0x1p500 || fabs(a.im) > 0x1p500; }

GS_OUTLINED R FN(log_abs)(T a) {
    const R large = fmax(fabs(a.re), fabs(a.im)), small = fmin(fabs(a.re), fabs(a.im));
    if (large > 0.7 && large < 1.4 && !FN(isnan)(a))
        return FN(real_log1p)(fma(small, small, (large - 1) * (large + 1))) / 2;
    const R scale = FN(is_huge)(a) ? 0x1p-60 : large < 0x1p-500 ? 0x1p60 : 1;
    return FN(real_log)(FN(abs)(FN(scaled)(a, scale))) + 60 * M_LN2 * gs_sign_F64(1 - scale);
}

GS_INLINE T FN(log)(T a) { return FN(complex)(FN(log_abs)(a), FN(angle)(a.im, a.re)); }
GS_INLINE T FN(log2)(T a) { return FN(scaled)(FN(log)(a), M_LOG2E); }
GS_INLINE T FN(log10)(T a) { return FN(scaled)(FN(log)(a), M_LOG10E); }
GS_INLINE T FN(log1p)(T a) {
    const T sum = FN(complex)(1 + a.re, a.im);
    const bool is_small = fabs(a.re) < 0.5 && fabs(a.im) < 0.5;
    return FN(complex)(is_small ? FN(real_log1p)(fma(a.re, 2 + a.re, a.im * a.im)) / 2
                                : FN(log_abs)(sum),
                       FN(angle)(sum.im, sum.re));
}

GS_INLINE T FN(exp2)(T a) { return FN(shared_exp)(FN(scaled)(a, M_LN2)); }
GS_INLINE T FN(expm1)(T a) {
    const T z = FN(shared_exp)(a);
    const R half = FN(real_sin)(a.im / 2);
    return FN(complex)(
        fabs(a.re) < 1 ? expm1(a.re) * FN(real_cos)(a.im) - 2 * half * half : z.re - 1, z.im);
}

/* Raises `base` to a positive integer power. Starting from the first factor, instead of from
 * one, keeps 0 * inf out of the product. */
GS_INLINE T FN(whole_power)(T base, uint64_t bits) {
    for (; !(bits & 1); bits >>= 1)
        base = FN(square)(base);
    T result = base;
    while (bits >>= 1) {
        base = FN(square)(base);
        result = bits & 1 ? FN(multiply)(result, base) : result;
    }
    return result;
}

/* An integer exponent is applied by multiplications, which keep small integers exact. If the
 * exponent is negative and the product overflows, its reciprocal is useless, so exp and log are
 * used. */
GS_INLINE T FN(power)(T base, T exponent) {
    const T one = FN(complex)(1, 0);
    if (exponent.re == 0 && exponent.im == 0)
        return one;
    if (base.re == 0 && base.im == 0)
        return exponent.re > 0 ? FN(complex)(0, 0) : FN(complex)((R)NAN, (R)NAN);
    if (exponent.im == 0 && exponent.re == trunc(exponent.re) && fabs(exponent.re) <= 0x1p63) {
        const T result = FN(whole_power)(base, (uint64_t)fabs(exponent.re));
        if (exponent.re > 0 || FN(isfinite)(result))
            return exponent.re > 0 ? result : FN(divide)(one, result);
    }
    return FN(shared_exp)(FN(multiply)(exponent, FN(log)(base)));
}

/* Multiplies two reals, but gives zero if either is zero, even when the other is infinite or
 * NaN. */
GS_INLINE R FN(product)(R a, R b) {
    return a == 0 || b == 0 ? copysign(0.0, a) * copysign(1.0, b) : a * b;
}

GS_OUTLINED T FN(hyperbolic)(T a, bool is_sine) {
    /* Compute e^|x| / 2 directly, because it may fit where e^|x| would overflow. */
    if (fabs(a.re) > 700) {
        const T z = FN(scaled)(FN(shared_exp)(FN(complex)(fabs(a.re) - 1, a.im)), M_E / 2);
        return a.re > 0 ? z : is_sine ? FN(complex)(-z.re, z.im) : FN(conj)(z);
    }
    const R odd = FN(real_sinh)(a.re), even = FN(real_cosh)(a.re);
    return FN(complex)(FN(product)(is_sine ? odd : even, FN(real_cos)(a.im)),
                       FN(product)(is_sine ? even : odd, FN(real_sin)(a.im)));
}
GS_INLINE T FN(sinh)(T a) { return FN(hyperbolic)(a, true); }
GS_INLINE T FN(cosh)(T a) { return FN(hyperbolic)(a, false); }
GS_INLINE T FN(sin)(T a) { return FN(swapped)(FN(sinh)(FN(swapped)(a))); }
GS_INLINE T FN(cos)(T a) { return FN(cosh)(FN(complex)(-a.im, a.re)); }

GS_OUTLINED T FN(tanh)(T a) {
    const R sine = FN(real_sin)(a.im), cosine = FN(real_cos)(a.im);
    if (isfinite(a.im) ? fabs(a.re) > 22 : isinf(a.re))
        return FN(complex)(copysign(1.0, a.re),
                           isfinite(a.im) ? 4 * sine * cosine * exp(-2 * fabs(a.re)) : 0);
    const R odd = FN(real_sinh)(a.re), scale = odd * odd + cosine * cosine;
    return FN(complex)(a.re == 0 ? a.re : odd * FN(real_cosh)(a.re) / scale,
                       a.im == 0 ? a.im : sine * cosine / scale);
}
GS_INLINE T FN(tan)(T a) { return FN(swapped)(FN(tanh)(FN(swapped)(a))); }

/* Returns the real part of the arcsine or of the arccosine, with the imaginary part of the
 * arcsine. */
GS_OUTLINED T FN(arc)(T a, bool is_sine) {
    R x = a.re, y = fabs(a.im), height;
    if (FN(is_huge)(a)) {
        height = copysign(FN(log_abs)(a) + M_LN2, a.im);
    } else {
        const T p = FN(shared_sqrt)(FN(complex)(1 - a.re, -a.im));
        const T q = FN(shared_sqrt)(FN(complex)(1 + a.re, a.im));
        height = FN(real_asinh)(p.re * q.im - p.im * q.re);
        y = a.re == 0 ? 1 : p.re * q.re - p.im * q.im;
    }
    return FN(complex)(is_sine ? FN(angle)(x, y) : FN(angle)(y, x), height);
}
GS_INLINE T FN(arcsin)(T a) { return FN(arc)(a, true); }
GS_INLINE T FN(arccos)(T a) { return FN(conj)(FN(arc)(a, false)); }
GS_INLINE T FN(arcsinh)(T a) { return FN(swapped)(FN(arcsin)(FN(swapped)(a))); }
GS_INLINE T FN(arccosh)(T a) {
    const T z = FN(arc)(a, false);
    return FN(complex)(fabs(z.im), copysign(z.re, a.im));
}

GS_OUTLINED T FN(arctanh)(T a) {
    const R x = fabs(a.re), y = a.im;
    if (isnan(x) ? isinf(y) : FN(is_huge)(a)) {
        const R length = FN(abs)(FN(scaled)(a, 0.5));
        return FN(complex)(copysign(isinf(length) ? 0 : x / 4 / length / length, a.re),
                           isnan(y) ? y : copysign(M_PI_2, y));
    }
    const R re = x == 0 ? 0
                 : x == 1 && fabs(y) < 0x1p-100
                     ? (M_LN2 - FN(real_log)(fabs(y))) / 2
                     : FN(real_log1p)(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return FN(complex)(copysign(re, a.re), FN(angle)(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}
GS_INLINE T FN(arctan)(T a) { return FN(swapped)(FN(arctanh)(FN(swapped)(a))); }

GS_INLINE T FN(sign)(T a) {
    if (!isinf(a.re) != !isinf(a.im)) /* which may be -1 for minus infinity */
        return isinf(a.re) ? FN(complex)(copysign(1.0, a.re), 0)
                           : FN(complex)(0, copysign(1.0, a.im));
    a = FN(scaled)(a, FN(is_huge)(a) ? 0.5 : fabs(a.re) + fabs(a.im) < 0x1p-500 ? 0x1p60 : 1);
    const R length = FN(abs)(a);
    return length == 0 ? FN(complex)(0, 0) : FN(complex)(a.re / length, a.im / length);
}
