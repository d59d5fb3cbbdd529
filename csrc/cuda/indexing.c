/* Launches kernels/indexing.cu. */
#include "cuda/library_ops.h"

enum { WARPS = GS_INDEXING_THREADS / GS_WARP, BLOCKS_PER_MULTIPROCESSOR = 16 };

static int64_t count_blocks(const gs_performance *p, int64_t count, int64_t share) {
    return gs_min(gs_ceil_div(count, share),
                  (int64_t)p->gpu->properties.multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
}

static gs_status launch(gs_performance *p, gs_indexing_arguments a, gs_indexing_phase phase,
                        int64_t blocks) {
    static const char *const reasons[] = {
        "1-D: counts the mask", "1-D: adds up those counts", "1-D: clears a table",
        "1-D: finds the last of equal positions", "1-D: moves the elements"};
    a.phase = phase;
    a.slots = p->scratch;
    const gs_kernel_launch l = {gs_indexing_kernel(),
                                &a,
                                {GS_INDEXING_THREADS, 1, 1},
                                blocks,
                                .shared_bytes =
                                    phase == GS_PHASE_START ? 8 * GS_INDEXING_THREADS : 0};
    return gs_performance_launch(p, l, reasons[phase]);
}

gs_status gs_clear_scratch(gs_performance *p, int64_t words) {
    return launch(p, (gs_indexing_arguments){.slot_count = words}, GS_PHASE_CLEAR,
                  count_blocks(p, words, GS_INDEXING_THREADS));
}

gs_status gs_move_elements(gs_performance *p) {
    const gs_library_op *r = &p->task->library_op;
    const bool selects = r->kind == GS_LIBRARY_OP_SELECT;
    const int64_t count = r->table_size[0];
    const int64_t blocks =
        count_blocks(p, count, selects ? WARPS * GS_SEGMENT_UNIT : GS_INDEXING_THREADS);
    gs_indexing_arguments a = {*p->task, .item_bytes = gs_dtype_size(r->dtype)};
    if (selects) {
        a.slot_count = 2 * blocks * WARPS; /* a count and a start for each */
        a.segment = gs_round_up(gs_ceil_div(count, blocks * WARPS), GS_SEGMENT_UNIT);
    } else if (r->table_size[1] > 1 && !(r->options & GS_POSITIONS_DIFFER)) {
        a.slot_count = gs_min(r->size, 2 * count);
    }
    if (a.slot_count) {
        GS_TRY(gs_performance_allocate(p, 8 * a.slot_count));
        GS_TRY(selects ? launch(p, a, GS_PHASE_COUNT, blocks) : gs_clear_scratch(p, a.slot_count));
        GS_TRY(launch(p, a, selects ? GS_PHASE_START : GS_PHASE_CLAIM, selects ? 1 : blocks));
    }
    return launch(p, a, GS_PHASE_WRITE, blocks);
}
