/* The C half of Array and of the placeholders that a fused function sees. They share one base type,
 * and so their operators and methods. The package derives two classes from it: Array, and
 * Placeholder for what stands for an ndarray. An Array is a placeholder too until its fused call
 * ends. */
#pragma once

#include "binding/python.h"
#include "trace/variable.h"

typedef struct {
    PyObject_HEAD
    gs_array *array; /* NULL in a placeholder */
    /* Whether NumPy would have a scalar here. It is then immutable and hashable. */
    bool is_scalar;
    /* If it is a copy that stands for a view across shards, or a view of such a copy: the Mirror
     * that keeps it up to date. Otherwise NULL. */
    PyObject *mirror;
    /* For telling when compiled code swaps two rows: see indexing.c. `row_of` is only compared. */
    const void *row_of;
    Py_ssize_t latest_row;

    /* Of a placeholder. */
    gs_variable_view *view; /* NULL if it has outlived its call */
    gs_list in_tracer;
    PyObject *metadata; /* its unit and labels, for gridstride._meaning; or NULL */
    gs_node *node;      /* while a builder runs */
    bool is_argument;
    bool is_wanted; /* while its call ends */
} gs_value;

extern PyTypeObject *gs_value_type, *gs_array_class, *gs_placeholder_class;
bool gs_add_value_type(PyObject *module);

extern PyNumberMethods gs_value_operators;
extern PyMappingMethods gs_value_indexing;
extern PySequenceMethods gs_value_sequence;
extern PyMethodDef gs_value_reductions[];
PyObject *gs_value_compare(PyObject *self, PyObject *other, int relation);

GS_INLINE bool gs_is_value(PyObject *object) {
    return Py_IS_TYPE(object, gs_array_class) || PyObject_TypeCheck(object, gs_value_type);
}
GS_INLINE bool gs_is_placeholder(PyObject *object) {
    return gs_is_value(object) && !((gs_value *)object)->array;
}
GS_INLINE bool gs_is_array(PyObject *object) {
    return gs_is_value(object) && !Py_IS_TYPE(object, gs_placeholder_class);
}

GS_INLINE bool gs_is_scalar(PyObject *object) {
    return gs_is_value(object) && ((gs_value *)object)->is_scalar;
}

/* Whether it stands for a store, or a view of one, outside any trace. */
GS_INLINE bool gs_is_store(PyObject *object) {
    const gs_array *array = gs_is_value(object) ? ((gs_value *)object)->array : NULL;
    return array && gs_array_store(array);
}

/* Whether the operand is nothing but numbers, and needs no look from the package. */
GS_INLINE bool gs_is_plain(PyObject *object) {
    return gs_is_value(object) ? !((gs_value *)object)->metadata
                               : PyArray_CheckExact(object) || PyArray_IsAnyScalar(object);
}

/* These take over the reference, even on failure. A view may be NULL for want of memory. */
PyObject *gs_wrap_array(gs_array *array);
PyObject *gs_wrap_memory(gs_array *array, bool is_host); /* of a variable, for one call */
PyObject *gs_wrap_variable_view(gs_variable_view *view);

/* Passes on a new view of `base`, or NULL, having given it what it inherits. */
PyObject *gs_as_view_of(PyObject *base, PyObject *view);

/* Before an operand is read: if it has a mirror, brings that up to date. Takes any object. */
bool gs_refresh(PyObject *operand);

/* Ends its life as a placeholder. It is then an Array on that array; or with NULL, of no more use.
 */
void gs_value_settle(gs_value *value, gs_array *array);

/* Gives a placeholder its metadata, from a new reference that may be None, or NULL for a failure.
 */
bool gs_value_set_metadata(gs_value *value, PyObject *metadata);

/* A converter for "O&", of an Array to its borrowed gs_array. */
int gs_parse_array(PyObject *object, void *array);

typedef struct {
    gs_dtype dtype;
    int ndim;
    const int64_t *shape;
    int64_t size;
} gs_form;

/* Of an ndarray too. These fail for a placeholder that has outlived its call. */
bool gs_value_form(PyObject *value, gs_form *form);
bool gs_check_writeable(PyObject *out);

PyObject *gs_value_index(PyObject *value, const gs_index *index);

PyObject *gs_register_classes(PyObject *module, PyObject *args);
