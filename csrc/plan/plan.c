/* Appends passes, actions and temporaries to a plan. */
#include "plan/plan.h"

enum { ADDRESS_ALIGNMENT = 512 }; /* Planned addresses are aligned as real allocations are. */

void gs_plan_init(gs_plan *plan, gs_arena *arena, gs_device *host, int64_t max_optional_bytes) {
    *plan = (gs_plan){arena, host, max_optional_bytes, .next_address = GS_FIRST_PLANNED_ADDRESS};
}

gs_status gs_plan_begin_pass(gs_plan *plan, gs_pass_kind kind) {
    gs_pass *pass = gs_arena_copy(plan->arena, &(gs_pass){.kind = kind}, sizeof *pass);
    if (!pass)
        return GS_NO_HOST_MEMORY;
    if (plan->last)
        plan->last->next = pass;
    else
        plan->first = pass;
    plan->last = pass;
    plan->end = &pass->first;
    return GS_OK;
}

/* Points the action at a copy of its task in the plan's arena. Returns false if there is no
 * memory. */
static bool keep_task(gs_plan *plan, gs_action *action) {
    const gs_task *task = action->task;
    if (!task)
        return true;
    action->task = gs_arena_copy(plan->arena, task, gs_task_size(task));
    return action->task != NULL;
}

gs_status gs_plan_add(gs_plan *plan, gs_action action) {
    if (!keep_task(plan, &action))
        return GS_NO_HOST_MEMORY;
    *plan->end = gs_arena_copy(plan->arena, &action, sizeof action);
    if (!*plan->end)
        return GS_NO_HOST_MEMORY;
    plan->end = &(*plan->end)->next;
    return GS_OK;
}

gs_status gs_plan_allocate(gs_plan *plan, gs_temporary **group, gs_device *device, int64_t bytes) {
    const gs_temporary draft = {device, (char *)plan->next_address, bytes, .sibling = *group};
    plan->next_address += gs_round_up(bytes, ADDRESS_ALIGNMENT);
    if (plan->next_address > INT64_MAX)
        return GS_FAIL(GS_BAD_VALUE, "the temporaries of this call are too big");
    *group = gs_arena_copy(plan->arena, &draft, sizeof draft);
    if (!*group)
        return GS_NO_HOST_MEMORY;
    return gs_plan_add(plan, (gs_action){GS_ACTION_ALLOCATE, device, .temporary = *group});
}

gs_status gs_plan_release(gs_plan *plan, gs_temporary *group) {
    return group ? gs_plan_add(plan, (gs_action){GS_ACTION_RELEASE, .temporary = group}) : GS_OK;
}

gs_status gs_plan_partials(gs_plan *plan, gs_temporary **group, gs_device *device,
                           const gs_task *task, int64_t count, gs_action *merge) {
    GS_TRY(gs_plan_allocate(plan, group, device, count * gs_task_partial_bytes(task)));
    *merge = (gs_action){GS_ACTION_RUN, device, .task = task, .merge = {(*group)->planned, count}};
    return keep_task(plan, merge) ? GS_OK : GS_NO_HOST_MEMORY;
}
