/* One piece of a pipeline: where its host operands go in a channel's buffer, and what the GPU is
 * then to do. The buffer holds the inputs and, after them, the outputs:
 *
 *   | input 0 | span of inputs 1 and 2 | store 0 | reducer 0 |
 *   0                            input_bytes          total_bytes
 */
#pragma once

#include "plan/plan.h"

/* Each operand starts on such a boundary in the buffer. */
enum { GS_PIECE_ALIGNMENT = 256, GS_PIECE_PADDING = 2 * GS_PIECE_ALIGNMENT * GS_MAX_OPERANDS };

/* Host memory that crosses PCIe as it lies. Either it holds overlapping views of one array,
 * such as x[1:] and x[:-1], which so cross once; or it is page-locked, and needs no staging. */
typedef struct {
    char *host;
    int64_t offset, bytes, count, pitch; /* so many rows of those bytes */
    bool is_direct;                      /* it goes round the buffer */
} gs_span;

typedef struct {
    gs_task host;    /* where the operands really are */
    uint32_t packed; /* a bit for each that is copied densely, to or from its offset */
    uint32_t locked; /* as in the pipeline */
    int64_t offset[GS_MAX_OPERANDS];
    int spans;
    gs_span span[GS_MAX_OPERANDS];
    int64_t input_bytes, total_bytes;
} gs_piece;

/* A job of several pieces carries its states on the device, and emits them after the last. So a
 * piece is one work item, or two. */
typedef struct {
    int count;
    gs_work_item item[2];
    gs_task task[2];
} gs_piece_work_items;

/* Where a piece is on the device: the buffer or its copy, for inputs and for outputs; and the
 * carry.
 */
typedef struct {
    char *inputs, *outputs, *carry;
} gs_piece_memory;

/* Lays out the piece at `level` of the job. `whole` is the work item that the pipeline stands for.
 */
void gs_piece_cut(gs_piece *piece, gs_piece_work_items *items, const gs_pipeline *pipeline,
                  const gs_work_item *whole, gs_job job, int64_t level, gs_piece_memory memory);
