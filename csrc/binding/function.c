/* Defines Function and Method, the types of the package's public functions and methods.
 *
 * A Function gives a callable a public name and help, and it lets a call reach the engine without
 * running any Python. If it has a shortcut, such as a function of the engine, that gets each call
 * first. The Python function gets only the calls that the shortcut declines by returning
 * NotImplemented. A call that has been made before may get to neither: see replay/replay.h.
 *
 * In a fused function a call is an operation (proxy/operation.h), which NumPy may do instead. */
#include "binding/proxy/operation.h"
#include "binding/replay/replay.h"
#include "binding/tracer/statement.h"

/* This must come after Python.h. */
#include <structmember.h>

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *python_function;
    PyObject *shortcut;  /* or None */
    PyObject *make_help; /* returns a Help object: see _runtime/help.py */
    PyObject *in_numpy;  /* NumPy's function that does the same, or NULL */
    char is_operation;   /* false for `fuse`, `explain` and the settings */
    char is_pure;        /* its calls may be replayed */
    char stores_result;  /* so may those in a fused function: see replay/fused.c */
    uint64_t number;     /* which no other Function has had */
    PyObject *attributes, *weak_references;
} function;

/* Returns whether a keyword is one that NumPy's function may not have. */
static bool has_own_keyword(PyObject *kwnames) {
    static const char *const own[] = {"device", "block",      "grid",    "progress",
                                      "exact",  "descending", "_explain"};
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); i++)
        for (int k = 0; k < GS_COUNT_OF(own); k++)
            if (!PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(kwnames, i), own[k]))
                return true;
    return false;
}

static bool has_proxy(PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    for (Py_ssize_t i = 0; i < nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0); i++)
        if (gs_is_proxy(args[i]))
            return true;
    return false;
}

typedef struct {
    const function *function;
    gs_call_arguments arguments;
    size_t nargs;
} bound_call;

static PyObject *call_anew(void *context) {
    const bound_call *c = context;
    const function *f = c->function;
    PyObject *const *args = c->arguments.args;
    if (f->shortcut != Py_None) {
        PyObject *result = PyObject_Vectorcall(f->shortcut, args, c->nargs, c->arguments.kwnames);
        if (result != Py_NotImplemented)
            return result;
        Py_DECREF(result);
    }
    return PyObject_Vectorcall(f->python_function, args, c->nargs, c->arguments.kwnames);
}

static PyObject *call(PyObject *self, PyObject *const *args, size_t nargs, PyObject *kwnames) {
    const function *f = (function *)self;
    const Py_ssize_t count = PyVectorcall_NARGS(nargs);
    if (f->is_operation && (gs_tracer_of_statement() || has_proxy(args, count, kwnames)))
        return gs_route(&(gs_operation){has_own_keyword(kwnames) ? NULL : f->in_numpy, self, args,
                                        count, kwnames, .is_ours = true});
    bound_call c = {
        f, {f->number, args, count + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0), kwnames}, count};
    if (f->stores_result && count && gs_open_tracer && !has_own_keyword(kwnames)) {
        PyObject *result = gs_replay_in_fused_function(&c.arguments, call_anew, &c);
        if (result || PyErr_Occurred())
            return result;
    }
    return f->is_pure ? gs_call_or_replay(&c.arguments, call_anew, &c) : call_anew(&c);
}

/* Function(function, make_help, shortcut)
 * `shortcut` may be None. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static uint64_t made;
    PyObject *python_function, *make_help, *shortcut;
    if (!PyArg_ParseTuple(args, "OOO", &python_function, &make_help, &shortcut))
        return NULL;
    function *f = (function *)type->tp_alloc(type, 0);
    if (f) {
        f->vectorcall = call;
        f->is_operation = true;
        f->number = ++made;
        f->python_function = Py_NewRef(python_function);
        f->shortcut = Py_NewRef(shortcut);
        f->make_help = Py_NewRef(make_help);
    }
    return (PyObject *)f;
}

static int traverse(PyObject *self, visitproc visit, void *arg) {
    const function *f = (function *)self;
    Py_VISIT(f->python_function);
    Py_VISIT(f->shortcut);
    Py_VISIT(f->make_help);
    Py_VISIT(f->in_numpy);
    Py_VISIT(f->attributes);
    return 0;
}

static void dealloc(PyObject *self) {
    const function *f = (function *)self;
    PyObject_GC_UnTrack(self);
    if (f->weak_references)
        PyObject_ClearWeakRefs(self);
    Py_DECREF(f->python_function);
    Py_DECREF(f->shortcut);
    Py_DECREF(f->make_help);
    Py_XDECREF(f->in_numpy);
    Py_XDECREF(f->attributes);
    Py_TYPE(self)->tp_free(self);
}

/* A Function does not bind to an instance, so `self.activation(x)` works for a class attribute, as
 * it does with a ufunc. It has __get__ only so that help() takes it for a function. */
static PyObject *stay_unbound(PyObject *self, PyObject *instance, PyObject *owner) {
    return Py_NewRef(self);
}

/* A Method binds to an instance, as a Python function does. */
static PyObject *bind(PyObject *self, PyObject *instance, PyObject *owner) {
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

/* Implements __reduce__, so that the function is pickled by name. */
static PyObject *qualified_name(PyObject *self, PyObject *unused) {
    return PyObject_GetAttrString(self, "__qualname__");
}

static PyObject *repr(PyObject *self) {
    PyObject *name = qualified_name(self, NULL);
    PyObject *text = name ? PyUnicode_FromFormat("<gridstride function %S>", name) : NULL;
    Py_XDECREF(name);
    return text;
}

/* Makes the function's Help object, and returns the result of the named method. */
static PyObject *ask_help(PyObject *self, void *method) {
    PyObject *help = PyObject_CallNoArgs(((function *)self)->make_help);
    PyObject *answer = help ? PyObject_CallMethod(help, method, NULL) : NULL;
    Py_XDECREF(help);
    return answer;
}

static PyGetSetDef getters[] = {
    {"__doc__", ask_help, NULL, NULL, "text"},
    {"__signature__", ask_help, NULL, NULL, "signature"},
    {"__dict__", PyObject_GenericGetDict, NULL, NULL, NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"_in_numpy", T_OBJECT, offsetof(function, in_numpy), 0, NULL},
    {"_is_operation", T_BOOL, offsetof(function, is_operation), 0, NULL},
    {"_stores_result", T_BOOL, offsetof(function, stores_result), 0, NULL},
    {"_is_pure", T_BOOL, offsetof(function, is_pure), 0, NULL},
    {NULL},
};

static PyMethodDef methods[] = {{"__reduce__", qualified_name, METH_NOARGS, NULL}, {NULL}};

/* clang-format off */
static PyTypeObject function_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Function",
    .tp_basicsize = sizeof(function),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_new = create,
    .tp_dealloc = dealloc,
    .tp_traverse = traverse,
    .tp_call = PyVectorcall_Call,
    .tp_vectorcall_offset = offsetof(function, vectorcall),
    .tp_dictoffset = offsetof(function, attributes),
    .tp_weaklistoffset = offsetof(function, weak_references),
    .tp_descr_get = stay_unbound,
    .tp_repr = repr,
    .tp_methods = methods,
    .tp_members = members,
    .tp_getset = getters,
};

static PyTypeObject method_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Method",
    .tp_base = &function_type,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_descr_get = bind,
    .tp_getset = getters, /* or the class's own __doc__ would hide the getter */
};
/* clang-format on */

bool gs_add_function_types(PyObject *module) {
    return PyModule_AddType(module, &function_type) == 0 &&
           PyModule_AddType(module, &method_type) == 0;
}
