/* The seam between the runtime and a kind of device. */
#pragma once

#include "core/monitor.h"
#include "core/task.h"

typedef struct gs_backend gs_backend;

typedef struct {
    const gs_backend *backend;
    int index; /* of a GPU; -1 for the CPU, whose memory is the host's */
    int64_t max_block, max_grid;
    _Atomic int64_t capacity; /* bytes: the memory limit if one is set, else all there is */
} gs_device;

GS_INLINE bool gs_is_gpu(const gs_device *device) { return device->index >= 0; }

typedef struct {
    int device, block[3], grid[3], shared_bytes;
    double occupancy;
    char reason[400];
} gs_launch;

typedef struct {
    int inputs, steps, stores, folds;
    bool reads_arguments; /* false for arithmetic on results that are already reduced */
    int64_t bytes_read, bytes_written, temporary_bytes;
} gs_pass_summary;

/* Receives the plan of a call, which then allocates, moves and runs nothing. */
typedef struct gs_report {
    void (*launch)(struct gs_report *report, const gs_launch *launch);
    void (*pass)(struct gs_report *report, const gs_pass_summary *pass);
    int64_t pieces, bytes_uploaded, bytes_downloaded; /* running totals */
} gs_report;

/* The settings of one call. */
typedef struct {
    gs_monitor *monitor;
    gs_report *report;   /* NULL unless the call is only being explained */
    int64_t block, grid; /* 0 to choose */
    int threads;
    bool counts_progress; /* false for work on the side, such as moving an operand */
} gs_call;

GS_INLINE void gs_call_advance(const gs_call *call, int64_t elements) {
    if (call->counts_progress)
        atomic_fetch_add_explicit(&call->monitor->pass_elements_done, elements,
                                  memory_order_relaxed);
}

/* The same call, for work on the side. */
GS_INLINE gs_call gs_call_aside(const gs_call *call) {
    return (gs_call){call->monitor, call->report, 0, 0, call->threads, false};
}

/* A GPU has one queue of its own and up to GS_MAX_LANES lanes. A lane is a further queue with two
 * pinned buffers, through which one thread streams host data: it fills one while the other is in
 * flight. That bounds pinned memory at GS_MAX_LANES * 2 * GS_LANE_BUFFER_BYTES for each GPU. */
enum { GS_MAX_LANES = 14, GS_LANE_BUFFER_BYTES = 2 << 20 };

typedef struct {
    char *buffer[2]; /* kernels can address them too */
    char *workspace; /* lent by the lane's user for the parts of a fold */
    int64_t workspace_bytes;
} gs_lane;

/* Work goes to `lane`, or to the device's own queue where that is NULL. It happens in order, but
 * perhaps after the function has returned. */
struct gs_backend {
    /* Memory is valid for work queued on the device's own queue between these two calls. */
    gs_status (*allocate)(gs_device *device, int64_t bytes, char **data);
    void (*release)(gs_device *device, char *data, int64_t bytes);

    /* The task is simplified, and all of its operands are in the device's memory. */
    gs_status (*run)(gs_device *device, gs_lane *lane, const gs_task *task, const gs_call *call);

    /* Merges `count` consecutive parts of `task`, and emits them as the task would have. */
    gs_status (*merge)(gs_device *device, gs_lane *lane, const gs_task *task, const char *parts,
                       int64_t count, const gs_call *call);

    /* Waits for what is on the device's own queue. */
    gs_status (*synchronize)(gs_device *device, gs_monitor *monitor);

    /* The rest is for GPUs only. If all lanes are taken, `*lane` is NULL. */
    gs_status (*lane_acquire)(gs_device *device, gs_lane **lane);
    void (*lane_release)(gs_lane *lane); /* waits for whatever a failure left in flight */
    gs_status (*lane_copy)(gs_lane *lane, char *to, const char *from, int64_t bytes);
    gs_status (*lane_mark)(gs_lane *lane, int buffer); /* the buffer is free after this point */
    gs_status (*lane_await)(gs_lane *lane, int buffer);

    /* Ordered with the own queues of both devices. */
    gs_status (*peer_copy)(gs_device *to_device, char *to, gs_device *from_device, const char *from,
                           int64_t bytes, gs_monitor *monitor);
};

/* Device memory for a call. One that is only being explained gets an address with nothing behind
 * it. */
GS_MUST_USE gs_status gs_call_allocate(const gs_call *call, gs_device *device, int64_t bytes,
                                       char **data);
void gs_call_release(const gs_call *call, gs_device *device, char *data, int64_t bytes);

/* Waits until the device has a free lane. */
GS_MUST_USE gs_status gs_lane_wait_for(gs_device *device, gs_monitor *monitor, gs_lane **lane);

/* Refuses a block or grid that the device would. */
GS_MUST_USE gs_status gs_device_check_launch(const gs_device *device, const char *what,
                                             int64_t value, int64_t limit);
