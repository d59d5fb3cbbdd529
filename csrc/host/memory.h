/* Host memory. Faulting in a fresh GiB takes half as long as computing it, so a few large blocks
 * are kept for reuse. They must never be the reason why an allocation fails. */
#pragma once

#include "core/base.h"

enum { GS_MIN_KEPT_BYTES = 4 << 20 };

/* malloc, on huge pages where the size is worth it: 512 times fewer faults on first touch. If it
 * fails, it gives up the kept blocks and tries again. */
void *gs_host_allocate(size_t bytes);

/* The same, but takes a kept block if one fits; and a free that may keep the block. */
void *gs_host_reuse(size_t bytes);
void gs_host_keep(void *block);

/* Frees the kept blocks, and returns whether there were any. */
bool gs_host_release_kept(void);
