/* Strided copies between any two memories. */
#pragma once

#include "core/backend.h"

/* The copy's axes should be in the destination's memory order, and none broadcast. */
GS_MUST_USE gs_status gs_transfer(gs_device *to, gs_device *from, const gs_copy *copy,
                                  const gs_call *call);
