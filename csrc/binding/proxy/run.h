/* The two ways to run an operation, between which route.c chooses. */
#pragma once

#include "binding/proxy/operation.h"

/* ---- operands.c ---- */

enum { GS_INLINE_OPERANDS = 8 };

/* The arguments of an operation, with something else in place of the proxies. */
typedef struct {
    PyObject **items, *few[GS_INLINE_OPERANDS];
    Py_ssize_t count;
} gs_operands;

/* The first only makes room for them. The caller must release the operands, also after a
 * failure. */
bool gs_operands_reserve(gs_operands *operands, const gs_operation *operation);
bool gs_operands_convert(gs_operands *operands, const gs_operation *operation,
                         PyObject *(*in_place_of)(gs_proxy *));
void gs_operands_release(gs_operands *operands);

/* Calls `function`, which is one of the operation's. */
PyObject *gs_call_with(PyObject *function, const gs_operation *operation,
                       const gs_operands *operands);

/* Notes that other code may have kept a view of any of the operation's proxies. */
void gs_note_loans(const gs_operation *operation);

/* ---- in_numpy.c ---- */

/* The results get proxies if it `wraps`. Under GRIDSTRIDE_FUSE=check, the engine repeats the work
 * if it `compares`. */
PyObject *gs_run_in_numpy(const gs_operation *operation, const gs_survey *survey, bool wraps,
                          bool compares);

/* ---- in_engine.c ---- */

/* Returns NULL with no exception if the operation cannot reach the engine. */
PyObject *gs_run_in_engine(const gs_operation *operation, const gs_survey *survey,
                           gs_tracer *tracer, bool wraps);

/* Finds out whether there is a GPU. Lets the tracer choose between that and the CPU, unless the
 * user has named a device. */
bool gs_settle_device(gs_fused_call *call);

/* Returns whether the current exception is the engine's refusal of an operation that it has not
 * begun. */
bool gs_is_refusal(const gs_fused_call *call);
