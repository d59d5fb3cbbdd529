/* An arena hands out memory that is all freed at once. The first few KiB are inside the struct,
 * so an ordinary call, whose arena is on the stack, never reaches malloc. */
#pragma once

#include <stdalign.h>

#include "core/status.h"

typedef struct {
    char *next, *end;
    /* The latest block on the heap. Each block starts with a pointer to the one before. */
    void *blocks;
    alignas(16) char first[8192];
} gs_arena;

void gs_arena_init(gs_arena *arena);
void gs_arena_free(gs_arena *arena);

/* Returns zeroed memory, or NULL with the message for GS_NO_HOST_MEMORY set. */
void *gs_arena_allocate(gs_arena *arena, size_t bytes);

/* These allocate as gs_arena_allocate does. The first leaves the memory uninitialised, and the
 * second fills it from `from`. */
void *gs_arena_reserve(gs_arena *arena, size_t bytes);
void *gs_arena_copy(gs_arena *arena, const void *from, size_t bytes);
