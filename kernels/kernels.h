/* What the host and the kernels agree on. Plain C: the host launches them by address. */
#pragma once

#include "core/tiling.h"

/* Room at the start of a block's shared memory, for the routes of one tile. */
enum { GS_ROUTE_BYTES = 128, GS_PACK_BYTES = 16 };

typedef struct {
    uint32_t tiles;
    uint16_t length, last_length; /* of a tile, and of the last one */
} gs_kernel_axis;

/* Slots are offsets into shared memory, in bytes. A constant's has its lowest bit set. */
typedef struct {
    uint16_t code, result, argument[3];
} gs_kernel_step;

typedef struct {
    char *data;
    uint16_t slot, item_bytes;
    uint8_t order; /* the tile's axes, fastest in this operand's memory first: two bits each */
} gs_kernel_operand;

typedef struct {
    gs_fold fold;
    gs_fold_info info;
    uint16_t values[2];
    uint16_t states;  /* one for each output and each of its lanes */
    uint16_t ledgers; /* exact folds: one for each output */
} gs_kernel_fold;

/* The first GS_TILE_AXES axes are the tile's own. */
typedef struct {
    uint32_t jobs, stacks, height, splits;
    uint32_t reduced; /* a bit for each axis */
    uint8_t rank, inputs, stores, folds, steps, constants;
    uint8_t emit;          /* gs_emit */
    bool lanes_in_x;       /* the threads that share an output differ in threadIdx.x, else in y */
    uint8_t kept[2];       /* axes of the tile, the inner one first */
    uint8_t along, across; /* its reduced axes: the one that lanes share, and the other */
    uint16_t constant_slot;
    uint16_t pitch[GS_TILE_AXES]; /* of a slot, in elements */
    int64_t part_bytes, position;
    gs_kernel_axis axis[GS_MAX_AXES];
    gs_kernel_operand operand[GS_MAX_OPERANDS];
    int64_t stride[GS_MAX_STRIDES]; /* [operand * rank + axis]; one more row for the position */
    gs_kernel_fold fold[GS_MAX_FOLDS];
    gs_scalar constant[GS_MAX_CONSTANTS];
    gs_kernel_step step[GS_MAX_STEPS];
} gs_tile_arguments;

/* Merges the parts of one fold. */
typedef struct {
    gs_fold fold;
    gs_fold_info info;
    uint8_t emit, rank;
    uint32_t lanes; /* threads to an output: a power of two, within a warp */
    const char *states;
    char *out;
    int64_t parts, part_bytes, outputs;
    int64_t extent[GS_MAX_AXES], stride[GS_MAX_AXES]; /* of `out` */
} gs_merge_arguments;

#ifdef __cplusplus
extern "C" {
#endif
const void *gs_tile_kernel(void);
const void *gs_merge_kernel(void);
#ifdef __cplusplus
}
#endif
