/* Implements the protocols by which NumPy and other code get at a proxy. */
#include "binding/proxy/slots.h"

static PyObject *array_ufunc(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                             PyObject *kwnames) {
    if (nargs < 2 || !PyUnicode_Check(args[1]))
        return PyErr_Format(PyExc_TypeError, "expected a ufunc and the name of its method");
    /* "__call__" is the only method whose name begins so. */
    const bool is_call = PyUnicode_GET_LENGTH(args[1]) && PyUnicode_READ_CHAR(args[1], 0) == '_';
    PyObject *function = is_call ? Py_NewRef(args[0]) : PyObject_GetAttr(args[0], args[1]);
    if (!function)
        return NULL;
    PyObject *result =
        gs_route(&(gs_operation){function, function, args + 2, nargs - 2, .kwnames = kwnames});
    Py_DECREF(function);
    return result;
}

/* Returns a new reference to NumPy's own code for a function. Skipping its dispatch saves time, and
 * cannot lead back here through a container that hides a proxy. */
static PyObject *numpys_own(PyObject *function, PyObject *types) {
    static PyObject *name;
    if (!name && !(name = PyUnicode_InternFromString("_implementation")))
        return NULL;
    bool has_others = !PyTuple_Check(types);
    for (Py_ssize_t i = 0; !has_others && i < PyTuple_GET_SIZE(types); i++) {
        const PyTypeObject *type = (PyTypeObject *)PyTuple_GET_ITEM(types, i);
        has_others =
            type != gs_array_proxy_type && type != gs_scalar_proxy_type && type != &PyArray_Type;
    }
    PyObject *own = has_others ? NULL : PyObject_GetAttr(function, name);
    if (!own) /* A function that was called with like= has none. */
        PyErr_Clear();
    return own ? own : Py_NewRef(function);
}

static PyObject *array_function(PyObject *self, PyObject *const *args, Py_ssize_t nargs) {
    if (nargs != 4 || !PyTuple_Check(args[2]) || !PyDict_Check(args[3]))
        return PyErr_Format(PyExc_TypeError, "expected a function, its types, a tuple and a dict");
    PyObject *positional = args[2], *keywords = args[3], *result = NULL;
    PyObject *all = Py_NewRef(positional), *kwnames = NULL;
    if (PyDict_GET_SIZE(keywords)) {
        PyObject *values = PyDict_Values(keywords);
        Py_SETREF(all, values ? PySequence_List(positional) : NULL);
        if (all && PyList_SetSlice(all, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, values) == 0)
            kwnames = PySequence_Tuple(keywords);
        Py_XDECREF(values);
    }
    PyObject *own = PyErr_Occurred() ? NULL : numpys_own(args[0], args[1]);
    if (own)
        result = gs_route(&(gs_operation){own, args[0], PySequence_Fast_ITEMS(all),
                                          PyTuple_GET_SIZE(positional), .kwnames = kwnames});
    Py_XDECREF(own);
    Py_XDECREF(all);
    Py_XDECREF(kwnames);
    return result;
}

/* Returns a real ndarray, which may share the proxy's memory. */
static PyObject *array(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    PyObject *real = gs_lend((gs_proxy *)self), *dtype = nargs ? args[0] : Py_None;
    PyObject *copy = Py_None;
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); i++) {
        const bool is_copy =
            !PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(kwnames, i), "copy");
        *(is_copy ? &copy : &dtype) = args[nargs + i];
    }
    PyArray_Descr *descr;
    if (!real || !PyArray_DescrConverter2(dtype, &descr))
        return NULL;
    const int flags = NPY_ARRAY_FORCECAST | (copy == Py_True ? NPY_ARRAY_ENSURECOPY : 0) |
                      (copy == Py_False ? NPY_ARRAY_ENSURENOCOPY : 0);
    return PyArray_FromAny(real, descr, 0, 0, flags, NULL);
}

/* Gives the real ndarray's buffer. A subclass has none, since NumPy would prefer that to __array__,
 * and lose the subclass. */
static int get_buffer(PyObject *self, Py_buffer *view, int flags) {
    gs_proxy *p = (gs_proxy *)self;
    const bool is_ndarray = p->real ? PyArray_CheckExact(p->real) : !gs_proxy_is_stand_in(p);
    PyObject *real =
        is_ndarray ? gs_lend(p) : PyErr_Format(PyExc_TypeError, "pass np.asarray(x) for a buffer");
    return real ? PyObject_GetBuffer(real, view, flags) : -1;
}

PyBufferProcs gs_array_proxy_buffer = {get_buffer, NULL};

/* Python looks these methods up on the type, so they cannot be left to attributes.c. */
/* clang-format off */
#define OF_BOTH(X) \
    X(__copy__) X(__deepcopy__) X(__reduce_ex__) X(__reduce__) X(__format__) X(__dir__) \
    X(__sizeof__)
/* clang-format on */
#define DEFINE_METHOD(name)                                                                      \
    static PyObject *call##name(PyObject *self, PyObject *const *args, Py_ssize_t nargs,         \
                                PyObject *kwnames) {                                             \
        PyObject *text = PyUnicode_InternFromString(#name);                                      \
        PyObject *result = text ? gs_proxy_call_method(self, text, args, nargs, kwnames) : NULL; \
        Py_XDECREF(text);                                                                        \
        return result;                                                                           \
    }
OF_BOTH(DEFINE_METHOD)

/* Calls a function of one of Python's modules on the real object and any other arguments. */
static PyObject *call_on_real(const char *module, const char *name, PyObject *self,
                              PyObject *const *args, Py_ssize_t nargs) {
    PyObject *home = PyImport_ImportModule(module);
    PyObject *function = home ? PyObject_GetAttrString(home, name) : NULL, *result = NULL;
    PyObject *all[] = {self, nargs ? args[0] : NULL};
    if (function)
        result =
            gs_route(&(gs_operation){function, function, all, nargs ? 2 : 1, .kind = GS_LACKING});
    Py_XDECREF(home);
    Py_XDECREF(function);
    return result;
}

#define CONVERSIONS(X) \
    X(builtins, round) X(builtins, complex) X(math, trunc) X(math, floor) X(math, ceil)
#define DEFINE_CONVERSION(module, name)                                                   \
    static PyObject *to_##name(PyObject *self, PyObject *const *args, Py_ssize_t nargs) { \
        return call_on_real(#module, #name, self, args, nargs);                           \
    }
CONVERSIONS(DEFINE_CONVERSION)

#define METHOD_ROW(name) {#name, GS_METHOD(call##name), METH_FASTCALL | METH_KEYWORDS, NULL},
#define CONVERSION_ROW(module, name) {"__" #name "__", GS_METHOD(to_##name), METH_FASTCALL, NULL},

PyMethodDef gs_proxy_methods[] = {
    {"__array_ufunc__", GS_METHOD(array_ufunc), METH_FASTCALL | METH_KEYWORDS, NULL},
    {"__array_function__", GS_METHOD(array_function), METH_FASTCALL, NULL},
    {"__array__", GS_METHOD(array), METH_FASTCALL | METH_KEYWORDS, NULL},
    OF_BOTH(METHOD_ROW) CONVERSIONS(CONVERSION_ROW){NULL},
};
