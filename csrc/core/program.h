/* A program is a list of typed steps that compute on one tile of each input. Its values end up
 * in outputs, reducers and scatter-adds. A program says nothing about shapes or addresses. */
#pragma once

#include "core/library_op.h"
#include "core/reducers.h"
#include "core/scatter_add.h"

/* These limits keep everything but the steps within CUDA's 4 KiB of kernel parameters. An
 * expression that exceeds one is split into several programs. */
enum {
    GS_MAX_OPERANDS = 16,
    GS_MAX_STEPS = 2048,
    GS_MAX_CONSTANTS = 256, /* A complex128 constant counts as two. */
    GS_MAX_REDUCERS = 6,    /* The most reducers, row reducers and scatter-adds together. */
    GS_MAX_TABLES = 8,
    GS_MAX_STRIDES = 144, /* The limit on (operands + 1) * axes. */
    /* A step's argument is a constant if it is at least this. The excess is the constant's
     * number. */
    GS_CONSTANT_SLOT = 0x8000,
    /* The code of a row reducer: a step that reduces its arguments along the reduced axis, and
     * gives the result to every element of the row. A tile or piece of such a program holds
     * whole rows. */
    GS_ROW_REDUCER = GS_STEP_CODES,
};

typedef struct {
    uint16_t code;                /* A GS_STEP_CODE, or GS_ROW_REDUCER. */
    uint16_t result, argument[3]; /* These are slots. Unused arguments repeat the first. */
} gs_step;

/* A slot holds one value for each element of the tile. Operands are numbered with the inputs
 * first, then the outputs, and then the destinations of the reducers. Row reducers and
 * scatter-adds have no operand. Tables are not operands either: they are arrays that steps read
 * at any offset, and their addresses become constants when the program runs. */
typedef struct {
    int inputs, outputs, reducers, row_reducers, steps, constants, slots, tables, scatter_adds;
    uint32_t iota_inputs; /* Has a bit for each input that is an iota; see gs_iota_value_at. */
    int has_rare_steps;
    int cost;                       /* The total cost of all steps. */
    uint8_t dtype[GS_MAX_OPERANDS]; /* The gs_dtype of each operand. */
    uint16_t slot[GS_MAX_OPERANDS]; /* The slot of each input and output. */
    gs_reducer reducer[GS_MAX_REDUCERS];
    gs_reducer row_reducer[GS_MAX_REDUCERS]; /* These are in the order of their steps. */
    /* The slots that each reducer reads. The two differ only in a sum of products. */
    uint16_t terms[GS_MAX_REDUCERS][2];
    /* The number of the constant that receives each table's address. */
    uint16_t table_constant[GS_MAX_TABLES];
    gs_scatter_add scatter_add[GS_MAX_REDUCERS];
    uint8_t *slot_bytes, *constant_bytes;
    gs_scalar *constant; /* Each constant is repeated to fill all 16 bytes. */
    gs_step *step;
} gs_program;

/* An iota is an int64 array whose values are its elements' own indices. It has addresses and
 * strides, so it is sliced, split and tiled like any other array. But no memory is at those
 * addresses: the value at an address is its distance from GS_IOTA_ORIGIN, in elements. */
#define GS_IOTA_ORIGIN ((uintptr_t)1 << 61)
GS_INLINE bool gs_is_iota_address(const char *address) { return (uintptr_t)address >> 61 == 1; }
GS_INLINE int64_t gs_iota_value_at(const char *address) {
    return (int64_t)(((uintptr_t)address - GS_IOTA_ORIGIN) / 8);
}

#ifndef __cplusplus
/* Returns the operand number of the first reducer's destination. */
GS_INLINE int gs_program_first_reducer(const gs_program *p) { return p->inputs + p->outputs; }
GS_INLINE int gs_program_operands(const gs_program *p) {
    return p->inputs + p->outputs + p->reducers;
}

/* Returns the program that copies operand 0 to operand 1. */
const gs_program *gs_copy_program(gs_dtype dtype);
bool gs_program_is_copy(const gs_program *program);

/* Takes a program in which every value has a slot of its own, and lets later values use the slots
 * of dead ones: the fewer bytes an element needs, the more elements a tile holds. */
void gs_program_reuse_slots(gs_program *program);

/* Returns the bytes that one element takes in all the slots together. */
int gs_program_element_bytes(const gs_program *program);
/* Returns the bytes of reducer state for one output element, not counting row reducers. */
int gs_program_state_bytes(const gs_program *program);
#endif
