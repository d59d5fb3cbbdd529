/* The CPU's inner loops. loops.c is compiled once for each instruction set. */
#pragma once

#include "core/reducers.h"

/* The result may be one of the arguments, but must not overlap one otherwise. */
typedef void (*gs_step_loop)(void *result, const void *a, const void *b, const void *c,
                             int64_t count);

/* A library's function of one or two vectors, whose true type is known only to `map`. */
typedef void (*gs_vector_function)(void);

/* A matrix to reduce down its columns: column c joins states[c % outputs]. Strides are in bytes. */
typedef struct {
    const char *values[2]; /* the second for products only, with the same strides */
    int64_t rows, columns, row_stride, column_stride;
    char *states;
    int64_t outputs;
    int64_t position, row_step; /* of the first element, and from row to row */
    int64_t wrap_step;          /* from column c to column c + outputs */
} gs_reducer_matrix;

enum { GS_MAX_SWEEP_COLUMNS = 256 };

typedef struct {
    /* Takes a row at a time, in vectors. Needs adjacent columns, at most GS_MAX_SWEEP_COLUMNS. */
    void (*sweep)(const gs_reducer_matrix *matrix);
    /* Takes a column at a time, with any strides. Needs as many outputs as columns. */
    void (*walk)(const gs_reducer_matrix *matrix);
} gs_reducer_loops;

typedef struct {
    const char *instruction_set;
    int vector_bytes;
    void (*map)(gs_vector_function function, int arity, char *result, const char *a, const char *b,
                int64_t bytes);
    /* As `map`, for a function of one float32 or float64 that lies between -1 and 1. A result that
     * is within a few ulp of either end, but not at it, is computed again by `plain`. */
    void (*map_bounded)(gs_vector_function function, gs_step_loop plain, int item_bytes,
                        char *result, const char *a, int64_t bytes);
    gs_step_loop step[GS_STEP_CODES];
    gs_reducer_loops reducer[GS_REDUCER_KINDS];
} gs_loops;

extern const gs_loops gs_loops_portable, gs_loops_avx2, gs_loops_avx512;

/* The best that this processor runs. */
const gs_loops *gs_cpu_loops(void);

/* Runs one step on one element. */
gs_scalar gs_cpu_step(int code, gs_scalar argument);
