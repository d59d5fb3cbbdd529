/* Basic indexing, transposing and adding axes, as one kind of map that composes. */
#pragma once

#include "core/base.h"

enum { GS_NEW_AXIS = -1 };

typedef struct {
    int ndim;
    struct gs_index_axis {
        int64_t source; /* the axis that this one walks along, or GS_NEW_AXIS */
        int64_t length, step;
    } axis[GS_MAX_DIMS];
    int64_t start[GS_MAX_DIMS]; /* for each axis of the source, walked along or not */
} gs_index;

void gs_index_identity(gs_index *index, int ndim, const int64_t *shape);

/* The box from `low` up to `high`. */
void gs_index_box(gs_index *index, int ndim, const int64_t *low, const int64_t *high);

/* Finds the box of `shape` round what a non-empty index takes, or NULL for all. Returns its size.
 */
int64_t gs_index_bounds(const gs_index *index, int ndim, const int64_t *shape, int64_t *low,
                        int64_t *high);

/* Whether the index begins with all axes of `shape`, as they are. */
bool gs_index_keeps_axes(const gs_index *index, int ndim, const int64_t *shape);

bool gs_indices_equal(const gs_index *a, const gs_index *b, int source_ndim);

/* The one index that has the effect of `first` and then `second`. */
void gs_index_compose(gs_index *both, const gs_index *first, int source_ndim,
                      const gs_index *second);

/* What `index`, of an array of `shape`, takes from an operand that was broadcast to that shape. */
void gs_index_operand(gs_index *result, const gs_index *index, int ndim, const int64_t *shape,
                      int operand_ndim, const int64_t *operand_shape);
