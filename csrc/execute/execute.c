/* Walks the actions of a plan. It allocates temporaries, replaces planned addresses by real
 * ones, gives work items to the back ends, and reads the slabs of stores ahead of their use. */
#include "execute/execute.h"

#include "backend/recording.h"
#include "host/pool.h"

typedef struct {
    gs_call call;
    gs_temporary *live;     /* The temporaries that exist now, with the latest first. */
    gs_temporary *released; /* Slabs that are released but not yet closed. */
    /* The size of the largest optional temporary that has been asked for. */
    int64_t optional_bytes;
    bool is_committed; /* An input may have been overwritten, so the call cannot start again. */
    const gs_pass *pass;
    const gs_action *action; /* The action that is being carried out. */
    const gs_action *stop;   /* The next action that opens a slab, or NULL. */
    /* The released slabs that are being closed while the actions up to `stop` run. */
    gs_temporary *closing;
} executor;

/* Translates a planned address into a real one. Any other address is returned as it is. */
static char *real_address(const executor *e, const char *address) {
    for (const gs_temporary *t = e->live; t && (uintptr_t)address >= GS_FIRST_PLANNED_ADDRESS;
         t = t->next_live)
        if (address >= t->planned && address < t->planned + t->bytes)
            return t->data + (address - t->planned);
    return (char *)address;
}

static gs_status allocate(executor *e, gs_temporary *t) {
    e->optional_bytes = gs_max(e->optional_bytes, t->is_optional ? t->bytes : 0);
    if (t->slab) {
        t->data = t->slab->data; /* The slab is open by now. */
    } else if (t->result) {
        GS_TRY(gs_shard_allocate(t->result, t->bytes));
        t->data = t->result->data;
    } else {
        GS_TRY(t->device->backend->allocate(t->device, t->bytes, &t->data));
        gs_record_allocation(t->device, t->data, t->bytes);
    }
    t->next_live = e->live;
    e->live = t;
    return GS_OK;
}

static void release(executor *e, gs_temporary *t) {
    gs_temporary **link = &e->live;
    while (*link != t)
        link = &(*link)->next_live;
    *link = t->next_live;
    if (t->slab) {
        t->next_live = e->released;
        e->released = t;
    } else if (!t->result) {
        gs_record_release(t->data);
        t->device->backend->release(t->device, t->data, t->bytes);
    }
}

/* Runs an action's task, directly or through its pipeline. `concurrent` actions run at once, and
 * divide the call's threads among them. */
static gs_status run_task(const executor *e, const gs_action *action, int concurrent) {
    gs_call call = action->is_data_movement ? gs_call_for_data_movement(&e->call) : e->call;
    /* While there are slabs to come, one thread is left out to read them. */
    const int readers = e->stop ? 1 : 0;
    call.threads = (int)gs_max(1, (call.threads - readers) / concurrent);
    gs_task task;
    gs_task_assign(&task, action->task);
    for (int i = 0; i < gs_program_operands(task.program); i++)
        task.data[i] = real_address(e, task.data[i]);
    gs_work_item item = gs_action_work_item(action, &call);
    item.task = &task;
    item.partials = real_address(e, item.partials);
    char *tables[GS_MAX_TABLES + GS_MAX_REDUCERS];
    for (int t = 0; task.tables && t < task.program->tables + task.program->scatter_adds; t++)
        tables[t] = real_address(e, task.tables[t]);
    gs_program linked;
    gs_scalar constants[gs_task_constants_to_link(&task)];
    gs_task_link(&task, tables, &linked, constants);
    if (action->kind == GS_ACTION_PIPELINE)
        return gs_pipeline_run(action->pipeline, &item);
    gs_record_work_item(&item);
    return gs_work_item_run(&item);
}

static gs_status perform(const executor *e, const gs_action *action) {
    const gs_library_op_task *planned = action->library_op;
    const gs_library_op_task task = {
        planned->library_op,
        {real_address(e, planned->table[0]), real_address(e, planned->table[1])},
        real_address(e, planned->result)};
    gs_record_library_op(action->device, &task, &e->call);
    return action->device->backend->perform(action->device, &task, &e->call, NULL);
}

static gs_status write_bytes(const executor *e, const gs_action *a) {
    char *to = real_address(e, a->send.to), *from = real_address(e, a->send.from);
    gs_record_write(a->device, to, from, a->send.bytes);
    return a->device->backend->write(a->device, to, from, a->send.bytes);
}

