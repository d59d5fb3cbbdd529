/* The dtypes at which an operation runs. NumPy is asked, once for each combination. */
#pragma once

#include "binding/expression.h"

typedef struct {
    gs_dtype argument[2], result;
} gs_loop;

/* `dtype` is the keyword's value, or NULL. */
bool gs_promote(gs_op op, const gs_operand *operands, PyObject *dtype, gs_loop *loop);
