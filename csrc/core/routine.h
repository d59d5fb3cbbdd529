/* A routine: work that is no loop over tiles, and that each back end does in its own way. It reads
 * whole tables and writes one array, all dense, in C order and on one device. */
#pragma once

#include "core/dtype.h"

typedef enum {
    GS_ROUTINE_NONE,
    /* (mask, values): the values where the mask is true; without values, their positions. */
    GS_ROUTINE_SELECT,
    /* (positions, values): writes each value, or the only one, at its position in the result, which
     * keeps its other elements. Negative positions are skipped, and of equal ones the last wins. */
    GS_ROUTINE_PUT,
    /* (a, b): the products of two stacks of matrices, of which either may have just one. */
    GS_ROUTINE_PRODUCT,
} gs_routine_kind;

/* The options of a put, and of a product. */
enum { GS_POSITIONS_DIFFER = 1, GS_A_IS_TRANSPOSED = 1, GS_B_IS_TRANSPOSED = 2 };

typedef struct {
    uint8_t kind, dtype, options; /* the dtype is the result's */
    int64_t size, table_size[2]; /* in elements; a product has the next four instead of the first */
    int64_t matrices, rows, columns, depth;
} gs_routine;

/* With its addresses. */
typedef struct {
    gs_routine routine;
    const char *table[2];
    char *result;
} gs_routine_task;

/* The strides of a product's operand, in elements: between matrices, rows and columns. */
typedef struct {
    int64_t matrix, row, column;
} gs_matrix_strides;

GS_INLINE gs_matrix_strides gs_routine_strides(const gs_routine *r, int table) {
    const int64_t rows = table ? r->depth : r->rows, columns = table ? r->columns : r->depth;
    const bool is_transposed = gs_has_bit(r->options, table);
    return GS_MAKE(gs_matrix_strides, r->table_size[table] > rows * columns ? rows * columns : 0,
                   is_transposed ? 1 : columns, is_transposed ? rows : 1);
}
