/* The arithmetic of scans, for both back ends. Each kind of scan S has the types gs_S_item, which
 * holds an element or a result, and gs_S_state, and four functions:
 *
 *   gs_S_empty(op)         the state of no elements
 *   gs_S_add(op, a, x)     that of `a`, and then of an item
 *   gs_S_merge(op, a, b)   that of `a`, and then of `b`
 *   gs_S_result(op, a)     as an item
 *
 * Sums of floats have kinds of their own, for speed. Complex sums are those of the parts. */
#pragma once

#include "core/library_op.h"
#include "core/reducers/states.h"

/* X(kind, the dtype of its items) */
#define GS_SCANS(X)     \
    X(single_scan, F32) \
    X(double_scan, F64) X(integer_scan, U64) X(real_scan, F64) X(complex_scan, C128)

#define GS_SCAN_ENUMERATOR(S, T) GS_SCAN_##S,
typedef enum { GS_SCANS(GS_SCAN_ENUMERATOR) } gs_scan_kind;

GS_INLINE gs_scan_kind gs_scan_kind_of(const gs_library_op *r) {
    return !gs_is_inexact((gs_dtype)r->dtype) ? GS_SCAN_integer_scan
           : r->dtype == GS_C128              ? GS_SCAN_complex_scan
           : r->options != GS_SCAN_ADD        ? GS_SCAN_real_scan
           : r->dtype == GS_F32               ? GS_SCAN_single_scan
                                              : GS_SCAN_double_scan;
}

/* The bodies see `op`, `a`, `b` and `x`, as above. */
#define GS_DEFINE_SCAN(S, Item, State, empty, merge, add, result)              \
    typedef Item gs_##S##_item;                                                \
    typedef State gs_##S##_state;                                              \
    GS_INLINE State gs_##S##_empty(int op) { return empty; }                   \
    GS_INLINE State gs_##S##_merge(int op, State a, State b) { return merge; } \
    GS_INLINE State gs_##S##_add(int op, State a, Item x) { return add; }      \
    GS_INLINE Item gs_##S##_result(int op, State a) { return result; }

/* Only -0 leaves the sign of every zero as it is. */
GS_DEFINE_SCAN(single_scan, float, double, -0.0, a + b, a + (double)x, (float)a)
GS_DEFINE_SCAN(double_scan, double, gs_pair_sum_state, gs_pair_of(-0.0), gs_pair_sum_merge(a, b),
               (gs_pair_add(&a, x), a), a.error == 0 ? a.sum : gs_pair_total(a))

GS_INLINE uint64_t gs_integer_identity(int op) {
    switch (op) {
    case GS_SCAN_MULTIPLY: return 1;
    case GS_SCAN_MINIMUM: return INT64_MAX;
    case GS_SCAN_MAXIMUM: return (uint64_t)INT64_MIN;
    case GS_SCAN_AND: return UINT64_MAX;
    default: return 0;
    }
}
GS_INLINE uint64_t gs_integers_joined(int op, uint64_t a, uint64_t b) {
    switch (op) {
    case GS_SCAN_ADD: return a + b;
    case GS_SCAN_MULTIPLY: return a * b;
    case GS_SCAN_MINIMUM: return (uint64_t)gs_min((int64_t)a, (int64_t)b);
    case GS_SCAN_MAXIMUM: return (uint64_t)gs_max((int64_t)a, (int64_t)b);
    case GS_SCAN_AND: return a & b;
    case GS_SCAN_OR: return a | b;
    default: return a ^ b;
    }
}
GS_DEFINE_SCAN(integer_scan, uint64_t, uint64_t, gs_integer_identity(op),
               gs_integers_joined(op, a, b), gs_integers_joined(op, a, x), a)

/* Products, and extremes, which leave the scale at 0. */
GS_INLINE gs_real_product_state gs_reals_joined(int op, gs_real_product_state a,
                                                gs_real_product_state b) {
    if (op == GS_SCAN_MULTIPLY)
        return gs_real_product_merge(a, b);
    a.value =
        op == GS_SCAN_MINIMUM ? gs_minimum_F64(a.value, b.value) : gs_maximum_F64(a.value, b.value);
    return a;
}
GS_INLINE gs_real_product_state gs_real_scan_of(int op, double x) {
    return op == GS_SCAN_MULTIPLY ? gs_real_product_of(x) : GS_MAKE(gs_real_product_state, x, 0);
}
GS_OUTLINED double gs_rarely_unscaled(double value, int64_t scale) {
    return gs_unscaled(value, scale);
}
GS_INLINE double gs_product_part(double value, int64_t scale) {
    return scale ? gs_rarely_unscaled(value, scale) : value;
}
GS_DEFINE_SCAN(real_scan, double, gs_real_product_state,
               gs_real_scan_of(op, op == GS_SCAN_MULTIPLY  ? 1
                                   : op == GS_SCAN_MINIMUM ? (double)INFINITY
                                                           : -(double)INFINITY),
               gs_reals_joined(op, a, b), gs_reals_joined(op, a, gs_real_scan_of(op, x)),
               gs_product_part(a.value, a.scale))

GS_DEFINE_SCAN(complex_scan, gs_complex128, gs_complex_product_state, gs_complex_product_empty(),
               gs_complex_product_merge(a, b),
               gs_complex_product_merge(a, gs_complex_product_of(x)),
               gs_complex_C128(gs_product_part(a.value.re, a.scale),
                               gs_product_part(a.value.im, a.scale)))

/* X(dtype, kind) for the dtypes in memory that each kind converts its items from, and to. */
#define GS_SOURCES_single_scan(X) X(F32, single_scan)
#define GS_SOURCES_double_scan(X) X(F64, double_scan)
#define GS_SOURCES_integer_scan(X) GS_BOOLEAN(X, integer_scan) GS_INTEGERS(X, integer_scan)
#define GS_SOURCES_real_scan(X) GS_REALS(X, real_scan)
#define GS_SOURCES_complex_scan(X) X(C128, complex_scan)
