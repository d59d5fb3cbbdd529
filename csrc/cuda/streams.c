/* Waiting for streams, ordering them, and timing them. */
#include <unistd.h>

#include "cuda/gpu.h"

enum { SPIN_NS = 5000000, NAP_US = 50 };

static gs_status record(gs_gpu *gpu, cudaStream_t stream, cudaEvent_t *event) {
    GS_TRY(GS_CUDA(gpu, cudaEventCreateWithFlags, event, cudaEventDisableTiming));
    const gs_status status = GS_CUDA(gpu, cudaEventRecord, *event, stream);
    if (status != GS_OK)
        gs_cuda_succeeded(cudaEventDestroy(*event));
    return status;
}

/* Polls, since Ctrl-C could not end a blocking wait; and polls an event, since other threads may
 * keep the stream busy for ever. */
static gs_status synchronize(gs_gpu *gpu, gs_monitor *monitor) {
    cudaError_t error = cudaStreamQuery(gpu->queue);
    if (error != cudaErrorNotReady)
        return gs_cuda_check(gpu, error, "work on the GPU");
    cudaEvent_t event;
    GS_TRY(record(gpu, gpu->queue, &event));
    gs_status status = GS_OK;
    const int64_t start = gs_now_ns();
    while (status == GS_OK && (error = cudaEventQuery(event)) == cudaErrorNotReady) {
        status = gs_monitor_check(monitor);
        if (gs_now_ns() - start > SPIN_NS)
            usleep(NAP_US);
    }
    if (!gs_cuda_is_lost()) /* a signal handler may have forked */
        gs_cuda_succeeded(cudaEventDestroy(event));
    return status == GS_OK ? gs_cuda_check(gpu, error, "work on the GPU") : status;
}

gs_status gs_gpu_synchronize(gs_device *device, gs_monitor *monitor) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), synchronize(gs_gpu_of(device), monitor));
}

gs_status gs_cuda_own_stream(gs_device *device, uintptr_t *stream) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), (*stream = (uintptr_t)gs_gpu_of(device)->queue, GS_OK));
}

static gs_status record_on_gpu(gs_gpu *gpu, cudaStream_t stream, cudaEvent_t *event) {
    GS_RETURN_ON_GPU(gpu, record(gpu, stream, event));
}

static gs_status wait_on_gpu(gs_gpu *gpu, cudaStream_t stream, cudaEvent_t event) {
    GS_RETURN_ON_GPU(gpu, GS_CUDA(gpu, cudaStreamWaitEvent, stream, event, 0));
}

gs_status gs_gpu_order(gs_gpu *first_gpu, cudaStream_t first, gs_gpu *second_gpu,
                       cudaStream_t second) {
    cudaEvent_t event;
    GS_TRY(record_on_gpu(first_gpu, first, &event));
    const gs_status status = wait_on_gpu(second_gpu, second, event);
    gs_cuda_succeeded(cudaEventDestroy(event));
    return status;
}

gs_status gs_cuda_order_streams(gs_device *device, uintptr_t first, uintptr_t second) {
    gs_gpu *gpu = gs_gpu_of(device);
    GS_RETURN_ON_GPU(gpu, gs_gpu_order(gpu, (cudaStream_t)first, gpu, (cudaStream_t)second));
}

gs_status gs_cuda_with_current(gs_device *device, void (*action)(void *), void *context) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), (action(context), GS_OK));
}

gs_status gs_cuda_device_of(const void *data, gs_device **device) {
    GS_TRY(gs_cuda_device(0, device));
    struct cudaPointerAttributes attributes;
    GS_TRY(GS_CUDA(NULL, cudaPointerGetAttributes, &attributes, data));
    if (attributes.type == cudaMemoryTypeUnregistered)
        return GS_FAIL(GS_BAD_VALUE, "the array's address %p is not in CUDA memory", data);
    return gs_cuda_device(attributes.device, device);
}

void gs_cuda_quiesce(gs_device *device) {
    void *previous;
    if (gs_cuda_is_lost() || gs_gpu_enter(gs_gpu_of(device), &previous) != GS_OK)
        return;
    void *waiting = gs_waiting.begin();
    gs_cuda_succeeded(cudaDeviceSynchronize());
    gs_waiting.end(waiting);
    gs_gpu_leave(gs_gpu_of(device), previous, GS_OK);
}

static gs_status record_time(gs_gpu *gpu, int which) {
    if (!gpu->timer[which])
        GS_TRY(GS_CUDA(gpu, cudaEventCreateWithFlags, &gpu->timer[which], 0));
    return GS_CUDA(gpu, cudaEventRecord, gpu->timer[which], gpu->queue);
}

static gs_status read_timer(gs_gpu *gpu, double *seconds) {
    float milliseconds;
    GS_TRY(record_time(gpu, 1));
    void *waiting = gs_waiting.begin();
    const gs_status status = GS_CUDA(gpu, cudaEventSynchronize, gpu->timer[1]);
    gs_waiting.end(waiting);
    GS_TRY(status);
    GS_TRY(GS_CUDA(gpu, cudaEventElapsedTime, &milliseconds, gpu->timer[0], gpu->timer[1]));
    *seconds = milliseconds * 1e-3;
    return GS_OK;
}

gs_status gs_cuda_timer_start(gs_device *device) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), record_time(gs_gpu_of(device), 0));
}

gs_status gs_cuda_timer_stop(gs_device *device, double *seconds) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), read_timer(gs_gpu_of(device), seconds));
}
