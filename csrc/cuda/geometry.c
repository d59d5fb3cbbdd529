#include "cuda/geometry.h"

#include <stdio.h>

enum {
    /* At 64 registers a multiprocessor holds 1024 threads. As eight blocks, some are always loading
     * while others compute, and each still gets a tile large enough to bury its set-up. */
    THREADS = 128,
    DENSE_THREADS = 64, /* where packs of 16 bytes leave so little work that set-up dominates */
    BLOCKS_PER_MULTIPROCESSOR = 8,
    RESERVED_BYTES = 4 << 10, /* of each block's share: routes, lanes' states, the driver's KiB */
    MIN_TILE_BYTES = 8 << 10,
    MAX_TILE_BYTES = 24 << 10,
    MIN_SPREAD_BYTES = 4 << 10,
    FEW_TILES = 2048, /* then latency counts, not throughput */
    FOLD_DEPTH = 16,
    BANK_PACKS = 8, /* 16-byte packs across the banks of shared memory */
};

static int64_t lane_state_bytes(gs_fold_info info) {
    return info.family == GS_FAMILY_ledger ? sizeof(gs_expansion) : info.state_bytes;
}

static void choose_tile(gs_tiling *tiling, const gs_gpu_properties *gpu, const gs_task *task) {
    const gs_program *program = task->program;
    const int64_t share =
        gpu->shared_memory_per_multiprocessor / BLOCKS_PER_MULTIPROCESSOR - RESERVED_BYTES;
    gs_tile_budget budget = {
        .bytes = gs_min(gs_clamp(share, MIN_TILE_BYTES, MAX_TILE_BYTES),
                        gpu->shared_memory_per_block * 3 / 4),
        .element_bytes = gs_program_element_bytes(program),
        .output_bytes = gs_program_state_bytes(program),
        .max_elements = GS_MAX_TILE,
        .depth = FOLD_DEPTH,
        .limits_axes = true,
    };
    /* Spread a small task over the multiprocessors, unless that would take a second launch. */
    const int64_t elements = gs_task_elements(task);
    const int64_t spread = gs_max(elements / (4 * gpu->multiprocessors),
                                  gs_ceil_div(MIN_SPREAD_BYTES, budget.element_bytes));
    budget.max_elements = gs_min(GS_MAX_TILE, gs_max(spread, elements / gs_task_outputs(task)));
    gs_tiling_choose(tiling, task, &budget);
}

/* Puts the tile's axes first, and returns the elements in a slot. */
static int64_t lay_out_axes(gs_geometry *g, gs_tile_arguments *a, const gs_task *task) {
    int rank = 0;
    for (int in_tile = 1; in_tile >= 0; in_tile--)
        for (int axis = 0; axis < task->rank; axis++)
            if ((g->tiling.extent[axis] > 1) == in_tile)
                g->axis[rank++] = axis;

    int64_t narrowest = GS_PACK_BYTES, pitch = 1;
    for (int i = 0; i < gs_program_first_fold(task->program); i++)
        narrowest = gs_min(narrowest, gs_task_item_bytes(task, i));
    for (int i = 0; i < GS_TILE_AXES; i++) {
        g->length[i] = i < rank ? g->tiling.extent[g->axis[i]] : 1;
        a->pitch[i] = g->length[i] > 1 ? pitch : 0;
        pitch *= g->length[i];
        /* A transposed operand goes down the columns, which would all lie in one bank. */
        const int64_t padding = GS_PACK_BYTES / narrowest;
        if (i == 0 && g->tiling.crosswise && pitch % (2 * padding) == 0 && pitch >= 8 * padding)
            pitch += padding;
    }
    return pitch;
}

static bool is_reduced(const gs_geometry *g, const gs_task *task, int i) {
    return task->axis[g->axis[i]].reduced;
}

