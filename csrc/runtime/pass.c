/* A round has five phases: fetch, compute, gather parts, merge, deliver. Each is queued on every
 * device before the next begins, because a copy waits for all that its two queues hold, and one
 * queued behind a kernel would make a GPU wait for its neighbour's work. */
#include "runtime/pass.h"

#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "runtime/loans.h"
#include "runtime/stream.h"
#include "runtime/transfer.h"

static const int64_t MAX_ROUND_PARTS_BYTES = 32 * GS_MIB;

typedef struct delivery {
    gs_device *to, *from;
    gs_copy copy;
    struct delivery *next;
} delivery;

typedef struct {
    gs_cell cell;
    uint32_t on_host; /* operands to stream */
    bool is_done;
} work;

typedef struct merging {
    gs_cell cell;
    char *parts;
    int64_t count;
    struct merging *next;
} merging;

typedef struct {
    const gs_pass *pass;
    gs_call call, aside;
    gs_loans loans;
    work *work;
    int64_t cells;
    merging *mergings;
    delivery *parts, *results;
} round_state;

static gs_status post(round_state *r, delivery **list, gs_device *to, gs_device *from,
                      const gs_copy *copy) {
    delivery *d = gs_arena_allocate(&r->loans.arena, sizeof *d);
    if (!d)
        return GS_NO_HOST_MEMORY;
    *d = (delivery){to, from, *copy, *list};
    *list = d;
    return GS_OK;
}

static gs_status deliver(const round_state *r, const delivery *list) {
    for (const delivery *d = list; d; d = d->next)
        GS_TRY(gs_transfer(d->to, d->from, &d->copy, &r->aside));
    return GS_OK;
}

/* Gives an operand that lives elsewhere a stand-in on the cell's device. */
static gs_status bring(round_state *r, gs_cell *cell, int operand) {
    char *data;
    GS_TRY(gs_loans_take(&r->loans, cell->device, gs_task_footprint(&cell->task, operand), &data));
    gs_copy copy;
    gs_task_pack(&cell->task, operand, data, &copy);
    if (operand < cell->task.program->inputs)
        return gs_transfer(cell->device, cell->home[operand], &copy, &r->aside);
    return post(r, &r->results, cell->home[operand], cell->device, &copy);
}

/* Moving data from one GPU to another needs no stand-in. */
static gs_status move_directly(round_state *r, work *w) {
    gs_task *task = &w->cell.task;
    gs_task_simplify(task);
    gs_copy copy = {.dtype = task->program->dtype[0],
                    .item_bytes = gs_task_item_bytes(task, 0),
                    .rank = task->rank,
                    .to.data = task->data[1],
                    .from.data = task->data[0]};
    for (int a = 0; a < task->rank; a++) {
        copy.extent[a] = task->axis[a].extent;
        copy.from.stride[a] = task->axis[a].stride[0];
        copy.to.stride[a] = task->axis[a].stride[1];
    }
    w->is_done = true;
    return gs_transfer(w->cell.home[1], w->cell.home[0], &copy, &r->aside);
}

static gs_status fetch(round_state *r, work *w) {
    gs_cell *cell = &w->cell;
    const gs_program *program = cell->task.program;
    w->on_host = 0;
    w->is_done = false;
    if (gs_program_is_copy(program) && gs_is_gpu(cell->home[0]) && cell->home[0] != cell->home[1]) {
        if (!gs_is_gpu(cell->home[1]))
            cell->device = cell->home[0];
        else if (gs_task_footprint(&cell->task, 0) == gs_task_footprint(&cell->task, 1))
            return move_directly(r, w);
    }
    bool folds_to_host = true;
    for (int i = gs_program_first_fold(program); i < gs_program_operands(program); i++)
        folds_to_host &= !gs_is_gpu(cell->home[i]);
    for (int i = 0; i < gs_program_operands(program); i++) {
        if (cell->home[i] == cell->device)
            continue;
        if (!gs_is_gpu(cell->home[i]) && (i < gs_program_first_fold(program) || folds_to_host))
            w->on_host |= 1u << i;
        else
            GS_TRY(bring(r, cell, i));
    }
    gs_task_simplify(&cell->task);
    return GS_OK;
}

/* Cells that share their outputs are merged where those outputs live. */
static gs_status plan_merging(round_state *r, const gs_box *box, int64_t count) {
    merging *m = gs_arena_allocate(&r->loans.arena, sizeof *m);
    if (!m)
        return GS_NO_HOST_MEMORY;
    m->count = count;
    m->next = r->mergings;
    r->mergings = m;
    gs_cell *cell = &m->cell;
    gs_cell_locate(cell, r->pass, box);
    const gs_program *program = r->pass->program;
    cell->device = cell->home[gs_program_first_fold(program)];
    for (int i = gs_program_first_fold(program); i < gs_program_operands(program); i++)
        if (cell->home[i] != cell->device)
            GS_TRY(bring(r, cell, i));
    return gs_loans_take(&r->loans, cell->device, count * gs_task_part_bytes(&cell->task),
                         &m->parts);
}

