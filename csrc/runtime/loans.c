#include "runtime/loans.h"

struct gs_loan {
    gs_device *device;
    char *data;
    int64_t bytes;
    struct gs_loan *earlier;
};

void gs_loans_init(gs_loans *loans, const gs_call *call) {
    loans->call = call;
    loans->latest = NULL;
    gs_arena_init(&loans->arena);
}

gs_status gs_loans_take(gs_loans *loans, gs_device *device, int64_t bytes, char **data) {
    struct gs_loan *loan = gs_arena_allocate(&loans->arena, sizeof *loan);
    if (!loan)
        return GS_NO_HOST_MEMORY;
    GS_TRY(gs_call_allocate(loans->call, device, bytes, data));
    *loan = (struct gs_loan){device, *data, bytes, loans->latest};
    loans->latest = loan;
    return GS_OK;
}

gs_status gs_loans_repay(gs_loans *loans, gs_status status) {
    for (const struct gs_loan *loan = loans->latest; loan; loan = loan->earlier)
        gs_call_release(loans->call, loan->device, loan->data, loan->bytes);
    gs_arena_free(&loans->arena);
    return status;
}
