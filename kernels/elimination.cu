// Solves many small systems of equations, by Gaussian elimination with partial pivoting.
//
// A few lanes of a warp share a matrix, and each keeps one row in registers. Rows are never moved.
// Instead each lane knows the position that its row would have after the swaps, and all lanes know
// which of them holds each pivot. A register array can be indexed only by constants, so every loop
// is unrolled to the number of lanes, and skips what lies beyond the matrix.
#include "block.cuh"

// These let one template serve real and complex numbers.
template <class T> GS_DEVICE T from_real(double x) {
    T result = {};
    memcpy(&result, &x, sizeof x);
    return result;
}
GS_DEVICE double times(double a, double b) { return a * b; }
GS_DEVICE double over(double a, double b) { return a / b; }
GS_DEVICE double less_product(double a, double b, double c) { return fma(-b, c, a); }
GS_DEVICE double size_of(double a) { return fabs(a); }
GS_DEVICE gs_complex128 times(gs_complex128 a, gs_complex128 b) { return gs_multiply_C128(a, b); }
static __device__ __noinline__ gs_complex128 over(gs_complex128 a, gs_complex128 b) {
    return gs_divide_C128(a, b);
}
GS_DEVICE gs_complex128 less_product(gs_complex128 a, gs_complex128 b, gs_complex128 c) {
    return gs_subtract_C128(a, gs_multiply_C128(b, c));
}
GS_DEVICE double size_of(gs_complex128 a) { return fabs(a.re) + fabs(a.im); }

template <class T, int LANES> struct factored_matrix {
    const int side, lane;
    T row[LANES] = {}; // Multipliers to the left of the diagonal, and the upper factor from it on.
    T pivot = {};      // The row's element on the diagonal.
    int position = lane;
    uint64_t holders = 0; // Four bits for each pivot, which name its lane.
    bool has_odd_swaps = false;

    // Returns the value that the lane of pivot k has.
    template <class V> __device__ V from_pivot(int k, V value) const {
        return shuffle_from(value, threadIdx.x - lane + (holders >> 4 * k & 15));
    }

    // Finds the lane with the largest candidate. The leading 27 bits of the sizes decide, which
    // leaves room in one word for the lane's number. NaN wins, and 0 loses to any other number.
    __device__ uint32_t lane_of_largest(T x, bool is_candidate) const {
        const uint32_t leading = uint32_t(gs_double_bits(fabs(size_of(x))) >> 32) & ~15u;
        uint32_t key = is_candidate ? max(leading, size_of(x) != 0 ? 16u : 0u) | 1u << 31 : 0;
        key |= 15 - lane;
#pragma unroll
        for (int distance = 1; distance < LANES; distance *= 2)
            key = max(key, shuffle_from(key, threadIdx.x ^ distance));
        return 15 - (key & 15);
    }

    __device__ void eliminate() {
#pragma unroll
        for (int k = 0; k < LANES; k++) {
            if (k >= side)
                break;
            const int holder = int(lane_of_largest(row[k], position >= k && lane < side));
            holders |= uint64_t(holder) << 4 * k;
            const int vacated = from_pivot(k, position);
            has_odd_swaps ^= vacated != k;
            position = lane == holder ? k : position == k ? vacated : position;
            const T divisor = from_pivot(k, row[k]);
            if (position == k)
                pivot = divisor;
            if (position > k && size_of(divisor) != 0)
                row[k] = over(row[k], divisor);
#pragma unroll
            for (int j = k + 1; j < LANES; j++) {
                if (j >= side)
                    break;
                const T above = from_pivot(k, row[j]);
                if (position > k)
                    row[j] = less_product(row[j], row[k], above);
            }
        }
    }

    // Takes this lane's element of a right-hand side, and returns the element of the solution that
    // belongs at its position. A pivot of 0 makes the solution's first element infinite or NaN.
    __device__ T substitute(T y, T inverse_of_pivot) const {
#pragma unroll
        for (int k = 0; k < LANES - 1; k++) {
            if (k >= side - 1)
                break;
            const T known = from_pivot(k, y);
            if (position > k)
                y = less_product(y, row[k], known);
        }
#pragma unroll
        for (int k = LANES - 1; k > 0; k--) {
            if (k >= side)
                continue;
            const T known = from_pivot(k, times(y, inverse_of_pivot));
            if (position < k)
                y = less_product(y, row[k], known);
        }
        return times(y, inverse_of_pivot);
    }
};

// Each group of lanes takes one matrix and up to GS_COLUMNS_AT_ONCE of its right-hand sides. Lanes
// with nothing to do still take part in the shuffles.
template <class T, int LANES> GS_DEVICE void solve(const gs_library_op_task &t) {
    const gs_library_op &r = t.library_op;
    const int64_t group = thread_in_grid() / LANES, n = r.rows;
    const int64_t batches = (r.columns + GS_COLUMNS_AT_ONCE - 1) / GS_COLUMNS_AT_ONCE;
    const int64_t matrix = batches > 1 ? group / batches : group;
    factored_matrix<T, LANES> m = {int(n), int(threadIdx.x % LANES)};
    const bool has_row = matrix < r.matrices && m.lane < n;
#pragma unroll
    for (int j = 0; j < LANES; j++)
        if (has_row && j < n)
            m.row[j] = element<T>(t.table[0], (matrix * n + m.lane) * n + j);
    m.eliminate();

    if (r.kind == GS_LIBRARY_OP_PIVOTS) {
        const bool is_negated = m.has_odd_swaps && m.position == 0;
        if (has_row)
            element<T>(t.result, matrix * n + m.position) =
                is_negated ? times(from_real<T>(-1), m.pivot) : m.pivot;
        return;
    }
    const T inverse_of_pivot = over(from_real<T>(1), m.pivot);
    const int64_t first = (group - matrix * batches) * GS_COLUMNS_AT_ONCE;
#pragma unroll 1
    for (int64_t c = first; c < first + gs_min(r.columns, GS_COLUMNS_AT_ONCE); c++) {
        const bool is_wanted = has_row && c < r.columns;
        T y = from_real<T>(c == m.lane);
        if (is_wanted && t.table[1])
            y = element<T>(t.table[1], (matrix * n + m.lane) * r.columns + c);
        y = m.substitute(y, inverse_of_pivot);
        if (is_wanted)
            element<T>(t.result, (matrix * n + m.position) * r.columns + c) = y;
    }
}

// Each size has a kernel of its own, so that a small one does not pay for a large one's registers.
#define DEFINE_ELIMINATION(T, LANES)                                                            \
    static __global__ void eliminate_##T##_##LANES(const GS_IN_PLACE gs_library_op_task task) { \
        await_earlier_kernels();                                                                \
        solve<gs_value_##T, LANES>(task);                                                       \
    }                                                                                           \
    GS_EXPORT_KERNEL(gs_elimination_##T##_##LANES##_kernel, eliminate_##T##_##LANES)
GS_ELIMINATIONS(DEFINE_ELIMINATION)
