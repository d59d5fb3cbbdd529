#include "core/tiling.h"

enum {
    PACK_BYTES = 16,  /* the widest load; tiles should start on one */
    LINE_BYTES = 128, /* and preferably on a cache line */
    READ_PER_PARTIAL_BYTE = 48,
};

typedef struct {
    const gs_task *task;
    gs_tiling *tiling;
    int64_t max_elements, max_outputs, max_span;
    int narrowest;    /* item among the inputs and stores, in bytes */
    int axes_left[2]; /* kept, reduced */
} grower;

/* Shortens a cut of `length` so that tiles start aligned and the last is not a sliver. `inner` is
 * the number of elements in one step along the axis, or 0 where alignment is of no use. */
static int64_t tidy_cut(const grower *g, int64_t extent, int64_t length, int64_t inner) {
    const int64_t aligned_bytes = gs_alignment(inner * g->narrowest, LINE_BYTES);
    int64_t unit = LINE_BYTES / aligned_bytes;
    /* Alignment may cost a quarter of the length if it wins whole packs, or is along the innermost
     * axis; otherwise an eighth. */
    while (length % unit * (inner == 1 || unit * aligned_bytes <= PACK_BYTES ? 4 : 8) > length)
        unit /= 2;
    const int64_t tiles = gs_ceil_div(extent, length / unit * unit);
    return gs_round_up(gs_ceil_div(extent, tiles), unit);
}

/* The longest that the tile can be along axis `a` without spanning too much of any operand. */
static int64_t reach(const grower *g, int a) {
    const gs_task *task = g->task;
    int64_t length = INT64_MAX;
    for (int i = 0; g->max_span && i < gs_program_first_reducer(task->program); i++) {
        int64_t room = g->max_span * gs_dtype_alignment(task->program->dtype[i]) - LINE_BYTES;
        for (int other = 0; other < task->rank; other++)
            if (other != a)
                room -= (g->tiling->extent[other] - 1) * gs_abs(task->axis[other].stride[i]);
        const int64_t stride = gs_abs(task->axis[a].stride[i]);
        if (stride * task->axis[a].extent > room)
            length = gs_min(length, 1 + room / stride);
    }
    return length;
}

/* Lengthens the tile along axis `a`, to at most `wanted`. */
static void grow(grower *g, int a, int64_t wanted, int64_t inner) {
    gs_tiling *t = g->tiling;
    const gs_axis *axis = &g->task->axis[a];
    const int64_t before = t->extent[a];
    if (before == 1 && !g->axes_left[axis->reduced])
        return;
    int64_t length = gs_min(gs_min(wanted, reach(g, a)), g->max_elements / (t->elements / before));
    if (!axis->reduced)
        length = gs_min(length, g->max_outputs / (t->outputs / before));
    length = length >= axis->extent ? axis->extent : tidy_cut(g, axis->extent, length, inner);
    if (length <= before)
        return;
    g->axes_left[axis->reduced] -= before == 1;
    t->extent[a] = length;
    t->elements = t->elements / before * length;
    t->outputs = axis->reduced ? t->outputs : t->outputs / before * length;
}

/* Gives a transposed operand runs of about half the square root of the tile, so that all touch
 * whole cache lines; the others, which include the stores, get more. An axis that is not much
 * longer than its share is taken whole, since runs then join up. */
static void grow_crosswise(grower *g, int operand) {
    const gs_task *task = g->task;
    int64_t side = 1;
    while (side < 4096 && side * side * 8 <= g->max_elements)
        side *= 2;
    int axes[GS_MAX_AXES];
    const int count = gs_task_operand_axes(task, operand, axes);
    if (task->axis[0].extent * side * 3 <= g->max_elements * 5)
        grow(g, 0, INT64_MAX, 1);
    for (int64_t i = 0, run = 1; i < count && run * 3 <= side * 2; i++) {
        const int64_t extent = task->axis[axes[i]].extent;
        const int64_t share = gs_ceil_div(side, run);
        const bool fits_whole = extent * run * 2 * side <= gs_max(g->max_elements, 2 * side * side);
        /* Where rows start anywhere, even cuts are worth more than aligned ones. */
        grow(g, axes[i], fits_whole ? extent : share, extent % share ? 0 : run);
        if (g->tiling->extent[axes[i]] < extent)
            break;
        run *= extent;
    }
}

