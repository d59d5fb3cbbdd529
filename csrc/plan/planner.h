/* Declarations that the files of the planner share. Each file calls only the files that come
 * before it here. */
#pragma once

#include "graph/encode.h"
#include "plan/place.h"
#include "plan/plan.h"

/* ---- cells.c ---- */

/* A domain is the index space of a pass, with the whole arrays that lie on it. */
typedef struct {
    const gs_program *program;
    int ndim;
    const int64_t *shape; /* No axis is empty. */
    uint64_t reduced;     /* Has a bit for each reduced axis. */
    /* Inputs broadcast to the shape. A reducer's destination either has length 1 along the
     * reduced axes or lacks those axes. */
    gs_array *operand[GS_MAX_OPERANDS];
    gs_placement placement; /* Says which device computes each part of the domain. */
    char **tables;          /* See gs_domain_tables. This is NULL if the program has no tables. */
    gs_cut *cuts; /* For each axis, where chunks cut it into further cells. It may be NULL. */
} gs_domain;

/* Returns the operand's axis that moves with the pass's `axis`, or -1 if none does. */
int gs_domain_own_axis(const gs_domain *domain, int operand, int axis);

/* Returns the addresses of the program's tables, followed by those of its scatter-adds' tables,
 * for one shard of the placement. */
GS_INLINE char **gs_domain_tables(const gs_domain *domain, int shard) {
    return domain->tables +
           (ptrdiff_t)shard * (domain->program->tables + domain->program->scatter_adds);
}

typedef struct {
    int64_t start[GS_MAX_DIMS], stop[GS_MAX_DIMS];
} gs_box;

/* A cell is a box of a domain in which each operand lies in one shard. */
typedef struct {
    gs_device *device;
    gs_device *home[GS_MAX_OPERANDS]; /* The device whose memory holds each operand. */
    gs_task task; /* The task is not simplified: its axes are the pass's, in reverse. */
} gs_cell;

/* Sets `box` to the whole domain. */
void gs_domain_box(const gs_domain *domain, gs_box *box);
/* Returns how many cells the box has along `axes`. */
int64_t gs_cells_count(const gs_domain *domain, const gs_box *box, uint64_t axes);

/* Sets `cell` to the first cell of `box`. */
void gs_cells_begin(const gs_domain *domain, const gs_box *box, gs_box *cell);

/* Moves `cell` on to the next cell along `axes`. After the last cell it returns false, and is
 * back at the first. */
bool gs_cells_advance(const gs_domain *domain, const gs_box *box, uint64_t axes, gs_box *cell);

/* Finds the device and the task for the cell that covers `box`. */
void gs_cell_locate(gs_cell *cell, const gs_domain *domain, const gs_box *box);

/* ---- place.c ---- */

/* Sets `domain->placement` to that of `anchor`, an operand that broadcasts to the pass. */
void gs_place_like(gs_domain *domain, const gs_array *anchor);

/* Sets the placement that a sink's result has if it stays on the devices that compute it. */
void gs_place_result(gs_placement *placement, const gs_domain *domain, const gs_sink *sink);

/* Returns the first shard on `device`, which must have one. */
int gs_placement_first_on(const gs_placement *placement, const gs_device *device);

bool gs_placement_is_on(const gs_placement *placement, const gs_devices *devices);

/* ---- pipeline.c ---- */

/* Returns whether the task needs a pipeline, because it has host operands or is too long for one
 * launch. */
bool gs_needs_pipeline(const gs_device *device, const gs_task *task, uint32_t on_host);

/* Plans a pipeline for a simplified task. `on_host` has a bit for each host operand. The
 * destinations of the reducers must be all on the host or all on the device. This sets `action`,
 * which points to `task`, and the caller adds it to the plan. */
GS_MUST_USE gs_status gs_plan_pipeline(gs_plan *plan, gs_device *device, const gs_task *task,
                                       uint32_t on_host, gs_action *action);

/* Returns whether a host input is broadcast so widely that it should be uploaded once, ahead of
 * the pieces, instead of with each piece. */
bool gs_is_worth_uploading(const gs_device *device, const gs_task *task, int input);

/* The most bytes in a piece. Tests lower it, to get many pieces from little data. */
extern _Atomic int64_t gs_max_piece_bytes;

/* ---- transfer.c ---- */

/* Returns the size of a copy from the host that is small and dense enough to need no pipeline, and
 * otherwise 0. */
int64_t gs_bytes_to_write(const gs_copy *copy);

/* Plans a copy between two devices. The copy's axes should be in the destination's memory order,
 * and none may be broadcast. */
GS_MUST_USE gs_status gs_plan_transfer(gs_plan *plan, gs_device *to, gs_device *from,
                                       const gs_copy *copy);

/* ---- slabs.c ---- */

/* Returns whether the domain has stores. If so, it makes `sliced` a copy of the domain with
 * `cuts`, whose cells are slabs. */
bool gs_choose_slabs(gs_domain *sliced, const gs_domain *domain, gs_cut *cuts);

/* Plans a slab for each store among the operands [first, stop) of a cell's task, and points the
 * task at the slabs. Their temporaries are added to `group`. */
GS_MUST_USE gs_status gs_plan_stand_ins(gs_plan *plan, gs_temporary **group,
                                        const gs_domain *domain, gs_task *task, int first,
                                        int stop);

/* Moves the edges of a placement that the planner is free to choose, so that no chunk is in two
 * shards. */
void gs_align_to_chunks(gs_domain *domain);

/* ---- rounds.c ---- */

/* Plans all the actions of a pass. `is_data_movement` is passed on to each gs_action. */
GS_MUST_USE gs_status gs_plan_domain(gs_plan *plan, const gs_domain *domain, bool is_data_movement);
