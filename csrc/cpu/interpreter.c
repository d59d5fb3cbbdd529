#include "cpu/interpreter.h"

#include <stdlib.h>

#include "cpu/fold.h"
#include "cpu/loops.h"
#include "host/copy.h"
#include "host/memory.h"

enum { VECTOR_BYTES = 64 };

/* Results larger than a last-level cache would only push the operands out of it. */
static const int64_t BYPASS_CACHE_BYTES = 64 * GS_MIB;

static char *carve(char **next, int64_t bytes) {
    char *start = *next;
    *next += gs_round_up(bytes, VECTOR_BYTES);
    return start;
}

gs_status gs_interpreter_init(gs_interpreter *in, const gs_task *task, const gs_tiling *tiling) {
    const gs_program *p = task->program;
    int64_t bytes = tiling->elements * gs_program_element_bytes(p) +
                    tiling->outputs * gs_program_state_bytes(p) +
                    (int64_t)VECTOR_BYTES * (1 + p->slots + p->constants + p->folds);
    for (int c = 0; c < p->constants; c++)
        bytes += tiling->elements * p->constant_bytes[c];
    in->memory = gs_host_allocate(bytes);
    if (!in->memory)
        return GS_FAIL_HOST_MEMORY(bytes);

    char *next = (char *)in->memory + -(uintptr_t)in->memory % VECTOR_BYTES;
    for (int s = 0; s < p->slots; s++)
        in->slot[s] = carve(&next, tiling->elements * p->slot_bytes[s]);
    for (int f = 0; f < p->folds; f++)
        in->states[f] =
            carve(&next, tiling->outputs * gs_fold_describe(p->fold[f].kind).state_bytes);
    for (int c = 0; c < p->constants; c++) {
        in->constant[c] = carve(&next, tiling->elements * p->constant_bytes[c]);
        for (gs_scalar *copy = (gs_scalar *)in->constant[c]; (char *)copy < next; copy++)
            *copy = p->constant[c];
    }

    in->unusable = task->swapped;
    for (int i = 0; i < gs_program_first_fold(p); i++)
        in->unusable |= (uint32_t)!gs_task_is_aligned(task, i) << i;
    in->bypass_cache = p->stores && gs_task_footprint(task, p->inputs) >= BYPASS_CACHE_BYTES;
    return GS_OK;
}

void gs_interpreter_free(gs_interpreter *in) { free(in->memory); }

/* Whether the operand already lies in memory as it would in a slot. */
static bool lies_as_slot(const gs_interpreter *in, const gs_task *tile, int operand) {
    int64_t stride = gs_task_item_bytes(tile, operand);
    for (const gs_axis *axis = tile->axis; axis < tile->axis + tile->rank; axis++) {
        if (axis->extent > 1 && axis->stride[operand] != stride)
            return false;
        stride *= axis->extent;
    }
    return !gs_has_bit(in->unusable, operand);
}

static void slot_strides(const gs_task *tile, int64_t item_bytes, int64_t *stride) {
    for (int a = 0; a < tile->rank; a++)
        stride[a] = a ? stride[a - 1] * tile->axis[a - 1].extent : item_bytes;
}

/* Copies an input into a slot, or a slot out to a store. */
static void exchange(const gs_task *tile, int operand, char *slot, bool bypass_cache) {
    gs_copy copy;
    const bool is_input = operand < tile->program->inputs;
    gs_strided *inside = is_input ? &copy.to : &copy.from;
    gs_strided *outside = is_input ? &copy.from : &copy.to;
    copy.dtype = tile->program->dtype[operand];
    copy.item_bytes = gs_dtype_size(copy.dtype);
    copy.swap = gs_has_bit(tile->swapped, operand);
    copy.rank = tile->rank;
    inside->data = slot;
    outside->data = tile->data[operand];
    slot_strides(tile, copy.item_bytes, inside->stride);
    for (int a = 0; a < tile->rank; a++) {
        copy.extent[a] = tile->axis[a].extent;
        outside->stride[a] = tile->axis[a].stride[operand];
    }
    gs_host_copy(&copy, bypass_cache);
}

/* Folds take strides, so a lone input with nothing to compute need not pass through a slot. */
static bool fold_in_place(const gs_interpreter *in, const gs_task *tile) {
    const gs_program *p = tile->program;
    if (p->inputs != 1 || p->steps || p->stores || in->unusable)
        return false;
    gs_fold_source source;
    source.values[0] = source.values[1] = tile->data[0];
    for (int a = 0; a < tile->rank; a++)
        source.stride[a] = tile->axis[a].stride[0];
    for (int f = 0; f < p->folds; f++)
        gs_cpu_fold_tile(tile, f, &source, in->states[f]);
    return true;
}

void gs_interpreter_run(const gs_interpreter *in, const gs_task *tile) {
    if (fold_in_place(in, tile))
        return;
    const gs_program *p = tile->program;
    char *value[GS_CONSTANT_SLOT + GS_MAX_CONSTANTS]; /* where each slot's value is now */
    for (int c = 0; c < p->constants; c++)
        value[GS_CONSTANT_SLOT + c] = in->constant[c];
    for (int i = 0; i < p->inputs; i++) {
        const bool in_place = lies_as_slot(in, tile, i);
        value[p->slot[i]] = in_place ? tile->data[i] : in->slot[p->slot[i]];
        if (!in_place)
            exchange(tile, i, value[p->slot[i]], false);
    }

    /* A lone store is the last step's result, which that step can write where it belongs. */
    const bool writes_through =
        p->stores == 1 && !p->folds && !in->bypass_cache && lies_as_slot(in, tile, p->inputs);
    const gs_loops *loops = gs_cpu_loops();
    const int64_t elements = gs_task_elements(tile);
    for (int s = 0; s < p->steps; s++) {
        const gs_step step = p->step[s];
        char *result =
            writes_through && s == p->steps - 1 ? tile->data[p->inputs] : in->slot[step.result];
        loops->step[step.code](result, value[step.argument[0]], value[step.argument[1]],
                               value[step.argument[2]], elements);
        value[step.result] = result;
    }

    for (int i = p->inputs; i < gs_program_first_fold(p); i++)
        if (value[p->slot[i]] != tile->data[i] || gs_has_bit(tile->swapped, i))
            exchange(tile, i, value[p->slot[i]], in->bypass_cache);
    for (int f = 0; f < p->folds; f++) {
        gs_fold_source source;
        for (int i = 0; i < 2; i++)
            source.values[i] = value[p->fold[f].slot[i]];
        slot_strides(tile, p->slot_bytes[p->fold[f].slot[0]], source.stride);
        gs_cpu_fold_tile(tile, f, &source, in->states[f]);
    }
}
