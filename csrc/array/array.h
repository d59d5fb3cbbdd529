/* Arrays as the engine sees them: host operands, and data that is on one device or split over
 * several. A gs_array is an immutable, reference-counted description. A function that yields one
 * gives a new reference. */
#pragma once

#include "array/backing.h"
#include "array/index.h"
#include "array/store.h"
#include "backend/backend.h"
#include "core/dtype.h"

/* One allocation, which all the views of it share. */
typedef struct {
    atomic_int references;
    gs_device *device;
    char *data;
    int64_t bytes;
    /* If another library allocated the memory, this function gives it back to `owner`. */
    void (*disown)(void *owner);
    void *owner;
    const gs_store *store; /* The store that the addresses stand for, or NULL for real memory. */
    int64_t writes;        /* The number of calls that have had this buffer as an output. */
    /* Another library has seen the memory, and its streams may still use it. */
    atomic_bool is_shared;
} gs_buffer;

/* Makes a buffer that owns memory from the device's allocator. On failure, the memory is released
 * and `*buffer` is NULL. */
GS_MUST_USE gs_status gs_buffer_own(gs_buffer **buffer, gs_device *device, char *data,
                                    int64_t bytes);
void gs_buffer_release(gs_buffer *buffer); /* The buffer may be NULL. */

/* The part of an array that is on one device. */
typedef struct {
    gs_buffer *buffer; /* This is NULL if the shard owns no memory. */
    gs_device *device;
    char *data;
    int64_t start, length; /* The shard's range along the split axis. */
    int64_t *stride;       /* The strides in bytes. */
} gs_shard;

typedef struct {
    atomic_int references;
    gs_dtype dtype;
    /* The array is a host operand: it is sent to wherever a call runs, and has no say in where
     * that is. */
    bool is_host;
    bool is_swapped, is_read_only;
    int ndim, shards, split_axis; /* `split_axis` is -1 if there is only one shard. */
    int64_t size;
    int64_t *shape;
    /* The strides that the equivalent NumPy array would have. They differ from a shard's own
     * strides if the array is split along an inner axis, or is a view of such an array. */
    int64_t *layout;
    gs_backing backing;
    gs_shard shard[];
} gs_array;

typedef struct {
    int count;
    gs_device *device[GS_MAX_SHARDS];
} gs_devices;

/* A placement says which device has which part of an array. Shard i covers [start[i], start[i +
 * 1]) along `axis`, which is -1 if there is only one shard. */
typedef struct {
    int count, axis;
    gs_device *device[GS_MAX_SHARDS];
    int64_t start[GS_MAX_SHARDS + 1];
} gs_placement;

void gs_placement_single(gs_placement *placement, gs_device *device);
void gs_placement_of(gs_placement *placement, const gs_array *array);
bool gs_array_placed_alike(const gs_array *a, const gs_array *b);

/* Computes the number of elements. Fails if the shape has too many axes longer than 1, or if its
 * size in bytes would overflow. */
GS_MUST_USE gs_status gs_shape_size(int ndim, const int64_t *shape, int item_bytes, int64_t *size);

typedef struct {
    char text[160];
} gs_shape_text;
gs_shape_text gs_shape_format(int ndim, const int64_t *shape);

/* Allocates only the description of an array. The caller fills in the shards. */
GS_MUST_USE gs_status gs_array_describe(gs_array **array, gs_dtype dtype, int ndim,
                                        const int64_t *shape, int shards);

/* Describes a dense array, but gives it no memory yet. `order` lists the axes from the outermost
 * in memory; NULL is C order. */
GS_MUST_USE gs_status gs_array_lay_out(gs_array **array, gs_dtype dtype, int ndim,
                                       const int64_t *shape, const int8_t *order,
                                       const gs_placement *placement);
int64_t gs_shard_bytes(const gs_array *array, const gs_shard *shard);
GS_MUST_USE gs_status gs_shard_allocate(gs_shard *shard, int64_t bytes);

/* Lays out a dense array, and allocates each of its shards. */
GS_MUST_USE gs_status gs_array_allocate(gs_array **array, gs_dtype dtype, int ndim,
                                        const int64_t *shape, const int8_t *order,
                                        const gs_placement *placement);

/* Makes an iota: the numbers 0, 1, ... in C order, which take no memory. The placement may split
 * it along axis 0 only. */
GS_MUST_USE gs_status gs_array_iota(gs_array **array, int ndim, const int64_t *shape,
                                    const gs_placement *placement);
GS_INLINE bool gs_array_is_iota(const gs_array *a) { return gs_is_iota_address(a->shard->data); }

GS_INLINE const gs_store *gs_array_store(const gs_array *a) {
    return a->is_host && a->shard->buffer ? a->shard->buffer->store : NULL;
}

/* Describes memory that something else keeps alive. */
GS_MUST_USE gs_status gs_array_borrow(gs_array **array, gs_device *device, char *data,
                                      gs_dtype dtype, int ndim, const int64_t *shape,
                                      const int64_t *stride);

/* Makes a borrowed array call `disown(owner)` when its last view is gone. If this function
 * fails, `disown` is never called. */
GS_MUST_USE gs_status gs_array_adopt(gs_array *array, void (*disown)(void *), void *owner);

gs_array *gs_array_retain(gs_array *array);
void gs_array_release(gs_array *array); /* The array may be NULL. */

GS_INLINE int64_t gs_array_bytes(const gs_array *a) { return a->size * gs_dtype_size(a->dtype); }
GS_INLINE int64_t gs_shard_extent(const gs_array *array, const gs_shard *shard, int axis) {
    return axis == array->split_axis ? shard->length : array->shape[axis];
}
GS_INLINE void gs_shard_shape(int64_t *shape, const gs_array *array, const gs_shard *shard) {
    for (int a = 0; a < array->ndim; a++)
        shape[a] = gs_shard_extent(array, shard, a);
}

/* Returns the shard that holds `position` along the split axis. */
const gs_shard *gs_array_shard_at(const gs_array *array, int64_t position);

/* Finds the order of the axes in memory, and returns false if that is C order. */
bool gs_array_order(const gs_array *array, int8_t order[GS_MAX_DIMS]);