/* A worker that runs the pipelines of the current action and its companions. */
static gs_status stream_concurrently(void *context, gs_team *team, int member) {
    const executor *e = context;
    const int threads = (int)gs_min(1 + e->action->companions, GS_MAX_SHARDS);
    const gs_action *action = e->action;
    for (int64_t at = 0, number; gs_team_claim(team, &number);) {
        for (; at < number; at++)
            action = action->next;
        GS_TRY(run_task(e, action, threads));
    }
    return GS_OK;
}

/* Runs the current action and its companions. A launch returns at once, but a pipeline occupies
 * a thread, so each device's pipeline needs its own. */
static gs_status run_tasks(executor *e) {
    const int count = 1 + e->action->companions;
    if (count == 1)
        return run_task(e, e->action, 1);
    GS_TRY(gs_pool_run(stream_concurrently, e, count, GS_MAX_SHARDS, e->call.monitor));
    for (int i = 1; i < count; i++)
        e->action = e->action->next;
    return GS_OK;
}

static gs_status carry_out(executor *e, const gs_action *a) {
    if (a->kind == GS_ACTION_SEND || a->kind == GS_ACTION_PIPELINE)
        gs_spoil_recording();
    switch (a->kind) {
    case GS_ACTION_ALLOCATE: return allocate(e, a->temporary);
    case GS_ACTION_RELEASE:
        for (gs_temporary *t = a->temporary; t; t = t->sibling)
            release(e, t);
        return gs_monitor_check(e->call.monitor);
    case GS_ACTION_SEND:
        return a->device->backend->peer_copy(a->device, real_address(e, a->send.to), a->send.source,
                                             real_address(e, a->send.from), a->send.bytes,
                                             e->call.monitor);
    case GS_ACTION_WRITE: return write_bytes(e, a);
    case GS_ACTION_PERFORM: return perform(e, a);
    default: return run_tasks(e);
    }
}

static gs_slab *slab_of(const gs_action *a) {
    return a && a->kind == GS_ACTION_ALLOCATE ? a->temporary->slab : NULL;
}

/* Carries out the actions up to `e->stop`. */
static gs_status proceed(executor *e) {
    for (; e->action != e->stop; e->action = e->action->next) {
        const gs_action *a = e->action;
        const bool is_own_work = e->pass->kind == GS_PASS_COPY || !a->is_data_movement;
        if (e->pass->overwrites_inputs && a->task && is_own_work)
            e->is_committed = true;
        GS_TRY(carry_out(e, a));
        if (e->pass->overwrites_inputs && a->kind == GS_ACTION_PERFORM)
            e->is_committed = true;
    }
    return GS_OK;
}

/* Closes a list of slabs, and returns the first failure. After a failure, nothing is written
 * back. */
static gs_status close_slabs(gs_temporary *list, gs_monitor *monitor, gs_status status) {
    for (; list; list = list->next_live) {
        if (status != GS_OK)
            list->slab->writes = false;
        const gs_status closed = list->slab->store->close(list->slab, monitor);
        if (status == GS_OK)
            status = closed;
    }
    return status;
}

/* Opens the slabs of consecutive actions. A slab that is read in order to be written back must
 * not be opened `early`, because an earlier slab that overlaps it may not be written yet. */
static gs_status open_slabs(const gs_action *a, gs_monitor *monitor, bool early) {
    for (; slab_of(a); a = a->next) {
        gs_slab *slab = slab_of(a);
        if (!slab->handle && !(early && slab->reads && slab->writes))
            GS_TRY(slab->store->open(slab, monitor));
    }
    return GS_OK;
}

/* Overlaps file access with computing. Stores may be used only on the caller's thread, so that
 * thread closes the previous slabs and opens the next, while a helper computes on the present
 * ones. */
static gs_status overlap(void *context, gs_team *team, int member) {
    executor *e = context;
    if (member == 0) {
        GS_TRY(close_slabs(e->closing, e->call.monitor, GS_OK));
        GS_TRY(open_slabs(e->stop, e->call.monitor, true));
    }
    /* Item 0 is the computing. Item 1 exists only to make the pool invite a helper. */
    for (int64_t claimed; gs_team_claim(team, &claimed);)
        if (claimed == 0)
            GS_TRY(proceed(e));
    return GS_OK;
}

