/* Tells the calls of a fused function whose arguments need no closer look. The package takes that
 * look for all others: see _fuse/arguments.py. */
#pragma once

#include "binding/proxy/call.h"

enum { GS_MAX_SIMPLE_ARGUMENTS = 16 };

/* Finds out whether each argument is an ndarray, an Array or something that holds neither, and no
 * ndarray of `min_size` elements or more can be reached in another way. Within another fused
 * function proxies are simple too, and large ndarrays are not. */
bool gs_is_simple_call(const gs_fused *fused, PyObject *const *arguments, Py_ssize_t count,
                       int64_t min_size, bool is_nested, bool *is_simple);
