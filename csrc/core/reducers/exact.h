/* Exact sums. A thread adds into an expansion: two doubles, which between them hold about 106 bits
 * without error. What they cannot hold spills into a superaccumulator, `superacc` for short: a
 * fixed-point number wide enough for any sum. Those are integers, so they merge to the same bits in
 * any order, and are rounded once.
 *
 *   | flags | padding | the sum of the positive terms | the sum of the negative ones |
 *
 * Two unsigned sums keep carries short. The words have 32 bits, which is what a GPU adds atomically
 * in shared memory at full speed. */
#pragma once

#include "core/reducers/states.h"

typedef struct {
    int words;  /* in each of the two sums: the range of a term, and 2^64 terms */
    int lowest; /* the exponent of the last bit */
} gs_superacc_format;

enum { GS_SUPERACC_HEADER = 2 };
enum { GS_SAW_POSITIVE_INFINITY = 1, GS_SAW_NEGATIVE_INFINITY = 2, GS_SAW_NAN = 3 };

#define GS_SUPERACC_WORDS(T, products) ((products) ? 134 : GS_##T == GS_F32 ? 11 : 68)
#define GS_SUPERACC_FORMAT(T, products) \
    GS_SUPERACC_WORDS(T, products), (products) ? -2148 : GS_##T == GS_F32 ? -149 : -1074

GS_INLINE int gs_superacc_words(gs_superacc_format format) {
    return GS_SUPERACC_HEADER + 2 * format.words;
}

/* Adds to one word and returns the carry. A block's threads share a superacc. */
GS_INLINE uint32_t gs_add_carrying(uint32_t *word, uint32_t amount) {
#ifdef __CUDA_ARCH__
    const uint32_t before = atomicAdd(word, amount);
#else
    const uint32_t before = *word;
    *word += amount;
#endif
    return before + amount < before;
}

GS_INLINE void gs_superacc_add_word(uint32_t *superacc, int index, uint32_t amount) {
    while (amount)
        amount = gs_add_carrying(superacc + index++, amount);
}

GS_INLINE void gs_superacc_flag(uint32_t *superacc, uint32_t flags) {
#ifdef __CUDA_ARCH__
    atomicOr(superacc, flags);
#else
    superacc[0] |= flags;
#endif
}

/* Merges one word of another superacc. */
GS_INLINE void gs_superacc_merge_word(uint32_t *superacc, int index, uint32_t word) {
    if (index)
        gs_superacc_add_word(superacc, index, word);
    else if (word)
        gs_superacc_flag(superacc, word);
}

/* Adds x * 2^scale, which must be a multiple of the superacc's last bit. */
GS_INLINE void gs_superacc_deposit(uint32_t *superacc, gs_superacc_format format, double x,
                                   int scale) {
    if (x == 0)
        return;
    const uint64_t bits = gs_double_bits(x), implicit = (uint64_t)1 << 52;
    const int biased = (int)(bits >> 52) & 0x7ff;
    if (biased == 0x7ff) {
        gs_superacc_flag(superacc, x > 0   ? GS_SAW_POSITIVE_INFINITY
                                   : x < 0 ? GS_SAW_NEGATIVE_INFINITY
                                           : GS_SAW_NAN);
        return;
    }
    uint64_t mantissa = (bits & (implicit - 1)) | (biased ? implicit : 0);
    int shift = (biased ? biased : 1) - 1075 + scale - format.lowest;
    if (shift < 0) {
        mantissa >>= -shift;
        shift = 0;
    }
    const int index = GS_SUPERACC_HEADER + (x < 0 ? format.words : 0) + (shift >> 5);
    const uint64_t upper = mantissa >> (32 - (shift & 31));
    /* The top word has at most 21 bits, so it can take the carries from below with it. */
    const uint32_t low_carry =
        gs_add_carrying(superacc + index, (uint32_t)mantissa << (shift & 31));
    const uint64_t middle = (uint64_t)(uint32_t)upper + low_carry;
    const uint32_t middle_carry = gs_add_carrying(superacc + index + 1, (uint32_t)middle);
    gs_superacc_add_word(superacc, index + 2,
                         (uint32_t)((upper >> 32) + (middle >> 32)) + middle_carry);
}

/* Below this, 2^63 terms cannot overflow an expansion. Infinities and NaN fail the test too. */
GS_INLINE bool gs_fits_expansion(double x) { return fabs(x) < 0x1p960; }

typedef struct {
    double high, low;
} gs_expansion;

GS_INLINE void gs_exact_add(gs_expansion *sum, uint32_t *superacc, gs_superacc_format format,
                            double x) {
    if (gs_fits_expansion(x)) {
        x = gs_two_sum(&sum->high, x);
        if (x == 0)
            return;
        x = gs_two_sum(&sum->low, x);
    }
    gs_superacc_deposit(superacc, format, x, 0);
}

