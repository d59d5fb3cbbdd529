/* What the files of the CUDA back end share. */
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/cuda.h"

enum {
    GS_SMALLEST_BLOCK_BYTES = 512,
    GS_SIZE_CLASSES = 12, /* powers of two, from the smallest block to 1 MiB */
    GS_BLOCKS_PER_CLASS = 16,
};

typedef struct gs_gpu gs_gpu;

typedef struct {
    gs_channel channel;
    gs_gpu *gpu;
    _Atomic cudaStream_t stream; /* made at first use, and never destroyed */
    cudaEvent_t mark[2];
    void *steps; /* room for a long program: see strips.c */
    atomic_bool is_taken;
    bool may_be_busy; /* something was queued after the last mark that was awaited */
    int latest_mark;  /* the buffer whose mark ends the queue, or -1 */
} gs_gpu_channel;

typedef struct gs_stranded_block {
    char *data;
    struct gs_stranded_block *next;
} gs_stranded_block;

struct gs_gpu {
    gs_device device; /* first, so that the two pointers convert */
    gs_gpu_properties properties;
    pthread_mutex_t lock;

    /* Made at first use. */
    atomic_bool is_open;
    void *context;
    bool starts_early;   /* its code waits for earlier kernels by itself, so may start sooner */
    cudaStream_t stream; /* the main one */
    cudaMemPool_t pool;  /* NULL where the device has none */
    cudaEvent_t timer[2];
    void *steps; /* as a channel's */
    void *blas;  /* cuBLAS's handle */

    void *mailbox; /* pinned, for gs_gpu_read */
    atomic_bool is_mailbox_taken;

    _Atomic int64_t used_bytes; /* rises under the lock */

    /* Under the lock. */
    struct {
        int count;
        char *block[GS_BLOCKS_PER_CLASS];
    } spare[GS_SIZE_CLASSES];
    gs_stranded_block *stranded; /* whose release failed, to be tried again */

    gs_gpu_channel channels[GS_MAX_CHANNELS];
};

GS_INLINE gs_gpu *gs_gpu_of(gs_device *device) { return (gs_gpu *)device; }

/* The one place where a CUDA error becomes a status. `gpu` may be NULL. */
GS_MUST_USE gs_status gs_cuda_fail(const gs_gpu *gpu, cudaError_t error, const char *call);

GS_INLINE GS_MUST_USE gs_status gs_cuda_check(const gs_gpu *gpu, cudaError_t error,
                                              const char *call) {
    return error == cudaSuccess ? GS_OK : gs_cuda_fail(gpu, error, call);
}
#define GS_CUDA(gpu, function, ...) gs_cuda_check(gpu, function(__VA_ARGS__), #function)

/* For clean-up, which has no one to report to. A sticky error is still remembered. */
bool gs_cuda_succeeded(cudaError_t error);

/* Fails if CUDA is lost to this process: after a sticky error, or a fork. */
GS_MUST_USE gs_status gs_cuda_check_usable(const gs_gpu *gpu);
bool gs_cuda_is_lost(void);
void gs_cuda_watch_for_fork(void);

/* What the runtime has no counterpart of. The driver's error codes agree with the runtime's. */
extern struct gs_driver {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
    int (*pointer_attributes)(unsigned count, int *attributes, void **values, uint64_t address);
} gs_driver;
GS_MUST_USE gs_status gs_cuda_find_driver_functions(void);

/* Makes the GPU current for this thread, and then puts back what was. Leaving passes `status` on.
 */
GS_MUST_USE gs_status gs_gpu_enter(gs_gpu *gpu, void **previous);
gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, gs_status status);

/* The body of a function that is `expression`, evaluated with the GPU current. */
#define GS_RETURN_ON_GPU(gpu, expression)                \
    do {                                                 \
        void *previous_;                                 \
        GS_TRY(gs_gpu_enter(gpu, &previous_));           \
        return gs_gpu_leave(gpu, previous_, expression); \
    } while (0)

/* The entries of gs_backend, and their helpers. Those that take a gs_gpu need it current. */
gs_status gs_gpu_allocate(gs_device *device, int64_t bytes, char **data);
void gs_gpu_release(gs_device *device, char *data, int64_t bytes);
gs_status gs_gpu_limit_pool(gs_gpu *gpu);
gs_status gs_gpu_trim(gs_gpu *gpu);

gs_status gs_gpu_perform(gs_device *device, const gs_library_op_task *task, const gs_call *call,
                         gs_launch_list *launches);

void gs_gpu_quiesce(gs_device *device);
gs_status gs_gpu_synchronize(gs_device *device, gs_monitor *monitor);

/* Makes what `second` does next wait for what `first` has queued. */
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
gs_status gs_gpu_free_idle_mailbox(gs_gpu *gpu);

/* The stream on which to queue more work for `channel`, which may be NULL. */
cudaStream_t gs_gpu_stream(gs_gpu *gpu, gs_channel *channel);

gs_status gs_gpu_peer_copy(gs_device *to_device, char *to, gs_device *from_device, const char *from,
                           int64_t bytes, gs_monitor *monitor);
