/* What the files that launch library ops share. Each function needs the GPU current. */
#pragma once

#include "cuda/launch.h"

typedef struct {
    gs_gpu *gpu;
    const gs_library_op_task *task;
    gs_work_item item;        /* for its device and settings */
    gs_launch_list *launches; /* to describe them in; NULL to start them */
    char *scratch;
    int64_t scratch_bytes;
} gs_performance;

GS_INLINE GS_MUST_USE gs_status gs_performance_launch(gs_performance *p, gs_kernel_launch launch,
                                                      const char *reason) {
    return p->launches ? gs_launch_describe(&p->item, &launch, reason, "", p->launches)
                       : gs_launch_start(&p->item, &launch);
}

/* Once at most. The memory is released when the library op has been queued. */
GS_INLINE GS_MUST_USE gs_status gs_performance_allocate(gs_performance *p, int64_t bytes) {
    return p->launches || !bytes
               ? GS_OK
               : gs_gpu_allocate(&p->gpu->device, p->scratch_bytes = bytes, &p->scratch);
}

/* indexing.c */
gs_status gs_move_elements(gs_performance *p);
gs_status gs_clear_scratch(gs_performance *p, int64_t words); /* of 8 bytes */

/* blas.c */
gs_status gs_blas_multiply(gs_gpu *gpu, const gs_library_op_task *task);
