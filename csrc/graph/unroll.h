/* Unrolls a short reduction into steps on its slices. That pays in three cases:
 *
 *   - The operand is a broadcast. The steps then join the pass of whatever uses them. Otherwise
 *     the sums in ((p[:, None] - s)**2).sum(2).min(1) would be materialized, and they are far
 *     larger than p and s.
 *   - The elements are a few narrow integers, as in rgb.max(2). A reducer's state would cost
 *     more than the elements themselves.
 *   - The reduction is the variance of a few float32, whose state would also cost more. */
#pragma once

#include "graph/rewrite.h"

bool gs_is_worth_unrolling(const gs_node *x, uint64_t axes, gs_dtype result);
bool gs_is_worth_unrolling_variance(const gs_node *x, uint64_t axes);

/* Combines the slices of `x` along the single axis in `axes` with `op`, in order, at `dtype`. */
gs_node *gs_graph_unroll(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *x, uint64_t axes,
                         bool keepdims);

/* Computes the variance in float64. It is accurate enough only for a narrower result. */
gs_node *gs_graph_unroll_variance(gs_graph *graph, gs_node *x, uint64_t axes, bool keepdims,
                                  double ddof);
