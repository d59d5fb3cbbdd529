/* Opens and closes tracers, lets one thread at a time use each, and provides the callbacks that a
 * trace needs from its owner. */
#include "binding/tracer/tracer.h"

#include "binding/compute.h"
#include "binding/holding.h"
#include "binding/value.h"
#include "cpu/cpu.h"

#define CAPSULE "gridstride.trace"

enum {
    WAIT_US = 50,
    LOOP_BYTES = 3 << 20, /* A loop over fewer bytes starts on the CPU. */
};

_Thread_local gs_tracer *gs_open_tracer;

static bool is_in_use_here(const gs_tracer *t) {
    return t->is_busy && pthread_equal(t->user, pthread_self());
}

gs_tracer *gs_current_tracer(void) {
    gs_tracer *t = gs_open_tracer;
    return t && !is_in_use_here(t) ? t : NULL;
}

gs_expression *gs_tracer_expression(gs_tracer *t) {
    gs_expression *e = &t->expression[t->trace.graph == &t->expression[1].graph];
    if (t->evaluation != t->trace.evaluations)
        e->exponents = NULL;
    t->evaluation = t->trace.evaluations;
    return e;
}

/* Computes one evaluation of the trace, with the fused function's keywords. */
static gs_status run(gs_trace *trace, gs_output *outputs, int count, bool has_arrays,
                     gs_occasion occasion) {
    gs_tracer *t = (gs_tracer *)trace;
    gs_expression *e = gs_tracer_expression(t);
    if (!count && !e->exponents && occasion != GS_FOR_RETURN)
        return GS_OK;
    e->has_arrays = has_arrays || t->gives_arrays;
    e->has_foreign = t->has_foreign;
    e->runs_when_explained = occasion != GS_FOR_RETURN;
    e->defers_signals = t->defers_signals;
    e->is_summary = occasion == GS_FOR_SUMMARY;
    e->device = e->has_arrays ? trace->device : NULL;
    e->choice = &t->choice;
    e->held_bytes = trace->held_bytes;
    e->bytes_done = t->bytes_done;
    gs_arguments launch = t->launch;
    /* Only the results of a call on Arrays must be on the device that it names. */
    if (e->has_arrays && (occasion != GS_FOR_RETURN || !t->gives_arrays))
        launch.value[GS_P_device] = NULL;
    if (occasion == GS_FOR_PRIVACY)
        launch.value[GS_P__explain] = NULL;
    const bool ok = gs_compute(e, &launch, outputs, count);
    e->exponents = NULL;
    t->bytes_done = e->bytes_done;
    t->has_failed |= !ok;
    return ok ? GS_OK : GS_INTERRUPTED;
}

bool gs_tracer_host_devices(const gs_tracer *t, gs_devices *devices) {
    if (!gs_resolve_devices(t->launch.value[GS_P_device], devices))
        return false;
    if (!devices->count)
        devices->device[devices->count++] = t->choice.device ? t->choice.device : &gs_cpu;
    return true;
}

static gs_status find_devices(gs_trace *trace, gs_devices *devices) {
    gs_tracer *t = (gs_tracer *)trace;
    if (t->expects_loop && !t->is_returning && t->choice.argument_bytes >= LOOP_BYTES &&
        !gs_choice_take_gpu(&t->choice))
        return GS_INTERRUPTED;
    if (!t->gives_arrays)
        return gs_tracer_host_devices(t, devices) ? GS_OK : GS_INTERRUPTED;
    devices->count = 1;
    devices->device[0] = t->trace.is_spread ? &gs_cpu : trace->device;
    return GS_OK;
}

/* Allocates a host variable's memory: an ndarray, or a scratch store if it is too large. A result
 * that is only explained gets no memory. */
static gs_status allocate_on_host(gs_trace *trace, const gs_variable *v, gs_array **array) {
    const gs_variable_view *form = &v->whole;
    if (trace->is_explained && ((gs_tracer *)trace)->is_returning)
        return gs_lay_out_on_host(array, form->dtype, form->ndim, form->shape, v->order)
                   ? GS_OK
                   : GS_INTERRUPTED;
    const bool spills = trace->spill_bytes && !((gs_tracer *)trace)->is_returning &&
                        form->size * gs_dtype_size(form->dtype) > trace->spill_bytes;
    PyObject *made = spills ? gs_new_scratch(form->dtype, form->ndim, form->shape)
                            : gs_new_ndarray(form->dtype, form->ndim, form->shape, v->order);
    *array = NULL;
    if (made)
        *array = spills ? gs_memory_of(made) : gs_hold_ndarray(made);
    Py_XDECREF(made);
    return *array ? GS_OK : GS_INTERRUPTED;
}

