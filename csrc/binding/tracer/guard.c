/* Holds, locks and samples the ndarrays of a fused call. guard.h explains why. */
#include "binding/tracer/guard.h"

#include "array/views.h"

enum {
    SMALL_BYTES = 256 << 10,
    /* Locking part of an array means locking all of it. That refuses harmless writes, and leaves
     * any view that is made meanwhile read-only. So parts are copied, up to this many bytes in
     * all. */
    PARTS_BYTES = 64 << 20,
    SAMPLES = 16,
    MAX_LOCKS = 4,
    BUCKETS = 251,
};

/* Any number of calls, on any threads, may lock one ndarray. The last to end makes it writeable
 * again. */
typedef struct lock {
    PyObject *ndarray;
    struct lock *next_in_bucket;
} lock;

static lock *buckets[BUCKETS]; /* a hash table, protected by the GIL */

typedef struct {
    PyObject *ndarray;
    gs_array *layout; /* a borrowed description of the same memory, if it is guarded */
    gs_list in_guard;
    lock locks[MAX_LOCKS];
    int lock_count;
    uint64_t sample;
    bool is_excused;
} hold;

static lock **bucket_of(const PyObject *ndarray) { return &buckets[(uintptr_t)ndarray % BUCKETS]; }

bool gs_is_locked(PyObject *ndarray) {
    const lock *l = *bucket_of(ndarray);
    while (l && l->ndarray != ndarray)
        l = l->next_in_bucket;
    return l;
}

static bool is_writeable(PyObject *ndarray) {
    return PyArray_ISWRITEABLE((PyArrayObject *)ndarray) || gs_is_locked(ndarray);
}

/* Makes an ndarray read-only. The flag is changed directly, because NumPy's own setter cannot
 * restore it on an array that does not own its memory. */
static void add_lock(hold *h, PyObject *ndarray) {
    if (!PyArray_Check(ndarray) || !is_writeable(ndarray) || h->lock_count == MAX_LOCKS)
        return;
    lock *l = &h->locks[h->lock_count++];
    *l = (lock){Py_NewRef(ndarray), *bucket_of(ndarray)};
    *bucket_of(ndarray) = l;
    PyArray_CLEARFLAGS((PyArrayObject *)ndarray, NPY_ARRAY_WRITEABLE);
}

static void unlock(hold *h) {
    gs_list_remove(&h->in_guard);
    while (h->lock_count) {
        lock *l = &h->locks[--h->lock_count], **link = bucket_of(l->ndarray);
        while (*link != l)
            link = &(*link)->next_in_bucket;
        *link = l->next_in_bucket;
        if (!gs_is_locked(l->ndarray))
            PyArray_ENABLEFLAGS((PyArrayObject *)l->ndarray, NPY_ARRAY_WRITEABLE);
        Py_DECREF(l->ndarray);
    }
}

/* Returns a hash of a few elements, evenly spaced from the first to the last. */
static uint64_t sample(const hold *h) {
    PyArrayObject *ndarray = (PyArrayObject *)h->ndarray;
    const int64_t size = PyArray_SIZE(ndarray), count = gs_min(size, SAMPLES);
    uint64_t hash = 0;
    for (int64_t i = 0; i < count; i++) {
        const char *data = PyArray_BYTES(ndarray);
        int64_t rest = (size - 1) * i / gs_max(1, count - 1);
        for (int a = PyArray_NDIM(ndarray) - 1; a > 0; rest /= PyArray_DIM(ndarray, a--))
            data += rest % PyArray_DIM(ndarray, a) * PyArray_STRIDE(ndarray, a);
        uint64_t words[2] = {0, 0};
        memcpy(words, rest ? data + rest * PyArray_STRIDE(ndarray, 0) : data,
               PyArray_ITEMSIZE(ndarray));
        for (int w = 0; w < 2; w++) {
            hash = (hash ^ words[w]) * 0x9e3779b97f4a7c15u;
            hash ^= hash >> 32;
        }
    }
    return hash;
}

/* Frees a hold. This needs the GIL, which is safe because a trace keeps its arrays until it has the
 * GIL again. */
static void let_go(void *owner) {
    hold *h = owner;
    unlock(h);
    gs_array_release(h->layout);
    Py_DECREF(h->ndarray);
    free(h);
}

