/* Launches the kernels, or reports the launches where a call is only being explained. */
#include <stdio.h>

#include "cuda/geometry.h"

enum {
    MAX_PARTS_BYTES = 32 << 20,
    ONE_LAUNCH_BYTES = 48 << 10, /* one block folds this faster than a second kernel starts */
    /* Some multiprocessors get more of the memory's bandwidth than others, so there must be blocks
     * left for them to take. A few waves of whole stacks are still better than merging. */
    WAVES = 5,
    UNSPLIT_WAVES = 2,
    EXACT_WAVES = 2,       /* as a ledger is slow to merge */
    PLENTY_OF_BLOCKS = 96, /* for each multiprocessor */
    MERGE_THREADS = 512,
    MERGE_WIDTH = 4, /* adjacent outputs, whose states fill a sector */
    PARTS_PER_LANE = 4,
    WARP = 32,
};

typedef struct {
    const void *kernel;
    void *arguments;
    dim3 block;
    int64_t blocks;
    int shared_bytes;
} launch;

static gs_status resident_blocks(const gs_gpu *gpu, const launch *l, int *per_multiprocessor) {
    return GS_CUDA(gpu, cudaOccupancyMaxActiveBlocksPerMultiprocessor, per_multiprocessor,
                   l->kernel, (int)(l->block.x * l->block.y), l->shared_bytes);
}

static gs_status start(gs_gpu *gpu, gs_lane *lane, launch *l, const gs_call *call,
                       const char *reason) {
    const int64_t most =
        gs_min(call->grid ? call->grid : INT32_MAX, gpu->properties.max_grid_shape[0]);
    const dim3 grid = {gs_min(l->blocks, most), 1, 1};
    if (!call->report) {
        cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                     .val.programmaticStreamSerializationAllowed = 1};
        const cudaLaunchConfig_t config = {
            grid, l->block, l->shared_bytes, gs_gpu_stream(gpu, lane), &early, gpu->starts_early};
        return GS_CUDA(gpu, cudaLaunchKernelExC, &config, l->kernel, &l->arguments);
    }
    int resident;
    GS_TRY(resident_blocks(gpu, l, &resident));
    const int64_t threads = resident * gs_round_up((int64_t)l->block.x * l->block.y, WARP);
    gs_launch report = {gpu->device.index,
                        {(int)l->block.x, (int)l->block.y, 1},
                        {(int)grid.x, 1, 1},
                        l->shared_bytes,
                        (double)threads / gpu->properties.max_threads_per_multiprocessor,
                        ""};
    snprintf(report.reason, sizeof report.reason, "%s", reason);
    call->report->launch(call->report, &report);
    return GS_OK;
}

static void shape_merge(launch *l, gs_merge_arguments *a, const gs_gpu *gpu, const gs_call *call) {
    const int64_t max_block = gpu->device.max_block;
    a->lanes = 1;
    if (a->info.family == GS_FAMILY_ledger) {
        const int64_t words = gs_ledger_words(a->info.format) * gs_ceil_div(a->parts, 4);
        l->block.x = call->block ? call->block : gs_min(gs_round_up(words, WARP), max_block);
        l->blocks = a->outputs;
        l->shared_bytes = a->info.state_bytes;
        return;
    }
    /* Few outputs get a block each, as they need all the lanes that they can have. */
    const int64_t multiprocessors = gpu->properties.multiprocessors;
    int64_t width = 1;
    while (width < MERGE_WIDTH && a->outputs > width * 2 * multiprocessors)
        width *= 2;
    const int64_t most = call->block ? call->block : gs_min(MERGE_THREADS, max_block);
    const bool can_share = most >= WARP && !(most & (most - 1));
    while (can_share && a->lanes * width < most && (int64_t)a->lanes * PARTS_PER_LANE < a->parts &&
           a->outputs * a->lanes < multiprocessors * MERGE_THREADS)
        a->lanes *= 2;
    int64_t threads = call->block ? call->block : WARP;
    while (threads < gs_min(most, a->outputs * a->lanes))
        threads *= 2;
    l->block.x = gs_min(most, threads);
    a->width = l->block.x / a->lanes;
    l->blocks = gs_ceil_div(a->outputs, a->width);
    l->shared_bytes = a->lanes > 1 ? (int)l->block.x * a->info.state_bytes : 0;
}

static gs_status merge(gs_gpu *gpu, gs_lane *lane, const gs_task *task, const char *parts,
                       int64_t count, const gs_call *call) {
    for (int f = 0; f < task->program->folds; f++) {
        const int operand = gs_program_first_fold(task->program) + f;
        gs_merge_arguments a = {.fold = task->program->fold[f],
                                .info = gs_fold_describe(task->program->fold[f].kind),
                                .emit = task->emit,
                                .states = parts + gs_task_part_offset(task, f),
                                .out = task->data[operand],
                                .parts = count,
                                .part_bytes = gs_task_part_bytes(task),
                                .outputs = gs_task_outputs(task)};
        for (const gs_axis *axis = task->axis; axis < task->axis + task->rank; axis++) {
            if (!axis->reduced) {
                a.extent[a.rank] = axis->extent;
                a.stride[a.rank++] = axis->stride[operand];
            }
        }
        launch l = {gs_merge_kernel(), &a, {1, 1, 1}, 0, 0};
        shape_merge(&l, &a, gpu, call);
        GS_TRY(start(gpu, lane, &l, call, "1-D: merges partial results, in a fixed order"));
    }
    return GS_OK;
}

