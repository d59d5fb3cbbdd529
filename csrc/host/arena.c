/* An arena takes its memory from the heap in blocks, once the part inside the struct is used up. */
#include "host/arena.h"

#include <stdlib.h>
#include <string.h>

#include "host/memory.h"

enum { ALIGNMENT = 16, BLOCK_BYTES = 64 << 10 };

void gs_arena_init(gs_arena *arena) {
    arena->next = arena->first;
    arena->end = arena->first + sizeof arena->first;
    arena->blocks = NULL;
}

void gs_arena_free(gs_arena *arena) {
    while (arena->blocks) {
        void *block = arena->blocks;
        arena->blocks = *(void **)block;
        free(block);
    }
}

void *gs_arena_reserve(gs_arena *arena, size_t bytes) {
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > (size_t)(arena->end - arena->next)) {
        const size_t block_bytes = ALIGNMENT + (bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES);
        char *block = gs_host_allocate(block_bytes);
        if (!block) {
            (void)GS_FAIL_HOST_MEMORY(block_bytes);
            return NULL;
        }
        *(void **)block = arena->blocks;
        arena->blocks = block;
        arena->next = block + ALIGNMENT;
        arena->end = block + block_bytes;
    }
    arena->next += bytes;
    return arena->next - bytes;
}

void *gs_arena_allocate(gs_arena *arena, size_t bytes) {
    void *data = gs_arena_reserve(arena, bytes);
    return data ? memset(data, 0, bytes) : NULL;
}

void *gs_arena_copy(gs_arena *arena, const void *from, size_t bytes) {
    void *data = gs_arena_reserve(arena, bytes);
    return data ? memcpy(data, from, bytes) : NULL;
}