static void pause_without_gil(void) {
    PyThreadState *thread = PyEval_SaveThread();
    usleep(WAIT_US);
    PyEval_RestoreThread(thread);
}

/* A thread in a loop drops the GIL only while it has the tracer, so it must let others go first. */
static void wait_for_others(gs_tracer *t) {
    if (t->waiters && !t->is_busy)
        pause_without_gil();
    t->waiters++;
    while (t->is_busy && !is_in_use_here(t))
        pause_without_gil();
    t->waiters--;
}

void gs_tracer_end(gs_tracer *t) {
    if (t->has_ended)
        return;
    wait_for_others(t);
    t->has_ended = true;
    gs_tracer **link = &gs_open_tracer;
    while (*link && *link != t)
        link = &(*link)->outer;
    *link = *link ? t->outer : NULL;
    Py_CLEAR(t->borrowed);
    for (gs_value *value; (value = GS_LIST_FIRST(gs_value, &t->trace.placeholders, in_tracer));)
        gs_value_settle(value, NULL);
    gs_trace_drop_arguments(&t->trace);
    gs_trace_drop_captured(&t->trace);
    gs_expression_free(&t->expression[0]);
    gs_expression_free(&t->expression[1]);
    for (gs_parameter p = GS_P_device; p <= GS_P__explain; p++)
        Py_CLEAR(t->launch.value[p]);
}

static void destroy(PyObject *capsule) {
    gs_tracer *t = PyCapsule_GetPointer(capsule, CAPSULE);
    gs_tracer_end(t);
    free(t);
}

