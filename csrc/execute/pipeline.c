/* Sends the pieces of a pipeline through a GPU.
 *
 * One core copies only a fifth of what PCIe carries, so a team of threads feeds the GPU. Each
 * thread has a channel, and packs one piece while its previous piece is uploaded, computed and
 * downloaded. A share is the jobs that a thread claims at once, and an image is the device's
 * copy of a buffer. */
#include <stdlib.h>

#include "execute/execute.h"

#include "host/copy.h"
#include "host/memory.h"
#include "host/pool.h"
#include "plan/piece.h"

enum {
    MAX_JOBS_PER_SHARE = 6,
    MIN_SHARES_PER_THREAD = 16,
    MAX_BATCH = 8,
    MIN_BATCHES = 8,
    /* The number of threads if they copy nothing themselves. More would only make the copy
     * engines switch between CUDA streams. */
    DIRECT_THREADS = 4,
};

typedef struct {
    const gs_pipeline *pipeline;
    const gs_work_item *item;
    int64_t jobs_per_share;
    /* A copy engine idles between two copies for a fifth of a piece's time. So page-locked
     * inputs are uploaded for this many pieces in one copy, each piece to its own image. */
    int batch;
    /* Device memory for each thread's images, carry and workspace. Mapped pieces need none. */
    char *scratch;
} pipeline_run;

static int64_t scratch_bytes(const pipeline_run *s) {
    const gs_pipeline *p = s->pipeline;
    return s->batch * p->piece_bytes + p->carry_bytes + p->workspace_bytes;
}

/* A position among the pieces of a share. */
typedef struct {
    int64_t number, stop, level;
    gs_job job;
} cursor;

/* Moves the cursor to the next piece, and returns false after the last one of the share. */
static bool advance(const gs_tiling *tiling, cursor *at) {
    if (++at->level >= at->job.stop) {
        at->job = gs_tiling_job(tiling, ++at->number);
        at->level = at->job.first;
    }
    return at->number < at->stop;
}

/* The state of one thread of the team. */
typedef struct {
    const gs_pipeline *pipeline;
    gs_work_item whole; /* The whole work item, on this thread's channel. */
    char *scratch;
    /* The most pieces in a batch, the pieces in the current batch, and how many of those are
     * sent. */
    int batch, uploaded, sent;
    gs_piece piece[2];
    bool in_flight[2];
    int turn;
} feeder;

/* Copies the packed operands [first, stop) into the buffer if they are inputs, or else out of
 * it. */
static void copy_operands(gs_piece *piece, char *buffer, int first, int stop, bool bypass_cache) {
    for (int i = first; i < stop; i++) {
        if (gs_has_bit(piece->packed, i)) {
            gs_copy copy;
            gs_task_pack(&piece->host, i, buffer + piece->offset[i], &copy);
            gs_host_copy(&copy, bypass_cache);
        }
    }
}

/* Copies a piece's host inputs into the pinned buffer. */
static void fill(const gs_pipeline *pipeline, gs_piece *piece, char *buffer) {
    for (const gs_span *span = piece->span; span < piece->span + piece->spans; span++)
        if (!span->is_direct)
            gs_host_copy(&(gs_copy){GS_U8, (int)span->bytes, .to.data = buffer + span->offset,
                                    .from.data = span->host},
                         pipeline->bypasses_cache);
    copy_operands(piece, buffer, 0, piece->host.program->inputs, pipeline->bypasses_cache);
}

/* Queues the copy of a span between the host and the device's image of the buffer. */
static gs_status cross(const feeder *f, gs_span s, char *image, bool is_upward) {
    const gs_rows rows =
        is_upward ? (gs_rows){image + s.offset, s.host, s.bytes, s.count, s.bytes, s.pitch}
                  : (gs_rows){s.host, image + s.offset, s.bytes, s.count, s.pitch, s.bytes};
    return s.bytes ? f->whole.device->backend->channel_copy(f->whole.channel, rows) : GS_OK;
}

/* Uploads a piece's inputs or downloads its outputs. Each direct span is one copy, and so is
 * each part of the buffer between those spans. */
static gs_status transfer(const feeder *f, const gs_piece *piece, char *buffer, char *image,
                          bool is_upward) {
    int64_t at = is_upward ? 0 : piece->input_bytes;
    const int64_t stop = is_upward ? piece->input_bytes : piece->total_bytes;
    for (const gs_span *s = piece->span; s < piece->span + piece->spans; s++) {
        if (!s->is_direct || s->offset < at || s->offset >= stop)
            continue;
        if (s->offset / GS_PIECE_ALIGNMENT > gs_ceil_div(at, GS_PIECE_ALIGNMENT))
            GS_TRY(
                cross(f, (gs_span){buffer + at, at, s->offset - at, .count = 1}, image, is_upward));
        GS_TRY(cross(f, *s, image, is_upward));
        at = s->offset + s->bytes * s->count;
    }
    return cross(f, (gs_span){buffer + at, at, stop - at, .count = 1}, image, is_upward);
}

