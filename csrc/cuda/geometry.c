/* Chooses the tile and the block of the tile kernel, and divides the block's shared memory. */
#include "cuda/geometry.h"

#include <stdio.h>

enum {
    /* This much of a block's share of shared memory is left for the routes, the lanes' states and
     * the KiB that the driver takes. */
    RESERVED_BYTES = 4 << 10,
    MIN_TILE_BYTES = 8 << 10,
    /* Copies of single elements wait in the first-level cache, which gets the part of the same
     * memory that shared memory leaves. A transpose makes many such copies, in short runs, so its
     * tiles are smaller. */
    MAX_TILE_BYTES = 22 << 10,
    MAX_CROSSWISE_TILE_BYTES = 20 << 10,
    SMALL_TILE_BYTES = 14 << 10,
    MIN_SPREAD_BYTES = 4 << 10,
    /* A tile's depth is the number of elements that it holds for each output. */
    MIN_DEPTH = 16,
    MAX_DEPTH = 80,
    FEW_WAVES = 4,
    /* A tile may be as narrow as this if that lets it take whole columns. */
    FEW_COLUMNS = 8,
};

/* Returns the greatest depth that still leaves the tile one column for each thread. */
static int64_t choose_depth(const gs_tile_budget *budget, const gs_task *task) {
    const int64_t row = task->rank ? task->axis[0].extent : 1;
    const int64_t depth =
        gs_clamp((budget->bytes / GS_BLOCK_THREADS - budget->output_bytes) / budget->element_bytes,
                 MIN_DEPTH, MAX_DEPTH);
    /* Each element of a short row counts as a column, if an outer axis is reduced as well. */
    if (task->rank && task->axis[0].reduced)
        return row < GS_SHORT_ROW ? depth * row : depth;
    /* A tile of whole rows is one contiguous run, which is worth giving up half of the depth
     * for. */
    const int64_t whole = (budget->bytes / row - budget->output_bytes) / budget->element_bytes;
    return whole * 2 >= depth ? gs_min(whole, depth) : depth;
}

static void choose_tile(gs_tiling *tiling, const gs_gpu_properties *gpu, const gs_task *task) {
    const gs_program *program = task->program;
    const int64_t share =
        gpu->shared_memory_per_multiprocessor / GS_RESIDENT_BLOCKS - RESERVED_BYTES;
    const bool is_crosswise = gs_task_is_crosswise(task);
    const int64_t most = is_crosswise ? MAX_CROSSWISE_TILE_BYTES : MAX_TILE_BYTES;
    gs_tile_budget budget = {
        .bytes = gs_min(gs_clamp(share, MIN_TILE_BYTES, most), gpu->shared_memory_per_block / 2),
        .element_bytes = gs_program_element_bytes(program),
        .output_bytes = gs_program_state_bytes(program),
        .max_span = INT32_MAX,
        .limits_axes = true,
    };
    if (program->reducers && !is_crosswise &&
        gs_reducer_describe(program->reducer[0].kind).family == GS_FAMILY_moments)
        budget.bytes +=
            budget.bytes / 4; /* Their states are large, and slow to merge for each tile. */
    budget.depth = program->reducers ? choose_depth(&budget, task) : 1;
    /* A small task gets small tiles, to spread it over the multiprocessors. A tile still takes
     * whole lines, because cutting them would need a second launch to merge the parts. */
    const int64_t elements = gs_task_elements(task);
    const int64_t spread = gs_max(elements / (4 * gpu->multiprocessors),
                                  gs_ceil_div(MIN_SPREAD_BYTES, budget.element_bytes));
    const int64_t outputs = gs_task_outputs(task), line = elements / outputs;
    const int64_t abreast = task->rank && !task->axis[0].reduced ? gs_min(outputs, FEW_COLUMNS) : 1;
    budget.max_elements = gs_min(GS_MAX_TILE, gs_max(spread, line * abreast));
    if (abreast > 1 && outputs <= abreast * gpu->multiprocessors &&
        abreast * (line * budget.element_bytes + budget.output_bytes) <= budget.bytes)
        budget.depth = gs_max(budget.depth, line);
    gs_tiling_choose(tiling, task, &budget);

    /* If the stacks of columns fill the GPU only a few times, the last wave leaves it half empty.
     * Deeper tiles give twice as many narrow stacks, which avoids that without splitting them. */
    if (tiling->height > 1 && !task->axis[0].reduced && tiling->count[0] > 2 &&
        tiling->stacks > gs_geometry_wave(gpu) * 4 / 3 &&
        tiling->stacks < FEW_WAVES * gs_geometry_wave(gpu)) {
        budget.depth *= 2;
        gs_tiling_choose(tiling, task, &budget);
    }
}

/* Where rows fill the tiles badly, blocks get half the threads. Twice as many blocks then fit, and
 * keep the same number of bytes in flight. */
static int64_t choose_threads(const gs_tiling *tiling, const gs_gpu *gpu, const gs_task *task) {
    const bool is_halved =
        tiling->stacks * tiling->height > FEW_WAVES * gs_geometry_wave(&gpu->properties) &&
        !tiling->crosswise &&
        tiling->elements * gs_program_element_bytes(task->program) +
                tiling->outputs * gs_program_state_bytes(task->program) <=
            SMALL_TILE_BYTES;
    return gs_min(is_halved ? GS_BLOCK_THREADS / 2 : GS_BLOCK_THREADS, gpu->device.max_block);
}

static uint16_t reserve(gs_geometry *g, int64_t bytes) {
    const int offset = g->shared_bytes;
    g->shared_bytes += (int)gs_round_up(bytes, GS_PACK_BYTES);
    return offset;
}

