/* Makes views of arrays. None of these functions moves data. */
#pragma once

#include "array/array.h"
#include "array/overlap.h"

/* Applies an index. A split array keeps all of its shards, though some may become empty, unless
 * the index removes its split axis. */
GS_MUST_USE gs_status gs_view_index(gs_array **view, const gs_array *array, const gs_index *index);

/* Views the real parts (0) or the imaginary parts (1) of a complex array. */
GS_MUST_USE gs_status gs_view_part(gs_array **view, const gs_array *array, int part);

/* Views the bytes of an array of one shard as another dtype. If that has another size, the last
 * axis must be contiguous, and hold a whole number of the new elements. Sets `*view` to NULL if
 * they would not be aligned. */
GS_MUST_USE gs_status gs_view_as(gs_array **view, const gs_array *array, gs_dtype dtype);

GS_MUST_USE gs_status gs_view_shard(gs_array **view, const gs_array *array, int shard);

/* Joins arrays of one shard each into one array that is split along `axis`. Their shapes must
 * agree on the other axes. If `layout` is NULL, the result counts as dense, with its axes in the
 * order that the shards have. */
GS_MUST_USE gs_status gs_view_join(gs_array **view, gs_array *const *shards, int count, int axis,
                                   const int64_t *layout);

/* Returns whether NumPy could give the array this shape as a view, and if so sets that view's
 * strides. */
bool gs_layout_reshape(int64_t *layout, const gs_array *array, int ndim, const int64_t *shape);

/* Views an array of one shard in another shape of the same size, in C order. Sets `*view` to
 * NULL if the shard's strides cannot express that, or if the strides of NumPy's array could not. */
GS_MUST_USE gs_status gs_view_reshape(gs_array **view, const gs_array *array, int ndim,
                                      const int64_t *shape);

/* Makes a walk: a read-only view of an array of one shard, in which each axis steps along any
 * number of the array's axes at once. `along[a]` has a bit for each array axis that axis `a`
 * steps along. No bits make a broadcast, two bits make a diagonal, and two axes with the same
 * bit make sliding windows. */
GS_MUST_USE gs_status gs_view_walk(gs_array **view, const gs_array *array, int ndim,
                                   const int64_t *shape, const int64_t *along);

/* Given that `array` is a view of `from`, makes the same view of `to`, which holds the same
 * values. Sets `*view` to NULL if `array` is not a view of `from`, or if the strides cannot show
 * that it is. */
GS_MUST_USE gs_status gs_view_moved(gs_array **view, const gs_array *array, const gs_array *from,
                                    gs_array *to);
