// Copies a small result to pinned memory. A copy engine would be slower to follow the kernel that
// makes the result, whereas this one is launched while that runs.
#include "block.cuh"

static __global__ void mailbox_kernel(const GS_IN_PLACE gs_mailbox_arguments p) {
    await_earlier_kernels();
    if (thread_in_grid() < p.bytes)
        element<char>(p.to, thread_in_grid()) = element<char>(p.from, thread_in_grid());
}

GS_EXPORT_KERNEL(gs_mailbox_kernel, mailbox_kernel)
