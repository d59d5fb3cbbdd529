/* Strided copies in host memory, at any alignment and between byte orders. */
#pragma once

#include "core/task.h"

/* `bypass_cache` is for a destination that this core will not read: writing round the cache spares
 * memory the read of each line that an ordinary store begins with. */
void gs_host_copy(const gs_copy *copy, bool bypass_cache);
