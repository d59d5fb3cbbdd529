/* The seam between the engine and a kind of device. */
#pragma once

#include "core/task.h"
#include "host/arena.h"
#include "host/monitor.h"

typedef struct gs_backend gs_backend;

typedef struct {
    const gs_backend *backend;
    int index; /* of a GPU; -1 for the CPU, whose memory is the host's */
    int64_t max_block, max_grid;
    _Atomic int64_t capacity; /* bytes: the memory limit if one is set, else all there is */
} gs_device;

GS_INLINE bool gs_is_gpu(const gs_device *device) { return device->index >= 0; }

/* When a GPU's programs are compiled; until then they are interpreted. */
typedef enum { GS_COMPILE_NEVER, GS_COMPILE_IN_BACKGROUND, GS_COMPILE_AND_WAIT } gs_compilation;

/* The settings of one call. */
typedef struct {
    gs_monitor *monitor;
    int64_t block, grid; /* 0 to choose */
    int threads;
    bool counts_progress;
    gs_compilation compilation;
} gs_call;

/* The same call for data movement, such as moving an operand: those choose their own launches. */
GS_INLINE gs_call gs_call_for_data_movement(const gs_call *call) {
    return (gs_call){.monitor = call->monitor, .threads = call->threads};
}

GS_INLINE void gs_call_advance(const gs_call *call, int64_t elements) {
    if (call->counts_progress)
        atomic_fetch_add_explicit(&call->monitor->pass_elements_done, elements,
                                  memory_order_relaxed);
}

/* A GPU has one main stream and up to GS_MAX_CHANNELS channels. A channel is a further stream with
 * two pinned buffers, through which one thread sends host data: it fills one while the other is in
 * flight. That bounds pinned memory at GS_MAX_CHANNELS * 2 * GS_CHANNEL_BUFFER_BYTES a GPU. */
enum { GS_MAX_GPUS = 64, GS_MAX_CHANNELS = 14, GS_CHANNEL_BUFFER_BYTES = 2 << 20 };

typedef struct {
    char *buffer[2]; /* kernels can address them too */
    char *workspace; /* for the partials of a reducer; the channel's user provides it */
    int64_t workspace_bytes;
} gs_channel;

/* Rows of so many bytes, that lie a pitch apart on each side. */
typedef struct {
    char *to, *from;
    int64_t bytes, count, to_pitch, from_pitch;
} gs_rows;

enum { GS_MAX_READ_BYTES = 32 << 10 };

/* A kernel launch, as gs.explain shows it. */
typedef struct gs_launch {
    int64_t device, block_x, block_y, grid, shared_bytes;
    double occupancy;
    bool is_compiled;
    char reason[599];
    struct gs_launch *next;
} gs_launch;

typedef struct {
    gs_arena *arena;
    gs_launch *first;
} gs_launch_list;

/* Appends a copy, unless the list has its like. */
GS_MUST_USE gs_status gs_launch_list_add(gs_launch_list *list, const gs_launch *launch);

/* Work for one device. Without `partials`, it is to run the task, which is simplified and has all
 * of its operands in the device's memory. With them, it is to merge `count` consecutive partials of
 * the task, and emit them as the task would have. */
typedef struct {
    gs_device *device;
    gs_channel *channel; /* NULL for the main stream */
    const gs_task *task;
    const gs_call *call;
    const char *partials;
    int64_t count;
} gs_work_item;

struct gs_backend {
    /* Memory is valid for work that is queued on the main stream between these two calls. */
    gs_status (*allocate)(gs_device *device, int64_t bytes, char **data);
    void (*release)(gs_device *device, char *data, int64_t bytes);

    /* Work items are carried out in turn, but perhaps after this has returned. */
    gs_status (*run)(const gs_work_item *item);
    /* Lists the launches that running the work item would make, and touches none of its memory. */
    gs_status (*describe)(const gs_work_item *item, gs_launch_list *launches);
    /* The same two for a library op: it is run if `launches` is NULL. */
    gs_status (*perform)(gs_device *device, const gs_library_op_task *task, const gs_call *call,
                         gs_launch_list *launches);
    /* Waits for the main stream. */
    gs_status (*synchronize)(gs_device *device, gs_monitor *monitor);

    /* The rest is for GPUs only. If all channels are taken, `*channel` is NULL. */
    gs_status (*channel_acquire)(gs_device *device, gs_channel **channel);
    void (*channel_release)(gs_channel *channel); /* waits for whatever a failure left in flight */
    gs_status (*channel_copy)(gs_channel *channel, gs_rows rows);
    gs_status (*channel_mark)(gs_channel *channel, int buffer); /* it is free after this point */
    gs_status (*channel_await)(gs_channel *channel, int buffer);

    /* Whether that host memory is page-locked, so that a channel can copy it as it is. */
    bool (*is_locked)(gs_device *device, const char *data, int64_t bytes);

    /* Brings a few bytes to the host, after the main stream's work, unless another read is on. */
    gs_status (*read)(gs_device *device, char *to, const char *from, int64_t bytes,
                      gs_monitor *monitor, bool *is_done);

    /* Waits for every stream on the device, those of other libraries too. */
    void (*quiesce)(gs_device *device);

    /* Ordered with the main streams of both devices. */
    gs_status (*peer_copy)(gs_device *to_device, char *to, gs_device *from_device, const char *from,
                           int64_t bytes, gs_monitor *monitor);
};

GS_INLINE GS_MUST_USE gs_status gs_work_item_run(const gs_work_item *item) {
    return item->device->backend->run(item);
}

/* For a back end that cuts the reduced axes of a work item's task into `splits`, to have more jobs:
 * calls `start` with the task, which then emits a partial for each split, and merges those. */
GS_MUST_USE gs_status gs_work_item_run_split(const gs_work_item *item, int64_t splits,
                                             gs_status (*start)(void *context, const gs_task *task),
                                             void *context);

/* Waits until the device has a free channel. */
GS_MUST_USE gs_status gs_channel_wait_for(gs_device *device, gs_monitor *monitor,
                                          gs_channel **channel);

/* Refuses a block or grid that the device would. */
GS_MUST_USE gs_status gs_device_check_launch(const gs_device *device, const char *what,
                                             int64_t value, int64_t limit);
