/* The primitives of gs.fuse: begin a trace, make placeholders, run what they have built. */
#include "binding/invoke.h"
#include "binding/value.h"

/* Lets go of the operands, even if a placeholder has escaped. */
static void end_trace(gs_trace *t) {
    gs_trace_close(t);
    if (!t->has_ended) {
        t->has_ended = true;
        gs_expression_free(&t->expression);
    }
}

static void destroy(PyObject *capsule) {
    gs_trace *t = PyCapsule_GetPointer(capsule, GS_TRACE_CAPSULE);
    end_trace(t);
    free(t);
}

/* _begin_trace(capture) */
static PyObject *begin(PyObject *module, PyObject *capture) {
    gs_trace *t = malloc(sizeof *t);
    if (!t)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(t, GS_TRACE_CAPSULE, destroy);
    if (!capsule) {
        free(t);
        return NULL;
    }
    gs_trace_open(t);
    gs_expression_init(&t->expression);
    if (!(t->expression.capture = gs_expression_hold(&t->expression, Py_NewRef(capture))))
        Py_CLEAR(capsule);
    return capsule;
}

/* _end_trace(trace) */
static PyObject *end(PyObject *module, PyObject *capsule) {
    gs_trace *t = PyCapsule_GetPointer(capsule, GS_TRACE_CAPSULE);
    if (!t)
        return NULL;
    end_trace(t);
    Py_RETURN_NONE;
}

/* _placeholder(trace, argument, meaning or None) */
static PyObject *placeholder(PyObject *module, PyObject *args) {
    PyObject *capsule, *argument, *meaning;
    gs_expression *e = PyArg_ParseTuple(args, "OOO", &capsule, &argument, &meaning)
                           ? gs_trace_expression(capsule)
                           : NULL;
    if (!e)
        return NULL;
    PyObject *capture = e->capture;
    e->capture = NULL;
    gs_value *value = (gs_value *)gs_wrap_node(capsule, gs_expression_node(e, argument));
    e->capture = capture;
    if (value) {
        value->is_argument = true;
        value->is_element = gs_is_value(argument) && ((gs_value *)argument)->is_element;
        gs_value_mean(value, Py_NewRef(meaning));
    }
    return (PyObject *)value;
}

static bool gather_outputs(gs_expression *e, PyObject *values, PyObject *given, gs_node **nodes,
                           PyObject **outs) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(values); i++) {
        if (!(nodes[i] = gs_expression_node(e, PyTuple_GET_ITEM(values, i))))
            return false;
        PyObject *out = PyTuple_GET_ITEM(given, i);
        gs_dtype dtype;
        if (out != Py_None &&
            !((outs[i] = gs_convert_out(e, out)) && gs_out_dtype(outs[i], &dtype) &&
              gs_check_same_kind("fuse", gs_node_dtype(nodes[i]), dtype)))
            return false;
    }
    return true;
}

/* _run_trace(trace, values, outs, **launch): the last two are tuples of one length, and the
 * result is a list of it. */
static PyObject *run(PyObject *module, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    static const gs_signature signature = {3, 3, 3, {GS_P_a, GS_P_b, GS_P__c}, 0};
    gs_arguments arguments = {"fuse", 0, {NULL}};
    gs_expression *e = gs_parse_arguments(&arguments, &signature, NULL, args, nargs, kwnames)
                           ? gs_trace_expression(args[0])
                           : NULL;
    if (!e)
        return NULL;
    if (!PyTuple_Check(args[1]) || !PyTuple_Check(args[2]) ||
        PyTuple_GET_SIZE(args[1]) != PyTuple_GET_SIZE(args[2]))
        return PyErr_Format(PyExc_TypeError, "expected as many outs as values");
    const int count = (int)PyTuple_GET_SIZE(args[1]);
    gs_node **nodes = gs_arena_allocate(&e->graph.arena, count * sizeof(gs_node *));
    PyObject **outs = gs_arena_allocate(&e->graph.arena, count * sizeof(PyObject *));
    if (!nodes || !outs)
        return PyErr_NoMemory();
    if (!gather_outputs(e, args[1], args[2], nodes, outs))
        return NULL;
    gs_trace_close(PyCapsule_GetPointer(args[0], GS_TRACE_CAPSULE));
    PyObject *results = PyList_New(count);
    if (results && !gs_compute(e, &arguments, count, nodes, outs, PySequence_Fast_ITEMS(results)))
        Py_CLEAR(results);
    return results;
}

/* _set_writeable(ndarray, flag). NumPy's own setter cannot give the flag back to an array whose
 * memory it does not own, such as one that was unpickled. */
static PyObject *set_writeable(PyObject *module, PyObject *args) {
    PyArrayObject *array;
    int flag;
    if (!PyArg_ParseTuple(args, "O!p", &PyArray_Type, &array, &flag))
        return NULL;
    (flag ? PyArray_ENABLEFLAGS : PyArray_CLEARFLAGS)(array, NPY_ARRAY_WRITEABLE);
    Py_RETURN_NONE;
}

PyMethodDef gs_fuse_functions[] = {
    {"_set_writeable", set_writeable, METH_VARARGS, NULL},
    {"_begin_trace", begin, METH_O, NULL},
    {"_end_trace", end, METH_O, NULL},
    {"_placeholder", placeholder, METH_VARARGS, NULL},
    {"_run_trace", GS_METHOD(run), METH_FASTCALL | METH_KEYWORDS, NULL},
    {NULL},
};
