/* Plans the actions of a pass. Each cell runs on its device, with its operands brought there and
 * its results sent to where they belong.
 *
 * A round is the cells whose partials are held at one time, which is usually the whole pass. A
 * round has phases, and each phase is queued on every device before the next begins. The reason
 * is that a copy between GPUs waits for all the work in both of their streams, so a copy queued
 * behind a kernel would make a GPU wait for its neighbour's work. */
#include "plan/planner.h"

static const int64_t MAX_ROUND_PARTIALS_BYTES = 32 * GS_MIB;

/* The phases of a round. Before all of them, temporaries are allocated and inputs are fetched. */
typedef enum {
    LAUNCH,
    PIPELINE,
    MERGE_PIECES,
    GATHER_PARTIALS,
    MERGE_CELLS,
    DELIVER,
    PHASES
} phase;

typedef struct {
    gs_plan *plan;
    const gs_domain *domain;
    /* The same domain cut into slabs as well, or NULL if it has no stores. */
    const gs_domain *sliced;
    bool is_data_movement;
    gs_temporary *temporaries;
    gs_action *first[PHASES], **end[PHASES];
} round_planner;

/* Directs the actions that follow into a phase, until it is called again with the same phase. */
static void swap_phase(round_planner *r, phase p) {
    gs_action **end = r->plan->end;
    r->plan->end = r->end[p];
    r->end[p] = end;
}

static gs_status add(round_planner *r, phase p, gs_action action) {
    action.is_data_movement = r->is_data_movement;
    if (p == PIPELINE && r->first[p])
        r->first[p]->companions++;
    swap_phase(r, p);
    const gs_status status = gs_plan_add(r->plan, action);
    swap_phase(r, p);
    return status;
}

static gs_status add_transfer(round_planner *r, phase p, gs_device *to, gs_device *from,
                              const gs_copy *copy) {
    swap_phase(r, p);
    const gs_status status = gs_plan_transfer(r->plan, to, from, copy);
    swap_phase(r, p);
    return status;
}

/* Gives an operand that is on another device a dense copy on the cell's device. */
static gs_status bring(round_planner *r, gs_cell *cell, int operand) {
    GS_TRY(gs_plan_allocate(r->plan, &r->temporaries, cell->device,
                            gs_task_footprint(&cell->task, operand)));
    gs_copy copy;
    gs_task_pack(&cell->task, operand, r->temporaries->planned, &copy);
    if (operand < cell->task.program->inputs)
        return gs_plan_transfer(r->plan, cell->device, cell->home[operand], &copy);
    return add_transfer(r, DELIVER, cell->home[operand], cell->device, &copy);
}

/* Plans a copy from one GPU to another, which needs no temporary on a third. */
static gs_status move_directly(round_planner *r, gs_cell *cell) {
    gs_task *task = &cell->task;
    gs_task_simplify(task);
    gs_copy copy = {task->program->dtype[0], gs_task_item_bytes(task, 0), .rank = task->rank,
                    .to.data = task->data[1], .from.data = task->data[0]};
    for (int a = 0; a < task->rank; a++) {
        copy.extent[a] = task->axis[a].extent;
        copy.from.stride[a] = task->axis[a].stride[0];
        copy.to.stride[a] = task->axis[a].stride[1];
    }
    return gs_plan_transfer(r->plan, cell->home[1], cell->home[0], &copy);
}

/* The kinds of operand, as the device that computes a cell sees them. */
typedef enum {
    LOCAL,    /* The operand is in the device's own memory. */
    STREAMED, /* The operand is in host memory, and crosses PCIe piece by piece. */
    REMOTE,   /* The operand is on another device, and gets a dense copy here. */
} operand_kind;

static operand_kind kind_of(const gs_cell *cell, int operand) {
    const gs_program *program = cell->task.program;
    if (cell->home[operand] == cell->device)
        return LOCAL;
    /* A pipeline needs the destinations of the reducers to be all on the host, or none of them. */
    const int first_reducer = gs_program_first_reducer(program);
    bool streams = !gs_is_gpu(cell->home[operand]);
    for (int i = first_reducer; operand >= first_reducer && i < gs_program_operands(program); i++)
        if (gs_is_gpu(cell->home[i]))
            streams = false;
    return streams ? STREAMED : REMOTE;
}

/* Plans a cell's pipeline. If threads share the pieces along the reduced axes too, each share
 * emits a partial. The partials are gathered where the results are wanted, and are merged there. */
static gs_status stream_cell(round_planner *r, gs_cell *cell, uint32_t on_host) {
    gs_action pipelined, merge;
    GS_TRY(gs_plan_pipeline(r->plan, cell->device, &cell->task, on_host, &pipelined));
    const int64_t splits = pipelined.pipeline->tiling.splits;
    if (splits > 1) {
        const bool to_host = gs_has_bit(on_host, gs_program_first_reducer(cell->task.program));
        GS_TRY(gs_plan_partials(r->plan, &r->temporaries, to_host ? r->plan->host : cell->device,
                                &cell->task, splits, &merge));
        gs_task_emit_partial(&cell->task, merge.merge.partials, GS_EMIT_STATE);
        GS_TRY(add(r, MERGE_PIECES, merge));
    }
    return add(r, PIPELINE, pipelined);
}

