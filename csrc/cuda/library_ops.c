/* Runs library ops on a GPU. Scans, ranks, sorts and small matrices are launched here, and each has
 * its file in kernels/. The other ops are passed to indexing.c, blas.c and fourier.c. */
#include "cuda/blas.h"
#include "cuda/fourier.h"
#include "cuda/indexing.h"

enum { MATRIX_THREADS = 128 };
enum { RANKS_THREADS = 128, RANKS_SHARED_BYTES = 32 << 10, KEYS_PER_THREAD = 16 };
enum { LONG_RANKS_BLOCKS_PER_MULTIPROCESSOR = 4 };

/* A scan's tile is one warp wide, so that it moves in whole cache lines. It is narrower if the
 * array is, and wider if the array has too few rows to fill it. */
static void choose_scan_tile(gs_scan_arguments *a, int64_t elements) {
    const gs_lines lines = a->task.library_op.lines;
    const int64_t wanted =
        gs_max(GS_WARP, elements / gs_power_of_two_from(lines.outer * lines.length));
    const int64_t width =
        gs_min(gs_min(wanted, GS_SCAN_THREADS), gs_power_of_two_from(lines.inner));
    const int64_t most = elements / width;
    a->width_shift = __builtin_ctzll(width);
    a->bands = gs_ceil_div(lines.inner, width);
    a->height = gs_ceil_div(lines.length, most);
    a->rows = a->height > 1 ? most : most / lines.length * lines.length;
    a->nodes = 0;
    for (int64_t count = a->height; a->height > 1 && count; count /= GS_SCAN_THREADS / width)
        a->nodes += count;
}

static gs_status scan(gs_library_call *call) {
#define SCAN_ROW(S, T) {gs_##S##_kernel, sizeof(gs_##S##_item), sizeof(gs_##S##_state)},
    static const struct kind {
        const void *(*kernel)(void);
        int64_t item_bytes, state_bytes;
    } kinds[] = {GS_SCANS(SCAN_ROW)};
    const gs_lines lines = call->task->library_op.lines;
    const struct kind *k = &kinds[gs_scan_kind_of(&call->task->library_op)];
    const int64_t rows = GS_SCAN_ROWS(k->item_bytes);
    gs_scan_arguments a = {.task = *call->task};
    choose_scan_tile(&a, GS_SCAN_THREADS * rows);
    const int64_t sheets =
        a.height > 1 ? lines.outer : gs_ceil_div(lines.outer * lines.length, a.rows);
    gs_kernel_launch l = {k->kernel(),
                          &a,
                          {GS_SCAN_THREADS, 1, 1},
                          sheets * a.height * a.bands,
                          .shared_bytes = GS_PACK_BYTES /* These hold the tile's number. */};
    a.items = gs_launch_reserve(&l, GS_SCAN_THREADS * (rows + 1) * k->item_bytes);
    a.totals = gs_launch_reserve(
        &l, gs_min(GS_SCAN_THREADS, GS_SCAN_THREADS / GS_WARP << a.width_shift) * k->state_bytes);
    if (a.height > 1) {
        const int64_t words =
            1 + (sheets * a.bands * a.nodes * k->state_bytes / 4 << a.width_shift);
        GS_TRY(gs_library_call_allocate(call, 8 * words));
        GS_TRY(gs_clear_scratch(call, words));
        a.scratch = call->scratch;
    }
    return gs_library_call_launch(call, l, "1-D: scans a tile in shared memory");
}

static gs_status select_ranks(gs_library_call *call) {
    const gs_library_op *r = &call->task->library_op;
    const int64_t lanes =
        gs_min(GS_WARP, gs_power_of_two_from(gs_ceil_div(r->lines.length, KEYS_PER_THREAD)));
    const int64_t bytes = gs_ceil_div(r->lines.length, lanes) * gs_dtype_size(r->dtype);
    const int64_t threads = gs_min(RANKS_THREADS, gs_power_of_two_to(RANKS_SHARED_BYTES / bytes));
    gs_ranks_arguments a = {*call->task, lanes};
    const gs_kernel_launch l = {gs_ranks_kernel(),
                                &a,
                                {threads, 1, 1},
                                gs_ceil_div(r->lines.outer * r->lines.inner * lanes, threads),
                                .shared_bytes = (int)(threads * bytes)};
    return gs_library_call_launch(call, l, "1-D: a few threads select in each line");
}

