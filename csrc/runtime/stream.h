/* Runs a task on a GPU although some of its operands are in host memory, at any size. */
#pragma once

#include "core/backend.h"

/* `on_host` has a bit for each such operand; the destinations of folds are all there or all on the
 * device. The task is simplified. Host memory is not touched after this returns. */
GS_MUST_USE gs_status gs_stream(gs_device *device, const gs_task *task, uint32_t on_host,
                                const gs_call *call);

/* Whether the task needs that: it has such operands, or is too long for one launch. */
bool gs_needs_streaming(const gs_device *device, const gs_task *task, uint32_t on_host);

/* The most bytes in a piece. Tests lower it, to have many pieces from little data. */
extern _Atomic int64_t gs_max_piece_bytes;
