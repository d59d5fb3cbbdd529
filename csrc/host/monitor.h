/* A monitor lets the caller follow the progress of a long call, and stop it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/status.h"
#include "host/process.h"

#define GS_POLL_NS 50000000

typedef struct gs_monitor {
    /* This is called every GS_POLL_NS, on the owner's thread only. It returns false to stop the
     * call. */
    bool (*poll)(struct gs_monitor *monitor);
    pthread_t owner;
    int64_t next_poll_ns;
    atomic_bool stopped;

    /* Progress is counted in bytes of host data. A pass's bytes are spread evenly over its
     * elements. */
    int64_t bytes_total, bytes_before_pass, pass_bytes, pass_elements;
    _Atomic int64_t pass_elements_done;
} gs_monitor;

int64_t gs_now_ns(void);

void gs_monitor_init(gs_monitor *monitor, bool (*poll)(gs_monitor *));

/* Returns GS_INTERRUPTED if the call is to stop. Any thread may call this, and each should do so
 * between two units of work. */
GS_MUST_USE gs_status gs_monitor_check(gs_monitor *monitor);

void gs_monitor_begin_pass(gs_monitor *monitor, int64_t bytes, int64_t elements);
int64_t gs_monitor_bytes_done(gs_monitor *monitor);
