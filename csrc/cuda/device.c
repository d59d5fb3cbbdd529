/* Finds the GPUs, opens each at its first use, and switches between them. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/gpu.h"
#include "kernels.h"

static const gs_backend backend = {
    .allocate = gs_gpu_allocate,
    .release = gs_gpu_release,
    .run = gs_gpu_run,
    .merge = gs_gpu_merge,
    .synchronize = gs_gpu_synchronize,
    .lane_acquire = gs_gpu_lane_acquire,
    .lane_release = gs_gpu_lane_release,
    .lane_copy = gs_gpu_lane_copy,
    .lane_mark = gs_gpu_lane_mark,
    .lane_await = gs_gpu_lane_await,
    .peer_copy = gs_gpu_peer_copy,
};

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_discovered;
static atomic_int gpu_count;
static gs_gpu *gpus;
static _Atomic int64_t memory_limit = INT64_MAX;

/* The runtime cannot tell "device 0 is current" from "none is", and restoring device 0 would create
 * a context on it. The driver's cuCtxGetCurrent and cuCtxSetCurrent can. Their error codes agree
 * with the runtime's. */
static int (*get_context)(void **context);
static int (*set_context)(void *context);

int gs_cuda_toolkit_version(void) { return CUDART_VERSION; }

int gs_cuda_driver_version(void) {
    int version = 0;
    return gs_cuda_succeeded(cudaDriverGetVersion(&version)) ? version : 0;
}

static gs_status find_driver_function(const char *name, void *function_pointer) {
#if CUDART_VERSION >= 13000
    return GS_CUDA(NULL, cudaGetDriverEntryPointByVersion, name, function_pointer, 12000, 0, NULL);
#else
    return GS_CUDA(NULL, cudaGetDriverEntryPoint, name, function_pointer, 0, NULL);
#endif
}

static gs_status describe(gs_gpu *gpu, int index) {
    struct cudaDeviceProp p;
    GS_TRY(GS_CUDA(NULL, cudaGetDeviceProperties, &p, index));
    gpu->properties = (gs_gpu_properties){
        .major = p.major,
        .minor = p.minor,
        .multiprocessors = p.multiProcessorCount,
        .warp_size = p.warpSize,
        .max_threads_per_block = p.maxThreadsPerBlock,
        .max_block_shape = {p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2]},
        .max_grid_shape = {p.maxGridSize[0], p.maxGridSize[1], p.maxGridSize[2]},
        .total_memory = (int64_t)p.totalGlobalMem,
        .shared_memory_per_block = (int64_t)p.sharedMemPerBlock,
        .shared_memory_per_multiprocessor = (int64_t)p.sharedMemPerMultiprocessor,
        .max_threads_per_multiprocessor = p.maxThreadsPerMultiProcessor,
    };
    snprintf(gpu->properties.name, sizeof gpu->properties.name, "%s", p.name);
    gpu->device = (gs_device){&backend, index, p.maxThreadsPerBlock, INT32_MAX,
                              gs_min(memory_limit, gpu->properties.total_memory)};
    pthread_mutex_init(&gpu->lock, NULL);
    return GS_OK;
}

static gs_status discover(void) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    /* No driver gives the same error as an old one; only the version tells them apart. */
    if (error == cudaErrorNoDevice || error == cudaErrorStubLibrary ||
        (error == cudaErrorInsufficientDriver && !gs_cuda_driver_version()))
        return GS_OK;
    GS_TRY(gs_cuda_check(NULL, error, "cudaGetDeviceCount"));
    GS_TRY(find_driver_function("cuCtxGetCurrent", &get_context));
    GS_TRY(find_driver_function("cuCtxSetCurrent", &set_context));
    count = (int)gs_min(count, GS_MAX_GPUS);
    if (!gpus && !(gpus = calloc(count, sizeof *gpus)))
        return GS_FAIL_HOST_MEMORY(count * sizeof *gpus);
    for (int i = 0; i < count; i++)
        GS_TRY(describe(&gpus[i], i));
    gs_cuda_watch_for_fork();
    gpu_count = count;
    return GS_OK;
}

gs_status gs_cuda_discover(int *count) {
    gs_status status = GS_OK;
    if (!is_discovered) {
        pthread_mutex_lock(&discovery_lock);
        if (!is_discovered)
            status = discover();
        is_discovered = status == GS_OK;
        pthread_mutex_unlock(&discovery_lock);
    }
    *count = gpu_count;
    return status;
}

