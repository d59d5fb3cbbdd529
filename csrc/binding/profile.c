/* Keeps the counts for gs.profile(). _fuse/profile.py adds them up by line. */
#include "binding/profile.h"

#include <time.h>

#include "binding/hooks.h"

bool gs_is_profiling;
static _Thread_local gs_meter moved;

gs_meter gs_meter_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    moved.ns = now.tv_sec * 1000000000 + now.tv_nsec;
    return moved;
}

void gs_meter_add_traffic(int64_t bytes_uploaded, int64_t bytes_downloaded) {
    moved.bytes_uploaded += bytes_uploaded;
    moved.bytes_downloaded += bytes_downloaded;
}

PyObject *gs_meter_report(gs_meter start, int operations, const char *reason, PyObject *function,
                          PyObject *result) {
    if (!result || !start.ns)
        return result;
    const gs_meter end = gs_meter_now();
    PyObject *none = gs_call_hook(GS_HOOK_record_operation, "(izOdll)", operations, reason,
                                  function ? function : Py_None, (double)(end.ns - start.ns) / 1e9,
                                  end.bytes_uploaded - start.bytes_uploaded,
                                  end.bytes_downloaded - start.bytes_downloaded);
    if (!none)
        Py_CLEAR(result);
    Py_XDECREF(none);
    return result;
}

/* set_profiling(is_on) */
static PyObject *set_profiling(PyObject *module, PyObject *is_on) {
    gs_is_profiling = is_on == Py_True;
    Py_RETURN_NONE;
}

PyMethodDef gs_profile_functions[] = {{"set_profiling", set_profiling, METH_O, NULL}, {NULL}};
