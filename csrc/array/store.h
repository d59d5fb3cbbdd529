/* A store: an array that is not in memory, such as one in a file. It is given addresses as if it
 * were dense and in C order, so that its views are ordinary arrays. But no memory is there: a plan
 * opens slabs of it, which are. */
#pragma once

#include "core/base.h"
#include "host/monitor.h"

/* The most that a slab should take. Tests lower it, to have many slabs from little data. */
extern _Atomic int64_t gs_max_slab_bytes;

typedef struct {
    int64_t start, count, step;
} gs_range;

/* A box of a store. While it is open, it is dense and in C order at `data`. */
typedef struct {
    const struct gs_store *store;
    bool reads, writes; /* the store, on opening and on closing */
    char *data;
    void *handle; /* the store's own; NULL unless it is open */
    gs_range range[];
} gs_slab;

typedef struct gs_store {
    /* Both are called on the thread that owns the monitor. */
    gs_status (*open)(gs_slab *slab, gs_monitor *monitor);
    gs_status (*close)(gs_slab *slab, gs_monitor *monitor);
    void *identity;       /* shared by descriptions of the same values */
    bool counts_progress; /* unlike a temporary or a mask */
    const char *base;
    int ndim, item_bytes;
    int64_t bytes, shape[GS_MAX_DIMS], stride[GS_MAX_DIMS]; /* the last in elements */
    int64_t chunk[GS_MAX_DIMS]; /* a box that costs as much to read as any part of it */
} gs_store;

/* The size beyond which a temporary of a call on this store is spilled to a file. */
GS_INLINE int64_t gs_store_spill_bytes(const gs_store *store) {
    return gs_clamp(store->bytes / 4, gs_max_slab_bytes / 2, 10 * gs_max_slab_bytes);
}

/* Where an axis of a view crosses from one chunk into the next: wherever `origin + position * step`
 * reaches a multiple of `span`, which is 0 if it never does. */
typedef struct {
    int64_t origin, step, span;
} gs_cut;

gs_cut gs_store_cut(const gs_store *store, const char *data, int64_t stride, int64_t length);

/* The first crossing after `position`. */
GS_INLINE int64_t gs_cut_after(gs_cut cut, int64_t position) {
    const int64_t next = ((cut.origin + position * cut.step) / cut.span + 1) * cut.span;
    return gs_ceil_div(next - cut.origin, cut.step);
}
