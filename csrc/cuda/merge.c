/* Launches the kernel that merges partials, once for each reducer. */
#include "cuda/launch.h"

enum {
    MERGE_THREADS = 512,
    MERGE_WIDTH =
        4, /* The states of this many adjacent outputs fill a 32-byte sector of the cache. */
    PARTIALS_PER_LANE = 4,
};

static void shape_merge(gs_kernel_launch *l, gs_merge_arguments *a, const gs_gpu *gpu,
                        const gs_call *call) {
    const int64_t max_block = gpu->device.max_block;
    a->lanes = 1;
    if (a->info.common_bytes) { /* A block shares one state, and merges it word by word. */
        const int64_t words = a->info.state_bytes / 4 * gs_ceil_div(a->partials, 4);
        l->block.x = call->block ? call->block : gs_min(gs_round_up(words, GS_WARP), max_block);
        l->blocks = a->outputs;
        l->shared_bytes = a->info.state_bytes;
        return;
    }
    /* If there are few outputs, each gets a whole block, because only many lanes can keep the GPU
     * busy. */
    const int64_t multiprocessors = gpu->properties.multiprocessors;
    int64_t width = 1;
    while (width < MERGE_WIDTH && a->outputs > width * 2 * multiprocessors)
        width *= 2;
    const int64_t most = call->block ? call->block : gs_min(MERGE_THREADS, max_block);
    const bool can_share = most >= GS_WARP && !(most & (most - 1));
    while (can_share && a->lanes * width < most &&
           (int64_t)a->lanes * PARTIALS_PER_LANE < a->partials &&
           a->outputs * a->lanes < multiprocessors * MERGE_THREADS)
        a->lanes *= 2;
    int64_t threads = call->block ? call->block : GS_WARP;
    while (threads < gs_min(most, a->outputs * a->lanes))
        threads *= 2;
    l->block.x = gs_min(most, threads);
    a->width = l->block.x / a->lanes;
    l->blocks = gs_ceil_div(a->outputs, a->width);
    l->shared_bytes = a->lanes > 1 ? (int)l->block.x * a->info.state_bytes : 0;
}

static gs_kernel_launch choose(const gs_work_item *item, int f, gs_merge_arguments *a) {
    const gs_task *task = item->task;
    const int operand = gs_program_first_reducer(task->program) + f;
    *a = (gs_merge_arguments){.reducer = task->program->reducer[f],
                              .info = gs_reducer_describe(task->program->reducer[f].kind),
                              .emit = task->emit,
                              .states = item->partials + gs_task_partial_offset(task, f),
                              .out = task->data[operand],
                              .partials = item->count,
                              .partial_bytes = gs_task_partial_bytes(task),
                              .outputs = gs_task_outputs(task)};
    for (const gs_axis *axis = task->axis; axis < task->axis + task->rank; axis++) {
        if (!axis->reduced) {
            a->extent[a->rank] = axis->extent;
            a->stride[a->rank++] = axis->stride[operand];
        }
    }
    gs_kernel_launch launch = {gs_merge_kernel(), a, .block = {1, 1, 1}};
    shape_merge(&launch, a, gs_gpu_of(item->device), item->call);
    return launch;
}

gs_status gs_merge_run(const gs_work_item *item) {
    for (int f = 0; f < item->task->program->reducers; f++) {
        gs_merge_arguments arguments;
        gs_kernel_launch launch = choose(item, f, &arguments);
        GS_TRY(gs_launch_start(item, &launch));
    }
    return GS_OK;
}

gs_status gs_merge_describe(const gs_work_item *item, gs_launch_list *launches) {
    for (int f = 0; f < item->task->program->reducers; f++) {
        gs_merge_arguments arguments;
        const gs_kernel_launch launch = choose(item, f, &arguments);
        GS_TRY(gs_launch_describe(item, &launch, "1-D: merges partial results, in a fixed order",
                                  "", launches));
    }
    return GS_OK;
}

gs_status gs_merge_describe_splits(const gs_work_item *item, int64_t splits,
                                   gs_launch_list *launches) {
    gs_work_item merge = *item;
    merge.partials = ""; /* Describing reads no partials, so any address will do. */
    merge.count = splits;
    return splits > 1 ? gs_merge_describe(&merge, launches) : GS_OK;
}
