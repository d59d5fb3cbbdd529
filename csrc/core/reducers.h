/* The table of reducers. A row yields the CPU's loops and the kernel's case; the arithmetic is
 * under core/reducers/. Dtypes that have no row here are cast to one that has: see graph/reduce.c.
 */
#pragma once

#include "core/reducers/accumulators.h"
#include "core/reducers/exact.h"

/* X(dtype, name, family) */
/* clang-format off */
#define GS_REDUCERS(X) \
    GS_BITS(X, sum, integer_sum) \
    X(I8, sum, integer_sum) X(I16, sum, integer_sum) X(I32, sum, integer_sum) \
    X(F16, sum, real_sum) X(F32, sum, real_sum) X(F64, sum, pair_sum) \
    GS_COMPLEX(X, sum, complex_sum) \
    X(U64, prod, integer_product) X(F32, prod, real_product) X(F64, prod, real_product) \
    X(C128, prod, complex_product) X(U64, bits, bits) \
    X(F32, nanmean, counted) X(F64, nanmean, counted) \
    X(U8, var, fine_moments) X(F32, var, moments) X(F64, var, fine_moments) \
    X(F32, nanvar, moments) X(F64, nanvar, fine_moments) \
    GS_ORDERED(X, min, extreme) GS_ORDERED(X, max, extreme) \
    GS_FLOATS(X, nanmin, extreme) GS_FLOATS(X, nanmax, extreme) \
    GS_ORDERED(X, argmin, ranked) GS_ORDERED(X, argmax, ranked)

/* X(dtype, name, whether the terms are products). The state of each is a superacc. */
#define GS_EXACT_REDUCERS(X) X(F32, sum, false) X(F64, sum, false) X(F64, dot, true) X(C128, dot, true)

#define GS_REDUCER_NAMES(X) \
    X(sum) X(prod) X(nanmean) X(var) X(nanvar) X(min) X(max) X(nanmin) X(nanmax) X(argmin) \
    X(argmax) X(bits) X(dot) X(exact_sum) X(exact_dot)
/* clang-format on */

#define GS_REDUCER_ENUMERATOR(T, name, family) GS_REDUCER_##name##_##T,
#define GS_EXACT_REDUCER_ENUMERATOR(T, name, products) GS_REDUCER_exact_##name##_##T,
typedef enum {
    GS_REDUCERS(GS_REDUCER_ENUMERATOR) GS_EXACT_REDUCERS(GS_EXACT_REDUCER_ENUMERATOR)
        GS_REDUCER_dot_F32, /* takes two slots, as widened products would halve the tile */
    GS_REDUCER_KINDS
} gs_reducer_kind;

#define GS_REDUCER_NAME_ENUMERATOR(name) GS_REDUCER_##name,
typedef enum { GS_REDUCER_NAMES(GS_REDUCER_NAME_ENUMERATOR) } gs_reducer_name;

/* A superaccumulator's size depends on its dtype, so each back end writes out its loops. */
#define GS_FAMILIES(X) GS_FIXED_FAMILIES(X) X(superacc)

#define GS_FAMILY_ENUMERATOR(family) GS_FAMILY_##family,
typedef enum { GS_FAMILIES(GS_FAMILY_ENUMERATOR) } gs_family;

/* As with rare steps, only the strip kernel has these: the tile kernel has no register to spare. */
#define GS_IS_RARE_FAMILY(family) ((family) == GS_FAMILY_bits)

/* What a reducer leaves at its destination. */
typedef enum {
    GS_EMIT_RESULT,
    GS_EMIT_STATE,
    GS_EMIT_MERGED_STATE, /* merged with the state that is already there */
} gs_emit;

typedef struct {
    uint8_t name;   /* gs_reducer_name */
    uint8_t dtype;  /* gs_dtype of the elements */
    uint8_t family; /* gs_family */
    uint8_t readings;
    uint16_t state_bytes;
    /* On a GPU: what each thread keeps, and what all those that share an output keep together. */
    uint16_t thread_bytes, common_bytes;
    gs_superacc_format format; /* of an exact reducer */
} gs_reducer_info;

#ifndef __cplusplus
gs_reducer_info gs_reducer_describe(gs_reducer_kind kind);

/* Returns GS_REDUCER_KINDS where the table has no such row. */
gs_reducer_kind gs_reducer_find(gs_reducer_name name, gs_dtype dtype);
#endif