/* Returns whether the host operands are all inputs of a few bytes. A pipeline would wait for the
 * GPU, whereas sending those does not. */
static bool are_small_inputs(const gs_task *task, uint32_t on_host) {
    if (on_host >> task->program->inputs)
        return false;
    for (int i = 0; i < task->program->inputs; i++) {
        if (!gs_has_bit(on_host, i))
            continue;
        gs_task trial;
        gs_copy copy;
        gs_task_assign(&trial, task);
        gs_task_pack(&trial, i, NULL, &copy);
        if (!gs_bytes_to_write(&copy))
            return false;
    }
    return true;
}

/* Plans one cell: it brings the remote operands, and then adds a launch or a pipeline. */
static gs_status plan_cell(round_planner *r, gs_cell *cell) {
    gs_task *task = &cell->task;
    if (gs_program_is_copy(task->program) && gs_is_gpu(cell->home[0]) &&
        cell->home[0] != cell->home[1]) {
        if (!gs_is_gpu(cell->home[1]))
            cell->device = cell->home[0];
        else if (gs_task_footprint(task, 0) == gs_task_footprint(task, 1))
            return move_directly(r, cell);
    }
    uint32_t on_host = 0;
    for (int i = 0; i < gs_program_operands(task->program); i++) {
        switch (kind_of(cell, i)) {
        case LOCAL: break;
        case STREAMED: on_host |= 1u << i; break;
        case REMOTE: GS_TRY(bring(r, cell, i));
        }
    }
    gs_task_simplify(task);
    const bool are_small = on_host && are_small_inputs(task, on_host);
    for (int i = 0; i < task->program->inputs; i++) {
        if (gs_has_bit(on_host, i) && (are_small || gs_is_worth_uploading(cell->device, task, i)) &&
            gs_task_footprint(task, i) <= r->plan->max_optional_bytes) {
            GS_TRY(bring(r, cell, i));
            r->temporaries->is_optional = true;
            on_host &= ~(1u << i);
            if (!on_host)
                gs_task_simplify(task);
        }
    }
    return gs_needs_pipeline(cell->device, task, on_host)
               ? stream_cell(r, cell, on_host)
               : add(r, LAUNCH, (gs_action){GS_ACTION_RUN, cell->device, .task = task});
}

/* Plans the merge for cells that share their output elements. Each cell emits a partial, and the
 * partials are merged on the device that holds the outputs. */
static gs_status plan_merge(round_planner *r, gs_cell *cell, int64_t count, gs_action *merge) {
    const gs_program *program = r->domain->program;
    GS_TRY(gs_plan_stand_ins(r->plan, &r->temporaries, r->domain, &cell->task,
                             gs_program_first_reducer(program), gs_program_operands(program)));
    cell->device = cell->home[gs_program_first_reducer(program)];
    for (int i = gs_program_first_reducer(program); i < gs_program_operands(program); i++)
        if (cell->home[i] != cell->device)
            GS_TRY(bring(r, cell, i));
    GS_TRY(gs_plan_partials(r->plan, &r->temporaries, cell->device, &cell->task, count, merge));
    return add(r, MERGE_CELLS, *merge);
}

/* Makes the cell write partial `number` of the merge, through a local temporary if it must. */
static gs_status emit_partial(round_planner *r, gs_cell *cell, const gs_action *merge,
                              int64_t number) {
    const gs_program *program = r->domain->program;
    const int64_t bytes = gs_task_partial_bytes(&cell->task);
    gs_device *home = merge->device;
    char *partial = merge->merge.partials + number * bytes;
    if ((gs_is_gpu(home) || r->sliced) && home != cell->device) {
        GS_TRY(gs_plan_allocate(r->plan, &r->temporaries, cell->device, bytes));
        const gs_copy copy = {
            GS_U8, 1, false, 1, {bytes}, {partial, {1}}, {r->temporaries->planned, {1}}};
        GS_TRY(add_transfer(r, GATHER_PARTIALS, home, cell->device, &copy));
        home = cell->device;
        partial = copy.from.data;
    }
    gs_task_emit_partial(&cell->task, partial, GS_EMIT_STATE);
    for (int i = gs_program_first_reducer(program); i < gs_program_operands(program); i++)
        cell->home[i] = home;
    return GS_OK;
}

static void begin_round(round_planner *r) {
    for (phase p = 0; p < PHASES; p++)
        r->end[p] = &r->first[p];
}

/* Appends the round's phases to the plan in turn, and releases the round's temporaries. */
static gs_status end_round(const round_planner *r) {
    for (phase p = 0; p < PHASES; p++) {
        *r->plan->end = r->first[p];
        if (r->first[p])
            r->plan->end = r->end[p];
    }
    return gs_plan_release(r->plan, r->temporaries);
}

