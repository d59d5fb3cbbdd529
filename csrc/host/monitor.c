/* Polls a call's monitor at intervals, and counts the call's progress. */
#include "host/monitor.h"

#include <time.h>

int64_t gs_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void gs_monitor_init(gs_monitor *monitor, bool (*poll)(gs_monitor *)) {
    *monitor = (gs_monitor){.poll = poll, .owner = pthread_self(), .pass_elements = 1};
}

gs_status gs_monitor_check(gs_monitor *monitor) {
    if (gs_is_exiting())
        monitor->stopped = true;
    if (monitor->poll && pthread_equal(monitor->owner, pthread_self()) && !monitor->stopped) {
        const int64_t now = gs_now_ns();
        if (now >= monitor->next_poll_ns) {
            if (monitor->next_poll_ns && !monitor->poll(monitor))
                monitor->stopped = true;
            monitor->next_poll_ns = now + GS_POLL_NS;
        }
    }
    return monitor->stopped ? GS_INTERRUPTED : GS_OK;
}

void gs_monitor_begin_pass(gs_monitor *monitor, int64_t bytes, int64_t elements) {
    monitor->bytes_before_pass += monitor->pass_bytes;
    monitor->pass_bytes = bytes;
    monitor->pass_elements = gs_max(elements, 1);
    atomic_store_explicit(&monitor->pass_elements_done, 0, memory_order_relaxed);
}

int64_t gs_monitor_bytes_done(gs_monitor *monitor) {
    const double share = (double)monitor->pass_elements_done / (double)monitor->pass_elements;
    return monitor->bytes_before_pass + (int64_t)(share * (double)monitor->pass_bytes);
}
