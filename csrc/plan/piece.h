/* One piece of a pipeline: where its host operands go in a channel's buffer, and what the GPU is
 * then to do. The buffer holds the inputs, followed by the outputs:
 *
 *   | input 0 | span of inputs 1 and 2 | output 0 | reducer 0 |
 *   0                             input_bytes           total_bytes */
#pragma once

#include "plan/plan.h"

/* Each operand starts at a multiple of GS_PIECE_ALIGNMENT in the buffer. */
enum { GS_PIECE_ALIGNMENT = 256, GS_PIECE_PADDING = 2 * GS_PIECE_ALIGNMENT * GS_MAX_OPERANDS };

/* A span is host memory that crosses PCIe as it lies, without being packed. Either it holds
 * overlapping views of one array, such as x[1:] and x[:-1], which then cross only once, or it is
 * page-locked and needs no staging. */
typedef struct {
    char *host;
    int64_t offset, bytes, count, pitch; /* The span is `count` rows of `bytes` each. */
    bool is_direct;                      /* The span is page-locked, and bypasses the buffer. */
} gs_span;

typedef struct {
    gs_task host; /* The piece's task, with the real addresses of its operands. */
    /* Has a bit for each operand that is copied densely to or from its offset in the buffer. */
    uint32_t packed;
    uint32_t locked; /* The page-locked operands, as in gs_pipeline. */
    int64_t offset[GS_MAX_OPERANDS];
    int spans;
    gs_span span[GS_MAX_OPERANDS];
    int64_t input_bytes, total_bytes;
} gs_piece;

/* The work for one piece. A job of several pieces carries its reducer states on the device, so
 * its last piece has a second work item, which emits them. */
typedef struct {
    int count;
    gs_work_item item[2];
    gs_task task[2];
} gs_piece_work_items;

/* The addresses that the device uses for a piece. `inputs` and `outputs` are each the pinned
 * buffer or its copy on the device, and `carry` holds the carried reducer states. */
typedef struct {
    char *inputs, *outputs, *carry;
} gs_piece_memory;

/* Lays out the piece at `level` of the job. `whole` is the work item that the pipeline carries
 * out. */
void gs_piece_cut(gs_piece *piece, gs_piece_work_items *items, const gs_pipeline *pipeline,
                  const gs_work_item *whole, gs_job job, int64_t level, gs_piece_memory memory);
