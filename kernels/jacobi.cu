// Finds the eigenvalues and eigenvectors of many real symmetric matrices, of up to 3 by 3. Each
// thread keeps one matrix in registers, and rotates its axes until only the diagonal is left.
#include "block.cuh"

enum { MAX_SWEEPS = 24 }; // Five or six are enough, unless there is a NaN.

template <int N> struct rotated_matrix {
    double a[N][N], vectors[N][N];

    // Turns the axes p and q so that a[p][q] becomes 0. Returns false if it was negligible already.
    __device__ bool rotate(int p, int q) {
        const double off = a[p][q];
        if (fabs(off) <= 0x1p-60 * fabs(a[p][p]) + 0x1p-60 * fabs(a[q][q]))
            return false;
        const double cotangent = (a[q][q] / 2 - a[p][p] / 2) / off; // of twice the angle
        const double tangent =
            copysign(1.0, cotangent) / (fabs(cotangent) + sqrt(fma(cotangent, cotangent, 1.0)));
        const double cosine = 1 / sqrt(fma(tangent, tangent, 1.0)), sine = tangent * cosine;
        const auto turn = [=](double &x, double &y) {
            const double old_x = x;
            x = fma(cosine, x, -sine * y);
            y = fma(cosine, y, sine * old_x);
        };
        a[p][p] -= tangent * off;
        a[q][q] += tangent * off;
        a[p][q] = a[q][p] = 0;
#pragma unroll
        for (int i = 0; i < N; i++) {
            turn(vectors[i][p], vectors[i][q]);
            if (i != p && i != q) {
                turn(a[i][p], a[i][q]);
                a[p][i] = a[i][p], a[q][i] = a[i][q];
            }
        }
        return true;
    }

    __device__ void put_in_order(int p, int q) {
        if (!(a[q][q] < a[p][p]))
            return;
        const auto swap = [](double &x, double &y) {
            const double old_x = x;
            x = y, y = old_x;
        };
        swap(a[p][p], a[q][q]);
#pragma unroll
        for (int i = 0; i < N; i++)
            swap(vectors[i][p], vectors[i][q]);
    }
};

// Calls visit(i, j) for each element of a matrix, with indices that are constants.
template <int N, class Visit> GS_DEVICE void each_element(Visit visit) {
#pragma unroll
    for (int at = 0; at < N * N; at++)
        visit(at / N, at % N);
}

template <int N> GS_DEVICE void diagonalize(const gs_library_op_task &t, int64_t matrix) {
    rotated_matrix<N> m;
    each_element<N>([&](int i, int j) {
        m.a[i][j] = element<double>(t.table[0], (matrix * N + max(i, j)) * N + min(i, j));
        m.vectors[i][j] = i == j;
    });
    bool has_rotated = true;
#pragma unroll 1
    for (int sweep = 0; has_rotated && sweep < MAX_SWEEPS; sweep++) {
        has_rotated = false;
        each_element<N>([&](int p, int q) { has_rotated |= p < q && m.rotate(p, q); });
    }
    each_element<N>([&](int p, int q) {
        if (p < q)
            m.put_in_order(p, q);
    });
    const int64_t first_vector = t.library_op.matrices * N + matrix * N * N;
    each_element<N>([&](int i, int j) {
        if (i == j)
            element<double>(t.result, matrix * N + i) = m.a[i][i];
        element<double>(t.result, first_vector + (i * N + j)) = m.vectors[i][j];
    });
}

static __global__ void jacobi_kernel(const GS_IN_PLACE gs_library_op_task task) {
    await_earlier_kernels();
    if (thread_in_grid() >= task.library_op.matrices)
        return;
    switch (task.library_op.rows) {
    case 1: return diagonalize<1>(task, thread_in_grid());
    case 2: return diagonalize<2>(task, thread_in_grid());
    default: return diagonalize<3>(task, thread_in_grid());
    }
}

GS_EXPORT_KERNEL(gs_jacobi_kernel, jacobi_kernel)
