/* Page-locked host memory, which a GPU's copy engines reach with no help from the host. */
#include <unistd.h>

#include "cuda/launch.h"
#include "host/anchored.h"
#include "host/memory.h"

enum { MAILBOX_THREADS = 128 };

static char *allocate_pages(int64_t bytes) {
    char *data = gs_anchored_allocate(bytes);
    return !data && gs_host_release_kept() ? gs_anchored_allocate(bytes) : data;
}

/* The memory is ours and only registered with CUDA, so it outlasts a fork or a sticky error. */
static gs_status allocate(gs_gpu *gpu, int64_t bytes, char **data) {
    const int64_t page = getpagesize();
    if (bytes / page >= sysconf(_SC_PHYS_PAGES) ||
        !(*data = allocate_pages(bytes = gs_round_up(bytes, page))))
        return gs_cuda_fail(gpu, cudaErrorMemoryAllocation, "allocating page-locked memory");
    const cudaError_t error = cudaHostRegister(*data, bytes, cudaHostRegisterPortable);
    if (error == cudaSuccess)
        return GS_OK;
    gs_anchored_free(*data);
    /* A system that refuses to lock more pages gives either of the first two. */
    const bool is_refusal = error == cudaErrorOperatingSystem || error == cudaErrorInvalidValue;
    return gs_cuda_fail(gpu, is_refusal ? cudaErrorMemoryAllocation : error, "locking host memory");
}

gs_status gs_cuda_allocate_locked(gs_device *device, int64_t bytes, char **data) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), allocate(gs_gpu_of(device), bytes, data));
}

/* Memory that stays registered must not be used again, as CUDA would take it for its old pages. */
void gs_cuda_free_locked(gs_device *device, char *data) {
    void *previous, *waiting = gs_waiting.begin();
    bool is_unlocked = gs_cuda_is_lost();
    if (!is_unlocked && gs_gpu_enter(gs_gpu_of(device), &previous) == GS_OK) {
        is_unlocked = gs_cuda_succeeded(cudaHostUnregister(data));
        gs_gpu_leave(gs_gpu_of(device), previous, GS_OK);
    }
    gs_waiting.end(waiting);
    if (is_unlocked)
        gs_anchored_free(data);
}

/* A copy may not span two allocations, and only the driver tells where one ends. */
bool gs_gpu_is_locked(gs_device *device, const char *data, int64_t bytes) {
    enum { MEMORY_TYPE = 2, RANGE_START = 11, RANGE_SIZE = 12, HOST_MEMORY = 1 }; /* of cuda.h */
    unsigned type = 0;
    uint64_t start = 0, size = 0;
    return !gs_cuda_is_lost() &&
           !gs_driver.pointer_attributes(3, (int[]){MEMORY_TYPE, RANGE_START, RANGE_SIZE},
                                         (void *[]){&type, &start, &size}, (uintptr_t)data) &&
           type == HOST_MEMORY && start <= (uintptr_t)data &&
           (uintptr_t)data + bytes <= start + size;
}

/* Only the main stream writes the mailbox, so a copy that is abandoned spoils no later one. */
static gs_status read_by_mailbox(gs_gpu *gpu, char *to, const char *from, int64_t bytes,
                                 gs_monitor *monitor) {
    if (!gpu->mailbox)
        GS_TRY(GS_CUDA(gpu, cudaHostAlloc, &gpu->mailbox, GS_MAX_READ_BYTES, 0));
    gs_mailbox_arguments arguments = {gpu->mailbox, from, bytes};
    gs_kernel_launch copy = {gs_mailbox_kernel(), &arguments, .block = {MAILBOX_THREADS, 1, 1},
                             .blocks = gs_ceil_div(bytes, MAILBOX_THREADS)};
    GS_TRY(gs_launch_start(&(gs_work_item){&gpu->device, .call = &(gs_call){0}}, &copy));
    GS_TRY(gs_gpu_synchronize(&gpu->device, monitor));
    memcpy(to, gpu->mailbox, bytes);
    return GS_OK;
}

static gs_status read_on_gpu(gs_gpu *gpu, char *to, const char *from, int64_t bytes,
                             gs_monitor *monitor) {
    GS_RETURN_ON_GPU(gpu, read_by_mailbox(gpu, to, from, bytes, monitor));
}

gs_status gs_gpu_read(gs_device *device, char *to, const char *from, int64_t bytes,
                      gs_monitor *monitor, bool *is_done) {
    gs_gpu *gpu = gs_gpu_of(device);
    if (!(*is_done = !atomic_exchange(&gpu->is_mailbox_taken, true)))
        return GS_OK;
    const gs_status status = read_on_gpu(gpu, to, from, bytes, monitor);
    gpu->is_mailbox_taken = false;
    return status;
}

gs_status gs_gpu_free_idle_mailbox(gs_gpu *gpu) {
    if (atomic_exchange(&gpu->is_mailbox_taken, true))
        return GS_OK;
    const gs_status status = gpu->mailbox ? GS_CUDA(gpu, cudaFreeHost, gpu->mailbox) : GS_OK;
    gpu->mailbox = status == GS_OK ? NULL : gpu->mailbox;
    gpu->is_mailbox_taken = false;
    return status;
}
