/* The states of reducers. A family is the reducers that share one type of state. Each family F
 * has a type gs_F_state and three functions:
 *
 *   gs_F_empty()                       returns the state of no elements
 *   gs_F_merge(a, b)                   joins two states, of threads, pieces or shards alike
 *   gs_F_finish(state, reducer, out)   writes the result to `out`, in the dtype reducer->result */
#pragma once

#include "core/ops.h"

/* One reducer in a program, with its settings. */
typedef struct {
    uint8_t kind;      /* A gs_reducer_kind. */
    uint8_t result;    /* The gs_dtype of the result. */
    bool least;        /* An extreme is a minimum, so its keys are inverted. */
    bool root;         /* A variance is finished as a standard deviation. */
    bool skips_nan;    /* A variance leaves out NaN. */
    bool is_parity;    /* The bits reducer gives the exclusive or instead of the or. */
    uint8_t unused[2]; /* This fills the padding, so that reducers can be compared as bytes. */
    double divisor;    /* For a sum, the number to divide it by. For a variance, ddof. */
} gs_reducer;

GS_INLINE void gs_put_integer(gs_dtype dtype, char *out, uint64_t x) {
    switch (gs_dtype_unsigned(dtype)) {
    case GS_U64: *(uint64_t *)out = x; break;
    case GS_U32: *(uint32_t *)out = (uint32_t)x; break;
    case GS_U16: *(uint16_t *)out = (uint16_t)x; break;
    default: *(uint8_t *)out = (uint8_t)x;
    }
}

GS_INLINE void gs_put_real(gs_dtype dtype, char *out, double x) {
    if (dtype == GS_F32)
        *(float *)out = (float)x;
    else if (dtype == GS_F64)
        *(double *)out = x;
    else
        *(uint16_t *)out = gs_store_F16(gs_to_F16_F64(x));
}

GS_INLINE void gs_put_complex(gs_dtype dtype, char *out, gs_complex128 z) {
    if (dtype == GS_C64)
        *(gs_complex64 *)out = gs_to_C64_C128(z);
    else
        *(gs_complex128 *)out = z;
}

/* Divides only if it must, because most sums are not means, and a division costs a GPU dozens of
 * instructions. */
GS_INLINE double gs_divided(double sum, const gs_reducer *reducer) {
    return reducer->divisor == 1 ? sum : sum / reducer->divisor;
}

/* Defines a family whose state is one value of the dtype T, merged by an elementwise operation. */
#define GS_DEFINE_PLAIN_FAMILY(F, T, operation, identity)                              \
    typedef gs_value_##T gs_##F##_state;                                               \
    GS_INLINE gs_##F##_state gs_##F##_empty(void) { return gs_to_##T##_U8(identity); } \
    GS_INLINE gs_##F##_state gs_##F##_merge(gs_##F##_state a, gs_##F##_state b) {      \
        return gs_##operation##_##T(a, b);                                             \
    }

GS_DEFINE_PLAIN_FAMILY(integer_sum, U64, add, 0)
GS_INLINE void gs_integer_sum_finish(uint64_t sum, const gs_reducer *reducer, char *out) {
    /* Only narrow integers, whose sum cannot wrap, get a floating-point result here. */
    if (gs_is_inexact((gs_dtype)reducer->result))
        gs_put_real((gs_dtype)reducer->result, out, gs_divided((double)(int64_t)sum, reducer));
    else
        gs_put_integer((gs_dtype)reducer->result, out, sum);
}

/* float64 has 29 bits to spare over float32, which is room for any order of summation. */
GS_DEFINE_PLAIN_FAMILY(real_sum, F64, add, 0)
GS_INLINE void gs_real_sum_finish(double sum, const gs_reducer *reducer, char *out) {
    gs_put_real((gs_dtype)reducer->result, out, gs_divided(sum, reducer));
}

GS_DEFINE_PLAIN_FAMILY(integer_product, U64, multiply, 1)
GS_INLINE void gs_integer_product_finish(uint64_t product, const gs_reducer *reducer, char *out) {
    gs_put_integer((gs_dtype)reducer->result, out, product);
}

/* The bits that are set in any element, and the bits that are set in an odd number of elements. */
typedef struct {
    uint64_t any, odd;
} gs_bits_state;

