/* A store is an array that is not in memory, such as one in a file. It is given addresses as if
 * it were dense and in C order, so that its views are ordinary arrays. But no memory is at those
 * addresses. Instead, a plan opens slabs: boxes of the store that are brought into real memory. */
#pragma once

#include "core/base.h"
#include "host/monitor.h"

/* The most bytes that a slab should take. Tests lower it, to get many slabs from little data. */
extern _Atomic int64_t gs_max_slab_bytes;

typedef struct {
    int64_t start, count, step;
} gs_range;

/* A box of a store. While the slab is open, its elements are dense and in C order at `data`. */
typedef struct {
    const struct gs_store *store;
    /* Whether opening reads from the store, and whether closing writes to it. */
    bool reads, writes;
    char *data;
    void *handle; /* This belongs to the store's functions. It is NULL unless the slab is open. */
    gs_range range[];
} gs_slab;

typedef struct gs_store {
    /* Both functions are called on the thread that owns the monitor. */
    gs_status (*open)(gs_slab *slab, gs_monitor *monitor);
    gs_status (*close)(gs_slab *slab, gs_monitor *monitor);
    void *identity;       /* All descriptions of the same values have the same identity. */
    bool counts_progress; /* This is false for a temporary or a mask. */
    bool is_parallel;     /* Many threads read the chunks of a slab. */
    const char *base;
    int ndim, item_bytes;
    int64_t bytes, shape[GS_MAX_DIMS], stride[GS_MAX_DIMS]; /* The strides are in elements. */
    /* The shape of a chunk: a box that costs as much to read in part as in whole. */
    int64_t chunk[GS_MAX_DIMS];
} gs_store;

/* Returns the size beyond which a temporary of a call on this store is spilled to a file. */
GS_INLINE int64_t gs_store_spill_bytes(const gs_store *store) {
    return gs_clamp(store->bytes / 4, gs_max_slab_bytes / 2, 10 * gs_max_slab_bytes);
}

/* A cut says where an axis of a view crosses from one chunk into the next. That happens wherever
 * `origin + position * step` reaches a multiple of `span`. A span of 0 means that it never does. */
typedef struct {
    int64_t origin, step, span;
} gs_cut;

gs_cut gs_store_cut(const gs_store *store, const char *data, int64_t stride, int64_t length);

/* Returns the first position after `position` at which a new chunk starts. */
GS_INLINE int64_t gs_cut_after(gs_cut cut, int64_t position) {
    const int64_t next = ((cut.origin + position * cut.step) / cut.span + 1) * cut.span;
    return gs_ceil_div(next - cut.origin, cut.step);
}
