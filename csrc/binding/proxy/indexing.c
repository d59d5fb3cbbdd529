/* Implements indexing for proxies. Loops over elements and rows spend their time here. */
#include "binding/hooks.h"
#include "binding/profile.h"
#include "binding/proxy/slots.h"

/* Returns the kind of a key: GS_QUICK for integers alone, GS_VIEW if there are also slices and the
 * like, and GS_LOOKUP if there is anything else. */
static gs_operation_kind kind_of_key(PyObject *key) {
    PyObject *const *items = PyTuple_CheckExact(key) ? &PyTuple_GET_ITEM(key, 0) : &key;
    const Py_ssize_t count = PyTuple_CheckExact(key) ? PyTuple_GET_SIZE(key) : 1;
    gs_operation_kind kind = GS_QUICK;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = items[i];
        if (PyLong_CheckExact(item))
            continue;
        if (PySlice_Check(item) || item == Py_None || item == Py_Ellipsis)
            kind = GS_VIEW;
        else if (!PyArray_IsScalar(item, Integer) && !Py_IS_TYPE(item, gs_scalar_proxy_type))
            return GS_LOOKUP;
    }
    return kind;
}

/* Returns whether basic indexing of the proxy is NumPy's work, with nothing to weigh or record. */
static bool is_plainly_numpys(gs_proxy *p) {
    const gs_fused_call *call = gs_proxy_base(p)->call;
    return gs_proxy_is_on_host(p) && call && call == gs_current_call && call->min_size &&
           !call->checks && !gs_is_profiling;
}

static PyObject *get_from_real(gs_proxy *p, PyObject *key) {
    PyObject *result = PyObject_GetItem(p->real, key);
    if (!result || !PyArray_Check(result))
        return result;
    if (gs_is_passing_view(gs_proxy_base(p)->call, result)) {
        gs_proxy_base(p)->may_be_lent = true;
        return result;
    }
    gs_survey s;
    s.call = gs_proxy_base(p)->call;
    s.proxies = 1;
    s.noted[0] = p;
    const int caller = gs_find_caller(s.call);
    bool may_lend = caller == GS_LIBRARY;
    if (caller < 0)
        Py_CLEAR(result);
    else if (!may_lend)
        result = gs_wrap_result(&s, result, &may_lend);
    gs_proxy_base(p)->may_be_lent |= may_lend;
    return result;
}

static PyObject *get_item(PyObject *self, PyObject *key) {
    gs_proxy *p = (gs_proxy *)self;
    const gs_operation_kind kind = kind_of_key(key);
    PyObject *result;
    if (kind != GS_LOOKUP && is_plainly_numpys(p)) {
        result = get_from_real(p, key);
    } else {
        PyObject *function = gs_operators[GS_OPERATOR_getitem], *args[] = {self, key};
        PyObject *in_engine = kind == GS_LOOKUP ? gs_hook_function(GS_HOOK_look_up) : function;
        result = gs_route(&(gs_operation){function, in_engine, args, 2,
                                          .kind = kind == GS_QUICK ? GS_ELEMENT : kind,
                                          .threads_to_match = kind == GS_LOOKUP ? 3 : 1});
    }
    if (result && PyLong_CheckExact(key) && !gs_is_atom(result)) {
        p->latest_row = result;
        p->latest_index = PyLong_AsSsize_t(key);
    }
    return result;
}

/* NumPy's shuffle treats anything but an ndarray as a list, and runs `x[i], x[j] = x[j], x[i]`.
 * Rows are views, so that loses one of them. If the row that was read last is being assigned
 * another view, this asks the package to check which code is doing so. */
