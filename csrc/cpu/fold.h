/* Folding on the CPU: tiles into states, and states into results. */
#pragma once

#include "core/task.h"

/* Where a tile's values are: strides in bytes, for each axis of the tile. */
typedef struct {
    const char *values[2];
    int64_t stride[GS_MAX_AXES];
} gs_fold_source;

/* `states` is always dense over the outputs of the tile or task, in the order of its axes. */
typedef struct {
    void (*clear)(const gs_fold *fold, char *states, int64_t count);
    void (*merge)(const gs_fold *fold, char *states, const char *others, int64_t count);
    void (*finish)(const gs_fold *fold, char *states, int64_t count, char *out, int64_t stride);
} gs_family_loops;

const gs_family_loops *gs_cpu_family(const gs_fold *fold);

void gs_cpu_fold_tile(const gs_task *tile, const gs_fold *fold, const gs_fold_source *source,
                      char *states);

/* Emits outputs [first, first + count) of the task, whose states begin at `states`. */
void gs_cpu_emit_states(const gs_task *task, int fold, char *states, int64_t first, int64_t count);
