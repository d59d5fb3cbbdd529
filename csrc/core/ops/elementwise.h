/* What each operation does to one element, on the CPU and the GPU alike. core/instantiate.h
 * includes this file once for each dtype. Signed integers use the unsigned function wherever the
 * bits agree, which also makes overflow wrap. */

GS_INLINE T FN(where)(uint8_t condition, T a, T b) { return condition ? a : b; }

/* Reads an element of a table. The table's address and its last offset are constants of the
 * program. Clamping to the last offset keeps the read in bounds, whatever bits `offset` holds. */
GS_INLINE T FN(lookup)(uint64_t offset, uint64_t table, uint64_t last) {
    return FN(load)(((const GS_PASTE(gs_stored_, TAG) *)table)[offset < last ? offset : last]);
}

#if KIND_COMPLEX
#include "core/ops/complex.h"
#else
GS_INLINE T FN(real)(T a) { return a; }
GS_INLINE T FN(imag)(T a) { return (T)0; }
GS_INLINE bool FN(equal)(T a, T b) { return a == b; }
GS_INLINE bool FN(not_equal)(T a, T b) { return a != b; }
GS_INLINE bool FN(less)(T a, T b) { return a < b; }
GS_INLINE bool FN(less_equal)(T a, T b) { return a <= b; }
GS_INLINE bool FN(isnan)(T a) { return FN(not_equal)(a, a); }

/* Returns whether `a` comes before `b` in a sort, which puts NaN last. */
GS_INLINE bool FN(sorts_before)(T a, T b) { return !FN(less_equal)(b, a) & !FN(isnan)(a); }

/* One round of a search. Returns `count + step` if the table has that many elements before `x`,
 * and otherwise `count`. */
GS_INLINE int64_t FN(advance)(T x, uint64_t table, bool counts_equals, int64_t count,
                              int64_t step) {
    const T found = FN(load)(((const GS_PASTE(gs_stored_, TAG) *)table)[count + step - 1]);
    const bool counts = counts_equals ? !FN(sorts_before)(x, found) : FN(sorts_before)(found, x);
    return count + (-(int64_t)counts & step);
}

/* Counts the elements of a sorted table that come before `x`. `how` is twice the table's length,
 * plus one if the elements that equal `x` count too. The loop's length does not depend on `x`. */
GS_INLINE int64_t FN(search)(T x, uint64_t table, uint64_t how) {
    int64_t count = 0;
    for (int64_t left = (int64_t)(how / 2) + 1; left > 1; left -= left / 2)
        count = FN(advance)(x, table, how & 1, count, left / 2);
    return count;
}
#endif

GS_INLINE T FN(minimum)(T a, T b) { return FN(less)(a, b) | FN(isnan)(a) ? a : b; }
GS_INLINE T FN(maximum)(T a, T b) { return FN(less)(b, a) | FN(isnan)(a) ? a : b; }
GS_INLINE T FN(fmin)(T a, T b) { return FN(less)(a, b) | FN(isnan)(b) ? a : b; }
GS_INLINE T FN(fmax)(T a, T b) { return FN(less)(b, a) | FN(isnan)(b) ? a : b; }

#if KIND_FLOAT
GS_INLINE T FN(add)(T a, T b) { return a + b; }
GS_INLINE T FN(subtract)(T a, T b) { return a - b; }
GS_INLINE T FN(multiply)(T a, T b) { return a * b; }
GS_INLINE T FN(divide)(T a, T b) { return a / b; }
GS_INLINE T FN(negative)(T a) { return -a; }
GS_INLINE T FN(square)(T a) { return a * a; }
GS_INLINE double FN(widening_multiply)(T a, T b) { return (double)a * (double)b; }
#include "core/ops/real.h"
#endif

#if KIND_BOOLEAN || KIND_UNSIGNED
GS_INLINE T FN(abs)(T a) { return a; }
GS_INLINE T FN(bitwise_and)(T a, T b) { return a & b; }
GS_INLINE T FN(bitwise_or)(T a, T b) { return a | b; }
GS_INLINE T FN(bitwise_xor)(T a, T b) { return a ^ b; }
#endif

#if KIND_BOOLEAN
GS_INLINE T FN(add)(T a, T b) { return a | b; }
GS_INLINE T FN(multiply)(T a, T b) { return a & b; }
GS_INLINE T FN(invert)(T a) { return !a; }
GS_INLINE T FN(logical_and)(T a, T b) { return a & b; }
GS_INLINE T FN(logical_or)(T a, T b) { return a | b; }
GS_INLINE T FN(logical_xor)(T a, T b) { return a ^ b; }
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

#if KIND_UNSIGNED || KIND_SIGNED
#include "core/ops/integer.h"
#endif
