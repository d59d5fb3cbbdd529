/* One core copies a fifth of what the link carries, so a crew of threads feeds it. Each has a lane,
 * and packs one piece while its last is uploaded, computed and downloaded. */
#include "runtime/stream.h"

#include "core/tiling.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "runtime/loans.h"
#include "runtime/piece.h"
#include "runtime/transfer.h"

enum {
    MIN_PIECE_BYTES = 384 << 10,
    ONE_PIECE_BYTES = 512 << 10, /* less than this is done before a second thread would wake */
    PIECES = 4 * GS_MAX_LANES,   /* to aim for, between those bounds and the largest piece */
    /* Up to here the kernel reads and writes the pinned buffer itself, which spares two copies'
     * latency. Beyond, the copy engines use the link better. */
    MAPPED_PIECE_BYTES = 768 << 10,
    CACHED_PIECE_BYTES = 64 << 10,
    MAPPED_RESULT_BYTES = 4 << 10,
    WORKSPACE_BYTES = 256 << 10,
    /* Broadcasts can make a task far longer than its data, and a launch cannot be interrupted.
     * These limit a piece to 2^28 elements, and what runs as one launch to 2^36. */
    PIECE_ELEMENTS_PER_BYTE = 1 << 7,
    LAUNCH_ELEMENTS_PER_BYTE = 1 << 15,
    FOLD_DEPTH = 128,
    FOLD_JOBS = 4096,
    MAX_JOBS_PER_SHARE = 6,
    MIN_SHARES_PER_SEAT = 16,
    MAX_PARTS_BYTES = 16 << 20,
    UNCACHED_BYTES = 32 << 20, /* a result this large would not stay in the cache anyway */
};
_Static_assert(2 * MAPPED_PIECE_BYTES + GS_PIECE_PADDING + WORKSPACE_BYTES <= GS_LANE_BUFFER_BYTES,
               "a mapped piece shares its buffer with the carry and the workspace");

_Atomic int64_t gs_max_piece_bytes = GS_LANE_BUFFER_BYTES;

typedef struct {
    gs_device *device;
    const gs_call *call;
    gs_task task;
    uint32_t on_host, folds; /* bits for operands */
    gs_tiling tiling;
    int64_t jobs_per_share;
    int64_t part_bytes; /* 0 unless stacks are split */
    bool is_mapped, maps_results, is_large;
    /* Each seat's scratch memory: a piece, the states carried up a stack, and a workspace. */
    char *scratch;
    int64_t piece_bytes, carry_bytes, workspace_bytes;
} stream;

typedef struct {
    const stream *stream;
    gs_lane *lane;
    char *scratch;
    gs_piece piece[2];
    bool in_flight[2];
    int turn;
} seat;

static int64_t seat_bytes(const stream *s) {
    return s->piece_bytes + s->carry_bytes + s->workspace_bytes;
}

/* Waits for the piece in buffer `which`, if there is one, and delivers its results. */
static gs_status retire(seat *t, int which) {
    const stream *s = t->stream;
    if (!t->in_flight[which])
        return GS_OK;
    t->in_flight[which] = false;
    GS_TRY(s->device->backend->lane_await(t->lane, which));
    gs_call_advance(s->call, gs_task_elements(&t->piece[which].host));
    gs_piece_unpack(&t->piece[which], s->is_large);
    return GS_OK;
}

/* A job of several pieces carries its states on the device, and emits them after the last. */
static gs_status compute(seat *t, gs_task *task, gs_job job, int64_t level) {
    const stream *s = t->stream;
    const gs_backend *backend = s->device->backend;
    if (job.stop - job.first == 1) {
        gs_task_simplify(task);
        return backend->run(s->device, t->lane, task, s->call);
    }
    char *carry = t->scratch + s->piece_bytes;
    gs_task carrying;
    gs_task_assign(&carrying, task);
    gs_task_emit_part(&carrying, carry, level == job.first ? GS_EMIT_STATE : GS_EMIT_MERGED_STATE);
    gs_task_simplify(&carrying);
    GS_TRY(backend->run(s->device, t->lane, &carrying, s->call));
    return level + 1 < job.stop ? GS_OK
                                : backend->merge(s->device, t->lane, task, carry, 1, s->call);
}

