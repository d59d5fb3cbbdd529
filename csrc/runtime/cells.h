/* A pass is one program over whole arrays, which may be split and placed in any way. Cutting its
 * index space at every shard's edge gives cells: boxes in which each operand lies in one shard. */
#pragma once

#include "runtime/array.h"

typedef struct {
    const gs_program *program;
    int ndim;
    const int64_t *shape; /* not empty */
    uint64_t reduced;     /* a bit for each axis */
    /* Inputs broadcast to the shape. A fold's destination has the reduced axes as 1, or lacks them.
     */
    gs_array *operand[GS_MAX_OPERANDS];
    gs_placement placement; /* which device computes what */
} gs_pass;

typedef struct {
    int64_t start[GS_MAX_DIMS], stop[GS_MAX_DIMS];
} gs_box;

typedef struct {
    gs_device *device;
    gs_device *home[GS_MAX_OPERANDS]; /* of each operand's memory */
    gs_task task;                     /* not simplified: the axes are the pass's, reversed */
} gs_cell;

/* Sets `cell` to the first cell of `box`. */
void gs_cells_begin(const gs_pass *pass, const gs_box *box, gs_box *cell);

/* Moves on along the `axes`. After the last cell it returns false, and is back at the first. */
bool gs_cells_advance(const gs_pass *pass, const gs_box *box, uint64_t axes, gs_box *cell);

void gs_cell_locate(gs_cell *cell, const gs_pass *pass, const gs_box *box);
