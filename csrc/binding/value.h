/* Value is the base type of whatever the engine computes on. The package derives three classes from
 * it: Array; Placeholder, which stands for an ndarray in a fused function; and StoreView, which
 * stands for an array in a file. An Array that a fused function makes is also a placeholder, until
 * that call ends. */
#pragma once

#include "binding/python.h"
#include "trace/variable.h"

typedef struct {
    PyObject_HEAD
    gs_array *array; /* NULL in a placeholder */
    /* Whether NumPy would have a scalar here. If so, the value is immutable and hashable. */
    bool is_scalar;
    /* A view that shards cannot express is a copy instead. That copy and its views point to the
     * Mirror (_array/mirror.py) that keeps it up to date. In other values this is NULL. */
    PyObject *mirror;
    /* In a view of an Array, the Array that is no view. It serves only as the attribute `base`. */
    PyObject *base;
    /* indexing.c uses these to notice compiled code swapping two rows. `row_of` is only compared,
     * never followed. */
    const void *row_of;
    Py_ssize_t latest_row;

    /* Only placeholders use the remaining fields. */
    gs_variable_view *view; /* NULL once the placeholder has outlived its call */
    gs_list in_tracer;
    gs_node *node; /* valid only while a builder runs */
    bool is_argument;
    bool is_wanted; /* used only while its call ends */
} gs_value;

extern PyTypeObject *gs_value_type, *gs_array_class, *gs_placeholder_class, *gs_store_class;
/* The base of the package's classes for masked arrays and stores in a fused function. */
extern PyTypeObject *gs_stand_in_class;

#define GS_NEVER_COMPUTED \
    "this value was never computed: its fused call failed, or was only explained"

bool gs_add_value_type(PyObject *module);

extern PyNumberMethods gs_value_operators;
extern PyMappingMethods gs_value_indexing;
extern PySequenceMethods gs_value_sequence;
PyObject *gs_value_compare(PyObject *self, PyObject *other, int relation);

GS_INLINE bool gs_is_value(PyObject *object) {
    return Py_IS_TYPE(object, gs_array_class) || Py_IS_TYPE(object, gs_placeholder_class) ||
           Py_IS_TYPE(object, gs_store_class);
}
GS_INLINE bool gs_is_placeholder(PyObject *object) {
    return gs_is_value(object) && !((gs_value *)object)->array;
}
/* Only the exact types count. np.float64 is a subclass of float, and has a dtype of its own. */
GS_INLINE bool gs_is_python_number(PyObject *object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyComplex_CheckExact(object);
}
GS_INLINE bool gs_is_array(PyObject *object) { return Py_IS_TYPE(object, gs_array_class); }

GS_INLINE bool gs_is_scalar(PyObject *object) {
    return gs_is_value(object) && ((gs_value *)object)->is_scalar;
}

/* Returns whether the object stands for a store, or a view of one, outside any trace. */
GS_INLINE bool gs_is_store(PyObject *object) {
    const gs_array *array = gs_is_value(object) ? ((gs_value *)object)->array : NULL;
    return array && gs_array_store(array);
}

/* Returns whether the operand holds only numbers, so that the package need not inspect it. */
GS_INLINE bool gs_is_plain(PyObject *object) {
    return gs_is_value(object) || gs_is_python_number(object) || PyArray_CheckExact(object) ||
           PyArray_IsAnyScalar(object);
}

/* These return a new Value. They take over the caller's reference, even on failure. gs_wrap_memory
 * wraps a variable's memory for the length of one call. A NULL `view` raises MemoryError. */
PyObject *gs_wrap_array(gs_array *array);
PyObject *gs_wrap_memory(gs_array *array, bool is_host);
PyObject *gs_wrap_variable_view(gs_variable_view *view);

/* Gives a new view the scalar flag, mirror and base that it inherits from `base`, and returns
 * it. `view` may be NULL. */
PyObject *gs_as_view_of(PyObject *base, PyObject *view);

/* Brings the operand's mirror up to date, if it has one. Call this before reading an operand, which
 * may be any object. */
bool gs_refresh(PyObject *operand);

/* Ends the value's life as a placeholder. It becomes an Array that owns the reference to `array`.
 * If `array` is NULL, the value can no longer be used. */
void gs_value_settle(gs_value *value, gs_array *array);

/* Converts an Array to a borrowed pointer to its gs_array. This is a converter for "O&". */
int gs_parse_array(PyObject *object, void *array);

typedef struct {
    gs_dtype dtype;
    int ndim;
    const int64_t *shape;
    int64_t size;
} gs_form;

/* These accept a Value or an ndarray. They fail for a placeholder that has outlived its call. */
bool gs_value_form(PyObject *value, gs_form *form);
bool gs_check_writeable(PyObject *out);

/* Returns the view of a Value that the index selects. */
PyObject *gs_value_index(PyObject *value, const gs_index *index);

PyObject *gs_register_classes(PyObject *module, PyObject *args);
