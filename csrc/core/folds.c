#include "core/folds.h"

/* clang-format off */
#define gs_dot_readings_F32 gs_dot_readings_F64
#define ROW(T, name, F) \
    {GS_FOLD_##name, GS_##T, GS_FAMILY_##F, gs_##name##_readings_##T, \
     sizeof(gs_##F##_state), sizeof(gs_##F##_state), 0, {0, 0}},
#define BYTES(T, products) 4 * (GS_SUPERACC_HEADER + 2 * GS_SUPERACC_WORDS(T, products))
#define EXACT_ROW(T, name, products) \
    {GS_FOLD_exact_##name, GS_##T, GS_FAMILY_superacc, 1, BYTES(T, products), sizeof(gs_expansion), \
     BYTES(T, products), {GS_SUPERACC_FORMAT(T, products)}},
static const gs_fold_info folds[] = {GS_FOLDS(ROW) GS_EXACT_FOLDS(EXACT_ROW) ROW(F32, dot, real_sum)};
/* clang-format on */

gs_fold_info gs_fold_describe(gs_fold_kind kind) { return folds[kind]; }

gs_fold_kind gs_fold_find(gs_fold_name name, gs_dtype dtype) {
    gs_fold_kind kind = 0;
    while (kind < GS_FOLD_KINDS && (folds[kind].name != name || folds[kind].dtype != dtype))
        kind++;
    return kind;
}
