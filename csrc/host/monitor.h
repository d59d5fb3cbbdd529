/* Lets the caller watch and stop a long call. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/status.h"
#include "host/process.h"

#define GS_POLL_NS 50000000

typedef struct gs_monitor {
    /* Called on the owner's thread only, every GS_POLL_NS. Returns false to stop the call. */
    bool (*poll)(struct gs_monitor *monitor);
    pthread_t owner;
    int64_t next_poll_ns;
    atomic_bool stopped;

    /* Progress, in bytes of host data. A pass's share is spread evenly over its elements. */
    int64_t bytes_total, bytes_before_pass, pass_bytes, pass_elements;
    _Atomic int64_t pass_elements_done;
} gs_monitor;

int64_t gs_now_ns(void);

void gs_monitor_init(gs_monitor *monitor, bool (*poll)(gs_monitor *));

/* Any thread may call this, and should between two units of work. */
GS_MUST_USE gs_status gs_monitor_check(gs_monitor *monitor);

void gs_monitor_begin_pass(gs_monitor *monitor, int64_t bytes, int64_t elements);
int64_t gs_monitor_bytes_done(gs_monitor *monitor);