static gs_status emit_part(round_state *r, gs_cell *cell, int64_t number) {
    const merging *m = r->mergings;
    const int64_t bytes = gs_task_part_bytes(&cell->task);
    gs_device *home = m->cell.device;
    char *part = m->parts + number * bytes;
    if (gs_is_gpu(home) && home != cell->device) {
        gs_copy copy = {GS_U8, 1, false, 1, {bytes}, {part, {1}}, {NULL, {1}}};
        GS_TRY(gs_loans_take(&r->loans, cell->device, bytes, &copy.from.data));
        GS_TRY(post(r, &r->parts, home, cell->device, &copy));
        home = cell->device;
        part = copy.from.data;
    }
    gs_task_emit_part(&cell->task, part, GS_EMIT_STATE);
    for (int i = gs_program_first_fold(cell->task.program);
         i < gs_program_operands(cell->task.program); i++)
        cell->home[i] = home;
    return GS_OK;
}

static gs_status prepare(round_state *r, const gs_box *box, int64_t parts) {
    gs_box at;
    gs_cells_begin(r->pass, box, &at);
    for (int64_t c = 0; c < r->cells; c++) {
        if (parts > 1 && c % parts == 0)
            GS_TRY(plan_merging(r, &at, parts));
        gs_cell_locate(&r->work[c].cell, r->pass, &at);
        if (parts > 1)
            GS_TRY(emit_part(r, &r->work[c].cell, c % parts));
        GS_TRY(fetch(r, &r->work[c]));
        if (c + 1 < r->cells && !gs_cells_advance(r->pass, box, r->pass->reduced, &at))
            gs_cells_advance(r->pass, box, ~r->pass->reduced, &at);
    }
    return GS_OK;
}

static gs_status compute_cells(void *context, gs_crew *crew, int seat) {
    (void)seat;
    const round_state *r = context;
    for (int64_t c; gs_crew_claim(crew, &c);) {
        const work *w = &r->work[c];
        gs_device *device = w->cell.device;
        if (!w->is_done && gs_needs_streaming(device, &w->cell.task, w->on_host))
            GS_TRY(gs_stream(device, &w->cell.task, w->on_host, &r->call));
        else if (!w->is_done)
            GS_TRY(device->backend->run(device, NULL, &w->cell.task, &r->call));
    }
    return GS_OK;
}

static gs_status run_phases(round_state *r, const gs_box *box, int64_t parts) {
    GS_TRY(prepare(r, box, parts));

    /* Launches return at once, but streaming holds a thread: each device then needs its own. */
    int streamed = 0;
    for (int64_t c = 0; c < r->cells; c++) {
        streamed += r->work[c].on_host != 0;
        if (r->call.report)
            r->call.report->pieces += !r->work[c].on_host;
    }
    const int seats = r->call.report ? 1 : (int)gs_clamp(streamed, 1, GS_MAX_SHARDS);
    r->call.threads = (int)gs_max(1, r->call.threads / seats);
    GS_TRY(gs_pool_run(compute_cells, r, r->cells, seats, r->call.monitor));

    GS_TRY(deliver(r, r->parts));
    for (const merging *m = r->mergings; m; m = m->next)
        GS_TRY(m->cell.device->backend->merge(m->cell.device, NULL, &m->cell.task, m->parts,
                                              m->count, &r->call));
    return deliver(r, r->results);
}

static gs_status run_round(const gs_pass *pass, const gs_box *box, int64_t groups, int64_t parts,
                           const gs_call *call) {
    round_state r;
    work only;
    r.pass = pass;
    r.call = *call;
    r.aside = gs_call_aside(call);
    r.cells = groups * parts;
    r.mergings = NULL;
    r.parts = r.results = NULL;
    gs_loans_init(&r.loans, call);
    r.work = r.cells == 1 ? &only : gs_arena_allocate(&r.loans.arena, r.cells * sizeof(work));
    return gs_loans_repay(&r.loans, r.work ? run_phases(&r, box, parts) : GS_NO_HOST_MEMORY);
}

static int64_t count_cells(const gs_pass *pass, const gs_box *box, uint64_t axes) {
    gs_box at;
    gs_cells_begin(pass, box, &at);
    int64_t count = 1;
    while (gs_cells_advance(pass, box, axes, &at))
        count++;
    return count;
}

/* Halves the outputs until their parts fit a round. */
static gs_status run_box(const gs_pass *pass, gs_box *box, const gs_call *call) {
    const int64_t parts = pass->reduced ? count_cells(pass, box, pass->reduced) : 1;
    int64_t bytes = parts > 1 ? parts * gs_program_state_bytes(pass->program) : 0;
    int axis = -1;
    for (int a = pass->ndim - 1; a >= 0; a--) {
        if (!gs_has_bit(pass->reduced, a) && box->stop[a] - box->start[a] > 1) {
            bytes = gs_min(bytes, MAX_ROUND_PARTS_BYTES + 1) *
                    gs_min(box->stop[a] - box->start[a], INT32_MAX);
            axis = a;
        }
    }
    if (axis < 0 || bytes <= gs_min(MAX_ROUND_PARTS_BYTES, pass->placement.device[0]->capacity / 8))
        return run_round(pass, box, count_cells(pass, box, ~pass->reduced), parts, call);

    const int64_t start = box->start[axis], stop = box->stop[axis];
    box->stop[axis] = start + (stop - start) / 2;
    GS_TRY(run_box(pass, box, call));
    box->start[axis] = box->stop[axis];
    box->stop[axis] = stop;
    GS_TRY(gs_monitor_check(call->monitor));
    GS_TRY(run_box(pass, box, call));
    box->start[axis] = start;
    return GS_OK;
}

gs_status gs_pass_run(const gs_pass *pass, const gs_call *call) {
    gs_box box;
    for (int a = 0; a < pass->ndim; a++) {
        box.start[a] = 0;
        box.stop[a] = pass->shape[a];
    }
    return run_box(pass, &box, call);
}
