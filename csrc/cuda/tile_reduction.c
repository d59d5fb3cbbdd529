/* Decides how the threads of a block share the reduction of a tile. A line is an output's elements
 * along one reduced axis, and the lanes are the threads that share an output. See
 * kernels/view.cuh. */
#include "cuda/geometry.h"

enum {
    /* Starting on a line costs a thread as much as adding dozens of elements. A line is therefore
     * shared to avoid bank conflicts only if each thread keeps MIN_SHARE_PACKS. A misaligned line
     * is read in packs, with its ends handled apart, only if each thread has
     * MIN_RAGGED_SHARE_PACKS. */
    MIN_SHARE_PACKS = 4,
    MIN_RAGGED_SHARE_PACKS = 6,
    MANY_OUTPUTS = 256,
};

static int64_t term_bytes(const gs_task *task) {
    return task->program->slot_bytes[task->program->terms[0][0]];
}

/* Makes two of the tile's four axes the kept ones and two the reduced ones. Axes of length 1 fill
 * the roles that are left. */
static void assign_axes(const gs_geometry *g, gs_tile_arguments *a, const gs_task *task) {
    uint8_t reduced[2];
    int kept_count = 0, reduced_count = 0;
    for (int i = 0; i < GS_TILE_AXES; i++) {
        const bool is_reduced = g->length[i] > 1 ? task->axis[g->axis[i]].reduced : kept_count == 2;
        if (is_reduced)
            reduced[reduced_count++] = i;
        else
            a->kept[kept_count++] = i;
    }
    const int inner = reduced[0], outer = reduced[1];
    const bool along_outer = g->length[inner] < gs_min(GS_SHORT_ROW, g->length[outer]);
    a->along = along_outer ? outer : inner;
    a->across = along_outer ? inner : outer;
    a->lanes_in_x = inner < a->kept[0];
}

/* Returns how many threads should share a line, when there are `spare` threads for each output.
 * Threads preferably take different lines. But rows whose length is a multiple of the banks' width
 * all start in one bank, so their threads must read side by side. */
static int64_t choose_line_lanes(const gs_geometry *g, const gs_tile_arguments *a,
                                 const gs_task *task, int64_t spare) {
    const int64_t length = g->length[a->along], lines = g->length[a->across];
    if (a->pitch[a->along] != 1)
        return gs_clamp(spare / lines, 1, length);
    const int64_t bytes = length * term_bytes(task), packs = bytes / GS_PACK_BYTES;
    const int64_t for_banks =
        gs_min(gs_alignment(bytes, GS_BANKS_BYTES) / GS_PACK_BYTES / 2, packs / MIN_SHARE_PACKS);
    return gs_power_of_two_to(
        gs_clamp(gs_max(gs_min(gs_ceil_div(spare, lines), packs), for_banks), 1, g->block.x));
}

static int64_t position_step(const gs_geometry *g, const gs_task *task, int i) {
    return g->length[i] > 1 ? task->axis[g->axis[i]].position_stride : 0;
}

static gs_kernel_lines describe_lines(const gs_geometry *g, const gs_tile_arguments *a,
                                      const gs_task *task, int64_t lanes, int64_t at_once) {
    const int64_t packs = g->length[a->along] * term_bytes(task) / GS_PACK_BYTES;
    const int64_t starts =
        a->pitch[a->kept[0]] | a->pitch[a->kept[1]] | a->pitch[a->across] | a->skew_mask;
    const bool masks_ends = task->program->reducer[0].kind == GS_REDUCER_sum_U8;
    const bool are_packed =
        a->pitch[a->along] == 1 && (starts * term_bytes(task) % GS_PACK_BYTES == 0 ||
                                    packs >= (masks_ends ? 1 : MIN_RAGGED_SHARE_PACKS * lanes));
    return (gs_kernel_lines){.step = position_step(g, task, a->along),
                             .across_step = position_step(g, task, a->across),
                             .pitch = a->pitch[a->along],
                             .across_pitch = a->pitch[a->across],
                             .lanes = lanes,
                             .at_once = at_once,
                             .are_packed = are_packed,
                             .go_abreast = lanes * at_once == 1 && !(are_packed && packs > 1) &&
                                           g->tiling.outputs > MANY_OUTPUTS};
}

void gs_geometry_share_reduction(gs_geometry *g, gs_tile_arguments *a, const gs_task *task,
                                 int64_t max_lanes, bool block_is_fixed) {
    assign_axes(g, a, task);
    const int64_t threads = g->block.x;
    const int64_t spare = gs_clamp(threads / g->tiling.outputs, 1, max_lanes);
    int64_t lanes = gs_min(max_lanes, choose_line_lanes(g, a, task, spare));
    if (g->length[a->across] > 1) /* The kernel splits a lane's number by its bits. */
        lanes = gs_power_of_two_to(lanes);
    while (block_is_fixed && threads % lanes)
        lanes = g->length[a->across] > 1 ? lanes / 2 : lanes - 1;
    int64_t at_once = gs_clamp(spare / lanes, 1, g->length[a->across]);
    while (block_is_fixed && threads % (lanes * at_once))
        at_once--;

    a->lines = describe_lines(g, a, task, lanes, at_once);
    a->lanes = lanes * at_once;
    a->output_step = threads / a->lanes;
    g->block.x = a->lanes_in_x ? a->lanes : a->output_step;
    g->block.y = a->lanes_in_x ? a->output_step : a->lanes;
}
