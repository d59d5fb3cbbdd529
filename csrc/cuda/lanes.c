/* Lanes: a stream and two pinned buffers each, made when first needed and then kept, because
 * pinning memory is some twenty times slower than sending it. */
#include "core/memory.h"
#include "cuda/gpu.h"

static gs_gpu_lane *lane_of(gs_lane *lane) { return (gs_gpu_lane *)lane; }

cudaStream_t gs_gpu_stream(gs_gpu *gpu, gs_lane *lane) {
    if (!lane)
        return gpu->queue;
    lane_of(lane)->may_be_busy = true;
    lane_of(lane)->latest_mark = -1;
    return lane_of(lane)->stream;
}

/* After a failure, the next attempt keeps what this one made. */
static gs_status equip(gs_gpu *gpu, gs_gpu_lane *l) {
    if (!l->stream)
        GS_TRY(GS_CUDA(gpu, cudaStreamCreateWithFlags, &l->stream, cudaStreamNonBlocking));
    for (int i = 0; i < 2; i++)
        if (!l->mark[i])
            GS_TRY(GS_CUDA(gpu, cudaEventCreateWithFlags, &l->mark[i], cudaEventDisableTiming));
    void *host;
    gs_status status;
    do
        status = GS_CUDA(gpu, cudaHostAlloc, &host, 2 * (size_t)GS_LANE_BUFFER_BYTES,
                         cudaHostAllocPortable);
    while (status == GS_NO_DEVICE_MEMORY && gs_host_release_kept());
    GS_TRY(status);
    for (int i = 0; i < 2; i++)
        l->lane.buffer[i] = (char *)host + (size_t)i * GS_LANE_BUFFER_BYTES;
    return GS_OK;
}

static gs_status equip_on_gpu(gs_gpu *gpu, gs_gpu_lane *l) { GS_RETURN_ON_GPU(gpu, equip(gpu, l)); }

static bool try_to_take(gs_gpu *gpu, gs_gpu_lane *l) {
    pthread_mutex_lock(&gpu->lock);
    const bool was_free = !l->is_taken;
    l->is_taken = true;
    pthread_mutex_unlock(&gpu->lock);
    if (was_free)
        l->gpu = gpu;
    return was_free;
}

gs_status gs_gpu_lane_acquire(gs_device *device, gs_lane **lane) {
    gs_gpu *gpu = gs_gpu_of(device);
    *lane = NULL;
    GS_TRY(gs_cuda_check_usable(gpu));
    for (gs_gpu_lane *l = gpu->lanes; l < gpu->lanes + GS_MAX_LANES; l++) {
        if (!try_to_take(gpu, l))
            continue;
        const gs_status status = l->lane.buffer[0] ? GS_OK : equip_on_gpu(gpu, l);
        if (status == GS_OK)
            *lane = &l->lane;
        else
            gs_gpu_lane_release(&l->lane);
        return status;
    }
    return GS_OK;
}

void gs_gpu_lane_release(gs_lane *lane) {
    gs_gpu_lane *l = lane_of(lane);
    void *previous;
    if (gs_cuda_is_lost()) /* a fork may have left the lock taken */
        return;
    if (l->may_be_busy && gs_gpu_enter(l->gpu, &previous) == GS_OK) {
        gs_cuda_succeeded(cudaStreamSynchronize(l->stream));
        gs_gpu_leave(l->gpu, previous, GS_OK);
    }
    l->may_be_busy = false;
    pthread_mutex_lock(&l->gpu->lock);
    l->is_taken = false;
    pthread_mutex_unlock(&l->gpu->lock);
}

gs_status gs_gpu_free_idle_lanes(gs_gpu *gpu) {
    gs_status status = GS_OK;
    for (gs_gpu_lane *l = gpu->lanes; status == GS_OK && l < gpu->lanes + GS_MAX_LANES; l++) {
        if (!try_to_take(gpu, l))
            continue;
        if (l->lane.buffer[0] && (status = GS_CUDA(gpu, cudaFreeHost, l->lane.buffer[0])) == GS_OK)
            l->lane.buffer[0] = NULL;
        gs_gpu_lane_release(&l->lane);
    }
    return status;
}

gs_status gs_gpu_lane_copy(gs_lane *lane, char *to, const char *from, int64_t bytes) {
    gs_gpu *gpu = lane_of(lane)->gpu;
    GS_RETURN_ON_GPU(gpu, GS_CUDA(gpu, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault,
                                  gs_gpu_stream(gpu, lane)));
}

gs_status gs_gpu_lane_mark(gs_lane *lane, int buffer) {
    gs_gpu_lane *l = lane_of(lane);
    l->latest_mark = buffer;
    GS_RETURN_ON_GPU(l->gpu, GS_CUDA(l->gpu, cudaEventRecord, l->mark[buffer], l->stream));
}

static gs_status await(gs_gpu_lane *l, int buffer) {
    GS_TRY(gs_cuda_check(l->gpu, cudaEventSynchronize(l->mark[buffer]), "work on the GPU"));
    l->may_be_busy &= l->latest_mark != buffer;
    return GS_OK;
}

gs_status gs_gpu_lane_await(gs_lane *lane, int buffer) {
    GS_RETURN_ON_GPU(lane_of(lane)->gpu, await(lane_of(lane), buffer));
}
