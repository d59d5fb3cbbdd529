#include "runtime/array.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "cuda/cuda.h"

void gs_placement_single(gs_placement *placement, gs_device *device) {
    placement->count = 1;
    placement->axis = -1;
    placement->device[0] = device;
}

void gs_placement_of(gs_placement *placement, const gs_array *array) {
    placement->count = array->shards;
    placement->axis = array->split_axis;
    for (int s = 0; s < array->shards; s++) {
        placement->device[s] = array->shard[s].device;
        placement->start[s] = array->shard[s].start;
        placement->start[s + 1] = array->shard[s].start + array->shard[s].length;
    }
}

bool gs_array_placed_alike(const gs_array *a, const gs_array *b) {
    if (a->shards != b->shards || a->split_axis != b->split_axis)
        return false;
    for (int s = 0; s < a->shards; s++)
        if (a->shard[s].device != b->shard[s].device || a->shard[s].start != b->shard[s].start)
            return false;
    return true;
}

gs_shape_text gs_shape_format(int ndim, const int64_t *shape) {
    gs_shape_text result;
    const int room = (int)sizeof result.text - 32; /* for one more number, and the end */
    int length = sprintf(result.text, "("), a = 0;
    for (; a < ndim && length < room; a++)
        length += sprintf(result.text + length, a ? ", %lld" : "%lld", (long long)shape[a]);
    sprintf(result.text + length, "%s)", a < ndim ? ", ..." : ndim == 1 ? "," : "");
    return result;
}

gs_status gs_shape_size(int ndim, const int64_t *shape, int item_bytes, int64_t *size) {
    int64_t bytes = item_bytes;
    int long_axes = 0;
    *size = 1;
    for (int a = 0; a < ndim; a++) {
        if (__builtin_mul_overflow(bytes, gs_max(shape[a], 1), &bytes) || bytes > INT64_MAX / 256)
            return GS_FAIL(GS_BAD_VALUE, "an array of shape %s is too big",
                           gs_shape_format(ndim, shape).text);
        *size *= shape[a];
        long_axes += shape[a] > 1;
    }
    if (long_axes > GS_MAX_AXES)
        return GS_FAIL(GS_BAD_VALUE, "shape %s has more than %d axes longer than 1",
                       gs_shape_format(ndim, shape).text, GS_MAX_AXES);
    return GS_OK;
}

gs_status gs_array_describe(gs_array **result, gs_dtype dtype, int ndim, const int64_t *shape,
                            int shards) {
    int64_t size;
    GS_TRY(gs_shape_size(ndim, shape, gs_dtype_size(dtype), &size));
    const size_t bytes =
        sizeof(gs_array) + shards * sizeof(gs_shard) + sizeof(int64_t) * (shards + 1) * ndim;
    gs_array *array = gs_host_allocate(bytes);
    if (!array)
        return GS_FAIL_HOST_MEMORY(bytes);
    *array = (gs_array){.references = 1,
                        .dtype = dtype,
                        .ndim = ndim,
                        .shards = shards,
                        .split_axis = -1,
                        .size = size,
                        .shape = (int64_t *)&array->shard[shards]};
    for (int a = 0; a < ndim; a++)
        array->shape[a] = shape[a];
    for (int s = 0; s < shards; s++)
        array->shard[s] = (gs_shard){.stride = array->shape + (ptrdiff_t)(s + 1) * ndim};
    *result = array;
    return GS_OK;
}

static gs_status own(gs_shard *shard, gs_buffer buffer) {
    shard->buffer = gs_host_allocate(sizeof buffer);
    if (!shard->buffer)
        return GS_FAIL_HOST_MEMORY(sizeof buffer);
    *shard->buffer = buffer;
    return GS_OK;
}