GS_INLINE void gs_exact_add_product(gs_expansion *sum, uint32_t *superacc,
                                    gs_superacc_format format, double a, double b) {
    double product = a * b;
    if (gs_fits_expansion(product) && fabs(product) > 0x1p-960) {
        gs_exact_add(sum, superacc, format, product);
        gs_exact_add(sum, superacc, format, fma(a, b, -product));
    } else if (!gs_isfinite_F64(a) || !gs_isfinite_F64(b)) {
        gs_superacc_deposit(superacc, format, product, 0);
    } else if (a != 0 && b != 0) { /* the product or its error may be out of float64's range */
        int scale_a, scale_b;
        a = frexp(a, &scale_a);
        b = frexp(b, &scale_b);
        product = a * b;
        gs_superacc_deposit(superacc, format, product, scale_a + scale_b);
        gs_superacc_deposit(superacc, format, fma(a, b, -product), scale_a + scale_b);
    }
}

GS_INLINE void gs_exact_flush(gs_expansion sum, uint32_t *superacc, gs_superacc_format format) {
    gs_superacc_deposit(superacc, format, sum.high, 0);
    gs_superacc_deposit(superacc, format, sum.low, 0);
}

/* One element of each exact reducer. A complex "product" is a.re * b.re + a.im * b.im. */
#define GS_EXACT_TERM_sum_F32(sum, superacc, format, a, b) \
    gs_exact_add(sum, superacc, format, (double)(a))
#define GS_EXACT_TERM_sum_F64(sum, superacc, format, a, b) gs_exact_add(sum, superacc, format, a)
#define GS_EXACT_TERM_dot_F64(sum, superacc, format, a, b) \
    gs_exact_add_product(sum, superacc, format, a, b)
#define GS_EXACT_TERM_dot_C128(sum, superacc, format, a, b)       \
    (gs_exact_add_product(sum, superacc, format, (a).re, (b).re), \
     gs_exact_add_product(sum, superacc, format, (a).im, (b).im))

/* Rounds the unsigned integer in words[0..top] to nearest even, in the precision of `dtype`. */
GS_INLINE double gs_round_words(const uint32_t *words, int top, int lowest, gs_dtype dtype) {
    const int precision = dtype == GS_F64 ? 53 : dtype == GS_F32 ? 24 : 11;
    const int smallest = dtype == GS_F64 ? -1074 : dtype == GS_F32 ? -149 : -24;
    int zeros;
    (void)frexp((double)words[top], &zeros);
    zeros = 32 - zeros;

    /* The leading 64 bits, with the last one set if anything follows them. */
    const uint64_t second = top > 0 ? words[top - 1] : 0, third = top > 1 ? words[top - 2] : 0;
    uint64_t leading = ((uint64_t)words[top] << 32 | second) << zeros | third << zeros >> 32;
    leading |= (uint32_t)(third << zeros) != 0;
    for (int i = 0; i < top - 2; i++)
        leading |= words[i] != 0;

    const int exponent = lowest + 32 * (top - 1) - zeros; /* of the last of those bits */
    const int dropped = (int)gs_max(64 - precision, smallest - exponent);
    if (dropped > 64)
        return 0;
    const uint64_t half = (uint64_t)1 << (dropped - 1), kept = leading >> (dropped - 1) >> 1;
    const bool up = (leading & half) && ((leading & (half - 1)) || (kept & 1));
    return ldexp((double)(kept + up), exponent + dropped);
}

/* Stores the superacc's value as `dtype`, and leaves the superacc in disorder. */
GS_INLINE void gs_superacc_finish(uint32_t *superacc, gs_superacc_format format, gs_dtype dtype,
                                  char *out) {
    uint32_t *positive = superacc + GS_SUPERACC_HEADER, *negative = positive + format.words;
    int top = format.words - 1;
    while (top >= 0 && positive[top] == negative[top])
        top--;
    double value = 0;
    if (superacc[0]) {
        value = superacc[0] == GS_SAW_NAN                 ? (double)NAN
                : superacc[0] == GS_SAW_POSITIVE_INFINITY ? (double)INFINITY
                                                          : -(double)INFINITY;
    } else if (top >= 0) {
        const bool is_negative = negative[top] > positive[top];
        uint32_t *larger = is_negative ? negative : positive;
        const uint32_t *smaller = is_negative ? positive : negative;
        uint64_t borrow = 0;
        for (int i = 0; i <= top; i++) {
            const uint64_t difference = (uint64_t)larger[i] - smaller[i] - borrow;
            larger[i] = (uint32_t)difference;
            borrow = difference >> 63;
        }
        while (!larger[top])
            top--;
        value = gs_round_words(larger, top, format.lowest, dtype);
        value = is_negative ? -value : value;
    }
    gs_put_real(dtype, out, value);
}
