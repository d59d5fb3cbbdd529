/* Fits a task to a GPU: the tile, its place in shared memory, the block and the grid. */
#pragma once

#include "cuda/gpu.h"
#include "kernels.h"

typedef struct {
    gs_tiling tiling;
    int axis[GS_MAX_AXES];        /* the task's axes, the tile's own first */
    int64_t length[GS_TILE_AXES]; /* of the tile along those */
    dim3 block;
    int shared_bytes;
} gs_geometry;

/* Fills all of `arguments` but the addresses, strides and counts of jobs. */
void gs_geometry_choose(gs_geometry *geometry, gs_tile_arguments *arguments, const gs_gpu *gpu,
                        const gs_task *task, const gs_call *call);

/* Says why, for gs.explain. */
void gs_geometry_explain(const gs_geometry *geometry, const gs_tile_arguments *arguments,
                         const gs_call *call, char *text, size_t size);