GS_INLINE gs_bits_state gs_bits_empty(void) { return GS_MAKE(gs_bits_state, 0, 0); }
GS_INLINE gs_bits_state gs_bits_merge(gs_bits_state a, gs_bits_state b) {
    return GS_MAKE(gs_bits_state, a.any | b.any, a.odd ^ b.odd);
}
GS_INLINE void gs_bits_finish(gs_bits_state bits, const gs_reducer *reducer, char *out) {
    gs_put_integer((gs_dtype)reducer->result, out, reducer->is_parity ? bits.odd : bits.any);
}

/* A product is kept as `value` * 2^(600 * `scale`), so that no partial product overflows or
 * underflows. The order of the factors then cannot turn a zero into NaN, or a finite result into
 * infinity.
 *
 * This function returns the factor that brings any nonzero magnitude between 2^-474 and 2^424,
 * and updates the scale. Two such values multiply without leaving float64's range, and scaling
 * by a power of two is exact. */
GS_INLINE double gs_rescaling(double magnitude, int64_t *scale) {
    const bool is_large = magnitude > 0x1p400, is_small = magnitude < 0x1p-400;
    *scale += (int)is_large - (int)is_small;
    return is_large ? 0x1p-600 : is_small ? 0x1p600 : 1;
}
GS_INLINE double gs_rescaled_F64(double x, int64_t *scale) {
    return x * gs_rescaling(fabs(x), scale);
}
GS_INLINE gs_complex128 gs_rescaled_C128(gs_complex128 z, int64_t *scale) {
    const double factor = gs_rescaling(fabs(z.re) + fabs(z.im), scale);
    return gs_complex_C128(z.re * factor, z.im * factor);
}
GS_INLINE double gs_unscaled(double value, int64_t scale) {
    if (scale > -4 && scale < 4)
        return ldexp(value, 600 * (int)scale);
    /* The result is far out of range, where ldexp is slow. Long products often end up here. */
    const double limit = copysign(scale < 0 ? 0 : (double)INFINITY, value);
    return value == 0 || !(fabs(value) < (double)INFINITY) ? value : limit;
}

#define GS_DEFINE_PRODUCT_FAMILY(F, T)                                                       \
    typedef struct {                                                                         \
        gs_value_##T value;                                                                  \
        int64_t scale;                                                                       \
    } gs_##F##_state;                                                                        \
    GS_INLINE gs_##F##_state gs_##F##_of(gs_value_##T x) {                                   \
        gs_##F##_state state = {x, 0};                                                       \
        state.value = gs_rescaled_##T(x, &state.scale);                                      \
        return state;                                                                        \
    }                                                                                        \
    GS_INLINE gs_##F##_state gs_##F##_empty(void) { return gs_##F##_of(gs_to_##T##_U8(1)); } \
    GS_INLINE gs_##F##_state gs_##F##_merge(gs_##F##_state a, gs_##F##_state b) {            \
        gs_##F##_state product = gs_##F##_of(gs_multiply_##T(a.value, b.value));             \
        product.scale += a.scale + b.scale;                                                  \
        return product;                                                                      \
    }

GS_DEFINE_PRODUCT_FAMILY(real_product, F64)
GS_INLINE void gs_real_product_finish(gs_real_product_state p, const gs_reducer *reducer,
                                      char *out) {
    gs_put_real((gs_dtype)reducer->result, out, gs_unscaled(p.value, p.scale));
}

GS_DEFINE_PRODUCT_FAMILY(complex_product, C128)
GS_INLINE void gs_complex_product_finish(gs_complex_product_state p, const gs_reducer *reducer,
                                         char *out) {
    gs_put_complex(
        (gs_dtype)reducer->result, out,
        gs_complex_C128(gs_unscaled(p.value.re, p.scale), gs_unscaled(p.value.im, p.scale)));
}

/* Adds `x` to `*sum` and returns the rounding error, exactly (Knuth's two-sum). */
GS_INLINE double gs_two_sum(double *sum, double x) {
    const double before = *sum, after = before + x, taken = after - before;
    *sum = after;
    return (before - (after - taken)) + (x - taken);
}

/* A float64 sum, together with the total of the rounding errors made in computing it. */
typedef struct {
    double sum, error;
} gs_pair_sum_state;

