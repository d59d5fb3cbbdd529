/* A channel is a CUDA stream with two pinned buffers, through which one thread sends host data over
 * PCIe. Channels are made when first needed and then kept, because pinning memory takes some twenty
 * times as long as sending it. */
#include "cuda/gpu.h"
#include "host/memory.h"

static gs_gpu_channel *channel_of(gs_channel *channel) { return (gs_gpu_channel *)channel; }

cudaStream_t gs_gpu_stream(gs_gpu *gpu, gs_channel *channel) {
    if (!channel)
        return gpu->stream;
    channel_of(channel)->may_be_busy = true;
    channel_of(channel)->latest_mark = -1;
    return channel_of(channel)->stream;
}

/* Makes a channel's stream, events and buffers. After a failure, the next attempt reuses whatever
 * this one made. */
static gs_status equip(gs_gpu *gpu, gs_gpu_channel *c) {
    c->gpu = gpu;
    cudaStream_t stream = c->stream;
    if (!stream)
        GS_TRY(GS_CUDA(gpu, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking));
    c->stream = stream;
    for (int i = 0; i < 2; i++)
        if (!c->mark[i])
            GS_TRY(GS_CUDA(gpu, cudaEventCreateWithFlags, &c->mark[i], cudaEventDisableTiming));
    void *host;
    gs_status status;
    do
        status = GS_CUDA(gpu, cudaHostAlloc, &host, 2 * (size_t)GS_CHANNEL_BUFFER_BYTES,
                         cudaHostAllocPortable);
    while (status == GS_NO_DEVICE_MEMORY && gs_host_release_kept());
    GS_TRY(status);
    for (int i = 0; i < 2; i++)
        c->channel.buffer[i] = (char *)host + (size_t)i * GS_CHANNEL_BUFFER_BYTES;
    return GS_OK;
}

static gs_status equip_on_gpu(gs_gpu *gpu, gs_gpu_channel *c) {
    GS_RETURN_ON_GPU(gpu, equip(gpu, c));
}

gs_status gs_gpu_channel_acquire(gs_device *device, gs_channel **channel) {
    gs_gpu *gpu = gs_gpu_of(device);
    *channel = NULL;
    GS_TRY(gs_cuda_check_usable(gpu));
    for (gs_gpu_channel *c = gpu->channels; c < gpu->channels + GS_MAX_CHANNELS; c++) {
        if (atomic_exchange(&c->is_taken, true))
            continue;
        const gs_status status = c->channel.buffer[0] ? GS_OK : equip_on_gpu(gpu, c);
        if (status == GS_OK)
            *channel = &c->channel;
        else
            gs_gpu_channel_release(&c->channel);
        return status;
    }
    return GS_OK;
}

void gs_gpu_channel_release(gs_channel *channel) {
    gs_gpu_channel *c = channel_of(channel);
    void *previous;
    if (c->may_be_busy && !gs_cuda_is_lost() && gs_gpu_enter(c->gpu, &previous) == GS_OK) {
        gs_cuda_succeeded(cudaStreamSynchronize(c->stream));
        gs_gpu_leave(c->gpu, previous, GS_OK);
    }
    c->may_be_busy = false;
    c->is_taken = false;
}

gs_status gs_gpu_free_idle_channels(gs_gpu *gpu) {
    gs_status status = GS_OK;
    for (gs_gpu_channel *c = gpu->channels; status == GS_OK && c < gpu->channels + GS_MAX_CHANNELS;
         c++) {
        if (atomic_exchange(&c->is_taken, true))
            continue;
        if (c->channel.buffer[0])
            status = GS_CUDA(gpu, cudaFreeHost, c->channel.buffer[0]);
        if (status == GS_OK)
            c->channel.buffer[0] = NULL;
        gs_gpu_channel_release(&c->channel);
    }
    return status;
}

gs_status gs_gpu_channel_copy(gs_channel *channel, gs_rows r) {
    gs_gpu *gpu = channel_of(channel)->gpu;
    cudaStream_t stream = gs_gpu_stream(gpu, channel);
    GS_RETURN_ON_GPU(
        gpu, r.count == 1
                 ? GS_CUDA(gpu, cudaMemcpyAsync, r.to, r.from, r.bytes, cudaMemcpyDefault, stream)
                 : GS_CUDA(gpu, cudaMemcpy2DAsync, r.to, r.to_pitch, r.from, r.from_pitch, r.bytes,
                           r.count, cudaMemcpyDefault, stream));
}

gs_status gs_gpu_channel_mark(gs_channel *channel, int buffer) {
    gs_gpu_channel *c = channel_of(channel);
    c->latest_mark = buffer;
    GS_RETURN_ON_GPU(c->gpu, GS_CUDA(c->gpu, cudaEventRecord, c->mark[buffer], c->stream));
}

static gs_status await(gs_gpu_channel *c, int buffer) {
    GS_TRY(gs_cuda_check(c->gpu, cudaEventSynchronize(c->mark[buffer]), "work on the GPU"));
    if (c->latest_mark == buffer)
        c->may_be_busy = false;
    return GS_OK;
}

gs_status gs_gpu_channel_await(gs_channel *channel, int buffer) {
    GS_RETURN_ON_GPU(channel_of(channel)->gpu, await(channel_of(channel), buffer));
}
