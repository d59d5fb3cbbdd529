/* Evaluates an expression for Python: settles where it runs, drops the GIL, and has the request
 * carried out or explained. */
#pragma once

#include "binding/expression.h"
#include "graph/keep.h"

/* Of `launch` only the keywords are read. Its _explain is a function, that is given the stages, the
 * launches, and whether they also ran. */
bool gs_compute(gs_expression *expression, const gs_arguments *launch, gs_output *outputs,
                int count);

/* A call on operands that are no placeholders, from building to its result. */
PyObject *gs_compute_call(gs_expression *expression, gs_builder builder, gs_arguments *arguments);

/* A new reference to the memory of an ndarray or Array. */
gs_array *gs_memory_of(PyObject *object);

/* Describes a dense array on the host without memory, which a plan does not need. */
bool gs_lay_out_on_host(gs_array **array, gs_dtype dtype, int ndim, const int64_t *shape,
                        const int8_t *order);
