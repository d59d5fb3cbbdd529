#include "runtime/piece.h"

#include "cpu/copy.h"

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

/* Finds inputs that are overlapping views of one array, such as x[1:] and x[:-1]. If the memory
 * that they span is less than they are when packed, it crosses the link once, as it lies. */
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

/* Returns the bytes of the buffer that it took, from `offset`. */
static int64_t pack_shared(gs_piece *piece, gs_task *task, uint32_t sharers, range all,
                           char *inputs, int64_t offset, bool bypass_cache) {
    /* Keeps each aligned, but lets no more of the host's address through to shape the tiles. */
    uintptr_t alignment = 1;
    for (int i = 0; i < task->program->inputs; i++)
        if (gs_has_bit(sharers, i))
            alignment = gs_max(alignment, gs_dtype_alignment(task->program->dtype[i]));
    const int64_t skew = (int64_t)((uintptr_t)all.low % alignment);
    for (int i = 0; i < task->program->inputs; i++)
        if (gs_has_bit(sharers, i))
            task->data[i] = inputs + offset + skew + (task->data[i] - all.low);
    if (piece->buffer)
        gs_cpu_copy(&(gs_copy){.dtype = GS_U8,
                               .item_bytes = (int)(all.high - all.low),
                               .to.data = piece->buffer + offset + skew,
                               .from.data = all.low},
                    bypass_cache);
    return skew + (all.high - all.low);
}

void gs_piece_pack(gs_piece *piece, gs_task *task, char *inputs, char *outputs, bool bypass_cache) {
    gs_task_assign(task, &piece->host);
    piece->input_bytes = piece->total_bytes = 0;
    uint32_t left = piece->on_host;
    for (int i = 0; left >> i; i++) {
        if (!gs_has_bit(left, i))
            continue;
        const bool is_input = i < task->program->inputs;
        const int64_t offset = piece->offset[i] =
            gs_round_up(piece->total_bytes, GS_PIECE_ALIGNMENT);
        range all;
        const uint32_t sharers = is_input ? find_sharers(task, left, i, &all) : 0;
        if (sharers) {
            piece->total_bytes =
                offset + pack_shared(piece, task, sharers, all, inputs, offset, bypass_cache);
            left &= ~sharers;
        } else {
            gs_copy copy;
            gs_task_pack(task, i, (is_input ? inputs : outputs) + offset, &copy);
            piece->total_bytes = offset + gs_task_footprint(task, i);
            if (is_input && piece->buffer) {
                copy.to.data = piece->buffer + offset;
                gs_cpu_copy(&copy, bypass_cache);
            }
        }
        piece->input_bytes = is_input ? piece->total_bytes : piece->input_bytes;
    }
}

void gs_piece_unpack(gs_piece *piece, bool bypass_cache) {
    for (int i = piece->host.program->inputs; piece->on_host >> i; i++) {
        if (gs_has_bit(piece->on_host, i)) {
            gs_copy copy;
            gs_task_pack(&piece->host, i, piece->buffer + piece->offset[i], &copy);
            gs_cpu_copy(&copy, bypass_cache);
        }
    }
}
