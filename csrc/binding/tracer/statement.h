/* A statement is one call of the engine or the package by the code of a user's fused function,
 * with all the calls that it makes in turn.
 *
 * The trace reads an ndarray late, so it must be sure that nothing changes it meanwhile. It is sure
 * of the arguments. Any other ndarray is captured: a small one is copied at once, and a large one
 * is borrowed until the statement ends. No code of the user's runs before then. */
#pragma once

#include "binding/tracer/tracer.h"

/* How many statements this thread is inside, counted from its innermost fused function. */
extern _Thread_local int gs_statement_depth;

/* Returns the tracer if a call that began now would be a statement, and otherwise NULL. */
GS_INLINE gs_tracer *gs_tracer_of_statement(void) {
    gs_tracer *t = gs_open_tracer;
    return t && t->borrowed && !gs_statement_depth ? t : NULL;
}

GS_INLINE void gs_statement_begin(void) { gs_statement_depth++; }

/* Gives back the borrowed ndarrays, and passes on the statement's result, which may be NULL with an
 * exception set. */
PyObject *gs_statement_end(gs_tracer *tracer, PyObject *result);

/* Returns a placeholder for a captured ndarray, which must only be read. The caller must have
 * entered the tracer. */
PyObject *gs_tracer_capture(gs_tracer *tracer, PyObject *ndarray);

bool gs_is_small_ndarray(PyObject *ndarray);
