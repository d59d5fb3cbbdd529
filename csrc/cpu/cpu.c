/* The CPU back end. It cuts a task into tiles that fit a core's cache, and shares them among
 * threads. */
#include "cpu/cpu.h"

#include <stdlib.h>

#include "cpu/interpreter.h"
#include "cpu/library_ops.h"
#include "cpu/reduce.h"
#include "cpu/scatter_add.h"
#include "host/memory.h"
#include "host/pool.h"

enum {
    TILE_BYTES = 48 << 10, /* This is about the size of a first-level cache. */
    /* A tile needs this many elements to spread the cost of starting each step. */
    MIN_TILE_ELEMENTS = 256,
    /* The elements that a tile should reduce into each output element; see gs_tile_budget. */
    REDUCTION_DEPTH = 32,
    /* A reduction down columns with at most this many steps still gets large tiles. */
    FEW_STEPS = 8,
    /* This is fixed instead of following the number of threads, so that sums do not depend on
     * that number. */
    REDUCTION_JOBS = 256,
    MAX_PARTIALS_BYTES = 32 << 20,
    MAX_SHARE_BYTES = 8 << 20,
    /* With fewer bytes or less cost than this, one core finishes before other threads would
     * wake. */
    MIN_TEAM_EFFORT = 1 << 20,
    /* Partials are merged this many bytes at a time, on the stack. */
    MERGE_BYTES = 16 << 10,
    /* The most bins in the private scatter-add tables of all threads together. */
    MAX_TEAM_BINS = 16 << 20,
    /* A thread needs this many elements for each bin, to pay for its private table. */
    ELEMENTS_PER_BIN = 4,
};

static gs_status allocate(gs_device *device, int64_t bytes, char **data) {
    *data = gs_host_reuse(bytes);
    return *data ? GS_OK : GS_FAIL_HOST_MEMORY(bytes);
}

static void release(gs_device *device, char *data, int64_t bytes) { gs_host_keep(data); }

/* Merges the partials of a work item, and emits the results. */
static gs_status merge(const gs_work_item *item) {
    const gs_task *task = item->task;
    const int64_t outputs = gs_task_outputs(task), partial_bytes = gs_task_partial_bytes(task);
    _Alignas(double) char states[MERGE_BYTES];
    for (int f = 0; f < task->program->reducers; f++) {
        const gs_reducer *reducer = &task->program->reducer[f];
        const int64_t state_bytes = gs_reducer_describe(reducer->kind).state_bytes;
        for (int64_t first = 0, length; first < outputs; first += length) {
            GS_TRY(gs_monitor_check(item->call->monitor));
            length = gs_min(outputs - first, MERGE_BYTES / state_bytes);
            const char *from =
                item->partials + gs_task_partial_offset(task, f) + first * state_bytes;
            memcpy(states, from, length * state_bytes);
            for (int64_t partial = 1; partial < item->count; partial++)
                gs_cpu_family(reducer)->merge(reducer, states, from + partial * partial_bytes,
                                              length);
            gs_cpu_emit_states(task, f, states, first, length);
        }
    }
    return GS_OK;
}

typedef struct {
    const gs_task *task;
    const gs_call *call;
    gs_tiling tiling;
    int64_t shares, jobs_per_share;
    int threads;
} schedule;

/* Returns whether the program is one `any` or `all`, whose answer no later element can change. */
static bool is_decided(const gs_interpreter *in, const gs_task *tile) {
    const gs_program *p = tile->program;
    if (p->reducers != 1 || p->outputs || p->scatter_adds || gs_task_outputs(tile) != 1)
        return false;
    const gs_extreme_state *state = (const gs_extreme_state *)in->states[0];
    const bool is_all = p->reducer->kind == GS_REDUCER_min_BOOL;
    return (is_all || p->reducer->kind == GS_REDUCER_max_BOOL) &&
           *state == gs_key_BOOL(!is_all, is_all, 0);
}

static gs_status run_job(const schedule *s, const gs_interpreter *in, gs_task *tile, gs_job job) {
    const gs_program *program = tile->program;
    for (int64_t level = job.first; level < job.stop; level++) {
        gs_tiling_cut(&s->tiling, s->task, job, level, tile);
        for (int f = 0; level == job.first && f < program->reducers; f++)
            gs_cpu_family(&program->reducer[f])
                ->clear(&program->reducer[f], in->states[f], gs_task_outputs(tile));
        gs_interpreter_run(in, tile);
        if (is_decided(in, tile))
            break;
        if (level % 16 == 15)
            GS_TRY(gs_monitor_check(s->call->monitor));
    }
    for (int f = 0; f < program->reducers; f++)
        gs_cpu_emit_states(tile, f, in->states[f], 0, gs_task_outputs(tile));
    return GS_OK;
}

