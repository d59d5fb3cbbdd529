#include "backend/backend.h"

#include <unistd.h>

gs_status gs_launch_list_add(gs_launch_list *list, const gs_launch *launch) {
    gs_launch **link = &list->first;
    for (; *link; link = &(*link)->next)
        if (!memcmp((const char *)*link, (const char *)launch, offsetof(gs_launch, next)))
            return GS_OK;
    return (*link = gs_arena_copy(list->arena, launch, sizeof *launch)) ? GS_OK : GS_NO_HOST_MEMORY;
}

gs_status gs_work_item_run_split(const gs_work_item *item, int64_t splits,
                                 gs_status (*start)(void *, const gs_task *), void *context) {
    if (splits == 1)
        return start(context, item->task);
    gs_device *device = item->device;
    const int64_t bytes = splits * gs_task_partial_bytes(item->task);
    char *partials = item->channel ? item->channel->workspace : NULL;
    if (!item->channel)
        GS_TRY(device->backend->allocate(device, bytes, &partials));
    gs_task task;
    gs_task_assign(&task, item->task);
    gs_task_emit_partial(&task, partials, GS_EMIT_STATE);
    gs_status status = start(context, &task);
    if (status == GS_OK)
        status = gs_work_item_run(
            &(gs_work_item){device, item->channel, item->task, item->call, partials, splits});
    if (!item->channel)
        device->backend->release(device, partials, bytes);
    return status;
}

gs_status gs_channel_wait_for(gs_device *device, gs_monitor *monitor, gs_channel **channel) {
    for (;;) {
        GS_TRY(device->backend->channel_acquire(device, channel));
        if (*channel)
            return GS_OK;
        GS_TRY(gs_monitor_check(monitor));
        usleep(100);
    }
}

gs_status gs_device_check_launch(const gs_device *device, const char *what, int64_t value,
                                 int64_t limit) {
    if (value >= 1 && value <= limit)
        return GS_OK;
    gs_set_message("%s=%lld is refused: it must be from 1 to the device's limit of %lld. Leave it "
                   "out to have one chosen",
                   what, (long long)value, (long long)limit);
    /* What CUDA itself would say; the CPU imitates it. */
    return gs_with_details(GS_BAD_LAUNCH, 9, "cudaErrorInvalidConfiguration", device->index);
}
