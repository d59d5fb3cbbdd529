/* Turns CUDA's errors into statuses, and remembers a sticky error, which is one after which the
 * process can no longer use CUDA. */
#include <stdio.h>

#include "cuda/gpu.h"

static atomic_int sticky_error;
static atomic_int forks_at_start = -1;

static bool is_forked(void) { return forks_at_start >= 0 && forks_at_start != gs_fork_count(); }

#define AFTER_FORK                                                                           \
    "CUDA cannot be used in a process forked after CUDA was started: use multiprocessing's " \
    "\"spawn\" start method, or device=\"cpu\""

/* These are the errors after which driver_types.h demands a restart. They are given by number,
 * because older headers lack some of their names. */
static bool is_sticky(int code) {
    return code == 226 || code == 700 || code == 702 || code == 710 ||
           (code >= 714 && code <= 719) || code == 721 || code == 810 || code == 911;
}

/* Returns what to do about a GPU that is present but cannot be used, or NULL for other errors. */
static const char *remedy_for(cudaError_t error) {
    switch (error) {
    case cudaErrorInitializationError: return "If this is a child process: " AFTER_FORK;
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
        return "Update the NVIDIA driver, or rebuild gridstride with an older CUDA toolkit";
    case cudaErrorSystemDriverMismatch:
        return "The driver's library and kernel module differ: reboot, or reinstall the driver";
    case cudaErrorDevicesUnavailable: return "Another process has the GPU to itself: end that one";
    default: return NULL;
    }
}

/* Writes how to rebuild for a GPU that this build has no code for, and returns `text`. pip would
 * otherwise keep the installed package, or take the same wheel from its cache. */
static const char *how_to_rebuild(const gs_gpu *gpu, char *text, size_t size) {
    const int major = gpu->properties.major, minor = gpu->properties.minor;
    const int architecture = 10 * major + minor;
    snprintf(text, size,
             "This build has no code for the GPU's compute capability, %d.%d. Rebuild it%s: in "
             "gridstride's source folder, run GRIDSTRIDE_ARCHS=%d pip install --force-reinstall "
             "--no-deps --no-cache-dir .",
             major, minor, architecture < 75 ? " with CUDA_HOME set to CUDA 12" : "", architecture);
    return text;
}

static gs_status with_details(gs_status status, const gs_gpu *gpu, cudaError_t code) {
    gs_last_error()->sticky = is_sticky((int)code);
    return gs_with_details(status, (int)code, cudaGetErrorName(code), gpu ? gpu->device.index : -1);
}

bool gs_cuda_succeeded(cudaError_t error) {
    if (is_sticky((int)error))
        sticky_error = (int)error;
    return error == cudaSuccess;
}

gs_status gs_cuda_fail(const gs_gpu *gpu, cudaError_t error, const char *call) {
    gs_status status = GS_CUDA_FAILED;
    const char *advice = remedy_for(error);
    char rebuild[256];
    if (gpu &&
        (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction))
        advice = how_to_rebuild(gpu, rebuild, sizeof rebuild);
    if (advice)
        status = GS_UNAVAILABLE;
    else if (error == cudaErrorMemoryAllocation)
        status = GS_NO_DEVICE_MEMORY;
    else if (error == cudaErrorInvalidConfiguration || error == cudaErrorLaunchOutOfResources)
        status = GS_BAD_LAUNCH;
    else if (!gs_cuda_succeeded(error) && is_sticky((int)error))
        advice = "CUDA cannot recover from this: restart the process. The CPU still works";
    gs_set_message("%s failed with %s: %s%s%s", call, cudaGetErrorName(error),
                   cudaGetErrorString(error), advice ? ". " : "", advice ? advice : "");
    return with_details(status, gpu, error);
}

gs_status gs_cuda_check_usable(const gs_gpu *gpu) {
    if (is_forked())
        return with_details(GS_FAIL(GS_UNAVAILABLE, AFTER_FORK), gpu, cudaErrorInitializationError);
    return gs_cuda_check(gpu, (cudaError_t)sticky_error, "an earlier CUDA call");
}

bool gs_cuda_is_lost(void) { return is_forked() || sticky_error; }

void gs_cuda_watch_for_fork(void) { forks_at_start = gs_fork_count(); }
