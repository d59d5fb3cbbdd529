/* The inner loops of folds. A run is a short stretch of elements, at most GS_MAX_TILE, that one
 * thread folds in the cheapest type that will do. For each fold N and dtype T there are
 *
 *   gs_N_run_T                    the type
 *   gs_N_start_T(x, j)            an empty run; x is its first element, or one before that
 *   gs_N_add_T(&run, x, j)        takes element number j; j rises
 *   gs_N_close_T(run, at, step)   the family's state, given that element j is at at + j * step
 *
 * Some folds read their elements twice. Between the two readings comes gs_N_restart_T(run), which
 * gives an empty run that knows something of the data.
 */
#pragma once

#include "core/folds/states.h"

enum { GS_MAX_TILE = 1 << 15 }; /* elements; so many 16-bit integers cannot overflow 32 bits */

/* The bodies see `run`, `x`, `j`, `at` and `step`, as above. */
#define GS_DEFINE_RUN(N, T, F, Run, start, add, close) \
    GS_DEFINE_READINGS(N, T, F, Run, 1, start, add, run, close)
#define GS_DEFINE_READINGS(N, T, F, Run, readings, start, add, restart, close)          \
    enum { gs_##N##_readings_##T = readings };                                          \
    GS_INLINE Run gs_##N##_restart_##T(Run run) { return restart; }                     \
    typedef Run gs_##N##_run_##T;                                                       \
    GS_INLINE Run gs_##N##_start_##T(gs_value_##T x, int32_t j) {                       \
        (void)x, (void)j;                                                               \
        return start;                                                                   \
    }                                                                                   \
    GS_INLINE void gs_##N##_add_##T(gs_##N##_run_##T *run, gs_value_##T x, int32_t j) { \
        (void)j;                                                                        \
        add;                                                                            \
    }                                                                                   \
    GS_INLINE gs_##F##_state gs_##N##_close_##T(Run run, int64_t at, int64_t step) {    \
        (void)at, (void)step;                                                           \
        return close;                                                                   \
    }

#define GS_DEFINE_INTEGER_SUM(T, Run) \
    GS_DEFINE_RUN(sum, T, integer_sum, Run, 0, *run += x, (uint64_t)run)
GS_DEFINE_INTEGER_SUM(BOOL, uint32_t)
GS_DEFINE_INTEGER_SUM(U8, uint32_t)
GS_DEFINE_INTEGER_SUM(U16, uint32_t)
GS_DEFINE_INTEGER_SUM(U32, uint64_t)
GS_DEFINE_INTEGER_SUM(U64, uint64_t)
GS_DEFINE_INTEGER_SUM(I8, int32_t)
GS_DEFINE_INTEGER_SUM(I16, int32_t)
GS_DEFINE_INTEGER_SUM(I32, int64_t)
GS_DEFINE_RUN(sum, F16, real_sum, double, 0, *run += (double)x, run)
GS_DEFINE_RUN(sum, F32, real_sum, double, 0, *run += (double)x, run)
GS_DEFINE_RUN(sum, F64, pair_sum, gs_pair_sum_state, gs_pair_of(0), gs_pair_add(run, x), run)

/* Of products of float32, which float64 holds exactly. */
GS_DEFINE_RUN(dot, F64, real_sum, double, 0, *run += x, run)

GS_INLINE gs_complex_sum_state gs_complex_sum_of(gs_complex128 z) {
    const gs_complex_sum_state state = {{z.re, 0}, {z.im, 0}};
    return state;
}
GS_DEFINE_RUN(sum, C64, complex_sum, gs_complex128, gs_complex_C128(0, 0),
              *run = gs_add_C128(*run, gs_to_C128_C64(x)), gs_complex_sum_of(run))
GS_DEFINE_RUN(sum, C128, complex_sum, gs_complex_sum_state, gs_complex_sum_empty(),
              (gs_pair_add(&run->re, x.re), gs_pair_add(&run->im, x.im)), run)

