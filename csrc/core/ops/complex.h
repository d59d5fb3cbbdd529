/* The operations on complex numbers. core/ops/elementwise.h includes this for each complex
 * dtype. */

GS_INLINE T FN(complex)(R re, R im) { return GS_MAKE(T, re, im); }
GS_INLINE R FN(real)(T a) { return a.re; }
GS_INLINE R FN(imag)(T a) { return a.im; }
GS_INLINE T FN(rint)(T a) { return FN(complex)(MATH(rint)(a.re), MATH(rint)(a.im)); }
GS_INLINE T FN(conj)(T a) { return FN(complex)(a.re, -a.im); }
GS_INLINE T FN(negative)(T a) { return FN(complex)(-a.re, -a.im); }
GS_INLINE T FN(add)(T a, T b) { return FN(complex)(a.re + b.re, a.im + b.im); }
GS_INLINE T FN(subtract)(T a, T b) { return FN(complex)(a.re - b.re, a.im - b.im); }
GS_INLINE bool FN(equal)(T a, T b) { return (a.re == b.re) & (a.im == b.im); }
GS_INLINE bool FN(not_equal)(T a, T b) { return !FN(equal)(a, b); }
GS_INLINE bool FN(isnan)(T a) { return FN(not_equal)(a, a); }
GS_INLINE bool FN(isfinite)(T a) { return isfinite(a.re) && isfinite(a.im); }
GS_INLINE bool FN(isinf)(T a) { return isinf(a.re) || isinf(a.im); }

/* The parts are scaled by a power of two, so that their squares neither overflow nor vanish. Unlike
 * a call of hypot, this can be vectorised. */
GS_INLINE R FN(abs)(T a) {
    const R x = MATH(fabs)(a.re), y = MATH(fabs)(a.im), larger = x > y ? x : y;
    const R limit = (R)(WIDTH == 16 ? 0x1p400 : 0x1p40), step = (R)(WIDTH == 16 ? 0x1p600 : 0x1p96);
    const R down = larger > limit ? 1 / step : larger < 1 / limit ? step : 1;
    const R up = larger > limit ? step : larger < 1 / limit ? 1 / step : 1;
    const R result = MATH(sqrt)(x * down * (x * down) + y * down * (y * down)) * up;
    return (x == (R)INFINITY) | (y == (R)INFINITY) ? (R)INFINITY : result;
}

/* The real parts are compared first. If any part is NaN, neither number is less than the other. */
GS_INLINE bool FN(less)(T a, T b) {
    return a.re == b.re ? a.im < b.im : a.re < b.re && a.im == a.im && b.im == b.im;
}
GS_INLINE bool FN(less_equal)(T a, T b) { return FN(less)(a, b) | FN(equal)(a, b); }

/* Uses the textbook formula and does not recover infinities, as in NumPy. */
GS_INLINE T FN(multiply)(T a, T b) {
    return FN(complex)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}
GS_INLINE T FN(square)(T a) { return FN(multiply)(a, a); }

/* Smith's method: dividing through by the larger part of `b` keeps |b|^2 from overflowing. */
GS_INLINE T FN(divide)(T a, T b) {
    if (b.re == 0 && b.im == 0)
        return FN(complex)(a.re / MATH(fabs)(b.re), a.im / MATH(fabs)(b.im));
    /* Rotate both numbers by a right angle, which leaves the quotient as it is. */
    if (MATH(fabs)(b.re) < MATH(fabs)(b.im)) {
        a = FN(complex)(a.im, -a.re);
        b = FN(complex)(b.im, -b.re);
    }
    const R ratio = b.im / b.re, scale = b.re + b.im * ratio;
    return FN(complex)((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);
}

GS_INLINE T FN(reciprocal)(T a) {
    return a.re == 0 && a.im == 0 ? FN(complex)((R)NAN, (R)NAN) : FN(divide)(FN(complex)(1, 0), a);
}

/* The special values of sqrt and exp are those of C11, annex G. */
GS_INLINE T FN(sqrt)(T a) {
    if (isinf(a.im) || (a.re == 0 && a.im == 0))
        return FN(complex)(MATH(fabs)(a.im), a.im);
    /* Scale by an even power of two, so that the sum neither overflows nor loses digits. */
    const R root_of_scale = MATH(fabs)(a.re) > 1 || MATH(fabs)(a.im) > 1 ? (R)0.5 : (R)0x1p30;
    const R scale = root_of_scale * root_of_scale, re = MATH(fabs)(a.re) * scale;
    const R large = MATH(sqrt)((re + MATH(hypot)(re, a.im * scale)) / 2) / root_of_scale;
    const R small = MATH(fabs)(a.im) / (2 * large);
    return a.re < 0 ? FN(complex)(small, MATH(copysign)(large, a.im))
                    : FN(complex)(large, MATH(copysign)(small, a.im));
}

GS_INLINE T FN(exp)(T a) {
    if (isinf(a.re) && !isfinite(a.im))
        return a.re < 0 ? FN(complex)(0, 0) : FN(complex)(a.re, (R)NAN);
    /* e^re may overflow where its product with the sine or cosine does not: apply it in halves. */
    const bool halve = a.re > (sizeof(R) == 4 ? 88 : 709);
    const R first = MATH(exp)(halve ? a.re / 2 : a.re), second = halve ? first : 1;
    return FN(complex)(MATH(cos)(a.im) * first * second,
                       a.im == 0 ? a.im : MATH(sin)(a.im) * first * second);
}

#if WIDTH == 16
#include "core/ops/complex_maths.h"
#endif
