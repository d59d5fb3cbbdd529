/* Temporary device memory, all given back together whether or not the work succeeded. */
#pragma once

#include "core/arena.h"
#include "core/backend.h"

typedef struct {
    const gs_call *call;
    struct gs_loan *latest;
    gs_arena arena; /* its user may allocate here too */
} gs_loans;

void gs_loans_init(gs_loans *loans, const gs_call *call);
GS_MUST_USE gs_status gs_loans_take(gs_loans *loans, gs_device *device, int64_t bytes, char **data);

/* Passes `status` on. */
gs_status gs_loans_repay(gs_loans *loans, gs_status status);
