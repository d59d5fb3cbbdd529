/* Groups the nodes that go to memory into as few passes as it can. */
#pragma once

#include "graph/keep.h"

typedef struct {
    int count;
    gs_sink **pass; /* the first sink of each, in an order in which they can run */
} gs_schedule;

/* The node in whose memory an input of a pass lies. */
GS_INLINE gs_node *gs_node_base(gs_node *node) {
    return node->key.kind == GS_NODE_VIEW ? node->key.input[0] : node;
}

/* The schedule lives in the graph's arena. */
GS_MUST_USE gs_status gs_schedule_make(gs_schedule *schedule, gs_encoding *encoding,
                                       gs_output *outputs, int count, gs_keep_options options);