GS_INLINE gs_pair_sum_state gs_pair_of(double x) { return GS_MAKE(gs_pair_sum_state, x, 0); }
GS_INLINE gs_pair_sum_state gs_pair_sum_empty(void) { return gs_pair_of(0); }
GS_INLINE void gs_pair_add(gs_pair_sum_state *pair, double x) {
    pair->error += gs_two_sum(&pair->sum, x);
}
GS_INLINE gs_pair_sum_state gs_pair_sum_merge(gs_pair_sum_state a, gs_pair_sum_state b) {
    gs_pair_add(&a, b.sum);
    a.error += b.error;
    return a;
}
/* Returns the corrected sum. An infinite sum has NaN for its error, and must stay infinite. */
GS_INLINE double gs_pair_total(gs_pair_sum_state pair) {
    return gs_isfinite_F64(pair.error) ? pair.sum + pair.error : pair.sum;
}
GS_INLINE void gs_pair_sum_finish(gs_pair_sum_state pair, const gs_reducer *reducer, char *out) {
    gs_real_sum_finish(gs_pair_total(pair), reducer, out);
}

typedef struct {
    gs_pair_sum_state re, im;
} gs_complex_sum_state;

GS_INLINE gs_complex_sum_state gs_complex_sum_empty(void) {
    return GS_MAKE(gs_complex_sum_state, {0, 0}, {0, 0});
}
GS_INLINE gs_complex_sum_state gs_complex_sum_merge(gs_complex_sum_state a,
                                                    gs_complex_sum_state b) {
    a.re = gs_pair_sum_merge(a.re, b.re);
    a.im = gs_pair_sum_merge(a.im, b.im);
    return a;
}
GS_INLINE void gs_complex_sum_finish(gs_complex_sum_state state, const gs_reducer *reducer,
                                     char *out) {
    gs_put_complex((gs_dtype)reducer->result, out,
                   gs_complex_C128(gs_divided(gs_pair_total(state.re), reducer),
                                   gs_divided(gs_pair_total(state.im), reducer)));
}

/* The state of nanmean: the sum and the count of the elements that are not NaN. */
typedef struct {
    gs_pair_sum_state total;
    double count;
} gs_counted_state;

GS_INLINE gs_counted_state gs_counted_empty(void) { return GS_MAKE(gs_counted_state, {0, 0}, 0); }
GS_INLINE gs_counted_state gs_counted_merge(gs_counted_state a, gs_counted_state b) {
    a.total = gs_pair_sum_merge(a.total, b.total);
    a.count += b.count;
    return a;
}
GS_INLINE void gs_counted_finish(gs_counted_state state, const gs_reducer *reducer, char *out) {
    gs_put_real((gs_dtype)reducer->result, out, gs_pair_total(state.total) / state.count);
}

/* The state of a variance: the sums of the deviations from a pivot, and of their squares. The
 * pivot starts among the data, so data far from zero loses no precision. Merging moves the pivot
 * to the mean. */
typedef struct {
    double count, pivot, linear, square;
} gs_moments_state;

GS_INLINE gs_moments_state gs_moments_empty(void) { return GS_MAKE(gs_moments_state, 0, 0, 0, 0); }
GS_INLINE void gs_moments_absorb(gs_moments_state *into, gs_moments_state from) {
    const double shift = from.pivot - into->pivot;
    into->linear += from.linear + from.count * shift;
    into->square += from.square + shift * (2 * from.linear + from.count * shift);
}
/* Merges two states. If they have at most `few` elements together, the first keeps its pivot,
 * which spares a division. */
GS_INLINE gs_moments_state gs_moments_join(gs_moments_state a, gs_moments_state b, double few) {
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    const double count = a.count + b.count;
    if (count <= few) {
        gs_moments_absorb(&a, b);
        a.count = count;
        return a;
    }
    const double drift = a.linear + b.linear + b.count * (b.pivot - a.pivot);
    gs_moments_state both = {count, a.pivot + drift / count, 0, 0};
    gs_moments_absorb(&both, a);
    gs_moments_absorb(&both, b);
    return both;
}
/* If the pivot is an outlier, keeping it costs a factor of up to few * few in precision, which a
 * float32 result can spare. */
GS_INLINE gs_moments_state gs_moments_merge(gs_moments_state a, gs_moments_state b) {
    return gs_moments_join(a, b, 8192);
}
/* Writes a variance, given `spread`: the sum of squares about the mean, multiplied by `scale`. */
GS_INLINE void gs_put_variance(const gs_reducer *reducer, char *out, double count, double spread,
                               double scale) {
    const double freedom = (count - reducer->divisor) * scale;
    /* With no degrees of freedom left, NumPy's nanvar gives NaN and its var divides by zero. */
    const double none_left = reducer->skips_nan ? (double)NAN : 0;
    const double variance = (spread < 0 ? 0 : spread) / (freedom > 0 ? freedom : none_left);
    gs_put_real((gs_dtype)reducer->result, out, reducer->root ? sqrt(variance) : variance);
}
/* Squares of float32 are far from overflowing, so the count is multiplied through to save a
 * division. */
