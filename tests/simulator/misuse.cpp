// Mistakes that the simulator exists to catch, so that tests can show that it does. Each returns
// the error that it earns, or -1 for a wrong result with no error.
#include <cstring>

#include "machine.h"

struct job {
    int *data;
};

static void shuffle_with_all_lanes(job j) {
    *in_global_memory(j.data) = int(__shfl_down_sync(~0u, 1, 1));
}
static void write_one(job j) { *in_global_memory(j.data) = 1; }
static void write_past_the_end(job j) { j.data[1] = 1; }
static void barrier_in_a_branch(job) {
    if (threadIdx.x)
        __syncthreads();
}
static void read_before_the_wait(job j) {
    copy_async<int, false>(0, (char *)j.data, true);
    const int early = *(int *)shared_memory;
    await_copies();
    *j.data = early;
}
GS_EXPORT_KERNEL(shuffle_kernel, shuffle_with_all_lanes)
GS_EXPORT_KERNEL(write_kernel, write_one)
GS_EXPORT_KERNEL(overrun_kernel, write_past_the_end)
GS_EXPORT_KERNEL(barrier_kernel, barrier_in_a_branch)
GS_EXPORT_KERNEL(early_kernel, read_before_the_wait)

// With the name of no mistake, this is a correct program that returns 0.
SIM_EXPORT int sim_misuse(const char *name) {
    const auto is = [name](const char *mistake) { return !strcmp(name, mistake); };
    job j;
    void *arguments = &j;
    cudaStream_t writer, reader;
    cudaEvent_t written;
    cudaSetDevice(is("memory of another device") ? 1 : 0);
    cudaMalloc((void **)&j.data, sizeof(int));
    cudaSetDevice(0);
    cudaStreamCreateWithFlags(&writer, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&reader, cudaStreamNonBlocking);
    cudaSetDevice(is("event of another device") ? 1 : 0);
    cudaEventCreateWithFlags(&written, 0);
    cudaSetDevice(is("stream of another device") ? 1 : 0);

    const void *second = is("absent lane")         ? shuffle_kernel()
                         : is("overrun")           ? overrun_kernel()
                         : is("divergent barrier") ? barrier_kernel()
                         : is("copy not awaited")  ? early_kernel()
                                                   : write_kernel();
    int result = 0;
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization, {1}};
    const cudaLaunchConfig_t config = {{1, 1, 1}, {31, 1, 1}, 16,
                                       writer,    &early,     is("kernel not awaited")};
    cudaError_t error = cudaLaunchKernelExC(&config, write_kernel(), &arguments);
    error = error ? error : cudaLaunchKernelExC(&config, second, &arguments);
    error = error ? error : cudaEventRecord(written, writer);
    error = error || is("missing wait") ? error : cudaStreamWaitEvent(reader, written, 0);
    error =
        error ? error : cudaMemcpyAsync(&result, j.data, sizeof result, cudaMemcpyDefault, reader);
    error = error ? error : cudaStreamSynchronize(reader);
    error = error ? error : cudaDeviceSynchronize();
    error = error ? error : cudaFree(j.data);
    return error ? error : result == 1 ? 0 : -1;
}
