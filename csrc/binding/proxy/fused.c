/* Defines the base of the class Fused.
 *
 * A simple call has nothing to look into, and starts here without running any of the package's
 * Python. Every other call goes to the method `_call`. */
#include "binding/proxy/simple.h"
#include "binding/tracer/statement.h"
#include "binding/value.h"

/* This must come after Python.h. */
#include <structmember.h>

/* The arguments of a call, as a vectorcall has them, with gridstride's own keywords taken out. */
typedef struct {
    PyObject *items[GS_MAX_SIMPLE_ARGUMENTS], *names[GS_MAX_SIMPLE_ARGUMENTS];
    Py_ssize_t count, named;
    gs_arguments launch;
    bool has_launch, has_arrays;
} sorted_arguments;

/* Returns false, with no exception, if there are too many or some keyword needs the package. */
static bool sort_arguments(sorted_arguments *a, const gs_fused *f, PyObject *args,
                           PyObject *kwargs) {
    a->count = PyTuple_GET_SIZE(args);
    a->named = 0;
    a->launch = (gs_arguments){"fuse", 0, {NULL}};
    a->has_launch = a->has_arrays = false;
    if (a->count + (kwargs ? PyDict_GET_SIZE(kwargs) : 0) > GS_MAX_SIMPLE_ARGUMENTS)
        return false;
    memcpy(a->items, &PyTuple_GET_ITEM(args, 0), a->count * sizeof(PyObject *));
    PyObject *name, *value;
    for (Py_ssize_t at = 0; kwargs && PyDict_Next(kwargs, &at, &name, &value);) {
        if (!PySet_Contains(f->keywords, name)) {
            a->names[a->named++] = name;
            a->items[a->count++] = value;
            continue;
        }
        gs_parameter p = GS_P_device;
        while (p <= GS_P_grid && PyUnicode_CompareWithASCIIString(name, gs_parameter_name(p)))
            p++;
        if (p > GS_P_grid)
            return false;
        a->launch.value[p] = value == Py_None ? NULL : value;
        a->has_launch = true;
    }
    for (Py_ssize_t i = 0; i < a->count; i++)
        a->has_arrays |= gs_is_array(a->items[i]);
    return true;
}

static PyObject *call_with_stand_ins(gs_fused_call *call, PyObject *function, sorted_arguments *a) {
    PyObject *kwnames = a->named ? PyTuple_New(a->named) : NULL, *returned = NULL;
    for (Py_ssize_t i = 0; kwnames && i < a->named; i++)
        PyTuple_SET_ITEM(kwnames, i, Py_NewRef(a->names[i]));
    bool ok = kwnames || !a->named;
    Py_ssize_t taken = 0;
    for (; ok && taken < a->count; taken++) {
        PyObject *x = a->items[taken];
        if (PyArray_CheckExact(x))
            a->items[taken] = gs_call_take_ndarray(call, x, false);
        else
            a->items[taken] = gs_is_array(x) ? gs_call_take_array(call, x) : Py_NewRef(x);
        ok = a->items[taken];
    }
    if (ok) {
        gs_call_count_references(call);
        returned = PyObject_Vectorcall(function, a->items, a->count - a->named, kwnames);
    }
    while (taken)
        Py_XDECREF(a->items[--taken]);
    Py_XDECREF(kwnames);
    return returned;
}

static PyObject *call_fused(PyObject *self, PyObject *args, PyObject *kwargs) {
    const gs_fused *f = (gs_fused *)self;
    const bool is_nested = gs_tracer_of_statement();
    sorted_arguments a;
    bool is_simple =
        f->takes_proxies && sort_arguments(&a, f, args, kwargs) && !(is_nested && a.has_launch);
    if (is_simple && !gs_is_simple_call(f, a.items, a.count,
                                        gs_min_size_for(&a.launch, a.has_arrays && !is_nested),
                                        is_nested, &is_simple))
        return NULL;
    if (!is_simple)
        return PyObject_CallMethod(self, "_call", "ON", args,
                                   kwargs ? PyDict_Copy(kwargs) : PyDict_New());
    if (is_nested) /* It adds to the outer function's work. */
        return PyObject_Call(f->function, args, kwargs);
    gs_fused_call call;
    if (!gs_call_open(&call, f, &a.launch, a.has_arrays))
        return NULL;
    return gs_call_close(&call, f, call_with_stand_ins(&call, f->function, &a), args, kwargs);
}

/* Fused._run(body, arguments, is_forced, checks, **launch)
 * Calls body(trace) as a call of this fused function, which was given those arguments. */
static PyObject *run(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    static const gs_signature signature = {0};
    gs_arguments launch = {"fuse", 0, {NULL}};
    gs_fused_call call;
    if (nargs != 4)
        return PyErr_Format(PyExc_TypeError, "expected 4 arguments");
    if (!gs_parse_arguments(&launch, &signature, args + nargs, 0, kwnames) ||
        !gs_call_open(&call, (gs_fused *)self, &launch, args[2] == Py_True))
        return NULL;
    call.checks = args[3] == Py_True;
    PyObject *returned = PyObject_CallOneArg(args[0], call.tracer->capsule);
    return gs_call_close(&call, (gs_fused *)self, returned, args[1], NULL);
}

static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((gs_fused *)self)->function);
    return 0;
}

static void dealloc(PyObject *self) {
    const gs_fused *f = (gs_fused *)self;
    PyObject_GC_UnTrack(self);
    Py_XDECREF(f->function);
    Py_XDECREF(f->keywords);
    Py_XDECREF(f->package);
    Py_TYPE(self)->tp_free(self);
}

/* Fused(function, keywords, package) */
static PyObject *create(PyTypeObject *kind, PyObject *args, PyObject *kwargs) {
    PyObject *function, *keywords, *package;
    if (!PyArg_ParseTuple(args, "OO!U", &function, &PyFrozenSet_Type, &keywords, &package))
        return NULL;
    gs_fused *f = (gs_fused *)kind->tp_alloc(kind, 0);
    if (f) {
        f->function = Py_NewRef(function);
        f->keywords = Py_NewRef(keywords);
        f->package = Py_NewRef(package);
    }
    return (PyObject *)f;
}

static PyMemberDef members[] = {
    {"_keywords", T_OBJECT, offsetof(gs_fused, keywords), READONLY, NULL},
    {"_package", T_OBJECT, offsetof(gs_fused, package), READONLY, NULL},
    {"_takes_proxies", T_BOOL, offsetof(gs_fused, takes_proxies), 0, NULL},
    {"_computes_scalars", T_BOOL, offsetof(gs_fused, computes_scalars), 0, NULL},
    {NULL},
};

static PyMethodDef methods[] = {{"_run", GS_METHOD(run), METH_FASTCALL | METH_KEYWORDS, NULL},
                                {NULL}};

/* clang-format off */
static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Fused",
    .tp_basicsize = sizeof(gs_fused),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = create,
    .tp_dealloc = dealloc,
    .tp_traverse = traverse,
    .tp_call = call_fused,
    .tp_members = members,
    .tp_methods = methods,
};
/* clang-format on */

bool gs_add_fused_type(PyObject *module) { return PyModule_AddType(module, &type) == 0; }
