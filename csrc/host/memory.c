/* Allocates host memory on huge pages, and keeps a few freed blocks for reuse. */
#include "host/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_BLOCKS = 8, HUGE_PAGE_BYTES = 2 << 20 };
/* malloc itself holds on to freed blocks up to this size. */
static const int64_t MIN_LAZY_BYTES = 32 * GS_MIB;
/* This is room for two blocks of 1 GiB, with malloc's slack. */
static const int64_t MAX_KEPT_BYTES = 2064 * GS_MIB;

static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;
static void *kept[MAX_BLOCKS]; /* The oldest block is first. */
static int kept_count;

static void lock(void) { pthread_mutex_lock(&kept_lock); }
static void unlock(void) { pthread_mutex_unlock(&kept_lock); }
__attribute__((constructor)) static void hold_lock_in_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}

static int64_t capacity_of(void *block) { return (int64_t)malloc_usable_size(block); }

/* Removes a block from the kept ones, and returns it. The caller holds the lock. */
static void *take(int index) {
    void *block = kept[index];
    kept_count--;
    for (; index < kept_count; index++)
        kept[index] = kept[index + 1];
    return block;
}

bool gs_host_release_kept(void) {
    lock();
    const bool had_any = kept_count > 0;
    while (kept_count > 0)
        free(kept[--kept_count]);
    unlock();
    return had_any;
}

static void *allocate(size_t bytes) {
    if (bytes < 2 * (size_t)HUGE_PAGE_BYTES)
        return malloc(bytes);
    void *data;
    if (posix_memalign(&data, HUGE_PAGE_BYTES, bytes))
        return NULL;
    madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

void *gs_host_allocate(size_t bytes) {
    void *data = allocate(bytes);
    return !data && gs_host_release_kept() ? allocate(bytes) : data;
}

/* Adds up to a sixteenth, so that an array that grows a little at a time finds its old blocks. */
static size_t with_room_to_grow(size_t bytes) {
    const size_t step = (size_t)1 << (63 - __builtin_clzll(bytes) - 4);
    return bytes > (size_t)MAX_KEPT_BYTES ? bytes : (bytes + step - 1) / step * step;
}

void *gs_host_reuse(size_t bytes) {
    void *block = NULL;
    if (bytes < GS_MIN_KEPT_BYTES)
        return gs_host_allocate(bytes);
    lock();
    for (int i = kept_count - 1; !block && i >= 0; i--) {
        const int64_t spare = capacity_of(kept[i]) - (int64_t)bytes;
        if (spare >= 0 && spare <= (int64_t)bytes / 8 + gs_min((int64_t)bytes / 2, HUGE_PAGE_BYTES))
            block = take(i);
    }
    unlock();
    return block ? block : gs_host_allocate(with_room_to_grow(bytes));
}

static bool is_lazily_freed(void *block, int64_t bytes) {
    const int64_t page = getpagesize(), before = (int64_t)(-(uintptr_t)block % page);
    return madvise((char *)block + before, (bytes - before) / page * page, MADV_FREE) == 0;
}

void gs_host_keep(void *block) {
    int64_t total = capacity_of(block);
    /* MADV_FREE lets the system take the pages back whenever it is short of memory. It applies
     * only to whole pages, and makes the next write to each page slower. */
    if (total < GS_MIN_KEPT_BYTES || total > MAX_KEPT_BYTES ||
        (total >= MIN_LAZY_BYTES && !is_lazily_freed(block, total))) {
        free(block);
        return;
    }
    lock();
    for (int i = 0; i < kept_count; i++)
        total += capacity_of(kept[i]);
    while (kept_count == MAX_BLOCKS || (kept_count && total > MAX_KEPT_BYTES)) {
        void *oldest = take(0);
        total -= capacity_of(oldest);
        free(oldest);
    }
    kept[kept_count++] = block;
    unlock();
}
