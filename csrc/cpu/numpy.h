/* NumPy's own inner loops, which need no interpreter. The binding fills these in. */
#pragma once

#include "core/ops.h"

typedef void (*gs_numpy_loop)(char **data, const intptr_t *lengths, const intptr_t *strides,
                              void *unused);

extern gs_numpy_loop gs_product_loops[GS_DTYPE_COUNT]; /* of matmul, which call its BLAS */
extern gs_numpy_loop gs_maths_loops[GS_OP_COUNT];      /* of float64, if gs_cpu_prefers_numpy */