static void place_reducers(gs_geometry *g, gs_tile_arguments *a, const gs_gpu *gpu,
                           const gs_task *task, const uint16_t *slot, bool block_is_fixed) {
    const gs_program *program = task->program;
    int64_t lane_bytes = 0;
    for (int f = 0; f < program->reducers; f++) {
        const gs_reducer reducer = program->reducer[f];
        const gs_reducer_info info = gs_reducer_describe(reducer.kind);
        a->reducer[f] =
            (gs_kernel_reducer){.reducer = reducer,
                                .info = info,
                                .values = {slot[program->terms[f][0]], slot[program->terms[f][1]]},
                                .common = reserve(g, g->tiling.outputs * info.common_bytes)};
        lane_bytes += gs_round_up(g->tiling.outputs * info.thread_bytes, GS_PACK_BYTES);
    }
    const int64_t room = gpu->properties.shared_memory_per_block - g->shared_bytes;
    gs_geometry_share_reduction(g, a, task, gs_max(1, room / lane_bytes), block_is_fixed);
    for (int f = 0; f < program->reducers; f++)
        a->reducer[f].states =
            reserve(g, g->tiling.outputs * a->lanes * a->reducer[f].info.thread_bytes);
}

/* Returns the tile's axes in the order of the operand's strides, in two bits each. An axis along
 * which the operand is broadcast keeps its place. */
static uint8_t fastest_first(const gs_geometry *g, const gs_task *task, int operand) {
    if (!g->tiling.crosswise)
        return 3 << 6 | 2 << 4 | 1 << 2;
    int8_t order[GS_TILE_AXES];
    int64_t key[GS_TILE_AXES];
    for (int i = 0; i < GS_TILE_AXES; i++)
        key[i] = g->length[i] > 1 ? -gs_abs(task->axis[g->axis[i]].stride[operand]) : 0;
    gs_sort_axes(order, GS_TILE_AXES, key);
    return order[3] << 6 | order[2] << 4 | order[1] << 2 | order[0];
}

void gs_geometry_choose(gs_geometry *g, gs_tile_arguments *a, const gs_gpu *gpu,
                        const gs_task *task, const gs_call *call) {
    const gs_program *program = task->program;
    choose_tile(&g->tiling, &gpu->properties, task);
    const int64_t slot_elements = gs_geometry_lay_out(g, a, task);
    g->block = (dim3){call->block ? call->block : choose_threads(&g->tiling, gpu, task), 1, 1};

    uint16_t slot[GS_MAX_OPERANDS + GS_MAX_TILE_STEPS];
    g->shared_bytes = 2 * (gs_program_operands(program) + 1) * GS_ROUTE_BYTES;
    a->constant_slot = g->shared_bytes;
    for (int c = 0; c < program->constants; c++) {
        reserve(g, GS_PACK_BYTES);
        a->constant[c] = program->constant[c];
    }
    g->shared_bytes = (int)gs_round_up(g->shared_bytes, GS_BANKS_BYTES);
    for (int s = 0; s < program->slots; s++)
        slot[s] = reserve(g, slot_elements * program->slot_bytes[s]);

    for (int s = 0; s < program->steps; s++)
        a->step[s] = gs_kernel_step_for(program->step[s], slot, a->constant_slot, NULL);
    for (int i = 0; i < gs_program_first_reducer(program); i++) {
        gs_kernel_operand *operand = &a->operand[i];
        operand->slot = slot[program->slot[i]];
        operand->item_bytes = gs_task_item_bytes(task, i);
        operand->grain_shift = __builtin_ctz(gs_task_grain_bytes(task, i));
        operand->order = fastest_first(g, task, i);
        operand->is_reused = false;
        for (int axis = 0; axis < task->rank; axis++)
            operand->is_reused |= !task->axis[axis].stride[i];
    }
    if (program->reducers)
        place_reducers(g, a, gpu, task, slot, call->block != 0);
}

static int describe_block(const gs_geometry *g, const gs_tile_arguments *a, char *text,
                          size_t size) {
    if (!a->reducers && g->tiling.crosswise)
        return snprintf(
            text, size,
            "1-D: an operand is transposed, so the tile turns in shared memory, and no one 2-D "
            "block would suit the rows of all operands");
    if (!a->reducers)
        return snprintf(text, size, "1-D, as all operands run the same way in memory");
    const unsigned lanes = a->lanes;
    if (g->block.y == 1)
        return snprintf(text, size,
                        lanes > 1 ? "1-D, as all threads share one output"
                                  : "1-D, as there are outputs enough for a thread each");
    return snprintf(text, size,
                    a->lanes_in_x ? "2-D: %u thread(s) in x share a row, and y takes several rows"
                                  : "2-D: x takes adjacent columns, and %u threads in y share each",
                    lanes);
}

/* Says how the grid was chosen. */
static const char *describe_grid(const gs_tile_arguments *a, const gs_call *call) {
    if (call->grid && call->grid < a->jobs)
        return "grid as asked, so blocks loop";
    if (a->splits > 1)
        return "the reduced axes are cut across blocks to fill the GPU";
    return a->reducers ? "each block reduces whole outputs" : "a block for each tile";
}

void gs_geometry_explain(const gs_geometry *g, const gs_tile_arguments *a, const gs_call *call,
                         char *text, size_t size) {
    char tile[64], shape[200];
    int written = 0;
    for (int i = GS_TILE_AXES - 1; i >= 0; i--)
        if (g->length[i] > 1 || i == 0)
            written += snprintf(tile + written, sizeof tile - written, i ? "%d x " : "%d",
                                (int)g->length[i]);
    describe_block(g, a, shape, sizeof shape);
    snprintf(text, size, "tiles of %s elements; %s; %s; %s", tile, shape,
             call->block ? "block as asked" : "a small block, so that several overlap their loads",
             describe_grid(a, call));
}
