/* cuFFT, which is loaded at run time, and the plans that each GPU keeps for it.
 *
 * A plan holds tables on the GPU. Those count towards the memory limit, so plans are dropped when
 * an allocation needs their room. A plan in use is out of the GPU's list, which keeps other threads
 * from running or dropping it. All these functions need their GPU to be current. */
#pragma once

#include "cuda/gpu.h"

typedef struct gs_fourier_plan {
    struct gs_fourier_plan *next; /* The GPU's list starts with the one that was used last. */
    gs_library_op transform;
    int handle;
    int64_t own_bytes;  /* The plan's tables. */
    int64_t work_bytes; /* The scratch memory that each run must be given. */
} gs_fourier_plan;

/* Takes a plan for the transform out of the GPU's list, or else makes one. */
GS_MUST_USE gs_status gs_fourier_plan_take(gs_gpu *gpu, const gs_library_op *transform,
                                           gs_fourier_plan **plan);
void gs_fourier_plan_put_back(gs_gpu *gpu, gs_fourier_plan *plan);

/* Queues the transform on the main stream. Both arrays must be aligned as complex numbers are. */
GS_MUST_USE gs_status gs_fourier_plan_run(gs_gpu *gpu, const gs_fourier_plan *plan, bool is_inverse,
                                          const char *input, char *result, char *work);

void gs_fourier_plans_drop(gs_gpu *gpu);
