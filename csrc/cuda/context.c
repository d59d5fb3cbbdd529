/* Opens a GPU at its first use, and switches between GPUs. */
#include "cuda/gpu.h"
#include "kernels.h"

struct gs_driver gs_driver;

static gs_status find_driver_function(const char *name, void *function_pointer) {
#if CUDART_VERSION >= 13000
    return GS_CUDA(NULL, cudaGetDriverEntryPointByVersion, name, function_pointer, 12000, 0, NULL);
#else
    return GS_CUDA(NULL, cudaGetDriverEntryPoint, name, function_pointer, 0, NULL);
#endif
}

gs_status gs_cuda_find_driver_functions(void) {
    GS_TRY(find_driver_function("cuPointerGetAttributes", &gs_driver.pointer_attributes));
    GS_TRY(find_driver_function("cuCtxGetCurrent", &gs_driver.get_context));
    return find_driver_function("cuCtxSetCurrent", &gs_driver.set_context);
}

gs_status gs_gpu_limit_pool(gs_gpu *gpu) {
    /* By default a pool gives all its free memory back to the driver at each synchronisation. */
    uint64_t keep = (uint64_t)gpu->device.capacity;
    if (!gpu->pool)
        return GS_OK;
    return GS_CUDA(gpu, cudaMemPoolSetAttribute, gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep);
}

static gs_status open_pool(gs_gpu *gpu) {
    int supported;
    GS_TRY(GS_CUDA(gpu, cudaDeviceGetAttribute, &supported, cudaDevAttrMemoryPoolsSupported,
                   gpu->device.index));
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = gpu->device.index}};
    if (supported && !gpu->pool)
        GS_TRY(GS_CUDA(gpu, cudaMemPoolCreate, &gpu->pool, &properties));
    return gs_gpu_limit_pool(gpu);
}

/* Makes the GPU's context, main stream and pool. After a failure, the next attempt reuses whatever
 * this one made. */
static gs_status open_gpu(gs_gpu *gpu) {
    struct cudaFuncAttributes kernel;
    GS_TRY(GS_CUDA(gpu, cudaSetDevice, gpu->device.index));
    GS_TRY(
        gs_cuda_check(gpu, (cudaError_t)gs_driver.get_context(&gpu->context), "cuCtxGetCurrent"));
    GS_TRY(GS_CUDA(gpu, cudaFuncGetAttributes, &kernel, gs_tile_kernel()));
    gpu->starts_early = kernel.ptxVersion >= 90;
    if (!gpu->stream)
        GS_TRY(GS_CUDA(gpu, cudaStreamCreateWithFlags, &gpu->stream, cudaStreamNonBlocking));
    GS_TRY(open_pool(gpu));
    gpu->is_open = true;
    return GS_OK;
}

/* The previous context is saved through the driver. The runtime cannot tell "device 0 is current"
 * from "no device is", and restoring device 0 through it would create a context there. */
gs_status gs_gpu_enter(gs_gpu *gpu, void **previous) {
    GS_TRY(gs_cuda_check_usable(gpu));
    GS_TRY(gs_cuda_check(gpu, (cudaError_t)gs_driver.get_context(previous), "cuCtxGetCurrent"));
    if (!gpu->is_open) {
        void *waiting = gs_waiting.begin(); /* Loading the kernels may wait for the whole GPU. */
        pthread_mutex_lock(&gpu->lock);
        const gs_status status = gpu->is_open ? GS_OK : open_gpu(gpu);
        pthread_mutex_unlock(&gpu->lock);
        gs_waiting.end(waiting);
        if (status != GS_OK) {
            gs_cuda_succeeded((cudaError_t)gs_driver.set_context(*previous));
            return status;
        }
    }
    if (*previous == gpu->context)
        return GS_OK;
    return gs_cuda_check(gpu, (cudaError_t)gs_driver.set_context(gpu->context), "cuCtxSetCurrent");
}

gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, gs_status status) {
    /* The runtime treats having no context as device 0, so device 0's context may stay current in
     * place of none. Restoring fails only if the caller's context was destroyed meanwhile, which
     * spoils no work. */
    if (previous != gpu->context && (previous || gpu->device.index != 0))
        gs_cuda_succeeded((cudaError_t)gs_driver.set_context(previous));
    return status;
}