static void set_addresses(gs_tile_arguments *a, const gs_geometry *g, const gs_task *task) {
    const gs_program *program = task->program;
    const int operands = gs_program_operands(program);
    a->jobs = gs_tiling_jobs(&g->tiling);
    a->stacks = g->tiling.stacks;
    a->height = g->tiling.height;
    a->splits = g->tiling.splits;
    a->rank = task->rank;
    a->inputs = program->inputs;
    a->stores = program->stores;
    a->folds = program->folds;
    a->steps = program->steps;
    a->constants = program->constants;
    a->emit = task->emit;
    a->position = task->position;
    a->part_bytes = a->splits > 1 ? gs_task_part_bytes(task) : 0;
    for (int i = 0; i < operands; i++)
        a->operand[i].data = task->data[i];
    for (int k = 0; k < task->rank; k++) {
        const gs_axis *axis = &task->axis[g->axis[k]];
        for (int i = 0; i < operands; i++)
            a->stride[i * task->rank + k] = axis->stride[i];
        a->stride[operands * task->rank + k] = axis->position_stride;
    }
}

static gs_status start_tiles(gs_gpu *gpu, gs_lane *lane, launch *l, const gs_geometry *g,
                             const gs_task *task, const gs_call *call) {
    gs_tile_arguments *a = l->arguments;
    set_addresses(a, g, task);
    /* A block that takes two jobs describes the second while the first loads. That pays in folds.
     * Stores lose more by it, as neighbouring tiles then no longer meet in the cache. */
    const bool takes_two = !a->stores && a->height == 1 &&
                           a->jobs >= (int64_t)gpu->properties.multiprocessors * PLENTY_OF_BLOCKS;
    l->blocks = takes_two ? gs_ceil_div(a->jobs, 2) : a->jobs;
    /* The next kernel's blocks go wherever there is room first. After a single wave, that would
     * crowd them onto some of the multiprocessors. */
    a->admits_next = l->blocks > gs_geometry_wave(&gpu->properties);
    char reason[sizeof((gs_launch){0}.reason)];
    if (call->report)
        gs_geometry_explain(g, a, call, reason, sizeof reason);
    return start(gpu, lane, l, call, reason);
}

/* Cuts stacks until they fill the GPU several times over. */
static gs_status split_stacks(gs_tiling *tiling, const gs_gpu *gpu, const gs_lane *lane,
                              const launch *l, const gs_task *task, const gs_call *call) {
    if (tiling->height * l->shared_bytes <= ONE_LAUNCH_BYTES || tiling->height == 1)
        return GS_OK;
    int resident;
    GS_TRY(resident_blocks(gpu, l, &resident));
    const int64_t wave = (int64_t)resident * gpu->properties.multiprocessors;
    const bool is_exact = gs_fold_describe(task->program->fold[0].kind).family == GS_FAMILY_ledger;
    const int64_t jobs = (is_exact ? EXACT_WAVES : WAVES) * wave;
    if (tiling->stacks >= UNSPLIT_WAVES * wave)
        return GS_OK;
    gs_tiling_split(tiling, task, call->grid ? gs_min(jobs, call->grid) : jobs,
                    lane ? lane->workspace_bytes
                         : gs_min(MAX_PARTS_BYTES, gpu->device.capacity / 64));
    return GS_OK;
}

static gs_status run(gs_gpu *gpu, gs_lane *lane, const gs_task *task, const gs_call *call) {
    gs_geometry g;
    gs_tile_arguments a;
    gs_geometry_choose(&g, &a, gpu, task, call);
    launch l = {gs_tile_kernel(), &a, g.block, 0, g.shared_bytes};
    GS_TRY(split_stacks(&g.tiling, gpu, lane, &l, task, call));
    if (g.tiling.splits == 1)
        return start_tiles(gpu, lane, &l, &g, task, call);

    const int64_t bytes = g.tiling.splits * gs_task_part_bytes(task);
    char *parts = lane ? lane->workspace : NULL;
    if (!lane)
        GS_TRY(gs_call_allocate(call, &gpu->device, bytes, &parts));
    gs_task to_parts;
    gs_task_assign(&to_parts, task);
    gs_task_emit_part(&to_parts, parts, GS_EMIT_STATE);
    gs_status status = start_tiles(gpu, lane, &l, &g, &to_parts, call);
    if (status == GS_OK)
        status = merge(gpu, lane, task, parts, g.tiling.splits, call);
    if (!lane)
        gs_call_release(call, &gpu->device, parts, bytes);
    return status;
}

gs_status gs_gpu_run(gs_device *device, gs_lane *lane, const gs_task *task, const gs_call *call) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), run(gs_gpu_of(device), lane, task, call));
}

gs_status gs_gpu_merge(gs_device *device, gs_lane *lane, const gs_task *task, const char *parts,
                       int64_t count, const gs_call *call) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), merge(gs_gpu_of(device), lane, task, parts, count, call));
}
