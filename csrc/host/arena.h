/* Memory that is all freed at once. The first few KiB are inside the struct, so that an ordinary
 * call, whose arena is on the stack, never reaches malloc. */
#pragma once

#include <stdalign.h>

#include "core/status.h"

typedef struct {
    char *next, *end;
    void *blocks; /* each starts with a pointer to the one before */
    alignas(16) char first[8192];
} gs_arena;

void gs_arena_init(gs_arena *arena);
void gs_arena_free(gs_arena *arena);

/* Returns zeroed memory, or NULL with the message for GS_NO_HOST_MEMORY set. */
void *gs_arena_allocate(gs_arena *arena, size_t bytes);

/* The same, but not cleared; or filled from `from`. */
void *gs_arena_reserve(gs_arena *arena, size_t bytes);
void *gs_arena_copy(gs_arena *arena, const void *from, size_t bytes);
