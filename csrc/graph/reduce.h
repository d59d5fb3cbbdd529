/* NumPy's reductions, written as steps and the reducers that exist. */
#pragma once

#include "graph/rewrite.h"

/* clang-format off */
#define GS_REDUCTIONS(X) \
    X(sum) X(prod) X(min) X(max) X(mean) X(var) X(std) X(argmin) X(argmax) X(any) X(all) \
    X(nansum) X(nanmean) X(nanmin) X(nanmax) X(nanvar) X(nanstd) X(_any_bits) X(_odd_bits)
/* clang-format on */

#define GS_REDUCTION_ENUMERATOR(name) GS_REDUCE_##name,
typedef enum { GS_REDUCTIONS(GS_REDUCTION_ENUMERATOR) GS_REDUCTION_COUNT } gs_reduction;

typedef struct {
    uint64_t axes;
    bool keepdims, exact;
    gs_dtype dtype; /* NumPy's dtype=, or gs_reduction_dtype where that is not given */
    double ddof;
} gs_reduce_options;

GS_INLINE uint64_t gs_all_axes(int ndim) { return ndim ? ~(uint64_t)0 >> (64 - ndim) : 0; }

gs_dtype gs_reduction_dtype(gs_reduction reduction, gs_dtype input);

gs_node *gs_graph_reduce(gs_graph *graph, gs_reduction reduction, gs_node *x,
                         gs_reduce_options options);

/* The sum of products. The nodes have one dtype, unless the sum is exact and rounded to a float. */
gs_node *gs_graph_dot(gs_graph *graph, gs_node *a, gs_node *b, gs_reduce_options options);
