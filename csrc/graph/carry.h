/* For a graph that outlives an evaluation: what a write would spoil, and what goes on afterwards.
 */
#pragma once

#include "graph/graph.h"

/* Sets `is_marked` in just the nodes that are computed from memory that `array` may share. With
 * `only_shifted`, reading each element of `array` in its own place does not count. */
GS_MUST_USE gs_status gs_graph_mark_readers(gs_graph *graph, const gs_array *array,
                                            bool only_shifted);

/* Makes the leaves in `from` read `to`, which holds the same values. */
GS_MUST_USE gs_status gs_graph_move_leaves(gs_graph *graph, const gs_array *from, gs_array *to);

/* Gives each marked node a `successor` in another graph. One that is `stored` becomes a leaf, and
 * what it was computed from is left behind. */
GS_MUST_USE gs_status gs_graph_carry(gs_graph *to, gs_graph *from);