/* The work of one thread, which claims shares until there are none left. */
static gs_status run_shares(void *context, gs_team *team, int member) {
    const schedule *s = context;
    const int64_t jobs = gs_tiling_jobs(&s->tiling);
    gs_interpreter in;
    GS_TRY(gs_interpreter_init(&in, s->task, &s->tiling, s->threads > 1));
    gs_task tile;
    gs_task_assign(&tile, s->task);
    gs_status status = GS_OK;
    for (int64_t share; status == GS_OK && gs_team_claim(team, &share);) {
        const int64_t first = share * s->jobs_per_share;
        const int64_t stop = gs_min(jobs, first + s->jobs_per_share);
        status = gs_monitor_check(s->call->monitor);
        for (int64_t job = first; status == GS_OK && job < stop; job++)
            status = run_job(s, &in, &tile, gs_tiling_job(&s->tiling, job));
        const int64_t elements = gs_task_elements(s->task);
        gs_call_advance(s->call, gs_share_start(elements, jobs, stop) -
                                     gs_share_start(elements, jobs, first));
    }
    gs_interpreter_end(&in, s->task->program);
    return status;
}

/* Chooses the tiling, the shares and the number of threads. A share is the jobs that a thread
 * claims at once. It is long, so that a thread moves steadily through memory and faults in whole
 * huge pages, but there are several shares for each thread. */
static void choose_shares(schedule *s) {
    const gs_program *p = s->task->program;
    gs_tile_budget budget = {.bytes = TILE_BYTES,
                             .element_bytes = gs_interpreter_element_bytes(p),
                             .output_bytes = gs_interpreter_output_bytes(p),
                             .max_elements = GS_MAX_TILE,
                             .depth = REDUCTION_DEPTH,
                             .limits_axes = true};
    const int64_t bytes = gs_min(gs_task_elements(s->task), INT64_MAX >> 22) *
                          gs_max(gs_program_element_bytes(p), p->cost / GS_CPU_COST_PER_BYTE);
    budget.bytes = gs_max(budget.bytes, MIN_TILE_ELEMENTS * budget.element_bytes);
    /* If nothing is read twice, a tile need not stay in the cache. Larger tiles then keep the
     * rows long enough to read at full speed. */
    if (!p->outputs && p->steps <= (gs_task_reduces_columns(s->task) ? FEW_STEPS : 0))
        budget.bytes *= 8;
    gs_tiling_choose(&s->tiling, s->task, &budget);
    gs_tiling_split(&s->tiling, s->task, gs_min(REDUCTION_JOBS, bytes / GS_CPU_SHARE_BYTES),
                    MAX_PARTIALS_BYTES);

    const int64_t jobs = gs_tiling_jobs(&s->tiling);
    const int64_t share_bytes =
        gs_clamp(bytes / s->call->threads / 4, GS_CPU_SHARE_BYTES, MAX_SHARE_BYTES);
    s->jobs_per_share = gs_ceil_div(share_bytes, gs_ceil_div(bytes, jobs));
    s->shares = gs_ceil_div(jobs, s->jobs_per_share);
    const int64_t effort = gs_min(gs_task_elements(s->task), MIN_TEAM_EFFORT) *
                           gs_max(gs_program_element_bytes(p), p->cost);
    const int64_t affordable = gs_min(gs_task_elements(s->task) / ELEMENTS_PER_BIN, MAX_TEAM_BINS);
    s->threads =
        (int)gs_clamp(p->scatter_adds ? affordable / gs_cpu_scatter_add_bins(p) : s->shares, 1,
                      effort < MIN_TEAM_EFFORT ? 1 : gs_min(s->shares, s->call->threads));
}

static gs_status start(void *context, const gs_task *task) {
    schedule *s = context;
    s->task = task;
    return gs_pool_run(run_shares, s, s->shares, s->threads, s->call->monitor);
}

static gs_status run(const gs_work_item *item) {
    if (item->partials)
        return merge(item);
    schedule s;
    s.task = item->task;
    s.call = item->call;
    choose_shares(&s);
    return gs_work_item_run_split(item, s.tiling.splits, start, &s);
}

static gs_status describe(const gs_work_item *item, gs_launch_list *launches) { return GS_OK; }

static gs_status synchronize(gs_device *device, gs_monitor *monitor) { return GS_OK; }

static const gs_backend backend = {.allocate = allocate,
                                   .release = release,
                                   .run = run,
                                   .describe = describe,
                                   .perform = gs_cpu_perform,
                                   .synchronize = synchronize};

gs_device gs_cpu = {&backend, -1, 1024, INT32_MAX, INT64_MAX};
