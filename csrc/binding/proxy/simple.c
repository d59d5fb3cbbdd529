/* Recognises simple calls. Whatever is in doubt is not simple. */
#include "binding/proxy/simple.h"

#include "binding/proxy/operation.h"
#include "binding/proxy/reach.h"

enum { MAX_NESTING = 3, SEARCH_BUDGET = 300 };

/* Returns whether the function gets `x` as it is. That holds for a container if even the outer
 * product of two arrays in it would be small. */
static bool is_passed_as_it_is(PyObject *x, int64_t min_size, int depth) {
    if (PyArray_CheckExact(x)) {
        const double size = (double)gs_ndarray_size(x);
        return size * size < (double)min_size;
    }
    if ((PyTuple_Check(x) || PyList_CheckExact(x)) && depth < MAX_NESTING) {
        for (Py_ssize_t i = 0; i < Py_SIZE(x); i++)
            if (!is_passed_as_it_is(PySequence_Fast_GET_ITEM(x, i), min_size, depth + 1))
                return false;
        return true;
    }
    if (PyDict_CheckExact(x) && depth < MAX_NESTING) {
        PyObject *value;
        for (Py_ssize_t at = 0; PyDict_Next(x, &at, NULL, &value);)
            if (!is_passed_as_it_is(value, min_size, depth + 1))
                return false;
        return true;
    }
    const PyMappingMethods *mapping = Py_TYPE(x)->tp_as_mapping;
    return !mapping || !mapping->mp_subscript || gs_is_atom(x);
}

static bool is_plain_array(PyObject *x) {
    const gs_value *value = (gs_value *)x;
    return gs_is_array(x) && value->array && !value->is_scalar && !value->mirror;
}

/* Returns the ndarray that owns the memory, or NULL if that is another kind of object. */
static PyObject *owner_of(PyObject *ndarray) {
    while (PyArray_BASE((PyArrayObject *)ndarray)) {
        ndarray = PyArray_BASE((PyArrayObject *)ndarray);
        if (!PyArray_Check(ndarray))
            return NULL;
    }
    return ndarray;
}

/* Returns whether the object is no ndarray, or has another owner than each of the arguments. */
static bool is_apart(PyObject *x, PyObject *const *arguments, Py_ssize_t count) {
    if (!PyArray_Check(x))
        return true;
    const PyObject *owner = owner_of(x);
    for (Py_ssize_t i = 0; owner && i < count; i++)
        if (PyArray_CheckExact(arguments[i]) && owner_of(arguments[i]) == owner)
            return false;
    return owner;
}

static bool are_unshared(const gs_fused *fused, PyObject *const *arguments, Py_ssize_t count,
                         bool *answer) {
    PyObject *roots[GS_MAX_SIMPLE_ARGUMENTS + 1] = {fused->function};
    Py_ssize_t others = 1;
    *answer = true;
    for (Py_ssize_t i = 0; i < count; i++) {
        *answer &= is_apart(arguments[i], arguments, i);
        if (!PyArray_CheckExact(arguments[i]))
            roots[others++] = arguments[i];
    }
    PyObject *found = gs_reach(roots, others, fused->package, SEARCH_BUDGET);
    *answer &= found && found != Py_None;
    for (Py_ssize_t i = 0; *answer && i < PyList_GET_SIZE(found); i++)
        *answer = is_apart(PyList_GET_ITEM(found, i), arguments, count);
    Py_XDECREF(found);
    return found;
}

bool gs_is_simple_call(const gs_fused *fused, PyObject *const *arguments, Py_ssize_t count,
                       int64_t min_size, bool is_nested, bool *is_simple) {
    bool has_large = false;
    *is_simple = false;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *x = arguments[i];
        if (is_nested && (gs_is_proxy(x) || gs_is_array(x)))
            continue;
        if (!PyArray_CheckExact(x) && !is_plain_array(x)) {
            if (!is_passed_as_it_is(x, min_size, 0))
                return true;
            continue;
        }
        for (Py_ssize_t j = 0; j < i; j++)
            if (arguments[j] == x) /* Both must get the same stand-in. */
                return true;
        has_large |= PyArray_CheckExact(x) && gs_ndarray_size(x) >= min_size;
    }
    *is_simple = !has_large;
    return !has_large || is_nested || are_unshared(fused, arguments, count, is_simple);
}
