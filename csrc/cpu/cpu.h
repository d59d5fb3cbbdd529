/* The CPU back end. Its work is done when its functions return. */
#pragma once

#include "core/backend.h"

extern gs_device gs_cpu;

/* Runs one step on one element. */
gs_scalar gs_cpu_step(int code, gs_scalar argument);
