/* A kernel launch that has been chosen, and its two fates: to be started, or described. */
#pragma once

#include "cuda/gpu.h"

enum { GS_WARP = 32 };

typedef struct {
    const void *kernel;
    void *arguments;
    dim3 block;
    int64_t blocks; /* that there is work for; the grid may be smaller */
    int shared_bytes;
} gs_kernel_launch;

/* These need the order's GPU current. */
gs_status gs_launch_start(const gs_order *order, gs_kernel_launch *launch);
gs_status gs_launch_describe(const gs_order *order, const gs_kernel_launch *launch,
                             const char *reason, gs_launch_list *launches);
gs_status gs_launch_resident_blocks(const gs_gpu *gpu, const gs_kernel_launch *launch,
                                    int *per_multiprocessor);

/* For each kernel, the two entries of gs_backend. */
gs_status gs_tiles_run(const gs_order *order);
gs_status gs_tiles_describe(const gs_order *order, gs_launch_list *launches);
gs_status gs_merge_run(const gs_order *order);
gs_status gs_merge_describe(const gs_order *order, gs_launch_list *launches);
