/* What the files of the CUDA back end share. */
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/cuda.h"

enum {
    GS_SMALLEST_BLOCK_BYTES = 512,
    GS_SIZE_CLASSES = 12, /* The classes are the powers of two from the smallest block to 1 MiB. */
    GS_BLOCKS_PER_CLASS = 16,
};

typedef struct gs_gpu gs_gpu;

typedef struct {
    gs_channel channel;
    gs_gpu *gpu;
    _Atomic cudaStream_t stream; /* The stream is made at first use, and never destroyed. */
    cudaEvent_t mark[2];
    void *steps; /* A buffer on the device for a long program's steps (strips.c). */
    atomic_bool is_taken;
    bool may_be_busy; /* Work was queued after the last mark that was awaited. */
    int latest_mark;  /* The buffer whose mark is last in the stream, or -1. */
} gs_gpu_channel;

typedef struct gs_stranded_block {
    char *data;
    struct gs_stranded_block *next;
} gs_stranded_block;

struct gs_gpu {
    gs_device
        device; /* It comes first, so that a gs_device pointer converts to a gs_gpu pointer. */
    gs_gpu_properties properties;
    pthread_mutex_t lock;

    /* The members from here on are made at first use. */
    atomic_bool is_open;
    void *context;
    /* The loaded kernels call await_earlier_kernels, so each may start before the previous one
     * ends. */
    bool starts_early;
    cudaStream_t stream; /* The main stream. */
    cudaMemPool_t pool;  /* NULL if the device does not support pools. */
    cudaEvent_t timer[2];
    void *steps; /* The main stream's buffer for a long program's steps. */
    void *blas;  /* The handle of cuBLAS. */

    void *mailbox; /* Pinned host memory through which gs_gpu_read brings small results. */
    atomic_bool is_mailbox_taken;

    _Atomic int64_t used_bytes; /* It rises only under the lock. */

    _Atomic int64_t plan_bytes; /* What cuFFT's plans hold, which is not part of used_bytes. */

    /* The lock protects the free lists, the stranded blocks and the plans. */
    struct {
        int count;
        char *block[GS_BLOCKS_PER_CLASS];
    } spare[GS_SIZE_CLASSES];
    gs_stranded_block *stranded; /* Releasing these blocks failed, and will be tried again. */
    struct gs_fourier_plan *plans;

    gs_gpu_channel channels[GS_MAX_CHANNELS];
};

GS_INLINE gs_gpu *gs_gpu_of(gs_device *device) { return (gs_gpu *)device; }

GS_INLINE bool gs_gpu_is_over_limit(const gs_gpu *gpu) {
    return gpu->used_bytes + gpu->plan_bytes > gpu->device.capacity;
}

/* The one place where a CUDA error becomes a status. `gpu` may be NULL. */
GS_MUST_USE gs_status gs_cuda_fail(const gs_gpu *gpu, cudaError_t error, const char *call);

GS_INLINE GS_MUST_USE gs_status gs_cuda_check(const gs_gpu *gpu, cudaError_t error,
                                              const char *call) {
    return error == cudaSuccess ? GS_OK : gs_cuda_fail(gpu, error, call);
}
#define GS_CUDA(gpu, function, ...) gs_cuda_check(gpu, function(__VA_ARGS__), #function)

/* Checks a call during clean-up, where a failure cannot be reported. A sticky error is still
 * remembered. */
bool gs_cuda_succeeded(cudaError_t error);

/* Fails if CUDA is lost to this process: after a sticky error, or a fork. */
GS_MUST_USE gs_status gs_cuda_check_usable(const gs_gpu *gpu);
bool gs_cuda_is_lost(void);
void gs_cuda_watch_for_fork(void);

/* The driver's functions for which the runtime has no counterpart. Their error codes agree with the
 * runtime's. */
extern struct gs_driver {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
    int (*pointer_attributes)(unsigned count, int *attributes, void **values, uint64_t address);
} gs_driver;
GS_MUST_USE gs_status gs_cuda_find_driver_functions(void);

/* Entering makes the GPU current for this thread, and leaving restores the previous context.
 * gs_gpu_leave returns the status that it is given. */
GS_MUST_USE gs_status gs_gpu_enter(gs_gpu *gpu, void **previous);
gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, gs_status status);

/* Evaluates `expression` with the GPU current, and returns its status from the calling function. */
#define GS_RETURN_ON_GPU(gpu, expression)                \
    do {                                                 \
        void *previous_;                                 \
        GS_TRY(gs_gpu_enter(gpu, &previous_));           \
        return gs_gpu_leave(gpu, previous_, expression); \
    } while (0)

/* The rest of this file is the entries of gs_backend and their helpers. A function that takes a
 * gs_gpu needs that GPU to be current. */
gs_status gs_gpu_allocate(gs_device *device, int64_t bytes, char **data);
void gs_gpu_release(gs_device *device, char *data, int64_t bytes);
gs_status gs_gpu_limit_pool(gs_gpu *gpu);
gs_status gs_gpu_trim(gs_gpu *gpu);

gs_status gs_gpu_perform(gs_device *device, const gs_library_op_task *task, const gs_call *call,
                         gs_launch_list *launches);

void gs_gpu_quiesce(gs_device *device);
gs_status gs_gpu_synchronize(gs_device *device, gs_monitor *monitor);

/* Makes the later work of stream `second` wait for the work that stream `first` has queued so
 * far. */
gs_status gs_gpu_chain(gs_gpu *first_gpu, cudaStream_t first, gs_gpu *second_gpu,
                       cudaStream_t second);

gs_status gs_gpu_channel_acquire(gs_device *device, gs_channel **channel);
void gs_gpu_channel_release(gs_channel *channel);
gs_status gs_gpu_channel_copy(gs_channel *channel, gs_rows rows);
gs_status gs_gpu_channel_mark(gs_channel *channel, int buffer);
gs_status gs_gpu_channel_await(gs_channel *channel, int buffer);
gs_status gs_gpu_free_idle_channels(gs_gpu *gpu);

bool gs_gpu_is_locked(gs_device *device, const char *data, int64_t bytes);
gs_status gs_gpu_read(gs_device *device, char *to, const char *from, int64_t bytes,
                      gs_monitor *monitor, bool *is_done);
gs_status gs_gpu_write(gs_device *device, char *to, const char *from, int64_t bytes);
gs_status gs_gpu_free_idle_mailbox(gs_gpu *gpu);

/* Returns the stream on which to queue more work: the channel's, or the main stream if `channel` is
 * NULL. */
cudaStream_t gs_gpu_stream(gs_gpu *gpu, gs_channel *channel);

gs_status gs_gpu_peer_copy(gs_device *to_device, char *to, gs_device *from_device, const char *from,
                           int64_t bytes, gs_monitor *monitor);
