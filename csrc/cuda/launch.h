/* A kernel launch whose shape has been chosen. It can be started, or described for gs.explain. */
#pragma once

#include "cuda/gpu.h"
#include "kernels.h"

enum { GS_WARP = 32 };

/* These two round up and down to a power of two, and give at least 1. */
GS_INLINE int64_t gs_power_of_two_from(int64_t n) {
    return n <= 1 ? 1 : (int64_t)2 << (63 - __builtin_clzll(n - 1));
}
GS_INLINE int64_t gs_power_of_two_to(int64_t n) {
    return (int64_t)1 << (63 - __builtin_clzll(gs_max(n, 1)));
}

typedef struct {
    const void *kernel;
    void *arguments;
    dim3 block;
    int64_t blocks; /* There is work for this many blocks, but the grid may be smaller. */
    int shared_bytes;
    int64_t least_blocks; /* The grid is at least this large, whatever the caller asked for. */
    bool is_compiled;     /* The kernel was compiled at run time. */
} gs_kernel_launch;

/* Adds `bytes` to the launch's shared memory, and returns their offset. */
GS_INLINE uint16_t gs_launch_reserve(gs_kernel_launch *launch, int64_t bytes) {
    const int offset = launch->shared_bytes;
    launch->shared_bytes += (int)gs_round_up(bytes, GS_PACK_BYTES);
    return offset;
}

/* The work item's GPU must be current for these three functions. */
gs_status gs_launch_start(const gs_work_item *item, gs_kernel_launch *launch);
gs_status gs_launch_describe(const gs_work_item *item, const gs_kernel_launch *launch,
                             const char *reason, const char *tier, gs_launch_list *launches);
gs_status gs_launch_resident_blocks(const gs_gpu *gpu, const gs_kernel_launch *launch,
                                    int *per_multiprocessor);

/* Returns the most bytes that the work item's partials may take, if its launch splits it. */
int64_t gs_launch_partials_room(const gs_work_item *item);

/* Encodes a step for an interpreter. `slot` holds the slots' offsets in shared memory, and the
 * constants take one pack each from `constant_slot` on. `place` says which pack holds each
 * constant, or is NULL if they are in order. */
gs_kernel_step gs_kernel_step_for(gs_step step, const uint16_t *slot, int constant_slot,
                                  const uint16_t *place);

/* These implement gs_backend's `run` and `describe` for one kernel each. `tier` is the text that
 * says why a program is not compiled. */
gs_status gs_tiles_run(const gs_work_item *item);
gs_status gs_tiles_describe(const gs_work_item *item, const char *tier, gs_launch_list *launches);
gs_status gs_merge_run(const gs_work_item *item);
gs_status gs_merge_describe(const gs_work_item *item, gs_launch_list *launches);
gs_status gs_merge_describe_splits(const gs_work_item *item, int64_t splits,
                                   gs_launch_list *launches);

/* These choose the kernel and the tier for a task. */
gs_status gs_tier_run(const gs_work_item *item);
gs_status gs_tier_describe(const gs_work_item *item, gs_launch_list *launches);
