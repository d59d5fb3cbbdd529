/* Device memory comes from CUDA's stream-ordered pool. Small blocks are kept in free lists in front
 * of the pool, because a trip through the pool costs a third of a launch. All memory is allocated
 * and released in the order of the GPU's main stream, so a released block can be used again at
 * once. */
#include <stdlib.h>

#include "cuda/cufft.h"

/* Returns the number of the free list for blocks of this size. The result is GS_SIZE_CLASSES or
 * more for a block that is too large for any list. */
static int size_class(int64_t bytes) {
    return bytes <= GS_SMALLEST_BLOCK_BYTES
               ? 0
               : 64 - __builtin_clzll((bytes - 1) / GS_SMALLEST_BLOCK_BYTES);
}

static int64_t block_bytes(int64_t bytes) {
    const int size = size_class(bytes);
    return size < GS_SIZE_CLASSES ? (int64_t)GS_SMALLEST_BLOCK_BYTES << size
                                  : gs_round_up(bytes, GS_SMALLEST_BLOCK_BYTES);
}

static cudaError_t obtain(gs_gpu *gpu, int64_t bytes, char **data) {
    return gpu->pool ? cudaMallocFromPoolAsync((void **)data, bytes, gpu->pool, gpu->stream)
                     : cudaMalloc((void **)data, bytes);
}

static cudaError_t give_back(gs_gpu *gpu, char *data) {
    if (gpu->pool)
        return cudaFreeAsync(data, gpu->stream);
    void *waiting = gs_waiting.begin();
    cudaError_t error = cudaStreamSynchronize(gpu->stream);
    if (error == cudaSuccess)
        error = cudaFree(data);
    gs_waiting.end(waiting);
    return error;
}

/* Keeps a block that CUDA would not take back, so that the next trim can try again. */
static void strand(gs_gpu *gpu, char *data) {
    gs_stranded_block *block = malloc(sizeof *block);
    if (!block)
        return;
    block->data = data;
    pthread_mutex_lock(&gpu->lock);
    block->next = gpu->stranded;
    gpu->stranded = block;
    pthread_mutex_unlock(&gpu->lock);
}

static char *take_any_unused_block(gs_gpu *gpu) {
    char *data = NULL;
    pthread_mutex_lock(&gpu->lock);
    for (int size = 0; !data && size < GS_SIZE_CLASSES; size++)
        if (gpu->spare[size].count)
            data = gpu->spare[size].block[--gpu->spare[size].count];
    if (!data && gpu->stranded) {
        gs_stranded_block *block = gpu->stranded;
        data = block->data;
        gpu->stranded = block->next;
        free(block);
    }
    pthread_mutex_unlock(&gpu->lock);
    return data;
}

gs_status gs_gpu_trim(gs_gpu *gpu) {
    gs_fourier_plans_drop(gpu);
    for (char *data; (data = take_any_unused_block(gpu));) {
        const cudaError_t error = give_back(gpu, data);
        if (error != cudaSuccess) {
            strand(gpu, data);
            return gs_cuda_fail(gpu, error, "releasing memory");
        }
    }
    if (!gpu->pool)
        return GS_OK;
    GS_TRY(GS_CUDA(gpu, cudaStreamSynchronize, gpu->stream));
    return GS_CUDA(gpu, cudaMemPoolTrimTo, gpu->pool, 0);
}

static gs_status measure(gs_gpu *gpu, gs_memory_info *info) {
    size_t free_bytes, total_bytes;
    uint64_t reserved = 0;
    GS_TRY(GS_CUDA(gpu, cudaMemGetInfo, &free_bytes, &total_bytes));
    if (gpu->pool)
        GS_TRY(GS_CUDA(gpu, cudaMemPoolGetAttribute, gpu->pool, cudaMemPoolAttrReservedMemCurrent,
                       &reserved));
    pthread_mutex_lock(&gpu->lock);
    *info = (gs_memory_info){gpu->used_bytes, 0, (int64_t)free_bytes, (int64_t)total_bytes};
    for (int size = 0; size < GS_SIZE_CLASSES; size++)
        info->cached += gpu->spare[size].count * ((int64_t)GS_SMALLEST_BLOCK_BYTES << size);
    pthread_mutex_unlock(&gpu->lock);
    info->cached = gs_max(info->cached, (int64_t)reserved - info->used) + gpu->plan_bytes;
    return GS_OK;
}

