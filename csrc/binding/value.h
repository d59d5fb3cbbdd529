/* The C half of Array and of the placeholders that a fused function sees. They share one base type,
 * and so their operators and methods; the package derives a class from it for each. */
#pragma once

#include "binding/trace.h"

typedef struct {
    PyObject_HEAD
    gs_array *array; /* NULL in a placeholder */
    /* x[i] is a snapshot, as NumPy's scalars are. Unlike those it can be assigned to and be an
     * `out`; then, and likewise for its views, the snapshot is copied back to its origin in x. */
    gs_array *snapshot, *origin;
    bool is_element; /* or a view of one: += makes a new value */

    /* Of a placeholder. */
    PyObject *trace;
    PyObject *meaning; /* its unit and labels, for gridstride._meaning; or NULL */
    gs_node *node;     /* valid while the trace is open */
    bool is_argument;  /* of the fused function, or a view of one */
    bool has_views;    /* or is one */
} gs_value;

extern PyTypeObject *gs_value_type, *gs_array_class;
bool gs_add_value_type(PyObject *module);

extern PyNumberMethods gs_value_operators;
extern PyMappingMethods gs_value_indexing;
extern PyMethodDef gs_value_reductions[];
PyObject *gs_value_compare(PyObject *self, PyObject *other, int relation);

GS_INLINE bool gs_is_value(PyObject *object) {
    return Py_IS_TYPE(object, gs_array_class) || PyObject_TypeCheck(object, gs_value_type);
}
GS_INLINE bool gs_is_placeholder(PyObject *object) {
    return gs_is_value(object) && !((gs_value *)object)->array;
}

/* Whether the operand is nothing but numbers, and needs no look from the package. */
GS_INLINE bool gs_is_plain(PyObject *object) {
    return gs_is_value(object) ? !((gs_value *)object)->meaning
                               : PyArray_CheckExact(object) || PyArray_IsAnyScalar(object);
}

/* These take over the reference to the gs_array, even on failure. */
PyObject *gs_wrap_array(gs_array *array);
PyObject *gs_wrap_view(PyObject *base, gs_array *view);
PyObject *gs_wrap_node(PyObject *trace, gs_node *node);

/* Gives a placeholder its meaning, from a new reference that may be None, or NULL for a failure. */
bool gs_value_mean(gs_value *value, PyObject *meaning);

/* A converter for "O&", of an Array to its borrowed gs_array. */
int gs_parse_array(PyObject *object, void *array);

typedef struct {
    gs_dtype dtype;
    int ndim;
    const int64_t *shape;
    int64_t size;
} gs_form;

/* Of an ndarray too. Fails for a placeholder that has outlived its call. */
bool gs_value_form(PyObject *value, gs_form *form);
PyObject *gs_value_index(PyObject *value, const gs_index *index);

PyObject *gs_register_classes(PyObject *module, PyObject *args);