gs_status gs_cuda_device(int index, gs_device **device) {
    int count;
    GS_TRY(gs_cuda_discover(&count));
    if (index >= 0 && index < count) {
        *device = &gpus[index].device;
        return GS_OK;
    }
    if (count)
        gs_set_message("there is no cuda:%d: this process sees %d GPU%s. See gs.devices(), and "
                       "check CUDA_VISIBLE_DEVICES",
                       index, count, count > 1 ? "s" : "");
    else
        gs_set_message(
            "there is no cuda:%d: %s, or use device=\"cpu\"", index,
            gs_cuda_driver_version()
                ? "the NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
                : "no NVIDIA driver is installed. Install one");
    const cudaError_t code = count ? cudaErrorInvalidDevice : cudaErrorNoDevice;
    gs_last_error()->code = (int)code;
    gs_last_error()->name = cudaGetErrorName(code);
    return GS_UNAVAILABLE;
}

const gs_gpu_properties *gs_cuda_properties(const gs_device *device) {
    return &((const gs_gpu *)device)->properties;
}

/* After a failure, the next attempt keeps what this one made. */
static gs_status open_gpu(gs_gpu *gpu) {
    struct cudaFuncAttributes kernel;
    GS_TRY(GS_CUDA(gpu, cudaSetDevice, gpu->device.index));
    GS_TRY(gs_cuda_check(gpu, (cudaError_t)get_context(&gpu->context), "cuCtxGetCurrent"));
    GS_TRY(GS_CUDA(gpu, cudaFuncGetAttributes, &kernel, gs_tile_kernel()));
    gpu->starts_early = kernel.ptxVersion >= 90;
    if (!gpu->queue)
        GS_TRY(GS_CUDA(gpu, cudaStreamCreateWithFlags, &gpu->queue, cudaStreamNonBlocking));
    GS_TRY(gs_gpu_open_pool(gpu));
    gpu->is_open = true;
    return GS_OK;
}

gs_status gs_gpu_enter(gs_gpu *gpu, void **previous) {
    GS_TRY(gs_cuda_check_usable(gpu));
    GS_TRY(gs_cuda_check(gpu, (cudaError_t)get_context(previous), "cuCtxGetCurrent"));
    if (!gpu->is_open) {
        void *waiting = gs_waiting.begin(); /* loading the kernels may wait for the whole GPU */
        pthread_mutex_lock(&gpu->lock);
        const gs_status status = gpu->is_open ? GS_OK : open_gpu(gpu);
        pthread_mutex_unlock(&gpu->lock);
        gs_waiting.end(waiting);
        if (status != GS_OK) {
            gs_cuda_succeeded((cudaError_t)set_context(*previous));
            return status;
        }
    }
    if (*previous == gpu->context)
        return GS_OK;
    return gs_cuda_check(gpu, (cudaError_t)set_context(gpu->context), "cuCtxSetCurrent");
}

gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, gs_status status) {
    /* To the runtime no context means device 0, so that one can stay. Restoring fails only if the
     * caller's context was destroyed meanwhile, which spoils no work. */
    if (previous != gpu->context && (previous || gpu->device.index != 0))
        gs_cuda_succeeded((cudaError_t)set_context(previous));
    return status;
}

gs_status gs_cuda_synchronize_all(gs_monitor *monitor) {
    for (int i = 0; i < gpu_count; i++)
        if (gpus[i].is_open)
            GS_TRY(gs_gpu_synchronize(&gpus[i].device, monitor));
    return GS_OK;
}

static gs_status on_gpu(gs_gpu *gpu, gs_status (*action)(gs_gpu *)) {
    GS_RETURN_ON_GPU(gpu, action(gpu));
}

static gs_status on_open_gpus(gs_status (*action)(gs_gpu *)) {
    for (int i = 0; i < gpu_count; i++)
        if (gpus[i].is_open)
            GS_TRY(on_gpu(&gpus[i], action));
    return GS_OK;
}

gs_status gs_cuda_release_memory(void) {
    GS_TRY(on_open_gpus(gs_gpu_trim));
    return on_open_gpus(gs_gpu_free_idle_lanes);
}

gs_status gs_cuda_set_memory_limit(int64_t bytes) {
    memory_limit = bytes;
    for (int i = 0; i < gpu_count; i++)
        gpus[i].device.capacity = gs_min(bytes, gpus[i].properties.total_memory);
    GS_TRY(on_open_gpus(gs_gpu_limit_pool));
    return on_open_gpus(gs_gpu_trim);
}
