/* The CPU's inner loops. loops.c is compiled once for each instruction set. */
#pragma once

#include "core/reducers.h"

/* Applies a step to `count` elements. The result may be one of the arguments, but must not
 * otherwise overlap one. */
typedef void (*gs_step_loop)(void *result, const void *a, const void *b, const void *c,
                             int64_t count);

/* A maths library's function of one or two SIMD vectors. Only `map` knows its true type. */
typedef void (*gs_vector_function)(void);

/* A matrix to reduce down its columns, where column c goes into states[c % outputs]. Strides are
 * in bytes. */
typedef struct {
    const char *values[2]; /* The second matrix is only for products, and has the same strides. */
    int64_t rows, columns, row_stride, column_stride;
    char *states;
    int64_t outputs;
    /* The position that argmin and argmax report for the first element, and its step from row to
     * row. */
    int64_t position, row_step;
    int64_t wrap_step; /* The step in position from column c to column c + outputs. */
} gs_reducer_matrix;

enum { GS_MAX_SWEEP_COLUMNS = 256 };

typedef struct {
    /* Takes a row at a time, in vectors. The columns must be adjacent, and at most
     * GS_MAX_SWEEP_COLUMNS. */
    void (*sweep)(const gs_reducer_matrix *matrix);
    /* Takes a column at a time, with any strides. There must be as many outputs as columns. */
    void (*walk)(const gs_reducer_matrix *matrix);
} gs_reducer_loops;

typedef struct {
    const char *instruction_set;
    int vector_bytes;
    /* Applies a vector function to `bytes` of elements. */
    void (*map)(gs_vector_function function, int arity, char *result, const char *a, const char *b,
                int64_t bytes);
    /* Works like `map`, for a function of one float32 or float64 whose results lie between -1
     * and 1. A result that is within a few ulp of either end, but not at it, is computed again
     * by `plain`. */
    void (*map_bounded)(gs_vector_function function, gs_step_loop plain, int item_bytes,
                        char *result, const char *a, int64_t bytes);
    gs_step_loop step[GS_STEP_CODES];
    gs_reducer_loops reducer[GS_REDUCER_KINDS];
} gs_loops;

extern const gs_loops gs_loops_portable, gs_loops_avx2, gs_loops_avx512;

/* Returns the loops for the best instruction set that this processor has. */
const gs_loops *gs_cpu_loops(void);

/* Runs one step on one element. */
gs_scalar gs_cpu_step(int code, gs_scalar argument);
