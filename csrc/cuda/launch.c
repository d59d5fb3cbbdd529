#include "cuda/launch.h"

#include <stdio.h>

static dim3 grid_of(const gs_order *order, const gs_kernel_launch *l) {
    const int64_t most = gs_min(order->call->grid ? order->call->grid : INT32_MAX,
                                gs_gpu_of(order->device)->properties.max_grid_shape[0]);
    return (dim3){gs_min(l->blocks, most), 1, 1};
}

gs_status gs_launch_start(const gs_order *order, gs_kernel_launch *l) {
    gs_gpu *gpu = gs_gpu_of(order->device);
    cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {
        grid_of(order, l), l->block, l->shared_bytes, gs_gpu_stream(gpu, order->channel), &early,
        gpu->starts_early};
    return GS_CUDA(gpu, cudaLaunchKernelExC, &config, l->kernel, &l->arguments);
}

gs_status gs_launch_resident_blocks(const gs_gpu *gpu, const gs_kernel_launch *l, int *blocks) {
    return GS_CUDA(gpu, cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, l->kernel,
                   (int)(l->block.x * l->block.y), l->shared_bytes);
}

gs_status gs_launch_describe(const gs_order *order, const gs_kernel_launch *l, const char *reason,
                             gs_launch_list *launches) {
    const gs_gpu *gpu = gs_gpu_of(order->device);
    int resident;
    GS_TRY(gs_launch_resident_blocks(gpu, l, &resident));
    const double threads = resident * gs_round_up((int64_t)l->block.x * l->block.y, GS_WARP);
    gs_launch launch = {gpu->device.index,   l->block.x,      l->block.y,
                        grid_of(order, l).x, l->shared_bytes, .next = NULL};
    launch.occupancy = threads / gpu->properties.max_threads_per_multiprocessor;
    snprintf(launch.reason, sizeof launch.reason, "%s", reason);
    return gs_launch_list_add(launches, &launch);
}
