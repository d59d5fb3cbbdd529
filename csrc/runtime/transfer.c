#include "runtime/transfer.h"

#include "runtime/loans.h"
#include "runtime/stream.h"

/* A copy that one device can do: within its memory, or between that and the host's. */
static gs_status copy_locally(gs_device *to, gs_device *from, const gs_copy *copy,
                              const gs_call *call) {
    gs_program program;
    gs_task task;
    gs_task_init_copy(&task, &program, copy);
    task.swapped = (uint32_t)copy->swap << gs_is_gpu(from);
    if (to == from)
        return to->backend->run(to, NULL, &task, call);
    return gs_is_gpu(to) ? gs_stream(to, &task, 1u << 0, call)
                         : gs_stream(from, &task, 1u << 1, call);
}

static bool has_strides(const gs_copy *copy, const gs_strided *side, const gs_strided *wanted) {
    return !memcmp(side->stride, wanted->stride, copy->rank * sizeof(int64_t));
}

/* Only dense blocks go from GPU to GPU, so a side that is not one is packed where it is. */
static gs_status copy_between_gpus(gs_device *to, gs_device *from, const gs_copy *copy,
                                   gs_loans *loans) {
    gs_copy pack = *copy, unpack = *copy;
    int64_t bytes = copy->item_bytes;
    for (int a = 0; a < copy->rank; bytes *= copy->extent[a++])
        pack.to.stride[a] = unpack.from.stride[a] = bytes;
    const bool packs = !has_strides(copy, &copy->from, &pack.to);
    const bool unpacks = !has_strides(copy, &copy->to, &unpack.from);

    const gs_call *call = loans->call;
    pack.to.data = copy->from.data;
    unpack.from.data = copy->to.data;
    if (unpacks)
        GS_TRY(gs_loans_take(loans, to, bytes, &unpack.from.data));
    if (packs) {
        GS_TRY(gs_loans_take(loans, from, bytes, &pack.to.data));
        GS_TRY(copy_locally(from, from, &pack, call));
    }
    if (!call->report)
        GS_TRY(
            to->backend->peer_copy(to, unpack.from.data, from, pack.to.data, bytes, call->monitor));
    return unpacks ? copy_locally(to, to, &unpack, call) : GS_OK;
}

gs_status gs_transfer(gs_device *to, gs_device *from, const gs_copy *copy, const gs_call *call) {
    if (to == from || !gs_is_gpu(to) || !gs_is_gpu(from))
        return copy_locally(to, from, copy, call);
    gs_loans loans;
    gs_loans_init(&loans, call);
    return gs_loans_repay(&loans, copy_between_gpus(to, from, copy, &loans));
}