/* Returns whether `next` can join the batch of `first`. All its inputs must be single direct
 * spans like those of `first`, and lie `count` pitches further on. The second piece sets the
 * pitches. */
static bool continues(const gs_piece *first, const gs_piece *next, int count, int64_t *pitch) {
    const uint32_t inputs = (1u << first->host.program->inputs) - 1;
    bool is_alike = !((first->packed | next->packed) & inputs) && first->spans == next->spans;
    for (int i = 0; is_alike && i < first->spans && first->span[i].offset < first->input_bytes;
         i++) {
        const gs_span a = first->span[i], b = next->span[i];
        if (count == 1)
            pitch[i] = b.host - a.host;
        is_alike = a.is_direct && b.is_direct && a.count * b.count == 1 && a.bytes == b.bytes &&
                   a.offset == b.offset && b.host == a.host + count * pitch[i] &&
                   pitch[i] >= a.bytes && pitch[i] < INT32_MAX;
    }
    return is_alike;
}

/* Returns how many pieces, from `first` on, can be uploaded in the same copies. This overwrites
 * `items`. It is not inlined, because its large gs_piece would then lie on the stack under each
 * launch. */
static __attribute__((noinline)) int count_batch(const feeder *f, const gs_piece *first,
                                                 gs_piece_work_items *items, cursor at,
                                                 gs_piece_memory memory, int64_t *pitch) {
    int count = 1;
    for (gs_piece next; count < f->batch && advance(&f->pipeline->tiling, &at); count++) {
        gs_piece_cut(&next, items, f->pipeline, &f->whole, at.job, at.level, memory);
        if (!continues(first, &next, count, pitch))
            break;
    }
    return count;
}

static gs_status upload_batch(const feeder *f, const gs_piece *first, char *image,
                              const int64_t *pitch) {
    for (int i = 0; i < first->spans && first->span[i].offset < first->input_bytes; i++) {
        const gs_span s = first->span[i];
        const gs_rows rows = {image + s.offset,         s.host,  s.bytes, f->uploaded,
                              f->pipeline->piece_bytes, pitch[i]};
        GS_TRY(f->whole.device->backend->channel_copy(f->whole.channel, rows));
    }
    return GS_OK;
}

/* Waits for the piece in buffer `which`, if there is one, and delivers its results. */
static gs_status retire(feeder *f, int which) {
    if (!f->in_flight[which])
        return GS_OK;
    f->in_flight[which] = false;
    GS_TRY(f->whole.device->backend->channel_await(f->whole.channel, which));
    gs_piece *piece = &f->piece[which];
    gs_call_advance(f->whole.call, gs_task_elements(&piece->host));
    copy_operands(piece, f->whole.channel->buffer[which], piece->host.program->inputs,
                  GS_MAX_OPERANDS, f->pipeline->is_large);
    return GS_OK;
}

/* Packs one piece, and queues its upload, its kernels and its download. The thread's two buffers
 * take turns. */
static gs_status send_piece(feeder *f, cursor at) {
    const gs_pipeline *p = f->pipeline;
    const gs_backend *backend = f->whole.device->backend;
    const int which = f->turn++ % 2;
    GS_TRY(gs_monitor_check(f->whole.call->monitor));
    GS_TRY(retire(f, which));

    gs_channel *channel = f->whole.channel;
    char *buffer = channel->buffer[which];
    f->sent %= f->uploaded;
    char *image = f->scratch + f->sent * p->piece_bytes;
    const gs_piece_memory memory = {p->maps_inputs ? buffer : image,
                                    p->maps_outputs ? buffer : image,
                                    f->scratch + f->batch * p->piece_bytes};
    gs_piece *piece = &f->piece[which];
    gs_piece_work_items items;
    gs_piece_cut(piece, &items, p, &f->whole, at.job, at.level, memory);
    int64_t pitch[GS_MAX_OPERANDS] = {0};
    if (!f->sent && f->batch > 1) {
        f->uploaded = count_batch(f, piece, &items, at, memory, pitch);
        gs_piece_cut(piece, &items, p, &f->whole, at.job, at.level, memory);
    }
    fill(p, piece, buffer);
    const bool starts_batch = f->sent == 0;
    f->sent++;
    if (starts_batch && !p->maps_inputs)
        GS_TRY(f->uploaded > 1 ? upload_batch(f, piece, image, pitch)
                               : transfer(f, piece, buffer, image, true));
    for (int i = 0; i < items.count; i++)
        GS_TRY(backend->run(&items.item[i]));
    if (!p->maps_outputs)
        GS_TRY(transfer(f, piece, buffer, memory.outputs, false));
    f->in_flight[which] = true;
    return backend->channel_mark(channel, which);
}

static gs_status send_jobs(feeder *f, gs_team *team, int64_t jobs_per_share) {
    const gs_tiling *tiling = &f->pipeline->tiling;
    for (int64_t share; gs_team_claim(team, &share);) {
        const int64_t stop = gs_min(gs_tiling_jobs(tiling), (share + 1) * jobs_per_share);
        for (cursor at = {share * jobs_per_share - 1, .stop = stop}; advance(tiling, &at);)
            GS_TRY(send_piece(f, at));
    }
    GS_TRY(retire(f, f->turn % 2));
    return retire(f, (f->turn + 1) % 2);
}

