#include "binding/results.h"

#include <malloc.h>
#include <sys/mman.h>

#include "cpu/cpu.h"

enum { MAX_BLOCKS = 4, MIN_BLOCK_BYTES = 4 << 20 };
static const int64_t MAX_CACHED_BYTES =
    2064 * GS_MIB; /* two results of 1 GiB, with malloc's slack */

/* Oldest first. NumPy calls its allocator with the GIL held, which is the lock. */
static void *cached[MAX_BLOCKS];
static int cached_count;
static PyObject *handler_capsule;

static int64_t capacity_of(void *block) { return (int64_t)malloc_usable_size(block); }

static void *take(int index) {
    void *block = cached[index];
    for (cached_count--; index < cached_count; index++)
        cached[index] = cached[index + 1];
    return block;
}

void gs_empty_result_cache(void) {
    while (cached_count > 0)
        free(cached[--cached_count]);
}

static void *cache_malloc(void *context, size_t bytes) {
    (void)context;
    for (int i = cached_count - 1; i >= 0; i--) {
        const int64_t spare = capacity_of(cached[i]) - (int64_t)bytes;
        if (spare >= 0 && spare <= (int64_t)bytes / 8 + MIN_BLOCK_BYTES / 2)
            return take(i);
    }
    return gs_host_allocate(bytes);
}

static void *cache_calloc(void *context, size_t count, size_t bytes) {
    (void)context;
    return calloc(count, bytes);
}

static void *cache_realloc(void *context, void *block, size_t bytes) {
    (void)context;
    return realloc(block, bytes);
}

static void cache_free(void *context, void *block, size_t bytes) {
    (void)context, (void)bytes;
    int64_t total = capacity_of(block);
    /* The system may take these pages back whenever it is short. It needs them to be whole. */
    if (total < MIN_BLOCK_BYTES || total > MAX_CACHED_BYTES ||
        madvise(block, total / getpagesize() * getpagesize(), MADV_FREE) != 0) {
        free(block);
        return;
    }
    for (int i = 0; i < cached_count; i++)
        total += capacity_of(cached[i]);
    while (cached_count == MAX_BLOCKS || (cached_count && total > MAX_CACHED_BYTES)) {
        void *oldest = take(0);
        total -= capacity_of(oldest);
        free(oldest);
    }
    cached[cached_count++] = block;
}

bool gs_init_results(void) {
    static PyDataMem_Handler handler = {
        "gridstride", 1, {NULL, cache_malloc, cache_calloc, cache_realloc, cache_free}};
    return (handler_capsule = PyCapsule_New(&handler, "mem_handler", NULL));
}

PyObject *gs_new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order) {
    npy_intp strides[GS_MAX_DIMS];
    int64_t bytes = gs_dtype_size(dtype);
    for (int i = ndim - 1; i >= 0; i--) {
        const int axis = order ? order[i] : i;
        strides[axis] = bytes;
        bytes *= gs_max(1, shape[axis]);
    }
    PyObject *previous = NULL;
    if (bytes >= MIN_BLOCK_BYTES && !(previous = PyDataMem_SetHandler(handler_capsule)))
        return NULL;
    PyObject *result =
        PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(gs_descr(dtype)), ndim,
                             shape, order ? strides : NULL, NULL, 0, NULL);
    if (previous) {
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        Py_XDECREF(PyDataMem_SetHandler(previous));
        Py_DECREF(previous);
        PyErr_Restore(type, error, traceback);
    }
    return result;
}
