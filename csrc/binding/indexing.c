/* Implements basic indexing and slice assignment for Arrays and placeholders. Advanced indexing is
 * passed to the package. */
#include "array/views.h"
#include "binding/hooks.h"
#include "binding/invoke.h"
#include "binding/replay/replay.h"
#include "binding/value.h"

/* Returns whether the item is an array of indices or a mask. A 0-d ndarray counts as one, but a 0-d
 * integer Value does not, because it stands for one of NumPy's scalars. */
static bool is_advanced(PyObject *item) {
    gs_form form;
    if (PySlice_Check(item) || PyLong_CheckExact(item))
        return false;
    if (gs_is_value(item)) {
        const bool is_known = gs_value_form(item, &form);
        PyErr_Clear(); /* The next use of the item raises the same error. */
        return !is_known || form.ndim || !gs_is_integer(form.dtype);
    }
    return PyArray_Check(item) || PyBool_Check(item) || PyArray_IsScalar(item, Bool) ||
           !(item == Py_None || item == Py_Ellipsis || PyArray_IsAnyScalar(item) ||
             (PyIndex_Check(item) && !PySequence_Check(item)));
}

static bool has_advanced(PyObject *key) {
    bool has = !PyTuple_Check(key) && is_advanced(key);
    for (Py_ssize_t i = 0; PyTuple_Check(key) && i < PyTuple_GET_SIZE(key); i++)
        has |= is_advanced(PyTuple_GET_ITEM(key, i));
    return has;
}

static bool check_item(PyObject *item) {
    return item == Py_None || item == Py_Ellipsis || PySlice_Check(item) || PyIndex_Check(item) ||
           GS_REFUSE(PyExc_IndexError,
                     "only integers, slices, ..., None and integer or boolean arrays are valid "
                     "indices, not %R",
                     item);
}

static bool add_axis(gs_index *index, int64_t source, int64_t length, int64_t step) {
    if (index->ndim == GS_MAX_DIMS)
        return GS_REFUSE(PyExc_IndexError, "the result would have more than %d axes", GS_MAX_DIMS);
    index->axis[index->ndim++] = (struct gs_index_axis){source, length, length > 1 ? step : 1};
    return true;
}

static bool add_whole_axes(gs_index *index, const gs_form *form, int *source, int count) {
    for (int i = 0; i < count; i++, ++*source) {
        index->start[*source] = 0;
        if (!add_axis(index, *source, form->shape[*source], 1))
            return false;
    }
    return true;
}

/* Applies a slice or an integer to the axis `source`. */
static bool add_item(gs_index *index, PyObject *item, int source, int64_t extent) {
    Py_ssize_t start, stop, step;
    if (PySlice_Check(item)) {
        if (PySlice_Unpack(item, &start, &stop, &step) < 0)
            return false;
        const int64_t length = PySlice_AdjustIndices(extent, &start, &stop, step);
        index->start[source] = length ? start : 0;
        return add_axis(index, source, length, step);
    }
    start = PyNumber_AsSsize_t(item, PyExc_IndexError);
    if (PyErr_Occurred())
        return false;
    index->start[source] = start < 0 ? start + extent : start;
    return (start >= -extent && start < extent) ||
           GS_REFUSE(PyExc_IndexError, "index %zd is out of bounds for axis %d with size %lld",
                     start, source, (long long)extent);
}

/* Translates a basic key to a gs_index. `*is_element` tells whether NumPy would give a scalar. */
static bool parse_index(PyObject *key, const gs_form *form, gs_index *index, bool *is_element) {
    PyObject *const *items = PyTuple_Check(key) ? &PyTuple_GET_ITEM(key, 0) : &key;
    const Py_ssize_t count = PyTuple_Check(key) ? PyTuple_GET_SIZE(key) : 1;
    Py_ssize_t used = 0, ellipses = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!check_item(items[i]))
            return false;
        ellipses += items[i] == Py_Ellipsis;
        used += items[i] != Py_Ellipsis && items[i] != Py_None;
    }
    if (ellipses > 1)
        return GS_REFUSE(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
    if (used > form->ndim)
        return GS_REFUSE(PyExc_IndexError,
                         "too many indices: the array is %d-dimensional, but %zd were indexed",
                         form->ndim, used);

    index->ndim = 0;
    *is_element = !ellipses;
    int source = 0;
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        if (items[i] == Py_None) {
            ok = add_axis(index, GS_NEW_AXIS, 1, 1);
        } else if (items[i] == Py_Ellipsis) {
            ok = add_whole_axes(index, form, &source, form->ndim - (int)used);
        } else {
            ok = add_item(index, items[i], source, form->shape[source]);
            source++;
        }
    }
    ok = ok && add_whole_axes(index, form, &source, form->ndim - source);
    *is_element &= !index->ndim;
    return ok;
}

static PyObject *view_by_key(PyObject *self, PyObject *key, bool *is_element) {
    gs_form form;
    gs_index index;
    if (!gs_value_form(self, &form) || !parse_index(key, &form, &index, is_element))
        return NULL;
    return gs_value_index(self, &index);
}

