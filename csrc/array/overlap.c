/* Compares the memory of two arrays, from their addresses and strides. */
#include "array/overlap.h"

typedef struct {
    int64_t low, bytes;
} span;

/* This avoids a division in the usual cases, as it is slow. */
static bool is_multiple(int64_t stride, int64_t period) {
    return stride <= period ? stride == period || !stride : stride % period == 0;
}

/* Returns the range of addresses that a shard touches, counted from `zero`. If `period` is not
 * 0, axes whose stride is a multiple of it are ignored. */
static span span_of(const gs_array *array, const gs_shard *shard, intptr_t zero, int64_t period) {
    span s = {(intptr_t)shard->data - zero, gs_dtype_size(array->dtype)};
    for (int a = 0; a < array->ndim; a++) {
        const int64_t extent = gs_shard_extent(array, shard, a);
        if (!extent)
            return (span){0, 0};
        if (period && is_multiple(gs_abs(shard->stride[a]), period))
            continue;
        s.low += gs_min(0, (extent - 1) * shard->stride[a]);
        s.bytes += (extent - 1) * gs_abs(shard->stride[a]);
    }
    return s;
}

/* If the two arrays are memory maps of one file, returns how much higher the same byte lies in
 * `b` than in `a`. Otherwise returns 0. */
static intptr_t shift_between(const gs_array *a, const gs_array *b) {
    return gs_map_the_same_file(&a->backing, &b->backing) ? b->backing.start - a->backing.start : 0;
}

/* Returns whether an array fills most of its span, as the interior of a grid does. Two arrays that
 * do hardly ever interleave, and are taken to overlap if their spans do. */
static bool is_nearly_dense(const gs_array *array, span s) {
    return array->shards == 1 && gs_array_bytes(array) > s.bytes - s.bytes / 8;
}

static bool shards_may_overlap(const gs_array *a, const gs_shard *in_a, const gs_array *b,
                               const gs_shard *in_b) {
    const intptr_t shift = shift_between(a, b);
    span first = span_of(a, in_a, 0, 0), second = span_of(b, in_b, shift, 0);
    if (first.low >= second.low + second.bytes || second.low >= first.low + first.bytes)
        return false;
    if (is_nearly_dense(a, first) && is_nearly_dense(b, second))
        return true;
    /* Two columns of one matrix, or two fields of one record, interleave without overlapping.
     * They show as separate ranges when addresses are taken modulo a stride. */
    for (int axis = 0; axis < a->ndim; axis++) {
        const int64_t period = gs_abs(in_a->stride[axis]);
        if (period <= gs_dtype_size(a->dtype))
            continue;
        first = span_of(a, in_a, 0, period);
        second = span_of(b, in_b, shift, period);
        if (first.bytes + second.bytes > period)
            continue;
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
