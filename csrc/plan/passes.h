/* Plans a call: turns the schedule of a graph into passes over arrays, and finds room for what goes
 * from one pass to another. */
#pragma once

#include "graph/schedule.h"
#include "plan/plan.h"

typedef struct {
    gs_graph *graph;
    gs_output *outputs; /* which may overlap the leaves */
    int count;
    /* A host call, which is one without Arrays, is shared among these. In any other call this is
     * the one device for passes that have no anchor. */
    gs_devices devices;
    bool has_arrays, reports_progress;
    int64_t held_bytes;         /* that a host call already has on its GPUs, in all */
    const gs_devices *demanded; /* by device= in a call with Arrays, or NULL */
    gs_device *host;
    /* In a call on stores, a temporary of more bytes than these is a store too, and not on the
     * host. That lasts as long as the call. */
    int64_t spill_bytes;
    gs_status (*spill)(gs_monitor *monitor, const gs_array *like, gs_array **store);
    gs_monitor *monitor;
} gs_request;

/* The plan lives in the graph's arena. An output that had no array gets one, whose memory comes
 * when the plan runs; the array that an earlier plan gave it is released. */
GS_MUST_USE gs_status gs_plan_make(gs_plan *plan, const gs_request *request,
                                   int64_t max_optional_bytes);
