/* Measures the operations of fused functions for gs.profile(). */
#pragma once

#include "binding/python.h"

extern bool gs_is_profiling;

typedef struct {
    int64_t ns, bytes_uploaded, bytes_downloaded;
} gs_meter;

/* Returns the time, and the bytes that this thread's calls have moved so far. */
gs_meter gs_meter_now(void);

/* As gs_meter_now, but all zero if nobody is profiling. Nothing is then reported. */
GS_INLINE gs_meter gs_meter_start(void) { return gs_is_profiling ? gs_meter_now() : (gs_meter){0}; }

void gs_meter_add_traffic(int64_t bytes_uploaded, int64_t bytes_downloaded);

/* Tells the package of all that has happened since `start`, which was so many `operations`.
 * `reason` says why NumPy did them, and is NULL if the engine did. `function` may be NULL.
 *
 * It passes on `result`, which may be NULL with an exception set. */
PyObject *gs_meter_report(gs_meter start, int operations, const char *reason, PyObject *function,
                          PyObject *result);