GS_INLINE void gs_moments_finish(gs_moments_state s, const gs_reducer *reducer, char *out) {
    gs_put_variance(reducer, out, s.count, s.square * s.count - s.linear * s.linear, s.count);
}

/* The state of a variance with a float64 result, which has no bits to spare. It also keeps the
 * rounding errors of the sum of squares. */
typedef struct {
    gs_moments_state moments;
    double error;
} gs_fine_moments_state;

GS_INLINE gs_fine_moments_state gs_fine_moments_of(gs_moments_state moments) {
    return GS_MAKE(gs_fine_moments_state, moments, 0);
}
GS_INLINE gs_fine_moments_state gs_fine_moments_empty(void) {
    return gs_fine_moments_of(gs_moments_empty());
}
GS_INLINE gs_fine_moments_state gs_fine_moments_merge(gs_fine_moments_state a,
                                                      gs_fine_moments_state b) {
    gs_pair_sum_state square = {a.moments.square, a.error + b.error};
    gs_pair_add(&square, b.moments.square);
    a.moments.square = b.moments.square =
        0; /* Clearing the squares makes the join give only what the change of pivot adds. */
    a.moments = gs_moments_join(a.moments, b.moments, 0);
    gs_pair_add(&square, a.moments.square);
    a.moments.square = square.sum;
    a.error = square.error;
    return a;
}
GS_INLINE void gs_fine_moments_finish(gs_fine_moments_state state, const gs_reducer *reducer,
                                      char *out) {
    const gs_moments_state s = state.moments;
    const double square = gs_pair_total(GS_MAKE(gs_pair_sum_state, s.square, state.error));
    const double excess = isinf(square) ? 0 : s.linear * (s.linear / s.count);
    gs_put_variance(reducer, out, s.count, square - excess, 1);
}

/* Extremes of every dtype share one state, a uint64 key that sorts as the values do. The key is
 * inverted for a minimum, so that the largest key always wins. Both ends of the keys' range
 * decode to NaN. */
#define GS_KEY_SIGN ((uint64_t)1 << 63)
#define GS_KEY_FIRST (~(uint64_t)0)

GS_INLINE uint64_t gs_real_key(double x) {
    const uint64_t bits = gs_double_bits(x);
    return bits & GS_KEY_SIGN ? ~bits : bits | GS_KEY_SIGN;
}

GS_DEFINE_PLAIN_FAMILY(extreme, U64, maximum, 0)
GS_INLINE void gs_extreme_finish(uint64_t key, const gs_reducer *reducer, char *out) {
    const gs_dtype dtype = (gs_dtype)reducer->result;
    key = reducer->least ? ~key : key;
    if (gs_is_inexact(dtype)) {
        const double x = gs_double_from_bits(key & GS_KEY_SIGN ? key ^ GS_KEY_SIGN : ~key);
        gs_put_real(dtype, out, gs_isnan_F64(x) ? (double)NAN : x);
    } else {
        gs_put_integer(dtype, out, gs_is_signed(dtype) ? key ^ GS_KEY_SIGN : key);
    }
}

/* The state of argmin and argmax: an extreme's key and its index. Ties go to the lower index,
 * whatever the order of merging. */
typedef struct {
    uint64_t key;
    int64_t position;
} gs_ranked_state;

GS_INLINE gs_ranked_state gs_ranked_empty(void) { return GS_MAKE(gs_ranked_state, 0, INT64_MAX); }
GS_INLINE gs_ranked_state gs_ranked_merge(gs_ranked_state a, gs_ranked_state b) {
    return b.key > a.key || (b.key == a.key && b.position < a.position) ? b : a;
}
GS_INLINE void gs_ranked_finish(gs_ranked_state state, const gs_reducer *reducer, char *out) {
    gs_put_integer((gs_dtype)reducer->result, out, (uint64_t)state.position);
}

/* clang-format off */
#define GS_FIXED_FAMILIES(X) \
    X(integer_sum) X(real_sum) X(pair_sum) X(complex_sum) X(integer_product) X(real_product) \
    X(complex_product) X(counted) X(moments) X(fine_moments) X(extreme) X(ranked) X(bits)
/* clang-format on */
