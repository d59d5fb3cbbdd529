/* A library op is work that is not a loop over tiles, such as a matrix product or a sort. Each
 * back end does it in its own way. It reads one or two whole arrays, its tables, and writes one
 * array. All of them are dense, in C order and on one device. */
#pragma once

#include "core/dtype.h"

typedef enum {
    GS_LIBRARY_OP_NONE,
    /* Takes (mask, values), and gives the values where the mask is true. Without values, it
     * gives the positions where the mask is true. */
    GS_LIBRARY_OP_SELECT,
    /* Takes (positions, values), and writes each value at its position in the result. A single
     * value goes to every position. The result keeps its other elements. Negative positions are
     * skipped, and the last of several equal positions wins. */
    GS_LIBRARY_OP_PUT,
    /* Takes (a, b), two stacks of matrices, and gives their products. Either stack may hold just
     * one matrix. */
    GS_LIBRARY_OP_PRODUCT,
    /* Takes (values), and combines each with all the values before it in its line. core/scan.h
     * lists the dtypes. */
    GS_LIBRARY_OP_SCAN,

    /* The remaining kinds are for GPUs only, because the CPU uses NumPy for them. */
    /* Takes (keys, ranks), where the keys are uint32 or uint64. For each rank in turn, gives the
     * key that has that rank in each line. The ranks are int64 and in range, either shared by all
     * lines or given for each. A line has at most GS_MAX_RANKED keys, unless it is the only one. It
     * may then have fewer than 2^32, for at most GS_MAX_LONG_RANKS ranks, and any real numbers of 4
     * or 8 bytes may stand for the keys. The option is as for a sort. */
    GS_LIBRARY_OP_RANKS,
    /* Takes (keys, values), and gives the uint32 values stably sorted by their keys. Without
     * values, it gives the sorted keys. The option is the number of low bits of a key that
     * count. */
    GS_LIBRARY_OP_SORT,
    /* Takes (values), and gives their Fourier transform over one to three neighbouring axes,
     * without scaling it. Those are the last axes, or for complex numbers they may be the first.
     * Opposite real numbers stands the first half of the spectrum along the last axis. */
    GS_LIBRARY_OP_FOURIER,

    /* These take stacks of small square matrices, of float64 or complex128. */
    /* Takes (a, b), and gives the x for which a @ x is b. Without b it gives the inverse. For a
     * singular matrix the first element of x is not finite. */
    GS_LIBRARY_OP_SOLVE,
    /* Takes (a), and gives for each matrix a row of numbers whose product is the determinant. */
    GS_LIBRARY_OP_PIVOTS,
    /* Takes (a), which is real, and of which only the lower triangles count. Gives one vector, with
     * the ascending eigenvalues of all matrices and then their matrices of eigenvectors. */
    GS_LIBRARY_OP_EIGEN,
} gs_library_op_kind;

enum { GS_MAX_RANKED = 4096, GS_MAX_LONG_RANKS = 4, GS_MAX_SOLVED = 16, GS_MAX_EIGEN = 3 };

GS_INLINE bool gs_library_op_needs_gpu(int kind) { return kind > GS_LIBRARY_OP_SCAN; }

/* The operation of a scan, given as its option. Minimum and maximum treat integers as signed. */
enum {
    GS_SCAN_ADD,
    GS_SCAN_MULTIPLY,
    GS_SCAN_MINIMUM,
    GS_SCAN_MAXIMUM,
    GS_SCAN_AND,
    GS_SCAN_OR,
    GS_SCAN_XOR
};

/* An array seen as three axes. A line is the elements along the middle axis. */
typedef struct {
    int64_t outer, length, inner;
} gs_lines;

/* Option bits. The first is for a put, and the other two are for a product. */
enum { GS_POSITIONS_DIFFER = 1, GS_A_IS_TRANSPOSED = 1, GS_B_IS_TRANSPOSED = 2 };
/* The option of a Fourier transform is its number of axes, and a bit for its direction. */
enum { GS_FOURIER_AXES = 3, GS_FOURIER_IS_INVERSE = 4 };

typedef struct {
    uint8_t kind, options;
    uint8_t dtype, source; /* The dtypes of the result and of the first table. */
    /* The number of elements in the result and in each table. An op on matrices describes its
     * result by the next four fields instead of by `size`. */
    int64_t size, table_size[2];
    int64_t matrices, rows, columns, depth;
    gs_lines lines; /* How the first table divides into lines. */
    /* The shape of one Fourier transform, after as many ones as it has fewer than three axes. */
    int64_t sides[3];
} gs_library_op;

/* A library op together with the addresses of its tables and its result. */
typedef struct {
    gs_library_op library_op;
    const char *table[2];
    char *result;
} gs_library_op_task;

/* The strides of a product's operand in elements, between matrices, rows and columns. */
typedef struct {
    int64_t matrix, row, column;
} gs_matrix_strides;

GS_INLINE gs_matrix_strides gs_library_op_strides(const gs_library_op *r, int table) {
    const int64_t rows = table ? r->depth : r->rows, columns = table ? r->columns : r->depth;
    const bool is_transposed = gs_has_bit(r->options, table);
    return GS_MAKE(gs_matrix_strides, r->table_size[table] > rows * columns ? rows * columns : 0,
                   is_transposed ? 1 : columns, is_transposed ? rows : 1);
}
