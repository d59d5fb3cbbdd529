/* Runs a user's fused function from its beginning to its end. */
#pragma once

#include "binding/proxy/proxy.h"

/* The C half of the class Fused, in _fuse/fuse.py. */
typedef struct {
    PyObject_HEAD
    PyObject *function;
    PyObject *keywords; /* the set of those that gridstride takes, and the function does not */
    PyObject *package;  /* as in gs_fused_call */
    char takes_proxies; /* False until the package has looked at the function, too. */
    char computes_scalars;
} gs_fused;

/* Work on fewer elements is NumPy's. It is negative until the user sets it. */
extern int64_t gs_min_size;

/* Returns the number of elements below which a call leaves work to NumPy. It is 0 if the call
 * `is_forced`, or if its keywords say where or how the engine is to run. `launch` may be NULL. */
int64_t gs_min_size_for(const gs_arguments *launch, bool is_forced);

/* Makes `call` this thread's current one. Only the keywords of `launch` are read. */
bool gs_call_open(gs_fused_call *call, const gs_fused *fused, const gs_arguments *launch,
                  bool is_forced);

/* These return a new reference to what the function sees in place of an argument. */
PyObject *gs_call_take_ndarray(gs_fused_call *call, PyObject *ndarray, bool is_shared);
PyObject *gs_call_take_array(gs_fused_call *call, PyObject *array);

/* Notes that no reference that there is now to an argument is a loan. */
void gs_call_count_references(gs_fused_call *call);

/* Computes whatever outlives the call, and ends it. It takes over the reference to what the
 * function has `returned`, which is NULL if that has raised an exception, and returns it with real
 * objects in place of proxies. The function may have left others in the objects that it was
 * `given`. */
PyObject *gs_call_close(gs_fused_call *call, const gs_fused *fused, PyObject *returned,
                        PyObject *args, PyObject *kwargs);
