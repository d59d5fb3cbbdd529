/* A library op: work that is no loop over tiles, and that each back end does in its own way. It
 * reads whole tables and writes one array, all dense, in C order and on one device. */
#pragma once

#include "core/dtype.h"

typedef enum {
    GS_LIBRARY_OP_NONE,
    /* (mask, values): the values where the mask is true; without values, their positions. */
    GS_LIBRARY_OP_SELECT,
    /* (positions, values): writes each value, or the only one, at its position in the result, which
     * keeps its other elements. Negative positions are skipped, and of equal ones the last wins. */
    GS_LIBRARY_OP_PUT,
    /* (a, b): the products of two stacks of matrices, of which either may have just one. */
    GS_LIBRARY_OP_PRODUCT,
    /* (values): each joined with all before it in its line. See core/scan.h for the dtypes. */
    GS_LIBRARY_OP_SCAN,

    /* The CPU has NumPy for the rest. Their keys are uint32 or uint64. */
    /* (keys, ranks): for each rank in turn, the key that has it in each line. The ranks are int64,
     * for all lines or for each. A line has at most GS_MAX_RANKED keys. */
    GS_LIBRARY_OP_RANKS,
    /* (keys, values): the uint32 values in the stable order of the keys; without values, the keys.
     * The option is how many low bits of the keys count. */
    GS_LIBRARY_OP_SORT,
} gs_library_op_kind;

enum { GS_MAX_RANKED = 4096 };

/* The option of a scan. Extremes take the items as signed. */
enum {
    GS_SCAN_ADD,
    GS_SCAN_MULTIPLY,
    GS_SCAN_MINIMUM,
    GS_SCAN_MAXIMUM,
    GS_SCAN_AND,
    GS_SCAN_OR,
    GS_SCAN_XOR
};

/* An array as three axes, of which the middle one is worked along. */
typedef struct {
    int64_t outer, length, inner;
} gs_lines;

/* The options of a put, and of a product. */
enum { GS_POSITIONS_DIFFER = 1, GS_A_IS_TRANSPOSED = 1, GS_B_IS_TRANSPOSED = 2 };

typedef struct {
    uint8_t kind, options;
    uint8_t dtype, source;       /* of the result, and of the first table */
    int64_t size, table_size[2]; /* in elements; a product has the next four instead of the first */
    int64_t matrices, rows, columns, depth;
    gs_lines lines; /* of the first table */
} gs_library_op;

/* With its addresses. */
typedef struct {
    gs_library_op library_op;
    const char *table[2];
    char *result;
} gs_library_op_task;

/* The strides of a product's operand, in elements: between matrices, rows and columns. */
typedef struct {
    int64_t matrix, row, column;
} gs_matrix_strides;

GS_INLINE gs_matrix_strides gs_library_op_strides(const gs_library_op *r, int table) {
    const int64_t rows = table ? r->depth : r->rows, columns = table ? r->columns : r->depth;
    const bool is_transposed = gs_has_bit(r->options, table);
    return GS_MAKE(gs_matrix_strides, r->table_size[table] > rows * columns ? rows * columns : 0,
                   is_transposed ? 1 : columns, is_transposed ? rows : 1);
}
