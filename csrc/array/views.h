/* Views of arrays. None of these moves data. */
#pragma once

#include "array/array.h"

/* A split array keeps all of its shards, some perhaps empty, unless its split axis is indexed away.
 */
GS_MUST_USE gs_status gs_view_index(gs_array **view, const gs_array *array, const gs_index *index);

/* The real (0) or imaginary (1) parts of a complex array. */
GS_MUST_USE gs_status gs_view_part(gs_array **view, const gs_array *array, int part);

GS_MUST_USE gs_status gs_view_shard(gs_array **view, const gs_array *array, int shard);

/* Arrays of one shard each, of shapes that agree off `axis`, as one that is split along it.
 * Without a `layout` it counts as dense, with its axes in the order that the shards have. */
GS_MUST_USE gs_status gs_view_join(gs_array **view, gs_array *const *shards, int count, int axis,
                                   const int64_t *layout);

/* Whether NumPy's array would take this shape as a view; and if so, sets that view's strides. */
bool gs_layout_reshape(int64_t *layout, const gs_array *array, int ndim, const int64_t *shape);

/* An array of one shard in another shape of its size, in C order. `*view` is NULL if its strides
 * cannot say that, or if NumPy's could not. */
GS_MUST_USE gs_status gs_view_reshape(gs_array **view, const gs_array *array, int ndim,
                                      const int64_t *shape);

/* A read-only view of an array of one shard, each of whose axes walks along any number of the
 * array's at once: `along` has a bit for each. None makes a broadcast, two make a diagonal, and two
 * axes along one make sliding windows. */
GS_MUST_USE gs_status gs_view_walk(gs_array **view, const gs_array *array, int ndim,
                                   const int64_t *shape, const int64_t *along);

/* What `array` is of `from`, but of `to`, which holds the same values. `*view` is NULL if it is no
 * view of `from`, or if that cannot be told from its strides. */
GS_MUST_USE gs_status gs_view_moved(gs_array **view, const gs_array *array, const gs_array *from,
                                    gs_array *to);

/* False only if the two certainly share no byte. */
bool gs_views_may_overlap(const gs_array *a, const gs_array *b);

/* Whether each element of one is the same bytes, read the same way, as that of the other. */
bool gs_views_coincide(const gs_array *a, const gs_array *b);
