/* Captures ndarrays, and gives them back when a statement ends. statement.h explains why. */
#include "binding/tracer/statement.h"

#include "binding/holding.h"
#include "binding/value.h"
#include "graph/carry.h"

enum { SMALL_BYTES = 256 << 10 };

_Thread_local int gs_statement_depth;

bool gs_is_small_ndarray(PyObject *ndarray) {
    return PyArray_NBYTES((PyArrayObject *)ndarray) <= SMALL_BYTES;
}

static gs_array *held_copy(PyObject *ndarray, NPY_ORDER order) {
    PyObject *copy = PyArray_NewCopy((PyArrayObject *)ndarray, order);
    gs_array *array = copy ? gs_hold_ndarray(copy) : NULL;
    Py_XDECREF(copy);
    return array;
}

/* Returns an earlier captured copy with the same bytes, which may have been uploaded already, or
 * else `copy`. It takes over the reference to `copy`, and returns a new reference. */
static gs_array *same_as_before(const gs_trace *trace, gs_array *copy) {
    for (int i = 0; copy && i < GS_CAPTURED_KEPT; i++) {
        gs_array *old = trace->captured[i] ? trace->captured[i]->home : NULL;
        if (old && old->dtype == copy->dtype && old->is_swapped == copy->is_swapped &&
            old->ndim == copy->ndim && PyArray_CompareLists(old->shape, copy->shape, old->ndim) &&
            PyArray_CompareLists(old->shard->stride, copy->shard->stride, old->ndim) &&
            !memcmp(old->shard->data, copy->shard->data, gs_array_bytes(old))) {
            gs_array_release(copy);
            return gs_array_retain(old);
        }
    }
    return copy;
}

PyObject *gs_tracer_capture(gs_tracer *t, PyObject *ndarray) {
    gs_array *array = NULL;
    if (gs_is_small_ndarray(ndarray))
        array = same_as_before(&t->trace, held_copy(ndarray, NPY_KEEPORDER));
    else if (!t->borrowed || PyList_Append(t->borrowed, ndarray) == 0)
        array = gs_hold_ndarray(ndarray);
    gs_variable_view *view;
    const bool ok = array && gs_succeeded(gs_trace_capture(&t->trace, array, &view));
    gs_array_release(array);
    return ok ? gs_wrap_variable_view(view) : NULL;
}

/* Returns whether some pending value that reads the array is far larger, as an outer product is. */
static bool has_bulky_reader(gs_trace *trace, const gs_array *array) {
    if (gs_graph_mark_readers(trace->graph, array, false) != GS_OK)
        return false;
    GS_FOR_EACH (gs_variable, v, &trace->pending, in_pending)
        if (v->pending->is_marked && v->whole.size > 2 * array->size)
            return true;
    return false;
}

/* Makes sure that nothing reads the ndarray after the next evaluation. Its readers become due,
 * unless it is cheaper to give them a copy. */
static bool give_back(gs_trace *trace, PyObject *ndarray) {
    gs_array *array = gs_hold_ndarray(ndarray), *copy = NULL;
    bool ok = array;
    if (ok && has_bulky_reader(trace, array))
        ok = (copy = held_copy(ndarray, NPY_KEEPORDER)) &&
             gs_succeeded(gs_graph_move_leaves(trace->graph, array, copy));
    ok = ok && gs_succeeded(gs_trace_protect_readers(trace, array));
    gs_array_release(array);
    gs_array_release(copy);
    return ok;
}

static bool give_all_back(gs_tracer *t) {
    if (!gs_tracer_enter(t))
        return false;
    gs_trace_drop_captured(&t->trace);
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < PyList_GET_SIZE(t->borrowed); i++)
        ok = give_back(&t->trace, PyList_GET_ITEM(t->borrowed, i));
    ok = ok && gs_succeeded(gs_trace_evaluate(&t->trace, GS_FOR_MEMORY, NULL));
    gs_tracer_leave(t);
    return ok && PyList_SetSlice(t->borrowed, 0, PY_SSIZE_T_MAX, NULL) == 0;
}

PyObject *gs_statement_end(gs_tracer *t, PyObject *result) {
    gs_statement_depth--;
    t->has_statements = true;
    if (!PyList_GET_SIZE(t->borrowed))
        return result;
    PyObject *error = gs_take_error();
    if (!give_all_back(t))
        Py_CLEAR(result);
    gs_restore_error(error);
    return result;
}
