/* Guards the ndarrays of a fused function. They are read some time after the statement that uses
 * them, by when NumPy might have changed them. So each is either copied as it is used, or read-only
 * while the function runs; and as a flag does not bind older views, a sample of it is checked at
 * the end. */
#pragma once

#include "binding/python.h"
#include "host/list.h"

typedef struct {
    gs_list holds;
    int64_t bytes_of_parts; /* that have been copied */
} gs_guard;

void gs_guard_init(gs_guard *guard);

/* These describe an ndarray, and keep it for as long as the description or a view of it lives. The
 * second guards it too, and `given`, from which it may have been converted. */
gs_array *gs_hold_ndarray(PyObject *ndarray);
gs_array *gs_guard_hold(gs_guard *guard, PyObject *ndarray, PyObject *given, bool is_argument);

/* Whether a captured ndarray is to be copied rather than held. */
bool gs_guard_prefers_copy(gs_guard *guard, PyObject *ndarray);
bool gs_is_small_ndarray(PyObject *ndarray);

/* An ndarray on a view of memory that is held. */
PyObject *gs_held_ndarray(const gs_array *array, bool may_be_the_same);

/* Says that the array is written by right. */
void gs_guard_excuse(gs_guard *guard, const gs_array *array);

/* Gives all flags back. If it `checks`, it fails for an ndarray that has changed. */
bool gs_guard_lift(gs_guard *guard, bool checks);

/* Whether the ndarray is read-only for a guard's sake alone. */
bool gs_is_locked(PyObject *ndarray);
