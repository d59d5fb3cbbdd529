/* Looks over the arguments of an operation. */
#include "binding/hooks.h"
#include "binding/proxy/operation.h"
#include "binding/value.h"

enum { MAX_NESTING = 8 }; /* A proxy that is nested deeper is left for NumPy to convert. */

bool gs_is_atom(PyObject *x) {
    if (PyLong_CheckExact(x) || PyFloat_CheckExact(x) || PySlice_Check(x) || x == Py_None ||
        Py_IS_TYPE(x, &PyDoubleArrType_Type))
        return true;
    if (PyArray_CheckExact(x) || PyTuple_Check(x) || gs_is_proxy(x) || gs_is_value(x))
        return false;
    return x == Py_Ellipsis || PyBool_Check(x) || PyComplex_CheckExact(x) || PyUnicode_Check(x) ||
           PyBytes_CheckExact(x) || PyArray_IsScalar(x, Number) || PyArray_IsScalar(x, Bool) ||
           PyType_Check(x) || PyArray_DescrCheck(x);
}

static bool is_sequence(PyObject *x) { return PyTuple_Check(x) || PyList_CheckExact(x); }

static void add_shape(gs_survey *s, int ndim, const int64_t *shape, int itemsize) {
    for (; s->ndim < ndim; s->ndim++)
        s->lengths[s->ndim] = 0;
    for (int a = 0; a < ndim; a++) {
        s->lengths[a] = gs_max(s->lengths[a], shape[ndim - 1 - a]);
        s->product *= (double)shape[a];
    }
    s->itemsize = (int)gs_max(s->itemsize, itemsize);
}

static bool is_named(PyObject *x, const char *name) { return !strcmp(Py_TYPE(x)->tp_name, name); }

static void add_ndarray(gs_survey *s, PyObject *x, bool counts) {
    PyArrayObject *a = (PyArrayObject *)x;
    if (!PyArray_CheckExact(x) && !is_named(x, "memmap")) {
        const bool is_masked = is_named(x, "MaskedArray") || is_named(x, "MaskedConstant");
        s->has_masked |= is_masked;
        s->has_strangers |= !is_masked;
    }
    s->has_strangers |= PyDataType_REFCHK(PyArray_DESCR(a)); /* It may keep another operand. */
    s->has_swapped |= PyArray_ISBYTESWAPPED(a);
    if (counts)
        add_shape(s, PyArray_NDIM(a), PyArray_DIMS(a), (int)PyArray_ITEMSIZE(a));
}

static void add_stand_in(gs_survey *s, PyObject *stand_in, bool counts) {
    int64_t shape[GS_MAX_DIMS];
    int ndim;
    PyObject *lengths = counts ? PyObject_GetAttrString(stand_in, "shape") : NULL;
    if (lengths && gs_parse_integers(lengths, shape, GS_MAX_DIMS, &ndim))
        add_shape(s, ndim, shape, sizeof(double));
    Py_XDECREF(lengths);
    PyErr_Clear(); /* The operation itself will meet the same error. */
    s->has_stand_ins = true;
}

static void add_proxy(gs_survey *s, gs_proxy *p, bool counts) {
    const gs_proxy *base = gs_proxy_base(p);
    if (s->proxies < GS_NOTED_PROXIES)
        s->noted[s->proxies] = p;
    s->proxies++;
    s->has_swapped |= base->real && PyArray_Check(base->real) &&
                      PyArray_ISBYTESWAPPED((PyArrayObject *)base->real);
    s->has_placeholders |= base->value && base->call == s->call;
    const gs_variable_view *view =
        p->value && gs_is_value(p->value) ? ((gs_value *)p->value)->view : NULL;
    if (p->value && !view)
        add_stand_in(s, p->value, counts);
    else if (view && counts)
        add_shape(s, view->ndim, view->shape, gs_dtype_size(view->dtype));
    else if (p->real && PyArray_Check(p->real))
        add_ndarray(s, p->real, counts);
    else if (p->real && !view && !gs_is_atom(p->real))
        s->has_strangers = true;
}

static bool is_swapped_dtype(PyObject *x) {
    if (PyUnicode_Check(x))
        return PyUnicode_GET_LENGTH(x) > 1 && PyUnicode_READ_CHAR(x, 0) == NPY_OPPBYTE;
    return !PyLong_CheckExact(x) && !PyFloat_CheckExact(x) && PyArray_DescrCheck(x) &&
           PyDataType_ISBYTESWAPPED((PyArray_Descr *)x);
}

static void add(gs_survey *s, PyObject *x, bool counts, int depth) {
    if (gs_is_proxy(x)) {
        add_proxy(s, (gs_proxy *)x, counts);
    } else if (PyArray_CheckExact(x)) {
        add_ndarray(s, x, counts);
    } else if (is_sequence(x) && depth < MAX_NESTING) {
        for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(x); i++)
            add(s, PySequence_Fast_GET_ITEM(x, i), counts, depth + 1);
    } else if (gs_is_atom(x)) {
        s->has_strangers |= is_swapped_dtype(x);
    } else if (gs_is_value(x)) {
        s->has_arrays = true;
    } else if (PyArray_Check(x)) {
        add_ndarray(s, x, counts);
    } else {
        s->has_strangers |= !PyRange_Check(x);
    }
}

