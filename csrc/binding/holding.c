/* Holds and locks ndarrays. */
#include "binding/holding.h"

enum { BUCKETS = 251 };

static gs_lock *buckets[BUCKETS]; /* a hash table, protected by the GIL */

static gs_lock **bucket_of(const PyObject *ndarray) {
    return &buckets[(uintptr_t)ndarray % BUCKETS];
}

static bool is_locked(PyObject *ndarray) {
    const gs_lock *lock = *bucket_of(ndarray);
    while (lock && lock->ndarray != ndarray)
        lock = lock->next_in_bucket;
    return lock;
}

bool gs_is_writeable(PyObject *ndarray) {
    return PyArray_ISWRITEABLE((PyArrayObject *)ndarray) || is_locked(ndarray);
}

/* The flag is changed directly, because NumPy's own setter cannot restore it on an array that does
 * not own its memory. */
void gs_lock_ndarray(gs_lock *lock, PyObject *ndarray) {
    if (!gs_is_writeable(ndarray))
        return;
    *lock = (gs_lock){Py_NewRef(ndarray), *bucket_of(ndarray)};
    *bucket_of(ndarray) = lock;
    PyArray_CLEARFLAGS((PyArrayObject *)ndarray, NPY_ARRAY_WRITEABLE);
}

void gs_unlock(gs_lock *lock) {
    if (!lock->ndarray)
        return;
    gs_lock **link = bucket_of(lock->ndarray);
    while (*link != lock)
        link = &(*link)->next_in_bucket;
    *link = lock->next_in_bucket;
    if (!is_locked(lock->ndarray))
        PyArray_ENABLEFLAGS((PyArrayObject *)lock->ndarray, NPY_ARRAY_WRITEABLE);
    Py_CLEAR(lock->ndarray);
}

/* This needs the GIL, which is safe because a trace keeps its arrays until it has the GIL again. */
static void let_go(void *ndarray) { Py_DECREF((PyObject *)ndarray); }

gs_array *gs_hold_ndarray(PyObject *ndarray) {
    gs_array *array = gs_borrow_ndarray((PyArrayObject *)ndarray);
    if (!array)
        return NULL;
    if (!gs_succeeded(gs_array_adopt(array, let_go, ndarray))) {
        gs_array_release(array);
        return NULL;
    }
    Py_INCREF(ndarray);
    array->is_read_only = !gs_is_writeable(ndarray);
    return array;
}

static bool describes(const gs_array *array, PyArrayObject *ndarray) {
    return array->shard->data == PyArray_BYTES(ndarray) && array->ndim == PyArray_NDIM(ndarray) &&
           gs_dtype_size(array->dtype) == PyArray_ITEMSIZE(ndarray) &&
           PyArray_CompareLists(array->shape, PyArray_DIMS(ndarray), array->ndim) &&
           PyArray_CompareLists(array->shard->stride, PyArray_STRIDES(ndarray), array->ndim);
}

PyObject *gs_held_ndarray(const gs_array *array, bool may_be_the_same) {
    PyObject *base = array->shard->buffer->owner;
    if (may_be_the_same && describes(array, (PyArrayObject *)base))
        return Py_NewRef(base);
    return gs_ndarray_on(array, base);
}
