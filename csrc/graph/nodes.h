/* The store behind a graph, which makes equal nodes one. For the graph's builders only. */
#pragma once

#include "graph/graph.h"

/* Returns the node that equals `draft`, making it if there is none. The draft's key, shape, leaf,
 * index, domain, library op and order are read; what they point to is copied. */
gs_node *gs_graph_intern(gs_graph *graph, const gs_node *draft);
