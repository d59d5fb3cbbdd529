/* Support for a graph that outlives an evaluation, as a fused function's does. These functions
 * find the nodes that a write would spoil, and carry the nodes that are still needed to a new
 * graph. */
#pragma once

#include "graph/graph.h"

/* Sets `is_marked` in exactly the nodes that are computed from memory that `array` may share.
 * With `only_shifted`, a node that reads each element of `array` in its own place is not marked. */
GS_MUST_USE gs_status gs_graph_mark_readers(gs_graph *graph, const gs_array *array,
                                            bool only_shifted);

/* Makes the leaves that are views of `from` read `to` instead, which holds the same values. */
GS_MUST_USE gs_status gs_graph_move_leaves(gs_graph *graph, const gs_array *from, gs_array *to);

/* Gives each marked node a `successor` in the graph `to`. A node that is `materialized` becomes
 * a leaf there, and the nodes that it was computed from are left behind. */
GS_MUST_USE gs_status gs_graph_carry(gs_graph *to, gs_graph *from);