static gs_status close_released(executor *e, gs_status status) {
    gs_temporary *list = e->released;
    e->released = NULL;
    return close_slabs(list, e->call.monitor, status);
}

/* Runs a pass in stretches. Each stretch ends at an action that opens slabs, and overlaps with
 * reading those slabs. */
static gs_status run_pass(executor *e) {
    e->stop = e->action = e->pass->first;
    for (;;) {
        while (e->stop && !slab_of(e->stop))
            e->stop = e->stop->next;
        e->closing = e->released;
        e->released = NULL;
        if (e->closing || (e->stop && e->stop != e->action))
            GS_TRY(gs_pool_run(overlap, e, 2, 2, e->call.monitor));
        else
            GS_TRY(proceed(e));
        if (!e->stop)
            return close_released(e, GS_OK);
        bool are_open = true;
        for (; slab_of(e->stop); e->stop = e->stop->next)
            if (!slab_of(e->stop)->handle)
                are_open = false;
        if (!are_open)
            GS_TRY(close_released(e, GS_OK));
        GS_TRY(open_slabs(e->action, e->call.monitor, false));
    }
}

/* Releases all that a plan still holds. After a failure, that includes slabs that were opened
 * ahead. */
static void clean_up(executor *e) {
    while (e->live)
        release(e, e->live);
    (void)close_released(e, GS_INTERRUPTED);
    for (const gs_action *a = e->action; a; a = a->next) {
        if (slab_of(a) && slab_of(a)->handle) {
            a->temporary->next_live = NULL;
            (void)close_slabs(a->temporary, e->call.monitor, GS_INTERRUPTED);
        }
    }
}

static gs_status run_plan(executor *e, const gs_plan *plan) {
    gs_monitor *monitor = e->call.monitor;
    monitor->bytes_total = monitor->bytes_before_pass + monitor->pass_bytes;
    for (const gs_pass *pass = plan->first; e->call.counts_progress && pass; pass = pass->next)
        monitor->bytes_total += pass->host_bytes;
    for (const gs_pass *pass = plan->first; pass; pass = pass->next) {
        if (pass != plan->first)
            GS_TRY(gs_monitor_check(monitor));
        if (e->call.counts_progress)
            gs_monitor_begin_pass(monitor, pass->host_bytes, pass->elements);
        e->pass = pass;
        GS_TRY(run_pass(e));
    }
    return GS_OK;
}

static gs_status execute(const gs_request *request, const gs_call *call) {
    gs_encoding encoding;
    if (gs_direct_encode(&encoding, request))
        return gs_direct_run(&encoding, request->outputs, call);
    bool is_done;
    GS_TRY(gs_direct_read(request, call, &is_done));
    if (is_done)
        return GS_OK;

    /* If memory runs out, the call starts again with smaller optional temporaries, or none. */
    for (int64_t max_optional_bytes = INT64_MAX;;) {
        gs_plan plan;
        GS_TRY(gs_plan_make(&plan, request, max_optional_bytes));
        executor e = {.call = *call};
        const gs_status status = run_plan(&e, &plan);
        clean_up(&e);
        if (status != GS_NO_DEVICE_MEMORY || !gs_last_error()->is_refusal || !e.optional_bytes ||
            e.is_committed)
            return status;
        gs_spoil_recording();
        max_optional_bytes = gs_min(max_optional_bytes, e.optional_bytes) / 2;
    }
}

/* Returns the Array that the request downloads, if that is a single number. */
static const gs_array *question_of(const gs_request *request) {
    if (request->count != 1)
        return NULL;
    const gs_array *from = request->outputs->node->leaf, *to = request->outputs->array;
    const bool is_download = from && !from->is_host && to && to->is_host && !to->is_swapped;
    return is_download && from->shards == 1 && to->size == 1 ? from : NULL;
}

gs_status gs_execute(const gs_request *request, const gs_call *call) {
    gs_recording *recorder = gs_recorder;
    const gs_array *question = recorder ? question_of(request) : NULL;
    if (!question)
        return execute(request, call);
    gs_recorder = NULL;
    const gs_status status = execute(request, call);
    gs_recorder = recorder;
    if (status == GS_OK)
        gs_record_answer(question->shard->device, question->shard->data,
                         request->outputs->array->shard->data, gs_dtype_size(question->dtype));
    return status;
}
