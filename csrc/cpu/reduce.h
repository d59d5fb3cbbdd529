/* Reducing on the CPU: tiles into states, and states into results. */
#pragma once

#include "core/task.h"

/* Where a tile's values are: strides in bytes, for each axis of the tile. */
typedef struct {
    const char *values[2];
    int64_t stride[GS_MAX_AXES];
} gs_reducer_source;

/* `states` is always dense over the outputs of the tile or task, in the order of its axes. */
typedef struct {
    void (*clear)(const gs_reducer *reducer, char *states, int64_t count);
    void (*merge)(const gs_reducer *reducer, char *states, const char *others, int64_t count);
    void (*finish)(const gs_reducer *reducer, char *states, int64_t count, char *out,
                   int64_t stride);
} gs_family_loops;

const gs_family_loops *gs_cpu_family(const gs_reducer *reducer);

void gs_cpu_reduce_tile(const gs_task *tile, const gs_reducer *reducer,
                        const gs_reducer_source *source, char *states);

/* Emits outputs [first, first + count) of the task, whose states begin at `states`. */
void gs_cpu_emit_states(const gs_task *task, int reducer, char *states, int64_t first,
                        int64_t count);
