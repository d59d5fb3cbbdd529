/* Makes views of arrays, by working out new strides and addresses for each shard. */
#include "array/views.h"

static gs_status describe_like(gs_array **view, const gs_array *array, gs_dtype dtype, int ndim,
                               const int64_t *shape, int shards) {
    GS_TRY(gs_array_describe(view, dtype, ndim, shape, shards));
    (*view)->is_host = array->is_host;
    (*view)->is_swapped = array->is_swapped;
    (*view)->is_read_only = array->is_read_only;
    (*view)->backing = array->backing;
    return GS_OK;
}

/* Makes `to` refer to the memory of `from`. The caller sets the strides, `start` and `length`. */
static void share(gs_shard *to, const gs_shard *from) {
    to->buffer = from->buffer;
    to->device = from->device;
    to->data = from->data;
    if (to->buffer)
        to->buffer->references++;
}

static void copy_strides(int64_t *to, const int64_t *from, int ndim) {
    for (int a = 0; a < ndim; a++)
        to[a] = from[a];
}

static void index_strides(int64_t *to, const int64_t *from, const gs_index *index) {
    for (int a = 0; a < index->ndim; a++) {
        const struct gs_index_axis axis = index->axis[a];
        to[a] = axis.source == GS_NEW_AXIS ? 0 : from[axis.source] * axis.step;
    }
}

/* Returns how many elements the axis `walk` takes, from `start`, before it crosses `edge`. */
static int64_t elements_before(struct gs_index_axis walk, int64_t start, int64_t edge) {
    const int64_t distance = walk.step > 0 ? edge - start : start - edge + 1;
    return distance <= 0 ? 0 : gs_min(walk.length, gs_ceil_div(distance, gs_abs(walk.step)));
}

static void index_shard(const gs_array *view, gs_shard *to, const gs_array *array,
                        const gs_shard *from, const gs_index *index) {
    share(to, from);
    index_strides(to->stride, from->stride, index);
    if (!view->size || (view->shards > 1 && !to->length))
        return;
    int64_t offset = view->shards > 1 ? to->start * to->stride[view->split_axis] : 0;
    for (int a = 0; a < array->ndim; a++)
        offset += (index->start[a] - (a == array->split_axis ? from->start : 0)) * from->stride[a];
    to->data += offset;
}

gs_status gs_view_index(gs_array **result, const gs_array *array, const gs_index *index) {
    int64_t shape[GS_MAX_DIMS];
    int split_axis = -1;
    for (int a = 0; a < index->ndim; a++) {
        shape[a] = index->axis[a].length;
        if (array->shards > 1 && index->axis[a].source == array->split_axis)
            split_axis = a;
    }
    GS_TRY(describe_like(result, array, array->dtype, index->ndim, shape,
                         split_axis < 0 ? 1 : array->shards));
    gs_array *view = *result;
    view->split_axis = split_axis;
    index_strides(view->layout, array->layout, index);
    const int64_t start = array->shards > 1 ? index->start[array->split_axis] : 0;
    if (split_axis < 0) {
        index_shard(view, view->shard, array, gs_array_shard_at(array, start), index);
        return GS_OK;
    }
    const struct gs_index_axis walk = index->axis[split_axis];
    for (int s = 0; s < view->shards; s++) {
        const gs_shard *from = &array->shard[walk.step > 0 ? s : view->shards - 1 - s];
        const int64_t at_start = elements_before(walk, start, from->start);
        const int64_t at_end = elements_before(walk, start, from->start + from->length);
        view->shard[s].start = gs_min(at_start, at_end);
        view->shard[s].length = gs_abs(at_end - at_start);
        index_shard(view, &view->shard[s], array, from, index);
    }
    return GS_OK;
}

gs_status gs_view_part(gs_array **view, const gs_array *array, int part) {
    const gs_dtype dtype = gs_dtype_part(array->dtype);
    GS_TRY(describe_like(view, array, dtype, array->ndim, array->shape, array->shards));
    (*view)->split_axis = array->split_axis;
    copy_strides((*view)->layout, array->layout, array->ndim);
    for (int s = 0; s < array->shards; s++) {
        gs_shard *shard = &(*view)->shard[s];
        share(shard, &array->shard[s]);
        copy_strides(shard->stride, array->shard[s].stride, array->ndim);
        shard->start = array->shard[s].start;
        shard->length = array->shard[s].length;
        if (shard->data)
            shard->data += (ptrdiff_t)part * gs_dtype_size(dtype);
    }
    return GS_OK;
}

gs_status gs_view_as(gs_array **view, const gs_array *array, gs_dtype dtype) {
    const int old_bytes = gs_dtype_size(array->dtype), bytes = gs_dtype_size(dtype);
    const int last = array->ndim - 1;
    int64_t shape[GS_MAX_DIMS], stride[GS_MAX_DIMS];
    gs_shard_shape(shape, array, array->shard);
    copy_strides(stride, array->shard->stride, array->ndim);
    if (bytes != old_bytes && last >= 0) {
        shape[last] = shape[last] * old_bytes / bytes;
        stride[last] = bytes;
    }
    bool is_aligned = (uintptr_t)array->shard->data % gs_dtype_alignment(dtype) == 0;
    for (int a = 0; a <= last; a++)
        is_aligned &= shape[a] <= 1 || stride[a] % bytes == 0;
    *view = NULL;
    if (!is_aligned && array->size)
        return GS_OK;
    GS_TRY(describe_like(view, array, dtype, array->ndim, shape, 1));
    share((*view)->shard, array->shard);
    copy_strides((*view)->shard->stride, stride, array->ndim);
    copy_strides((*view)->layout, stride, array->ndim);
    return GS_OK;
}

