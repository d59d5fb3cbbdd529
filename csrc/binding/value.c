#include "binding/value.h"

PyTypeObject *gs_value_type, *gs_array_class;
static PyTypeObject *placeholder_class;

PyObject *gs_register_classes(PyObject *module, PyObject *args) {
    PyTypeObject *array, *placeholder;
    if (!PyArg_ParseTuple(args, "O!O!", &PyType_Type, &array, &PyType_Type, &placeholder))
        return NULL;
    if (!PyType_IsSubtype(array, gs_value_type) || !PyType_IsSubtype(placeholder, gs_value_type))
        return PyErr_Format(PyExc_TypeError, "both classes must derive from _Value");
    gs_array_class = (PyTypeObject *)Py_NewRef(array);
    placeholder_class = (PyTypeObject *)Py_NewRef(placeholder);
    Py_RETURN_NONE;
}

PyObject *gs_wrap_array(gs_array *array) {
    gs_value *value = (gs_value *)gs_array_class->tp_alloc(gs_array_class, 0);
    if (value)
        value->array = array;
    else
        gs_array_release(array);
    return (PyObject *)value;
}

PyObject *gs_wrap_view(PyObject *base, gs_array *view) {
    const gs_value *from = (gs_value *)base;
    gs_value *value = (gs_value *)gs_wrap_array(view);
    if (value && from->origin) {
        value->is_element = true;
        value->snapshot = gs_array_retain(from->snapshot);
        value->origin = gs_array_retain(from->origin);
    }
    return (PyObject *)value;
}

PyObject *gs_wrap_node(PyObject *trace, gs_node *node) {
    gs_value *value = node ? (gs_value *)placeholder_class->tp_alloc(placeholder_class, 0) : NULL;
    if (value) {
        value->trace = Py_NewRef(trace);
        value->node = node;
    }
    return (PyObject *)value;
}

bool gs_value_mean(gs_value *value, PyObject *meaning) {
    if (!meaning)
        return false;
    Py_XSETREF(value->meaning, meaning == Py_None ? NULL : Py_NewRef(meaning));
    Py_DECREF(meaning);
    return true;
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
    if (array)
        *form = (gs_form){array->dtype, array->ndim, array->shape, array->size};
    else if (gs_trace_expression(value->trace))
        *form = (gs_form){gs_node_dtype(value->node), value->node->key.ndim, value->node->shape,
                          value->node->size};
    else
        return false;
    return true;
}
