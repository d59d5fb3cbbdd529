/* What each operation does to one element, for the CPU and the GPU alike. A template: see
 * core/instantiate.h. Signed integers borrow the unsigned function wherever the bits agree, which
 * also makes overflow wrap. */

GS_INLINE T FN(where)(uint8_t condition, T a, T b) { return condition ? a : b; }

#if KIND_COMPLEX
#include "core/ops/complex.h"
#else
GS_INLINE T FN(real)(T a) { return a; }
GS_INLINE T FN(imag)(T a) { return (T)0; }
GS_INLINE T FN(conj)(T a) { return a; }
GS_INLINE bool FN(equal)(T a, T b) { return a == b; }
GS_INLINE bool FN(not_equal)(T a, T b) { return a != b; }
GS_INLINE bool FN(less)(T a, T b) { return a < b; }
GS_INLINE bool FN(less_equal)(T a, T b) { return a <= b; }
GS_INLINE bool FN(greater)(T a, T b) { return a > b; }
GS_INLINE bool FN(greater_equal)(T a, T b) { return a >= b; }
GS_INLINE bool FN(isnan)(T a) { return FN(not_equal)(a, a); }
GS_INLINE T FN(minimum)(T a, T b) { return (a < b) | FN(isnan)(a) ? a : b; }
GS_INLINE T FN(maximum)(T a, T b) { return (a > b) | FN(isnan)(a) ? a : b; }
#endif

#if KIND_FLOAT
GS_INLINE T FN(add)(T a, T b) { return a + b; }
GS_INLINE T FN(subtract)(T a, T b) { return a - b; }
GS_INLINE T FN(multiply)(T a, T b) { return a * b; }
GS_INLINE T FN(divide)(T a, T b) { return a / b; }
GS_INLINE T FN(negative)(T a) { return -a; }
GS_INLINE T FN(square)(T a) { return a * a; }
GS_INLINE T FN(abs)(T a) { return MATH(fabs)(a); }
GS_INLINE T FN(sqrt)(T a) { return MATH(sqrt)(a); }
GS_INLINE T FN(exp)(T a) { return MATH(exp)(a); }
GS_INLINE T FN(log)(T a) { return MATH(log)(a); }
GS_INLINE T FN(sin)(T a) { return MATH(sin)(a); }
GS_INLINE T FN(cos)(T a) { return MATH(cos)(a); }
GS_INLINE T FN(tanh)(T a) { return MATH(tanh)(a); }
GS_INLINE bool FN(isfinite)(T a) { return MATH(fabs)(a) < (T)INFINITY; }
GS_INLINE double FN(widening_multiply)(T a, T b) { return (double)a * (double)b; }

/* CUDA's pow may miss by an ulp even where the result can be represented, as that of 4 ** -2 can.
 * Such a whole power is reached by multiplications that are all exact, so those are tried first.
 * For most bases even the square rounds, which rules it out. */
GS_INLINE T FN(power)(T a, T b) {
    const T approximate = MATH(pow)(a, b), error = MATH(fabs)(MATH(fma)(a, a, -a * a));
    if ((error > 0 && error < (T)INFINITY && b != 1) || b != MATH(trunc)(b) || MATH(fabs)(b) > 2048)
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
#endif

#if KIND_BOOLEAN || KIND_UNSIGNED
GS_INLINE T FN(abs)(T a) { return a; }
GS_INLINE T FN(bitwise_and)(T a, T b) { return a & b; }
GS_INLINE T FN(bitwise_or)(T a, T b) { return a | b; }
GS_INLINE T FN(bitwise_xor)(T a, T b) { return a ^ b; }
GS_INLINE bool FN(isfinite)(T a) { return true; }
#endif

#if KIND_BOOLEAN
GS_INLINE T FN(add)(T a, T b) { return a | b; }
GS_INLINE T FN(multiply)(T a, T b) { return a & b; }
GS_INLINE T FN(invert)(T a) { return !a; }
GS_INLINE T FN(logical_and)(T a, T b) { return a & b; }
GS_INLINE T FN(logical_or)(T a, T b) { return a | b; }
GS_INLINE T FN(logical_not)(T a) { return !a; }
#endif

#if KIND_UNSIGNED
GS_INLINE T FN(add)(T a, T b) { return (T)(a + b); }
GS_INLINE T FN(subtract)(T a, T b) { return (T)(a - b); }
/* Without 1u, two uint16 would be multiplied as int, and could overflow it. */
GS_INLINE T FN(multiply)(T a, T b) { return (T)(1u * a * b); }
GS_INLINE T FN(negative)(T a) { return (T)(0u - a); }
GS_INLINE T FN(square)(T a) { return FN(multiply)(a, a); }
GS_INLINE T FN(invert)(T a) { return (T)~a; }
GS_INLINE T FN(power)(T base, T exponent) {
    T result = 1;
    for (; exponent; exponent >>= 1, base = FN(square)(base))
        result = exponent & 1 ? FN(multiply)(result, base) : result;
    return result;
}
#endif

#if KIND_SIGNED
GS_INLINE T FN(abs)(T a) { return a < 0 ? (T)(0 - (uint64_t)a) : a; }
#endif
