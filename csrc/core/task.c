/* Measures tasks, simplifies their axes, and redirects their operands. */
#include "core/task.h"

void gs_dense_strides(int64_t *stride, int64_t item_bytes, int ndim, const int64_t *shape,
                      const int8_t *order) {
    int64_t next_stride = item_bytes;
    for (int i = ndim - 1; i >= 0; i--) {
        const int axis = order ? order[i] : i;
        stride[axis] = next_stride;
        next_stride *= gs_max(1, shape[axis]);
    }
}

bool gs_sort_axes(int8_t *order, int count, const int64_t *key) {
    bool moved = false;
    for (int i = 0; i < count; i++)
        order[i] = (int8_t)i;
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            if (key[order[i]] && key[order[j]] && key[order[j]] > key[order[i]]) {
                const int8_t earlier = order[j];
                order[j] = order[i];
                order[i] = earlier;
                moved = true;
            }
        }
    }
    return moved;
}

void gs_task_init(gs_task *task, const gs_program *program) {
    task->program = program;
    task->emit = GS_EMIT_RESULT;
    task->swapped = 0;
    task->position = 0;
    task->tables = NULL;
    task->rank = 0;
}

void gs_task_assign(gs_task *to, const gs_task *from) { memcpy(to, from, gs_task_size(from)); }

void gs_task_link(gs_task *task, char *const *tables, gs_program *linked, gs_scalar *constants) {
    if (!task->tables)
        return;
    *linked = *task->program;
    linked->constant = memcpy(constants, linked->constant, linked->constants * sizeof *constants);
    for (int t = 0; t < linked->tables; t++) {
        const uintptr_t address = (uintptr_t)tables[t];
        constants[linked->table_constant[t]] = (gs_scalar){{address, address}};
    }
    for (int t = 0; t < linked->scatter_adds; t++)
        linked->scatter_add[t].table = (uint64_t *)tables[linked->tables + t];
    task->program = linked;
    task->tables = tables;
}

int64_t gs_task_elements(const gs_task *task) {
    int64_t elements = 1;
    for (int a = 0; a < task->rank; a++)
        elements *= task->axis[a].extent;
    return elements;
}

int64_t gs_task_outputs(const gs_task *task) {
    int64_t outputs = 1;
    for (int a = 0; a < task->rank; a++)
        outputs *= task->axis[a].reduced ? 1 : task->axis[a].extent;
    return outputs;
}

int gs_task_item_bytes(const gs_task *task, int operand) {
    const int reducer = operand - gs_program_first_reducer(task->program);
    if (reducer >= 0 && task->emit != GS_EMIT_RESULT)
        return gs_reducer_describe(task->program->reducer[reducer].kind).state_bytes;
    return gs_dtype_size(task->program->dtype[operand]);
}

int64_t gs_task_footprint(const gs_task *task, int operand) {
    int64_t bytes = gs_task_item_bytes(task, operand);
    for (int a = 0; a < task->rank; a++)
        bytes *= task->axis[a].stride[operand] ? task->axis[a].extent : 1;
    return bytes;
}

gs_bounds gs_task_bounds(const gs_task *task, int operand) {
    gs_bounds r = {task->data[operand], task->data[operand] + gs_task_item_bytes(task, operand)};
    for (const gs_axis *axis = task->axis; axis < task->axis + task->rank; axis++) {
        const int64_t distance = (axis->extent - 1) * axis->stride[operand];
        if (distance < 0)
            r.low += distance;
        else
            r.high += distance;
    }
    return r;
}

int gs_task_grain_bytes(const gs_task *task, int operand) {
    int64_t bits = (intptr_t)task->data[operand];
    for (int a = 0; a < task->rank; a++)
        bits |= task->axis[a].stride[operand];
    return (int)gs_alignment(bits, gs_task_item_bytes(task, operand));
}

bool gs_task_is_aligned(const gs_task *task, int operand) {
    return gs_task_grain_bytes(task, operand) >= gs_dtype_alignment(task->program->dtype[operand]);
}

