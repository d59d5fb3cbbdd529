#include "execute/execute.h"

#include "host/pool.h"

typedef struct {
    gs_call call;
    gs_temporary *live;     /* the latest first */
    gs_temporary *released; /* slabs that have yet to be closed */
    int64_t optional_bytes; /* of the largest optional temporary that has been asked for */
    bool is_committed;      /* an input may have been overwritten */
    const gs_pass *pass;
    const gs_action *action; /* that is being carried out */
    const gs_action *stop;   /* the next that opens a slab, or NULL */
    gs_temporary *closing;   /* those that were released before the last such one */
} executor;

static char *real_address(const executor *e, const char *address) {
    for (const gs_temporary *t = e->live; t && (uintptr_t)address >= GS_FIRST_PLANNED_ADDRESS;
         t = t->next_live)
        if (address >= t->planned && address < t->planned + t->bytes)
            return t->data + (address - t->planned);
    return (char *)address;
}

static gs_status allocate(executor *e, gs_temporary *t) {
    e->optional_bytes = gs_max(e->optional_bytes, t->is_optional ? t->bytes : 0);
    GS_TRY(t->slab     ? GS_OK /* it is open by now */
           : t->result ? gs_shard_allocate(t->result, t->bytes)
                       : t->device->backend->allocate(t->device, t->bytes, &t->data));
    t->data = t->slab ? t->slab->data : t->result ? t->result->data : t->data;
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
    } else if (!t->result)
        t->device->backend->release(t->device, t->data, t->bytes);
}

/* Runs or streams the task of one of `concurrent` actions, which divide the call's threads. */
static gs_status run_task(const executor *e, const gs_action *action, int concurrent) {
    gs_call call = action->is_data_movement ? gs_call_for_data_movement(&e->call) : e->call;
    call.threads = (int)gs_max(1, (call.threads - (e->stop != NULL)) / concurrent); /* one reads */
    gs_task task;
    gs_task_assign(&task, action->task);
    for (int i = 0; i < gs_program_operands(task.program); i++)
        task.data[i] = real_address(e, task.data[i]);
    gs_work_item item = gs_action_work_item(action, &call);
    item.task = &task;
    item.partials = real_address(e, item.partials);
    gs_program linked;
    gs_scalar constants[task.tables ? task.program->constants + 1 : 1];
    if (task.tables) {
        linked = *task.program;
        linked.constant = memcpy(constants, linked.constant, linked.constants * sizeof *constants);
        for (int t = 0; t < linked.tables; t++) {
            const uintptr_t address = (uintptr_t)real_address(e, task.tables[t]);
            constants[linked.table_constant[t]] = (gs_scalar){{address, address}};
        }
        for (int t = 0; t < linked.scatter_adds; t++)
            linked.scatter_add[t].table =
                (uint64_t *)real_address(e, task.tables[linked.tables + t]);
        task.program = &linked;
    }
    return action->kind == GS_ACTION_RUN ? gs_work_item_run(&item)
                                         : gs_pipeline_run(action->pipeline, &item);
}

static gs_status perform(const executor *e, const gs_action *action) {
    const gs_library_op_task *planned = action->library_op;
    const gs_library_op_task task = {
        planned->library_op,
        {real_address(e, planned->table[0]), real_address(e, planned->table[1])},
        real_address(e, planned->result)};
    return action->device->backend->perform(action->device, &task, &e->call, NULL);
}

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

/* Launches return at once, but streaming holds a thread: each device then needs its own. */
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
    case GS_ACTION_PERFORM: return perform(e, a);
    default: return run_tasks(e);
    }
}

static gs_slab *slab_of(const gs_action *a) {
    return a && a->kind == GS_ACTION_ALLOCATE ? a->temporary->slab : NULL;
}

static gs_status proceed(executor *e) {
    for (; e->action != e->stop; e->action = e->action->next) {
        const gs_action *a = e->action;
        e->is_committed |= e->pass->overwrites_inputs && a->task &&
                           (e->pass->kind == GS_PASS_COPY || !a->is_data_movement);
        GS_TRY(carry_out(e, a));
        e->is_committed |= e->pass->overwrites_inputs && a->kind == GS_ACTION_PERFORM;
    }
    return GS_OK;
}

/* After a failure it only lets go of them. */
static gs_status close_slabs(gs_temporary *list, gs_monitor *monitor, gs_status status) {
    for (; list; list = list->next_live) {
        list->slab->writes &= status == GS_OK;
        const gs_status closed = list->slab->store->close(list->slab, monitor);
        status = status == GS_OK ? closed : status;
    }
    return status;
}

/* Opens the slabs of consecutive actions. One that is read in order to be written back must not be
 * opened `early`, as an earlier one may overlap it. */
static gs_status open_slabs(const gs_action *a, gs_monitor *monitor, bool early) {
    for (gs_slab *slab; (slab = slab_of(a)); a = a->next)
        if (!slab->handle && !(early && slab->reads && slab->writes))
            GS_TRY(slab->store->open(slab, monitor));
    return GS_OK;
}

/* Stores may be used only on the caller's thread. So that closes the last slabs and opens the next,
 * and a helper works on the present ones. */
static gs_status overlap(void *context, gs_team *team, int member) {
    executor *e = context;
    gs_status status = GS_OK;
    if (!member && (status = close_slabs(e->closing, e->call.monitor, GS_OK)) == GS_OK)
        status = open_slabs(e->stop, e->call.monitor, true);
    for (int64_t claimed; status == GS_OK && gs_team_claim(team, &claimed);)
        status = claimed ? GS_OK : proceed(e);
    return status;
}

static gs_status close_released(executor *e, gs_status status) {
    gs_temporary *list = e->released;
    e->released = NULL;
    return close_slabs(list, e->call.monitor, status);
}

static gs_status run_pass(executor *e) {
    e->stop = e->action = e->pass->first;
    for (;;) {
        while (e->stop && !slab_of(e->stop))
            e->stop = e->stop->next;
        e->closing = e->released;
        e->released = NULL;
        GS_TRY(e->closing || (e->stop && e->stop != e->action)
                   ? gs_pool_run(overlap, e, 2, 2, e->call.monitor)
                   : proceed(e));
        if (!e->stop)
            return close_released(e, GS_OK);
        bool are_open = true;
        for (; slab_of(e->stop); e->stop = e->stop->next)
            are_open &= slab_of(e->stop)->handle != NULL;
        GS_TRY(are_open ? GS_OK : close_released(e, GS_OK));
        GS_TRY(open_slabs(e->action, e->call.monitor, false));
    }
}

/* Lets go of all that a plan still holds, which after a failure includes slabs opened ahead. */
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

gs_status gs_execute(const gs_request *request, const gs_call *call) {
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
        max_optional_bytes = gs_min(max_optional_bytes, e.optional_bytes) / 2;
    }
}
