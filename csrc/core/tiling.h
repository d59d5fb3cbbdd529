/* Cuts a task into box-shaped tiles, whether those are to fit a thread block's shared memory, a
 * core's cache, or the buffer of a piece that crosses PCIe.
 *
 *              kept axes ->
 *   reduced    +------+------+------+
 *   axes       | tile |      |      |  level 0
 *     |        +------+------+------+
 *     v        |      |      |      |  level 1
 *              +------+------+------+
 *              stack 0 stack 1 stack 2
 *
 * A stack yields one box of outputs. A job is a stack, or one of its `splits` shares; it keeps its
 * states from tile to tile. Without reducers, a job is one tile. All of this follows from the task
 * and the budget alone, so the order in which sums are merged never depends on timing or free
 * memory.
 */
#pragma once

#include "core/task.h"

/* A back end's loops handle tiles of this many axes; with reducers, two kept and two reduced. */
enum { GS_TILE_AXES = 4 };

typedef struct {
    int64_t bytes;         /* for a tile */
    int64_t element_bytes; /* that each of its elements costs; may be 0 */
    int64_t output_bytes;  /* that each of its outputs costs */
    int64_t max_elements;
    int64_t max_span; /* of any input or store across a tile, in its dtype's alignments; or 0 */
    int64_t depth;    /* elements wanted for each output, over which to spread its cost */
    bool limits_axes; /* to GS_TILE_AXES */
} gs_tile_budget;

typedef struct {
    int64_t elements, outputs;     /* of a whole tile */
    int64_t stacks, height;        /* height: tiles in a stack */
    int64_t splits, partial_bytes; /* the latter of the whole task */
    bool crosswise;                /* some operand runs fastest along another axis than the task */
    int64_t extent[GS_MAX_AXES];   /* of a whole tile */
    int64_t count[GS_MAX_AXES];    /* of tiles along each axis */
} gs_tiling;

/* Chooses the tile, and leaves `splits` at 1. */
void gs_tiling_choose(gs_tiling *tiling, const gs_task *task, const gs_tile_budget *budget);

/* Splits stacks to make about `jobs` jobs, while their partials fit `max_bytes` and stay small
 * beside the data that is read. */
void gs_tiling_split(gs_tiling *tiling, const gs_task *task, int64_t jobs, int64_t max_bytes);

/* The levels [first, stop) of one stack. */
typedef struct {
    int64_t stack, split, first, stop;
} gs_job;

GS_INLINE int64_t gs_tiling_jobs(const gs_tiling *t) { return t->stacks * t->splits; }
gs_job gs_tiling_job(const gs_tiling *tiling, int64_t number);

/* Narrows `tile`, a copy of `task`, to the tile at `level` of the job's stack. The destinations of
 * its reducers lie one partial further on for each split. */
void gs_tiling_cut(const gs_tiling *tiling, const gs_task *task, gs_job job, int64_t level,
                   gs_task *tile);
