/* The trace of one call of a fused function: a capsule round the expression that its placeholders
 * build. Scheduling it takes microseconds, so nothing is cached and nothing can be stale. */
#include "binding/invoke.h"
#include "binding/value.h"
#include "runtime/views.h"

static const char CAPSULE[] = "gridstride.trace";

typedef struct trace {
    bool is_open; /* to new nodes */
    bool has_ended;
    pthread_t thread;
    struct trace *next; /* among the open ones */
    gs_expression expression;
} trace;

static trace *open_traces; /* under the GIL */

gs_expression *gs_trace_expression(PyObject *capsule) {
    trace *t = PyCapsule_GetPointer(capsule, CAPSULE);
    if (t && !t->is_open)
        GS_REFUSE(PyExc_TypeError,
                  "this placeholder has outlived its fused call, and holds no data: "
                  "return the value from the fused function instead");
    return t && t->is_open ? &t->expression : NULL;
}

bool gs_is_being_traced(const gs_array *array) {
    for (const trace *t = open_traces; t; t = t->next)
        for (const gs_node *node = t->expression.graph.first;
             node && pthread_equal(t->thread, pthread_self()); node = node->next)
            if (node->leaf && gs_views_may_overlap(array, node->leaf))
                return true;
    return false;
}

static void close_trace(trace *t) {
    if (!t->is_open)
        return;
    trace **link = &open_traces;
    while (*link != t)
        link = &(*link)->next;
    *link = t->next;
    t->is_open = false;
}

/* Lets go of the operands, even if a placeholder has escaped. */
static void end_trace(trace *t) {
    close_trace(t);
    if (!t->has_ended) {
        t->has_ended = true;
        gs_expression_free(&t->expression);
    }
}

static void destroy(PyObject *capsule) {
    trace *t = PyCapsule_GetPointer(capsule, CAPSULE);
    end_trace(t);
    free(t);
}

/* _begin_trace(capture) */
static PyObject *begin(PyObject *module, PyObject *capture) {
    (void)module;
    trace *t = malloc(sizeof *t);
    if (!t)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(t, CAPSULE, destroy);
    if (!capsule) {
        free(t);
        return NULL;
    }
    t->is_open = true;
    t->has_ended = false;
    t->thread = pthread_self();
    t->next = open_traces;
    open_traces = t;
    gs_expression_init(&t->expression);
    if (!(t->expression.capture = gs_expression_hold(&t->expression, Py_NewRef(capture))))
        Py_CLEAR(capsule);
    return capsule;
}

/* _end_trace(trace) */
static PyObject *end(PyObject *module, PyObject *capsule) {
    (void)module;
    trace *t = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!t)
        return NULL;
    end_trace(t);
    Py_RETURN_NONE;
}

/* _placeholder(trace, argument, meaning or None) */
static PyObject *placeholder(PyObject *module, PyObject *args) {
    (void)module;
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
            !((outs[i] = gs_convert_out(e, out)) && gs_out_dtype(e, outs[i], &dtype) &&
              gs_check_same_kind("fuse", gs_node_dtype(nodes[i]), dtype)))
            return false;
    }
    return true;
}

/* _run_trace(trace, values, outs, **launch): the last two are tuples of one length, as is the
 * result. */
static PyObject *run(PyObject *module, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    (void)module;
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
    PyObject **outs = gs_arena_allocate(&e->graph.arena, 2 * sizeof(PyObject *) * count);
    if (!nodes || !outs)
        return PyErr_NoMemory();
    PyObject **results = outs + count;
    if (!gather_outputs(e, args[1], args[2], nodes, outs))
        return NULL;
    close_trace(PyCapsule_GetPointer(args[0], CAPSULE));
    if (!gs_compute(e, &arguments, count, nodes, outs, results))
        return NULL;
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; i < count; i++) {
        if (tuple)
            PyTuple_SET_ITEM(tuple, i, results[i]);
        else
            Py_DECREF(results[i]);
    }
    return tuple;
}

/* _set_writeable(ndarray, flag). NumPy's own setter cannot give the flag back to an array whose
 * memory it does not own, such as one that was unpickled. */
static PyObject *set_writeable(PyObject *module, PyObject *args) {
    (void)module;
    PyArrayObject *array;
    int flag;
    if (!PyArg_ParseTuple(args, "O!p", &PyArray_Type, &array, &flag))
        return NULL;
    (flag ? PyArray_ENABLEFLAGS : PyArray_CLEARFLAGS)(array, NPY_ARRAY_WRITEABLE);
    Py_RETURN_NONE;
}

PyMethodDef gs_trace_functions[] = {
    {"_set_writeable", set_writeable, METH_VARARGS, NULL},
    {"_begin_trace", begin, METH_O, NULL},
    {"_end_trace", end, METH_O, NULL},
    {"_placeholder", placeholder, METH_VARARGS, NULL},
    {"_run_trace", GS_METHOD(run), METH_FASTCALL | METH_KEYWORDS, NULL},
    {NULL},
};
