/* Keeps a list of the anchored blocks, and copies them for the child when the process forks. */
#include "host/anchored.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct block {
    char *data;
    size_t bytes;
    char *copy; /* The child's copy, which exists only while the process forks. */
    struct block *next;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block *blocks;

static char *map_pages(size_t bytes) {
    char *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

/* Copies each block for the child. If there is no memory for a copy, the child has to share the
 * block's pages in the usual way. */
static void before_fork(void) {
    pthread_mutex_lock(&lock);
    for (block *b = blocks; b; b = b->next) {
        b->copy = map_pages(b->bytes);
        if (b->copy)
            memcpy(b->copy, b->data, b->bytes);
        madvise(b->data, b->bytes, b->copy ? MADV_DONTFORK : MADV_DOFORK);
    }
}

static void after_fork_in_parent(void) {
    for (block *b = blocks; b; b = b->next)
        if (b->copy)
            munmap(b->copy, b->bytes);
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void) {
    for (block *b = blocks; b; b = b->next)
        if (b->copy)
            mremap(b->copy, b->bytes, b->bytes, MREMAP_MAYMOVE | MREMAP_FIXED, b->data);
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

char *gs_anchored_allocate(size_t bytes) {
    block *b = malloc(sizeof *b);
    char *data = b ? map_pages(bytes) : NULL;
    if (!data) {
        free(b);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    *b = (block){data, bytes, .next = blocks};
    blocks = b;
    pthread_mutex_unlock(&lock);
    return data;
}

void gs_anchored_free(char *data) {
    pthread_mutex_lock(&lock);
    block **link = &blocks;
    while ((*link)->data != data)
        link = &(*link)->next;
    block *b = *link;
    *link = b->next;
    pthread_mutex_unlock(&lock);
    munmap(data, b->bytes);
    free(b);
}
