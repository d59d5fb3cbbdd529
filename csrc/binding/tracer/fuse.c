/* The functions that begin a trace, make its placeholders, and finish it. Python
 * holds a tracer as a capsule, which the signatures here call `trace`. */
#include "binding/compute.h"
#include "binding/holding.h"
#include "binding/invoke.h"
#include "binding/tracer/finish.h"
#include "binding/value.h"

/* begin_trace(**launch)
 * Opens a tracer on this thread, and returns its capsule. */
static PyObject *begin(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                       PyObject *kwnames) {
    static const gs_signature signature = {0};
    gs_arguments launch = {"fuse", 0, {NULL}};
    if (!gs_parse_arguments(&launch, &signature, args, nargs, kwnames))
        return NULL;
    gs_tracer *t = gs_tracer_open(&launch);
    return t ? t->capsule : NULL;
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

/* placeholder(trace, argument)
 * Returns the placeholder for an argument of the fused function. */
static PyObject *placeholder(PyObject *module, PyObject *args) {
    gs_tracer *t;
    PyObject *argument;
    return PyArg_ParseTuple(args, "O&O", gs_parse_tracer, &t, &argument)
               ? gs_tracer_take_argument(t, argument)
               : NULL;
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
    if (!PyArg_ParseTuple(args, "O&O!", gs_parse_tracer, &t, &PyTuple_Type, &values))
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
    return PyArg_ParseTuple(args, "O&O", gs_parse_tracer, &t, &x)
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
    gs_form form;
    if (!gs_is_value(x))
        return PyErr_Format(PyExc_TypeError, "expected a Value, not %s", Py_TYPE(x)->tp_name);
    if (!gs_value_form(x, &form))
        return NULL;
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
    if (!PyArg_ParseTuple(args, "O&O!O!", gs_parse_tracer, &t, &PyTuple_Type, &values,
                          &PyTuple_Type, &outs))
        return NULL;
    bool is_valid = PyTuple_GET_SIZE(values) == PyTuple_GET_SIZE(outs);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(values); i++)
        is_valid &= is_placeholder_of(t, PyTuple_GET_ITEM(values, i));
    if (!is_valid)
        return PyErr_Format(PyExc_TypeError,
                            "expected placeholders of the trace, and as many outs");
    return gs_tracer_finish(t, values, outs);
}

/* end_trace(trace) */
static PyObject *end(PyObject *module, PyObject *capsule) {
    gs_tracer *t;
    if (!gs_parse_tracer(capsule, &t))
        return NULL;
    gs_tracer_end(t);
    Py_RETURN_NONE;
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
    {"end_trace", end, METH_O, NULL},
    {NULL},
};
