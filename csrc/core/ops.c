#include "core/ops.h"

#define GS_STEP(name, T, arity, Result, A, B, C) \
    [GS_OP_##name][GS_##T] = {GS_STEP_CODE(GS_OP_##name, GS_##T), arity, GS_##Result},
static const gs_step_info steps[GS_OP_COUNT][GS_DTYPE_COUNT] = {GS_EACH_STEP};

gs_step_info gs_step_find(gs_op op, gs_dtype dtype) {
    if (steps[op][dtype].arity)
        return steps[op][dtype];
    gs_step_info twin = steps[op][gs_dtype_unsigned(dtype)];
    if (twin.result == gs_dtype_unsigned(dtype))
        twin.result = dtype;
    return twin;
}

const char *gs_op_name(gs_op op) {
#define OP_NAME(name, ...) #name,
    static const char *const names[] = {GS_OPS(OP_NAME)};
    return (int)op < GS_COUNT_OF(names) ? names[op] : "astype";
}