/* Gives each of the tile's four axes a role; those of length 1 fill the roles that are left. */
static void assign_fold_axes(const gs_geometry *g, gs_tile_arguments *a, const gs_task *task) {
    uint8_t role[2][2], count[2] = {0, 0};
    for (int i = 0; i < GS_TILE_AXES; i++) {
        const bool reduced = g->length[i] > 1 ? is_reduced(g, task, i) : count[0] == 2;
        role[reduced][count[reduced]++] = i;
    }
    const bool along_outer =
        g->length[role[1][0]] < 32 && g->length[role[1][1]] > g->length[role[1][0]];
    memcpy(a->kept, role[0], sizeof a->kept);
    a->along = role[1][along_outer];
    a->across = role[1][!along_outer];
    a->lanes_in_x = a->along < a->kept[0];
}

/* How many threads should share an output. */
static int64_t choose_lanes(const gs_geometry *g, const gs_tile_arguments *a, const gs_task *task,
                            int64_t threads) {
    const int64_t length = g->length[a->along];
    int64_t lanes = gs_max(1, threads / g->tiling.outputs);
    if (a->pitch[a->along] != 1)
        return gs_min(lanes, length);
    /* Rows whose length is a multiple of the banks' need lanes side by side to avoid conflicts. */
    const gs_program *program = task->program;
    const int64_t row_bytes = length * program->slot_bytes[program->fold[0].slot[0]];
    lanes =
        gs_max(lanes, gs_alignment(row_bytes, BANK_PACKS * GS_PACK_BYTES) / (2 * GS_PACK_BYTES));
    lanes = gs_clamp(lanes, 1, gs_min(threads, gs_ceil_div(row_bytes, GS_PACK_BYTES)));
    while (lanes & (lanes - 1))
        lanes &= lanes - 1;
    return lanes;
}

static uint16_t reserve(gs_geometry *g, int64_t bytes) {
    const int offset = g->shared_bytes;
    g->shared_bytes += (int)gs_round_up(bytes, GS_PACK_BYTES);
    return offset;
}

static void place_folds(gs_geometry *g, gs_tile_arguments *a, const gs_gpu *gpu,
                        const gs_task *task, const uint16_t *slot, bool block_is_fixed) {
    const gs_program *program = task->program;
    int64_t lane_bytes = 0;
    for (int f = 0; f < program->folds; f++) {
        const gs_fold fold = program->fold[f];
        const gs_fold_info info = gs_fold_describe(fold.kind);
        const int64_t ledger_bytes = info.family == GS_FAMILY_ledger ? info.state_bytes : 0;
        a->fold[f] = (gs_kernel_fold){fold,
                                      info,
                                      {slot[fold.slot[0]], slot[fold.slot[1]]},
                                      0,
                                      reserve(g, g->tiling.outputs * ledger_bytes)};
        lane_bytes += gs_round_up(g->tiling.outputs * lane_state_bytes(info), GS_PACK_BYTES);
    }

    assign_fold_axes(g, a, task);
    const int64_t threads = g->block.x;
    const int64_t room = gpu->properties.shared_memory_per_block - g->shared_bytes;
    int64_t lanes = gs_clamp(room / lane_bytes, 1, choose_lanes(g, a, task, threads));
    while (block_is_fixed && threads % lanes)
        lanes--;
    g->block.x = a->lanes_in_x ? lanes : threads / lanes;
    g->block.y = a->lanes_in_x ? threads / lanes : lanes;
    for (int f = 0; f < program->folds; f++)
        a->fold[f].states =
            reserve(g, g->tiling.outputs * lanes * lane_state_bytes(a->fold[f].info));
}

/* The tile's axes by the operand's strides. One along which it is broadcast keeps its place. */
static uint8_t fastest_first(const gs_geometry *g, const gs_task *task, int operand) {
    int order[GS_TILE_AXES];
    int64_t stride[GS_TILE_AXES];
    for (int i = 0; i < GS_TILE_AXES; i++) {
        order[i] = i;
        stride[i] = g->length[i] > 1 ? gs_abs(task->axis[g->axis[i]].stride[operand]) : 0;
    }
    uint8_t packed = 0;
    for (int i = 0; i < GS_TILE_AXES; i++) {
        for (int j = i + 1; j < GS_TILE_AXES; j++) {
            if (stride[order[j]] && stride[order[j]] < stride[order[i]]) {
                const int faster = order[j];
                order[j] = order[i];
                order[i] = faster;
            }
        }
        packed |= order[i] << 2 * i;
    }
    return packed;
}

