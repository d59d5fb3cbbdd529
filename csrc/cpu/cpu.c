#include "cpu/cpu.h"

#include <stdlib.h>

#include "core/memory.h"
#include "cpu/fold.h"
#include "cpu/loops.h"
#include "cpu/pool.h"
#include "cpu/tile.h"

enum {
    TILE_BYTES = 48 << 10, /* about a first-level cache */
    FOLD_DEPTH = 32,
    /* Fixed, not taken from the number of threads, so that sums do not depend on that. */
    FOLD_JOBS = 256,
    MAX_PARTS_BYTES = 32 << 20,
    MIN_SHARE_BYTES = 256 << 10, /* of a thread; less is not worth waking it for */
    MAX_SHARE_BYTES = 8 << 20,
    MERGE_BYTES = 16 << 10,
};

const gs_loops *gs_cpu_loops(void) {
#ifdef GS_X86_LOOPS
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &gs_loops_avx512;
    if (__builtin_cpu_supports("avx2"))
        return &gs_loops_avx2;
#endif
    return &gs_loops_portable;
}

gs_scalar gs_cpu_step(int code, gs_scalar argument) {
    gs_scalar result = {{0}};
    gs_work work;
    gs_work_begin(&work);
    gs_loops_portable.step[code](&result, &argument, &argument, &argument, 1);
    gs_work_end(&work);
    return result;
}

static gs_status allocate(gs_device *device, int64_t bytes, char **data) {
    (void)device;
    *data = gs_host_allocate(bytes);
    return *data ? GS_OK : GS_FAIL_HOST_MEMORY(bytes);
}

static void release(gs_device *device, char *data, int64_t bytes) {
    (void)device, (void)bytes;
    free(data);
}

static gs_status merge(gs_device *device, gs_lane *lane, const gs_task *task, const char *parts,
                       int64_t count, const gs_call *call) {
    (void)device, (void)lane;
    const int64_t outputs = gs_task_outputs(task), part_bytes = gs_task_part_bytes(task);
    _Alignas(double) char states[MERGE_BYTES];
    for (int f = 0; !call->report && f < task->program->folds; f++) {
        const gs_fold *fold = &task->program->fold[f];
        const int64_t state_bytes = gs_fold_describe(fold->kind).state_bytes;
        for (int64_t first = 0, length; first < outputs; first += length) {
            GS_TRY(gs_monitor_check(call->monitor));
            length = gs_min(outputs - first, MERGE_BYTES / state_bytes);
            const char *from = parts + gs_task_part_offset(task, f) + first * state_bytes;
            memcpy(states, from, length * state_bytes);
            for (int64_t part = 1; part < count; part++)
                gs_cpu_merge_states(fold, states, from + part * part_bytes, length);
            gs_cpu_emit_states(task, f, states, first, length);
        }
    }
    return GS_OK;
}

typedef struct {
    const gs_task *task;
    const gs_call *call;
    gs_tiling tiling;
    int64_t part_bytes, jobs_per_share;
} schedule;

static gs_status run_job(const schedule *s, const gs_bench *bench, gs_task *tile, gs_job job) {
    const gs_program *program = tile->program;
    for (int64_t level = job.first; level < job.stop; level++) {
        gs_tiling_cut(&s->tiling, s->task, job, level, s->part_bytes, tile);
        for (int f = 0; level == job.first && f < program->folds; f++)
            gs_cpu_clear_states(&program->fold[f], bench->states[f], gs_task_outputs(tile));
        gs_bench_run(bench, tile);
        if (level % 64 == 63)
            GS_TRY(gs_monitor_check(s->call->monitor));
    }
    for (int f = 0; f < program->folds; f++)
        gs_cpu_emit_states(tile, f, bench->states[f], 0, gs_task_outputs(tile));
    return GS_OK;
}

