/* Strided copies on the host. Contiguous axes are joined first, and then a loop is chosen for
 * the size of the items. */
#include "host/copy.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, SHORT_AXIS = 8, BLOCK_ROWS = 256 };

typedef struct {
    int64_t count, to, from; /* A length, and the strides of the destination and the source. */
} dimension;

/* A copy with its contiguous axes joined. Bytes that are contiguous on both sides are one item. */
typedef struct {
    int64_t item_bytes;
    bool swap, bypass_cache;
    int rank;
    dimension dim[GS_MAX_AXES + 2];
} layout;

static void copy_bypassing_cache(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
#ifdef __SSE2__
    done = (int64_t)(-(uintptr_t)to % LINE_BYTES);
    memcpy(to, from, done);
    for (; done + LINE_BYTES <= bytes; done += LINE_BYTES) {
        /* Prefetch a page ahead, because hardware prefetching stops at each page boundary. */
        __builtin_prefetch((const void *)((uintptr_t)from + done + PAGE_BYTES), 0, 2);
        for (int i = 0; i < LINE_BYTES; i += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + done + i),
                             _mm_loadu_si128((const __m128i *)(from + done + i)));
    }
#endif
    memcpy(to + done, from + done, bytes - done);
}

/* Repeats the item at `to` until there are `count` of them. */
static void replicate(char *to, int64_t item_bytes, int64_t count) {
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(to + done * item_bytes, to, gs_min(done, count - done) * item_bytes);
}

/* When this is inlined with a constant size, each memcpy becomes one move that needs no
 * alignment. */
GS_INLINE void move_items(char *to, const char *from, dimension d, int64_t bytes) {
    for (int64_t i = 0; i < d.count; i++)
        memcpy(to + i * d.to, from + i * d.from, bytes);
}

GS_INLINE void swap_items(char *to, const char *from, dimension d, int bytes) {
    for (int64_t i = 0; i < d.count; i++) {
        uint64_t item = 0;
        memcpy(&item, from + i * d.from, bytes);
        item = __builtin_bswap64(item);
        memcpy(to + i * d.to, (char *)(&item + 1) - bytes, bytes);
    }
}

/* Copies items of a cache line or more. The hardware prefetcher takes a few lines to notice each
 * new row, so the coming rows are prefetched here. */
static void move_rows(const layout *l, char *to, const char *from, dimension d) {
    const int64_t ahead = gs_ceil_div(PAGE_BYTES, l->item_bytes);
    for (int64_t i = 0; i < d.count; i++) {
        for (int64_t at = 0; i + ahead < d.count && at < gs_min(l->item_bytes, PAGE_BYTES);
             at += LINE_BYTES)
            __builtin_prefetch(from + (i + ahead) * d.from + at, 0, 2);
        if (l->bypass_cache)
            copy_bypassing_cache(to + i * d.to, from + i * d.from, l->item_bytes);
        else
            memcpy(to + i * d.to, from + i * d.from, l->item_bytes);
    }
}

static void copy_line(const layout *l, char *to, const char *from, dimension d) {
    if (d.from == 0 && d.to == l->item_bytes && d.count > 2 * SHORT_AXIS) {
        copy_line(l, to, from, (dimension){1, 0, 0});
        replicate(to, l->item_bytes, d.count);
    } else if (l->item_bytes >= LINE_BYTES) {
        move_rows(l, to, from, d);
    } else if (l->swap && l->item_bytes == 2) {
        swap_items(to, from, d, 2);
    } else if (l->swap && l->item_bytes == 4) {
        swap_items(to, from, d, 4);
    } else if (l->swap && l->item_bytes == 8) {
        swap_items(to, from, d, 8);
    } else {
        switch (l->item_bytes) {
        case 1: move_items(to, from, d, 1); break;
        case 2: move_items(to, from, d, 2); break;
        case 4: move_items(to, from, d, 4); break;
        case 8: move_items(to, from, d, 8); break;
        case 12: move_items(to, from, d, 12); break;
        case 16: move_items(to, from, d, 16); break;
        default: move_items(to, from, d, l->item_bytes);
        }
    }
}

static void copy_box(const layout *l, int rank, char *to, const char *from) {
    const dimension inner = l->dim[0], outer = l->dim[rank - 1];
    if (rank == 1) {
        copy_line(l, to, from, inner);
    } else if (rank == 2 && inner.count < SHORT_AXIS && outer.count > SHORT_AXIS) {
        /* The inner axis is short, so loop along the long axis instead, in blocks that stay in
         * the cache. */
        for (int64_t row = 0; row < outer.count; row += BLOCK_ROWS)
            for (int64_t i = 0; i < inner.count; i++)
                copy_line(l, to + row * outer.to + i * inner.to,
                          from + row * outer.from + i * inner.from,
                          (dimension){gs_min(BLOCK_ROWS, outer.count - row), outer.to, outer.from});
    } else {
        for (int64_t i = 0; i < outer.count; i++)
            copy_box(l, rank - 1, to + i * outer.to, from + i * outer.from);
    }
}

/* Adds the next outer axis, joining it to the item or to the last axis where it can. */
static void add_dimension(layout *l, dimension d) {
    dimension *last = l->rank ? &l->dim[l->rank - 1] : NULL;
    if (d.count == 1)
        return;
    if (!last && !l->swap && d.to == l->item_bytes && d.from == l->item_bytes)
        l->item_bytes *= d.count;
    else if (last && d.to == last->to * last->count && d.from == last->from * last->count)
        last->count *= d.count;
    else
        l->dim[l->rank++] = d;
}

void gs_host_copy(const gs_copy *copy, bool bypass_cache) {
    layout l;
    l.swap = copy->swap;
    l.item_bytes = l.swap ? gs_dtype_alignment(copy->dtype) : copy->item_bytes;
    l.rank = 0;
    add_dimension(&l, (dimension){copy->item_bytes / l.item_bytes, l.item_bytes, l.item_bytes});
    for (int a = 0; a < copy->rank; a++)
        add_dimension(&l, (dimension){copy->extent[a], copy->to.stride[a], copy->from.stride[a]});
    if (!l.rank)
        l.dim[l.rank++] = (dimension){1, 0, 0};
    l.bypass_cache = bypass_cache && l.item_bytes >= 8 * LINE_BYTES;
    copy_box(&l, l.rank, copy->to.data, copy->from.data);
#ifdef __SSE2__
    if (l.bypass_cache)
        /* Non-temporal writes need a fence, or the write that announces them to another thread
         * could overtake them. */
        _mm_sfence();
#endif
}
