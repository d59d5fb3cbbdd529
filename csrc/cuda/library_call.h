/* One call of a library op, which either starts its kernels or describes them for gs.explain. The
 * files that launch library ops use each other in one direction:
 *
 *   library_ops.c -> indexing.c -> library_call.c -> launch.c
 *                 -> fourier.c  -> library_call.c, cufft.c
 *                 -> blas.c
 *
 * All their functions that take a gs_library_call need its GPU to be current. */
#pragma once

#include "cuda/launch.h"

typedef struct {
    gs_gpu *gpu;
    const gs_library_op_task *task;
    gs_work_item item;        /* Only its device and its settings are used. */
    gs_launch_list *launches; /* The list to describe the launches in, or NULL to start them. */
    char *scratch;
    int64_t scratch_bytes;
} gs_library_call;

/* Starts the launch, or describes it with the given reason. */
GS_MUST_USE gs_status gs_library_call_launch(gs_library_call *call, gs_kernel_launch launch,
                                             const char *reason);

/* Allocates the call's scratch memory, unless the call only describes. A call may do this once. */
GS_MUST_USE gs_status gs_library_call_allocate(gs_library_call *call, int64_t bytes);

/* Releases the scratch memory, if any. The kernels that use it need only have been queued. */
void gs_library_call_release(gs_library_call *call);
