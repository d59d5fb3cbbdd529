/* Guards the ndarrays of a fused function. They are read some time after the statement that uses
 * them, and NumPy could change them meanwhile. So each one is either copied when it is used, or
 * locked: made read-only while the function runs. The read-only flag does not affect older views,
 * so a sample of each locked array is also checked at the end. */
#pragma once

#include "binding/python.h"
#include "host/list.h"

typedef struct {
    gs_list holds;
    int64_t bytes_of_parts; /* how much has been copied from parts of larger ndarrays */
} gs_guard;

void gs_guard_init(gs_guard *guard);

/* These return a new gs_array for an ndarray, and keep the ndarray alive as long as that array or a
 * view of it. The second also guards the ndarray, and `given`, from which it may have been
 * converted. */
gs_array *gs_hold_ndarray(PyObject *ndarray);
gs_array *gs_guard_hold(gs_guard *guard, PyObject *ndarray, PyObject *given, bool is_argument);

/* Returns whether a captured ndarray should be copied instead of held. */
bool gs_guard_prefers_copy(gs_guard *guard, PyObject *ndarray);
bool gs_is_small_ndarray(PyObject *ndarray);

/* Returns an ndarray for a view of held memory. With `may_be_the_same`, that is the held ndarray
 * itself if the view matches it. */
PyObject *gs_held_ndarray(const gs_array *array, bool may_be_the_same);

/* Notes that the call itself writes `array`, so that changes to the ndarrays that it overlaps are
 * not errors. */
void gs_guard_excuse(gs_guard *guard, const gs_array *array);

/* Unlocks all the ndarrays. With `checks`, it fails if one of them has changed. */
bool gs_guard_lift(gs_guard *guard, bool checks);

/* Returns whether the ndarray is read-only just because a guard has locked it. */
bool gs_is_locked(PyObject *ndarray);
