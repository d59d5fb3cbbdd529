/* Presents stores to the engine as arrays. The class Store, in _inputs/stores.py, opens and closes
 * their slabs. */
#include "binding/hooks.h"
#include "binding/value.h"
#include "binding/watch.h"
#include "cpu/cpu.h"

/* Calls store.method(ranges, last), where each range is (start, count, step). It needs the GIL. */
static PyObject *call_with_ranges(const gs_slab *slab, const char *method, PyObject *last) {
    PyObject *ranges = PyTuple_New(slab->store->ndim);
    for (int a = 0; ranges && a < slab->store->ndim; a++) {
        const gs_range r = slab->range[a];
        PyObject *range = Py_BuildValue("lll", r.start, r.count, r.step);
        PyTuple_SET_ITEM(ranges, a, range);
        if (!range)
            Py_CLEAR(ranges);
    }
    return ranges ? PyObject_CallMethod(slab->store->identity, method, "NO", ranges, last) : NULL;
}

/* Opens a slab. A call that is only explained reads zeros from a store, and writes nothing to
 * it. */
static bool open_in_python(gs_watch *watch, void *context) {
    gs_slab *slab = context;
    slab->handle = watch->is_explained
                       ? call_with_ranges(slab, "pretend", Py_None)
                       : call_with_ranges(slab, "open", slab->reads ? Py_True : Py_False);
    slab->data = slab->handle ? PyArray_BYTES((PyArrayObject *)slab->handle) : NULL;
    return slab->handle;
}

static bool close_in_python(gs_watch *watch, void *context) {
    gs_slab *slab = context;
    PyObject *none = slab->writes && !watch->is_explained
                         ? call_with_ranges(slab, "write", slab->handle)
                         : Py_NewRef(Py_None);
    Py_CLEAR(slab->handle);
    Py_XDECREF(none);
    return none;
}

static gs_status open_slab(gs_slab *slab, gs_monitor *monitor) {
    return gs_watch_run(monitor, open_in_python, slab);
}
static gs_status close_slab(gs_slab *slab, gs_monitor *monitor) {
    return gs_watch_run(monitor, close_in_python, slab);
}

/* Frees a store. This needs the GIL, so a store's array must only be released with the GIL held. */
static void disown(void *store) {
    Py_DECREF(((gs_store *)store)->identity);
    free(store);
}

/* store(store, address, shape, chunks, dtype, identity, is_writeable, counts_progress, is_parallel)
 * Returns a StoreView, which belongs to no fused call. `identity` is (file, library, item). */
static PyObject *describe_store(PyObject *module, PyObject *args) {
    gs_store draft = {open_slab, close_slab, .identity = NULL};
    PyObject *shape, *chunks;
    long address;
    gs_dtype dtype;
    int is_writeable, counts_progress, is_parallel;
    gs_array *array;
    gs_backing backing = {0};
    if (!PyArg_ParseTuple(args, "OlOOO&(KKK)ppp", &draft.identity, &address, &shape, &chunks,
                          gs_parse_dtype, &dtype, &backing.file, &backing.library, &backing.item,
                          &is_writeable, &counts_progress, &is_parallel) ||
        !gs_parse_integers(chunks, draft.chunk, GS_MAX_DIMS, &draft.ndim) ||
        !gs_parse_integers(shape, draft.shape, GS_MAX_DIMS, &draft.ndim) ||
        !gs_succeeded(gs_array_borrow(&array, &gs_cpu, (char *)address, dtype, draft.ndim,
                                      draft.shape, NULL)))
        return NULL;
    draft.counts_progress = counts_progress;
    draft.is_parallel = is_parallel;
    draft.base = array->shard->data;
    draft.item_bytes = gs_dtype_size(dtype);
    draft.bytes = gs_array_bytes(array);
    gs_dense_strides(draft.stride, 1, draft.ndim, draft.shape, NULL);
    gs_store *store = malloc(sizeof *store);
    if (!store || gs_array_adopt(array, disown, store) != GS_OK) {
        free(store);
        gs_array_release(array);
        return PyErr_NoMemory();
    }
    *store = draft;
    Py_INCREF(store->identity);
    array->shard->buffer->store = store;
    array->backing = backing;
    array->backing.handle = store->identity;
    array->is_host = true;
    array->is_read_only = !is_writeable;
    return gs_wrap_array(array);
}

/* Finds the array that a node's values mainly come from, by following the inputs that are read from
 * a store and are as large as the node. Sets `*array` to a new reference, or to NULL. */
static gs_status find_source(gs_array **array, const gs_node *node) {
    for (const gs_node *step = NULL; node != step && node->key.kind == GS_NODE_STEP;) {
        step = node;
        for (int i = 2; i >= 0; i--)
            if (step->key.input[i] && step->key.input[i]->is_from_store &&
                step->key.input[i]->size == step->size)
                node = step->key.input[i];
    }
    return gs_node_memory(array, node);
}

/* chunks(x)
 * Returns the length of a chunk along each axis of x, or None unless x is read from a store. */
static PyObject *chunks_of(PyObject *module, PyObject *object) {
    const gs_value *x = (gs_value *)object;
    gs_array *array = gs_is_store(object) ? gs_array_retain(x->array) : NULL;
    if (gs_is_value(object) && x->view) {
        const gs_variable *v = x->view->variable;
        const gs_node *node = v->trace->spill_bytes ? gs_variable_view_node(x->view) : NULL;
        if (node && node->is_from_store && !gs_succeeded(find_source(&array, node)))
            return NULL;
    }
    const gs_store *store = array ? gs_array_store(array) : NULL;
    int64_t extent[GS_MAX_DIMS];
    for (int a = 0; store && a < array->ndim; a++) {
        const gs_cut cut =
            gs_store_cut(store, array->shard->data, array->shard->stride[a], array->shape[a]);
        extent[a] = cut.span ? gs_min(gs_ceil_div(cut.span, cut.step), array->shape[a]) : 1;
    }
    PyObject *result = store ? gs_integers_tuple(extent, array->ndim) : Py_NewRef(Py_None);
    gs_array_release(array);
    return result;
}

PyObject *gs_new_scratch(gs_dtype dtype, int ndim, const int64_t *shape) {
    return gs_call_hook(GS_HOOK_scratch_store, "(NO)", gs_integers_tuple(shape, ndim),
                        gs_descr(dtype));
}

PyMethodDef gs_store_functions[] = {
    {"store", describe_store, METH_VARARGS, NULL},
    {"chunks", chunks_of, METH_O, NULL},
    {NULL},
};
