/* A program: typed steps over one tile of each input, ending in stores and folds. It says nothing
 * of shapes or addresses, and both back ends interpret it. */
#pragma once

#include "core/folds.h"

/* One launch must fit CUDA's 4 KiB of kernel parameters. Longer expressions are split. */
enum {
    GS_MAX_OPERANDS = 16,
    GS_MAX_STEPS = 96,
    GS_MAX_CONSTANTS = 32,
    GS_MAX_FOLDS = 6,
    GS_MAX_STRIDES = 160, /* (operands + 1) * axes */
    GS_MAX_SLOTS = GS_MAX_OPERANDS + GS_MAX_STEPS,
    GS_CONSTANT_SLOT = 0x80, /* plus a constant's number: stands where a step takes a slot */
};

typedef struct {
    uint16_t code; /* GS_STEP_CODE */
    uint8_t result, argument[3];
} gs_step;

/* A slot holds one value for each element of the tile. Operands are numbered inputs first, then
 * stores, then the destinations of folds. */
typedef struct {
    int inputs, stores, folds, steps, constants, slots;
    uint8_t dtype[GS_MAX_OPERANDS]; /* gs_dtype of each operand */
    uint8_t slot[GS_MAX_OPERANDS];  /* of each input and store */
    uint8_t slot_bytes[GS_MAX_SLOTS];
    uint8_t constant_bytes[GS_MAX_CONSTANTS];
    gs_fold fold[GS_MAX_FOLDS];
    gs_scalar constant[GS_MAX_CONSTANTS]; /* repeated to fill all 16 bytes */
    gs_step step[GS_MAX_STEPS];
} gs_program;

#ifndef __cplusplus
GS_INLINE int gs_program_first_fold(const gs_program *p) { return p->inputs + p->stores; }
GS_INLINE int gs_program_operands(const gs_program *p) { return p->inputs + p->stores + p->folds; }

/* A program's bytes up to its unused steps. */
GS_INLINE size_t gs_program_size(const gs_program *p) {
    return offsetof(gs_program, step) + p->steps * sizeof(gs_step);
}

/* The program that copies operand 0 to operand 1. */
const gs_program *gs_copy_program(gs_dtype dtype);
bool gs_program_is_copy(const gs_program *program);

/* Takes a program in which every value has a slot of its own, and lets later values use the slots
 * of dead ones: the fewer bytes an element needs, the more elements a tile holds. */
void gs_program_reuse_slots(gs_program *program);

/* Bytes in all slots for one element, and in all states for one output. */
int gs_program_element_bytes(const gs_program *program);
int gs_program_state_bytes(const gs_program *program);
#endif
