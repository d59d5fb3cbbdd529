/* An outcome describes what a recorded call returned, in terms of the recording's blocks, so that
 * each replay can return the same of its own memory. */
#pragma once

#include "binding/replay/signature.h"

enum { GS_MAX_OUTCOME_ITEMS = 8 };

typedef struct {
    enum { GS_CONSTANT, GS_ARGUMENT, GS_VIEW_OF_BLOCK } kind;
    PyObject *constant; /* None, True or False */
    int number;         /* of the argument, or of the block */
    int64_t offset;     /* of the view's first element within the block */
    gs_array *form;     /* the view, but with no memory */
    bool is_scalar;
} gs_outcome_item;

typedef struct {
    PyTypeObject *container; /* tuple or list, or NULL if the one item was returned by itself */
    int count;
    gs_outcome_item item[GS_MAX_OUTCOME_ITEMS];
} gs_outcome;

/* Describes the result of the call that has just been recorded. Returns false, with no exception,
 * if a replay could not make it. Free the outcome in either case. */
bool gs_outcome_describe(gs_outcome *outcome, PyObject *result, const gs_call_signature *signature,
                         const gs_recording *recording);
void gs_outcome_free(gs_outcome *outcome);

/* Returns the result of a replay that has left these addresses in `data`. The result takes over the
 * blocks that the replay has allocated, or on failure they are released. */
PyObject *gs_outcome_make(const gs_outcome *outcome, const gs_call_signature *signature,
                          const gs_recording *recording, char *const *data);