static gs_status send_piece(seat *t, gs_job job, int64_t level) {
    const stream *s = t->stream;
    const gs_backend *backend = s->device->backend;
    const int which = t->turn++ % 2;
    GS_TRY(retire(t, which));

    gs_piece *piece = &t->piece[which];
    gs_task_assign(&piece->host, &s->task);
    gs_tiling_cut(&s->tiling, &s->task, job, level, s->part_bytes, &piece->host);
    piece->on_host = level + 1 < job.stop ? s->on_host & ~s->folds : s->on_host;
    piece->buffer = t->lane->buffer[which];
    gs_report *report = s->call->report;
    char *inputs = s->is_mapped && !report ? piece->buffer : t->scratch;
    char *outputs = s->maps_results && !report ? piece->buffer : t->scratch;
    /* A kernel that reads the buffer itself is slowed by lines that a core holds; a copy is not. */
    gs_task task;
    gs_piece_pack(piece, &task, inputs, outputs,
                  s->is_mapped && s->piece_bytes > CACHED_PIECE_BYTES);

    const int64_t output_bytes = piece->total_bytes - piece->input_bytes;
    if (report) {
        report->pieces++;
        report->bytes_uploaded += piece->input_bytes;
        report->bytes_downloaded += output_bytes;
        return compute(t, &task, job, level);
    }
    if (!s->is_mapped && piece->input_bytes)
        GS_TRY(backend->lane_copy(t->lane, inputs, piece->buffer, piece->input_bytes));
    GS_TRY(compute(t, &task, job, level));
    if (!s->maps_results && output_bytes)
        GS_TRY(backend->lane_copy(t->lane, piece->buffer + piece->input_bytes,
                                  outputs + piece->input_bytes, output_bytes));
    t->in_flight[which] = true;
    return backend->lane_mark(t->lane, which);
}

static gs_status send_job(seat *t, gs_job job) {
    for (int64_t level = job.first; level < job.stop; level++) {
        GS_TRY(gs_monitor_check(t->stream->call->monitor));
        GS_TRY(send_piece(t, job, level));
    }
    return GS_OK;
}

static gs_status run_jobs(const stream *s, gs_crew *crew, gs_lane *lane, char *scratch) {
    seat t;
    t.stream = s;
    t.lane = lane;
    t.scratch = scratch;
    t.in_flight[0] = t.in_flight[1] = false;
    t.turn = 0;
    lane->workspace = scratch + s->piece_bytes + s->carry_bytes;
    lane->workspace_bytes = s->workspace_bytes;
    for (int64_t share; gs_crew_claim(crew, &share);) {
        const int64_t stop = gs_min(gs_tiling_jobs(&s->tiling), (share + 1) * s->jobs_per_share);
        for (int64_t number = share * s->jobs_per_share; number < stop; number++)
            GS_TRY(send_job(&t, gs_tiling_job(&s->tiling, number)));
    }
    GS_TRY(retire(&t, t.turn % 2));
    return retire(&t, (t.turn + 1) % 2);
}

/* Only the caller waits for a lane; a helper that finds none leaves the work to the others. */
static gs_status take_seat(void *context, gs_crew *crew, int number) {
    const stream *s = context;
    if (s->call->report)
        return run_jobs(s, crew, &(gs_lane){.buffer = {NULL, NULL}}, s->scratch);
    gs_lane *lane;
    GS_TRY(number ? s->device->backend->lane_acquire(s->device, &lane)
                  : gs_lane_wait_for(s->device, s->call->monitor, &lane));
    if (!lane)
        return GS_OK;
    const gs_status status = run_jobs(
        s, crew, lane, s->is_mapped ? lane->buffer[0] : s->scratch + number * seat_bytes(s));
    s->device->backend->lane_release(lane);
    return status;
}

/* Uploads broadcast inputs once, where they fit, instead of with every piece. */
static gs_status hoist_broadcasts(stream *s, gs_loans *loans) {
    const gs_call aside = gs_call_aside(s->call);
    for (int i = 0; i < s->task.program->inputs; i++) {
        const int64_t bytes = gs_task_footprint(&s->task, i);
        const int64_t spread_bytes = gs_task_elements(&s->task) * gs_task_item_bytes(&s->task, i);
        if (!gs_has_bit(s->on_host, i) || bytes == spread_bytes ||
            bytes > s->device->capacity / 8 ||
            spread_bytes <= gs_min(MIN_PIECE_BYTES, gs_max_piece_bytes / 4))
            continue;
        char *data;
        const gs_status status = gs_loans_take(loans, s->device, bytes, &data);
        if (status == GS_NO_DEVICE_MEMORY)
            continue;
        GS_TRY(status);
        gs_copy copy;
        gs_task_pack(&s->task, i, data, &copy);
        GS_TRY(gs_transfer(s->device, &gs_cpu, &copy, &aside));
        s->on_host &= ~(1u << i);
    }
    return GS_OK;
}