gs_status gs_cuda_memory_info(gs_device *device, gs_memory_info *info) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), measure(gs_gpu_of(device), info));
}

static gs_status out_of_memory(gs_gpu *gpu, int64_t bytes) {
    gs_memory_info info;
    GS_TRY(gs_cuda_memory_info(&gpu->device, &info));
    const int64_t capacity = gpu->device.capacity;
    gs_set_message("out of memory on cuda:%d: asked for %lld bytes, and %lld are free%s. Delete "
                   "Arrays, or pass NumPy arrays, which stream through the GPU at any size",
                   gpu->device.index, (long long)bytes,
                   (long long)gs_clamp(capacity - info.used, 0, info.free + info.cached),
                   capacity < gpu->properties.total_memory ? " under the memory limit" : "");
    gs_last_error()->is_refusal = true;
    return gs_with_details(GS_NO_DEVICE_MEMORY, cudaErrorMemoryAllocation,
                           "cudaErrorMemoryAllocation", gpu->device.index);
}

static gs_status obtain_or_make_room(gs_gpu *gpu, int64_t bytes, char **data) {
    if (gs_gpu_is_over_limit(gpu))
        gs_fourier_plans_drop(gpu);
    cudaError_t error = obtain(gpu, block_bytes(bytes), data);
    if (error == cudaErrorMemoryAllocation) {
        GS_TRY(gs_gpu_trim(gpu));
        error = obtain(gpu, block_bytes(bytes), data);
    }
    if (error == cudaErrorMemoryAllocation)
        return out_of_memory(gpu, bytes);
    return gs_cuda_check(gpu, error, gpu->pool ? "cudaMallocFromPoolAsync" : "cudaMalloc");
}

static gs_status allocate_anew(gs_gpu *gpu, int64_t bytes, char **data) {
    GS_RETURN_ON_GPU(gpu, obtain_or_make_room(gpu, bytes, data));
}

gs_status gs_gpu_allocate(gs_device *device, int64_t bytes, char **data) {
    gs_gpu *gpu = gs_gpu_of(device);
    GS_TRY(
        gs_cuda_check_usable(gpu)); /* A fork may have left the lock taken, so this comes first. */
    const int size = size_class(bytes);
    *data = NULL;
    pthread_mutex_lock(&gpu->lock);
    const bool fits = block_bytes(bytes) <= device->capacity - gpu->used_bytes;
    if (fits) {
        gpu->used_bytes += block_bytes(bytes);
        if (size < GS_SIZE_CLASSES && gpu->spare[size].count)
            *data = gpu->spare[size].block[--gpu->spare[size].count];
    }
    pthread_mutex_unlock(&gpu->lock);
    if (!fits)
        return out_of_memory(gpu, block_bytes(bytes));

    const gs_status status = *data ? GS_OK : allocate_anew(gpu, bytes, data);
    if (status != GS_OK)
        gpu->used_bytes -= block_bytes(bytes);
    return status;
}

static gs_status release_for_good(gs_gpu *gpu, char *data) {
    GS_RETURN_ON_GPU(gpu, gs_cuda_succeeded(give_back(gpu, data)) ? GS_OK : GS_CUDA_FAILED);
}

void gs_gpu_release(gs_device *device, char *data, int64_t bytes) {
    gs_gpu *gpu = gs_gpu_of(device);
    if (gs_cuda_is_lost())
        return;
    const int size = size_class(bytes);
    pthread_mutex_lock(&gpu->lock);
    gpu->used_bytes -= block_bytes(bytes);
    const bool is_spare = size < GS_SIZE_CLASSES && gpu->spare[size].count < GS_BLOCKS_PER_CLASS;
    if (is_spare)
        gpu->spare[size].block[gpu->spare[size].count++] = data;
    pthread_mutex_unlock(&gpu->lock);
    if (is_spare)
        return;
    /* An earlier error may be the reason for this release, and must still be the one that is
     * reported. */
    const gs_error unwinding = *gs_last_error();
    if (release_for_good(gpu, data) != GS_OK)
        strand(gpu, data);
    *gs_last_error() = unwinding;
}
