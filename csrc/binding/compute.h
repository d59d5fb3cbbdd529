/* Evaluates an expression for Python. It chooses the devices, releases the GIL, and has the engine
 * run or explain the request. */
#pragma once

#include "binding/expression.h"
#include "graph/keep.h"

/* Computes the outputs. Only the keywords of `launch` are read. If it has _explain, that function
 * is called with the passes, the launches, and whether they also ran: see gs_report_to. */
bool gs_compute(gs_expression *expression, const gs_arguments *launch, gs_output *outputs,
                int count);

/* Builds and computes a call that has no placeholder among its operands. Returns the result, or
 * None if the call has an `out` or is only explained. */
PyObject *gs_compute_call(gs_expression *expression, gs_builder builder, gs_arguments *arguments);

/* Returns a new reference to the gs_array that describes an ndarray or Array. */
gs_array *gs_memory_of(PyObject *object);

/* Describes a dense array on the host, but gives it no memory. That is enough to make a plan. */
bool gs_lay_out_on_host(gs_array **array, gs_dtype dtype, int ndim, const int64_t *shape,
                        const int8_t *order);
