/* Adds steps to a graph. One that has no code in core/ops/table.h is expressed in those that have,
 * which keeps the kernels small. */
#pragma once

#include "graph/graph.h"

gs_node *gs_graph_number(gs_graph *graph, gs_dtype dtype, double value);
gs_node *gs_graph_cast(gs_graph *graph, gs_node *node, gs_dtype dtype);

/* The arguments already have the dtypes that `op` takes at `dtype`. */
gs_node *gs_graph_step(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *a, gs_node *b,
                       gs_node *c);

/* The same, at the dtype of the last argument. */
gs_node *gs_graph_unary(gs_graph *graph, gs_op op, gs_node *a);
gs_node *gs_graph_binary(gs_graph *graph, gs_op op, gs_node *a, gs_node *b);
gs_node *gs_graph_where(gs_graph *graph, gs_node *condition, gs_node *a, gs_node *b);

/* A table of any node's values; and its elements at offsets in C order, which stop at the last. */
gs_node *gs_graph_tabulate(gs_graph *graph, gs_node *node);
gs_node *gs_graph_lookup(gs_graph *graph, gs_node *node, gs_node *offsets);

/* The node must broadcast to the shape. */
gs_node *gs_graph_broadcast(gs_graph *graph, gs_node *node, int ndim, const int64_t *shape);
