/* Decides how a tile lies in a slot of shared memory, and the order in which tiles run.
 *
 *   shared memory   | routes | constants | slot 0 | slot 1 | ... | the reducers' states |
 *
 *   a slot          |skew| row 0    |pad| row 1    |pad| row 2    |
 *                        |<- pitch[1] ->|
 *
 * A pitch is a stride within a slot, and the skew is the padding before the first row. All slots
 * have the same skew and pitches, in elements, so a step runs straight through them, including the
 * padding.
 *
 * The lead is the input that the slots are aligned to. The skew and the padding put each row as far
 * into a 16-byte pack as it is in the lead's memory, so that the lead loads in whole packs. For a
 * transposed operand, the padding also puts the elements of a column in different banks. A run is
 * an operand's contiguous bytes within a tile (kernels/route.cuh). */
#include "cuda/geometry.h"

enum {
    MIN_SKEWED_RUN_BYTES = 128, /* Shorter runs would need too much padding. */
    LONG_ROW_BYTES = 512,
    /* What one tile reads is still in the second-level cache NEAR_TILES tiles later. An operand of
     * up to CACHED_BYTES stays in that cache throughout. */
    NEAR_TILES = 800,
    CACHED_BYTES = 1 << 20,
};

/* Counts how many of the axes, which are listed fastest first, a tile takes whole. */
static int whole_axes(const gs_tiling *tiling, const int *axes, int count) {
    int whole = 0;
    while (whole < count && tiling->count[axes[whole]] == 1)
        whole++;
    return whole;
}

/* Whether the operand is contiguous along the tile's rows, and its runs start at multiples of 16
 * bytes in every tile. */
static bool moves_in_packs(const gs_geometry *g, const gs_task *task, int operand) {
    int axes[GS_MAX_AXES];
    const int count = gs_task_operand_axes(task, operand, axes);
    const int first_cut = whole_axes(&g->tiling, axes, count);
    int64_t bits = (intptr_t)task->data[operand];
    for (int i = first_cut; i < count; i++)
        bits |=
            task->axis[axes[i]].stride[operand] * (i == first_cut ? g->tiling.extent[axes[i]] : 1);
    return count && axes[0] == g->axis[0] && bits % GS_PACK_BYTES == 0;
}

/* Returns the largest input that is not transposed, if there is one. */
static int choose_lead(const gs_task *task) {
    int lead = 0;
    for (int i = 1; i < task->program->inputs; i++)
        if (gs_task_is_transposed(task, lead) ||
            (!gs_task_is_transposed(task, i) &&
             gs_task_footprint(task, i) > gs_task_footprint(task, lead)))
            lead = i;
    return lead;
}

/* An input whose runs start at any address still loads in packs if the slots are skewed to match
 * it. There is no skew if it would stop an output from moving in packs. Nor is there one if it
 * would stop a reducer of short rows from reading packs, because that reducer's threads would then
 * collide in one bank. Sets the lead and the skew in `a`. Returns the axis of the tile at which the
 * lead's runs end, or 0 for no skew. */
static int choose_skew(const gs_geometry *g, gs_tile_arguments *a, const gs_task *task) {
    const gs_program *program = task->program;
    a->lead = a->skew_mask = a->skew_shift = 0;
    if (!program->inputs || !a->tile_rank)
        return 0;
    for (int i = program->inputs; i < gs_program_first_reducer(program); i++)
        if (moves_in_packs(g, task, i))
            return 0;

    a->lead = choose_lead(task);
    int64_t run_bytes = gs_task_item_bytes(task, a->lead);
    const int64_t row_bytes = run_bytes * g->length[0];
    int end = 0;
    while (end < a->tile_rank && task->axis[g->axis[end]].stride[a->lead] == run_bytes) {
        run_bytes *= g->length[end];
        end++;
    }
    const bool reduces_short_rows = task->axis[g->axis[0]].reduced && a->tile_rank == 2 &&
                                    row_bytes % (2 * GS_PACK_BYTES) == 0 &&
                                    row_bytes < LONG_ROW_BYTES;
    if (reduces_short_rows || run_bytes < MIN_SKEWED_RUN_BYTES ||
        a->tile_rank - end > GS_MAX_COVERED_JUMPS || moves_in_packs(g, task, a->lead))
        return 0;
    a->skew_mask = GS_PACK_BYTES - 1;
    a->skew_shift = __builtin_ctz(gs_task_item_bytes(task, a->lead));
    return end;
}

/* Pads a pitch so that each run starts as far into a pack of the slot as it does in the lead's
 * memory. At the axis where runs end, the padding also leaves room for the whole packs that cover a
 * run. */
static int64_t pad_for_skew(int64_t pitch, int64_t stride, int64_t item_bytes, bool ends_runs) {
    const int64_t mask = GS_PACK_BYTES / item_bytes - 1;
    pitch += ends_runs ? mask : 0;
    return pitch + ((stride / item_bytes - pitch) & mask);
}

