/* The CPU back end. Its work is done when its functions return. */
#pragma once

#include "backend/backend.h"

/* Less than a share is not worth waking a thread for. Steps count as bytes too, so that a long
 * program on little data still gets its threads. */
enum { GS_CPU_SHARE_BYTES = 256 << 10, GS_CPU_COST_PER_BYTE = 4 };

extern gs_device gs_cpu;
