/* The domain of a pass is its index space, with the whole arrays on it, which may be split and
 * placed in any way. Cutting it at every shard's edge gives cells: boxes in which each operand lies
 * in one shard.
 *
 *   a, split by rows      b, split by columns      the cells of a + b
 *   +-----------+         +-----+-----+            +-----+-----+
 *   +-----------+         |     |     |            +-----+-----+
 *   +-----------+         +-----+-----+            +-----+-----+
 */
#include "plan/planner.h"

int gs_domain_own_axis(const gs_domain *domain, int operand, int axis) {
    const gs_array *array = domain->operand[operand];
    int own = axis - (domain->ndim - array->ndim);
    if (operand >= gs_program_first_reducer(domain->program) && array->ndim < domain->ndim) {
        const uint64_t before = domain->reduced & (((uint64_t)1 << axis) - 1);
        own = gs_has_bit(domain->reduced, axis) ? -1 : axis - __builtin_popcountll(before);
    }
    return own >= 0 && array->shape[own] > 1 ? own : -1;
}

static int placement_shard_at(const gs_placement *placement, int64_t position) {
    int s = 0;
    while (position >= placement->start[s + 1])
        s++;
    return s;
}

/* The first edge of a shard after `position`, but at most `stop`. */
static int64_t next_edge(const gs_domain *domain, int axis, int64_t position, int64_t stop) {
    if (domain->cuts && domain->cuts[axis].span)
        stop = gs_min(stop, gs_cut_after(domain->cuts[axis], position));
    if (domain->placement.axis == axis)
        stop = gs_min(
            stop, domain->placement.start[placement_shard_at(&domain->placement, position) + 1]);
    for (int i = 0; i < gs_program_operands(domain->program); i++) {
        const gs_array *array = domain->operand[i];
        if (array->shards > 1 && gs_domain_own_axis(domain, i, axis) == array->split_axis) {
            const gs_shard *shard = gs_array_shard_at(array, position);
            stop = gs_min(stop, shard->start + shard->length);
        }
    }
    return stop;
}

void gs_cells_begin(const gs_domain *domain, const gs_box *box, gs_box *cell) {
    for (int a = 0; a < domain->ndim; a++) {
        cell->start[a] = box->start[a];
        cell->stop[a] = next_edge(domain, a, box->start[a], box->stop[a]);
    }
}

bool gs_cells_advance(const gs_domain *domain, const gs_box *box, uint64_t axes, gs_box *cell) {
    for (int a = domain->ndim - 1; a >= 0; a--) {
        if (!gs_has_bit(axes, a))
            continue;
        const bool wraps = cell->stop[a] == box->stop[a];
        cell->start[a] = wraps ? box->start[a] : cell->stop[a];
        cell->stop[a] = next_edge(domain, a, cell->start[a], box->stop[a]);
        if (!wraps)
            return true;
    }
    return false;
}

int64_t gs_cells_count(const gs_domain *domain, const gs_box *box, uint64_t axes) {
    gs_box at;
    gs_cells_begin(domain, box, &at);
    int64_t count = 1;
    while (gs_cells_advance(domain, box, axes, &at))
        count++;
    return count;
}

void gs_domain_box(const gs_domain *domain, gs_box *box) {
    for (int a = 0; a < domain->ndim; a++) {
        box->start[a] = 0;
        box->stop[a] = domain->shape[a];
    }
}

static void locate_operand(gs_cell *cell, const gs_domain *domain, const gs_box *box, int i) {
    const gs_array *array = domain->operand[i];
    int64_t position = 0;
    for (int a = 0; array->shards > 1 && a < domain->ndim; a++)
        position = gs_domain_own_axis(domain, i, a) == array->split_axis ? box->start[a] : position;
    const gs_shard *shard = gs_array_shard_at(array, position);

    gs_task *task = &cell->task;
    int64_t offset = 0;
    for (int a = domain->ndim - 1, rank = 0; a >= 0; a--) {
        const int own = gs_domain_own_axis(domain, i, a);
        const int64_t stride = own < 0 ? 0 : shard->stride[own];
        offset += (box->start[a] - (own == array->split_axis ? shard->start : 0)) * stride;
        if (box->stop[a] - box->start[a] > 1)
            task->axis[rank++].stride[i] = stride;
    }
    task->data[i] = shard->data + offset;
    task->swapped |= (uint32_t)array->is_swapped << i;
    cell->home[i] = gs_has_bit(domain->program->iota_inputs, i) ? cell->device : shard->device;
}

void gs_cell_locate(gs_cell *cell, const gs_domain *domain, const gs_box *box) {
    const gs_placement *placement = &domain->placement;
    const int shard =
        placement->axis < 0 ? 0 : placement_shard_at(placement, box->start[placement->axis]);
    cell->device = placement->device[shard];

    /* Positions count the reduced axes in C order. They can keep axes from joining, so they stay 0
     * unless a reducer reports one. */
    const gs_program *program = domain->program;
    int64_t position_stride = 0;
    for (int f = 0; f < program->reducers; f++)
        position_stride |= gs_reducer_describe(program->reducer[f].kind).family == GS_FAMILY_ranked;

    gs_task *task = &cell->task;
    gs_task_init(task, program);
    task->tables = program->tables + program->scatter_adds ? gs_domain_tables(domain, shard) : NULL;
    for (int a = domain->ndim - 1; a >= 0; a--) {
        const bool reduced = gs_has_bit(domain->reduced, a);
        if (box->stop[a] - box->start[a] > 1) {
            gs_axis *axis = &task->axis[task->rank++];
            axis->extent = box->stop[a] - box->start[a];
            axis->position_stride = reduced ? position_stride : 0;
            axis->reduced = reduced;
        }
        if (reduced) {
            task->position += box->start[a] * position_stride;
            position_stride *= domain->shape[a];
        }
    }
    for (int i = 0; i < gs_program_operands(program); i++)
        locate_operand(cell, domain, box, i);
}
