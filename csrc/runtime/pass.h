/* Runs a pass: each cell on its device, with operands brought to it and results sent home. */
#pragma once

#include "runtime/cells.h"

GS_MUST_USE gs_status gs_pass_run(const gs_pass *pass, const gs_call *call);