GS_DEFINE_RUN(prod, U64, integer_product, uint64_t, 1, *run *= x, run)
#define GS_DEFINE_PRODUCT(T, F)                                 \
    GS_DEFINE_RUN(prod, T, F, gs_##F##_state, gs_##F##_empty(), \
                  *run = gs_##F##_merge(*run, gs_##F##_of(x)), run)
GS_DEFINE_PRODUCT(F64, real_product)
GS_DEFINE_PRODUCT(C128, complex_product)

#define GS_DEFINE_NANMEAN(T, add)                                            \
    GS_DEFINE_RUN(nanmean, T, counted, gs_counted_state, gs_counted_empty(), \
                  (run->count += !gs_isnan_##T(x), x = gs_isnan_##T(x) ? 0 : x, add), run)
GS_DEFINE_NANMEAN(F32, run->total.sum += (double)x)
GS_DEFINE_NANMEAN(F64, gs_pair_add(&run->total, x))

GS_INLINE gs_moments_state gs_moments_about(double pivot) {
    const gs_moments_state state = {0, pivot, 0, 0};
    return state;
}
GS_INLINE void gs_moments_add(gs_moments_state *run, double x, bool counts) {
    const double deviation = counts ? x - run->pivot : 0;
    run->count += counts;
    run->linear += deviation;
    run->square += deviation * deviation;
}

/* The pivot is the first element. If that is an outlier, a run of n elements loses a factor of up
 * to n * n in precision, which float64 can spare for a float32 result. */
GS_DEFINE_RUN(var, F32, moments, gs_moments_state, gs_moments_about((double)x),
              gs_moments_add(run, (double)x, true), run)
GS_DEFINE_RUN(nanvar, F32, moments, gs_moments_state, gs_moments_empty(),
              (run->pivot = run->count == 0 ? (double)x : run->pivot,
               gs_moments_add(run, (double)x, !gs_isnan_F32(x))),
              run)

/* For float64, a first reading finds the run's mean and the second takes that as its pivot. The
 * squares then also overflow no sooner than the variance's own sum would. */
GS_INLINE gs_fine_moments_state gs_fine_moments_about_mean(gs_fine_moments_state run) {
    const gs_moments_state m = run.moments;
    return gs_fine_moments_of(gs_moments_about(m.pivot + (m.count ? m.linear / m.count : 0)));
}
GS_INLINE void gs_fine_moments_add(gs_fine_moments_state *run, double x, bool counts) {
    const double before = run->moments.square, deviation = counts ? x - run->moments.pivot : 0;
    gs_moments_add(&run->moments, x, counts);
    run->error += (before - run->moments.square) + deviation * deviation; /* Kahan's correction */
}
GS_DEFINE_READINGS(var, F64, fine_moments, gs_fine_moments_state, 2,
                   gs_fine_moments_of(gs_moments_about(x)), gs_fine_moments_add(run, x, true),
                   gs_fine_moments_about_mean(run), run)
/* Until it has met a number, the pivot is NaN. */
GS_DEFINE_READINGS(nanvar, F64, fine_moments, gs_fine_moments_state, 2,
                   gs_fine_moments_of(gs_moments_about((double)NAN)),
                   (run->moments.pivot = gs_isnan_F64(run->moments.pivot) ? x : run->moments.pivot,
                    gs_fine_moments_add(run, x, !gs_isnan_F64(x))),
                   gs_fine_moments_about_mean(run), run)

/* Bytes need no floating point: their squares add up exactly in 32 bits. */
typedef struct {
    uint32_t count, linear, square;
} gs_byte_moments;
GS_INLINE gs_byte_moments gs_byte_moments_empty(void) {
    const gs_byte_moments run = {0, 0, 0};
    return run;
}
GS_INLINE gs_fine_moments_state gs_byte_moments_close(gs_byte_moments run) {
    const uint32_t pivot = run.count ? run.linear / run.count : 0;
    const uint32_t linear = run.linear - pivot * run.count;
    const gs_moments_state state = {(double)run.count, (double)pivot, (double)linear,
                                    (double)(run.square - pivot * (run.linear + linear))};
    return gs_fine_moments_of(state);
}
GS_DEFINE_RUN(var, U8, fine_moments, gs_byte_moments, gs_byte_moments_empty(),
              (run->count++, run->linear += x, run->square += (uint32_t)x * x),
              gs_byte_moments_close(run))

#define GS_TEMPLATE "core/folds/extremes.h"
#include "core/instantiate.h"
