/* A program: typed steps over one tile of each input, ending in stores, reducers and scatter-adds.
 * It says nothing of shapes or addresses. */
#pragma once

#include "core/library_op.h"
#include "core/reducers.h"
#include "core/scatter_add.h"

/* All but the steps must fit CUDA's 4 KiB of kernel parameters. Longer expressions are split. */
enum {
    GS_MAX_OPERANDS = 16,
    GS_MAX_STEPS = 2048,
    GS_MAX_CONSTANTS = 256, /* a complex128 counts as two */
    GS_MAX_REDUCERS = 6,    /* of either sort, with the scatter-adds */
    GS_MAX_TABLES = 8,
    GS_MAX_STRIDES = 144,      /* (operands + 1) * axes */
    GS_CONSTANT_SLOT = 0x8000, /* plus a constant's number: stands where a step takes a slot */
    /* The code of a step that reduces its arguments along the reduced axis, and gives every element
     * of a row the result. A tile or piece of such a program holds whole rows. */
    GS_ROW_REDUCER = GS_STEP_CODES,
};

typedef struct {
    uint16_t code;                /* GS_STEP_CODE, or GS_ROW_REDUCER */
    uint16_t result, argument[3]; /* those that are not taken repeat the first */
} gs_step;

/* A slot holds one value for each element of the tile. Operands are numbered inputs first, then
 * stores, then the destinations of reducers. Row reducers and scatter-adds have none. Nor have
 * tables: arrays that steps read anywhere, and whose addresses become constants when the program
 * runs. */
typedef struct {
    int inputs, outputs, reducers, row_reducers, steps, constants, slots, tables, scatter_adds;
    uint32_t iota_inputs; /* a bit for each input that is no memory: see gs_iota_value_at */
    int has_rare_steps;
    int cost;                       /* of all steps */
    uint8_t dtype[GS_MAX_OPERANDS]; /* gs_dtype of each operand */
    uint16_t slot[GS_MAX_OPERANDS]; /* of each input and store */
    gs_reducer reducer[GS_MAX_REDUCERS],
        row_reducer[GS_MAX_REDUCERS];   /* the latter in the order of their steps */
    uint16_t terms[GS_MAX_REDUCERS][2]; /* the slot that each reducer takes; two for products */
    uint16_t table_constant[GS_MAX_TABLES];
    gs_scatter_add scatter_add[GS_MAX_REDUCERS];
    uint8_t *slot_bytes, *constant_bytes;
    gs_scalar *constant; /* each repeated to fill all 16 bytes */
    gs_step *step;
} gs_program;

/* An iota has addresses and strides, and so is sliced, split and tiled as any other.
 * But no memory is there: the int64 at each address is its distance from the first. */
#define GS_IOTA_ORIGIN ((uintptr_t)1 << 61)
GS_INLINE bool gs_is_iota_address(const char *address) { return (uintptr_t)address >> 61 == 1; }
GS_INLINE int64_t gs_iota_value_at(const char *address) {
    return (int64_t)(((uintptr_t)address - GS_IOTA_ORIGIN) / 8);
}

#ifndef __cplusplus
GS_INLINE int gs_program_first_reducer(const gs_program *p) { return p->inputs + p->outputs; }
GS_INLINE int gs_program_operands(const gs_program *p) {
    return p->inputs + p->outputs + p->reducers;
}

/* The program that copies operand 0 to operand 1. */
const gs_program *gs_copy_program(gs_dtype dtype);
bool gs_program_is_copy(const gs_program *program);

/* Takes a program in which every value has a slot of its own, and lets later values use the slots
 * of dead ones: the fewer bytes an element needs, the more elements a tile holds. */
void gs_program_reuse_slots(gs_program *program);

/* Bytes in all slots for one element, and in the states of all but row reducers for one output. */
int gs_program_element_bytes(const gs_program *program);
int gs_program_state_bytes(const gs_program *program);
#endif
