/* The CPU's interpreter runs a program on one tile, in memory that stays in a core's cache. */
#pragma once

#include "core/status.h"
#include "core/tiling.h"
#include "cpu/loops.h"

/* The first GS_RESIDENT_CONSTANTS constants each fill a slot once and for all. The others take
 * turns in three slots, because hundreds of slots would leave no room for a tile. */
enum { GS_RESIDENT_CONSTANTS = 8, GS_CONSTANT_SLOTS = GS_RESIDENT_CONSTANTS + 3 };

/* One thread's memory for the tiles of one task. */
typedef struct {
    /* Each slot's own memory, and where the slot's value is now, which may be an operand's
     * memory. */
    char **slot, **value;
    char *constant[GS_CONSTANT_SLOTS], *states[GS_MAX_REDUCERS];
    char *row_states, *row_results; /* These serve one row reducer at a time. */
    /* Each scatter-add's table, or this thread's private table if it works in a team. */
    uint64_t *table[GS_MAX_REDUCERS];
    /* Has a bit for each operand that the loops cannot use in place, because it is byte-swapped,
     * misaligned, an iota, or about to be overwritten. */
    uint32_t unusable;
    uint32_t far; /* Has a bit for each input that is too large for the caches. */
    const gs_loops *loops;
    bool bypass_cache; /* Outputs are written with non-temporal writes. */
    void *memory;
} gs_interpreter;

/* These return the bytes that the interpreter needs for each element of a tile, and for each
 * output element. */
int64_t gs_interpreter_element_bytes(const gs_program *program);
int64_t gs_interpreter_output_bytes(const gs_program *program);

GS_MUST_USE gs_status gs_interpreter_init(gs_interpreter *in, const gs_task *task,
                                          const gs_tiling *tiling, bool is_in_team);

/* Merges the thread's private tables into those of the scatter-adds, and frees the interpreter. */
void gs_interpreter_end(gs_interpreter *in, const gs_program *program);

/* Runs the program on one tile. Reducers accumulate into the interpreter's states. */
void gs_interpreter_run(const gs_interpreter *in, const gs_task *tile);
