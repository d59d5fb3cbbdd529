/* Matrix products by cuBLAS. */
#pragma once

#include "cuda/gpu.h"

/* Queues the product on the main stream. The GPU must be current, and cuBLAS must be loaded. */
GS_MUST_USE gs_status gs_blas_multiply(gs_gpu *gpu, const gs_library_op_task *task);
