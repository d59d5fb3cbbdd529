/* Makes a repeated call cheap. The second call with some signature is recorded, and later ones are
 * replays, which run no Python and make no plan. See signature.h and backend/recording.h.
 *
 * This suits only a function whose work follows from its signature and the settings: it keeps no
 * state, and has no effect but on its Arrays. */
#pragma once

#include "binding/replay/signature.h"

/* Returns the result of `call(context)`, or of a replay that does the same. */
PyObject *gs_call_or_replay(const gs_call_arguments *arguments, PyObject *(*call)(void *context),
                            void *context);

/* The same for a Python function, which must never be freed. */
PyObject *gs_vectorcall_or_replay(PyObject *function, PyObject *const *args, Py_ssize_t count);

/* The same for a call whose signature has been made. The caller keeps its Arrays alive. */
PyObject *gs_call_with_signature(const gs_call_signature *signature,
                                 PyObject *(*call)(void *context), void *context);

/* The same for a call in a fused function, if that is quicker than tracing it: see fused.c.
 * Otherwise it returns NULL with no exception. The function must only read its first argument, and
 * return a new array. `call` must read `arguments`, which are changed while it runs. */
PyObject *gs_replay_in_fused_function(gs_call_arguments *arguments,
                                      PyObject *(*call)(void *context), void *context);
