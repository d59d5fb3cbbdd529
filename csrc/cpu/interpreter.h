/* The CPU's interpreter: runs a program on one tile, in memory that stays in a core's cache. */
#pragma once

#include "core/status.h"
#include "core/tiling.h"
#include "cpu/loops.h"

/* So many constants are spread over a slot once. The others take turns in three slots, since
 * hundreds would leave a tile no room. */
enum { GS_RESIDENT_CONSTANTS = 8, GS_CONSTANT_SLOTS = GS_RESIDENT_CONSTANTS + 3 };

/* One thread's memory for the tiles of one task. */
typedef struct {
    char **slot, **value; /* each slot's own memory, and where its value is now */
    char *constant[GS_CONSTANT_SLOTS], *states[GS_MAX_REDUCERS];
    char *row_states, *row_results;   /* of one row reducer at a time */
    uint64_t *table[GS_MAX_REDUCERS]; /* the scatter-add's, or in a team this thread's own */
    uint32_t unusable; /* a bit for each operand that loops cannot touch: swapped or misaligned */
    uint32_t far;      /* a bit for each input that is too large for the caches */
    const gs_loops *loops;
    bool bypass_cache; /* for stores */
    void *memory;
} gs_interpreter;

/* What it needs for each element of a tile, and for each output. */
int64_t gs_interpreter_element_bytes(const gs_program *program);
int64_t gs_interpreter_output_bytes(const gs_program *program);

GS_MUST_USE gs_status gs_interpreter_init(gs_interpreter *in, const gs_task *task,
                                          const gs_tiling *tiling, bool is_in_team);

/* Hands in its scatter-adds, and frees it. */
void gs_interpreter_end(gs_interpreter *in, const gs_program *program);

/* Loads, steps, stores and scatter-adds, and reduces into the interpreter's states. */
void gs_interpreter_run(const gs_interpreter *in, const gs_task *tile);
