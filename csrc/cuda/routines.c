/* Launches the routines: see kernels/indexing.cu, and blas.c for products. */
#include "cuda/launch.h"

enum { WARPS = GS_INDEXING_THREADS / GS_WARP, BLOCKS_PER_MULTIPROCESSOR = 16 };

typedef struct {
    gs_order order;
    gs_launch_list *launches; /* to describe them in; NULL to start them */
    gs_indexing_arguments arguments;
} indexing;

static gs_status launch(indexing *x, gs_indexing_phase phase, int64_t blocks) {
    static const char *const reasons[] = {
        "1-D: counts the mask", "1-D: adds up those counts", "1-D: clears a table of positions",
        "1-D: finds the last of equal positions", "1-D: moves the elements"};
    x->arguments.phase = phase;
    gs_kernel_launch l = {gs_indexing_kernel(),
                          &x->arguments,
                          {GS_INDEXING_THREADS, 1, 1},
                          blocks,
                          phase == GS_PHASE_START ? 8 * GS_INDEXING_THREADS : 0};
    return x->launches ? gs_launch_describe(&x->order, &l, reasons[phase], "", x->launches)
                       : gs_launch_start(&x->order, &l);
}

static gs_status launch_all(indexing *x, int64_t blocks) {
    const bool selects = x->arguments.task.routine.kind == GS_ROUTINE_SELECT;
    if (x->arguments.slot_count) {
        GS_TRY(launch(x, selects ? GS_PHASE_COUNT : GS_PHASE_CLEAR, blocks));
        GS_TRY(launch(x, selects ? GS_PHASE_START : GS_PHASE_CLAIM, selects ? 1 : blocks));
    }
    return launch(x, GS_PHASE_WRITE, blocks);
}

static gs_status move_elements(gs_gpu *gpu, const gs_routine_task *task, const gs_call *call,
                               gs_launch_list *launches) {
    const gs_routine *r = &task->routine;
    const gs_call own = gs_call_for_chores(call);
    indexing x = {
        {&gpu->device, .call = &own}, launches, {*task, .item_bytes = gs_dtype_size(r->dtype)}};
    gs_indexing_arguments *a = &x.arguments;
    const int64_t count = r->table_size[0];
    const int64_t share =
        r->kind == GS_ROUTINE_SELECT ? WARPS * GS_SEGMENT_UNIT : GS_INDEXING_THREADS;
    const int64_t blocks =
        gs_min(gs_ceil_div(count, share),
               (int64_t)gpu->properties.multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    if (r->kind == GS_ROUTINE_SELECT) {
        a->slot_count = 2 * blocks * WARPS; /* a count and a start for each */
        a->segment = gs_round_up(gs_ceil_div(count, blocks * WARPS), GS_SEGMENT_UNIT);
    } else if (r->table_size[1] > 1 && !(r->options & GS_POSITIONS_DIFFER)) {
        a->slot_count = gs_min(r->size, 2 * count);
    }
    if (launches || !a->slot_count)
        return launch_all(&x, blocks);
    GS_TRY(gs_gpu_allocate(&gpu->device, 8 * a->slot_count, &a->slots));
    const gs_status status = launch_all(&x, blocks);
    gs_gpu_release(&gpu->device, a->slots, 8 * a->slot_count);
    return status;
}

gs_status gs_gpu_perform(gs_device *device, const gs_routine_task *task, const gs_call *call,
                         gs_launch_list *launches) {
    gs_gpu *gpu = gs_gpu_of(device);
    GS_RETURN_ON_GPU(gpu, task->routine.kind != GS_ROUTINE_PRODUCT
                              ? move_elements(gpu, task, call, launches)
                          : launches ? GS_OK
                                     : gs_blas_multiply(gpu, task));
}
