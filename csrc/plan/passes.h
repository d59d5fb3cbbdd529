/* Plans a call. This turns the schedule of a graph into passes over arrays, and finds room for
 * the values that go from one pass to another. */
#pragma once

#include "graph/schedule.h"
#include "plan/plan.h"

typedef struct {
    gs_graph *graph;
    gs_output *outputs; /* The outputs may overlap the graph's leaves. */
    int count;
    /* A host call, which is a call with no Array operands, is shared among these devices. In any
     * other call this is the one device for passes that have no anchor. */
    gs_devices devices;
    bool has_arrays, reports_progress;
    int64_t held_bytes; /* The bytes that a host call already has on all of its GPUs together. */
    const gs_devices *demanded; /* The devices that device= names in a call with Arrays, or NULL. */
    gs_device *host;
    /* In a call on stores, a host temporary larger than this is itself a store, which `spill`
     * makes. Such a store lasts as long as the call. */
    int64_t spill_bytes;
    gs_status (*spill)(gs_monitor *monitor, const gs_array *like, gs_array **store);
    gs_monitor *monitor;
} gs_request;

/* Makes the plan, in the graph's arena. An output that has no array gets one, whose memory is
 * allocated when the plan runs. An array that an earlier plan gave to an output is released. */
GS_MUST_USE gs_status gs_plan_make(gs_plan *plan, const gs_request *request,
                                   int64_t max_optional_bytes);
