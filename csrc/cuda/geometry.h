/* Fits a task to a GPU: the tile, its place in shared memory, the block and the grid. */
#pragma once

#include "cuda/launch.h"

enum {
    GS_BANKS_BYTES = 128, /* once across the banks of shared memory */
    GS_SHORT_ROW = 32,    /* elements: not worth a thread's starting on */
    /* At 64 registers a multiprocessor holds 1024 threads. As eight blocks, some are always loading
     * while others compute, and each still gets a tile large enough to bury its set-up. */
    GS_BLOCK_THREADS = 128,
    GS_RESIDENT_BLOCKS = 8,
};

/* The blocks of that size that a GPU holds at once. */
GS_INLINE int64_t gs_geometry_wave(const gs_gpu_properties *gpu) {
    return (int64_t)gpu->multiprocessors * GS_RESIDENT_BLOCKS;
}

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

/* The stages of choosing. Given the tiling, lays a tile out in a slot and orders the tiles; returns
 * the elements in a slot. */
int64_t gs_geometry_lay_out(gs_geometry *geometry, gs_tile_arguments *arguments,
                            const gs_task *task);

/* Shapes a 1-D block for reducing, with at most `max_lanes` threads to an output. Unless its size
 * is fixed, it may shrink a little. */
void gs_geometry_share_reduction(gs_geometry *geometry, gs_tile_arguments *arguments,
                                 const gs_task *task, int64_t max_lanes, bool block_is_fixed);
