/* Gives proxies to the results of an operation. */
#include "binding/profile.h"
#include "binding/proxy/operation.h"
#include "binding/value.h"

/* This must come after Python.h. */
#include <opcode.h>

static int noted(const gs_survey *s) { return (int)gs_min(s->proxies, GS_NOTED_PROXIES); }

/* A small ndarray has a proxy only because broadcasting may make a large one of it. That is not
 * worth the time if it is so tiny that even a grid of three such vectors is small. Nor is it in a
 * long run of small work, unless the ndarray has an axis of length 1. A script can give an ndarray
 * its proxy when it gains such an axis, and does so if even its square is large. */
enum { TINY_SIZE = 32, LONG_RUN = 256, SHORT_COLUMN = 256 };

static bool goes_without_proxy(gs_fused_call *call, PyObject *ndarray) {
    const int64_t size = gs_ndarray_size(ndarray);
    if (size >= call->min_size || gs_is_profiling) /* A profile sees only what proxies do. */
        return false;
    if (size <= TINY_SIZE)
        return true;
    const int ndim = PyArray_NDIM((PyArrayObject *)ndarray);
    for (int a = 0; a < ndim; a++)
        if (PyArray_DIM((PyArrayObject *)ndarray, a) == 1)
            return call->is_script && ndim == 2 && size < SHORT_COLUMN;
    return call->is_script || ++call->small_results > LONG_RUN;
}

/* Returns whether Python code is indexing, and will not give the result a name next. */
static bool is_unnamed_subscript(void) {
    PyFrameObject *frame = PyEval_GetFrame();
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    PyObject *bytes = code ? PyCode_GetCode(code) : NULL;
    bool is_unnamed = false;
    if (bytes) {
        const uint8_t *opcode = (uint8_t *)PyBytes_AS_STRING(bytes) + PyFrame_GetLasti(frame);
        const bool is_loop = *opcode == FOR_ITER || *opcode == UNPACK_SEQUENCE;
        do
            opcode += 2;
        while (*opcode == CACHE);
        is_unnamed = !is_loop && *opcode != STORE_FAST && *opcode != STORE_DEREF &&
                     *opcode != STORE_NAME && *opcode != STORE_GLOBAL && *opcode != EXTENDED_ARG;
    }
    Py_XDECREF(bytes);
    Py_XDECREF(code);
    return is_unnamed;
}

/* A real view lends its base, and one with a name could keep the engine from that long after the
 * loop. This is only a matter of speed. */
bool gs_is_passing_view(gs_fused_call *call, PyObject *view) {
    const bool is_tiny = gs_ndarray_size(view) <= TINY_SIZE;
    return goes_without_proxy(call, view) && (!is_tiny || ++call->small_results > LONG_RUN) &&
           is_unnamed_subscript();
}

static bool has_engines_dtype(PyObject *ndarray) {
    const int type = PyArray_TYPE((PyArrayObject *)ndarray);
    return PyTypeNum_ISNUMBER(type) && !PyTypeNum_ISEXTENDED(type) && type != NPY_LONGDOUBLE &&
           type != NPY_CLONGDOUBLE;
}

bool gs_deserves_proxy(gs_fused_call *call, PyObject *ndarray) {
    return !goes_without_proxy(call, ndarray) && has_engines_dtype(ndarray);
}

/* ---- Real ndarrays ---- */

PyObject *gs_share_ndarray(gs_fused_call *call, PyObject *ndarray) {
    enum { RECENT = 64 };
    if (!gs_deserves_proxy(call, ndarray))
        return ndarray;
    /* It may have a proxy already, which `is` can tell. */
    const gs_list *link = call->bases.previous;
    for (int i = 0; i < RECENT && link != &call->bases; i++, link = link->previous) {
        gs_proxy *base = (gs_proxy *)((char *)link - offsetof(gs_proxy, link));
        if (base->real == ndarray) {
            Py_DECREF(ndarray);
            return Py_NewRef(base);
        }
    }
    return gs_proxy_of_shared(call, ndarray);
}

/* Returns the base of an operand that has this ndarray as its own or as its root, or NULL. */
static gs_proxy *base_with(const gs_survey *s, PyObject *ndarray) {
    for (int i = 0; i < noted(s); i++) {
        gs_proxy *base = gs_proxy_base(s->noted[i]);
        if (base->call == s->call && gs_proxy_is_on_host(base) && PyArray_Check(base->real) &&
            (base->real == ndarray || gs_root_of(base->real) == ndarray))
            return base;
    }
    return NULL;
}

/* Returns the proxy that an ndarray has already, such as that of `out`, or NULL. */
static gs_proxy *known_proxy(const gs_survey *s, PyObject *ndarray) {
    for (int i = 0; i < noted(s); i++) {
        if (s->noted[i]->real == ndarray)
            return s->noted[i];
        if (gs_proxy_base(s->noted[i])->real == ndarray)
            return gs_proxy_base(s->noted[i]);
    }
    return NULL;
}

