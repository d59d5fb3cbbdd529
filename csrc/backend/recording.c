/* Makes recordings and replays them. recording.h explains what they are. */
#include "backend/recording.h"

#include <stdlib.h>

#include "host/memory.h"

enum {
    MAX_BYTES = 48 << 10, /* of one recording's events */
    /* An answer that differs wastes the work before it, so that work must be small. */
    MAX_BYTES_BEFORE_ANSWER = 64 << 20,
    /* A recorded address has the number of its block, plus one, above the bits of its offset. */
    OFFSET_BITS = 48,
};

typedef struct {
    gs_program program;
    char *tables[GS_MAX_TABLES + GS_MAX_REDUCERS];
    gs_task task; /* Its unused axes are cut off, and the program's arrays follow. */
} recorded_task;

typedef struct gs_event {
    struct gs_event *next;
    enum { ALLOCATE, RELEASE, RUN, PERFORM, WRITE, ANSWER } kind;
    gs_device *device;
    gs_call call;
    union {
        int block;
        recorded_task run;
        gs_library_op_task perform;
        struct recorded_bytes {
            char *address;
            int64_t count; /* The bytes themselves follow. */
        } bytes;           /* A write or an answer. */
    };
} event;

_Thread_local gs_recording *gs_recorder;

void gs_recording_init(gs_recording *r, gs_block *block, int given) {
    *r = (gs_recording){given, given, .end = &r->first, .block = block};
}

void gs_recording_free(gs_recording *r) {
    while (r->first) {
        event *e = r->first;
        r->first = e->next;
        free(e);
    }
}

int gs_recording_find(const gs_recording *r, const char *address) {
    for (int b = 0; b < r->blocks; b++) {
        const gs_block *block = &r->block[b];
        if (!block->is_released &&
            (uintptr_t)address - (uintptr_t)block->data < (size_t)block->bytes)
            return b;
    }
    return -1;
}

static bool is_relative(const char *address) { return address && !gs_is_iota_address(address); }

/* ---- Recording ---- */

/* Appends an event with room for `extra` bytes in and after its union. Returns NULL if this thread
 * has no recording that is still good. */
static event *add_event(int kind, gs_device *device, size_t extra) {
    gs_recording *r = gs_recorder;
    if (!r || r->is_spoiled)
        return NULL;
    const size_t bytes = offsetof(event, block) + extra;
    r->bytes += (int64_t)bytes;
    event *e = r->bytes <= MAX_BYTES ? gs_host_allocate(bytes) : NULL;
    if (!e) {
        r->is_spoiled = true;
        return NULL;
    }
    e->next = NULL;
    e->kind = kind;
    e->device = device;
    *r->end = e;
    r->end = &e->next;
    return e;
}

static char *recorded_address(const char *address, bool is_written) {
    if (!is_relative(address))
        return (char *)address;
    const int b = gs_recording_find(gs_recorder, address);
    if (b < 0) {
        gs_spoil_recording();
        return NULL;
    }
    gs_block *block = &gs_recorder->block[b];
    block->is_written |= is_written;
    return (char *)((uintptr_t)(b + 1) << OFFSET_BITS | (uintptr_t)(address - block->data));
}

void gs_record_allocation(gs_device *device, char *data, int64_t bytes) {
    if (gs_recorder && gs_recorder->blocks == GS_MAX_BLOCKS)
        gs_spoil_recording();
    event *e = add_event(ALLOCATE, device, sizeof e->block);
    if (e) {
        e->block = gs_recorder->blocks++;
        gs_recorder->block[e->block] = (gs_block){device, data, .bytes = bytes};
    }
}

void gs_record_release(const char *data) {
    /* The garbage collector may release memory that has nothing to do with the call. */
    const int b = gs_recorder ? gs_recording_find(gs_recorder, data) : -1;
    event *e = b < 0 ? NULL : add_event(RELEASE, gs_recorder->block[b].device, sizeof e->block);
    if (e) {
        e->block = b;
        gs_recorder->block[b].is_released = true;
    }
}

/* Copies `bytes` from `from` to the free space at `*end`, and returns the copy. */
static void *append(char **end, const void *from, size_t bytes) {
    *end += bytes;
    return memcpy(*end - bytes, from, bytes);
}

void gs_record_work_item(const gs_work_item *item) {
    const gs_task *task = item->task;
    const gs_program *p = task->program;
    if (item->partials)
        gs_spoil_recording();
    const size_t step_bytes = p->steps * sizeof *p->step;
    const size_t constant_bytes = p->constants * sizeof *p->constant;
    const size_t head_bytes = offsetof(recorded_task, task) + gs_task_size(task);
    event *e = add_event(RUN, item->device,
                         head_bytes + constant_bytes + step_bytes + p->slots + p->constants);
    if (!e)
        return;
    e->call = *item->call;
    recorded_task *run = &e->run;
    char *end = (char *)run + head_bytes;
    run->program = *p;
    run->program.constant = append(&end, p->constant, constant_bytes);
    run->program.step = append(&end, p->step, step_bytes);
    run->program.slot_bytes = append(&end, p->slot_bytes, p->slots);
    run->program.constant_bytes = append(&end, p->constant_bytes, p->constants);
    gs_task_assign(&run->task, task);
    run->task.program = &run->program;
    run->task.tables = task->tables ? run->tables : NULL;
    for (int i = 0; i < gs_program_operands(p); i++)
        run->task.data[i] = recorded_address(task->data[i], i >= p->inputs);
    for (int t = 0; task->tables && t < p->tables + p->scatter_adds; t++)
        run->tables[t] = recorded_address(task->tables[t], t >= p->tables);
}

