#include "core/backend.h"

#include <unistd.h>

gs_status gs_call_allocate(const gs_call *call, gs_device *device, int64_t bytes, char **data) {
    if (!call->report)
        return device->backend->allocate(device, bytes, data);
    *data = (char *)((uintptr_t)1 << 62);
    return GS_OK;
}

void gs_call_release(const gs_call *call, gs_device *device, char *data, int64_t bytes) {
    if (!call->report)
        device->backend->release(device, data, bytes);
}

gs_status gs_lane_wait_for(gs_device *device, gs_monitor *monitor, gs_lane **lane) {
    for (;;) {
        GS_TRY(device->backend->lane_acquire(device, lane));
        if (*lane)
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
    gs_error *error = gs_last_error();
    error->code = 9; /* what CUDA itself would say; the CPU imitates it */
    error->name = "cudaErrorInvalidConfiguration";
    error->device = device->index;
    return GS_BAD_LAUNCH;
}
