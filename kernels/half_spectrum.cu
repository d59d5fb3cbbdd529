// Copies the input of a transform to real numbers, which cuFFT would otherwise overwrite.
//
// That input is half of a spectrum, and the other half is its complex conjugate at the opposite
// frequencies. The first column, and for an even length the last, lie in both halves. cuFFT gives
// undefined results unless they have that symmetry, whereas NumPy ignores what breaks it. So each
// of their elements is averaged with the conjugate of its opposite.
#include "block.cuh"

// Returns the row whose frequencies are the negatives of this row's.
GS_DEVICE int64_t opposite_row(int64_t row, const int64_t *sides) {
    const int64_t i = row / sides[1] % sides[0], j = row % sides[1];
    return row + (i ? sides[0] - 2 * i : 0) * sides[1] + (j ? sides[1] - 2 * j : 0);
}

template <class R> GS_DEVICE void copy_half_spectrum(const gs_library_op_task &t) {
    typedef pack<R, 2> number;
    const int64_t length = t.library_op.sides[2], width = length / 2 + 1;
    // The spectrum may be aligned only as its parts are.
    const auto read = [&](int64_t i) {
        return number{{element<R>(t.table[0], 2 * i), element<R>(t.table[0], 2 * i + 1)}};
    };
    const int64_t column_step = threads_in_grid() % width;
    int64_t column = thread_in_grid() % width;
    for (int64_t i = thread_in_grid(); i < t.library_op.table_size[0]; i += threads_in_grid()) {
        number z = read(i);
        if (column == 0 || 2 * column == length) {
            const number other = read(opposite_row(i / width, t.library_op.sides) * width + column);
            z = {{z.item[0] / 2 + other.item[0] / 2, z.item[1] / 2 - other.item[1] / 2}};
        }
        element<number>(t.result, i) = z;
        column += column_step - (column + column_step < width ? 0 : width);
    }
}

static __global__ void half_spectrum_kernel(const GS_IN_PLACE gs_library_op_task task) {
    await_earlier_kernels();
    if (task.library_op.source == GS_C64)
        copy_half_spectrum<float>(task);
    else
        copy_half_spectrum<double>(task);
}

GS_EXPORT_KERNEL(gs_half_spectrum_kernel, half_spectrum_kernel)
