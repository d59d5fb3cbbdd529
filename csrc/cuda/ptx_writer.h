/* What ptx.c and ptx_moves.c share in writing a program as PTX.
 *
 * Values are numbered: first the inputs, then the constants, then one for each step. Word w of
 * value v in element e of the loop's turn is the register %v<v>_<e>_<w>. A value that is the same
 * all along a strip is uniform. It has only element 0, and is computed before the loop. A value
 * that is made from the number of a pair of iota values is computed once for each pair. */
#pragma once

#include <stdio.h>

#include "cuda/strips.h"

typedef struct {
    uint16_t argument[3];
    uint8_t bytes;
    int8_t reducer;  /* The row reducer whose result this value is, or -1. */
    uint8_t sharers; /* The number of adjacent elements that have the same value. */
    bool counts;     /* Within a pack, the value rises by one from each such group to the next. */
    bool is_uniform, is_needed, is_held;
} value;

typedef struct {
    FILE *out;
    const gs_program *program;
    gs_strip_style style;
    int elements; /* The number of elements in one turn of the loop. */
    int first_step, values, reducers, phases;
    int phase; /* The phase that is being written. */
    uint16_t place[GS_MAX_CONSTANTS];
    gs_strip_reducer reducer[GS_MAX_REDUCERS];
    uint16_t terms[GS_MAX_REDUCERS][2], output_values[GS_MAX_OPERANDS],
        scatter_add_values[GS_MAX_REDUCERS][2];
    value value[GS_MAX_OPERANDS + GS_MAX_CONSTANTS + GS_MAX_STEPS];
} writer;

#define PUT(...) fprintf(w->out, __VA_ARGS__)

typedef struct {
    char text[40];
} name;

/* Returns the common start of the names of one element's registers, which lacks the word's
 * number. */
GS_INLINE name registers(const char *kind, int number, int element) {
    name result;
    snprintf(result.text, sizeof result.text, "%%%s%d_%d_", kind, number, element);
    return result;
}

GS_INLINE name registers_of(const writer *w, int v, int element) {
    return registers("v", v, w->value[v].is_uniform ? 0 : element & -w->value[v].sharers);
}

/* A sweep is one loop over a strip. A phase has a first reading only if one of its reducers needs
 * two. */
typedef struct {
    int phase;
    bool is_first_reading;
} sweep;

GS_INLINE bool writes_outputs(const writer *w, sweep s) {
    return s.phase == w->phases - 1 && !s.is_first_reading;
}

/* A range of the elements of a turn, or of the operands. */
typedef struct {
    int first, stop;
} range;

/* ---- ptx_moves.c ---- */

/* Writes the load or store of one element, in pieces of the alignment that its dtype is sure to
 * have. */
void gs_ptx_move_element(writer *w, int operand, int v, int element);

/* Writes code that sets %offset0_<e>_0 to the offset of element e along the strip, and %has<e> to
 * whether the strip reaches that far. */
void gs_ptx_find_offset(writer *w, int e);

/* Writes the loads or stores of the elements `r`, for each of `operands` that the sweep moves. */
void gs_ptx_move_operands(writer *w, sweep s, range operands, range r);
