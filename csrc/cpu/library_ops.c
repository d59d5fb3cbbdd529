/* The CPU's select, put and matrix product. Scans are in cpu/scan.c. */
#include "cpu/library_ops.h"

#include "cpu/blas_threads.h"
#include "cpu/numpy.h"

/* These limit how much is done between two checks for Ctrl-C. */
static const int64_t STRETCH = 1 << 20, PRODUCT_TERMS = (int64_t)1 << 32, MIN_ROWS = 64;

gs_numpy_loop gs_product_loops[GS_DTYPE_COUNT];

enum { SKIPPED_AT_ONCE = 32 };

static bool are_all_false(const char *mask) {
    uint64_t words[SKIPPED_AT_ONCE / 8], any = 0;
    memcpy(words, mask, sizeof words);
    for (int i = 0; i < SKIPPED_AT_ONCE / 8; i++)
        any |= words[i];
    return !any;
}

/* Selects from the elements [first, stop), and skips runs that are all false. In the other runs
 * every element is written, but only a selected one advances the end of the result. That spares a
 * branch that could not be predicted. */
GS_INLINE void select_stretch(const gs_library_op_task *t, int64_t first, int64_t stop,
                              int64_t *count, size_t bytes) {
    const char *mask = t->table[0], *values = t->table[1];
    char *result = t->result;
    int64_t at = *count;
    const int64_t size = t->library_op.size;
    for (int64_t run = first; run < stop; run += SKIPPED_AT_ONCE) {
        const int64_t end = gs_min(stop, run + SKIPPED_AT_ONCE);
        if (end - run == SKIPPED_AT_ONCE && are_all_false(mask + run))
            continue;
        for (int64_t i = run; i < end && at < size; at += mask[i++] != 0)
            memcpy(result + at * bytes, values ? values + i * bytes : (char *)&i,
                   values ? bytes : 8);
    }
    *count = at;
}

GS_INLINE void put_stretch(const gs_library_op_task *t, int64_t first, int64_t stop, size_t bytes) {
    const int64_t *position = (const int64_t *)t->table[0];
    const size_t step = t->library_op.table_size[1] > 1 ? bytes : 0;
    for (int64_t i = first; i < stop; i++)
        if (position[i] >= 0 && position[i] < t->library_op.size)
            memcpy(t->result + position[i] * bytes, t->table[1] + i * step, bytes);
}

static gs_status move_elements(const gs_library_op_task *t, gs_monitor *monitor) {
    const int64_t all = t->library_op.table_size[0];
    for (int64_t first = 0, count = 0; first < all; first += STRETCH) {
        GS_TRY(gs_monitor_check(monitor));
        const int64_t stop = gs_min(all, first + STRETCH);
#define SIZE_CASE(bytes)                                   \
    case bytes:                                            \
        if (t->library_op.kind == GS_LIBRARY_OP_PUT)       \
            put_stretch(t, first, stop, bytes);            \
        else                                               \
            select_stretch(t, first, stop, &count, bytes); \
        break;
        switch (gs_dtype_size(t->library_op.dtype)) {
            SIZE_CASE(1) SIZE_CASE(2) SIZE_CASE(4) SIZE_CASE(8) SIZE_CASE(16)
        }
    }
    return GS_OK;
}

/* Multiplies with NumPy's matmul loop, several small matrices or some rows of a large one at a
 * time. */
static gs_status multiply(const gs_library_op_task *t, gs_monitor *monitor) {
    const gs_library_op *r = &t->library_op;
    const int64_t bytes = gs_dtype_size(r->dtype), row_bytes = r->columns * bytes;
    const gs_matrix_strides a = gs_library_op_strides(r, 0), b = gs_library_op_strides(r, 1);
    const intptr_t strides[] = {a.matrix * bytes, b.matrix * bytes, r->rows * row_bytes,
                                a.row * bytes,    a.column * bytes, b.row * bytes,
                                b.column * bytes, row_bytes,        bytes};
    const int64_t rows = gs_max(MIN_ROWS, PRODUCT_TERMS / r->depth / r->columns);
    const int64_t matrices = gs_max(1, rows / r->rows);
    for (int64_t m = 0; m < r->matrices; m += matrices) {
        for (int64_t row = 0; row < r->rows; row += rows) {
            GS_TRY(gs_monitor_check(monitor));
            char *data[] = {(char *)t->table[0] + m * strides[0] + row * strides[3],
                            (char *)t->table[1] + m * strides[1],
                            t->result + m * strides[2] + row * row_bytes};
            const intptr_t lengths[] = {gs_min(matrices, r->matrices - m),
                                        gs_min(rows, r->rows - row), r->depth, r->columns};
            gs_product_loops[r->dtype](data, lengths, strides, NULL);
        }
    }
    return GS_OK;
}

static gs_status multiply_on_threads(const gs_library_op_task *t, const gs_call *call) {
    const int before = gs_blas_limit_threads(call->threads);
    const gs_status status = multiply(t, call->monitor);
    gs_blas_restore_threads(before);
    return status;
}

gs_status gs_cpu_perform(gs_device *device, const gs_library_op_task *task, const gs_call *call,
                         gs_launch_list *launches) {
    if (launches)
        return GS_OK; /* The CPU has no launches to list. */
    switch (task->library_op.kind) {
    case GS_LIBRARY_OP_NONE: return GS_OK;
    case GS_LIBRARY_OP_SELECT:
    case GS_LIBRARY_OP_PUT: return move_elements(task, call->monitor);
    case GS_LIBRARY_OP_PRODUCT: return multiply_on_threads(task, call);
    case GS_LIBRARY_OP_SCAN: return gs_cpu_scan(task, call);
    default: return GS_FAIL(GS_BAD_VALUE, "this library op is for GPUs");
    }
}
