#include "plan/piece.h"

/* Below this a copy engine spends more on starting a row than on moving it. */
enum { MIN_ROW_BYTES = 512 };

/* Finds the inputs that overlap `first`, if the memory that they span is less than they are when
 * packed. */
static uint32_t find_sharers(const gs_task *task, uint32_t candidates, int first, gs_bounds *all) {
    uint32_t sharers = 0;
    int64_t packed_bytes = 0;
    *all = gs_task_bounds(task, first);
    for (int i = first; i < task->program->inputs; i++) {
        if (!gs_has_bit(candidates & ~task->swapped, i) || !gs_task_is_aligned(task, i))
            continue;
        const gs_bounds r = gs_task_bounds(task, i);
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
static int64_t add_span(gs_piece *piece, gs_task *task, uint32_t sharers, gs_bounds all,
                        char *inputs, int64_t offset) {
    /* Keeps each aligned, but lets no more of the host's address through to shape the tiles. */
    uintptr_t alignment = 1;
    for (int i = 0; i < task->program->inputs; i++)
        if (gs_has_bit(sharers, i))
            alignment = gs_max(alignment, gs_dtype_alignment(task->program->dtype[i]));
    offset += (int64_t)((uintptr_t)all.low % alignment);
    for (int i = 0; i < task->program->inputs; i++)
        if (gs_has_bit(sharers, i))
            task->data[i] = inputs + offset + (task->data[i] - all.low);
    const bool is_direct = !(sharers & ~piece->locked);
    piece->span[piece->spans++] = (gs_span){all.low, offset, all.high - all.low, 1, 0, is_direct};
    piece->packed &= ~sharers;
    return offset + (all.high - all.low);
}

/* Makes a direct span of a page-locked operand, if it lies in long and evenly spaced rows. */
static void add_rows(gs_piece *piece, int operand, const gs_copy *copy, const gs_strided *host) {
    gs_span rows = {host->data, piece->offset[operand], copy->item_bytes, 1, 0, true};
    for (int a = 0; a < copy->rank; a++) {
        if (rows.count == 1 && host->stride[a] == rows.bytes)
            rows.bytes *= copy->extent[a];
        else if (rows.count == 1 || host->stride[a] == rows.count * rows.pitch) {
            rows.pitch = rows.count == 1 ? host->stride[a] : rows.pitch;
            rows.count *= copy->extent[a];
        } else if (copy->extent[a] > 1)
            return;
    }
    if (rows.count == 1 ||
        (rows.bytes >= MIN_ROW_BYTES && rows.pitch >= rows.bytes && rows.pitch < INT32_MAX)) {
        piece->span[piece->spans++] = rows;
        piece->packed &= ~(1u << operand);
    }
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
        gs_bounds all;
        const uint32_t sharers = is_input ? find_sharers(task, piece->packed, i, &all) : 0;
        if (sharers) {
            piece->total_bytes = add_span(piece, task, sharers, all, memory.inputs, offset);
        } else {
            gs_copy copy;
            gs_task_pack(task, i, (is_input ? memory.inputs : memory.outputs) + offset, &copy);
            if (gs_has_bit(piece->locked, i))
                add_rows(piece, i, &copy, is_input ? &copy.from : &copy.to);
            piece->total_bytes = offset + gs_task_footprint(task, i);
        }
        piece->input_bytes = is_input ? piece->total_bytes : piece->input_bytes;
    }
}

void gs_piece_cut(gs_piece *piece, gs_piece_work_items *items, const gs_pipeline *pipeline,
                  const gs_work_item *whole, gs_job job, int64_t level, gs_piece_memory memory) {
    const bool is_last = level + 1 == job.stop, carries = job.stop - job.first > 1;
    const uint32_t before_reducers = (1u << gs_program_first_reducer(whole->task->program)) - 1;
    gs_task *task = &items->task[0];
    gs_task_assign(&piece->host, whole->task);
    gs_tiling_cut(&pipeline->tiling, whole->task, job, level, &piece->host);
    gs_task_assign(task, &piece->host);
    piece->packed = is_last ? pipeline->on_host : pipeline->on_host & before_reducers;
    piece->locked = pipeline->locked;
    lay_out(piece, task, memory);

    items->count = 1 + (carries && is_last);
    for (int i = 0; i < items->count; i++)
        items->item[i] = (gs_work_item){whole->device, whole->channel,          &items->task[i],
                                        whole->call,   i ? memory.carry : NULL, i};
    if (carries) {
        gs_task_assign(&items->task[1], task);
        gs_task_emit_partial(task, memory.carry,
                             level == job.first ? GS_EMIT_STATE : GS_EMIT_MERGED_STATE);
    }
    gs_task_simplify(task);
}