static void plan(stream *s) {
    const gs_task *task = &s->task;
    const gs_program *program = task->program;
    gs_tile_budget budget = {.output_bytes = gs_program_state_bytes(program),
                             .max_elements = gs_max_piece_bytes * PIECE_ELEMENTS_PER_BYTE,
                             .depth = FOLD_DEPTH};
    for (int i = 0; i < gs_program_first_fold(program); i++)
        budget.element_bytes += gs_has_bit(s->on_host, i) ? gs_task_item_bytes(task, i) : 0;
    const int64_t bytes =
        gs_task_elements(task) * budget.element_bytes + gs_task_outputs(task) * budget.output_bytes;
    const int64_t largest =
        gs_min(gs_min(gs_max_piece_bytes, GS_LANE_BUFFER_BYTES - GS_PIECE_PADDING),
               gs_max(s->device->capacity / 64, GS_PIECE_PADDING));
    budget.bytes =
        gs_min(largest, bytes <= ONE_PIECE_BYTES ? bytes : gs_max(MIN_PIECE_BYTES, bytes / PIECES));
    gs_tiling_choose(&s->tiling, task, &budget);
    gs_tiling_split(&s->tiling, task, FOLD_JOBS, gs_min(MAX_PARTS_BYTES, s->device->capacity / 16));

    const int64_t state_bytes = s->tiling.outputs * budget.output_bytes;
    const int64_t piece_bytes = s->tiling.elements * budget.element_bytes + state_bytes;
    s->piece_bytes =
        gs_round_up(piece_bytes, GS_PIECE_ALIGNMENT) + GS_PIECE_PADDING - GS_PIECE_ALIGNMENT;
    s->carry_bytes =
        s->tiling.height > s->tiling.splits ? gs_round_up(state_bytes, GS_PIECE_ALIGNMENT) : 0;
    s->workspace_bytes =
        program->folds ? gs_min(WORKSPACE_BYTES, largest / GS_PIECE_ALIGNMENT * GS_PIECE_ALIGNMENT)
                       : 0;
    s->is_mapped = piece_bytes <= gs_min(MAPPED_PIECE_BYTES, largest / 2);
    s->maps_results = s->is_mapped || (!program->stores && state_bytes <= MAPPED_RESULT_BYTES);
    s->is_large = bytes >= UNCACHED_BYTES;
}

/* Fewer seats change nothing but the time, so a shortage of memory costs only that. */
static gs_status borrow_scratch(stream *s, gs_loans *loans, int *seats) {
    *seats = (int)gs_clamp(s->device->capacity / 4 / seat_bytes(s), 1, *seats);
    for (;; *seats /= 2) {
        const gs_status status =
            gs_loans_take(loans, s->device, *seats * seat_bytes(s), &s->scratch);
        if (status != GS_NO_DEVICE_MEMORY || *seats == 1)
            return status;
    }
}

static gs_status run_crew(stream *s, gs_loans *loans) {
    const gs_call *call = s->call;
    const int64_t jobs = gs_tiling_jobs(&s->tiling);
    int seats = (int)gs_min(jobs, gs_min(call->threads, GS_MAX_LANES));
    if (!s->is_mapped || call->report)
        GS_TRY(borrow_scratch(s, loans, &seats));
    /* Lanes are not ordered with the device's own queue, where its memory is made and written. */
    const bool uses_device_memory =
        !s->is_mapped || s->on_host != (1u << gs_program_operands(s->task.program)) - 1;
    if (uses_device_memory && !call->report)
        GS_TRY(s->device->backend->synchronize(s->device, call->monitor));
    /* Threads that write neighbouring pieces of a new result would each clear the same huge page.
     */
    const int64_t most = s->task.program->stores ? MAX_JOBS_PER_SHARE : 1;
    s->jobs_per_share = gs_clamp(jobs / seats / MIN_SHARES_PER_SEAT, 1, most);
    return gs_pool_run(take_seat, s, gs_ceil_div(jobs, s->jobs_per_share), seats, call->monitor);
}

bool gs_needs_streaming(const gs_device *device, const gs_task *task, uint32_t on_host) {
    return on_host || (gs_is_gpu(device) &&
                       gs_task_elements(task) > gs_max_piece_bytes * LAUNCH_ELEMENTS_PER_BYTE);
}

static gs_status run(stream *s, gs_loans *loans) {
    GS_TRY(hoist_broadcasts(s, loans));
    if (!gs_needs_streaming(s->device, &s->task, s->on_host)) {
        gs_task_simplify(&s->task);
        return s->device->backend->run(s->device, NULL, &s->task, s->call);
    }
    plan(s);
    if (s->tiling.splits == 1)
        return run_crew(s, loans);

    /* The parts gather where the results are wanted, and are merged there. */
    gs_device *home = s->on_host & s->folds ? &gs_cpu : s->device;
    gs_task whole;
    gs_task_assign(&whole, &s->task);
    char *parts;
    s->part_bytes = gs_task_part_bytes(&whole);
    GS_TRY(gs_loans_take(loans, home, s->tiling.splits * s->part_bytes, &parts));
    gs_task_emit_part(&s->task, parts, GS_EMIT_STATE);
    GS_TRY(run_crew(s, loans));
    return home->backend->merge(home, NULL, &whole, parts, s->tiling.splits, s->call);
}

gs_status gs_stream(gs_device *device, const gs_task *task, uint32_t on_host, const gs_call *call) {
    stream s;
    s.device = device;
    s.call = call;
    s.on_host = on_host;
    s.folds = ((1u << task->program->folds) - 1) << gs_program_first_fold(task->program);
    s.part_bytes = 0;
    gs_task_assign(&s.task, task);
    gs_loans loans;
    gs_loans_init(&loans, call);
    return gs_loans_repay(&loans, run(&s, &loans));
}
