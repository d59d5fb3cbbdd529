/* Handles each call that is made while a fused function runs. */
#pragma once

#include "binding/tracer/tracer.h"

/* Adds the call to the trace if it can wait, and otherwise computes it on the memory of its
 * operands. `expression` is the call's own. Any `out` must already be converted, and makes the
 * result None. */
PyObject *gs_trace_call(gs_tracer *tracer, gs_expression *expression, gs_builder builder,
                        gs_arguments *arguments);
