/* What the files that launch routines share. Each function needs the GPU current. */
#pragma once

#include "cuda/launch.h"

typedef struct {
    gs_gpu *gpu;
    const gs_routine_task *task;
    gs_order order;           /* for its device and settings */
    gs_launch_list *launches; /* to describe them in; NULL to start them */
    char *scratch;
    int64_t scratch_bytes;
} gs_performance;

GS_INLINE GS_MUST_USE gs_status gs_performance_launch(gs_performance *p, gs_kernel_launch launch,
                                                      const char *reason) {
    return p->launches ? gs_launch_describe(&p->order, &launch, reason, "", p->launches)
                       : gs_launch_start(&p->order, &launch);
}

/* Once at most. The memory is released when the routine has been queued. */
GS_INLINE GS_MUST_USE gs_status gs_performance_allocate(gs_performance *p, int64_t bytes) {
    return p->launches || !bytes
               ? GS_OK
               : gs_gpu_allocate(&p->gpu->device, p->scratch_bytes = bytes, &p->scratch);
}

/* indexing.c */
gs_status gs_move_elements(gs_performance *p);
gs_status gs_clear_scratch(gs_performance *p, int64_t words); /* of 8 bytes */

/* blas.c */
gs_status gs_blas_multiply(gs_gpu *gpu, const gs_routine_task *task);
