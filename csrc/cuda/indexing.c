/* Launches the phases of kernels/indexing.cu, which explains them. */
#include "cuda/indexing.h"

enum { WARPS = GS_INDEXING_THREADS / GS_WARP, BLOCKS_PER_MULTIPROCESSOR = 16 };

static int64_t count_blocks(const gs_library_call *call, int64_t count, int64_t share) {
    return gs_min(gs_ceil_div(count, share),
                  (int64_t)call->gpu->properties.multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
}

static gs_status launch(gs_library_call *call, gs_indexing_arguments a, gs_indexing_phase phase,
                        int64_t blocks) {
    static const char *const reasons[] = {
        "1-D: counts the mask", "1-D: adds up those counts", "1-D: clears a table",
        "1-D: finds the last of equal positions", "1-D: moves the elements"};
    a.phase = phase;
    a.slots = call->scratch;
    const gs_kernel_launch l = {gs_indexing_kernel(),
                                &a,
                                {GS_INDEXING_THREADS, 1, 1},
                                blocks,
                                .shared_bytes =
                                    phase == GS_PHASE_START ? 8 * GS_INDEXING_THREADS : 0};
    return gs_library_call_launch(call, l, reasons[phase]);
}

gs_status gs_clear_scratch(gs_library_call *call, int64_t words) {
    return launch(call, (gs_indexing_arguments){.slot_count = words}, GS_PHASE_CLEAR,
                  count_blocks(call, words, GS_INDEXING_THREADS));
}

static gs_status select_elements(gs_library_call *call, gs_indexing_arguments a) {
    const int64_t count = call->task->library_op.table_size[0];
    const int64_t blocks = count_blocks(call, count, WARPS * GS_SEGMENT_UNIT);
    a.slot_count = 2 * blocks * WARPS; /* Each warp has a count and a start. */
    a.segment = gs_round_up(gs_ceil_div(count, blocks * WARPS), GS_SEGMENT_UNIT);
    if (a.slot_count) {
        GS_TRY(gs_library_call_allocate(call, 8 * a.slot_count));
        GS_TRY(launch(call, a, GS_PHASE_COUNT, blocks));
        GS_TRY(launch(call, a, GS_PHASE_START, 1));
    }
    return launch(call, a, GS_PHASE_WRITE, blocks);
}

static gs_status put_elements(gs_library_call *call, gs_indexing_arguments a) {
    const gs_library_op *op = &call->task->library_op;
    const int64_t count = op->table_size[0];
    const int64_t blocks = count_blocks(call, count, GS_INDEXING_THREADS);
    /* The hash table is needed only if different values may go to one position. */
    if (op->table_size[1] > 1 && !(op->options & GS_POSITIONS_DIFFER))
        a.slot_count = gs_min(op->size, 2 * count);
    if (a.slot_count) {
        GS_TRY(gs_library_call_allocate(call, 8 * a.slot_count));
        GS_TRY(gs_clear_scratch(call, a.slot_count));
        GS_TRY(launch(call, a, GS_PHASE_CLAIM, blocks));
    }
    return launch(call, a, GS_PHASE_WRITE, blocks);
}

gs_status gs_move_elements(gs_library_call *call) {
    const gs_library_op *op = &call->task->library_op;
    const gs_indexing_arguments a = {*call->task, .item_bytes = gs_dtype_size(op->dtype)};
    return op->kind == GS_LIBRARY_OP_SELECT ? select_elements(call, a) : put_elements(call, a);
}