/* The work of one thread. Only the caller waits for a channel; a helper that finds none free
 * leaves the work to the others. */
static gs_status feed(void *context, gs_team *team, int member) {
    const pipeline_run *s = context;
    const gs_pipeline *p = s->pipeline;
    gs_device *device = s->item->device;
    gs_channel *channel;
    GS_TRY(member ? device->backend->channel_acquire(device, &channel)
                  : gs_channel_wait_for(device, s->item->call->monitor, &channel));
    if (!channel)
        return GS_OK;
    /* Its pieces are too large to clear, and too large for a small thread's stack. */
    feeder *f = gs_host_allocate(sizeof *f);
    gs_status status = f ? GS_OK : GS_FAIL_HOST_MEMORY(sizeof *f);
    if (f) {
        f->pipeline = p;
        f->whole = (gs_work_item){device, channel, s->item->task, s->item->call, NULL, 0};
        f->scratch = p->maps_inputs ? channel->buffer[0] : s->scratch + member * scratch_bytes(s);
        f->batch = s->batch;
        f->uploaded = 1;
        f->in_flight[0] = f->in_flight[1] = false;
        f->turn = f->sent = 0;
        channel->workspace = f->scratch + s->batch * p->piece_bytes + p->carry_bytes;
        channel->workspace_bytes = p->workspace_bytes;
        status = send_jobs(f, team, s->jobs_per_share);
    }
    free(f);
    device->backend->channel_release(channel);
    return status;
}

static gs_status run_team(pipeline_run *s, int threads) {
    const gs_work_item *item = s->item;
    /* Channels do not wait for the main stream, where device memory is allocated and written. */
    if (s->scratch || item->task->tables ||
        s->pipeline->on_host != (1u << gs_program_operands(item->task->program)) - 1)
        GS_TRY(item->device->backend->synchronize(item->device, item->call->monitor));
    /* Each thread claims several neighbouring pieces. If different threads wrote neighbouring
     * pieces of a new result, each would clear the same huge page. */
    const gs_tiling *tiling = &s->pipeline->tiling;
    const int64_t jobs = gs_tiling_jobs(tiling);
    const int64_t most = item->task->program->outputs ? MAX_JOBS_PER_SHARE : 1;
    s->jobs_per_share = gs_max(gs_clamp(jobs / threads / MIN_SHARES_PER_THREAD, 1, most),
                               s->batch * tiling->splits / tiling->height);
    return gs_pool_run(feed, s, gs_ceil_div(jobs, s->jobs_per_share), threads, item->call->monitor);
}

/* Returns how many pieces to upload at once. Only inputs that are all page-locked are batched. */
static int choose_batch(const gs_pipeline *p, const gs_work_item *item) {
    const uint32_t inputs = p->on_host & ((1u << item->task->program->inputs) - 1);
    const int64_t pieces = p->tiling.stacks * p->tiling.height;
    return inputs && !(inputs & ~p->locked) ? (int)gs_clamp(pieces / MIN_BATCHES, 1, MAX_BATCH) : 1;
}

gs_status gs_pipeline_run(const gs_pipeline *p, const gs_work_item *item) {
    pipeline_run s = {p, item, .batch = choose_batch(p, item)};
    gs_device *device = item->device;
    int threads =
        (int)gs_min(gs_tiling_jobs(&p->tiling), gs_min(item->call->threads, GS_MAX_CHANNELS));
    if (p->maps_inputs)
        return run_team(&s, threads);
    const uint32_t staged = p->on_host & ~p->locked;
    if (s.batch > 1 && !(staged & ((1u << gs_program_first_reducer(item->task->program)) - 1)))
        threads = (int)gs_min(threads, DIRECT_THREADS);
    /* Using fewer threads and images changes nothing but the time, so do that if memory is
     * short. */
    threads = (int)gs_clamp(device->capacity / 4 / scratch_bytes(&s), 1, threads);
    gs_status status;
    for (;;) {
        status = device->backend->allocate(device, threads * scratch_bytes(&s), &s.scratch);
        if (status != GS_NO_DEVICE_MEMORY || threads * s.batch <= 1)
            break;
        if (s.batch > 1)
            s.batch /= 2;
        else
            threads /= 2;
    }
    if (status == GS_NO_DEVICE_MEMORY && gs_last_error()->is_refusal && p->can_be_mapped) {
        gs_pipeline mapped = *p;
        mapped.maps_inputs = mapped.maps_outputs = true;
        mapped.locked = 0;
        return run_team(&(pipeline_run){&mapped, item, .batch = 1}, 1);
    }
    GS_TRY(status);
    status = run_team(&s, threads);
    device->backend->release(device, s.scratch, threads * scratch_bytes(&s));
    return status;
}
