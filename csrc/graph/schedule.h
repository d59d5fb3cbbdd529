/* Groups the nodes that go to memory into as few passes as it can. */
#pragma once

#include "graph/keep.h"

typedef struct {
    int count;
    gs_sink **pass; /* the first sink of each, in an order in which they can run */
} gs_schedule;

/* The schedule lives in the graph's arena. */
GS_MUST_USE gs_status gs_schedule_make(gs_schedule *schedule, gs_encoding *encoding,
                                       gs_output *outputs, int count, gs_keep_options options);
