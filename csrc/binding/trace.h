/* The trace of one call of a fused function: a capsule round the expression that its placeholders
 * build. Scheduling it takes microseconds, so nothing is cached and nothing can be stale. */
#pragma once

#include "binding/expression.h"

#define GS_TRACE_CAPSULE "gridstride.trace"

typedef struct gs_trace {
    bool is_open; /* to new nodes */
    bool has_ended;
    pthread_t thread;
    struct gs_trace *next; /* among the open ones */
    gs_expression expression;
} gs_trace;

void gs_trace_open(gs_trace *trace);
void gs_trace_close(gs_trace *trace);

/* The expression of a trace, which fails once the trace has ended. */
gs_expression *gs_trace_expression(PyObject *capsule);

/* Whether a fused function that this thread is tracing has yet to read any of `array`. */
bool gs_is_being_traced(const gs_array *array);