gs_status gs_view_shard(gs_array **view, const gs_array *array, int s) {
    int64_t shape[GS_MAX_DIMS];
    gs_shard_shape(shape, array, &array->shard[s]);
    GS_TRY(describe_like(view, array, array->dtype, array->ndim, shape, 1));
    share((*view)->shard, &array->shard[s]);
    copy_strides((*view)->shard->stride, array->shard[s].stride, array->ndim);
    copy_strides((*view)->layout, array->shard[s].stride, array->ndim);
    return GS_OK;
}

gs_status gs_view_join(gs_array **view, gs_array *const *shards, int count, int axis,
                       const int64_t *layout) {
    const gs_array *first = shards[0], *largest = first;
    int64_t shape[GS_MAX_DIMS];
    for (int a = 0; a < first->ndim; a++)
        shape[a] = a == axis ? 0 : first->shape[a];
    for (int s = 0; s < count; s++) {
        shape[axis] += shards[s]->shape[axis];
        if (shards[s]->size > largest->size)
            largest = shards[s];
    }
    GS_TRY(describe_like(view, first, first->dtype, first->ndim, shape, count));
    (*view)->split_axis = count > 1 ? axis : -1;
    int8_t order[GS_MAX_DIMS];
    if (layout)
        copy_strides((*view)->layout, layout, first->ndim);
    else
        gs_dense_strides((*view)->layout, gs_dtype_size(first->dtype), first->ndim, shape,
                         gs_array_order(largest, order) ? order : NULL);
    int64_t start = 0;
    for (int s = 0; s < count; s++) {
        share(&(*view)->shard[s], shards[s]->shard);
        copy_strides((*view)->shard[s].stride, shards[s]->shard->stride, first->ndim);
        (*view)->shard[s].start = start;
        (*view)->shard[s].length = shards[s]->shape[axis];
        start += shards[s]->shape[axis];
    }
    return GS_OK;
}

/* Finds the strides of a reshaped view, or returns false if there are none. Old axes that
 * continue each other form a run, and the new axes are cut from those runs, from the innermost
 * outward. */
static bool restride(const gs_array *array, const int64_t *old_stride, int ndim,
                     const int64_t *shape, int64_t *stride) {
    int old = array->ndim - 1;
    /* The elements that are left in the current run, and their stride. */
    int64_t left = 1, step = gs_dtype_size(array->dtype);
    for (int a = ndim - 1; a >= 0; a--) {
        for (; array->size && left % shape[a]; old--) {
            if (array->shape[old] == 1)
                continue;
            if (left == 1)
                step = old_stride[old];
            else if (old_stride[old] != step * left)
                return false;
            left *= array->shape[old];
        }
        stride[a] = step;
        step *= gs_max(shape[a], 1);
        left /= gs_max(shape[a], 1);
    }
    return true;
}

bool gs_layout_reshape(int64_t *layout, const gs_array *array, int ndim, const int64_t *shape) {
    return restride(array, array->layout, ndim, shape, layout);
}

gs_status gs_view_reshape(gs_array **result, const gs_array *array, int ndim,
                          const int64_t *shape) {
    gs_array *view;
    GS_TRY(describe_like(&view, array, array->dtype, ndim, shape, 1));
    share(view->shard, array->shard);
    const bool is_view = gs_layout_reshape(view->layout, array, ndim, shape) &&
                         restride(array, array->shard->stride, ndim, shape, view->shard->stride);
    *result = is_view ? view : NULL;
    if (!is_view)
        gs_array_release(view);
    return GS_OK;
}

static void walk_strides(int64_t *to, int ndim, const int64_t *from, int from_ndim,
                         const int64_t *along) {
    for (int a = 0; a < ndim; a++) {
        to[a] = 0;
        for (int old = 0; old < from_ndim; old++)
            to[a] += gs_has_bit(along[a], old) ? from[old] : 0;
    }
}

gs_status gs_view_walk(gs_array **view, const gs_array *array, int ndim, const int64_t *shape,
                       const int64_t *along) {
    GS_TRY(describe_like(view, array, array->dtype, ndim, shape, 1));
    share((*view)->shard, array->shard);
    (*view)->is_read_only = true;
    walk_strides((*view)->shard->stride, ndim, array->shard->stride, array->ndim, along);
    walk_strides((*view)->layout, ndim, array->layout, array->ndim, along);
    return GS_OK;
}

gs_status gs_view_moved(gs_array **view, const gs_array *array, const gs_array *from,
                        gs_array *to) {
    if (gs_views_coincide(array, from)) {
        *view = gs_array_retain(to);
        return GS_OK;
    }
    *view = NULL;
    const bool shares_buffer = from->shard->buffer && array->shard->buffer == from->shard->buffer;
    if (!shares_buffer || from->shards != 1 || to->shards != 1)
        return GS_OK;
    for (int a = 0; a < from->ndim; a++)
        if (from->shape[a] != 1 && from->shard->stride[a] != to->shard->stride[a])
            return GS_OK;
    GS_TRY(describe_like(view, to, array->dtype, array->ndim, array->shape, 1));
    share((*view)->shard, to->shard);
    copy_strides((*view)->shard->stride, array->shard->stride, array->ndim);
    copy_strides((*view)->layout, array->layout, array->ndim);
    (*view)->shard->data += array->shard->data - from->shard->data;
    return GS_OK;
}
