/* A gs_index describes basic indexing, transposing and adding axes, as one kind of map from a
 * source array to a view. Two such maps compose into one. */
#pragma once

#include "core/base.h"

enum { GS_NEW_AXIS = -1 };

typedef struct {
    /* The first position on each axis of the source, whether or not the view walks along that
     * axis. */
    int64_t start[GS_MAX_DIMS];
    int ndim;
    struct gs_index_axis {
        int64_t source; /* The axis of the source that this axis walks along, or GS_NEW_AXIS. */
        int64_t length, step;
    } axis[GS_MAX_DIMS];
} gs_index;

/* Returns the bytes up to the last axis that is in use. A copy that is only read needs no more. */
GS_INLINE size_t gs_index_bytes(const gs_index *index) {
    return index ? offsetof(gs_index, axis) + index->ndim * sizeof index->axis[0] : 0;
}

void gs_index_identity(gs_index *index, int ndim, const int64_t *shape);

/* Makes the index that takes the box from `low` up to, but not including, `high`. */
void gs_index_box(gs_index *index, int ndim, const int64_t *low, const int64_t *high);

/* Finds the smallest box in `shape` that holds all that a non-empty index takes, and returns the
 * box's size. A NULL index takes everything. */
int64_t gs_index_bounds(const gs_index *index, int ndim, const int64_t *shape, int64_t *low,
                        int64_t *high);

/* Returns whether the index begins with all the axes of `shape`, unchanged. */
bool gs_index_keeps_axes(const gs_index *index, int ndim, const int64_t *shape);

bool gs_indices_equal(const gs_index *a, const gs_index *b, int source_ndim);

/* Makes the one index that has the effect of applying `first` and then `second`. */
void gs_index_compose(gs_index *both, const gs_index *first, int source_ndim,
                      const gs_index *second);

/* Given an index of an array of `shape`, makes the index that takes the corresponding elements
 * from an operand that was broadcast to that shape. */
void gs_index_operand(gs_index *result, const gs_index *index, int ndim, const int64_t *shape,
                      int operand_ndim, const int64_t *operand_shape);
