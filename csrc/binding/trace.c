#include "binding/trace.h"

#include "array/views.h"

static gs_trace *open_traces; /* under the GIL */

gs_expression *gs_trace_expression(PyObject *capsule) {
    gs_trace *t = PyCapsule_GetPointer(capsule, GS_TRACE_CAPSULE);
    if (t && !t->is_open)
        GS_REFUSE(PyExc_TypeError,
                  "this placeholder has outlived its fused call, and holds no data: "
                  "return the value from the fused function instead");
    return t && t->is_open ? &t->expression : NULL;
}

bool gs_is_being_traced(const gs_array *array) {
    for (const gs_trace *t = open_traces; t; t = t->next)
        for (const gs_node *node = t->expression.graph.first;
             node && pthread_equal(t->thread, pthread_self()); node = node->next)
            if (node->leaf && gs_views_may_overlap(array, node->leaf))
                return true;
    return false;
}

void gs_trace_close(gs_trace *t) {
    if (!t->is_open)
        return;
    gs_trace **link = &open_traces;
    while (*link != t)
        link = &(*link)->next;
    *link = t->next;
    t->is_open = false;
}

void gs_trace_open(gs_trace *t) {
    t->is_open = true;
    t->has_ended = false;
    t->thread = pthread_self();
    t->next = open_traces;
    open_traces = t;
}