int gs_parse_tracer(PyObject *capsule, void *tracer) {
    return (*(gs_tracer **)tracer = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

bool gs_tracer_choose_device(gs_tracer *t) {
    t->chooses_device = true;
    return (t->launch.value[GS_P_device] = PyUnicode_FromString("auto"));
}

void gs_tracer_choose_again(gs_tracer *t) {
    t->expects_loop = false;
    t->choice = (gs_choice){.argument_bytes = t->choice.argument_bytes};
}

gs_tracer *gs_tracer_open(const gs_arguments *launch) {
    static const gs_trace_owner owner = {run, find_devices, allocate_on_host};
    gs_tracer *t = malloc(sizeof *t);
    PyObject *capsule = t ? PyCapsule_New(t, CAPSULE, destroy) : PyErr_NoMemory();
    if (!capsule) {
        free(t);
        return NULL;
    }
    memset(t, 0, offsetof(gs_tracer, expression));
    t->capsule = capsule;
    gs_expression_init(&t->expression[0]);
    gs_expression_init(&t->expression[1]);
    gs_trace_init(&t->trace, &owner, &t->expression[0].graph, &t->expression[1].graph);
    t->launch.function = launch->function;
    for (gs_parameter p = GS_P_device; p <= GS_P__explain; p++)
        t->launch.value[p] = Py_XNewRef(launch->value[p]);
    t->trace.is_explained = launch->value[GS_P__explain];
    t->outer = gs_open_tracer;
    gs_open_tracer = t;
    if (!launch->value[GS_P_device] && t->outer && t->outer->chooses_device &&
        !gs_tracer_choose_device(t)) {
        Py_DECREF(capsule);
        return NULL;
    }
    return t;
}

bool gs_tracer_enter(gs_tracer *t) {
    Py_INCREF(t->capsule);
    wait_for_others(t);
    if (t->is_busy || t->has_ended) {
        Py_DECREF(t->capsule);
        return GS_REFUSE(PyExc_TypeError, "a placeholder cannot be used here: its fused call is in "
                                          "the middle of another function, or has ended");
    }
    t->user = pthread_self();
    t->is_busy = true;
    return true;
}

void gs_tracer_leave(gs_tracer *t) {
    t->is_busy = false;
    Py_DECREF(t->capsule);
}

void gs_tracer_meet(gs_tracer *t, const gs_array *array) {
    t->trace.device = t->trace.device ? t->trace.device : array->shard->device;
    t->trace.is_spread |= array->shards > 1 || array->shard->device != t->trace.device;
}

PyObject *gs_tracer_adopt(gs_tracer *t, gs_array *array) {
    gs_tracer_meet(t, array);
    gs_variable *v = gs_variable_of_array(&t->trace, array);
    gs_array_release(array);
    return gs_wrap_variable_view(v ? &v->whole : NULL);
}

bool gs_tracer_reach_outers(const gs_tracer *t, const gs_array *array) {
    for (gs_tracer *outer = t->outer; outer; outer = outer->outer) {
        if (is_in_use_here(outer))
            continue;
        if (!gs_tracer_enter(outer))
            return false;
        const bool ok = gs_succeeded(gs_trace_reach(&outer->trace, array, true));
        gs_tracer_leave(outer);
        if (!ok)
            return false;
    }
    return true;
}

bool gs_tracer_reach(gs_tracer *t, const gs_array *array, bool will_be_written) {
    return gs_succeeded(gs_trace_reach(&t->trace, array, will_be_written)) &&
           gs_tracer_reach_outers(t, array);
}

/* Returns a new reference to the memory of an argument. */
static gs_array *hold_argument(gs_tracer *t, PyObject *given) {
    gs_expression e;
    gs_expression_init(&e);
    PyObject *object = gs_expression_convert(&e, given);
    gs_array *array = NULL;
    if (object && !gs_is_value(object)) {
        array = gs_hold_ndarray(object);
    } else if (object && gs_is_store(object)) {
        array = gs_memory_of(object);
        t->trace.spill_bytes =
            gs_max(t->trace.spill_bytes, gs_store_spill_bytes(gs_array_store(array)));
    } else if (object && gs_parse_array(object, &array)) {
        gs_tracer_meet(t, gs_array_retain(array));
        t->gives_arrays = true;
    }
    t->choice.argument_bytes += array ? gs_array_bytes(array) : 0;
    t->has_foreign |= e.has_foreign;
    gs_expression_free(&e);
    return array;
}

PyObject *gs_tracer_take_argument(gs_tracer *t, PyObject *argument) {
    if (!gs_tracer_enter(t))
        return NULL;
    gs_array *array = hold_argument(t, argument);
    gs_variable_view *view;
    const bool ok = array && gs_tracer_reach_outers(t, array) &&
                    gs_succeeded(gs_trace_add_argument(&t->trace, array, &view));
    gs_array_release(array);
    gs_tracer_leave(t);
    gs_value *value = ok ? (gs_value *)gs_wrap_variable_view(view) : NULL;
    if (value && gs_is_value(argument)) {
        value->is_scalar = gs_is_scalar(argument);
        value->mirror = Py_XNewRef(((gs_value *)argument)->mirror);
    }
    if (value)
        value->is_argument = true;
    return (PyObject *)value;
}

/* Returns a nonzero number that identifies the Python instruction that is running. */
static uintptr_t place_in_code(void) {
    PyFrameObject *frame = PyEval_GetFrame();
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    Py_XDECREF(code);
    return frame ? (uintptr_t)code + PyFrame_GetLasti(frame) : 1;
}

/* Prefers to cut a loop at the same statement each time. That gives the same programs, which are
 * then compiled only once. */
bool gs_tracer_make_room(gs_tracer *t) {
    const int64_t fullness = gs_trace_fullness(&t->trace);
    if (fullness < 100 || (fullness < 200 && t->last_cut && t->last_cut != place_in_code()))
        return true;
    t->last_cut = place_in_code();
    return gs_succeeded(gs_trace_evaluate(&t->trace, GS_FOR_ROOM, NULL));
}

bool gs_placeholder_array(gs_variable_view *view, gs_status (*get)(gs_variable_view *, gs_array **),
                          gs_array **array) {
    gs_tracer *t = gs_tracer_of(view);
    if (!gs_tracer_enter(t))
        return false;
    const bool ok = gs_succeeded(get(view, array));
    gs_tracer_leave(t);
    return ok;
}
