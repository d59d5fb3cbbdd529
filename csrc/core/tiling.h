/* Cuts a task into box-shaped tiles that fit a budget: a thread block's shared memory, a core's
 * cache, or the buffer of a piece that crosses PCIe.
 *
 *              kept axes ->
 *   reduced    +------+------+------+
 *   axes       | tile |      |      |  level 0
 *     |        +------+------+------+
 *     v        |      |      |      |  level 1
 *              +------+------+------+
 *              stack 0 stack 1 stack 2
 *
 * A stack is the tiles that reduce into the same output elements, and a level is a tile's place
 * in its stack. A job is a stack, or one of the `splits` shares of a stack. A job keeps its
 * reducer states from tile to tile. Without reducers, a job is one tile.
 *
 * The tiling follows from the task and the budget alone, so the order in which sums are merged
 * never depends on timing or free memory. */
#pragma once

#include "core/task.h"

/* A back end's loops handle tiles of this many axes. With reducers, two are kept and two
 * reduced. */
enum { GS_TILE_AXES = 4 };

typedef struct {
    int64_t bytes;         /* The most bytes that a tile may take. */
    int64_t element_bytes; /* The cost of each element of the tile. It may be 0. */
    int64_t output_bytes;  /* The cost of each output element of the tile. */
    int64_t max_elements;
    /* The furthest that a tile may reach in the memory of any input or output, in units of the
     * dtype's alignment. 0 means no limit. */
    int64_t max_span;
    /* How many elements to reduce into each output element, so as to spread its cost. */
    int64_t depth;
    bool limits_axes; /* Whether a tile may extend along only GS_TILE_AXES axes. */
} gs_tile_budget;

typedef struct {
    int64_t elements, outputs; /* The elements and the output elements in a full tile. */
    int64_t stacks, height;    /* The number of stacks, and of tiles in each stack. */
    /* The number of shares into which each stack is split, and the size of one partial of the
     * whole task. */
    int64_t splits, partial_bytes;
    bool crosswise;              /* Some operand is transposed; see gs_task_is_crosswise. */
    int64_t extent[GS_MAX_AXES]; /* The shape of a full tile. */
    int64_t count[GS_MAX_AXES];  /* The number of tiles along each axis. */
} gs_tiling;

/* Chooses the tile, and leaves `splits` at 1. */
void gs_tiling_choose(gs_tiling *tiling, const gs_task *task, const gs_tile_budget *budget);

/* Splits stacks to make about `jobs` jobs, while their partials fit `max_bytes` and stay small
 * beside the data that is read. */
void gs_tiling_split(gs_tiling *tiling, const gs_task *task, int64_t jobs, int64_t max_bytes);

/* A job covers the levels [first, stop) of one stack. */
typedef struct {
    int64_t stack, split, first, stop;
} gs_job;

GS_INLINE int64_t gs_tiling_jobs(const gs_tiling *t) { return t->stacks * t->splits; }
gs_job gs_tiling_job(const gs_tiling *tiling, int64_t number);

/* Narrows `tile`, which must start as a copy of `task`, to the tile at `level` of the job's
 * stack. The destinations of the tile's reducers move on by one partial for each split. */
void gs_tiling_cut(const gs_tiling *tiling, const gs_task *task, gs_job job, int64_t level,
                   gs_task *tile);
