/* Chooses how a task runs on a GPU: in the tile kernel or the strip kernel, and in which tier. The
 * two tiers are the interpreter and code that is compiled at run time.
 *
 *   the program has                      interpreted   compiled
 *   outputs only                         tiles         strips, from a few steps on
 *   reducers after a few steps           tiles         never, as tiles run at the memory's speed
 *     but is large, with a broadcast     strips        strips
 *   other reducers                       strips        strips
 *   anything that tiles cannot run       strips        strips
 *
 * Only a reducer's result depends on the kernel, and a reducer gets the same kernel in both tiers.
 * Results therefore do not change when a program is compiled. */
#include "cuda/compiler.h"

enum {
    FEW_STEPS = 3,
    TRANSPOSED_STEPS = 5,
    SCATTERED_STEPS = 12,
    CHEAP = 30,
    LONG_RUN_BYTES = 64,
    LARGE = 1 << 23,
};

static bool fits_tiles(const gs_program *p) {
    bool is_rare = p->has_rare_steps;
    for (int f = 0; f < p->reducers; f++)
        is_rare |= GS_IS_RARE_FAMILY(gs_reducer_describe(p->reducer[f].kind).family);
    return p->steps <= GS_MAX_TILE_STEPS && p->constants <= GS_MAX_TILE_CONSTANTS &&
           !p->row_reducers && !p->scatter_adds && !p->iota_inputs && !is_rare;
}

/* The tile kernel repeats a broadcast operand in shared memory, which halves the useful bytes that
 * it loads in a given time. That matters in a large task, such as multiplying a matrix by a
 * vector. */
static bool has_large_broadcast(const gs_task *task) {
    const int64_t elements = gs_task_elements(task);
    bool found = false;
    for (int i = 0; elements >= LARGE && i < task->program->inputs; i++)
        for (int axis = 0; axis < task->rank; axis++)
            found |= !task->axis[axis].stride[i];
    return found && !gs_task_is_crosswise(task);
}

/* Only the tile kernel has states that a block's threads share, which exact sums need. */
static bool reduces_in_tiles(const gs_task *task) {
    const gs_program *p = task->program;
    bool is_wide = false;
    for (int f = 0; f < p->reducers; f++)
        is_wide |= gs_reducer_describe(p->reducer[f].kind).common_bytes;
    return p->reducers && fits_tiles(p) &&
           (is_wide || (p->steps <= FEW_STEPS && !has_large_broadcast(task)));
}

static bool interprets_tiles(const gs_task *task) {
    return task->program->reducers ? reduces_in_tiles(task) : fits_tiles(task->program);
}

/* Whether the tile kernel would move a large operand of 1- or 2-byte elements one element at a
 * time. It does so unless the operand's contiguous runs are long or are whole packs. The strip
 * kernel moves such elements more cheaply. */
static bool moves_singly(const gs_task *task, int operand) {
    const int64_t item_bytes = gs_task_item_bytes(task, operand);
    int64_t run_bytes = item_bytes;
    for (int a = 0; a < task->rank && task->axis[a].stride[operand] == run_bytes; a++)
        run_bytes *= task->axis[a].extent;
    return item_bytes <= 2 && run_bytes < LONG_RUN_BYTES && run_bytes % GS_PACK_BYTES &&
           gs_task_footprint(task, operand) * GS_PACK_BYTES > gs_task_elements(task) * item_bytes;
}

/* Whether the tile kernel runs this program without reducers as fast as compiled strips would.
 * Tiles are better at transposing, above all where the runs are too short for a strip. */
static bool is_short(const gs_task *task) {
    const gs_program *p = task->program;
    bool is_narrow = false;
    int64_t shortest_run = INT64_MAX; /* This is the shortest run of any transposed operand. */
    for (int i = 0, axes[GS_MAX_AXES]; i < gs_program_first_reducer(p); i++) {
        is_narrow |= moves_singly(task, i);
        if (task->rank > 1 && gs_task_is_transposed(task, i) && gs_task_operand_axes(task, i, axes))
            shortest_run = gs_min(shortest_run, task->axis[axes[0]].extent);
    }
    if (shortest_run < GS_MIN_STRIP)
        return p->steps < SCATTERED_STEPS;
    if (is_narrow)
        return false;
    if (shortest_run < INT64_MAX)
        return p->steps < TRANSPOSED_STEPS;
    return p->steps < FEW_STEPS && p->cost <= CHEAP;
}

/* Returns why the program is not to be compiled, or NULL if it is to be. */
static const char *reason_to_interpret(const gs_work_item *item, bool has_tiles) {
    const gs_program *p = item->task->program;
    const bool is_background = item->call->compilation == GS_COMPILE_IN_BACKGROUND;
    if (has_tiles && (p->reducers || !p->steps || (is_background && is_short(item->task))))
        return "interpreted, as so few steps would gain nothing";
    return item->call->compilation == GS_COMPILE_NEVER ? "interpreted, as compilation is off"
                                                       : NULL;
}

static void choose_strips(gs_strips *strips, const gs_work_item *item, bool has_tiles) {
    gs_strips_choose(strips, item,
                     gs_min(item->device->max_block, has_tiles ? INT32_MAX : GS_MAX_STRIP_THREADS));
}

/* Runs the strip kernel, unless the program is not compiled yet and the tile kernel can run it. If
 * this function were inlined, its 4 KiB of arguments would still be on the stack when the tile
 * kernel's arguments are added. */
static __attribute__((noinline)) gs_status try_strips(const gs_work_item *item, bool has_tiles,
                                                      bool compiles, bool *has_run) {
    gs_strips strips;
    choose_strips(&strips, item, has_tiles);
    gs_compiled compiled = {NULL};
    if (compiles)
        GS_TRY(gs_compiled_acquire(&compiled, item, strips.style, gs_task_elements(item->task)));
    *has_run = compiled.kernel || !has_tiles;
    const gs_status status = *has_run ? gs_strips_run(&strips, compiled.kernel) : GS_OK;
    gs_compiled_release(&compiled);
    return status;
}

gs_status gs_tier_run(const gs_work_item *item) {
    const bool has_tiles = interprets_tiles(item->task);
    const bool compiles = !reason_to_interpret(item, has_tiles);
    bool has_run = false;
    if (compiles || !has_tiles)
        GS_TRY(try_strips(item, has_tiles, compiles, &has_run));
    return has_run ? GS_OK : gs_tiles_run(item);
}

gs_status gs_tier_describe(const gs_work_item *item, gs_launch_list *launches) {
    const bool has_tiles = interprets_tiles(item->task);
    gs_strips strips;
    choose_strips(&strips, item, has_tiles);
    gs_compiled compiled = {.text = reason_to_interpret(item, has_tiles)};
    if (!compiled.text)
        GS_TRY(gs_compiled_acquire(&compiled, item, strips.style, 0));
    const gs_status status =
        has_tiles && !compiled.kernel
            ? gs_tiles_describe(item, compiled.text, launches)
            : gs_strips_describe(&strips, compiled.kernel, compiled.text, launches);
    gs_compiled_release(&compiled);
    return status;
}
