/* Writes a short reduction of a broadcast as steps, so that it joins the pass of whatever uses it.
 * In
 * ((p[:, None] - s)**2).sum(2).min(1), the sums would otherwise be stored, and are far larger than
 * p and s. */
#pragma once

#include "graph/rewrite.h"

bool gs_is_worth_unrolling(const gs_node *x, uint64_t axes);

/* Combines the slices of `x` along the one axis with `op`, in order, at `dtype`. */
gs_node *gs_graph_unroll(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *x, uint64_t axes,
                         bool keepdims);
