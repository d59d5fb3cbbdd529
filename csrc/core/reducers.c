#include "core/reducers.h"

/* clang-format off */
#define gs_dot_readings_F32 gs_dot_readings_F64
#define ROW(T, name, F) \
    {GS_REDUCER_##name, GS_##T, GS_FAMILY_##F, gs_##name##_readings_##T, \
     sizeof(gs_##F##_state), sizeof(gs_##F##_state), 0, {0, 0}},
#define BYTES(T, products) 4 * (GS_SUPERACC_HEADER + 2 * GS_SUPERACC_WORDS(T, products))
#define EXACT_ROW(T, name, products) \
    {GS_REDUCER_exact_##name, GS_##T, GS_FAMILY_superacc, 1, BYTES(T, products), sizeof(gs_expansion), \
     BYTES(T, products), {GS_SUPERACC_FORMAT(T, products)}},
static const gs_reducer_info reducers[] = {GS_REDUCERS(ROW) GS_EXACT_REDUCERS(EXACT_ROW) ROW(F32, dot, real_sum)};
/* clang-format on */

gs_reducer_info gs_reducer_describe(gs_reducer_kind kind) { return reducers[kind]; }

gs_reducer_kind gs_reducer_find(gs_reducer_name name, gs_dtype dtype) {
    gs_reducer_kind kind = 0;
    while (kind < GS_REDUCER_KINDS &&
           (reducers[kind].name != name || reducers[kind].dtype != dtype))
        kind++;
    return kind;
}