/* A transposed operand goes down the columns of its slot, so a column's elements should lie in
 * different banks. A pitch of an odd number of words does that best, but an odd number of packs is
 * used where an operand moves in packs, which is worth more. */
static int64_t pad_for_banks(int64_t pitch, const gs_geometry *g, const gs_task *task,
                             bool is_skewed) {
    int64_t narrowest = GS_PACK_BYTES, unit = is_skewed ? GS_PACK_BYTES : sizeof(uint32_t);
    for (int i = 0; i < gs_program_first_reducer(task->program); i++) {
        narrowest = gs_min(narrowest, gs_task_item_bytes(task, i));
        if (moves_in_packs(g, task, i))
            unit = GS_PACK_BYTES;
    }
    const int64_t padding = gs_ceil_div(unit, narrowest);
    const bool conflicts = pitch * narrowest % gs_max(2 * unit, GS_PACK_BYTES) == 0;
    return conflicts && pitch >= gs_max(16, 8 * padding) ? pitch + padding : pitch;
}

/* Whether consecutive tiles should advance along this axis, so that each finds the memory of the
 * tile before it in the cache. That holds if a large operand is broadcast along the axis. It also
 * holds if an operand's runs are cut there, because neighbouring tiles then share cache lines, but
 * only if the usual order would put those neighbours too many tiles (`distance`) apart. */
static bool goes_first(const gs_tiling *tiling, const gs_task *task, int axis, int64_t distance) {
    for (int i = 0; i < gs_program_first_reducer(task->program); i++) {
        int axes[GS_MAX_AXES];
        const int first_cut = whole_axes(tiling, axes, gs_task_operand_axes(task, i, axes));
        if (!task->axis[axis].stride[i]) {
            if (gs_task_footprint(task, i) > CACHED_BYTES)
                return true;
        } else if (axes[first_cut] == axis && distance > gs_max(NEAR_TILES, tiling->count[axis])) {
            return true;
        }
    }
    return false;
}

/* Lists the axes that take several tiles, with those that goes_first promotes at the front. */
static void order_cuts(const gs_geometry *g, gs_tile_arguments *a, const gs_task *task) {
    int place[GS_MAX_AXES], promoted = 0;
    for (int i = 0; i < task->rank; i++)
        place[g->axis[i]] = i;
    a->cuts = 0;
    int64_t distance = 1;
    for (int axis = 0; axis < task->rank; distance *= g->tiling.count[axis++]) {
        const int64_t tiles = g->tiling.count[axis], length = g->tiling.extent[axis];
        if (tiles == 1)
            continue;
        int at = a->cuts;
        if (distance > 1 && goes_first(&g->tiling, task, axis, distance))
            at = promoted++;
        memmove(&a->cut[at + 1], &a->cut[at], (a->cuts - at) * sizeof a->cut[0]);
        a->cuts++;
        a->cut[at] =
            (gs_kernel_cut){.tiles = tiles,
                            .length = length,
                            .shortfall = tiles * length - task->axis[axis].extent,
                            .axis = place[axis],
                            .lead_step = (uint8_t)(length * task->axis[axis].stride[a->lead]),
                            .is_reduced = task->axis[axis].reduced};
    }
}

int64_t gs_geometry_lay_out(gs_geometry *g, gs_tile_arguments *a, const gs_task *task) {
    int rank = 0;
    for (int axis = 0; axis < task->rank; axis++)
        if (g->tiling.extent[axis] > 1)
            g->axis[rank++] = axis;
    a->tile_rank = rank;
    for (int axis = 0; axis < task->rank; axis++)
        if (g->tiling.extent[axis] <= 1)
            g->axis[rank++] = axis;
    a->shape = 0;
    for (int i = 0; i < GS_TILE_AXES; i++) {
        g->length[i] = i < rank ? g->tiling.extent[g->axis[i]] : 1;
        a->shape |= (uint64_t)g->length[i] << 16 * i;
        a->pitch[i] = 0;
    }

    const int runs_end = choose_skew(g, a, task);
    const int64_t lead_bytes = (int64_t)1 << a->skew_shift;
    int64_t pitch = 1;
    for (int i = 0; i < a->tile_rank; i++) {
        if (runs_end && i >= runs_end)
            pitch = pad_for_skew(pitch, task->axis[g->axis[i]].stride[a->lead], lead_bytes,
                                 i == runs_end);
        if (g->tiling.crosswise && i >= gs_max(1, runs_end))
            pitch = pad_for_banks(pitch, g, task, runs_end);
        a->pitch[i] = pitch;
        pitch *= g->length[i];
    }
    order_cuts(g, a, task);
    return pitch + (a->skew_mask >> a->skew_shift);
}
