/* The inner loops of reducers. One thread takes a short stretch of elements, at most GS_MAX_TILE,
 * into an accumulator of the cheapest type that will do, and then closes that into the family's
 * state. For each reducer N and dtype T there are
 *
 *   gs_N_accumulator_T            the type
 *   gs_N_start_T(x, j)            an empty one; x is its first element, or one before that
 *   gs_N_add_T(&acc, x, j)        takes element number j; j rises
 *   gs_N_close_T(acc, at, step)   the state, given that element j is at position at + j * step
 *
 * Some reducers read their elements twice. Between the two readings comes gs_N_restart_T(acc),
 * which gives an empty accumulator that knows something of the data.
 */
#pragma once

#include "core/reducers/states.h"

enum { GS_MAX_TILE = 1 << 15 }; /* elements; so many 16-bit integers cannot overflow 32 bits */

/* The bodies see `acc`, `x`, `j`, `at` and `step`, as above. */
#define GS_DEFINE_ACCUMULATOR(N, T, F, Acc, start, add, close) \
    GS_DEFINE_READINGS(N, T, F, Acc, 1, start, add, acc, close)
#define GS_DEFINE_READINGS(N, T, F, Acc, readings, start, add, restart, close)                  \
    enum { gs_##N##_readings_##T = readings };                                                  \
    GS_INLINE Acc gs_##N##_restart_##T(Acc acc) { return restart; }                             \
    typedef Acc gs_##N##_accumulator_##T;                                                       \
    GS_INLINE Acc gs_##N##_start_##T(gs_value_##T x, int32_t j) { return start; }               \
    GS_INLINE void gs_##N##_add_##T(gs_##N##_accumulator_##T *acc, gs_value_##T x, int32_t j) { \
        add;                                                                                    \
    }                                                                                           \
    GS_INLINE gs_##F##_state gs_##N##_close_##T(Acc acc, int64_t at, int64_t step) { return close; }

#define GS_DEFINE_INTEGER_SUM(T, Acc) \
    GS_DEFINE_ACCUMULATOR(sum, T, integer_sum, Acc, 0, *acc += x, (uint64_t)acc)
GS_DEFINE_INTEGER_SUM(BOOL, uint32_t)
GS_DEFINE_INTEGER_SUM(U8, uint32_t)
GS_DEFINE_INTEGER_SUM(U16, uint32_t)
GS_DEFINE_INTEGER_SUM(U32, uint64_t)
GS_DEFINE_INTEGER_SUM(U64, uint64_t)
GS_DEFINE_INTEGER_SUM(I8, int32_t)
GS_DEFINE_INTEGER_SUM(I16, int32_t)
GS_DEFINE_INTEGER_SUM(I32, int64_t)
GS_DEFINE_ACCUMULATOR(sum, F16, real_sum, double, 0, *acc += (double)x, acc)
GS_DEFINE_ACCUMULATOR(sum, F32, real_sum, double, 0, *acc += (double)x, acc)
GS_DEFINE_ACCUMULATOR(sum, F64, pair_sum, gs_pair_sum_state, gs_pair_of(0), gs_pair_add(acc, x),
                      acc)

/* Of products of float32, which float64 holds exactly. */
GS_DEFINE_ACCUMULATOR(dot, F64, real_sum, double, 0, *acc += x, acc)

GS_DEFINE_ACCUMULATOR(sum, C64, complex_sum, gs_complex128, gs_complex_C128(0, 0),
                      *acc = gs_add_C128(*acc, gs_to_C128_C64(x)),
                      GS_MAKE(gs_complex_sum_state, {acc.re, 0}, {acc.im, 0}))
GS_DEFINE_ACCUMULATOR(sum, C128, complex_sum, gs_complex_sum_state, gs_complex_sum_empty(),
                      (gs_pair_add(&acc->re, x.re), gs_pair_add(&acc->im, x.im)), acc)

GS_DEFINE_ACCUMULATOR(bits, U64, bits, gs_bits_state, gs_bits_empty(),
                      (acc->any |= x, acc->odd ^= x), acc)

