/* Division by a constant, in cheaper steps that give the same bits. */
#pragma once

#include "graph/rewrite.h"

/* Adds `a op b` if the op is divide, floor_divide or remainder, `b` is a constant, and there is a
 * cheaper way for that constant. Otherwise returns NULL, and leaves the graph's status GS_OK. */
gs_node *gs_graph_divide_by_constant(gs_graph *graph, gs_op op, gs_node *a, gs_node *b);
