// Copies a small result to the mailbox, a buffer of pinned host memory. A copy engine would be slow
// to start after the kernel that makes the result, whereas this kernel is launched while that one
// still runs.
#include "block.cuh"

static __global__ void mailbox_kernel(const GS_IN_PLACE gs_mailbox_arguments p) {
    await_earlier_kernels();
    if (thread_in_grid() < p.bytes)
        element<char>(p.to, thread_in_grid()) = element<char>(p.from, thread_in_grid());
}

// Brings a few bytes the other way, among its own arguments, so that the host waits for nothing.
static __global__ void parcel_kernel(const GS_IN_PLACE gs_parcel_arguments p) {
    await_earlier_kernels();
    if (thread_in_grid() < p.bytes)
        element<char>(p.to, thread_in_grid()) = p.content[thread_in_grid()];
}

GS_EXPORT_KERNEL(gs_mailbox_kernel, mailbox_kernel)
GS_EXPORT_KERNEL(gs_parcel_kernel, parcel_kernel)
