/* Where passes run and where their results live. */
#pragma once

#include "runtime/cells.h"
#include "runtime/schedule.h"

typedef struct {
    int count;
    gs_device *device[GS_MAX_SHARDS];
} gs_devices;

/* Deals an array evenly among the devices, along the outermost axis in memory that is long enough.
 */
void gs_place_evenly(gs_placement *placement, const gs_devices *devices, int ndim,
                     const int64_t *shape, const int8_t *order);

/* Sets `pass->placement` to that of `lead`, an operand that broadcasts to the pass. */
void gs_place_like(gs_pass *pass, const gs_array *lead);

/* Where a sink's result lies if it stays on the devices that compute it. */
void gs_place_result(gs_placement *placement, const gs_pass *pass, const gs_sink *sink);

bool gs_placement_is_on(const gs_placement *placement, const gs_devices *devices);
