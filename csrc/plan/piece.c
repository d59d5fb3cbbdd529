#include "plan/piece.h"

typedef struct {
    char *low, *high;
} range;

static range range_of(const gs_task *task, int operand) {
    range r = {task->data[operand], task->data[operand] + gs_task_item_bytes(task, operand)};
    for (const gs_axis *axis = task->axis; axis < task->axis + task->rank; axis++)
        *(axis->stride[operand] < 0 ? &r.low : &r.high) +=
            (axis->extent - 1) * axis->stride[operand];
    return r;
}

/* Finds the inputs that overlap `first`, if the memory that they span is less than they are when
 * packed. */
static uint32_t find_sharers(const gs_task *task, uint32_t candidates, int first, range *all) {
    uint32_t sharers = 0;
    int64_t packed_bytes = 0;
    *all = range_of(task, first);
    for (int i = first; i < task->program->inputs; i++) {
        if (!gs_has_bit(candidates & ~task->swapped, i) || !gs_task_is_aligned(task, i))
            continue;
        const range r = range_of(task, i);
        if (r.low >= all->high || r.high <= all->low)
            continue;
        all->low = r.low < all->low ? r.low : all->low;
        all->high = r.high > all->high ? r.high : all->high;
        packed_bytes += gs_task_footprint(task, i);
        sharers |= 1u << i;
    }
    const bool pays = gs_has_bit(sharers, first) && sharers != 1u << first &&
                      all->high - all->low <= packed_bytes;
    return pays ? sharers : 0;
}

/* Returns where in the buffer the span ends. */
static int64_t add_span(gs_piece *piece, gs_task *task, uint32_t sharers, range all, char *inputs,
                        int64_t offset) {
    /* Keeps each aligned, but lets no more of the host's address through to shape the tiles. */
    uintptr_t alignment = 1;
    for (int i = 0; i < task->program->inputs; i++)
        if (gs_has_bit(sharers, i))
            alignment = gs_max(alignment, gs_dtype_alignment(task->program->dtype[i]));
    offset += (int64_t)((uintptr_t)all.low % alignment);
    for (int i = 0; i < task->program->inputs; i++)
        if (gs_has_bit(sharers, i))
            task->data[i] = inputs + offset + (task->data[i] - all.low);
    piece->span[piece->spans++] = (gs_span){all.low, offset, all.high - all.low};
    piece->packed &= ~sharers;
    return offset + (all.high - all.low);
}

/* Gives each host operand its place in the buffer, and points `task` there. */
static void lay_out(gs_piece *piece, gs_task *task, gs_piece_memory memory) {
    piece->spans = 0;
    piece->input_bytes = piece->total_bytes = 0;
    for (int i = 0; piece->packed >> i; i++) {
        if (!gs_has_bit(piece->packed, i))
            continue;
        const bool is_input = i < task->program->inputs;
        const int64_t offset = piece->offset[i] =
            gs_round_up(piece->total_bytes, GS_PIECE_ALIGNMENT);
        range all;
        const uint32_t sharers = is_input ? find_sharers(task, piece->packed, i, &all) : 0;
        if (sharers) {
            piece->total_bytes = add_span(piece, task, sharers, all, memory.inputs, offset);
        } else {
            gs_copy unused;
            gs_task_pack(task, i, (is_input ? memory.inputs : memory.outputs) + offset, &unused);
            piece->total_bytes = offset + gs_task_footprint(task, i);
        }
        piece->input_bytes = is_input ? piece->total_bytes : piece->input_bytes;
    }
}

void gs_piece_cut(gs_piece *piece, gs_piece_orders *orders, const gs_pipeline *pipeline,
                  const gs_order *whole, gs_job job, int64_t level, gs_piece_memory memory) {
    const bool is_last = level + 1 == job.stop, carries = job.stop - job.first > 1;
    const uint32_t before_folds = (1u << gs_program_first_fold(whole->task->program)) - 1;
    gs_task *task = &orders->task[0];
    gs_task_assign(&piece->host, whole->task);
    gs_tiling_cut(&pipeline->tiling, whole->task, job, level, &piece->host);
    gs_task_assign(task, &piece->host);
    piece->packed = is_last ? pipeline->on_host : pipeline->on_host & before_folds;
    lay_out(piece, task, memory);

    orders->count = 1 + (carries && is_last);
    for (int i = 0; i < orders->count; i++)
        orders->order[i] = (gs_order){whole->device, whole->channel,          &orders->task[i],
                                      whole->call,   i ? memory.carry : NULL, i};
    if (carries) {
        gs_task_assign(&orders->task[1], task);
        gs_task_emit_partial(task, memory.carry,
                             level == job.first ? GS_EMIT_STATE : GS_EMIT_MERGED_STATE);
    }
    gs_task_simplify(task);
}
