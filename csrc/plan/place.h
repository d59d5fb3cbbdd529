/* Decides where a host call puts the data that it keeps on its devices. */
#pragma once

#include "array/array.h"

/* Divides an array evenly among the devices, along the outermost axis in memory that is long
 * enough. */
void gs_place_evenly(gs_placement *placement, const gs_devices *devices, int ndim,
                     const int64_t *shape, const int8_t *order);

/* Returns how many more bytes a host call may put on each device, if it has `held_bytes` on all
 * of them together. The answer follows from the devices' capacity instead of their free memory,
 * so that a plan does not change with what else is allocated. */
int64_t gs_room_on(const gs_devices *devices, int64_t held_bytes);
