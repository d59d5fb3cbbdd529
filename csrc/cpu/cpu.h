/* The CPU back end. Unlike a GPU's work, its work is done by the time that its functions return. */
#pragma once

#include "backend/backend.h"

/* Less work than GS_CPU_SHARE_BYTES is not worth waking a thread for. The cost of steps is
 * converted to bytes too, so that a long program on little data still gets its threads. */
enum { GS_CPU_SHARE_BYTES = 256 << 10, GS_CPU_COST_PER_BYTE = 4 };

extern gs_device gs_cpu;