static gs_status run_shares(void *context, gs_crew *crew, int seat) {
    (void)seat;
    const schedule *s = context;
    const int64_t jobs = gs_tiling_jobs(&s->tiling);
    gs_bench bench;
    GS_TRY(gs_bench_init(&bench, s->task, &s->tiling));
    gs_task tile;
    gs_task_assign(&tile, s->task);
    gs_status status = GS_OK;
    for (int64_t share; status == GS_OK && gs_crew_claim(crew, &share);) {
        const int64_t first = share * s->jobs_per_share;
        const int64_t stop = gs_min(jobs, first + s->jobs_per_share);
        status = gs_monitor_check(s->call->monitor);
        for (int64_t job = first; status == GS_OK && job < stop; job++)
            status = run_job(s, &bench, &tile, gs_tiling_job(&s->tiling, job));
        const int64_t elements = gs_task_elements(s->task);
        gs_call_advance(s->call, gs_share_start(elements, jobs, stop) -
                                     gs_share_start(elements, jobs, first));
    }
    gs_bench_free(&bench);
    return status;
}

/* Plans the task and returns the number of shares. A share is long, so that a thread streams
 * through memory and faults in whole huge pages, but there are several for each thread. */
static int64_t plan(schedule *s) {
    const gs_program *p = s->task->program;
    gs_tile_budget budget = {.bytes = TILE_BYTES,
                             .element_bytes = gs_program_element_bytes(p),
                             .output_bytes = gs_program_state_bytes(p),
                             .max_elements = GS_MAX_TILE,
                             .depth = FOLD_DEPTH,
                             .limits_axes = true};
    const int64_t bytes = gs_task_elements(s->task) * budget.element_bytes;
    for (int c = 0; c < p->constants; c++)
        budget.element_bytes += p->constant_bytes[c];
    if (!p->steps && !p->stores) /* nothing is read twice */
        budget.bytes *= 8;
    gs_tiling_choose(&s->tiling, s->task, &budget);
    gs_tiling_split(&s->tiling, s->task, gs_min(FOLD_JOBS, bytes / MIN_SHARE_BYTES),
                    MAX_PARTS_BYTES);

    const int64_t jobs = gs_tiling_jobs(&s->tiling);
    const int64_t share_bytes =
        gs_clamp(bytes / s->call->threads / 4, MIN_SHARE_BYTES, MAX_SHARE_BYTES);
    s->jobs_per_share = gs_ceil_div(share_bytes, gs_ceil_div(bytes, jobs));
    return gs_ceil_div(jobs, s->jobs_per_share);
}

static gs_status run(gs_device *device, gs_lane *lane, const gs_task *task, const gs_call *call) {
    if (call->report)
        return GS_OK;
    schedule s;
    s.task = task;
    s.call = call;
    s.part_bytes = 0;
    const int64_t shares = plan(&s);
    if (s.tiling.splits == 1)
        return gs_pool_run(run_shares, &s, shares, call->threads, call->monitor);

    char *parts;
    s.part_bytes = gs_task_part_bytes(task);
    GS_TRY(allocate(device, s.part_bytes * s.tiling.splits, &parts));
    gs_task to_parts;
    gs_task_assign(&to_parts, task);
    gs_task_emit_part(&to_parts, parts, GS_EMIT_STATE);
    s.task = &to_parts;
    gs_status status = gs_pool_run(run_shares, &s, shares, call->threads, call->monitor);
    if (status == GS_OK)
        status = merge(device, lane, task, parts, s.tiling.splits, call);
    free(parts);
    return status;
}

static gs_status synchronize(gs_device *device, gs_monitor *monitor) {
    (void)device, (void)monitor;
    return GS_OK;
}

static const gs_backend backend = {.allocate = allocate,
                                   .release = release,
                                   .run = run,
                                   .merge = merge,
                                   .synchronize = synchronize};

gs_device gs_cpu = {&backend, -1, 1024, INT32_MAX, INT64_MAX};