static int choose_threads(const gs_geometry *g, const gs_task *task) {
    uintptr_t bits = 0;
    for (int i = 0; i < gs_program_first_fold(task->program); i++)
        bits |= (uintptr_t)task->data[i] |
                (task->rank > 1 && g->tiling.count[0] > 1 ? task->axis[1].stride[i] : 0);
    const bool has_many_outputs = task->program->folds && g->tiling.outputs > THREADS;
    const bool is_small = g->tiling.stacks * g->tiling.height < FEW_TILES;
    return bits % GS_PACK_BYTES || g->tiling.crosswise || has_many_outputs || is_small
               ? THREADS
               : DENSE_THREADS;
}

void gs_geometry_choose(gs_geometry *g, gs_tile_arguments *a, const gs_gpu *gpu,
                        const gs_task *task, const gs_call *call) {
    const gs_program *program = task->program;
    choose_tile(&g->tiling, &gpu->properties, task);
    const int64_t slot_elements = lay_out_axes(g, a, task);
    g->block = (dim3){
        call->block ? call->block : gs_min(choose_threads(g, task), gpu->device.max_block), 1, 1};

    uint16_t slot[GS_CONSTANT_SLOT + GS_MAX_CONSTANTS];
    g->shared_bytes = (gs_program_operands(program) + 1) * GS_ROUTE_BYTES;
    a->constant_slot = g->shared_bytes;
    for (int c = 0; c < program->constants; c++) {
        slot[GS_CONSTANT_SLOT + c] = reserve(g, GS_PACK_BYTES) | 1;
        a->constant[c] = program->constant[c];
    }
    g->shared_bytes = (int)gs_round_up(g->shared_bytes, BANK_PACKS * GS_PACK_BYTES);
    for (int s = 0; s < program->slots; s++)
        slot[s] = reserve(g, slot_elements * program->slot_bytes[s]);

    for (int s = 0; s < program->steps; s++) {
        const gs_step step = program->step[s];
        a->step[s] = (gs_kernel_step){
            step.code,
            slot[step.result],
            {slot[step.argument[0]], slot[step.argument[1]], slot[step.argument[2]]}};
    }
    for (int i = 0; i < gs_program_first_fold(program); i++) {
        a->operand[i].slot = slot[program->slot[i]];
        a->operand[i].item_bytes = gs_task_item_bytes(task, i);
        a->operand[i].order = fastest_first(g, task, i);
    }
    if (program->folds)
        place_folds(g, a, gpu, task, slot, call->block != 0);
}

static int describe_block(const gs_geometry *g, const gs_tile_arguments *a, char *text,
                          size_t size) {
    if (!a->folds && g->tiling.crosswise)
        return snprintf(
            text, size,
            "an operand is transposed, so the tile is 2-D and turns in shared memory; the "
            "1-D block is dealt over it in each operand's own order");
    if (!a->folds)
        return snprintf(text, size, "1-D, as all operands run the same way in memory");
    const unsigned lanes = a->lanes_in_x ? g->block.x : g->block.y;
    if (g->block.y == 1)
        return snprintf(text, size,
                        lanes > 1 ? "1-D, as all threads share one output"
                                  : "1-D, as there are outputs enough for a thread each");
    return snprintf(text, size,
                    a->lanes_in_x ? "2-D: %u thread(s) in x share a row, and y takes several rows"
                                  : "2-D: x takes adjacent columns, and %u threads in y share each",
                    lanes);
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
             call->grid && call->grid < a->jobs ? "grid as asked, so blocks loop"
             : a->splits > 1 ? "the reduced axes are cut across blocks to fill the GPU"
             : a->folds      ? "each block folds whole outputs"
                             : "a block for each tile, or for a few where there are very many");
}
