/* Runs a transform through cuFFT, and copies the arrays that cuFFT cannot use where they are. */
#include "cuda/fourier.h"

#include "cuda/cufft.h"

enum { SCRATCH_ALIGNMENT = 256, COPY_THREADS = 256, COPY_BLOCKS_PER_MULTIPROCESSOR = 32 };

/* cuFFT reads and writes even real numbers in pairs. */
static bool is_aligned(const char *data, gs_dtype dtype) {
    return (uintptr_t)data % (2 * (uintptr_t)gs_dtype_size(gs_dtype_part(dtype))) == 0;
}

static gs_status copy(gs_gpu *gpu, char *to, const char *from, int64_t bytes) {
    return GS_CUDA(gpu, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault,
                   gs_gpu_stream(gpu, NULL));
}

static gs_status copy_half_spectrum(gs_library_call *call, char *to) {
    gs_library_op_task task = *call->task;
    task.result = to;
    const gs_kernel_launch launch = {
        gs_half_spectrum_kernel(),
        &task,
        {COPY_THREADS, 1, 1},
        .blocks = gs_min(gs_ceil_div(task.library_op.table_size[0], COPY_THREADS),
                         (int64_t)call->gpu->properties.multiprocessors *
                             COPY_BLOCKS_PER_MULTIPROCESSOR)};
    return gs_library_call_launch(call, launch, "1-D: copies half a spectrum");
}

/* The scratch memory holds cuFFT's work area, and then any copies of the input and the result. */
static gs_status run(gs_library_call *call, const gs_fourier_plan *plan) {
    const gs_library_op_task *t = call->task;
    const gs_library_op *r = &t->library_op;
    const bool gives_reals = !gs_is_complex(r->dtype);
    const bool copies_input = gives_reals || !is_aligned(t->table[0], r->source);
    const int64_t input_bytes = copies_input ? r->table_size[0] * gs_dtype_size(r->source) : 0;
    const int64_t result_bytes =
        is_aligned(t->result, r->dtype) ? 0 : r->size * gs_dtype_size(r->dtype);
    const int64_t input_at = gs_round_up(plan->work_bytes, SCRATCH_ALIGNMENT);
    const int64_t result_at = input_at + gs_round_up(input_bytes, SCRATCH_ALIGNMENT);
    GS_TRY(gs_library_call_allocate(call, result_at + result_bytes));

    if (gives_reals)
        GS_TRY(copy_half_spectrum(call, call->scratch + input_at));
    else if (copies_input)
        GS_TRY(copy(call->gpu, call->scratch + input_at, t->table[0], input_bytes));
    char *result = result_bytes ? call->scratch + result_at : t->result;
    GS_TRY(gs_fourier_plan_run(call->gpu, plan, r->options & GS_FOURIER_IS_INVERSE,
                               copies_input ? call->scratch + input_at : t->table[0], result,
                               call->scratch));
    return result_bytes ? copy(call->gpu, t->result, result, result_bytes) : GS_OK;
}

gs_status gs_gpu_transform(gs_library_call *call) {
    gs_fourier_plan *plan;
    gs_status status = gs_fourier_plan_take(call->gpu, &call->task->library_op, &plan);
    if (status == GS_NO_DEVICE_MEMORY) { /* cuFFT cannot use the memory that our pool keeps. */
        GS_TRY(gs_gpu_trim(call->gpu));
        status = gs_fourier_plan_take(call->gpu, &call->task->library_op, &plan);
    }
    GS_TRY(status);
    status = run(call, plan);
    gs_fourier_plan_put_back(call->gpu, plan);
    return status;
}
