/* What the files of the planner share. Each calls only those that come before it here. */
#pragma once

#include "graph/encode.h"
#include "plan/place.h"
#include "plan/plan.h"

/* ---- cells.c ---- */

typedef struct {
    const gs_program *program;
    int ndim;
    const int64_t *shape; /* not empty */
    uint64_t reduced;     /* a bit for each axis */
    /* Inputs broadcast to the shape. A reducer's destination has the reduced axes as 1, or lacks
     * them.
     */
    gs_array *operand[GS_MAX_OPERANDS];
    gs_placement placement; /* which device computes what */
    char **tables;          /* see gs_domain_tables; NULL if there are none */
    gs_cut *cuts;           /* for each axis, further edges of cells; or NULL */
} gs_domain;

/* The operand's axis that moves with the pass's `axis`, or -1 if none does. */
int gs_domain_own_axis(const gs_domain *domain, int operand, int axis);

/* The addresses of the program's tables, and then of its scatter-adds', for a shard of the
 * placement. */
GS_INLINE char **gs_domain_tables(const gs_domain *domain, int shard) {
    return domain->tables +
           (ptrdiff_t)shard * (domain->program->tables + domain->program->scatter_adds);
}

typedef struct {
    int64_t start[GS_MAX_DIMS], stop[GS_MAX_DIMS];
} gs_box;

typedef struct {
    gs_device *device;
    gs_device *home[GS_MAX_OPERANDS]; /* of each operand's memory */
    gs_task task;                     /* not simplified: the axes are the pass's, reversed */
} gs_cell;

/* All of the domain; and how many cells a box has along the `axes`. */
void gs_domain_box(const gs_domain *domain, gs_box *box);
int64_t gs_cells_count(const gs_domain *domain, const gs_box *box, uint64_t axes);

/* Sets `cell` to the first cell of `box`. */
void gs_cells_begin(const gs_domain *domain, const gs_box *box, gs_box *cell);

/* Moves on along the `axes`. After the last cell it returns false, and is back at the first. */
bool gs_cells_advance(const gs_domain *domain, const gs_box *box, uint64_t axes, gs_box *cell);

void gs_cell_locate(gs_cell *cell, const gs_domain *domain, const gs_box *box);

/* ---- place.c ---- */

/* Sets `domain->placement` to that of `anchor`, an operand that broadcasts to the pass. */
void gs_place_like(gs_domain *domain, const gs_array *anchor);

/* Where a sink's result lies if it stays on the devices that compute it. */
void gs_place_result(gs_placement *placement, const gs_domain *domain, const gs_sink *sink);

/* The first shard on a device that has one. */
int gs_placement_first_on(const gs_placement *placement, const gs_device *device);

bool gs_placement_is_on(const gs_placement *placement, const gs_devices *devices);

/* ---- pipeline.c ---- */

/* Whether the task must stream: it has host operands, or is too long for one launch. */
bool gs_needs_pipeline(const gs_device *device, const gs_task *task, uint32_t on_host);

/* `on_host` has a bit for each host operand; the destinations of reducers are all there or all on
 * the device. The task is simplified. Gives the action, for the caller to add; its task is `task`.
 */
GS_MUST_USE gs_status gs_plan_pipeline(gs_plan *plan, gs_device *device, const gs_task *task,
                                       uint32_t on_host, gs_action *action);

/* Whether an input on the host is broadcast so far that it should go up once, ahead of the pieces,
 * and not with each. */
bool gs_is_worth_uploading(const gs_device *device, const gs_task *task, int input);

/* The most bytes in a piece. Tests lower it, to have many pieces from little data. */
extern _Atomic int64_t gs_max_piece_bytes;

/* ---- transfer.c ---- */

/* The copy's axes should be in the destination's memory order, and none broadcast. */
GS_MUST_USE gs_status gs_plan_transfer(gs_plan *plan, gs_device *to, gs_device *from,
                                       const gs_copy *copy);

/* ---- slabs.c ---- */

/* If the domain has stores, makes `sliced` the same with `cuts`, so that its cells are slabs. */
bool gs_choose_slabs(gs_domain *sliced, const gs_domain *domain, gs_cut *cuts);

/* Gives the stores among some operands of a cell's task slabs, which are added to `group`. */
GS_MUST_USE gs_status gs_plan_stand_ins(gs_plan *plan, gs_temporary **group,
                                        const gs_domain *domain, gs_task *task, int first,
                                        int stop);

/* Moves the edges of a placement that is free to choose, so that no chunk is in two shards. */
void gs_align_to_chunks(gs_domain *domain);

/* ---- rounds.c ---- */

/* `is_data_movement` as in gs_action. */
GS_MUST_USE gs_status gs_plan_domain(gs_plan *plan, const gs_domain *domain, bool is_data_movement);
