/* The Python side of one call of a fused function: it owns the trace, and runs its evaluations. */
#pragma once

#include "binding/expression.h"
#include "binding/guard.h"
#include "trace/trace.h"

typedef struct gs_tracer {
    gs_trace trace;
    PyObject *capsule;       /* that owns this; borrowed */
    struct gs_tracer *outer; /* that is open on the same thread */
    gs_arguments launch;     /* the fused function's keywords, which it holds */
    gs_guard guard;
    gs_choice choice;
    bool gives_arrays; /* for host values too, as an Array has met its arguments */
    bool has_foreign, has_failed, is_returning, has_ended;
    bool is_busy; /* with a call from the thread `user` */
    pthread_t user;
    int64_t bytes_done;
    int64_t evaluation; /* since which the current expression has been */
    uintptr_t last_cut; /* the place in the code at which it was last evaluated for room */
    gs_expression expression[2];
} gs_tracer;

/* The innermost that is open on this thread, or NULL. */
extern _Thread_local gs_tracer *gs_open_tracer;

GS_INLINE gs_tracer *gs_tracer_of(const gs_variable_view *view) {
    return (gs_tracer *)view->variable->trace;
}

/* The open one, unless this is a callback from one of its own calls. */
gs_tracer *gs_current_tracer(void);

/* Opens it on this thread. Of `launch` only the keywords are read. */
void gs_tracer_open(gs_tracer *tracer, const gs_arguments *launch);

/* Its placeholders are of no more use after this. */
void gs_tracer_end(gs_tracer *tracer);

/* Round anything that touches its graph. The first waits for other threads. */
bool gs_tracer_enter(gs_tracer *tracer);
void gs_tracer_leave(gs_tracer *tracer);

/* The one whose graph is the trace's, until the next evaluation. */
gs_expression *gs_tracer_expression(gs_tracer *tracer);

/* Where its host values are computed for now, unless Arrays decide that. */
bool gs_tracer_host_devices(const gs_tracer *tracer, gs_devices *devices);

/* Notes the devices of an Array. */
void gs_tracer_meet(gs_tracer *tracer, const gs_array *array);

/* A placeholder for a new Array, whose reference it takes over. */
PyObject *gs_tracer_adopt(gs_tracer *tracer, gs_array *array);

/* gs_trace_reach, for a tracer that has been entered and for those outside it. */
bool gs_tracer_reach(gs_tracer *tracer, const gs_array *array, bool will_be_written);

/* Those outside do not see its writes, so they must expect one. */
bool gs_tracer_reach_outers(const gs_tracer *tracer, const gs_array *array);

/* Evaluates the trace if it is full. */
bool gs_tracer_make_room(gs_tracer *tracer);

/* Applies one of the functions of trace/trace.h that give a view's array, within its tracer. */
bool gs_placeholder_array(gs_variable_view *view, gs_status (*get)(gs_variable_view *, gs_array **),
                          gs_array **array);
