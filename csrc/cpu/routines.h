/* The CPU's routines. */
#pragma once

#include "backend/backend.h"

gs_status gs_cpu_perform(gs_device *device, const gs_routine_task *task, const gs_call *call,
                         gs_launch_list *launches);

/* NumPy's inner loops for matmul, which call its BLAS. The binding fills this in. */
typedef void (*gs_product_loop)(char **data, const intptr_t *lengths, const intptr_t *strides,
                                void *unused);
extern gs_product_loop gs_product_loops[GS_DTYPE_COUNT];
gs_status gs_cpu_scan(const gs_routine_task *task, const gs_call *call);
