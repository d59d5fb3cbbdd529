/* Defines Op, the Python type of the elementwise operations. There is one Op for each row of
 * core/ops/table.h. */
#include "binding/invoke.h"

typedef struct {
    PyObject_HEAD
    vectorcallfunc call;
    gs_op op;
} op_object;

static gs_op op_of(PyObject *self) { return ((op_object *)self)->op; }

static PyObject *call(PyObject *self, PyObject *const *args, size_t nargs, PyObject *kwnames) {
    enum { KEYWORDS = GS_KEYWORD(dtype) | GS_KEYWORD(where) };
    static const gs_signature signatures[] = {
        [1] = {1, 1, 2, {GS_P_a, GS_P_out}, KEYWORDS},
        [2] = {2, 2, 3, {GS_P_a, GS_P_b, GS_P_out}, KEYWORDS},
        [3] = {3, 3, 3, {GS_P_a, GS_P_b, GS_P__c}, 0},
    };
    const gs_op_info info = gs_op_describe(op_of(self));
    gs_arguments arguments = {info.name, op_of(self), {NULL}};
    if (!gs_parse_arguments(&arguments, &signatures[info.arity], args, PyVectorcall_NARGS(nargs),
                            kwnames))
        return NULL;
    return gs_invoke(gs_build_elementwise, &arguments);
}

static PyObject *get_name(PyObject *self, void *unused) {
    return PyUnicode_FromString(gs_op_describe(op_of(self)).name);
}

static PyObject *get_nin(PyObject *self, void *unused) {
    return PyLong_FromLong(gs_op_describe(op_of(self)).arity);
}

static PyObject *get_ulps(PyObject *self, void *unused) {
    return PyLong_FromLong(gs_op_describe(op_of(self)).ulps);
}

static PyObject *get_help(PyObject *self, void *unused) {
#define HELP(name, signature, dtypes, signedness, promotion, ulps, cost, group, ...) {__VA_ARGS__},
    static const char *const help[GS_OP_COUNT][3] = {GS_NUMPY_OPS(HELP) GS_SPECIAL_OPS(HELP)};
    const char *const *words = help[op_of(self)];
    return Py_BuildValue("(zzz)", words[0], words[1], words[2]);
}

static PyGetSetDef getters[] = {
    {"__name__", get_name, NULL, NULL, NULL},
    {"nin", get_nin, NULL, "The number of operands.", NULL},
    {"ulps", get_ulps, NULL, "The most by which a real result may be off.", NULL},
    {"help", get_help, NULL, "What it computes, an example's arguments, and their result.", NULL},
    {NULL},
};

/* clang-format off */
static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Op",
    .tp_basicsize = sizeof(op_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(op_object, call),
    .tp_call = PyVectorcall_Call,
    .tp_getset = getters,
};
/* clang-format on */

/* Adds to the module a dict of the ops whose promotion is from `first` to `last`. Returns a
 * borrowed reference to the dict. */
static PyObject *add_ops(PyObject *module, const char *name, gs_promotion first,
                         gs_promotion last) {
    PyObject *ops = PyDict_New();
    bool ok = PyModule_AddObjectRef(module, name, ops) == 0;
    for (gs_op op = 0; ok && op < GS_OP_to_BOOL; op++) {
        const gs_op_info info = gs_op_describe(op);
        if (info.promotion < first || info.promotion > last)
            continue;
        op_object *object = PyObject_New(op_object, &type);
        if (object) {
            object->call = call;
            object->op = op;
        }
        ok = object && PyDict_SetItemString(ops, info.name, (PyObject *)object) == 0;
        Py_XDECREF(object);
    }
    Py_XDECREF(ops);
    return ok ? ops : NULL;
}

bool gs_add_ops(PyObject *module) {
    if (PyModule_AddType(module, &type) < 0)
        return false;
    PyObject *numpy_ops = add_ops(module, "NUMPY_OPS", GS_PROMOTE_NUMPY, GS_PROMOTE_TRUTH);
    return numpy_ops && PyDict_Update(PyModule_GetDict(module), numpy_ops) == 0 &&
           add_ops(module, "SPECIAL_OPS", GS_PROMOTE_DOUBLE, GS_PROMOTE_DOUBLE) &&
           add_ops(module, "INTERNAL_OPS", GS_PROMOTE_NONE, GS_PROMOTE_NONE);
}
