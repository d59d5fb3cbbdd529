// cuBLAS's matrix product, by columns as its documentation defines it. The tests load it from this
// library itself.
#include "machine.h"

#include "core/ops.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

namespace {

struct matrices {
    char *data;
    int64_t row, column, matrix;
};

struct product {
    matrices a, b, c;
    int64_t m, n, k, count;
    int type;
};

template <class Stored, class Load, class Store>
void multiply_as(const product &p, Load load, Store store) {
    const auto at = [](matrices x, int64_t number, int64_t row, int64_t column) {
        return in_global_memory((Stored *)x.data + number * x.matrix + row * x.row +
                                column * x.column);
    };
    for (int64_t number = 0; number < p.count; number++) {
        for (int64_t i = 0; i < p.m * p.n; i++) {
            gs_complex128 sum = {0, 0};
            for (int64_t j = 0; j < p.k; j++)
                sum = gs_add_C128(sum, gs_multiply_C128(load(*at(p.a, number, i % p.m, j)),
                                                        load(*at(p.b, number, j, i / p.m))));
            *at(p.c, number, i % p.m, i / p.m) = store(sum);
        }
    }
}

void multiply(const void *arguments) {
    const product &p = *(const product *)arguments;
#define TYPE_CASE(number, T)                                                   \
    case number:                                                               \
        return multiply_as<gs_stored_##T>(                                     \
            p, [](gs_stored_##T x) { return gs_to_C128_##T(gs_load_##T(x)); }, \
            [](gs_complex128 z) { return gs_store_##T(gs_to_##T##_C128(z)); });
    switch (p.type) {
        TYPE_CASE(0, F32) TYPE_CASE(1, F64) TYPE_CASE(2, F16) TYPE_CASE(4, C64) TYPE_CASE(5, C128)
    }
}

} // namespace

// A handle points to its stream.
EXPORTED int cublasCreate_v2(cudaStream_t **handle) {
    *handle = new cudaStream_t;
    return 0;
}
EXPORTED int cublasSetStream_v2(cudaStream_t *handle, cudaStream_t stream) {
    *handle = stream;
    return 0;
}
EXPORTED int cublasSetMathMode(void *, int) { return 0; }
EXPORTED const char *cublasGetStatusName(int status) {
    return status == 7 ? "CUBLAS_STATUS_INVALID_VALUE" : "CUBLAS_STATUS_EXECUTION_FAILED";
}

EXPORTED int cublasGemmStridedBatchedEx_64(cudaStream_t *handle, int turns_a, int turns_b,
                                           int64_t m, int64_t n, int64_t k, const void *, char *a,
                                           int type, int64_t lda, long long a_stride, char *b, int,
                                           int64_t ldb, long long b_stride, const void *, char *c,
                                           int, int64_t ldc, long long c_stride, int64_t count, int,
                                           int) {
    if (lda < (turns_a ? k : m) || ldb < (turns_b ? n : k) || ldc < m)
        return 7;
    product p = {{a, turns_a ? lda : 1, turns_a ? 1 : lda, a_stride},
                 {b, turns_b ? ldb : 1, turns_b ? 1 : ldb, b_stride},
                 {c, 1, ldc, c_stride},
                 m,
                 n,
                 k,
                 count,
                 type};
    static const sim_kernel kernel = {sizeof p, multiply};
    const cudaLaunchConfig_t config = {{1, 1, 1}, {1, 1, 1}, 0, *handle, nullptr, 0};
    void *arguments = &p;
    return cudaLaunchKernelExC(&config, &kernel, &arguments) ? 13 : 0;
}
