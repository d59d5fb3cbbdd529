/* The launches and the scratch memory of one call of a library op. */
#include "cuda/library_call.h"

gs_status gs_library_call_launch(gs_library_call *call, gs_kernel_launch launch,
                                 const char *reason) {
    if (call->launches)
        return gs_launch_describe(&call->item, &launch, reason, "", call->launches);
    return gs_launch_start(&call->item, &launch);
}

gs_status gs_library_call_allocate(gs_library_call *call, int64_t bytes) {
    if (call->launches || !bytes)
        return GS_OK;
    call->scratch_bytes = bytes;
    return gs_gpu_allocate(&call->gpu->device, bytes, &call->scratch);
}

void gs_library_call_release(gs_library_call *call) {
    if (call->scratch)
        gs_gpu_release(&call->gpu->device, call->scratch, call->scratch_bytes);
}
