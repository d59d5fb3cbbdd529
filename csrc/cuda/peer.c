/* Copies between GPUs. With some IOMMU settings and some drivers, such a copy reports success and
 * delivers zeros. Each pair of GPUs is therefore tested with known bytes, and the verdict says
 * whether its copies go directly or through the host. Opening one GPU's memory to another can
 * itself cause the fault, so doing that voids the verdicts of both. GRIDSTRIDE_PEER_COPIES=0 sends
 * all copies through the host, for machines on which the test hangs. */
#include <stdlib.h>

#include "cuda/gpu.h"

enum { UNTRIED, DIRECT, THROUGH_HOST };
enum { PROBE_BYTES = 4096 };

/* This lock is held from reading a verdict until the copy that relies on the verdict is queued. */
static pthread_mutex_t verdict_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t verdict[GS_MAX_GPUS][GS_MAX_GPUS]; /* Indexed by [to][from]. */
static enum { NOT_ASKED, GRANTED, DENIED } access_to[GS_MAX_GPUS][GS_MAX_GPUS];

typedef struct {
    gs_gpu *to_gpu, *from_gpu;
    char *to;
    const char *from;
    int64_t bytes;
} peer_copy;

/* The destination's GPU must be current. */
static gs_status copy_directly(peer_copy c) {
    GS_TRY(gs_gpu_chain(c.from_gpu, c.from_gpu->stream, c.to_gpu, c.to_gpu->stream));
    GS_TRY(GS_CUDA(c.to_gpu, cudaMemcpyPeerAsync, c.to, c.to_gpu->device.index, c.from,
                   c.from_gpu->device.index, c.bytes, c.to_gpu->stream));
    /* The caller may overwrite or release the source as soon as this returns, so the source's
     * stream waits for the copy. */
    const gs_status status =
        gs_gpu_chain(c.to_gpu, c.to_gpu->stream, c.from_gpu, c.from_gpu->stream);
    if (status != GS_OK)
        gs_cuda_succeeded(cudaStreamSynchronize(c.to_gpu->stream));
    return status;
}

static gs_status copy_and_wait(gs_gpu *gpu, void *to, const void *from, int64_t bytes) {
    GS_TRY(GS_CUDA(gpu, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, gpu->stream));
    const gs_status status = GS_CUDA(gpu, cudaStreamSynchronize, gpu->stream);
    if (status != GS_OK) /* The host's buffer is about to be reused, so the copy must end. */
        gs_cuda_succeeded(cudaDeviceSynchronize());
    return status;
}

static gs_status copy_with_host(gs_gpu *gpu, void *to, const void *from, int64_t bytes) {
    GS_RETURN_ON_GPU(gpu, copy_and_wait(gpu, to, from, bytes));
}

static gs_status copy_through_host(peer_copy c, gs_monitor *monitor) {
    gs_channel *channel;
    GS_TRY(gs_channel_wait_for(&c.to_gpu->device, monitor, &channel));
    gs_status status = GS_OK;
    for (int64_t done = 0; status == GS_OK && done < c.bytes; done += GS_CHANNEL_BUFFER_BYTES) {
        const int64_t bytes = gs_min(GS_CHANNEL_BUFFER_BYTES, c.bytes - done);
        status = copy_with_host(c.from_gpu, channel->buffer[0], c.from + done, bytes);
        if (status == GS_OK)
            status = copy_with_host(c.to_gpu, c.to + done, channel->buffer[0], bytes);
        if (status == GS_OK)
            status = gs_monitor_check(monitor);
    }
    gs_gpu_channel_release(channel);
    return status;
}

/* Forgets the verdicts of all pairs with this GPU, and waits for the copies that were queued under
 * them. The GPU's main stream is ordered after its copies in both directions, so waiting for that
 * stream is enough. */
static gs_status void_verdicts(gs_gpu *gpu) {
    for (int other = 0; other < GS_MAX_GPUS; other++)
        verdict[gpu->device.index][other] = verdict[other][gpu->device.index] = UNTRIED;
    GS_RETURN_ON_GPU(gpu, GS_CUDA(gpu, cudaStreamSynchronize, gpu->stream));
}

