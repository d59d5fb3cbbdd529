/* Lets the engine use an ndarray's memory for longer than one call. */
#pragma once

#include "binding/python.h"

/* Returns a new gs_array for an ndarray, which it keeps alive as long as itself or a view of it. */
gs_array *gs_hold_ndarray(PyObject *ndarray);

/* Returns an ndarray for a view of held memory. With `may_be_the_same`, that is the held ndarray
 * itself if the view matches it. */
PyObject *gs_held_ndarray(const gs_array *array, bool may_be_the_same);

/* A lock keeps an ndarray read-only, so that a write which the engine would miss raises an error.
 * Any number of locks, on any threads, may hold one ndarray. The last one makes it writeable. */
typedef struct gs_lock {
    PyObject *ndarray; /* NULL while the lock holds nothing */
    struct gs_lock *next_in_bucket;
} gs_lock;

/* The first does nothing to an ndarray that is read-only in its own right. */
void gs_lock_ndarray(gs_lock *lock, PyObject *ndarray);
void gs_unlock(gs_lock *lock);

/* Returns whether the ndarray is writeable, or would be without its locks. */
bool gs_is_writeable(PyObject *ndarray);