static hold *hold_of(const gs_array *array) { return array->shard->buffer->owner; }

gs_array *gs_hold_ndarray(PyObject *ndarray) {
    gs_array *array = gs_borrow_ndarray((PyArrayObject *)ndarray);
    hold *h = array ? calloc(1, sizeof *h) : NULL;
    if (!h || gs_array_adopt(array, let_go, h) != GS_OK) {
        free(h);
        gs_array_release(array);
        return array ? (gs_array *)PyErr_NoMemory() : NULL;
    }
    h->ndarray = Py_NewRef(ndarray);
    gs_list_init(&h->in_guard);
    array->is_read_only = !is_writeable(ndarray);
    return array;
}

static PyObject *base_of(PyObject *ndarray) {
    PyObject *base = PyArray_BASE((PyArrayObject *)ndarray);
    return base && PyArray_Check(base) ? base : NULL;
}

void gs_guard_init(gs_guard *guard) {
    gs_list_init(&guard->holds);
    guard->bytes_of_parts = 0;
}

/* The base of an argument stays writeable, because other threads often work on its other rows. */
gs_array *gs_guard_hold(gs_guard *guard, PyObject *ndarray, PyObject *given, bool is_argument) {
    gs_array *array = gs_hold_ndarray(ndarray);
    if (!array)
        return NULL;
    hold *h = hold_of(array);
    if (!(h->layout = gs_borrow_ndarray((PyArrayObject *)ndarray))) {
        gs_array_release(array);
        return NULL;
    }
    gs_list_append(&guard->holds, &h->in_guard);
    h->sample = sample(h);
    if (given != ndarray)
        add_lock(h, given);
    for (PyObject *each = ndarray; each; each = is_argument ? NULL : base_of(each))
        add_lock(h, each);
    return array;
}

bool gs_is_small_ndarray(PyObject *ndarray) {
    return PyArray_NBYTES((PyArrayObject *)ndarray) <= SMALL_BYTES;
}

bool gs_guard_prefers_copy(gs_guard *guard, PyObject *ndarray) {
    const int64_t bytes = PyArray_NBYTES((PyArrayObject *)ndarray);
    PyObject *whole = ndarray;
    while (base_of(whole))
        whole = base_of(whole);
    const bool is_part = bytes > SMALL_BYTES && bytes < PyArray_NBYTES((PyArrayObject *)whole) &&
                         guard->bytes_of_parts + bytes <= PARTS_BYTES;
    guard->bytes_of_parts += is_part ? bytes : 0;
    return is_part || bytes <= SMALL_BYTES;
}

static bool describes(const gs_array *array, PyArrayObject *ndarray) {
    return array->shard->data == PyArray_BYTES(ndarray) && array->ndim == PyArray_NDIM(ndarray) &&
           gs_dtype_size(array->dtype) == PyArray_ITEMSIZE(ndarray) &&
           PyArray_CompareLists(array->shape, PyArray_DIMS(ndarray), array->ndim) &&
           PyArray_CompareLists(array->shard->stride, PyArray_STRIDES(ndarray), array->ndim);
}

PyObject *gs_held_ndarray(const gs_array *array, bool may_be_the_same) {
    PyObject *base = hold_of(array)->ndarray;
    if (may_be_the_same && describes(array, (PyArrayObject *)base))
        return Py_NewRef(base);
    return gs_ndarray_on(array, base);
}

void gs_guard_excuse(gs_guard *guard, const gs_array *array) {
    if (array->is_host)
        GS_FOR_EACH (hold, h, &guard->holds, in_guard)
            h->is_excused = h->is_excused || gs_views_may_overlap(array, h->layout);
}

bool gs_guard_lift(gs_guard *guard, bool checks) {
    bool has_changed = false;
    for (hold *h; (h = GS_LIST_FIRST(hold, &guard->holds, in_guard)); unlock(h))
        has_changed |= checks && !h->is_excused && h->sample != sample(h);
    return !has_changed ||
           GS_REFUSE(
               PyExc_ValueError,
               "an ndarray that a fused function uses was changed by another name while it ran: "
               "make the write through the function's own parameter, or pass a copy");
}
