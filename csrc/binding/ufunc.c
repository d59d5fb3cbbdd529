/* The type of gs.add and its siblings: one object for each row of core/ops/table.h. */
#include "binding/invoke.h"

typedef struct {
    PyObject_HEAD
    vectorcallfunc call;
    gs_op op;
} ufunc;

static gs_op_info describe(PyObject *self) { return gs_op_describe(((ufunc *)self)->op); }
static bool is_special(PyObject *self) { return describe(self).promotion == GS_PROMOTE_DOUBLE; }

static PyObject *call(PyObject *self, PyObject *const *args, size_t nargs, PyObject *kwnames) {
    enum { KEYWORDS = GS_KEYWORD(dtype) | GS_KEYWORD(where) };
    static const gs_signature signatures[] = {
        [1] = {1, 1, 2, {GS_P_a, GS_P_out}, KEYWORDS},
        [2] = {2, 2, 3, {GS_P_a, GS_P_b, GS_P_out}, KEYWORDS},
        [3] = {3, 3, 3, {GS_P_a, GS_P_b, GS_P__c}, 0},
    };
    const gs_op_info info = describe(self);
    gs_arguments arguments = {info.name, ((ufunc *)self)->op, {NULL}};
    return gs_parse_arguments(&arguments, &signatures[info.arity], NULL, args,
                              PyVectorcall_NARGS(nargs), kwnames)
               ? gs_invoke(gs_build_elementwise, &arguments)
               : NULL;
}

static PyObject *get_name(PyObject *self, void *unused) {
    return PyUnicode_FromString(describe(self).name);
}

static PyObject *get_module(PyObject *self, void *unused) {
    return PyUnicode_FromString(is_special(self) ? "gridstride.special" : "gridstride._core");
}

static PyObject *get_nin(PyObject *self, void *unused) {
    return PyLong_FromLong(describe(self).arity);
}
static PyObject *get_ulps(PyObject *self, void *unused) {
    return PyLong_FromLong(describe(self).ulps);
}

/* The package writes the help from the table's words. */
static PyObject *get_help(PyObject *self, void *function) {
#define HELP(name, signature, dtypes, signedness, promotion, ulps, cost, group, ...) {__VA_ARGS__},
    static const char *const help[GS_OP_COUNT][3] = {GS_NUMPY_OPS(HELP) GS_SPECIAL_OPS(HELP)};
    const char *const *words = help[((ufunc *)self)->op];
    return gs_call_python("gridstride._ufuncs", function, "(Ozzz)", self, words[0], words[1],
                          words[2]);
}

static PyObject *repr(PyObject *self) {
    return PyUnicode_FromFormat("<gridstride ufunc '%s'>", describe(self).name);
}

static PyObject *pickle(PyObject *self, PyObject *unused) { return get_name(self, NULL); }

#define DEFINE_METHOD(name)                                                                     \
    static PyObject *name(PyObject *self, PyObject *args, PyObject *keywords) {                 \
        return gs_call_python("gridstride._ufuncs", "call_method", "(sOOO)", #name, self, args, \
                              keywords ? keywords : Py_None);                                   \
    }
DEFINE_METHOD(outer)
DEFINE_METHOD(reduce)
DEFINE_METHOD(accumulate)
DEFINE_METHOD(at)

static PyMethodDef methods[] = {
    {"outer", GS_METHOD(outer), METH_VARARGS | METH_KEYWORDS,
     "outer($self, A, B, /, **keywords)\n--\n\nApply it to every pair of elements.\n\n"
     ">>> gs.add.outer([10, 20], [1])\narray([[11],\n       [21]])\n"},
    {"reduce", GS_METHOD(reduce), METH_VARARGS | METH_KEYWORDS,
     "reduce($self, /, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, "
     "where=None, **launch)\n--\n\nCombine the elements along axes.\n\n"
     ">>> gs.bitwise_or.reduce([1, 4])\nnp.int64(5)\n"},
    {"accumulate", GS_METHOD(accumulate), METH_VARARGS | METH_KEYWORDS,
     "accumulate($self, /, array, axis=0, dtype=None, out=None, **launch)\n--\n\n"
     "Combine each element with all before it along an axis.\n\n"
     ">>> gs.maximum.accumulate([1, 4, 2])\narray([1, 4, 4])\n"},
    {"at", GS_METHOD(at), METH_VARARGS | METH_KEYWORDS,
     "at($self, a, indices, b, /, **launch)\n--\n\n"
     "Combine b into a[indices], once for each time that an index occurs.\n\n"
     ">>> a = np.zeros(2)\n>>> gs.add.at(a, [1, 1], 5)\n>>> a\narray([ 0., 10.])\n"},
    {"__reduce__", pickle, METH_NOARGS, NULL},
    {NULL},
};

static PyGetSetDef getters[] = {
    {"__name__", get_name, NULL, NULL, NULL},
    {"__qualname__", get_name, NULL, NULL, NULL},
    {"__module__", get_module, NULL, NULL, NULL},
    {"__doc__", get_help, NULL, NULL, "help_of"},
    {"__signature__", get_help, NULL, NULL, "signature_of"},
    {"nin", get_nin, NULL, "The number of operands.", NULL},
    {"_ulps", get_ulps, NULL, NULL, NULL},
    {NULL},
};

/* clang-format off */
static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core._Ufunc",
    .tp_basicsize = sizeof(ufunc),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(ufunc, call),
    .tp_call = PyVectorcall_Call,
    .tp_repr = repr,
    .tp_methods = methods,
    .tp_getset = getters,
};
/* clang-format on */

/* NumPy's are in the module by name. The rest are in its dict `_steps`. */
bool gs_add_ufuncs(PyObject *module) {
    PyObject *steps = PyDict_New();
    bool ok =
        PyModule_AddType(module, &type) == 0 && PyModule_AddObjectRef(module, "_steps", steps) == 0;
    for (gs_op op = 0; ok && op < GS_OP_to_BOOL; op++) {
        const gs_op_info info = gs_op_describe(op);
        ufunc *u = PyObject_New(ufunc, &type);
        if (u) {
            u->call = call;
            u->op = op;
        }
        ok = u && PyDict_SetItemString(info.promotion < GS_PROMOTE_DOUBLE ? PyModule_GetDict(module)
                                                                          : steps,
                                       info.name, (PyObject *)u) == 0;
        Py_XDECREF(u);
    }
    Py_XDECREF(steps);
    return ok;
}