/* Lets `to`, which is the current GPU, access the memory of `from`. */
static cudaError_t open_memory(gs_gpu *to, gs_gpu *from) {
    const cudaError_t error = cudaDeviceEnablePeerAccess(from->device.index, 0);
    if (error != cudaSuccess && error != cudaErrorPeerAccessAlreadyEnabled)
        return error;
    const struct cudaMemAccessDesc access = {
        .location = {.type = cudaMemLocationTypeDevice, .id = to->device.index},
        .flags = cudaMemAccessFlagsProtReadWrite};
    return from->pool ? cudaMemPoolSetAccess(from->pool, &access, 1) : cudaSuccess;
}

/* Sets `is_granted` if CUDA may be asked for copies between the two GPUs. Where the hardware has no
 * peer access, CUDA stages such copies through the host by itself. Some virtual machines advertise
 * peer access and then refuse to enable it, and their copies cannot be trusted. */
static gs_status ask_for_access(gs_gpu *to, gs_gpu *from, bool *is_granted) {
    const char *setting = getenv("GRIDSTRIDE_PEER_COPIES");
    *is_granted = !setting || strcmp(setting, "0") != 0;
    int is_advertised = false;
    if (*is_granted)
        GS_TRY(GS_CUDA(to, cudaDeviceCanAccessPeer, &is_advertised, to->device.index,
                       from->device.index));
    if (!is_advertised)
        return GS_OK;
    GS_TRY(void_verdicts(from));
    GS_TRY(void_verdicts(to));
    *is_granted = gs_cuda_succeeded(open_memory(to, from));
    return gs_cuda_check_usable(to);
}

static gs_status try_known_bytes(gs_gpu *to_gpu, char *to, gs_gpu *from_gpu, char *from) {
    unsigned char sent[PROBE_BYTES], received[PROBE_BYTES] = {0};
    for (int i = 0; i < PROBE_BYTES; i++)
        sent[i] = (unsigned char)(1 + i % 251);
    GS_TRY(copy_with_host(from_gpu, from, sent, PROBE_BYTES));
    GS_TRY(copy_with_host(to_gpu, to, received, PROBE_BYTES));
    GS_TRY(copy_directly((peer_copy){to_gpu, from_gpu, to, from, PROBE_BYTES}));
    GS_TRY(copy_with_host(to_gpu, received, to, PROBE_BYTES));
    verdict[to_gpu->device.index][from_gpu->device.index] =
        memcmp(sent, received, PROBE_BYTES) ? THROUGH_HOST : DIRECT;
    return GS_OK;
}

static gs_status probe(gs_gpu *to_gpu, gs_gpu *from_gpu) {
    char *to, *from;
    GS_TRY(gs_gpu_allocate(&to_gpu->device, PROBE_BYTES, &to));
    gs_status status = gs_gpu_allocate(&from_gpu->device, PROBE_BYTES, &from);
    if (status == GS_OK) {
        status = try_known_bytes(to_gpu, to, from_gpu, from);
        gs_gpu_release(&from_gpu->device, from, PROBE_BYTES);
    }
    gs_gpu_release(&to_gpu->device, to, PROBE_BYTES);
    return status;
}

static gs_status reach_verdict(gs_gpu *to_gpu, gs_gpu *from_gpu) {
    const int to = to_gpu->device.index, from = from_gpu->device.index;
    if (access_to[to][from] == NOT_ASKED) {
        bool is_granted;
        GS_TRY(ask_for_access(to_gpu, from_gpu, &is_granted));
        access_to[to][from] = is_granted ? GRANTED : DENIED;
    }
    if (access_to[to][from] == GRANTED)
        return probe(to_gpu, from_gpu);
    verdict[to][from] = THROUGH_HOST;
    return GS_OK;
}

static gs_status copy(peer_copy c, gs_monitor *monitor) {
    const uint8_t *way = &verdict[c.to_gpu->device.index][c.from_gpu->device.index];
    pthread_mutex_lock(&verdict_lock);
    gs_status status = *way == UNTRIED ? reach_verdict(c.to_gpu, c.from_gpu) : GS_OK;
    const bool is_direct = *way == DIRECT;
    if (status == GS_OK && is_direct)
        status = copy_directly(c);
    pthread_mutex_unlock(&verdict_lock);
    return status != GS_OK || is_direct ? status : copy_through_host(c, monitor);
}

gs_status gs_gpu_peer_copy(gs_device *to_device, char *to, gs_device *from_device, const char *from,
                           int64_t bytes, gs_monitor *monitor) {
    const peer_copy c = {gs_gpu_of(to_device), gs_gpu_of(from_device), to, from, bytes};
    GS_RETURN_ON_GPU(c.to_gpu, copy(c, monitor));
}
