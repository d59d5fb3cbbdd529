/* Adds steps to a graph. A step that has no code in core/ops/table.h is rewritten as steps that
 * do, which keeps the kernels small. */
#pragma once

#include "graph/graph.h"

gs_node *gs_graph_number(gs_graph *graph, gs_dtype dtype, double value);
gs_node *gs_graph_cast(gs_graph *graph, gs_node *node, gs_dtype dtype);

/* Adds `op` at `dtype`. The arguments must already have the dtypes that this step takes. */
gs_node *gs_graph_step(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *a, gs_node *b,
                       gs_node *c);

/* These add `op` at the dtype of the last argument. */
gs_node *gs_graph_unary(gs_graph *graph, gs_op op, gs_node *a);
gs_node *gs_graph_binary(gs_graph *graph, gs_op op, gs_node *a, gs_node *b);
gs_node *gs_graph_where(gs_graph *graph, gs_node *condition, gs_node *a, gs_node *b);

/* Adds a table of the values of any node, even one that has no memory. */
gs_node *gs_graph_tabulate(gs_graph *graph, gs_node *node);
/* Looks up the node's elements at `offsets` in C order. Offsets past the end give the last
 * element. */
gs_node *gs_graph_lookup(gs_graph *graph, gs_node *node, gs_node *offsets);
/* Counts, for each element of `x`, the elements of the sorted node that come before it, and with
 * `counts_equals` those that equal it. The two must have one dtype, which is not complex. */
gs_node *gs_graph_search(gs_graph *graph, gs_node *sorted, gs_node *x, bool counts_equals);

/* Broadcasts the node to `shape`, which must be compatible with the node's shape. */
gs_node *gs_graph_broadcast(gs_graph *graph, gs_node *node, int ndim, const int64_t *shape);
