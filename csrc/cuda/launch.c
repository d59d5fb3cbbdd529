/* Starts kernel launches, or describes them for gs.explain. */
#include "cuda/launch.h"

#include <stdio.h>

static dim3 grid_of(const gs_work_item *item, const gs_kernel_launch *l) {
    const int64_t most = gs_min(item->call->grid ? item->call->grid : INT32_MAX,
                                gs_gpu_of(item->device)->properties.max_grid_shape[0]);
    return (dim3){gs_max(gs_min(l->blocks, most), l->least_blocks), 1, 1};
}

gs_status gs_launch_start(const gs_work_item *item, gs_kernel_launch *l) {
    gs_gpu *gpu = gs_gpu_of(item->device);
    cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {grid_of(item, l), l->block,
                                       l->shared_bytes,  gs_gpu_stream(gpu, item->channel),
                                       &early,           gpu->starts_early};
    return GS_CUDA(gpu, cudaLaunchKernelExC, &config, l->kernel, &l->arguments);
}

gs_status gs_launch_resident_blocks(const gs_gpu *gpu, const gs_kernel_launch *l, int *blocks) {
    return GS_CUDA(gpu, cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, l->kernel,
                   (int)(l->block.x * l->block.y), l->shared_bytes);
}

gs_status gs_launch_describe(const gs_work_item *item, const gs_kernel_launch *l,
                             const char *reason, const char *tier, gs_launch_list *launches) {
    const gs_gpu *gpu = gs_gpu_of(item->device);
    int resident;
    GS_TRY(gs_launch_resident_blocks(gpu, l, &resident));
    const double threads = resident * gs_round_up((int64_t)l->block.x * l->block.y, GS_WARP);
    gs_launch launch = {gpu->device.index,  l->block.x,      l->block.y,
                        grid_of(item, l).x, l->shared_bytes, .next = NULL};
    launch.occupancy = threads / gpu->properties.max_threads_per_multiprocessor;
    launch.is_compiled = l->is_compiled;
    snprintf(launch.reason, sizeof launch.reason, "%s%s%s", reason, *tier ? "; " : "", tier);
    return gs_launch_list_add(launches, &launch);
}

int64_t gs_launch_partials_room(const gs_work_item *item) {
    return item->channel ? item->channel->workspace_bytes
                         : gs_min(32 * GS_MIB, item->device->capacity / 64);
}

gs_kernel_step gs_kernel_step_for(gs_step step, const uint16_t *slot, int constant_slot,
                                  const uint16_t *place) {
    gs_kernel_step result = {step.code, slot[step.result], .group = gs_step_group(step.code)};
    for (int i = 0; i < 3; i++) {
        const int constant = step.argument[i] - GS_CONSTANT_SLOT;
        if (constant < 0) {
            result.argument[i] = slot[step.argument[i]];
        } else {
            const int pack = place ? place[constant] : constant;
            result.argument[i] = (constant_slot + pack * GS_PACK_BYTES) | 1;
        }
    }
    return result;
}
