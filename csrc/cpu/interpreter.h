/* The CPU's interpreter: runs a program on one tile, in memory that stays in a core's cache. */
#pragma once

#include "core/status.h"
#include "core/tiling.h"

/* One thread's memory for the tiles of one task. */
typedef struct {
    char *slot[GS_MAX_SLOTS], *constant[GS_MAX_CONSTANTS], *states[GS_MAX_FOLDS];
    uint32_t unusable; /* a bit for each operand that loops cannot touch: swapped or misaligned */
    bool bypass_cache; /* for stores */
    void *memory;
} gs_interpreter;

GS_MUST_USE gs_status gs_interpreter_init(gs_interpreter *in, const gs_task *task,
                                          const gs_tiling *tiling);
void gs_interpreter_free(gs_interpreter *in);

/* Loads, steps and stores, and folds into the interpreter's states. */
void gs_interpreter_run(const gs_interpreter *in, const gs_task *tile);
