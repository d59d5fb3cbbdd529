/* Groups the sinks of a graph into as few passes as it can. */
#pragma once

#include "graph/keep.h"

typedef struct {
    int count;
    gs_sink **pass; /* The first sink of each pass, in an order in which the passes can run. */
} gs_schedule;

/* The schedule lives in the graph's arena. */
GS_MUST_USE gs_status gs_schedule_make(gs_schedule *schedule, gs_encoding *encoding,
                                       gs_output *outputs, int count, gs_keep_options options);