/* Returns self[key] for a basic key. As in NumPy, an element is a scalar that keeps its value when
 * the array changes, and indexing a scalar gives a new array. Those two cases make a copy. */
static PyObject *subscript(PyObject *self, PyObject *key) {
    bool is_element;
    PyObject *result = view_by_key(self, key, &is_element);
    if (!result || is_element == gs_is_scalar(self))
        return result;
    Py_SETREF(result, gs_invoke(gs_build_copy, &(gs_arguments){"copy", 0, {[GS_P_a] = result}}));
    if (result && gs_is_value(result))
        ((gs_value *)result)->is_scalar = is_element;
    else if (result && !is_element) /* The host computed it at once, and gave a scalar. */
        Py_SETREF(result, PyArray_FROM_O(result));
    return result;
}

/* Records the row that was read last, for check_row_swap.
 *
 * NumPy's shuffle treats anything but an ndarray as a list, and runs `x[i], x[j] = x[j], x[i]`.
 * Rows are views, so that loses one of them. */
static void note_row(PyObject *self, PyObject *key, PyObject *row) {
    if (!row || !PyLong_CheckExact(key) || !gs_is_value(row) || gs_is_scalar(row))
        return;
    ((gs_value *)row)->row_of = self;
    ((gs_value *)self)->latest_row = PyLong_AsSsize_t(key) + 1;
}

/* If the row that was read last is being assigned another row of the same array, asks the package
 * to check which code is doing so. */
static bool check_row_swap(PyObject *self, PyObject *key, PyObject *source) {
    const Py_ssize_t latest_row = ((gs_value *)self)->latest_row;
    ((gs_value *)self)->latest_row = 0;
    if (!latest_row || !PyLong_CheckExact(key) || PyLong_AsSsize_t(key) + 1 != latest_row ||
        !gs_is_value(source) || ((gs_value *)source)->row_of != self)
        return true;
    PyObject *none = gs_call_hook(GS_HOOK_refuse_swap_by_compiled_code, "()");
    Py_XDECREF(none);
    return none;
}

static PyObject *get_item(PyObject *self, PyObject *key) {
    if (has_advanced(key))
        return gs_vectorcall_or_replay(gs_hook_function(GS_HOOK_get_item),
                                       (PyObject *[]){self, key}, 2);
    PyObject *result = subscript(self, key);
    note_row(self, key, result);
    return result;
}

/* Returns a new reference to the value to assign. Like NumPy, it converts anything that is not an
 * array to the dtype of the target, and refuses what does not fit. */
static PyObject *as_assigned(PyObject *source, PyObject *target) {
    gs_dtype dtype;
    if (gs_is_value(source) || PyArray_CheckExact(source) || PyLong_Check(source) ||
        PyFloat_CheckExact(source))
        return Py_NewRef(source);
    return gs_out_dtype(target, &dtype)
               ? gs_call_hook(GS_HOOK_as_assigned, "(OO)", source, gs_descr(dtype))
               : NULL;
}

/* Returns whether a view is being assigned to itself, which is how `x[i] += y` ends. */
static bool is_same_view(const gs_value *to, PyObject *source) {
    const gs_value *from = (gs_value *)source;
    return gs_is_value(source) &&
           (to->array ? from->array && gs_views_coincide(to->array, from->array)
                      : from->view && gs_variable_views_coincide(to->view, from->view));
}

static int set_item(PyObject *self, PyObject *key, PyObject *source) {
    if (!source) {
        GS_REFUSE(PyExc_ValueError, "cannot delete array elements");
        return -1;
    }
    if (!gs_check_writeable(self))
        return -1;
    if (has_advanced(key)) {
        PyObject *none = gs_vectorcall_or_replay(gs_hook_function(GS_HOOK_set_item),
                                                 (PyObject *[]){self, key, source}, 3);
        Py_XDECREF(none);
        return none ? 0 : -1;
    }
    bool is_element;
    PyObject *view = view_by_key(self, key, &is_element);
    PyObject *result = view ? as_assigned(source, view) : NULL;
    const bool is_foreign = result && result != source && gs_is_array(result);
    gs_arguments copy = {
        "__setitem__", 0, {[GS_P_a] = is_foreign ? source : result, [GS_P_out] = view}};
    if (result && !is_same_view((gs_value *)view, source))
        Py_SETREF(result,
                  check_row_swap(self, key, source) ? gs_invoke(gs_build_copy, &copy) : NULL);
    Py_XDECREF(view);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static Py_ssize_t length(PyObject *self) {
    gs_form form;
    if (!gs_value_form(self, &form))
        return -1;
    if (!form.ndim) {
        GS_REFUSE(PyExc_TypeError, "len() of unsized object");
        return -1;
    }
    return form.shape[0];
}

PyMappingMethods gs_value_indexing = {length, get_item, set_item};

static PyObject *get_item_at(PyObject *self, Py_ssize_t position) {
    PyObject *key = PyLong_FromSsize_t(position);
    PyObject *result = key ? get_item(self, key) : NULL;
    Py_XDECREF(key);
    return result;
}

/* Values must be sequences too, or pandas would treat them as single numbers for having
 * __float__. */
PySequenceMethods gs_value_sequence = {.sq_length = length, .sq_item = get_item_at};
