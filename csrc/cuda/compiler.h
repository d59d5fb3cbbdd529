/* Has the driver compile programs on a background thread, and caches the most recently used
 * kernels. */
#pragma once

#include "cuda/strips.h"

typedef struct {
    const void *kernel; /* NULL unless the kernel is ready. */
    const char *text;   /* Says that the program is compiled, or why it is not. */
    struct gs_cached_program *entry;
} gs_compiled;

/* Looks up the work item's program, and records that it is about to run on `elements` elements.
 * That may start its compilation, which only the mode GS_COMPILE_AND_WAIT waits for. The work
 * item's GPU must be current. The kernel and the text last until gs_compiled_release, which also
 * accepts a zeroed gs_compiled. */
GS_MUST_USE gs_status gs_compiled_acquire(gs_compiled *compiled, const gs_work_item *item,
                                          gs_strip_style style, int64_t elements);
void gs_compiled_release(gs_compiled *compiled);

/* ---- ptx.c ---- */

/* Returns the text of a module with one kernel, "strips", which the caller must free. Returns NULL
 * if memory ran out. */
char *gs_ptx_generate(const gs_program *program, gs_strip_style style);
