/* Computes outputs of a graph. */
#pragma once

#include "runtime/place.h"

typedef struct {
    /* A call with host operands only is shared among these. In any other they are the device for
     * work that has no Array to follow. */
    gs_devices devices;
    bool has_arrays;
    const gs_devices *demanded; /* by device= in a call with Arrays, or NULL */
} gs_request;

/* Outputs may overlap the leaves. Nothing reads or writes host memory once this has returned. */
GS_MUST_USE gs_status gs_evaluate(gs_graph *graph, gs_output *outputs, int count,
                                  const gs_request *request, const gs_call *call);

/* Of one shape and dtype, placed in any way. */
GS_MUST_USE gs_status gs_copy_array(gs_array *to, gs_array *from, const gs_call *call);