void gs_survey_operation(gs_survey *s, const gs_operation *op) {
    s->call = gs_current_call;
    s->proxies = s->ndim = s->itemsize = 0;
    s->has_placeholders = s->has_stand_ins = s->has_arrays = false;
    s->has_masked = s->has_strangers = s->has_swapped = false;
    s->product = 1;
    const Py_ssize_t count = gs_argument_count(op);
    for (Py_ssize_t i = 0; i < count; i++) {
        const bool is_table =
            i ? op->kind == GS_SEARCH : op->kind == GS_LOOKUP || op->kind == GS_ELEMENT;
        add(s, op->args[i], !is_table, 0);
    }
    if (op->kind == GS_MAKING) {
        s->product = gs_size_to_make(op);
        s->itemsize = sizeof(double);
    }
}

double gs_survey_size(const gs_survey *s, gs_operation_kind kind) {
    double size = 1;
    for (int a = 0; a < s->ndim; a++)
        size *= (double)s->lengths[a];
    return kind == GS_OUTER || kind == GS_MAKING ? s->product : size;
}

/* Returns an integer's value or the product of a sequence of them, and otherwise 0. */
static double count_in(PyObject *x, int depth) {
    if (PyLong_CheckExact(x) || PyArray_IsScalar(x, Integer))
        return (double)PyNumber_AsSsize_t(x, NULL); /* which saturates */
    double count = !depth && is_sequence(x) && Py_SIZE(x) <= GS_MAX_DIMS;
    for (Py_ssize_t i = 0; count > 0 && i < Py_SIZE(x); i++)
        count *= count_in(PySequence_Fast_GET_ITEM(x, i), depth + 1);
    return count;
}

double gs_size_to_make(const gs_operation *op) {
    double count = 0, pairs = 1;
    for (Py_ssize_t i = 0; i < gs_argument_count(op); i++) {
        PyObject *x = op->args[i];
        const gs_proxy *p = gs_is_proxy(x) ? (gs_proxy *)x : NULL;
        x = p && p->real ? p->real : x;
        if (PyArray_Check(x))
            pairs *= (double)gs_ndarray_size(x);
        else if (p && p->value && gs_is_value(p->value) && ((gs_value *)p->value)->view)
            pairs *= (double)((gs_value *)p->value)->view->size;
        else
            count = fmax(count, count_in(x, 0));
    }
    return fmax(count, pairs);
}

static PyObject *replace(PyObject *x, PyObject *(*convert)(gs_proxy *), int depth) {
    if (gs_is_proxy(x))
        return Py_XNewRef(convert((gs_proxy *)x));
    if (!is_sequence(x) || depth == MAX_NESTING)
        return Py_NewRef(x);
    const Py_ssize_t count = Py_SIZE(x);
    Py_ssize_t first = 0; /* Most sequences hold only numbers, and need no copy. */
    while (first < count && gs_is_atom(PySequence_Fast_GET_ITEM(x, first)))
        first++;
    if (first == count)
        return Py_NewRef(x);
    PyObject *copy = PyTuple_Check(x) ? PyTuple_New(count) : PyList_New(count);
    bool has_changed = false;
    for (Py_ssize_t i = 0; copy && i < count; i++) {
        PyObject *old = i < Py_SIZE(x) ? PySequence_Fast_GET_ITEM(x, i) : Py_None;
        PyObject *new = PySequence_Fast_ITEMS(copy)[i] = replace(old, convert, depth + 1);
        has_changed |= new != old;
        if (!new)
            Py_CLEAR(copy);
    }
    if (copy && !has_changed)
        Py_SETREF(copy, Py_NewRef(x));
    return copy;
}

PyObject *gs_replace_proxies(PyObject *x, PyObject *(*convert)(gs_proxy *)) {
    return replace(x, convert, 0);
}

PyObject *gs_module_name(PyObject *globals) {
    static PyObject *key;
    key = key ? key : PyUnicode_InternFromString("__name__");
    PyObject *name = key ? PyDict_GetItem(globals, key) : NULL;
    return name && PyUnicode_Check(name) ? name : Py_None;
}

int gs_owner_of(PyFrameObject *frame, const gs_fused_call *call) {
    PyCodeObject *code = PyFrame_GetCode(frame);
    Py_DECREF(code);
    if (gs_is_rewritten(code))
        return GS_USER;
    PyObject *globals = PyFrame_GetGlobals(frame), *module = gs_module_name(globals);
    Py_DECREF(globals); /* The frame keeps them. */
    const char *name = module == Py_None ? "" : PyUnicode_AsUTF8(module);
    if (!name || !strncmp(name, "gridstride.", strlen("gridstride.")))
        return name ? GS_PACKAGE : -1;
    PyObject *is_library = gs_call_hook(GS_HOOK_is_other_library, "(OO)", module, call->package);
    Py_XDECREF(is_library);
    if (!is_library)
        return -1;
    return is_library == Py_True ? GS_LIBRARY : GS_USER;
}

int gs_find_caller(gs_fused_call *call) {
    PyObject *globals = PyEval_GetGlobals();
    PyFrameObject *frame = globals && globals != call->globals ? PyEval_GetFrame() : NULL;
    const int caller = frame ? gs_owner_of(frame, call) : GS_USER;
    if (frame && caller == GS_USER && Py_IsInitialized()) /* see release_script_code */
        Py_XSETREF(call->globals, Py_NewRef(globals));
    return caller;
}
