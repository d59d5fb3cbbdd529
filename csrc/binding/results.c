/* Allocates new ndarrays. Results are ordinary ndarrays that own their data. A large one uses an
 * allocator that keeps freed memory for the next result: see host/memory.h. */
#include "binding/python.h"

#include "cuda/cuda.h"
#include "host/memory.h"

static PyObject *handler_capsule;

static void *cache_malloc(void *context, size_t bytes) { return gs_host_reuse(bytes); }
static void *cache_calloc(void *context, size_t n, size_t bytes) { return calloc(n, bytes); }

static void *cache_realloc(void *context, void *block, size_t bytes) {
    void *moved = realloc(block, bytes);
    return !moved && gs_host_release_kept() ? realloc(block, bytes) : moved;
}

static void cache_free(void *context, void *block, size_t bytes) { gs_host_keep(block); }

bool gs_init_results(void) {
    static PyDataMem_Handler handler = {
        "gridstride", 1, {NULL, cache_malloc, cache_calloc, cache_realloc, cache_free}};
    return (handler_capsule = PyCapsule_New(&handler, "mem_handler", NULL));
}

PyObject *gs_use_kept_memory(void) { return PyDataMem_SetHandler(handler_capsule); }

void gs_restore_allocator(PyObject *previous) {
    if (!previous)
        return;
    PyObject *error = gs_take_error();
    Py_XDECREF(PyDataMem_SetHandler(previous));
    Py_DECREF(previous);
    gs_restore_error(error);
}

static PyObject *new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order) {
    npy_intp strides[GS_MAX_DIMS];
    gs_dense_strides(strides, gs_dtype_size(dtype), ndim, shape, order);
    const int64_t bytes = gs_dtype_size(dtype) * PyArray_MultiplyList(shape, ndim);
    PyObject *previous = NULL;
    if (bytes >= GS_MIN_KEPT_BYTES && !(previous = gs_use_kept_memory()))
        return NULL;
    PyObject *result =
        PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(gs_descr(dtype)), ndim,
                             shape, order ? strides : NULL, NULL, 0, NULL);
    gs_restore_allocator(previous);
    return result;
}

PyObject *gs_new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order) {
    PyObject *result = new_ndarray(dtype, ndim, shape, order);
    /* A small ndarray comes from NumPy's own allocator, which cannot release the kept memory
     * itself. */
    if (result || !gs_host_release_kept())
        return result;
    PyErr_Clear();
    return new_ndarray(dtype, ndim, shape, order);
}

#define LOCKED "gridstride.locked"

static void free_locked(PyObject *capsule) {
    gs_cuda_free_locked(PyCapsule_GetContext(capsule), PyCapsule_GetPointer(capsule, LOCKED));
}

/* locked_bytes(gpu, count)
 * Returns an ndarray of `count` bytes in page-locked memory. `count` must be at least 1. */
static PyObject *locked_bytes(PyObject *module, PyObject *args) {
    gs_device *device;
    npy_intp count;
    char *data;
    if (!PyArg_ParseTuple(args, "O&n", gs_parse_gpu, &device, &count))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const gs_status status = gs_cuda_allocate_locked(device, count, &data);
    PyEval_RestoreThread(thread);
    if (!gs_succeeded(status))
        return NULL;
    PyObject *owner = PyCapsule_New(data, LOCKED, free_locked);
    if (!owner) {
        gs_cuda_free_locked(device, data);
        return NULL;
    }
    PyCapsule_SetContext(owner, device);
    PyObject *result = PyArray_SimpleNewFromData(1, &count, NPY_UINT8, data);
    if (result && PyArray_SetBaseObject((PyArrayObject *)result, Py_NewRef(owner)) < 0)
        Py_CLEAR(result);
    Py_DECREF(owner);
    return result;
}

PyMethodDef gs_result_functions[] = {{"locked_bytes", locked_bytes, METH_VARARGS, NULL}, {NULL}};