int gs_task_operand_axes(const gs_task *task, int operand, int axes[GS_MAX_AXES]) {
    int count = 0;
    for (int a = 0; a < task->rank; a++) {
        const int64_t stride = gs_abs(task->axis[a].stride[operand]);
        if (!stride)
            continue;
        int at = count++;
        for (; at > 0 && gs_abs(task->axis[axes[at - 1]].stride[operand]) > stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = a;
    }
    return count;
}

bool gs_task_is_transposed(const gs_task *task, int operand) {
    int64_t longest = 0;
    for (int a = 0; a < task->rank; a++) {
        const int64_t stride = gs_abs(task->axis[a].stride[operand]);
        if (stride && stride < longest)
            return true;
        longest = gs_max(longest, stride);
    }
    return false;
}

bool gs_task_is_crosswise(const gs_task *task) {
    for (int i = 0; task->rank > 1 && i < gs_program_first_reducer(task->program); i++)
        if (gs_task_is_transposed(task, i))
            return true;
    return false;
}

/* Returns a positive number if axis `a` should lie inside axis `b`, and a negative one if
 * outside. Each operand that moves along both axes has as many votes as its item has bytes. */
static int inwardness(const gs_task *task, const gs_axis *a, const gs_axis *b) {
    int votes = 0;
    for (int i = 0; i < gs_program_first_reducer(task->program); i++) {
        const int64_t along_a = gs_abs(a->stride[i]), along_b = gs_abs(b->stride[i]);
        if (!along_a || !along_b)
            continue;
        if (along_a < along_b)
            votes += gs_task_item_bytes(task, i);
        else if (along_a > along_b)
            votes -= gs_task_item_bytes(task, i);
    }
    return votes;
}

/* Puts the axes in the order that most operands have in memory, by an insertion sort. */
static void sort_axes(gs_task *task) {
    for (int a = 1; a < task->rank; a++) {
        int to = a;
        for (int other = a - 1; other >= 0; other--) {
            const int votes = inwardness(task, &task->axis[a], &task->axis[other]);
            if (votes < 0)
                break;
            if (votes > 0)
                to = other;
        }
        if (to != a) {
            const gs_axis moved = task->axis[a];
            memmove(&task->axis[to + 1], &task->axis[to], (a - to) * sizeof moved);
            task->axis[to] = moved;
        }
    }
}

/* Returns whether `outer` takes up where `inner` ends, so that the two can be one axis. */
static bool continues(const gs_task *task, const gs_axis *inner, const gs_axis *outer) {
    if (inner->reduced != outer->reduced ||
        inner->position_stride * inner->extent != outer->position_stride)
        return false;
    for (int i = 0; i < gs_program_operands(task->program); i++)
        if (inner->stride[i] * inner->extent != outer->stride[i])
            return false;
    return true;
}

static void join_axes(gs_task *task) {
    int rank = 0;
    for (int a = 0; a < task->rank; a++) {
        if (task->axis[a].extent == 1)
            continue;
        if (rank && continues(task, &task->axis[rank - 1], &task->axis[a])) {
            task->axis[rank - 1].extent *= task->axis[a].extent;
            continue;
        }
        if (rank != a)
            task->axis[rank] = task->axis[a];
        rank++;
    }
    task->rank = rank;
}

void gs_task_simplify(gs_task *task) {
    join_axes(task);
    if (task->rank > 1) {
        sort_axes(task);
        join_axes(task);
    }
}

void gs_task_pack(gs_task *task, int operand, char *packed, gs_copy *copy) {
    const bool is_input = operand < task->program->inputs;
    gs_strided *dense = is_input ? &copy->to : &copy->from;
    gs_strided *spread = is_input ? &copy->from : &copy->to;
    copy->dtype = task->program->dtype[operand];
    copy->item_bytes = gs_task_item_bytes(task, operand);
    copy->swap = gs_has_bit(task->swapped, operand);
    spread->data = task->data[operand];
    dense->data = task->data[operand] = packed;
    task->swapped &= ~(1u << operand);

    int axes[GS_MAX_AXES];
    copy->rank = gs_task_operand_axes(task, operand, axes);
    int64_t stride = copy->item_bytes;
    for (int i = 0; i < copy->rank; i++) {
        gs_axis *axis = &task->axis[axes[i]];
        copy->extent[i] = axis->extent;
        spread->stride[i] = axis->stride[operand];
        dense->stride[i] = axis->stride[operand] = stride;
        stride *= axis->extent;
    }
}

void gs_task_init_copy(gs_task *task, const gs_copy *copy) {
    gs_task_init(task, gs_copy_program(copy->dtype));
    task->data[0] = copy->from.data;
    task->data[1] = copy->to.data;
    task->rank = copy->rank;
    for (int a = 0; a < copy->rank; a++)
        task->axis[a] = (gs_axis){.extent = copy->extent[a],
                                  .stride = {copy->from.stride[a], copy->to.stride[a]}};
    gs_task_simplify(task);
}

int64_t gs_task_partial_offset(const gs_task *task, int reducer) {
    const int64_t outputs = gs_task_outputs(task);
    int64_t offset = 0;
    for (int f = 0; f < reducer; f++)
        offset += outputs * gs_reducer_describe(task->program->reducer[f].kind).state_bytes;
    return offset;
}

int64_t gs_task_partial_bytes(const gs_task *task) {
    return gs_task_partial_offset(task, task->program->reducers);
}

void gs_task_emit_partial(gs_task *task, char *partial, gs_emit emit) {
    task->emit = emit;
    for (int f = 0; f < task->program->reducers; f++) {
        const int operand = gs_program_first_reducer(task->program) + f;
        task->data[operand] = partial + gs_task_partial_offset(task, f);
        int64_t stride = gs_task_item_bytes(task, operand);
        for (gs_axis *axis = task->axis; axis < task->axis + task->rank; axis++) {
            axis->stride[operand] = axis->reduced ? 0 : stride;
            stride *= axis->reduced ? 1 : axis->extent;
        }
    }
}
