/* Defines the two types of proxies. A scalar's is hashable, and is no sequence and no buffer. */
#include "binding/proxy/slots.h"

static void dealloc(PyObject *self) {
    if (((gs_proxy *)self)->weak_references)
        PyObject_ClearWeakRefs(self);
    gs_proxy_clear((gs_proxy *)self);
    PyObject_Free(self);
}

static PyObject *repr(PyObject *self) {
    const gs_proxy *p = (gs_proxy *)self;
    if (!p->real && !p->value)
        return PyUnicode_FromString("<" GS_NEVER_COMPUTED ">");
    return gs_apply_to_real(GS_OPERATOR_repr, self);
}

static PyObject *str(PyObject *self) { return gs_apply_to_real(GS_OPERATOR_str, self); }

static Py_hash_t hash(PyObject *self) {
    PyObject *real = gs_lend((gs_proxy *)self);
    return real ? PyObject_Hash(real) : -1;
}

/* clang-format off */
#define SHARED_SLOTS \
    .tp_basicsize = sizeof(gs_proxy), \
    .tp_flags = Py_TPFLAGS_DEFAULT, \
    .tp_dealloc = dealloc, \
    .tp_repr = repr, \
    .tp_str = str, \
    .tp_getattro = gs_proxy_get_attribute, \
    .tp_setattro = gs_proxy_set_attribute, \
    .tp_richcompare = gs_proxy_compare, \
    .tp_weaklistoffset = offsetof(gs_proxy, weak_references), \
    .tp_methods = gs_proxy_methods, \
    .tp_getset = gs_proxy_getters

static PyTypeObject array_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.ArrayProxy",
    SHARED_SLOTS,
    .tp_as_number = &gs_array_proxy_numbers,
    .tp_as_mapping = &gs_array_proxy_mapping,
    .tp_as_sequence = &gs_array_proxy_sequence,
    .tp_as_buffer = &gs_array_proxy_buffer,
    .tp_iter = gs_proxy_iterate,
    .tp_hash = PyObject_HashNotImplemented,
};

static PyTypeObject scalar_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.ScalarProxy",
    SHARED_SLOTS,
    .tp_as_number = &gs_scalar_proxy_numbers,
    .tp_as_mapping = &gs_scalar_proxy_mapping,
    .tp_hash = hash,
};
/* clang-format on */

bool gs_add_proxy_types(PyObject *module) {
    gs_array_proxy_type = &array_type;
    gs_scalar_proxy_type = &scalar_type;
    return gs_init_operators() && gs_init_attributes() &&
           PyModule_AddType(module, &array_type) == 0 &&
           PyModule_AddType(module, &scalar_type) == 0;
}