/* Plans each slab of a cell as a round of its own. If the cell emits a partial, each slab adds
 * to it. */
static gs_status plan_slabs(const round_planner *outer, const gs_cell *cell, const gs_box *box) {
    const gs_domain *domain = outer->domain;
    const int first_reducer = gs_program_first_reducer(domain->program);
    const int operands = gs_program_operands(domain->program);
    gs_emit emit = cell->task.emit;
    gs_box at;
    gs_cells_begin(outer->sliced, box, &at);
    do {
        round_planner r = {outer->plan, domain, .is_data_movement = outer->is_data_movement};
        gs_cell slab;
        begin_round(&r);
        gs_cell_locate(&slab, domain, &at);
        GS_TRY(gs_plan_stand_ins(r.plan, &r.temporaries, domain, &slab.task, 0,
                                 emit == GS_EMIT_RESULT ? operands : first_reducer));
        if (emit != GS_EMIT_RESULT) {
            gs_task_emit_partial(&slab.task, cell->task.data[first_reducer], emit);
            memcpy(slab.home, cell->home, sizeof slab.home);
            emit = GS_EMIT_MERGED_STATE;
        }
        GS_TRY(plan_cell(&r, &slab));
        GS_TRY(end_round(&r));
    } while (gs_cells_advance(outer->sliced, box, domain->reduced, &at));
    return GS_OK;
}

/* Plans one round. `partials` is the number of cells along the reduced axes. */
static gs_status plan_round(round_planner *r, const gs_box *box, int64_t partials) {
    const gs_domain *domain = r->domain;
    const bool merges =
        partials > 1 || (r->sliced && gs_cells_count(r->sliced, box, domain->reduced) > 1);
    begin_round(r);
    gs_box at;
    gs_cell cell;
    gs_action merge;
    gs_cells_begin(domain, box, &at);
    do {
        if (merges) {
            gs_cell_locate(&cell, domain, &at);
            GS_TRY(plan_merge(r, &cell, partials, &merge));
        }
        for (int64_t number = 0; number < partials; number++) {
            gs_cell_locate(&cell, domain, &at);
            if (merges)
                GS_TRY(emit_partial(r, &cell, &merge, number));
            GS_TRY(r->sliced ? plan_slabs(r, &cell, &at) : plan_cell(r, &cell));
            gs_cells_advance(domain, box, domain->reduced, &at);
        }
    } while (gs_cells_advance(domain, box, ~domain->reduced, &at));
    return end_round(r);
}

/* Plans a box of the domain, halving it along unreduced axes until its partials fit one round. */
static gs_status plan_box(gs_plan *plan, const gs_domain *domain, gs_box *box,
                          bool is_data_movement) {
    const int64_t partials = domain->reduced ? gs_cells_count(domain, box, domain->reduced) : 1;
    int64_t bytes = partials > 1 ? partials * gs_program_state_bytes(domain->program) : 0;
    int axis = -1;
    for (int a = domain->ndim - 1; a >= 0; a--) {
        if (!gs_has_bit(domain->reduced, a) && box->stop[a] - box->start[a] > 1) {
            bytes = gs_min(bytes, MAX_ROUND_PARTIALS_BYTES + 1) *
                    gs_min(box->stop[a] - box->start[a], INT32_MAX);
            axis = a;
        }
    }
    if (axis < 0 ||
        bytes <= gs_min(MAX_ROUND_PARTIALS_BYTES, domain->placement.device[0]->capacity / 8))
        return plan_round(
            &(round_planner){.plan = plan, .domain = domain, .is_data_movement = is_data_movement},
            box, partials);

    const int64_t start = box->start[axis], stop = box->stop[axis];
    box->stop[axis] = start + (stop - start) / 2;
    GS_TRY(plan_box(plan, domain, box, is_data_movement));
    box->start[axis] = box->stop[axis];
    box->stop[axis] = stop;
    GS_TRY(plan_box(plan, domain, box, is_data_movement));
    box->start[axis] = start;
    return GS_OK;
}

/* If the domain has stores, each round covers the output elements of one slab. */
gs_status gs_plan_domain(gs_plan *plan, const gs_domain *domain, bool is_data_movement) {
    gs_box all, at;
    gs_domain sliced;
    gs_cut cuts[GS_MAX_DIMS];
    gs_domain_box(domain, &all);
    if (!gs_choose_slabs(&sliced, domain, cuts))
        return plan_box(plan, domain, &all, is_data_movement);
    const int64_t partials = gs_cells_count(domain, &all, domain->reduced);
    gs_cells_begin(&sliced, &all, &at);
    for (int a = 0; a < domain->ndim; a++)
        if (gs_has_bit(domain->reduced, a))
            at.stop[a] = all.stop[a];
    do
        GS_TRY(plan_round(
            &(round_planner){plan, domain, &sliced, .is_data_movement = is_data_movement}, &at,
            partials));
    while (gs_cells_advance(&sliced, &all, ~domain->reduced, &at));
    return GS_OK;
}
