/* Strided copies in host memory, at any alignment and between byte orders. */
#pragma once

#include "core/task.h"

/* Performs the copy. Set `bypass_cache` if this core will not read the destination. An ordinary
 * write first reads its cache line from memory, and a non-temporal write spares that read. */
void gs_host_copy(const gs_copy *copy, bool bypass_cache);
