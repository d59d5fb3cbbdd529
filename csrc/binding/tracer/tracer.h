/* A tracer is the Python side of one call of a fused function. It owns the trace and runs its
 * evaluations. */
#pragma once

#include "binding/expression.h"
#include "trace/trace.h"

typedef struct gs_tracer {
    gs_trace trace;
    PyObject *capsule;       /* a borrowed reference to the tracer's owner */
    struct gs_tracer *outer; /* the enclosing tracer on the same thread, or NULL */
    gs_arguments launch;     /* owned references to the fused function's keywords */
    /* A list of the ndarrays that the current statement has borrowed: see statement.h. It is NULL
     * if the function is one of the package's own, which changes no ndarray that it has used. */
    PyObject *borrowed;
    bool has_statements;
    gs_choice choice;
    bool chooses_device; /* nobody has named a device, so it acts as with device="auto" */
    /* It goes to the GPU as soon as large arrays are evaluated in the middle of the function, since
     * that is nearly always a loop. This ends when NumPy first needs such an array back. */
    bool expects_loop;
    bool gives_arrays; /* host results become Arrays too, since an Array has met the arguments */
    /* A signal waits for the end of an evaluation. One that is stopped may have written a part of
     * an array, and a script can catch the exception and go on. */
    bool defers_signals;
    bool has_foreign, has_failed, is_returning, has_ended;
    bool is_busy; /* the thread `user` has entered the tracer */
    pthread_t user;
    int waiters; /* the threads that want to enter it */
    int64_t bytes_done;
    int64_t evaluation; /* the trace's count of evaluations when the current expression began */
    uintptr_t last_cut; /* where in the Python code it was last evaluated to make room */
    gs_expression expression[2];
} gs_tracer;

/* The innermost tracer that is open on this thread, or NULL. */
extern _Thread_local gs_tracer *gs_open_tracer;

GS_INLINE gs_tracer *gs_tracer_of(const gs_variable_view *view) {
    return (gs_tracer *)view->variable->trace;
}

/* Returns this thread's open tracer. Returns NULL, with no exception, if there is none or if the
 * caller is a callback from one of that tracer's own calls. */
gs_tracer *gs_current_tracer(void);

/* Opens a new tracer on this thread. The caller gets a reference to its capsule. Only the keywords
 * of `launch` are read. */
gs_tracer *gs_tracer_open(const gs_arguments *launch);

/* Converts a capsule to its gs_tracer. This is a converter for "O&". */
int gs_parse_tracer(PyObject *capsule, void *tracer);

/* Makes the tracer choose between the CPU and the first GPU. */
bool gs_tracer_choose_device(gs_tracer *tracer);

/* Makes the choice begin again on the CPU, because NumPy has needed a large array. */
void gs_tracer_choose_again(gs_tracer *tracer);

/* Closes the tracer, after which its placeholders cannot be used. A second call does nothing. */
void gs_tracer_end(gs_tracer *tracer);

/* Call these before and after anything that touches the tracer's graph. The first waits until other
 * threads have left. */
bool gs_tracer_enter(gs_tracer *tracer);
void gs_tracer_leave(gs_tracer *tracer);

/* Returns the expression that holds the trace's graph. It is valid until the next evaluation. */
gs_expression *gs_tracer_expression(gs_tracer *tracer);

/* Finds the devices that compute host values for now, when no Array decides that. */
bool gs_tracer_host_devices(const gs_tracer *tracer, gs_devices *devices);

/* Notes the devices of an Array that the call uses. */
void gs_tracer_meet(gs_tracer *tracer, const gs_array *array);

/* Returns a placeholder for a new Array, and takes over the reference to `array`. */
PyObject *gs_tracer_adopt(gs_tracer *tracer, gs_array *array);

/* Returns the placeholder for an argument, which is an operand of any kind. */
PyObject *gs_tracer_take_argument(gs_tracer *tracer, PyObject *argument);

/* Applies gs_trace_reach to a tracer that has been entered, and to the tracers that enclose it. */
bool gs_tracer_reach(gs_tracer *tracer, const gs_array *array, bool will_be_written);

/* Applies it to the enclosing tracers only. They cannot see this tracer's writes, so they are told
 * to expect one. */
bool gs_tracer_reach_outers(const gs_tracer *tracer, const gs_array *array);

/* Evaluates the trace if it is full. */
bool gs_tracer_make_room(gs_tracer *tracer);

/* Enters the view's tracer and calls `get`, which is one of the functions of trace/trace.h that
 * give a view's array. */
bool gs_placeholder_array(gs_variable_view *view, gs_status (*get)(gs_variable_view *, gs_array **),
                          gs_array **array);
