/* A call that is made while a fused function runs. */
#pragma once

#include "binding/tracer/tracer.h"

/* Adds it to the trace if it can wait, and else computes it on the memory of its operands. The
 * expression is the call's own. With an `out`, which has been converted, the result is None. */
PyObject *gs_trace_call(gs_tracer *tracer, gs_expression *expression, gs_builder builder,
                        gs_arguments *arguments);
