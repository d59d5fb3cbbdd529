/* Describes, allocates and releases arrays. */
#include "array/array.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/recording.h"
#include "host/memory.h"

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
    /* The margin leaves room for one more number and the ending. */
    const int room = (int)sizeof result.text - 32;
    int length = sprintf(result.text, "("), a = 0;
    for (; a < ndim && length < room; a++)
        length += sprintf(result.text + length, a ? ", %lld" : "%lld", (long long)shape[a]);
    const char *ending = "";
    if (a < ndim)
        ending = ", ...";
    else if (ndim == 1)
        ending = ",";
    sprintf(result.text + length, "%s)", ending);
    return result;
}

gs_status gs_shape_size(int ndim, const int64_t *shape, int item_bytes, int64_t *size) {
    int64_t bytes = item_bytes;
    int long_axes = 0;
    *size = 1;
    for (int a = 0; a < ndim; a++) {
        if (shape[a] < 0)
            return GS_FAIL(GS_BAD_VALUE, "negative dimensions are not allowed");
        if (__builtin_mul_overflow(bytes, gs_max(shape[a], 1), &bytes) || bytes > INT64_MAX / 256)
            return GS_FAIL(GS_BAD_VALUE, "an array of shape %s is too big",
                           gs_shape_format(ndim, shape).text);
        *size *= shape[a];
        if (shape[a] > 1)
            long_axes++;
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
        sizeof(gs_array) + shards * sizeof(gs_shard) + sizeof(int64_t) * (shards + 2) * ndim;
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
    array->layout = array->shape + ndim;
    for (int s = 0; s < shards; s++)
        array->shard[s] = (gs_shard){.stride = array->shape + (ptrdiff_t)(s + 2) * ndim};
    *result = array;
    return GS_OK;
}

/* Makes a copy of `buffer` on the heap. */
static gs_status keep(gs_buffer **kept, gs_buffer buffer) {
    *kept = gs_host_allocate(sizeof buffer);
    if (!*kept)
        return GS_FAIL_HOST_MEMORY(sizeof buffer);
    **kept = buffer;
    return GS_OK;
}

gs_status gs_array_lay_out(gs_array **result, gs_dtype dtype, int ndim, const int64_t *shape,
                           const int8_t *order, const gs_placement *placement) {
    GS_TRY(gs_array_describe(result, dtype, ndim, shape, placement->count));
    gs_array *array = *result;
    array->split_axis = placement->axis;
    gs_dense_strides(array->layout, gs_dtype_size(dtype), ndim, shape, order);
    for (int s = 0; s < placement->count; s++) {
        gs_shard *shard = &array->shard[s];
        shard->device = placement->device[s];
        if (placement->axis >= 0) {
            shard->start = placement->start[s];
            shard->length = placement->start[s + 1] - shard->start;
        }
        int64_t extent[GS_MAX_DIMS];
        gs_shard_shape(extent, array, shard);
        gs_dense_strides(shard->stride, gs_dtype_size(dtype), ndim, extent, order);
    }
    return GS_OK;
}

gs_status gs_array_iota(gs_array **array, int ndim, const int64_t *shape,
                        const gs_placement *placement) {
    GS_TRY(gs_array_lay_out(array, GS_I64, ndim, shape, NULL, placement));
    for (gs_shard *shard = (*array)->shard; shard < (*array)->shard + placement->count; shard++)
        shard->data = (char *)(GS_IOTA_ORIGIN + (ndim ? shard->start * shard->stride[0] : 0));
    return GS_OK;
}

int64_t gs_shard_bytes(const gs_array *array, const gs_shard *shard) {
    const int64_t bytes = gs_array_bytes(array);
    return bytes && array->shards > 1 ? bytes / array->shape[array->split_axis] * shard->length
                                      : bytes;
}

gs_status gs_buffer_own(gs_buffer **buffer, gs_device *device, char *data, int64_t bytes) {
    const gs_status status =
        keep(buffer, (gs_buffer){.references = 1, .device = device, .data = data, .bytes = bytes});
    if (status != GS_OK)
        device->backend->release(device, data, bytes);
    return status;
}

gs_status gs_shard_allocate(gs_shard *shard, int64_t bytes) {
    gs_device *device = shard->device;
    GS_TRY(device->backend->allocate(device, bytes, &shard->data));
    GS_TRY(gs_buffer_own(&shard->buffer, device, shard->data, bytes));
    gs_record_allocation(device, shard->data, bytes);
    return GS_OK;
}

gs_status gs_array_allocate(gs_array **result, gs_dtype dtype, int ndim, const int64_t *shape,
                            const int8_t *order, const gs_placement *placement) {
    GS_TRY(gs_array_lay_out(result, dtype, ndim, shape, order, placement));
    gs_array *array = *result;
    for (gs_shard *shard = array->shard; shard < array->shard + array->shards; shard++) {
        const int64_t bytes = gs_shard_bytes(array, shard);
        const gs_status status = bytes ? gs_shard_allocate(shard, bytes) : GS_OK;
        if (status != GS_OK) {
            gs_array_release(array);
            *result = NULL;
            return status;
        }
    }
    return GS_OK;
}

gs_status gs_array_borrow(gs_array **array, gs_device *device, char *data, gs_dtype dtype, int ndim,
                          const int64_t *shape, const int64_t *stride) {
    GS_TRY(gs_array_describe(array, dtype, ndim, shape, 1));
    gs_shard *shard = (*array)->shard;
    shard->device = device;
    shard->data = data;
    if (stride)
        memcpy(shard->stride, stride, ndim * sizeof *stride);
    else
        gs_dense_strides(shard->stride, gs_dtype_size(dtype), ndim, shape, NULL);
    memcpy((*array)->layout, shard->stride, ndim * sizeof *stride);
    return GS_OK;
}

gs_status gs_array_adopt(gs_array *array, void (*disown)(void *), void *owner) {
    return keep(&array->shard->buffer, (gs_buffer){.references = 1,
                                                   .device = array->shard->device,
                                                   .disown = disown,
                                                   .owner = owner,
                                                   .is_shared = true});
}

gs_array *gs_array_retain(gs_array *array) {
    atomic_fetch_add_explicit(&array->references, 1, memory_order_relaxed);
    return array;
}

void gs_buffer_release(gs_buffer *buffer) {
    if (!buffer || --buffer->references)
        return;
    /* The allocator does not know about the other library's streams, and could hand the memory
     * out again while they still use it. */
    if (buffer->is_shared && gs_is_gpu(buffer->device))
        buffer->device->backend->quiesce(buffer->device);
    if (buffer->disown) {
        buffer->disown(buffer->owner);
    } else {
        gs_record_release(buffer->data);
        buffer->device->backend->release(buffer->device, buffer->data, buffer->bytes);
    }
    free(buffer);
}

void gs_array_release(gs_array *array) {
    if (!array || --array->references)
        return;
    for (int s = 0; s < array->shards; s++)
        gs_buffer_release(array->shard[s].buffer);
    free(array);
}

const gs_shard *gs_array_shard_at(const gs_array *array, int64_t position) {
    const gs_shard *shard = array->shard, *last = shard + array->shards - 1;
    while (shard < last && position >= shard->start + shard->length)
        shard++;
    return shard;
}

bool gs_array_order(const gs_array *array, int8_t order[GS_MAX_DIMS]) {
    int64_t stride[GS_MAX_DIMS];
    for (int a = 0; a < array->ndim; a++)
        stride[a] = array->shape[a] > 1 ? gs_abs(array->layout[a]) : 0;
    return gs_sort_axes(order, array->ndim, stride);
}