static gs_status select_ranks_in_long_line(gs_library_call *call) {
    const gs_library_op *r = &call->task->library_op;
    const int64_t rounds = gs_ceil_div(r->options, GS_DIGIT_BITS);
    const int64_t bytes = rounds * r->size * (int64_t)sizeof(gs_rank_search);
    GS_TRY(gs_library_call_allocate(call, bytes));
    GS_TRY(gs_clear_scratch(call, bytes / 8));
    gs_long_ranks_arguments a = {*call->task, .shift = r->options};
    const gs_kernel_launch counting = {
        gs_long_ranks_kernel(),
        &a,
        {GS_LONG_RANKS_THREADS, 1, 1},
        gs_min(gs_ceil_div(r->lines.length, (int64_t)GS_LONG_RANKS_THREADS * KEYS_PER_THREAD),
               (int64_t)call->gpu->properties.multiprocessors *
                   LONG_RANKS_BLOCKS_PER_MULTIPROCESSOR),
        .shared_bytes = (int)(r->size * GS_DIGITS * sizeof(uint32_t))};
    gs_kernel_launch choosing = counting;
    choosing.blocks = choosing.least_blocks = r->size;
    for (int64_t round = 0; round < rounds; round++) {
        a.searches = call->scratch ? (gs_rank_search *)call->scratch + round * r->size : NULL;
        a.known_bits = round ? UINT64_MAX << a.shift : 0;
        a.shift = (int)gs_max(0, a.shift - GS_DIGIT_BITS);
        a.is_counting = true;
        GS_TRY(gs_library_call_launch(call, counting, "1-D: counts a digit of the keys"));
        a.is_counting = false;
        GS_TRY(gs_library_call_launch(call, choosing, "1-D: a block finds each rank's digit"));
    }
    return GS_OK;
}

/* With values, only the sorted values are the result. The sorted keys then go to the start of the
 * scratch memory. */
static gs_status sort(gs_library_call *call) {
    const gs_library_op_task *t = call->task;
    gs_sort s = {t->table[0],
                 t->result,
                 (const uint32_t *)t->table[1],
                 (uint32_t *)t->result,
                 t->library_op.size,
                 gs_dtype_size(t->library_op.source),
                 t->library_op.options,
                 NULL,
                 gs_gpu_stream(call->gpu, NULL)};
    const int64_t keys_bytes = s.values ? gs_round_up(s.count * s.key_bytes, 256) : 0;
    size_t bytes;
    /* The runtime remembers this thread's last error even after we have handled it, and CUB would
     * report that error as its own. */
    gs_cuda_succeeded(cudaGetLastError());
    GS_TRY(GS_CUDA(call->gpu, gs_radix_sort, &s, &bytes));
    GS_TRY(gs_library_call_allocate(call, keys_bytes + (int64_t)bytes));
    s.sorted_keys = s.values ? call->scratch : t->result;
    s.scratch = call->scratch + keys_bytes;
    return GS_CUDA(call->gpu, gs_radix_sort, &s, &bytes);
}

static gs_status eliminate(gs_library_call *call) {
#define ELIMINATION_ROW(T, LANES) {gs_elimination_##T##_##LANES##_kernel, GS_##T, LANES},
    static const struct kind {
        const void *(*kernel)(void);
        int dtype, lanes;
    } kinds[] = {GS_ELIMINATIONS(ELIMINATION_ROW)};
    gs_library_op_task task = *call->task;
    const gs_library_op *r = &task.library_op;
    const struct kind *k = kinds;
    while (k->dtype != r->dtype || k->lanes < r->rows)
        k++;
    const int64_t threads = r->matrices * gs_ceil_div(r->columns, GS_COLUMNS_AT_ONCE) * k->lanes;
    const gs_kernel_launch l = {
        k->kernel(), &task, {MATRIX_THREADS, 1, 1}, .blocks = gs_ceil_div(threads, MATRIX_THREADS)};
    return gs_library_call_launch(call, l, "1-D: a thread for each row of a small matrix");
}

static gs_status diagonalize(gs_library_call *call) {
    gs_library_op_task task = *call->task;
    const gs_kernel_launch l = {gs_jacobi_kernel(),
                                &task,
                                {MATRIX_THREADS, 1, 1},
                                .blocks = gs_ceil_div(task.library_op.matrices, MATRIX_THREADS)};
    return gs_library_call_launch(call, l, "1-D: a thread for each small matrix");
}

/* NVIDIA's libraries choose their own launches, so there is nothing to describe for them. */
static gs_status perform(gs_library_call *call) {
    switch (call->task->library_op.kind) {
    case GS_LIBRARY_OP_SCAN: return scan(call);
    case GS_LIBRARY_OP_RANKS:
        return call->task->library_op.lines.length > GS_MAX_RANKED ? select_ranks_in_long_line(call)
                                                                   : select_ranks(call);
    case GS_LIBRARY_OP_SORT: return call->launches ? GS_OK : sort(call);
    case GS_LIBRARY_OP_PRODUCT:
        return call->launches ? GS_OK : gs_blas_multiply(call->gpu, call->task);
    case GS_LIBRARY_OP_FOURIER: return call->launches ? GS_OK : gs_gpu_transform(call);
    case GS_LIBRARY_OP_SOLVE:
    case GS_LIBRARY_OP_PIVOTS: return eliminate(call);
    case GS_LIBRARY_OP_EIGEN: return diagonalize(call);
    default: return gs_move_elements(call);
    }
}

static gs_status perform_and_release(gs_library_call *call) {
    const gs_status status = perform(call);
    gs_library_call_release(call);
    return status;
}

gs_status gs_gpu_perform(gs_device *device, const gs_library_op_task *task, const gs_call *settings,
                         gs_launch_list *launches) {
    const gs_call own = gs_call_for_data_movement(settings);
    gs_library_call call = {gs_gpu_of(device), task, {device, .call = &own}, .launches = launches};
    GS_RETURN_ON_GPU(call.gpu, perform_and_release(&call));
}
