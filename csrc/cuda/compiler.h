/* Has the driver compile programs, on a thread of its own, and keeps the latest. */
#pragma once

#include "cuda/strips.h"

typedef struct {
    const void *kernel; /* NULL unless it is ready */
    const char *text;   /* that says so, or why not */
    struct gs_cached_program *entry;
} gs_compiled;

/* Looks the work item's program up, and counts that it is about to run on so many elements. That
 * may start its compilation; only the mode GS_COMPILE_AND_WAIT waits for it. The work item's GPU is
 * current. The kernel and the text last until they are released, which a zeroed gs_compiled may be
 * too. */
GS_MUST_USE gs_status gs_compiled_acquire(gs_compiled *compiled, const gs_work_item *item,
                                          gs_strip_style style, int64_t elements);
void gs_compiled_release(gs_compiled *compiled);

/* ---- ptx.c ---- */

/* The text of a module with one kernel, "strips", for the caller to free; NULL if memory ran out.
 */
char *gs_ptx_generate(const gs_program *program, gs_strip_style style);
