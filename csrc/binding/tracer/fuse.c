/* The functions behind gs.fuse, which begin a trace, make its placeholders, and finish it. Python
 * holds a tracer as a capsule, which the signatures here call `trace`. */
#include "binding/compute.h"
#include "binding/invoke.h"
#include "binding/tracer/finish.h"
#include "binding/value.h"

#define CAPSULE "gridstride.trace"

static void destroy(PyObject *capsule) {
    gs_tracer *t = PyCapsule_GetPointer(capsule, CAPSULE);
    gs_tracer_end(t);
    free(t);
}

/* Converts a capsule to its gs_tracer. This is a converter for "O&". */
static int parse_tracer(PyObject *capsule, void *tracer) {
    return (*(gs_tracer **)tracer = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

/* begin_trace(**launch)
 * Opens a tracer on this thread, and returns its capsule. */
static PyObject *begin(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                       PyObject *kwnames) {
    static const gs_signature signature = {0};
    gs_arguments launch = {"fuse", 0, {NULL}};
    if (!gs_parse_arguments(&launch, &signature, args, nargs, kwnames))
        return NULL;
    gs_tracer *t = malloc(sizeof *t);
    PyObject *capsule = t ? PyCapsule_New(t, CAPSULE, destroy) : PyErr_NoMemory();
    if (!capsule) {
        free(t);
        return NULL;
    }
    t->capsule = capsule;
    gs_tracer_open(t, &launch);
    return capsule;
}

/* is_tracing()
 * Returns whether this thread is running a fused function. */
static PyObject *is_tracing(PyObject *module, PyObject *unused) {
    return PyBool_FromLong(gs_current_tracer() != NULL);
}

/* is_explaining()
 * Returns whether this thread is running a fused function that is only being explained. */
static PyObject *is_explaining(PyObject *module, PyObject *unused) {
    const gs_tracer *t = gs_current_tracer();
    return PyBool_FromLong(t && t->trace.is_explained);
}

/* host_devices(serial_ns=0, parallel_ns=0, nbytes=0)
 * Returns the devices that compute the host values of this thread's fused call, and the bytes that
 * the first of them can hold. The caller will rely on the answer, so device="auto" is now decided
 * for good, from the work that the arguments predict. */
static PyObject *host_devices(PyObject *module, PyObject *args) {
    gs_tracer *t = gs_current_tracer();
    gs_load load = {0};
    gs_devices devices = {1, {t && t->gives_arrays ? t->trace.device : NULL}};
    int64_t indices[GS_MAX_SHARDS];
    if (!PyArg_ParseTuple(args, "|ddd", &load.serial_ns, &load.parallel_ns, &load.bytes) ||
        (!devices.device[0] &&
         !gs_resolve_devices(t ? t->launch.value[GS_P_device] : NULL, &devices)))
        return NULL;
    if (!devices.count) {
        gs_choice *choice = t ? &t->choice : &(gs_choice){NULL};
        if (!gs_choice_weigh(choice, &load))
            return NULL;
        choice->is_final = true;
        devices.device[devices.count++] = choice->device;
    }
    for (int d = 0; d < devices.count; d++)
        indices[d] = devices.device[d]->index;
    return Py_BuildValue("Nl", gs_integers_tuple(indices, devices.count),
                         (long)devices.device[0]->capacity);
}

/* Returns a new reference to the memory of an argument. An ndarray is also guarded. */
static gs_array *hold_argument(gs_tracer *t, PyObject *given) {
    gs_expression e;
    gs_expression_init(&e);
    PyObject *object = gs_expression_convert(&e, given);
    gs_array *array = NULL;
    if (object && !gs_is_value(object)) {
        array = gs_guard_hold(&t->guard, object, given, true);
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

/* placeholder(trace, argument, metadata)
 * Returns the placeholder for an argument of the fused function. `metadata` may be None. */
static PyObject *placeholder(PyObject *module, PyObject *args) {
    gs_tracer *t;
    PyObject *argument, *metadata;
    if (!PyArg_ParseTuple(args, "O&OO", parse_tracer, &t, &argument, &metadata) ||
        !gs_tracer_enter(t))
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
    if (value) {
        value->is_argument = true;
        gs_value_set_metadata(value, Py_NewRef(metadata));
    }
    return (PyObject *)value;
}

static bool is_placeholder_of(const gs_tracer *t, PyObject *object) {
    const gs_variable_view *view = gs_is_value(object) ? ((gs_value *)object)->view : NULL;
    return view && gs_tracer_of(view) == t;
}

/* are_all(trace, values)
 * Returns whether the values are distinct placeholders that the function has made, and it has left
 * no other object of the class Placeholder anywhere, apart from its arguments. */
static PyObject *are_all(PyObject *module, PyObject *args) {
    gs_tracer *t;
    PyObject *values;
    if (!PyArg_ParseTuple(args, "O&O!", parse_tracer, &t, &PyTuple_Type, &values))
        return NULL;
    bool are = true;
    for (Py_ssize_t i = 0; are && i < PyTuple_GET_SIZE(values); i++) {
        gs_value *value = (gs_value *)PyTuple_GET_ITEM(values, i);
        are = is_placeholder_of(t, (PyObject *)value) && !value->is_argument && !value->is_wanted;
        if (are)
            value->is_wanted = true;
    }
    GS_FOR_EACH (gs_value, value, &t->trace.placeholders, in_tracer) {
        are &= value->is_wanted || value->is_argument || gs_is_array((PyObject *)value);
        value->is_wanted = false;
    }
    return PyBool_FromLong(are);
}

/* is_of(trace, x)
 * Returns whether x is one of the trace's placeholders. */
static PyObject *is_of(PyObject *module, PyObject *args) {
    gs_tracer *t;
    PyObject *x;
    return PyArg_ParseTuple(args, "O&O", parse_tracer, &t, &x)
               ? PyBool_FromLong(is_placeholder_of(t, x))
               : NULL;
}

/* Sends the view's variable home and fixes its memory. The variable is not spilled to a store,
 * unless it has been already. */
static gs_status fix_in_memory(gs_variable_view *view, gs_array **array) {
    gs_trace *trace = view->variable->trace;
    const int64_t spill_bytes = trace->spill_bytes;
    trace->spill_bytes = 0;
    const gs_status status = gs_variable_send_home(view->variable);
    trace->spill_bytes = spill_bytes;
    return status == GS_OK ? gs_variable_view_fix_memory(view, array) : status;
}

/* materialize(x, lends)
 * Returns an Array, ndarray or store on the memory of x, which never moves again. With `lends`,
 * other code may write to that memory without the trace seeing it. */
static PyObject *fixed_memory(PyObject *module, PyObject *args) {
    gs_value *x;
    int lends;
    gs_form form;
    if (!PyArg_ParseTuple(args, "O!p", gs_value_type, &x, &lends) ||
        !gs_value_form((PyObject *)x, &form) || !gs_refresh((PyObject *)x))
        return NULL;
    gs_tracer *t = x->view ? gs_tracer_of(x->view) : gs_current_tracer();
    gs_array *array = x->array ? gs_array_retain(x->array) : NULL;
    bool ok = array || gs_placeholder_array(
                           x->view, lends ? fix_in_memory : gs_variable_view_fix_memory, &array);
    if (ok && t && lends) {
        ok = gs_tracer_enter(t);
        if (ok) {
            ok = gs_tracer_reach(t, array, true);
            gs_tracer_leave(t);
        }
    }
    if (ok && x->view) {
        x->view->variable->is_exposed |= lends;
        if (!array->is_host || gs_array_store(array))
            return gs_as_view_of((PyObject *)x, gs_wrap_array(array));
    }
    PyObject *result = NULL;
    if (ok)
        result = x->view ? gs_held_ndarray(array, false) : Py_NewRef(x);
    gs_array_release(array);
    return result;
}

/* evaluate(values, are_summaries)
 * Computes those placeholders together, and materializes nothing else. */
static PyObject *settle(PyObject *module, PyObject *args) {
    PyObject *values;
    int are_summaries;
    if (!PyArg_ParseTuple(args, "O!p", &PyTuple_Type, &values, &are_summaries))
        return NULL;
    gs_tracer *t = gs_current_tracer();
    if (!t)
        Py_RETURN_NONE;
    if (!gs_tracer_enter(t))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(values); i++) {
        PyObject *x = PyTuple_GET_ITEM(values, i);
        gs_variable *v = is_placeholder_of(t, x) ? ((gs_value *)x)->view->variable : NULL;
        if (v)
            v->is_due = v->pending;
    }
    const bool ok = gs_succeeded(
        gs_trace_materialize_only_due(&t->trace, are_summaries ? GS_FOR_SUMMARY : GS_FOR_MEMORY));
    gs_tracer_leave(t);
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* as_ndarray(x)
 * Returns an ndarray on the memory of x, which must be a new value that is entirely on the CPU. */
static PyObject *as_ndarray(PyObject *module, PyObject *x) {
    gs_value *value = (gs_value *)x;
    gs_array *array = value->array ? gs_array_retain(value->array) : NULL;
    if (!array && !gs_placeholder_array(value->view, fix_in_memory, &array))
        return NULL;
    PyObject *base = gs_wrap_array(array), *result = base ? gs_ndarray_on(array, base) : NULL;
    Py_XDECREF(base);
    return result;
}

/* finish_trace(trace, values, outs)
 * Returns the results of the fused call: see gs_tracer_finish. */
static PyObject *finish(PyObject *module, PyObject *args) {
    gs_tracer *t;
    PyObject *values, *outs;
    if (!PyArg_ParseTuple(args, "O&O!O!", parse_tracer, &t, &PyTuple_Type, &values, &PyTuple_Type,
                          &outs))
        return NULL;
    bool is_valid = PyTuple_GET_SIZE(values) == PyTuple_GET_SIZE(outs);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(values); i++)
        is_valid &= is_placeholder_of(t, PyTuple_GET_ITEM(values, i));
    if (!is_valid)
        return PyErr_Format(PyExc_TypeError,
                            "expected placeholders of the trace, and as many outs");
    if (!gs_tracer_enter(t))
        return NULL;
    PyObject *results = gs_tracer_finish(t, values, outs);
    t->has_failed |= !results;
    gs_tracer_leave(t);
    return results;
}

/* end_trace(trace, rescues)
 * Closes the tracer. With `rescues`, Arrays that the function has left behind first get their
 * values, as far as possible. */
static PyObject *end(PyObject *module, PyObject *args) {
    gs_tracer *t;
    int rescues;
    if (!PyArg_ParseTuple(args, "O&p", parse_tracer, &t, &rescues))
        return NULL;
    bool ok = true;
    if (rescues && !t->has_failed) {
        ok = gs_tracer_enter(t);
        if (ok) {
            ok = gs_tracer_rescue_arrays(t);
            gs_tracer_leave(t);
        }
    }
    /* The fused function's own exception matters more than this one. */
    if (!ok && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    gs_tracer_end(t);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyMethodDef gs_fuse_functions[] = {
    {"begin_trace", GS_METHOD(begin), METH_FASTCALL | METH_KEYWORDS, NULL},
    {"is_tracing", is_tracing, METH_NOARGS, NULL},
    {"is_explaining", is_explaining, METH_NOARGS, NULL},
    {"host_devices", host_devices, METH_VARARGS, NULL},
    {"placeholder", placeholder, METH_VARARGS, NULL},
    {"are_all", are_all, METH_VARARGS, NULL},
    {"is_of", is_of, METH_VARARGS, NULL},
    {"materialize", fixed_memory, METH_VARARGS, NULL},
    {"evaluate", settle, METH_VARARGS, NULL},
    {"as_ndarray", as_ndarray, METH_O, NULL},
    {"finish_trace", finish, METH_VARARGS, NULL},
    {"end_trace", end, METH_VARARGS, NULL},
    {NULL},
};