void gs_tiling_choose(gs_tiling *t, const gs_task *task, const gs_tile_budget *budget) {
    const gs_program *program = task->program;
    grower g = {
        task, t, budget->max_elements, 0, budget->max_span, PACK_BYTES, {GS_MAX_AXES, GS_MAX_AXES}};
    if (budget->limits_axes)
        g.axes_left[0] = g.axes_left[1] =
            program->reducers + program->row_reducers ? GS_TILE_AXES / 2 : GS_TILE_AXES;
    for (int i = 0; i < gs_program_first_reducer(program); i++)
        g.narrowest = (int)gs_min(g.narrowest, gs_task_item_bytes(task, i));

    const int64_t outputs = gs_task_outputs(task);
    const int64_t row = task->rank && task->axis[0].reduced ? task->axis[0].extent : 1;
    const int64_t depth =
        gs_min(gs_max(budget->depth, gs_min(row, budget->bytes)), gs_task_elements(task) / outputs);
    const int64_t column_bytes = budget->element_bytes * depth + budget->output_bytes;
    g.max_outputs = column_bytes ? gs_clamp(budget->bytes / column_bytes, 1, outputs) : outputs;
    if (budget->element_bytes) {
        const int64_t left = budget->bytes - g.max_outputs * budget->output_bytes;
        g.max_elements = gs_clamp(left / budget->element_bytes, 1, g.max_elements);
    }
    g.max_outputs = gs_clamp(g.max_elements / depth, 1, g.max_outputs);

    t->elements = t->outputs = t->stacks = t->height = t->splits = 1;
    t->partial_bytes = outputs * gs_program_state_bytes(program);
    t->crosswise = gs_task_is_crosswise(task);
    for (int a = 0; a < task->rank; a++)
        t->extent[a] = 1;
    for (int a = 0; program->row_reducers && a < task->rank; a++) {
        if (task->axis[a].reduced) { /* whatever the budget */
            t->elements = t->extent[a] = task->axis[a].extent;
            g.max_elements = gs_max(g.max_elements, t->elements);
        }
    }
    for (int i = 0; t->crosswise && i < gs_program_first_reducer(program); i++)
        if (gs_task_is_transposed(task, i))
            grow_crosswise(&g, i);
    int64_t inner = 1;
    for (int a = 0; a < task->rank; a++) {
        /* A transposed operand's tidy runs are not stretched for the sake of a little room. */
        if (inner || t->extent[a] == 1 || t->elements * 2 <= g.max_elements)
            grow(&g, a, INT64_MAX, inner);
        inner = t->extent[a] == task->axis[a].extent && inner ? inner * t->extent[a] : 0;
        t->count[a] = gs_ceil_div(task->axis[a].extent, t->extent[a]);
        *(task->axis[a].reduced ? &t->height : &t->stacks) *= t->count[a];
    }
}

void gs_tiling_split(gs_tiling *t, const gs_task *task, int64_t jobs, int64_t max_bytes) {
    if (t->height == 1)
        return;
    int64_t read_bytes = 0;
    for (int i = 0; i < task->program->inputs; i++)
        read_bytes = gs_max(read_bytes, gs_task_elements(task) * gs_task_item_bytes(task, i));
    const int64_t affordable =
        gs_min(max_bytes, read_bytes / READ_PER_PARTIAL_BYTE) / t->partial_bytes;
    t->splits = gs_clamp(gs_min(jobs / t->stacks, affordable), 1, t->height);
}

gs_job gs_tiling_job(const gs_tiling *t, int64_t number) {
    const int64_t split = number / t->stacks;
    return (gs_job){number % t->stacks, split, gs_share_start(t->height, t->splits, split),
                    gs_share_start(t->height, t->splits, split + 1)};
}

void gs_tiling_cut(const gs_tiling *t, const gs_task *task, gs_job job, int64_t level,
                   gs_task *tile) {
    const int operands = gs_program_operands(task->program);
    for (int i = 0; i < operands; i++)
        tile->data[i] =
            task->data[i] +
            (i >= gs_program_first_reducer(task->program) ? job.split * t->partial_bytes : 0);
    tile->position = task->position;
    for (int a = 0; a < task->rank; a++) {
        const gs_axis *axis = &task->axis[a];
        int64_t *rest = axis->reduced ? &level : &job.stack;
        const int64_t start = *rest % t->count[a] * t->extent[a];
        *rest /= t->count[a];
        tile->axis[a].extent = gs_min(t->extent[a], axis->extent - start);
        tile->position += start * axis->position_stride;
        for (int i = 0; i < operands; i++)
            tile->data[i] += start * axis->stride[i];
    }
}
