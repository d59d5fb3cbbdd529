/* Division, shifts and divisors of integers, for core/ops/elementwise.h. Nothing here may trap.
 * As in NumPy, dividing by zero gives zero, and dividing the least integer by -1 wraps. */

#if KIND_UNSIGNED
GS_INLINE T FN(floor_divide)(T a, T b) { return b ? a / b : 0; }
GS_INLINE T FN(fmod)(T a, T b) { return b ? a % b : 0; }
GS_INLINE T FN(remainder)(T a, T b) { return FN(fmod)(a, b); }
GS_INLINE T FN(reciprocal)(T a) { return a == 1; }
GS_INLINE T FN(sign)(T a) { return a != 0; }
GS_INLINE T FN(left_shift)(T a, T b) { return b < 8 * sizeof a ? (T)(1u * a << b) : 0; }
GS_INLINE T FN(right_shift)(T a, T b) { return b < 8 * sizeof a ? (T)(a >> b) : 0; }
GS_INLINE uint8_t FN(bitwise_count)(T a) { return gs_count_ones(a); }

GS_INLINE T FN(gcd)(T a, T b) {
    for (T rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}
GS_INLINE T FN(lcm)(T a, T b) { return FN(multiply)(FN(floor_divide)(a, FN(gcd)(a, b)), b); }

#else
#define UNSIGNED_FN(name) GS_PASTE(gs_##name##_, GS_PASTE(GS_UNSIGNED_, TAG))

GS_INLINE T FN(abs)(T a) { return a < 0 ? (T)UNSIGNED_FN(negative)(a) : a; }
GS_INLINE T FN(fmod)(T a, T b) { return b == 0 || b == -1 ? 0 : a % b; }

/* Returns whether C's quotient, which is rounded toward zero, is above the true quotient. */
GS_INLINE bool FN(rounds_up)(T a, T b) { return FN(fmod)(a, b) && (a < 0) != (b < 0); }
GS_INLINE T FN(remainder)(T a, T b) { return FN(fmod)(a, b) + (FN(rounds_up)(a, b) ? b : 0); }
GS_INLINE T FN(floor_divide)(T a, T b) {
    return b == 0 ? 0 : b == -1 ? (T)UNSIGNED_FN(negative)(a) : a / b - FN(rounds_up)(a, b);
}

/* Divides by the positive constant from which graph/division.c has made the factor and the shift.
 * Inverting the bits of a negative number, before and after, makes the quotient round down. */
GS_INLINE T FN(floor_divide_by)(T a, T factor, T shift) {
    const T sign = a < 0 ? -1 : 0;
    return (T)(gs_high_product(a ^ sign, factor) >> (shift & 63)) ^ sign;
}

/* NumPy computes 1 / 0 in floating point, and x86-64 casts the infinity to the least integer of
 * 32 or 64 bits. This function gives the same result. */
GS_INLINE T FN(reciprocal)(T a) {
    return a == 0 ? (T)((uint64_t)1 << (sizeof a == 8 ? 63 : 31)) : a == 1 || a == -1 ? a : 0;
}
GS_INLINE T FN(sign)(T a) { return (a > 0) - (a < 0); }
GS_INLINE T FN(right_shift)(T a, T b) {
    return a >> (b >= 0 && b < 8 * (T)sizeof a ? b : 8 * (T)sizeof a - 1);
}
GS_INLINE uint8_t FN(bitwise_count)(T a) { return UNSIGNED_FN(bitwise_count)(FN(abs)(a)); }
GS_INLINE T FN(gcd)(T a, T b) { return (T)UNSIGNED_FN(gcd)(FN(abs)(a), FN(abs)(b)); }
GS_INLINE T FN(lcm)(T a, T b) { return (T)UNSIGNED_FN(lcm)(FN(abs)(a), FN(abs)(b)); }

#undef UNSIGNED_FN
#endif
