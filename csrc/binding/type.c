/* Defines the Python type Value, the base of Array and of placeholders. value.h describes it. */
#include "binding/value.h"

static void dealloc(PyObject *self) {
    gs_value *value = (gs_value *)self;
    if (value->view)
        gs_value_settle(value, NULL);
    gs_array_release(value->array);
    Py_XDECREF(value->mirror);
    Py_XDECREF(value->base);
    Py_TYPE(self)->tp_free(self);
}

/* Hashes a scalar as its number. NaN equals nothing, so it is hashed by identity. */
static Py_hash_t hash(PyObject *self) {
    if (!gs_is_scalar(self))
        return PyObject_HashNotImplemented(self);
    PyObject *number = PyObject_CallMethod(self, "item", NULL);
    PyObject *is_ordinary = number ? PyObject_RichCompare(number, number, Py_EQ) : NULL;
    Py_hash_t result = -1;
    if (is_ordinary)
        result = is_ordinary == Py_True ? PyObject_Hash(number) : PyBaseObject_Type.tp_hash(self);
    Py_XDECREF(is_ordinary);
    Py_XDECREF(number);
    return result;
}

#define DEFINE_GETTER(name, result)                              \
    static PyObject *get_##name(PyObject *self, void *closure) { \
        gs_form form;                                            \
        return gs_value_form(self, &form) ? (result) : NULL;     \
    }
DEFINE_GETTER(shape, gs_integers_tuple(form.shape, form.ndim))
DEFINE_GETTER(dtype, Py_NewRef(gs_descr(form.dtype)))
DEFINE_GETTER(ndim, PyLong_FromLong(form.ndim))
DEFINE_GETTER(size, PyLong_FromLongLong(form.size))
DEFINE_GETTER(nbytes, PyLong_FromLongLong(form.size *gs_dtype_size(form.dtype)))
DEFINE_GETTER(is_scalar, PyBool_FromLong(gs_is_scalar(self)))

static PyObject *get_is_array(PyObject *self, void *closure) {
    return PyBool_FromLong(gs_is_array(self));
}

static PyObject *get_is_store(PyObject *self, void *closure) {
    return PyBool_FromLong(gs_is_store(self));
}

static PyObject *get_base(PyObject *self, void *closure) {
    PyObject *base = ((gs_value *)self)->base;
    return Py_NewRef(base ? base : Py_None);
}

static PyGetSetDef getters[] = {
    {"shape", get_shape, NULL, "The length of each axis.", NULL},
    {"dtype", get_dtype, NULL, "The NumPy dtype of the elements.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"nbytes", get_nbytes, NULL, "The bytes in all elements.", NULL},
    {"_base", get_base, NULL, NULL, NULL},
    {"_is_scalar", get_is_scalar, NULL, NULL, NULL},
    {"_is_array", get_is_array, NULL, NULL, NULL},
    {"_is_store", get_is_store, NULL, NULL, NULL},
    {NULL},
};

/* clang-format off */
static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Value",
    .tp_basicsize = sizeof(gs_value),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = dealloc,
    .tp_as_number = &gs_value_operators,
    .tp_as_mapping = &gs_value_indexing,
    .tp_as_sequence = &gs_value_sequence,
    .tp_richcompare = gs_value_compare,
    .tp_hash = hash,
    .tp_getset = getters,
};
/* clang-format on */

bool gs_add_value_type(PyObject *module) {
    gs_value_type = &type;
    return PyModule_AddType(module, &type) == 0;
}
