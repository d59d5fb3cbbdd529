/* Matrix products by cuBLAS, which is loaded at run time. The declarations here follow cublas_api.h
 * and library_types.h, so that building needs neither header. */
#include <dlfcn.h>
#include <stdlib.h>

#include "cuda/blas.h"

enum {
    ALLOCATION_FAILED = 3,
    NO_NARROW_SUMS = 16, /* In this math mode, partial sums are not rounded to float16. */
    FLOAT32 = 68,
    PEDANTIC_FLOAT32 = 69, /* No setting turns this compute type into TF32. */
    FLOAT64 = 70,
    PEDANTIC_FLOAT64 = 71,
    DEFAULT_ALGORITHM = -1,
};

/* The lock lets only one thread at a time use these functions and the GPUs' handles. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int (*create)(void **handle);
    int (*set_stream)(void *handle, cudaStream_t);
    int (*set_math_mode)(void *handle, int mode);
    const char *(*status_name)(int status);
    int (*multiply)(void *handle, int transposes_a, int transposes_b, int64_t m, int64_t n,
                    int64_t k, const void *alpha, const void *a, int a_type, int64_t a_pitch,
                    long long a_stride, const void *b, int b_type, int64_t b_pitch,
                    long long b_stride, const void *beta, void *c, int c_type, int64_t c_pitch,
                    long long c_stride, int64_t count, int compute_type, int algorithm);
} blas;

/* Finds cuBLAS's functions. `multiply` is set last, so it shows that all of them were found. */
static void load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    blas.create = dlsym(library, "cublasCreate_v2");
    blas.set_stream = dlsym(library, "cublasSetStream_v2");
    blas.set_math_mode = dlsym(library, "cublasSetMathMode");
    blas.status_name = dlsym(library, "cublasGetStatusName");
    if (blas.create && blas.set_stream && blas.set_math_mode && blas.status_name)
        blas.multiply = dlsym(library, "cublasGemmStridedBatchedEx_64");
}

bool gs_cuda_load_blas(const char *path) {
    pthread_mutex_lock(&lock);
    if (!blas.multiply)
        load(path);
    const bool is_loaded = blas.multiply != NULL;
    pthread_mutex_unlock(&lock);
    return is_loaded;
}

/* An environment variable can make cuBLAS emulate float64 with fewer bits, unless the compute type
 * is pedantic. The pedantic type takes 1.25 times as long on an H200, so it is used only when the
 * variable is set. */
static int compute_type(gs_dtype dtype) {
    if (gs_dtype_part(dtype) == GS_F64)
        return getenv("CUBLAS_EMULATE_DOUBLE_PRECISION") ? PEDANTIC_FLOAT64 : FLOAT64;
    return dtype == GS_F16 ? FLOAT32 : PEDANTIC_FLOAT32;
}

/* cuBLAS reads matrices by columns, and so sees each of ours transposed. It is therefore asked for
 * the product of b transposed and a transposed, which is the transpose of a times b. */
static int multiply(gs_gpu *gpu, const gs_library_op_task *task) {
    static const int types[] = {
        [GS_F16] = 2, [GS_F32] = 0, [GS_F64] = 1, [GS_C64] = 4, [GS_C128] = 5};
    /* cuBLAS reads the factors one and zero as real or as complex numbers, so they have the size
     * and alignment of complex ones. */
    static const _Alignas(16) float narrow[2][2] = {{1, 0}, {0, 0}};
    static const _Alignas(16) double wide[2][2] = {{1, 0}, {0, 0}};
    const gs_library_op *r = &task->library_op;
    const bool is_wide = gs_dtype_part(r->dtype) == GS_F64;
    const gs_matrix_strides a = gs_library_op_strides(r, 0), b = gs_library_op_strides(r, 1);
    const void *one = is_wide ? (const void *)wide[0] : narrow[0];
    const void *zero = is_wide ? (const void *)wide[1] : narrow[1];
    const int type = types[r->dtype];
    int status = gpu->blas ? 0 : blas.create(&gpu->blas);
    if (!status)
        status = blas.set_stream(gpu->blas, gs_gpu_stream(gpu, NULL));
    if (!status)
        status = blas.set_math_mode(gpu->blas, NO_NARROW_SUMS);
    if (status)
        return status;
    return blas.multiply(gpu->blas, gs_has_bit(r->options, 1), gs_has_bit(r->options, 0),
                         r->columns, r->rows, r->depth, one, task->table[1], type, b.row * b.column,
                         b.matrix, task->table[0], type, a.row * a.column, a.matrix, zero,
                         task->result, type, r->columns, r->rows * r->columns, r->matrices,
                         compute_type(r->dtype), DEFAULT_ALGORITHM);
}

gs_status gs_blas_multiply(gs_gpu *gpu, const gs_library_op_task *task) {
    pthread_mutex_lock(&lock);
    const int status = multiply(gpu, task);
    pthread_mutex_unlock(&lock);
    if (!status)
        return GS_OK;
    gs_set_message("cuBLAS failed with %s. Set GRIDSTRIDE_CUBLAS=0 to multiply without it",
                   blas.status_name(status));
    return gs_with_details(status == ALLOCATION_FAILED ? GS_NO_DEVICE_MEMORY : GS_CUDA_FAILED,
                           status, blas.status_name(status), gpu->device.index);
}
