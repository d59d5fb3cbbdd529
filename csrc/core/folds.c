#include "core/folds.h"

#define ROW(T, name, family) \
    {GS_FOLD_##name, GS_##T, GS_FAMILY_##family, sizeof(gs_##family##_state), {0, 0}},
#define EXACT_ROW(T, name, products) {GS_FOLD_exact_##name, GS_##T, GS_FAMILY_ledger, 0, {0, 0}},
static const gs_fold_info folds[GS_FOLD_KINDS] = {GS_FOLDS(ROW) GS_EXACT_FOLDS(EXACT_ROW)
                                                      ROW(F32, dot, real_sum)};

gs_fold_info gs_fold_describe(gs_fold_kind kind) {
    gs_fold_info info = folds[kind];
    if (info.family == GS_FAMILY_ledger) {
        info.format = gs_ledger_format_for(info.dtype, info.name == GS_FOLD_exact_dot);
        info.state_bytes = (uint16_t)(gs_ledger_words(info.format) * sizeof(uint32_t));
    }
    return info;
}

gs_fold_kind gs_fold_find(gs_fold_name name, gs_dtype dtype) {
    gs_fold_kind kind = 0;
    while (kind < GS_FOLD_KINDS && (folds[kind].name != name || folds[kind].dtype != dtype))
        kind++;
    return kind;
}
