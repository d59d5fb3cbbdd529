/* Page-locked host memory, which a GPU reaches over PCIe with no help from the host's cores. This
 * includes the mailbox, a small buffer into which a kernel writes results for the host to read. */
#include <unistd.h>

#include "cuda/launch.h"
#include "host/anchored.h"
#include "host/memory.h"

enum { MAILBOX_THREADS = 128 };

static char *allocate_pages(int64_t bytes) {
    char *data = gs_anchored_allocate(bytes);
    return !data && gs_host_release_kept() ? gs_anchored_allocate(bytes) : data;
}

/* We allocate the memory and only register it with CUDA, so it stays usable after a fork or a
 * sticky error. */
static gs_status allocate(gs_gpu *gpu, int64_t bytes, char **data) {
    const int64_t page = getpagesize();
    const bool could_fit = bytes / page < sysconf(_SC_PHYS_PAGES);
    if (could_fit) {
        bytes = gs_round_up(bytes, page);
        *data = allocate_pages(bytes);
    }
    if (!could_fit || !*data)
        return gs_cuda_fail(gpu, cudaErrorMemoryAllocation, "allocating page-locked memory");
    const cudaError_t error = cudaHostRegister(*data, bytes, cudaHostRegisterPortable);
    if (error == cudaSuccess)
        return GS_OK;
    gs_anchored_free(*data);
    /* A system that refuses to lock more pages causes either of these two errors. */
    const bool is_refusal = error == cudaErrorOperatingSystem || error == cudaErrorInvalidValue;
    return gs_cuda_fail(gpu, is_refusal ? cudaErrorMemoryAllocation : error, "locking host memory");
}

gs_status gs_cuda_allocate_locked(gs_device *device, int64_t bytes, char **data) {
    GS_RETURN_ON_GPU(gs_gpu_of(device), allocate(gs_gpu_of(device), bytes, data));
}

/* Memory that could not be unregistered is leaked. If its addresses were used again, CUDA would
 * still map them to the old pages. */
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

/* One copy may not span two page-locked allocations, and only the driver can tell where one
 * ends. */
bool gs_gpu_is_locked(gs_device *device, const char *data, int64_t bytes) {
    /* These are the values of the driver's constants in NVIDIA's cuda.h. */
    enum { MEMORY_TYPE = 2, RANGE_START = 11, RANGE_SIZE = 12, HOST_MEMORY = 1 };
    unsigned type = 0;
    uint64_t start = 0, size = 0;
    return !gs_cuda_is_lost() &&
           !gs_driver.pointer_attributes(3, (int[]){MEMORY_TYPE, RANGE_START, RANGE_SIZE},
                                         (void *[]){&type, &start, &size}, (uintptr_t)data) &&
           type == HOST_MEMORY && start <= (uintptr_t)data &&
           (uintptr_t)data + bytes <= start + size;
}

/* Only the main stream writes the mailbox. A copy that Ctrl-C abandons therefore ends before any
 * later copy starts, and cannot overwrite it. */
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
    *is_done = !atomic_exchange(&gpu->is_mailbox_taken, true);
    if (!*is_done)
        return GS_OK;
    const gs_status status = read_on_gpu(gpu, to, from, bytes, monitor);
    gpu->is_mailbox_taken = false;
    return status;
}

gs_status gs_gpu_write(gs_device *device, char *to, const char *from, int64_t bytes) {
    gs_parcel_arguments arguments = {.to = to, .bytes = bytes};
    _Static_assert(sizeof arguments.content == GS_MAX_WRITE_BYTES, "a parcel holds any write");
    memcpy(arguments.content, from, bytes);
    gs_kernel_launch copy = {gs_parcel_kernel(), &arguments, .block = {MAILBOX_THREADS, 1, 1},
                             .blocks = gs_ceil_div(bytes, MAILBOX_THREADS)};
    GS_RETURN_ON_GPU(gs_gpu_of(device),
                     gs_launch_start(&(gs_work_item){device, .call = &(gs_call){0}}, &copy));
}

gs_status gs_gpu_free_idle_mailbox(gs_gpu *gpu) {
    if (atomic_exchange(&gpu->is_mailbox_taken, true))
        return GS_OK;
    const gs_status status = gpu->mailbox ? GS_CUDA(gpu, cudaFreeHost, gpu->mailbox) : GS_OK;
    if (status == GS_OK)
        gpu->mailbox = NULL;
    gpu->is_mailbox_taken = false;
    return status;
}
