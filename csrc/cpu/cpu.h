/* The CPU back end. Its work is done when its functions return. */
#pragma once

#include "core/backend.h"

extern gs_device gs_cpu;

/* malloc, on huge pages where the size is worth it: 512 times fewer faults on first touch. */
void *gs_host_allocate(size_t bytes);

/* Runs one step on one element. */
gs_scalar gs_cpu_step(int code, gs_scalar argument);
