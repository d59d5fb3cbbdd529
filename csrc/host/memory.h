/* Allocates host memory. Faulting in a fresh GiB takes half as long as computing it, so a few
 * large freed blocks are kept for reuse. The kept blocks must never be the reason why an
 * allocation fails. */
#pragma once

#include "core/base.h"

enum { GS_MIN_KEPT_BYTES = 256 << 10 };

/* Works like malloc, but puts large blocks on huge pages, which take 512 times fewer faults on
 * first touch. If the allocation fails, it frees the kept blocks and tries again. */
void *gs_host_allocate(size_t bytes);

/* Works like gs_host_allocate, but takes a kept block if one fits. */
void *gs_host_reuse(size_t bytes);
/* Works like free, but may keep the block for gs_host_reuse. */
void gs_host_keep(void *block);

/* Frees the kept blocks, and returns whether there were any. */
bool gs_host_release_kept(void);
