/* Finds the GPUs, and defines their gs_backend. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/launch.h"

static gs_status run(const gs_work_item *item) {
    GS_RETURN_ON_GPU(gs_gpu_of(item->device),
                     item->partials ? gs_merge_run(item) : gs_tier_run(item));
}

static gs_status describe(const gs_work_item *item, gs_launch_list *launches) {
    GS_RETURN_ON_GPU(gs_gpu_of(item->device), item->partials ? gs_merge_describe(item, launches)
                                                             : gs_tier_describe(item, launches));
}

static const gs_backend backend = {
    .allocate = gs_gpu_allocate,
    .release = gs_gpu_release,
    .run = run,
    .describe = describe,
    .perform = gs_gpu_perform,
    .quiesce = gs_gpu_quiesce,
    .synchronize = gs_gpu_synchronize,
    .channel_acquire = gs_gpu_channel_acquire,
    .channel_release = gs_gpu_channel_release,
    .channel_copy = gs_gpu_channel_copy,
    .channel_mark = gs_gpu_channel_mark,
    .channel_await = gs_gpu_channel_await,
    .is_locked = gs_gpu_is_locked,
    .read = gs_gpu_read,
    .write = gs_gpu_write,
    .peer_copy = gs_gpu_peer_copy,
};

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_discovered;
static atomic_int gpu_count;
static gs_gpu *gpus;
static _Atomic int64_t memory_limit = INT64_MAX;

int gs_cuda_toolkit_version(void) { return CUDART_VERSION; }

int gs_cuda_driver_version(void) {
    int version = 0;
    return gs_cuda_succeeded(cudaDriverGetVersion(&version)) ? version : 0;
}

static gs_status read_properties(gs_gpu *gpu, int index) {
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
    /* A missing driver causes the same error as an old one, and only the version tells them
     * apart. */
    if (error == cudaErrorNoDevice || error == cudaErrorStubLibrary ||
        (error == cudaErrorInsufficientDriver && !gs_cuda_driver_version()))
        return GS_OK;
    GS_TRY(gs_cuda_check(NULL, error, "cudaGetDeviceCount"));
    GS_TRY(gs_cuda_find_driver_functions());
    count = (int)gs_min(count, GS_MAX_GPUS);
    if (!gpus)
        gpus = calloc(count, sizeof *gpus);
    if (!gpus)
        return GS_FAIL_HOST_MEMORY(count * sizeof *gpus);
    for (int i = 0; i < count; i++)
        GS_TRY(read_properties(&gpus[i], i));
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

bool gs_cuda_is_discovered(void) { return is_discovered; }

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
    return gs_with_details(GS_UNAVAILABLE, (int)code, cudaGetErrorName(code), -1);
}

gs_status gs_cuda_device_of(const void *data, gs_device **device) {
    GS_TRY(gs_cuda_device(0, device));
    struct cudaPointerAttributes attributes;
    GS_TRY(GS_CUDA(NULL, cudaPointerGetAttributes, &attributes, data));
    if (attributes.type == cudaMemoryTypeUnregistered)
        return GS_FAIL(GS_BAD_VALUE, "the array's address %p is not in CUDA memory", data);
    return gs_cuda_device(attributes.device, device);
}

const gs_gpu_properties *gs_cuda_properties(const gs_device *device) {
    return &((const gs_gpu *)device)->properties;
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
    GS_TRY(on_open_gpus(gs_gpu_free_idle_mailbox));
    return on_open_gpus(gs_gpu_free_idle_channels);
}

gs_status gs_cuda_set_memory_limit(int64_t bytes) {
    memory_limit = bytes;
    for (int i = 0; i < gpu_count; i++)
        gpus[i].device.capacity = gs_min(bytes, gpus[i].properties.total_memory);
    GS_TRY(on_open_gpus(gs_gpu_limit_pool));
    return on_open_gpus(gs_gpu_trim);
}
