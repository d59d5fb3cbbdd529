/* Anchored memory: pages that stay where they are when the process forks.
 *
 * A fork normally makes every page copy-on-write, so the parent's next write moves it to new
 * physical memory. A GPU that was given the old page would go on using that. Linux 5.9 and later
 * avoid this for locked pages, but older kernels and WSL 2 do not. So these pages are kept out of
 * the fork, and the child gets a copy of them at the same address. */
#pragma once

#include "core/base.h"

/* Allocates `bytes`, which must be a multiple of the page size. Returns NULL if there is no
 * memory. */
char *gs_anchored_allocate(size_t bytes);
void gs_anchored_free(char *data);