void gs_record_library_op(gs_device *device, const gs_library_op_task *task, const gs_call *call) {
    event *e = add_event(PERFORM, device, sizeof e->perform);
    if (!e)
        return;
    e->call = *call;
    e->perform = (gs_library_op_task){
        task->library_op,
        {recorded_address(task->table[0], false), recorded_address(task->table[1], false)},
        recorded_address(task->result, true)};
}

static char *content_of(const event *e) { return (char *)(&e->bytes + 1); }

static bool add_bytes(int kind, gs_device *device, const char *address, const char *content,
                      int64_t count) {
    event *e = add_event(kind, device, sizeof e->bytes + count);
    if (e) {
        e->bytes = (struct recorded_bytes){recorded_address(address, kind == WRITE), count};
        memcpy(content_of(e), content, count);
    }
    return e;
}

void gs_record_write(gs_device *device, char *to, const char *from, int64_t bytes) {
    /* An Array on the CPU is in the host's memory too, but may have other values next time. */
    if (add_bytes(WRITE, device, to, from, bytes) && gs_recording_find(gs_recorder, from) >= 0)
        gs_spoil_recording();
}

void gs_record_answer(gs_device *device, const char *address, const char *value, int64_t count) {
    if (!add_bytes(ANSWER, device, address, value, count))
        return;
    int64_t bytes = 0;
    for (int b = 0; b < gs_recorder->given; b++) {
        bytes += gs_recorder->block[b].bytes;
        /* A replay could not give up here, because the call could not be made a second time. */
        if (gs_recorder->block[b].is_written)
            gs_spoil_recording();
    }
    if (bytes > MAX_BYTES_BEFORE_ANSWER)
        gs_spoil_recording();
}

/* ---- Replaying ---- */

typedef struct {
    const gs_recording *recording;
    char **data; /* The address of each block, or NULL while it is not allocated. */
    gs_monitor *monitor;
    bool is_committed; /* A given block may have been written. */
    bool differs;      /* An answer was not the recorded one. */
} player;

static char *real_address(player *p, const char *recorded, bool is_written) {
    if (!is_relative(recorded))
        return (char *)recorded;
    const int b = (int)((uintptr_t)recorded >> OFFSET_BITS) - 1;
    p->is_committed |= is_written && b < p->recording->given;
    return p->data[b] + ((uintptr_t)recorded & (((uintptr_t)1 << OFFSET_BITS) - 1));
}

static gs_status run(player *p, const event *e, const gs_call *call) {
    const gs_program *program = &e->run.program;
    gs_task task;
    gs_task_assign(&task, &e->run.task);
    for (int i = 0; i < gs_program_operands(program); i++)
        task.data[i] = real_address(p, task.data[i], i >= program->inputs);
    char *tables[GS_COUNT_OF(e->run.tables)];
    for (int t = 0; task.tables && t < program->tables + program->scatter_adds; t++)
        tables[t] = real_address(p, task.tables[t], t >= program->tables);
    gs_program linked;
    gs_scalar constants[gs_task_constants_to_link(&task)];
    gs_task_link(&task, tables, &linked, constants);
    return gs_work_item_run(&(gs_work_item){e->device, .task = &task, .call = call});
}

static gs_status perform(player *p, const event *e, const gs_call *call) {
    const gs_library_op_task task = {
        e->perform.library_op,
        {real_address(p, e->perform.table[0], false), real_address(p, e->perform.table[1], false)},
        real_address(p, e->perform.result, true)};
    return e->device->backend->perform(e->device, &task, call, NULL);
}

static gs_status check_answer(player *p, const event *e) {
    const char *address = real_address(p, e->bytes.address, false);
    char value[sizeof(gs_scalar)];
    bool is_read = true;
    if (gs_is_gpu(e->device))
        GS_TRY(e->device->backend->read(e->device, value, address, e->bytes.count, p->monitor,
                                        &is_read));
    else
        memcpy(value, address, e->bytes.count);
    p->differs = !is_read || memcmp(value, content_of(e), e->bytes.count) != 0;
    return GS_OK;
}

static void release(player *p, int b) {
    const gs_block *block = &p->recording->block[b];
    block->device->backend->release(block->device, p->data[b], block->bytes);
    p->data[b] = NULL;
}

static gs_status allocate(player *p, int b) {
    const gs_block *block = &p->recording->block[b];
    char *data;
    GS_TRY(block->device->backend->allocate(block->device, block->bytes, &data));
    p->data[b] = data;
    return GS_OK;
}

static gs_status play(player *p, const event *e) {
    if (e->kind == RELEASE) {
        release(p, e->block);
        return GS_OK;
    }
    if (e->kind == ALLOCATE)
        return allocate(p, e->block);
    if (e->kind == WRITE)
        return e->device->backend->write(e->device, real_address(p, e->bytes.address, true),
                                         content_of(e), e->bytes.count);
    if (e->kind == ANSWER)
        return check_answer(p, e);
    gs_call call = e->call;
    call.monitor = p->monitor;
    return e->kind == RUN ? run(p, e, &call) : perform(p, e, &call);
}

gs_status gs_recording_replay(const gs_recording *r, char **data, gs_monitor *monitor,
                              bool *is_done) {
    player p = {r, data, .monitor = monitor};
    for (int b = r->given; b < r->blocks; b++)
        data[b] = NULL;
    gs_status status = GS_OK;
    for (const event *e = r->first; e && status == GS_OK && !p.differs; e = e->next)
        status = play(&p, e);
    *is_done = status == GS_OK && !p.differs;
    for (int b = r->given; !*is_done && b < r->blocks; b++)
        if (data[b])
            release(&p, b);
    const bool has_no_room = status == GS_NO_DEVICE_MEMORY && gs_last_error()->is_refusal;
    return has_no_room && !p.is_committed ? GS_OK : status;
}
