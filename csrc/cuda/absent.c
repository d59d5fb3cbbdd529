/* Replaces the rest of this directory in a build without CUDA. Such a build hands out no GPU, so
 * the functions that take one are never called. */
#include "cuda/cuda.h"

static gs_status unavailable(void) {
    gs_set_message("this gridstride was built without CUDA: reinstall it on x86-64 or Arm Linux, "
                   "without GRIDSTRIDE_CUDA=0, or use device=\"cpu\"");
    return gs_with_details(GS_UNAVAILABLE, 100, "cudaErrorNoDevice", -1);
}

int gs_cuda_toolkit_version(void) { return 0; }
int gs_cuda_driver_version(void) { return 0; }

gs_status gs_cuda_discover(int *count) {
    *count = 0;
    return GS_OK;
}

bool gs_cuda_is_discovered(void) { return true; }
gs_status gs_cuda_synchronize_all(gs_monitor *monitor) { return GS_OK; }
gs_status gs_cuda_release_memory(void) { return GS_OK; }
gs_status gs_cuda_set_memory_limit(int64_t bytes) { return GS_OK; }
bool gs_cuda_load_blas(const char *path) { return false; }
bool gs_cuda_load_fft(const char *path) { return false; }
const char *gs_cuda_take_refusal(void) { return NULL; }
const gs_gpu_properties *gs_cuda_properties(const gs_device *device) { return NULL; }

gs_status gs_cuda_device(int index, gs_device **device) { return unavailable(); }
gs_status gs_cuda_memory_info(gs_device *device, gs_memory_info *info) { return unavailable(); }
gs_status gs_cuda_allocate_locked(gs_device *device, int64_t bytes, char **data) {
    return unavailable();
}
void gs_cuda_free_locked(gs_device *device, char *data) {}
gs_status gs_cuda_main_stream(gs_device *device, uintptr_t *stream) { return unavailable(); }
gs_status gs_cuda_order_streams(gs_device *device, uintptr_t first, uintptr_t second) {
    return unavailable();
}
gs_status gs_cuda_with_current(gs_device *device, void (*action)(void *), void *context,
                               float *ms) {
    return unavailable();
}
gs_status gs_cuda_device_of(const void *data, gs_device **device) { return unavailable(); }