static gs_status allocate_shard(gs_array *array, gs_shard *shard, const int8_t *order,
                                const gs_call *call) {
    int64_t stride = gs_dtype_size(array->dtype), bytes = stride;
    for (int i = array->ndim - 1; i >= 0; i--) {
        const int axis = order ? order[i] : i;
        shard->stride[axis] = stride;
        stride *= gs_max(1, gs_shard_extent(array, shard, axis));
        bytes *= gs_shard_extent(array, shard, axis);
    }
    if (!bytes)
        return GS_OK;
    GS_TRY(gs_call_allocate(call, shard->device, bytes, &shard->data));
    if (call->report)
        return GS_OK;
    const gs_status status = own(
        shard,
        (gs_buffer){.references = 1, .device = shard->device, .data = shard->data, .bytes = bytes});
    if (status != GS_OK)
        gs_call_release(call, shard->device, shard->data, bytes);
    return status;
}

gs_status gs_array_allocate(gs_array **result, gs_dtype dtype, int ndim, const int64_t *shape,
                            const int8_t *order, const gs_placement *placement,
                            const gs_call *call) {
    gs_array *array;
    GS_TRY(gs_array_describe(&array, dtype, ndim, shape, placement->count));
    array->split_axis = placement->axis;
    for (int s = 0; s < placement->count; s++) {
        gs_shard *shard = &array->shard[s];
        shard->device = placement->device[s];
        if (placement->axis >= 0) {
            shard->start = placement->start[s];
            shard->length = placement->start[s + 1] - shard->start;
        }
        const gs_status status = allocate_shard(array, shard, order, call);
        if (status != GS_OK) {
            gs_array_release(array);
            return status;
        }
    }
    *result = array;
    return GS_OK;
}

gs_status gs_array_borrow(gs_array **array, gs_device *device, char *data, gs_dtype dtype, int ndim,
                          const int64_t *shape, const int64_t *stride) {
    GS_TRY(gs_array_describe(array, dtype, ndim, shape, 1));
    gs_shard *shard = (*array)->shard;
    shard->device = device;
    shard->data = data;
    int64_t dense = gs_dtype_size(dtype);
    for (int a = ndim - 1; a >= 0; dense *= gs_max(1, shape[a--]))
        shard->stride[a] = stride ? stride[a] : dense;
    return GS_OK;
}

gs_status gs_array_adopt(gs_array *array, void (*disown)(void *), void *owner) {
    return own(array->shard, (gs_buffer){.references = 1,
                                         .device = array->shard->device,
                                         .disown = disown,
                                         .owner = owner,
                                         .is_shared = true});
}

gs_array *gs_array_retain(gs_array *array) {
    atomic_fetch_add_explicit(&array->references, 1, memory_order_relaxed);
    return array;
}

static void release_buffer(gs_buffer *buffer) {
    if (!buffer || --buffer->references)
        return;
    /* Neither allocator knows the other library's streams, and would hand the memory out again. */
    if (buffer->is_shared && gs_is_gpu(buffer->device))
        gs_cuda_quiesce(buffer->device);
    if (buffer->disown)
        buffer->disown(buffer->owner);
    else
        buffer->device->backend->release(buffer->device, buffer->data, buffer->bytes);
    free(buffer);
}

void gs_array_release(gs_array *array) {
    if (!array || --array->references)
        return;
    for (int s = 0; s < array->shards; s++)
        release_buffer(array->shard[s].buffer);
    free(array);
}

const gs_shard *gs_array_shard_at(const gs_array *array, int64_t position) {
    const gs_shard *shard = array->shard, *last = shard + array->shards - 1;
    while (shard < last && position >= shard->start + shard->length)
        shard++;
    return shard;
}

bool gs_array_order(const gs_array *array, int8_t order[GS_MAX_DIMS]) {
    const gs_shard *shard = gs_array_shard_at(array, 0);
    int64_t stride[GS_MAX_DIMS];
    for (int a = 0; a < array->ndim; a++) {
        order[a] = (int8_t)a;
        stride[a] = array->shape[a] > 1 ? gs_abs(shard->stride[a]) : 0;
    }
    /* Axes that say nothing, being broadcast or of length 1, keep their places. */
    bool moved = false;
    for (int i = 0; i < array->ndim; i++) {
        for (int j = i + 1; j < array->ndim; j++) {
            if (stride[order[i]] && stride[order[j]] > stride[order[i]]) {
                const int8_t outer = order[j];
                order[j] = order[i];
                order[i] = outer;
                moved = true;
            }
        }
    }
    return moved;
}
