/* The CUDA back end, as the rest of the engine sees it. Nothing here needs CUDA's headers, and a
 * build without CUDA links absent.c instead. No CUDA call is made before gs_cuda_discover. */
#pragma once

#include "backend/backend.h"

typedef struct {
    char name[256];
    int major, minor, multiprocessors, warp_size, max_threads_per_block;
    int max_block_shape[3], max_grid_shape[3];
    int64_t total_memory, shared_memory_per_block, shared_memory_per_multiprocessor;
    int max_threads_per_multiprocessor;
} gs_gpu_properties;

typedef struct {
    int64_t used, cached, free, total;
} gs_memory_info;

/* These return versions as CUDA writes them, such as 13000 for 13.0, or 0 where there is none. */
int gs_cuda_toolkit_version(void);
int gs_cuda_driver_version(void);

/* Counts the GPUs, and creates no context. Having no driver or no GPU is not a failure. */
GS_MUST_USE gs_status gs_cuda_discover(int *count);
bool gs_cuda_is_discovered(void);

/* If there is no such GPU, fails with GS_UNAVAILABLE and a message that says what to do. */
GS_MUST_USE gs_status gs_cuda_device(int index, gs_device **device);
const gs_gpu_properties *gs_cuda_properties(const gs_device *device);

/* These three functions act on the GPUs that have been used, and create no context on the
 * others. */
GS_MUST_USE gs_status gs_cuda_synchronize_all(gs_monitor *monitor);
GS_MUST_USE gs_status gs_cuda_release_memory(void);
GS_MUST_USE gs_status gs_cuda_set_memory_limit(int64_t bytes); /* INT64_MAX means no limit. */

GS_MUST_USE gs_status gs_cuda_memory_info(gs_device *device, gs_memory_info *info);

/* These allocate and free host memory that is page-locked for every GPU. */
GS_MUST_USE gs_status gs_cuda_allocate_locked(gs_device *device, int64_t bytes, char **data);
void gs_cuda_free_locked(gs_device *device, char *data);

/* These load cuBLAS or cuFFT from the path, unless it is loaded already. They return whether it is
 * loaded, without which a GPU cannot run its library op. */
bool gs_cuda_load_blas(const char *path);
bool gs_cuda_load_fft(const char *path);

/* Returns why the driver first refused to compile a program. Only one call gets that text, and all
 * others get NULL. */
const char *gs_cuda_take_refusal(void);

/* These serve the exchange of arrays with other libraries. A stream is a cudaStream_t, or 1 or 2
 * for one of CUDA's default streams. */
GS_MUST_USE gs_status gs_cuda_main_stream(gs_device *device, uintptr_t *stream);
GS_MUST_USE gs_status gs_cuda_order_streams(gs_device *device, uintptr_t first, uintptr_t second);
GS_MUST_USE gs_status gs_cuda_device_of(const void *data, gs_device **device);

/* Calls `action` with the GPU current. Unless `ms` is NULL, it is set to the time that the main
 * stream spends on the work that the action queues. Only one thread at a time may ask for that
 * time. */
GS_MUST_USE gs_status gs_cuda_with_current(gs_device *device, void (*action)(void *), void *context,
                                           float *ms);
