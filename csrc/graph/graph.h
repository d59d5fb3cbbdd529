/* The builders that add nodes to a graph. graph/nodes.h describes the nodes.
 *
 * A builder that fails returns NULL, and leaves the reason in `graph->status`. A builder that is
 * given NULL returns NULL, so calls can nest and be checked once. */
#pragma once

#include "graph/nodes.h"

/* Adds a leaf, which takes its own reference to the array. */
gs_node *gs_graph_leaf(gs_graph *graph, gs_array *array);
gs_node *gs_graph_constant(gs_graph *graph, gs_dtype dtype, gs_scalar value, int ndim,
                           const int64_t *shape);

/* Adds a step that has code in core/ops/table.h. A cast of a constant is computed at once. Most
 * callers want the functions of graph/rewrite.h instead. */
gs_node *gs_graph_apply(gs_graph *graph, int code, gs_dtype result, gs_node *const *inputs,
                        int arity);

/* Adds a reducer. Pass `a` again as `b`, unless the reducer sums products. No reduced axis may
 * be empty. */
gs_node *gs_graph_apply_reducer(gs_graph *graph, gs_reducer reducer, gs_node *a, gs_node *b,
                                uint64_t axes, bool keepdims);

/* Adds a scatter-add. `bin` is uint32 and not empty. `amount` is uint64, except that a count
 * passes `bin` again. */
gs_node *gs_graph_scatter_add(gs_graph *graph, gs_scatter_add_kind kind, gs_node *bin,
                              gs_node *amount, int64_t bins);

/* Adds a table of the node's values. The node must not be a constant or a bare iota, because
 * those have no memory. */
gs_node *gs_graph_table(gs_graph *graph, gs_node *node);

/* Adds a library op. `tables` points to two table nodes, of which the second may be NULL. */
gs_node *gs_graph_library_op(gs_graph *graph, const gs_library_op *library_op,
                             gs_node *const *tables, int ndim, const int64_t *shape);

gs_node *gs_graph_index(gs_graph *graph, gs_node *node, const gs_index *index);

/* Gives the same elements, in C order, in another shape. If strides cannot express that, the
 * result is NULL and the graph's status is GS_OK. */
gs_node *gs_graph_reshape(gs_graph *graph, gs_node *node, int ndim, const int64_t *shape);

/* Drops leading axes of length 1, while there are more than `ndim` axes. */
gs_node *gs_graph_squeeze_to(gs_graph *graph, gs_node *node, int ndim);

/* Sets `*array` to a new reference to the array that a leaf, or a view of a leaf, stands for.
 * For any other node it is NULL. */
GS_MUST_USE gs_status gs_node_memory(gs_array **array, const gs_node *node);

/* Computes the shape that is left after reducing `axes`, and returns its number of axes. */
int gs_reduced_shape(int64_t *result, int ndim, const int64_t *shape, uint64_t axes, bool keepdims);
