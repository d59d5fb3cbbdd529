/* Waits for CUDA streams, orders them, and times them. */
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

/* Waits for the main stream by polling, because Ctrl-C could not end a blocking wait. It polls an
 * event and not the stream, because other threads may keep the stream busy for ever. */
static gs_status synchronize(gs_gpu *gpu, gs_monitor *monitor) {
    cudaError_t error = cudaStreamQuery(gpu->stream);
    if (error != cudaErrorNotReady)
        return gs_cuda_check(gpu, error, "work on the GPU");
    cudaEvent_t event;
    GS_TRY(record(gpu, gpu->stream, &event));
    gs_status status = GS_OK;
    const int64_t start = gs_now_ns();
    while (status == GS_OK && (error = cudaEventQuery(event)) == cudaErrorNotReady) {
        status = gs_monitor_check(monitor);
        if (gs_now_ns() - start > SPIN_NS)
            usleep(NAP_US);
    }
    if (!gs_cuda_is_lost()) /* A signal handler may have forked meanwhile. */
        gs_cuda_succeeded(cudaEventDestroy(event));
    return status == GS_OK ? gs_cuda_check(gpu, error, "work on the GPU") : status;
}

gs_status gs_gpu_synchronize(gs_device *device, gs_monitor *monitor) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), synchronize(gs_gpu_of(device), monitor));
}

gs_status gs_cuda_main_stream(gs_device *device, uintptr_t *stream) {
    gs_gpu *gpu = gs_gpu_of(device);
    void *previous;
    GS_TRY(gs_gpu_enter(gpu, &previous)); /* The stream is made when the GPU is first entered. */
    *stream = (uintptr_t)gpu->stream;
    return gs_gpu_leave(gpu, previous, GS_OK);
}

static gs_status wait_on_gpu(gs_gpu *gpu, cudaStream_t stream, cudaEvent_t event) {
    GS_RETURN_ON_GPU(gpu, GS_CUDA(gpu, cudaStreamWaitEvent, stream, event, 0));
}

static gs_status chain(gs_gpu *first_gpu, cudaStream_t first, gs_gpu *second_gpu,
                       cudaStream_t second) {
    cudaEvent_t event;
    GS_TRY(record(first_gpu, first, &event));
    const gs_status status = wait_on_gpu(second_gpu, second, event);
    gs_cuda_succeeded(cudaEventDestroy(event));
    return status;
}

/* The first GPU stays current until the event is destroyed. With no GPU current, the runtime would
 * create a context on GPU 0. */
gs_status gs_gpu_chain(gs_gpu *first_gpu, cudaStream_t first, gs_gpu *second_gpu,
                       cudaStream_t second) {
    GS_RETURN_ON_GPU(first_gpu, chain(first_gpu, first, second_gpu, second));
}

gs_status gs_cuda_order_streams(gs_device *device, uintptr_t first, uintptr_t second) {
    return gs_gpu_chain(gs_gpu_of(device), (cudaStream_t)first, gs_gpu_of(device),
                        (cudaStream_t)second);
}

void gs_gpu_quiesce(gs_device *device) {
    void *previous;
    if (gs_cuda_is_lost() || gs_gpu_enter(gs_gpu_of(device), &previous) != GS_OK)
        return;
    void *waiting = gs_waiting.begin();
    gs_cuda_succeeded(cudaDeviceSynchronize());
    gs_waiting.end(waiting);
    gs_gpu_leave(gs_gpu_of(device), previous, GS_OK);
}

static gs_status time_action(gs_gpu *gpu, void (*action)(void *), void *context, float *ms) {
    for (int i = 0; i < 2; i++)
        if (!gpu->timer[i])
            GS_TRY(GS_CUDA(gpu, cudaEventCreateWithFlags, &gpu->timer[i], 0));
    GS_TRY(GS_CUDA(gpu, cudaEventRecord, gpu->timer[0], gpu->stream));
    action(context);
    GS_TRY(GS_CUDA(gpu, cudaEventRecord, gpu->timer[1], gpu->stream));
    void *waiting = gs_waiting.begin();
    const gs_status status = GS_CUDA(gpu, cudaEventSynchronize, gpu->timer[1]);
    gs_waiting.end(waiting);
    GS_TRY(status);
    return GS_CUDA(gpu, cudaEventElapsedTime, ms, gpu->timer[0], gpu->timer[1]);
}

static gs_status run_action(gs_gpu *gpu, void (*action)(void *), void *context, float *ms) {
    if (ms)
        return time_action(gpu, action, context, ms);
    action(context);
    return GS_OK;
}

gs_status gs_cuda_with_current(gs_device *device, void (*action)(void *), void *context,
                               float *ms) {
    gs_gpu *gpu = gs_gpu_of(device);
    GS_RETURN_ON_GPU(gpu, run_action(gpu, action, context, ms));
}
