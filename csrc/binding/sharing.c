/* Tells the package whether arrays share memory, and supports mirrors: the copies that stand in for
 * views across shards. */
#include "array/views.h"
#include "binding/compute.h"
#include "binding/tracer/tracer.h"
#include "binding/value.h"

/* Converts an ndarray, Array or store to a new reference to its gs_array. This is a converter for
 * "O&". */
static int parse_memory(PyObject *object, void *result) {
    gs_array **array = result;
    if (!object) { /* Python is cleaning up, because a later argument failed. */
        gs_array_release(*array);
        return true;
    }
    if (!PyArray_Check(object) && !gs_parse_array(object, array))
        return false;
    *array = gs_memory_of(object);
    return *array ? Py_CLEANUP_SUPPORTED : false;
}

static PyObject *compare(PyObject *args, bool (*relation)(const gs_array *, const gs_array *)) {
    gs_array *a, *b;
    if (!PyArg_ParseTuple(args, "O&O&", parse_memory, &a, parse_memory, &b))
        return NULL;
    const bool holds = relation(a, b);
    gs_array_release(a);
    gs_array_release(b);
    return PyBool_FromLong(holds);
}

/* may_overlap(a, b)
 * Returns False only if they certainly share no element, in memory or in a file. */
static PyObject *may_overlap(PyObject *module, PyObject *args) {
    return compare(args, gs_views_may_overlap);
}

/* coincide(a, b)
 * Returns whether each element of one occupies the same bytes as that element of the other. */
static PyObject *coincide(PyObject *module, PyObject *args) {
    return compare(args, gs_views_coincide);
}

/* write_count(x)
 * Returns a number that rises whenever the Array's memory is written. It first makes any writes
 * that a fused function has put off. */
static PyObject *write_count(PyObject *module, PyObject *object) {
    gs_array *array;
    gs_tracer *t = gs_current_tracer();
    if (!gs_parse_array(object, &array) || (t && !gs_tracer_enter(t)))
        return NULL;
    const bool ok = !t || gs_tracer_reach(t, array, false);
    if (t)
        gs_tracer_leave(t);
    int64_t writes = 0;
    for (int s = 0; s < array->shards; s++)
        writes += array->shard[s].buffer ? array->shard[s].buffer->writes : 0;
    return ok ? PyLong_FromLongLong(writes) : NULL;
}

/* with_mirror(x, mirror)
 * Returns a read-only view of an Array, which calls mirror.refresh() before it is read. */
static PyObject *with_mirror(PyObject *module, PyObject *args) {
    gs_array *array, *view;
    PyObject *mirror;
    gs_index all;
    if (!PyArg_ParseTuple(args, "O&O", gs_parse_array, &array, &mirror))
        return NULL;
    gs_index_identity(&all, array->ndim, array->shape);
    if (!gs_succeeded(gs_view_index(&view, array, &all)))
        return NULL;
    view->is_read_only = true;
    PyObject *result = gs_wrap_array(view);
    if (result)
        ((gs_value *)result)->mirror = Py_NewRef(mirror);
    return result;
}

/* mirror_of(x)
 * Returns the object's mirror, or None. */
static PyObject *mirror_of(PyObject *module, PyObject *x) {
    PyObject *mirror = gs_is_value(x) ? ((gs_value *)x)->mirror : NULL;
    return Py_NewRef(mirror ? mirror : Py_None);
}

/* check_writeable(x)
 * Raises the error that writing to this ndarray or Value would raise, if any. */
static PyObject *check_writeable(PyObject *module, PyObject *x) {
    if (!gs_is_value(x) && !PyArray_Check(x))
        return PyErr_Format(PyExc_TypeError, "expected an array, not %s", Py_TYPE(x)->tp_name);
    return gs_check_writeable(x) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef gs_sharing_functions[] = {
    {"may_overlap", may_overlap, METH_VARARGS, NULL},
    {"coincide", coincide, METH_VARARGS, NULL},
    {"write_count", write_count, METH_O, NULL},
    {"with_mirror", with_mirror, METH_VARARGS, NULL},
    {"mirror_of", mirror_of, METH_O, NULL},
    {"check_writeable", check_writeable, METH_O, NULL},
    {NULL},
};
