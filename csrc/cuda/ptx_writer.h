/* What the two files that write PTX share.
 *
 * Values are numbered: the inputs, then the constants, then one for each step. Word w of value v in
 * element e of the loop is the register %v<v>_<e>_<w>. A value that is the same all along a strip
 * is uniform: it has element 0 only, and is computed before the loop. Likewise a value that is made
 * from the number of a pair of iota values is computed once for each pair. */
#pragma once

#include <stdio.h>

#include "cuda/strips.h"

typedef struct {
    uint16_t argument[3];
    uint8_t bytes;
    int8_t reducer;  /* whose result it is; or -1 */
    uint8_t sharers; /* adjacent elements that have one value */
    bool counts;     /* it rises by one from each such group of a pack to the next */
    bool is_uniform, is_needed, is_held;
} value;

typedef struct {
    FILE *out;
    const gs_program *program;
    gs_strip_style style;
    int elements; /* in one turn of the loop */
    int first_step, values, reducers, phases;
    int phase; /* that is being written */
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

/* The start of the names of some registers. */
GS_INLINE name registers(const char *kind, int number, int element) {
    name result;
    snprintf(result.text, sizeof result.text, "%%%s%d_%d_", kind, number, element);
    return result;
}

GS_INLINE name registers_of(const writer *w, int v, int element) {
    return registers("v", v, w->value[v].is_uniform ? 0 : element & -w->value[v].sharers);
}

/* One loop over a strip. A phase has a first reading only if one of its reducers needs two. */
typedef struct {
    int phase;
    bool is_first_reading;
} sweep;

GS_INLINE bool writes_outputs(const writer *w, sweep s) {
    return s.phase == w->phases - 1 && !s.is_first_reading;
}

/* Some of the elements of a turn. */
typedef struct {
    int first, stop;
} range;

/* ---- ptx_moves.c ---- */

/* One element, in pieces of the alignment that its dtype is sure to have. */
void gs_ptx_move_element(writer *w, int operand, int v, int element);

/* Sets %offset0_<e>_0 to where element e is along the strip, and %has<e> to whether the strip goes
 * so far. */
void gs_ptx_find_offset(writer *w, int e);

/* Loads or stores those of the operands that the sweep moves. */
void gs_ptx_move_operands(writer *w, sweep s, range operands, range r);