static bool is_private(PyObject *ndarray) {
    return Py_REFCNT(ndarray) == 1 && PyArray_CheckExact(ndarray) &&
           PyArray_CHKFLAGS((PyArrayObject *)ndarray, NPY_ARRAY_OWNDATA);
}

static PyObject *wrap_ndarray(const gs_survey *s, PyObject *x, bool *may_lend) {
    gs_proxy *known = Py_REFCNT(x) > 1 ? known_proxy(s, x) : NULL;
    if (known) {
        Py_DECREF(x);
        return Py_NewRef(known);
    }
    PyObject *root = PyArray_BASE((PyArrayObject *)x);
    gs_proxy *base = root && Py_REFCNT(x) == 1 ? base_with(s, root) : NULL;
    if (base) {
        /* A real view of a large array would keep the engine from it, however tiny. */
        const bool is_worth_it =
            gs_ndarray_size(base->real) >= s->call->min_size || !goes_without_proxy(s->call, x);
        if (is_worth_it && Py_IS_TYPE(x, Py_TYPE(base->real)) && has_engines_dtype(x))
            return (PyObject *)gs_proxy_new(s->call, base, x, NULL);
    }
    const bool is_new = Py_REFCNT(x) == 1 && PyArray_CheckExact(x) && is_private(root ? root : x);
    if (is_new && gs_deserves_proxy(s->call, x))
        return (PyObject *)gs_proxy_new(s->call, NULL, x, NULL);
    *may_lend |= !is_new;
    return x;
}

/* ---- The engine's values ---- */

static PyObject *wrap_placeholder(const gs_survey *s, PyObject *x) {
    for (int i = 0; i < noted(s); i++) {
        if (s->noted[i]->value == x) {
            Py_DECREF(x);
            return Py_NewRef(s->noted[i]);
        }
    }
    gs_variable_view *view = ((gs_value *)x)->view;
    gs_variable *v = view->variable;
    gs_proxy *base = (gs_proxy *)Py_XNewRef(v->proxy);
    const bool is_base = !base && !view->source;
    if (!base) {
        PyObject *whole = is_base ? x : gs_wrap_variable_view(gs_variable_view_retain(&v->whole));
        base = whole ? gs_proxy_new(s->call, NULL, NULL, whole) : NULL;
        if (base && v->whole.size < s->call->min_size)
            gs_inherit_debt(base, s);
        if (base) /* The engine has seen to any other way to this memory, but NumPy would not. */
            base->is_shared = v->home && v->is_borrowed;
    }
    if (is_base)
        return (PyObject *)base;
    gs_proxy *p = base ? gs_proxy_new(s->call, base, NULL, Py_NewRef(x)) : NULL;
    Py_XDECREF(base);
    Py_DECREF(x);
    return (PyObject *)p;
}

static PyObject *wrap_value(const gs_survey *s, PyObject *x) {
    PyObject *proxy = wrap_placeholder(s, x);
    if (proxy && s->call->computes_scalars && Py_IS_TYPE(proxy, gs_scalar_proxy_type))
        Py_SETREF(proxy, Py_XNewRef(gs_proxy_real((gs_proxy *)proxy)));
    return proxy;
}

static PyObject *wrap_stand_in(const gs_survey *s, PyObject *x) {
    for (int i = 0; i < noted(s); i++) {
        if (s->noted[i]->value == x) {
            Py_DECREF(x);
            return Py_NewRef(s->noted[i]);
        }
    }
    return (PyObject *)gs_proxy_of_stand_in(s->call, NULL, x);
}

/* ---- Anything ---- */

/* Wraps the items of a tuple or list that nothing else refers to. A long list of numbers is known
 * by its first item. */
static PyObject *wrap_items(const gs_survey *s, PyObject *x, bool *may_lend) {
    PyObject **items = PySequence_Fast_ITEMS(x);
    const Py_ssize_t count = PySequence_Fast_GET_SIZE(x);
    if (count > GS_MAX_DIMS && gs_is_atom(items[0]))
        return x;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = items[i];
        items[i] = Py_NewRef(Py_None);
        if (!(item = gs_wrap_result(s, item, may_lend))) {
            Py_DECREF(x);
            return NULL;
        }
        Py_SETREF(items[i], item);
    }
    return x;
}

PyObject *gs_wrap_result(const gs_survey *s, PyObject *x, bool *may_lend) {
    if (!x)
        return NULL;
    if (PyArray_CheckExact(x))
        return wrap_ndarray(s, x, may_lend);
    if (gs_is_atom(x) || gs_is_array(x))
        return x;
    if (gs_is_placeholder(x) && ((gs_value *)x)->view)
        return wrap_value(s, x);
    if (PyArray_Check(x))
        return wrap_ndarray(s, x, may_lend);
    if (PyObject_TypeCheck(x, gs_stand_in_class))
        return wrap_stand_in(s, x);
    if ((PyTuple_Check(x) || PyList_CheckExact(x)) && Py_REFCNT(x) == 1)
        return wrap_items(s, x, may_lend);
    *may_lend = true;
    return x;
}
