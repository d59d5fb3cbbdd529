/* Writes a short reduction as steps on its slices. That pays in three cases:
 *
 * - Of a broadcast, it then joins the pass of whatever uses it. Otherwise the sums in
 *   ((p[:, None] - s)**2).sum(2).min(1) would be stored, and are far larger than p and s.
 * - Of a few narrow integers, as in rgb.max(2), a reducer's state would cost more than its line.
 * - So would the moments of a few float32. */
#pragma once

#include "graph/rewrite.h"

bool gs_is_worth_unrolling(const gs_node *x, uint64_t axes, gs_dtype result);
bool gs_is_worth_unrolling_variance(const gs_node *x, uint64_t axes);

/* Combines the slices of `x` along the one axis with `op`, in order, at `dtype`. */
gs_node *gs_graph_unroll(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *x, uint64_t axes,
                         bool keepdims);

/* In float64, and good enough only for a narrower result. */
gs_node *gs_graph_unroll_variance(gs_graph *graph, gs_node *x, uint64_t axes, bool keepdims,
                                  double ddof);
