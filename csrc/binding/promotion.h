/* Finds the dtypes at which an op runs. NumPy is asked once for each combination of operands. */
#pragma once

#include "binding/expression.h"

typedef struct {
    gs_dtype argument[2], result;
} gs_loop;

/* Finds the dtypes of the op's arguments and result. `dtype` is the keyword's value, or NULL. */
bool gs_promote(gs_op op, const gs_operand *operands, PyObject *dtype, gs_loop *loop);
