/* Launches the tile kernel. A wave is the number of blocks that the whole GPU holds at once. */
#include "cuda/geometry.h"

enum {
    /* One block reduces this many tiles in less time than a second kernel takes to start. */
    ONE_LAUNCH_TILES = 2,
    /* Some multiprocessors get more of the memory's bandwidth than others, so there must be blocks
     * left over for the faster ones to take. Even so, a few waves of whole stacks are better than
     * splitting them and merging the parts. */
    WAVES = 5,
    UNSPLIT_WAVES = 2,
    WAVES_OF_WIDE_STATES = 2, /* Moments and exact sums are slow to merge. */
    PLENTY_OF_BLOCKS = 96,    /* This counts the blocks for each multiprocessor. */
};

typedef struct {
    const gs_work_item *item;
    gs_geometry geometry;
    gs_tile_arguments arguments;
    gs_kernel_launch launch;
} tiles;

/* Splits the stacks into shares until the jobs fill the GPU several times over. */
static gs_status split_stacks(gs_tiling *tiling, const gs_work_item *item,
                              const gs_kernel_launch *l) {
    const gs_gpu *gpu = gs_gpu_of(item->device);
    if (tiling->height <= ONE_LAUNCH_TILES)
        return GS_OK;
    int resident;
    GS_TRY(gs_launch_resident_blocks(gpu, l, &resident));
    const int64_t wave = gs_max(resident, 1) * gpu->properties.multiprocessors,
                  grid = item->call->grid;
    const gs_reducer_info info = gs_reducer_describe(item->task->program->reducer[0].kind);
    const bool is_wide = info.family == GS_FAMILY_moments || info.common_bytes;
    const int64_t jobs = (is_wide ? WAVES_OF_WIDE_STATES : WAVES) * wave;
    if (tiling->stacks < UNSPLIT_WAVES * wave)
        gs_tiling_split(tiling, item->task, grid ? gs_min(jobs, grid) : jobs,
                        gs_launch_partials_room(item));
    /* A last wave that is mostly empty takes as long as a full one. It is dropped, by making fewer
     * splits, if the waves then hold more jobs on average. */
    const int64_t full_waves = gs_tiling_jobs(tiling) / wave;
    const int64_t fewer = full_waves * wave / tiling->stacks;
    if (fewer * (full_waves + 1) > tiling->splits * full_waves)
        tiling->splits = fewer;
    return GS_OK;
}

static gs_status choose(tiles *t, const gs_work_item *item) {
    const gs_gpu *gpu = gs_gpu_of(item->device);
    const gs_task *task = item->task;
    const gs_program *program = task->program;
    gs_geometry *g = &t->geometry;
    gs_tile_arguments *a = &t->arguments;
    t->item = item;
    gs_geometry_choose(g, a, gpu, task, item->call);
    t->launch = (gs_kernel_launch){gs_tile_kernel(), a, g->block, .shared_bytes = g->shared_bytes};
    GS_TRY(split_stacks(&g->tiling, item, &t->launch));
    a->jobs = gs_tiling_jobs(&g->tiling);
    a->stacks = g->tiling.stacks;
    a->height = g->tiling.height;
    a->splits = g->tiling.splits;
    a->rank = task->rank;
    a->inputs = program->inputs;
    a->output_operands = program->outputs;
    a->reducers = program->reducers;
    a->steps = program->steps;
    a->constants = program->constants;
    a->partial_bytes = g->tiling.partial_bytes;
    /* A block that takes two jobs describes the second while the first loads. That pays for
     * reducers. Programs with outputs lose more than they gain, because neighbouring tiles then no
     * longer run at the same time and share cache lines. */
    const bool takes_two = !a->output_operands && a->height == 1 &&
                           a->jobs >= (int64_t)gpu->properties.multiprocessors * PLENTY_OF_BLOCKS;
    t->launch.blocks = takes_two ? gs_ceil_div(a->jobs, 2) : a->jobs;
    /* The next kernel's blocks go wherever there is room first. If this kernel is a single wave, an
     * early start would crowd them onto some of the multiprocessors. */
    a->admits_next = t->launch.blocks > gs_geometry_wave(&gpu->properties);
    return GS_OK;
}

static void set_addresses(gs_tile_arguments *a, const gs_geometry *g, const gs_task *task) {
    const int operands = gs_program_operands(task->program);
    a->emit = task->emit;
    a->position = task->position;
    for (int i = 0; i < operands; i++)
        a->operand[i].data = task->data[i];
    for (int k = 0; k < task->rank; k++) {
        const gs_axis *axis = &task->axis[g->axis[k]];
        for (int i = 0; i < operands; i++)
            a->stride[i * task->rank + k] = axis->stride[i];
        a->stride[operands * task->rank + k] = axis->position_stride;
    }
}

static gs_status start(void *context, const gs_task *task) {
    tiles *t = context;
    set_addresses(&t->arguments, &t->geometry, task);
    return gs_launch_start(t->item, &t->launch);
}

gs_status gs_tiles_run(const gs_work_item *item) {
    tiles t;
    GS_TRY(choose(&t, item));
    return gs_work_item_run_split(item, t.arguments.splits, start, &t);
}

gs_status gs_tiles_describe(const gs_work_item *item, const char *tier, gs_launch_list *launches) {
    tiles t;
    GS_TRY(choose(&t, item));
    char reason[sizeof launches->first->reason];
    gs_geometry_explain(&t.geometry, &t.arguments, item->call, reason, sizeof reason);
    GS_TRY(gs_launch_describe(item, &t.launch, reason, tier, launches));
    return gs_merge_describe_splits(item, t.arguments.splits, launches);
}
