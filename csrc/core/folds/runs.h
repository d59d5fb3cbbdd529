/* The inner loops of folds. A run is a short stretch of elements, at most GS_MAX_TILE, that one
 * thread folds in the cheapest type that will do. For each fold N and dtype T there are
 *
 *   gs_N_run_T                    the type
 *   gs_N_start_T(x, j)            an empty run; x is its first element, or one before that
 *   gs_N_add_T(&run, x, j)        takes element number j; j rises
 *   gs_N_close_T(run, at, step)   the family's state, given that element j is at at + j * step
 */
#pragma once

#include "core/folds/states.h"

enum { GS_MAX_TILE = 1 << 15 }; /* elements; so many 16-bit integers cannot overflow 32 bits */

/* The bodies see `run`, `x`, `j`, `at` and `step`, as above. */
#define GS_DEFINE_RUN(N, T, F, Run, start, add, close)                                  \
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

#define GS_DEFINE_PRODUCT(T, F) \
    GS_DEFINE_RUN(prod, T, F, gs_value_##T, gs_##F##_empty(), *run = gs_##F##_merge(*run, x), run)
GS_DEFINE_PRODUCT(U64, integer_product)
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
#define GS_DEFINE_VARIANCES(T)                                                    \
    GS_DEFINE_RUN(var, T, moments, gs_moments_state, gs_moments_about((double)x), \
                  gs_moments_add(run, (double)x, true), run)                      \
    GS_DEFINE_RUN(nanvar, T, moments, gs_moments_state, gs_moments_empty(),       \
                  (run->pivot = run->count == 0 ? (double)x : run->pivot,         \
                   gs_moments_add(run, (double)x, !gs_isnan_##T(x))),             \
                  run)
GS_DEFINE_VARIANCES(F32)
GS_DEFINE_VARIANCES(F64)

/* Bytes need no floating point: their squares add up exactly in 32 bits. */
typedef struct {
    uint32_t count, linear, square;
} gs_byte_moments;
GS_INLINE gs_byte_moments gs_byte_moments_empty(void) {
    const gs_byte_moments run = {0, 0, 0};
    return run;
}
GS_INLINE gs_moments_state gs_byte_moments_close(gs_byte_moments run) {
    const uint32_t pivot = run.count ? run.linear / run.count : 0;
    const uint32_t linear = run.linear - pivot * run.count;
    const gs_moments_state state = {(double)run.count, (double)pivot, (double)linear,
                                    (double)(run.square - pivot * (run.linear + linear))};
    return state;
}
GS_DEFINE_RUN(var, U8, moments, gs_byte_moments, gs_byte_moments_empty(),
              (run->count++, run->linear += x, run->square += (uint32_t)x * x),
              gs_byte_moments_close(run))

#define GS_TEMPLATE "core/folds/extremes.h"
#include "core/instantiate.h"
