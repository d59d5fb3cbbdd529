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

/* Leaves the strides, `start` and `length` to the caller. */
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

/* How many of the walk's elements come before it crosses `edge`. */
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
        split_axis =
            array->shards > 1 && index->axis[a].source == array->split_axis ? a : split_axis;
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
        largest = shards[s]->size > largest->size ? shards[s] : largest;
    }
    GS_TRY(describe_like(view, first, first->dtype, first->ndim, shape, count));
    (*view)->split_axis = count > 1 ? axis : -1;
    int8_t order[GS_MAX_DIMS];
    if (layout)
        copy_strides((*view)->layout, layout, first->ndim);
    else
        gs_dense_strides((*view)->layout, gs_dtype_size(first->dtype), first->ndim, shape,
                         gs_array_order(largest, order) ? order : NULL);
    for (int64_t s = 0, start = 0; s < count; start += shards[s++]->shape[axis]) {
        share(&(*view)->shard[s], shards[s]->shard);
        copy_strides((*view)->shard[s].stride, shards[s]->shard->stride, first->ndim);
        (*view)->shard[s].start = start;
        (*view)->shard[s].length = shards[s]->shape[axis];
    }
    return GS_OK;
}

/* Deals the new axes, from the innermost, out of runs of old axes that continue each other. */
static bool restride(const gs_array *array, const int64_t *old_stride, int ndim,
                     const int64_t *shape, int64_t *stride) {
    int old = array->ndim - 1;
    int64_t left = 1, step = gs_dtype_size(array->dtype); /* of the current run */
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
    gs_array_release(*result ? NULL : view);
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

typedef struct {
    int64_t low, bytes;
} span;

/* The addresses that a shard touches, counted from `zero`, ignoring axes whose stride is a multiple
 * of `period`. */
static span span_of(const gs_array *array, const gs_shard *shard, intptr_t zero, int64_t period) {
    span s = {(intptr_t)shard->data - zero, gs_dtype_size(array->dtype)};
    for (int a = 0; a < array->ndim; a++) {
        const int64_t extent = gs_shard_extent(array, shard, a);
        if (!extent)
            return (span){0, 0};
        if (period && shard->stride[a] % period == 0)
            continue;
        s.low += gs_min(0, (extent - 1) * shard->stride[a]);
        s.bytes += (extent - 1) * gs_abs(shard->stride[a]);
    }
    return s;
}

/* How much higher the same bytes lie in `b`, if the two are memory maps of one file. */
static intptr_t shift_between(const gs_array *a, const gs_array *b) {
    return gs_map_the_same_file(&a->backing, &b->backing) ? b->backing.start - a->backing.start : 0;
}

static bool shards_may_overlap(const gs_array *a, const gs_shard *in_a, const gs_array *b,
                               const gs_shard *in_b) {
    const intptr_t shift = shift_between(a, b);
    span first = span_of(a, in_a, 0, 0), second = span_of(b, in_b, shift, 0);
    if (first.low >= second.low + second.bytes || second.low >= first.low + first.bytes)
        return false;
    /* Columns of one matrix, or fields of one record, interleave but keep apart modulo a stride. */
    for (int axis = 0; axis < a->ndim; axis++) {
        const int64_t period = gs_abs(in_a->stride[axis]);
        if (!period)
            continue;
        first = span_of(a, in_a, 0, period);
        second = span_of(b, in_b, shift, period);
        const int64_t distance = ((second.low - first.low) % period + period) % period;
        if (distance >= first.bytes && distance + second.bytes <= period)
            return false;
    }
    return true;
}

bool gs_views_may_overlap(const gs_array *a, const gs_array *b) {
    if (gs_are_different_handles(&a->backing, &b->backing) &&
        !gs_map_the_same_file(&a->backing, &b->backing))
        return a->size && b->size && !gs_are_known_apart(&a->backing, &b->backing);
    for (const gs_shard *in_a = a->shard; in_a < a->shard + a->shards; in_a++)
        for (const gs_shard *in_b = b->shard; in_b < b->shard + b->shards; in_b++)
            if (in_a->device == in_b->device && shards_may_overlap(a, in_a, b, in_b))
                return true;
    return false;
}

bool gs_views_coincide(const gs_array *a, const gs_array *b) {
    if (a->dtype != b->dtype || a->is_swapped != b->is_swapped || a->ndim != b->ndim ||
        !gs_array_placed_alike(a, b))
        return false;
    for (int s = 0; s < a->shards; s++) {
        if ((intptr_t)b->shard[s].data - (intptr_t)a->shard[s].data != shift_between(a, b))
            return false;
        for (int axis = 0; axis < a->ndim; axis++)
            if (a->shape[axis] != b->shape[axis] ||
                (a->shape[axis] > 1 && a->shard[s].stride[axis] != b->shard[s].stride[axis]))
                return false;
    }
    return true;
}

gs_status gs_view_moved(gs_array **view, const gs_array *array, const gs_array *from,
                        gs_array *to) {
    *view = gs_views_coincide(array, from) ? gs_array_retain(to) : NULL;
    bool lies_alike = !*view && from->shard->buffer &&
                      array->shard->buffer == from->shard->buffer && from->shards == 1 &&
                      to->shards == 1;
    for (int a = 0; lies_alike && a < from->ndim; a++)
        lies_alike = from->shape[a] == 1 || from->shard->stride[a] == to->shard->stride[a];
    if (!lies_alike)
        return GS_OK;
    GS_TRY(describe_like(view, to, array->dtype, array->ndim, array->shape, 1));
    share((*view)->shard, to->shard);
    copy_strides((*view)->shard->stride, array->shard->stride, array->ndim);
    copy_strides((*view)->layout, array->layout, array->ndim);
    (*view)->shard->data += array->shard->data - from->shard->data;
    return GS_OK;
}
