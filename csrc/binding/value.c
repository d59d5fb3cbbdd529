/* Makes Values for arrays and for views of variables, and reads their shapes and flags. */
#include "binding/value.h"

#include "array/views.h"
#include "binding/holding.h"

PyTypeObject *gs_value_type, *gs_array_class, *gs_placeholder_class, *gs_store_class,
    *gs_stand_in_class;

/* register_classes(array, placeholder, store, stand_in)
 * Tells the engine the package's classes Array, Placeholder, StoreView and StandIn. */
PyObject *gs_register_classes(PyObject *module, PyObject *args) {
    PyTypeObject *classes[3], *stand_in;
    if (!PyArg_ParseTuple(args, "O!O!O!O!", &PyType_Type, &classes[0], &PyType_Type, &classes[1],
                          &PyType_Type, &classes[2], &PyType_Type, &stand_in))
        return NULL;
    for (int i = 0; i < GS_COUNT_OF(classes); i++)
        if (!PyType_IsSubtype(classes[i], gs_value_type))
            return PyErr_Format(PyExc_TypeError, "each class must derive from Value");
    gs_array_class = (PyTypeObject *)Py_NewRef(classes[0]);
    gs_placeholder_class = (PyTypeObject *)Py_NewRef(classes[1]);
    gs_store_class = (PyTypeObject *)Py_NewRef(classes[2]);
    gs_stand_in_class = (PyTypeObject *)Py_NewRef(stand_in);
    Py_RETURN_NONE;
}

static gs_value *new_value(bool is_host, bool is_store) {
    PyTypeObject *type = gs_array_class;
    if (is_host)
        type = is_store ? gs_store_class : gs_placeholder_class;
    return (gs_value *)type->tp_alloc(type, 0);
}

PyObject *gs_wrap_memory(gs_array *array, bool is_host) {
    gs_value *value = new_value(is_host, is_host && gs_array_store(array));
    if (value)
        value->array = array;
    else
        gs_array_release(array);
    return (PyObject *)value;
}

PyObject *gs_wrap_array(gs_array *array) { return gs_wrap_memory(array, gs_array_store(array)); }

PyObject *gs_wrap_variable_view(gs_variable_view *view) {
    gs_value *value =
        view ? new_value(view->variable->is_host, false) : (gs_value *)PyErr_NoMemory();
    if (value) {
        value->view = view;
        gs_list_append(&view->variable->trace->placeholders, &value->in_tracer);
    } else {
        gs_variable_view_release(view);
    }
    return (PyObject *)value;
}

PyObject *gs_as_view_of(PyObject *base, PyObject *view) {
    const gs_value *from = (gs_value *)base;
    gs_value *value = (gs_value *)view;
    if (view) {
        const int ndim = value->array ? value->array->ndim : value->view->ndim;
        value->is_scalar = from->is_scalar && !ndim;
        value->mirror = Py_XNewRef(from->mirror);
        if (from->array)
            value->base = Py_NewRef(from->base ? from->base : base);
    }
    return view;
}

bool gs_refresh(PyObject *operand) {
    PyObject *mirror = gs_is_value(operand) ? ((gs_value *)operand)->mirror : NULL;
    if (!mirror)
        return true;
    PyObject *none = PyObject_CallMethod(mirror, "refresh", NULL);
    Py_XDECREF(none);
    return none;
}

PyObject *gs_value_index(PyObject *self, const gs_index *index) {
    const gs_value *value = (gs_value *)self;
    if (value->view)
        return gs_as_view_of(self,
                             gs_wrap_variable_view(gs_variable_view_index(value->view, index)));
    gs_array *view;
    return gs_succeeded(gs_view_index(&view, value->array, index))
               ? gs_as_view_of(self, gs_wrap_array(view))
               : NULL;
}

void gs_value_settle(gs_value *value, gs_array *array) {
    gs_variable_view *view = value->view;
    value->view = NULL;
    value->array = array;
    gs_list_remove(&value->in_tracer);
    gs_variable_view_release(view);
}

int gs_parse_array(PyObject *object, void *array) {
    *(gs_array **)array = gs_is_value(object) ? ((gs_value *)object)->array : NULL;
    return *(gs_array **)array || GS_REFUSE(PyExc_TypeError, "expected a gridstride.Array, not %s",
                                            Py_TYPE(object)->tp_name);
}

bool gs_value_form(PyObject *object, gs_form *form) {
    if (!gs_is_value(object)) {
        PyArrayObject *a = (PyArrayObject *)object;
        *form = (gs_form){0, PyArray_NDIM(a), PyArray_DIMS(a), PyArray_SIZE(a)};
        return gs_dtype_from_descr(PyArray_DESCR(a), &form->dtype);
    }
    const gs_value *value = (gs_value *)object;
    const gs_array *array = value->array;
    const gs_variable_view *view = value->view;
    if (array)
        *form = (gs_form){array->dtype, array->ndim, array->shape, array->size};
    else if (view)
        *form = (gs_form){view->dtype, view->ndim, view->shape, view->size};
    return array || view || GS_REFUSE(PyExc_TypeError, GS_NEVER_COMPUTED);
}

bool gs_check_writeable(PyObject *out) {
    gs_form form;
    if (!gs_is_value(out))
        return gs_is_writeable(out) ||
               PyArray_FailUnlessWriteable((PyArrayObject *)out, "out") == 0;
    const gs_value *value = (gs_value *)out;
    if (value->is_scalar)
        return GS_REFUSE(PyExc_TypeError,
                         "a scalar cannot be written to, as in NumPy: use x[i, ...] for a view of "
                         "one element, or gs.zeros(()) for a number that can change");
    if (value->mirror)
        return GS_REFUSE(PyExc_ValueError,
                         "this Array is read-only: in NumPy it would be a view, but its elements "
                         "had to be copied between shards. Write to the Array that it was made "
                         "from, or call .copy() for one of its own");
    if (!gs_value_form(out, &form))
        return false;
    const bool is_read_only =
        value->array ? value->array->is_read_only : gs_variable_view_is_read_only(value->view);
    return !is_read_only || GS_REFUSE(PyExc_ValueError, "out is read-only");
}
