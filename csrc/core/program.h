/* A program: typed steps over one tile of each input, ending in stores, folds and tallies. It says
 * nothing of shapes or addresses. */
#pragma once

#include "core/folds.h"
#include "core/routine.h"
#include "core/tally.h"

/* All but the steps must fit CUDA's 4 KiB of kernel parameters. Longer expressions are split. */
enum {
    GS_MAX_OPERANDS = 16,
    GS_MAX_STEPS = 2048,
    GS_MAX_CONSTANTS = 256, /* a complex128 counts as two */
    GS_MAX_FOLDS = 6,       /* of either sort, with the tallies */
    GS_MAX_TABLES = 8,
    GS_MAX_STRIDES = 144,      /* (operands + 1) * axes */
    GS_CONSTANT_SLOT = 0x8000, /* plus a constant's number: stands where a step takes a slot */
    /* The code of a step that folds its arguments along the reduced axis, and gives every element
     * of a row the result. A tile or piece of such a program holds whole rows. */
    GS_ROW_FOLD = GS_STEP_CODES,
};

typedef struct {
    uint16_t code;                /* GS_STEP_CODE, or GS_ROW_FOLD */
    uint16_t result, argument[3]; /* those that are not taken repeat the first */
} gs_step;

/* A slot holds one value for each element of the tile. Operands are numbered inputs first, then
 * stores, then the destinations of folds. Row folds and tallies have none. Nor have tables: arrays
 * that steps read anywhere, and whose addresses become constants when the program runs. */
typedef struct {
    int inputs, stores, folds, row_folds, steps, constants, slots, tables, tallies;
    uint32_t positions; /* a bit for each input that is no memory: see gs_position_at */
    int has_rare_steps;
    int cost;                                           /* of all steps */
    uint8_t dtype[GS_MAX_OPERANDS];                     /* gs_dtype of each operand */
    uint16_t slot[GS_MAX_OPERANDS];                     /* of each input and store */
    gs_fold fold[GS_MAX_FOLDS], row_fold[GS_MAX_FOLDS]; /* the latter in the order of their steps */
    uint16_t terms[GS_MAX_FOLDS][2]; /* the slot that each fold takes; two for products */
    uint16_t table_constant[GS_MAX_TABLES];
    gs_tally tally[GS_MAX_FOLDS];
    uint8_t *slot_bytes, *constant_bytes;
    gs_scalar *constant; /* each repeated to fill all 16 bytes */
    gs_step *step;
} gs_program;

/* An array of positions has addresses and strides, and so is sliced, split and tiled as any other.
 * But no memory is there: the int64 at each address is its distance from the first. */
#define GS_FIRST_POSITION ((uintptr_t)1 << 61)
GS_INLINE bool gs_is_position(const char *address) { return (uintptr_t)address >> 61 == 1; }
GS_INLINE int64_t gs_position_at(const char *address) {
    return (int64_t)(((uintptr_t)address - GS_FIRST_POSITION) / 8);
}

#ifndef __cplusplus
GS_INLINE int gs_program_first_fold(const gs_program *p) { return p->inputs + p->stores; }
GS_INLINE int gs_program_operands(const gs_program *p) { return p->inputs + p->stores + p->folds; }

/* The program that copies operand 0 to operand 1. */
const gs_program *gs_copy_program(gs_dtype dtype);
bool gs_program_is_copy(const gs_program *program);

/* Takes a program in which every value has a slot of its own, and lets later values use the slots
 * of dead ones: the fewer bytes an element needs, the more elements a tile holds. */
void gs_program_reuse_slots(gs_program *program);

/* Bytes in all slots for one element, and in the states of all but row folds for one output. */
int gs_program_element_bytes(const gs_program *program);
int gs_program_state_bytes(const gs_program *program);
#endif
