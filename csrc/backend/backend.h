/* The interface between the engine and a kind of device. The CPU and CUDA back ends implement
 * it. */
#pragma once

#include "core/task.h"
#include "host/arena.h"
#include "host/monitor.h"

typedef struct gs_backend gs_backend;

typedef struct {
    const gs_backend *backend;
    int index; /* The number of a GPU, or -1 for the CPU, whose memory is the host's. */
    int64_t max_block, max_grid;
    /* The memory limit in bytes if one is set, and otherwise all the device's memory. */
    _Atomic int64_t capacity;
} gs_device;

GS_INLINE bool gs_is_gpu(const gs_device *device) { return device->index >= 0; }

/* Says when a GPU's programs are compiled. Until a program is compiled, it is interpreted. */
typedef enum { GS_COMPILE_NEVER, GS_COMPILE_IN_BACKGROUND, GS_COMPILE_AND_WAIT } gs_compilation;

/* The settings of one call. */
typedef struct {
    gs_monitor *monitor;
    /* The launch sizes that the user asked for, or 0 to let the back end choose. */
    int64_t block, grid;
    int threads;
    bool counts_progress;
    gs_compilation compilation;
} gs_call;

/* Returns the settings for the call's data movement, such as fetching an operand. Data movement
 * ignores the user's launch sizes, and does not count as progress. */
GS_INLINE gs_call gs_call_for_data_movement(const gs_call *call) {
    return (gs_call){.monitor = call->monitor, .threads = call->threads};
}

/* Records that so many more elements of the current pass are done. */
GS_INLINE void gs_call_advance(const gs_call *call, int64_t elements) {
    if (call->counts_progress)
        atomic_fetch_add_explicit(&call->monitor->pass_elements_done, elements,
                                  memory_order_relaxed);
}

/* A GPU has one main CUDA stream and up to GS_MAX_CHANNELS channels. A channel is a further
 * stream with two pinned buffers, through which one thread sends host data. The thread fills one
 * buffer while the other is in flight. Each GPU therefore needs at most GS_MAX_CHANNELS * 2 *
 * GS_CHANNEL_BUFFER_BYTES of pinned memory. */
enum { GS_MAX_GPUS = 64, GS_MAX_CHANNELS = 14, GS_CHANNEL_BUFFER_BYTES = 2 << 20 };

typedef struct {
    char *buffer[2]; /* Kernels can address these buffers too. */
    char *workspace; /* Room for the partials of a reducer. The channel's user provides it. */
    int64_t workspace_bytes;
} gs_channel;

/* A 2-D copy of `count` rows of `bytes` each. A pitch is the distance from one row to the next. */
typedef struct {
    char *to, *from;
    int64_t bytes, count, to_pitch, from_pitch;
} gs_rows;

enum { GS_MAX_READ_BYTES = 32 << 10, GS_MAX_WRITE_BYTES = 2 << 10 };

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

/* Appends a copy of the launch, unless the list already has an equal one. */
GS_MUST_USE gs_status gs_launch_list_add(gs_launch_list *list, const gs_launch *launch);

/* A work item is a task given to one device. The task is simplified, and has all of its operands
 * in the device's memory. If `partials` is NULL, the device runs the task. Otherwise the device
 * merges `count` consecutive partials of the task, and emits them as the task would have. */
typedef struct {
    gs_device *device;
    gs_channel *channel; /* NULL means the main stream. */
    const gs_task *task;
    const gs_call *call;
    const char *partials;
    int64_t count;
} gs_work_item;

struct gs_backend {
    /* Memory is valid for work that is queued on the main stream between these two calls. */
    gs_status (*allocate)(gs_device *device, int64_t bytes, char **data);
    void (*release)(gs_device *device, char *data, int64_t bytes);

    /* Work items are carried out in turn, but may finish after this function has returned. */
    gs_status (*run)(const gs_work_item *item);
    /* Lists the launches that running the work item would make, and touches none of its memory. */
    gs_status (*describe)(const gs_work_item *item, gs_launch_list *launches);
    /* Runs a library op if `launches` is NULL, and otherwise only lists its launches. */
    gs_status (*perform)(gs_device *device, const gs_library_op_task *task, const gs_call *call,
                         gs_launch_list *launches);
    /* Waits for the main stream. */
    gs_status (*synchronize)(gs_device *device, gs_monitor *monitor);

    /* The remaining functions are for GPUs only. This one sets `*channel` to NULL if all are
     * taken. */
    gs_status (*channel_acquire)(gs_device *device, gs_channel **channel);
    /* Gives a channel back, after waiting for any work that a failure left in flight. */
    void (*channel_release)(gs_channel *channel);
    gs_status (*channel_copy)(gs_channel *channel, gs_rows rows);
    /* channel_mark notes that the buffer is free once the work queued so far is done, and
     * channel_await waits for that point. */
    gs_status (*channel_mark)(gs_channel *channel, int buffer);
    gs_status (*channel_await)(gs_channel *channel, int buffer);

    /* Returns whether the host memory is page-locked, so that a channel can copy it directly. */
    bool (*is_locked)(gs_device *device, const char *data, int64_t bytes);

    /* Brings a few bytes to the host, after the main stream's work. If another read is in
     * progress, it does nothing and leaves `*is_done` false. */
    gs_status (*read)(gs_device *device, char *to, const char *from, int64_t bytes,
                      gs_monitor *monitor, bool *is_done);

    /* Queues a copy of a few bytes from the host, which may be overwritten as soon as it returns.
     */
    gs_status (*write)(gs_device *device, char *to, const char *from, int64_t bytes);

    /* Waits for every stream on the device, including the streams of other libraries. */
    void (*quiesce)(gs_device *device);

    /* Copies between two GPUs, in turn with the work on the main streams of both. */
    gs_status (*peer_copy)(gs_device *to_device, char *to, gs_device *from_device, const char *from,
                           int64_t bytes, gs_monitor *monitor);
};

GS_INLINE GS_MUST_USE gs_status gs_work_item_run(const gs_work_item *item) {
    return item->device->backend->run(item);
}

/* Starts a work item for a back end that cuts the task's reduced axes into `splits` parts, to
 * have more jobs. This calls `start` with a task that emits one partial for each split, and then
 * merges the partials. With one split, `start` gets the item's own task. */
GS_MUST_USE gs_status gs_work_item_run_split(const gs_work_item *item, int64_t splits,
                                             gs_status (*start)(void *context, const gs_task *task),
                                             void *context);

/* Waits until the device has a free channel. */
GS_MUST_USE gs_status gs_channel_wait_for(gs_device *device, gs_monitor *monitor,
                                          gs_channel **channel);

/* Fails if `value`, a block or grid size, is outside what the device accepts. */
GS_MUST_USE gs_status gs_device_check_launch(const gs_device *device, const char *what,
                                             int64_t value, int64_t limit);