static bool check_row_swap(gs_proxy *p, PyObject *key, PyObject *source) {
    const void *latest_row = p->latest_row;
    p->latest_row = NULL;
    if (!latest_row || latest_row == source || !PyLong_CheckExact(key) ||
        PyLong_AsSsize_t(key) != p->latest_index)
        return true;
    const bool is_view =
        Py_IS_TYPE(source, gs_array_proxy_type)
            ? ((gs_proxy *)source)->base == gs_proxy_base(p) || gs_proxy_is_stand_in(p)
            : PyArray_Check(source) && p->real && PyArray_Check(p->real) &&
                  PyArray_BASE((PyArrayObject *)source) == gs_root_of(p->real);
    PyObject *none = is_view ? gs_call_hook(GS_HOOK_refuse_swap_by_compiled_code, "()") : NULL;
    Py_XDECREF(none);
    return none || !is_view;
}

/* Returns the real object that is being assigned if it is at hand and small, and otherwise NULL. */
static PyObject *small_source(gs_proxy *target, PyObject *source) {
    if (gs_is_proxy(source) && gs_proxy_is_on_host((gs_proxy *)source))
        source = ((gs_proxy *)source)->real;
    if (PyArray_CheckExact(source))
        return gs_ndarray_size(source) < gs_proxy_base(target)->call->min_size ? source : NULL;
    return gs_is_atom(source) ? source : NULL;
}

static int set_item(PyObject *self, PyObject *key, PyObject *source) {
    gs_proxy *p = (gs_proxy *)self;
    if (!source) {
        PyObject *real = gs_proxy_real(p);
        return real ? PyObject_DelItem(real, key) : -1;
    }
    if (!check_row_swap(p, key, source))
        return -1;
    const bool is_basic = kind_of_key(key) != GS_LOOKUP;
    PyObject *real_source = is_basic && is_plainly_numpys(p) ? small_source(p, source) : NULL;
    if (real_source)
        return PyObject_SetItem(p->real, key, real_source);
    PyObject *args[] = {self, key, source};
    PyObject *none = gs_route(&(gs_operation){gs_operators[GS_OPERATOR_setitem],
                                              gs_hook_function(GS_HOOK_assign), args, 3,
                                              .kind = is_basic ? GS_ELEMENT : GS_LOOKUP});
    Py_XDECREF(none);
    return none ? 0 : -1;
}

static Py_ssize_t length(PyObject *self) {
    PyObject *form = gs_proxy_form((gs_proxy *)self);
    return form ? PyObject_Length(form) : -1;
}

/* Iteration ends by this function's IndexError, which must not make NumPy look at the values. */
static PyObject *get_item_at(PyObject *self, Py_ssize_t position) {
    const Py_ssize_t count = length(self);
    if (count < 0)
        return NULL;
    if (position >= count)
        return PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for axis 0 with size %zd",
                            position, count);
    PyObject *key = PyLong_FromSsize_t(position);
    PyObject *result = key ? get_item(self, key) : NULL;
    Py_XDECREF(key);
    return result;
}

static int contains(PyObject *self, PyObject *item) {
    PyObject *function = gs_operators[GS_OPERATOR_contains], *args[] = {self, item};
    PyObject *answer = gs_route(&(gs_operation){function, function, args, 2, .kind = GS_QUICK});
    Py_XDECREF(answer);
    return answer ? answer == Py_True : -1;
}

PyObject *gs_proxy_iterate(PyObject *self) {
    gs_proxy *p = (gs_proxy *)self;
    const bool gives_elements = is_plainly_numpys(p) && PyArray_Check(p->real) &&
                                PyArray_NDIM((PyArrayObject *)p->real) == 1;
    if (!gives_elements && length(self) >= 0)
        return PySeqIter_New(self);
    PyErr_Clear();
    PyObject *real = gs_lend(p);
    return real ? PyObject_GetIter(real) : NULL;
}

PyMappingMethods gs_array_proxy_mapping = {length, get_item, set_item};
PyMappingMethods gs_scalar_proxy_mapping = {.mp_subscript = get_item};
PySequenceMethods gs_array_proxy_sequence = {
    .sq_length = length, .sq_item = get_item_at, .sq_contains = contains};
