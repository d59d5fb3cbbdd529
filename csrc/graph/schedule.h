/* Decides which nodes go to memory, and groups those into as few passes as it can. */
#pragma once

#include "graph/encode.h"

typedef struct gs_output {
    gs_node *node;
    /* Where the result goes; the node broadcasts to it and has its dtype. If NULL, an Array is
     * made and left here. The caller releases it, even after a failure. */
    gs_array *array;
    gs_array *copy_to, *copy_from; /* a copy to make at the end, if not NULL */
    bool is_made;                  /* whether `array` was NULL */
} gs_output;

typedef struct {
    int count;
    gs_sink **pass; /* the first sink of each, in an order in which they can run */
} gs_schedule;

/* The node in whose memory an input of a pass lies. */
GS_INLINE gs_node *gs_node_base(gs_node *node) {
    return node->key.kind == GS_NODE_VIEW ? node->key.input[0] : node;
}

/* Resets every node's state. The schedule lives in the graph's arena. */
GS_MUST_USE gs_status gs_schedule_make(gs_schedule *schedule, gs_graph *graph, gs_output *outputs,
                                       int count);
