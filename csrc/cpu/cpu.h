/* The CPU back end. Its work is done when its functions return. */
#pragma once

#include "backend/backend.h"

extern gs_device gs_cpu;
