/* Looks up operations and steps in tables that are generated from core/ops/table.h. */
#include "core/ops.h"

gs_op_info gs_op_describe(gs_op op) {
    /* clang-format off */
#define ARITY(arity, ...) arity
#define OP_ROW(name, signature, dtypes, signedness, promotion, ulps, cost, group, ...) \
    {#name, GS_APPLY(ARITY, GS_SIGNATURE_##signature(F32)), GS_SIGNED_##signedness, \
     GS_PROMOTE_##promotion, ulps, cost},
    /* clang-format on */
    static const gs_op_info ops[] = {
        GS_OPS(OP_ROW){"astype", 1, GS_SIGNED_OWN, GS_PROMOTE_NONE, 0, 1}};
    return ops[gs_min(op, GS_COUNT_OF(ops) - 1)];
}

#define GS_STEP(name, T, group, arity, Result, A, B, C) \
    [GS_OP_##                                           \
        name][GS_##T] = {GS_STEP_CODE(GS_OP_##name, GS_##T), arity, group, GS_##Result, GS_##B},
static const gs_step_info steps[GS_OP_COUNT][GS_DTYPE_COUNT] = {GS_EACH_STEP};

gs_step_info gs_step_find(gs_op op, gs_dtype dtype) {
    if (!gs_is_signed(dtype) || gs_op_describe(op).signedness == GS_SIGNED_OWN)
        return steps[op][dtype];
    gs_step_info twin = steps[op][gs_dtype_unsigned(dtype)];
    twin.result = twin.result == GS_BOOL ? GS_BOOL : dtype;
    twin.second = dtype;
    return twin;
}

int gs_step_cost(int code) {
    const gs_dtype dtype = code % GS_DTYPE_COUNT;
    return gs_op_describe(code / GS_DTYPE_COUNT).cost * (gs_dtype_alignment(dtype) == 8 ? 2 : 1) *
           (gs_is_complex(dtype) ? 6 : 1);
}

gs_group gs_step_group(int code) {
    return code < GS_STEP_CODES ? steps[code / GS_DTYPE_COUNT][code % GS_DTYPE_COUNT].group
                                : GS_GROUP_COMMON;
}
