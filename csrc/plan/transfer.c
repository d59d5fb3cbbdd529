/* Plans strided copies between any two memories. */
#include "plan/planner.h"

/* Plans a copy that one device can do alone: within its memory, or between its memory and the
 * host's. */
static gs_status copy_locally(gs_plan *plan, gs_device *to, gs_device *from, const gs_copy *copy) {
    gs_task task;
    gs_task_init_copy(&task, copy);
    const uint32_t host_side = gs_is_gpu(from) ? 2 : 1; /* The bit of the operand on the host. */
    task.swapped = copy->swap ? host_side : 0;
    gs_action action = {GS_ACTION_RUN, to, .task = &task};
    if (to != from)
        GS_TRY(gs_plan_pipeline(plan, gs_is_gpu(to) ? to : from, &task, host_side, &action));
    action.is_data_movement = true;
    return gs_plan_add(plan, action);
}

static bool has_strides(const gs_copy *copy, const gs_strided *side, const gs_strided *wanted) {
    return !memcmp(side->stride, wanted->stride, copy->rank * sizeof(int64_t));
}

int64_t gs_bytes_to_write(const gs_copy *copy) {
    int64_t bytes = copy->item_bytes;
    for (int a = 0; a < copy->rank; a++) {
        if (copy->to.stride[a] != bytes || copy->from.stride[a] != bytes)
            return 0;
        bytes *= copy->extent[a];
    }
    return bytes <= GS_MAX_WRITE_BYTES && !copy->swap ? bytes : 0;
}

gs_status gs_plan_transfer(gs_plan *plan, gs_device *to, gs_device *from, const gs_copy *copy) {
    if (gs_is_gpu(to) && !gs_is_gpu(from) && gs_bytes_to_write(copy))
        return gs_plan_add(plan, (gs_action){GS_ACTION_WRITE, to,
                                             .send = {from, copy->to.data, copy->from.data,
                                                      gs_bytes_to_write(copy)}});
    if (to == from || !gs_is_gpu(to) || !gs_is_gpu(from))
        return copy_locally(plan, to, from, copy);

    /* Only dense blocks go from GPU to GPU, so a side that is not dense is packed on its own
     * device. */
    gs_copy pack = *copy, unpack = *copy;
    int64_t bytes = copy->item_bytes;
    for (int a = 0; a < copy->rank; a++) {
        pack.to.stride[a] = unpack.from.stride[a] = bytes;
        bytes *= copy->extent[a];
    }
    const bool unpacks = !has_strides(copy, &copy->to, &unpack.from);
    gs_action send = {GS_ACTION_SEND, to, .send = {from, copy->to.data, copy->from.data, bytes}};
    gs_temporary *blocks = NULL;
    if (unpacks) {
        GS_TRY(gs_plan_allocate(plan, &blocks, to, bytes));
        send.send.to = unpack.from.data = blocks->planned;
    }
    if (!has_strides(copy, &copy->from, &pack.to)) {
        GS_TRY(gs_plan_allocate(plan, &blocks, from, bytes));
        send.send.from = pack.to.data = blocks->planned;
        GS_TRY(copy_locally(plan, from, from, &pack));
    }
    GS_TRY(gs_plan_add(plan, send));
    if (unpacks)
        GS_TRY(copy_locally(plan, to, to, &unpack));
    return gs_plan_release(plan, blocks);
}
