/* A piece of a task on its way through a pinned buffer: host operands packed, inputs first. */
#pragma once

#include "core/task.h"

/* Each operand starts on such a boundary in the buffer. */
enum { GS_PIECE_ALIGNMENT = 256, GS_PIECE_PADDING = 2 * GS_PIECE_ALIGNMENT * GS_MAX_OPERANDS };

typedef struct {
    gs_task host;     /* where the operands really are */
    uint32_t on_host; /* a bit for each of them that goes through the buffer */
    char *buffer;     /* NULL to work out the layout and copy nothing */
    int64_t input_bytes, total_bytes;
    int64_t offset[GS_MAX_OPERANDS];
} gs_piece;

/* Lays out the buffer and copies the inputs in. `task` becomes the piece as the device sees it, if
 * it finds the buffer's inputs and outputs at their offsets from `inputs` and `outputs`. */
void gs_piece_pack(gs_piece *piece, gs_task *task, char *inputs, char *outputs, bool bypass_cache);

/* Copies the outputs to where they belong, and spoils `piece->host`. */
void gs_piece_unpack(gs_piece *piece, bool bypass_cache);