GS_DEFINE_ACCUMULATOR(prod, U64, integer_product, uint64_t, 1, *acc *= x, acc)
#define GS_DEFINE_PRODUCT(T, F)                                         \
    GS_DEFINE_ACCUMULATOR(prod, T, F, gs_##F##_state, gs_##F##_empty(), \
                          *acc = gs_##F##_merge(*acc, gs_##F##_of(x)), acc)
GS_DEFINE_ACCUMULATOR(prod, F32, real_product, gs_real_product_state, gs_real_product_empty(),
                      acc->value = gs_rescaled_F64(acc->value * (double)x, &acc->scale),
                      acc) /* x is in range as it is */
GS_DEFINE_PRODUCT(F64, real_product)
GS_DEFINE_PRODUCT(C128, complex_product)

#define GS_DEFINE_NANMEAN(T, add)                                                    \
    GS_DEFINE_ACCUMULATOR(nanmean, T, counted, gs_counted_state, gs_counted_empty(), \
                          (acc->count += !gs_isnan_##T(x), x = gs_isnan_##T(x) ? 0 : x, add), acc)
GS_DEFINE_NANMEAN(F32, acc->total.sum += (double)x)
GS_DEFINE_NANMEAN(F64, gs_pair_add(&acc->total, x))

GS_INLINE gs_moments_state gs_moments_about(double pivot) {
    return GS_MAKE(gs_moments_state, 0, pivot, 0, 0);
}
GS_INLINE void gs_moments_add(gs_moments_state *acc, double x, bool counts) {
    const double deviation = counts ? x - acc->pivot : 0;
    acc->count += counts;
    acc->linear += deviation;
    acc->square += deviation * deviation;
}

/* The pivot is the first element. If that is an outlier, an accumulator of n elements loses a
 * factor of up to n * n in precision, which float64 can spare for a float32 result. */
typedef struct {
    int64_t count; /* which an unrolled loop then adds to only once */
    double pivot, linear, square;
} gs_float_moments;
GS_INLINE void gs_float_moments_add(gs_float_moments *acc, float x) {
    const double deviation = (double)x - acc->pivot;
    acc->count++;
    acc->linear += deviation;
#ifdef __CUDA_ARCH__
    acc->square = fma(deviation, deviation, acc->square);
#else
    acc->square += deviation * deviation;
#endif
}
GS_DEFINE_ACCUMULATOR(var, F32, moments, gs_float_moments,
                      GS_MAKE(gs_float_moments, 0, (double)x, 0, 0), gs_float_moments_add(acc, x),
                      GS_MAKE(gs_moments_state, (double)(int32_t)acc.count, acc.pivot, acc.linear,
                              acc.square))
GS_DEFINE_ACCUMULATOR(nanvar, F32, moments, gs_moments_state, gs_moments_empty(),
                      (acc->pivot = acc->count == 0 ? (double)x : acc->pivot,
                       gs_moments_add(acc, (double)x, !gs_isnan_F32(x))),
                      acc)

/* For float64, a first reading finds the mean and the second takes that as its pivot. The
 * squares then also overflow no sooner than the variance's own sum would. */
GS_INLINE gs_fine_moments_state gs_fine_moments_about_mean(gs_fine_moments_state acc) {
    const gs_moments_state m = acc.moments;
    return gs_fine_moments_of(gs_moments_about(m.pivot + (m.count ? m.linear / m.count : 0)));
}
GS_INLINE void gs_fine_moments_add(gs_fine_moments_state *acc, double x, bool counts) {
    const double before = acc->moments.square, deviation = counts ? x - acc->moments.pivot : 0;
    gs_moments_add(&acc->moments, x, counts);
    acc->error += (before - acc->moments.square) + deviation * deviation; /* Kahan's correction */
}
GS_DEFINE_READINGS(var, F64, fine_moments, gs_fine_moments_state, 2,
                   gs_fine_moments_of(gs_moments_about(x)), gs_fine_moments_add(acc, x, true),
                   gs_fine_moments_about_mean(acc), acc)
/* Until it has met a number, the pivot is NaN. */
GS_DEFINE_READINGS(nanvar, F64, fine_moments, gs_fine_moments_state, 2,
                   gs_fine_moments_of(gs_moments_about((double)NAN)),
                   (acc->moments.pivot = gs_isnan_F64(acc->moments.pivot) ? x : acc->moments.pivot,
                    gs_fine_moments_add(acc, x, !gs_isnan_F64(x))),
                   gs_fine_moments_about_mean(acc), acc)

/* Bytes need no floating point: their squares add up exactly in 32 bits. */
typedef struct {
    uint32_t count, linear, square;
} gs_byte_moments;
GS_INLINE gs_fine_moments_state gs_byte_moments_close(gs_byte_moments acc) {
    const uint32_t pivot = acc.count ? acc.linear / acc.count : 0;
    const uint32_t linear = acc.linear - pivot * acc.count;
    const gs_moments_state state = {(double)acc.count, (double)pivot, (double)linear,
                                    (double)(acc.square - pivot * (acc.linear + linear))};
    return gs_fine_moments_of(state);
}
GS_DEFINE_ACCUMULATOR(var, U8, fine_moments, gs_byte_moments, GS_MAKE(gs_byte_moments, 0, 0, 0),
                      (acc->count++, acc->linear += x, acc->square += (uint32_t)x * x),
                      gs_byte_moments_close(acc))

#define GS_TEMPLATE "core/reducers/extremes.h"
#include "core/instantiate.h"
