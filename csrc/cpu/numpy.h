/* NumPy's own inner loops, which can run without the Python interpreter. The binding fills them
 * in. */
#pragma once

#include "core/ops.h"

typedef void (*gs_numpy_loop)(char **data, const intptr_t *lengths, const intptr_t *strides,
                              void *unused);

/* The loops of matmul, which call NumPy's BLAS. */
extern gs_numpy_loop gs_product_loops[GS_DTYPE_COUNT];
/* The float64 loops of the operations for which gs_cpu_prefers_numpy is true. */
extern gs_numpy_loop gs_maths_loops[GS_OP_COUNT];
