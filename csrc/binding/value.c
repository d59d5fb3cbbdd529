#include "binding/value.h"

PyTypeObject *gs_array_class;
static PyTypeObject *placeholder_class;

PyObject *gs_register_classes(PyObject *module, PyObject *args) {
    (void)module;
    PyTypeObject *array, *placeholder;
    if (!PyArg_ParseTuple(args, "O!O!", &PyType_Type, &array, &PyType_Type, &placeholder))
        return NULL;
    if (!PyType_IsSubtype(array, &gs_value_type) || !PyType_IsSubtype(placeholder, &gs_value_type))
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

static void dealloc(PyObject *self) {
    gs_value *value = (gs_value *)self;
    gs_array_release(value->array);
    gs_array_release(value->snapshot);
    gs_array_release(value->origin);
    Py_XDECREF(value->trace);
    Py_XDECREF(value->meaning);
    Py_TYPE(self)->tp_free(self);
}

#define DEFINE_GETTER(name, result)                              \
    static PyObject *get_##name(PyObject *self, void *closure) { \
        (void)closure;                                           \
        gs_form form;                                            \
        return gs_value_form(self, &form) ? (result) : NULL;     \
    }
DEFINE_GETTER(shape, gs_integers_tuple(form.shape, form.ndim))
DEFINE_GETTER(dtype, Py_NewRef(gs_descr(form.dtype)))
DEFINE_GETTER(ndim, PyLong_FromLong(form.ndim))
DEFINE_GETTER(size, PyLong_FromLongLong(form.size))
DEFINE_GETTER(nbytes, PyLong_FromLongLong(form.size *gs_dtype_size(form.dtype)))

static PyGetSetDef getters[] = {
    {"shape", get_shape, NULL, "The length of each axis.", NULL},
    {"dtype", get_dtype, NULL, "The NumPy dtype of the elements.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"nbytes", get_nbytes, NULL, "The bytes in all elements.", NULL},
    {NULL},
};

/* clang-format off */
PyTypeObject gs_value_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core._Value",
    .tp_basicsize = sizeof(gs_value),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = dealloc,
    .tp_as_number = &gs_value_operators,
    .tp_as_mapping = &gs_value_indexing,
    .tp_richcompare = gs_value_compare,
    .tp_hash = PyObject_HashNotImplemented,
    .tp_methods = gs_value_reductions,
    .tp_getset = getters,
};
/* clang-format on */
