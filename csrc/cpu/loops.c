/* Plain loops for the compiler to vectorise, generated from the tables in core/. The build sets
 * GS_INSTRUCTION_SET together with the flags that allow it. */

/* This pass of GCC turns the choices in float minima and maxima into branches, which it then cannot
 * vectorise. Before version 12, the pragma would also undo the build's own flags. */
#if __GNUC__ >= 12
#pragma GCC optimize("no-tree-pre")
#endif

#include "cpu/loops.h"

#ifndef GS_INSTRUCTION_SET
#define GS_INSTRUCTION_SET portable
#endif

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define ELEMENT(T, base, i) gs_load_##T(((const gs_stored_##T *)(base))[i])

#define GS_STEP(name, T, group, arity, Result, A, B, C)                                      \
    static void step_##name##_##T(void *result, const void *a, const void *b, const void *c, \
                                  int64_t count) {                                           \
        INDEPENDENT for (int64_t i = 0; i < count; i++) {                                    \
            ((gs_stored_##Result *)result)[i] = gs_store_##Result(GS_CALL_##arity(           \
                gs_##name##_##T, ELEMENT(A, a, i), ELEMENT(B, b, i), ELEMENT(C, c, i)));     \
        }                                                                                    \
    }
GS_EACH_STEP
#undef GS_STEP

/* GCC does not vectorise the cast of a comparison to a float, so these add 255 to the byte,
 * which carries into the ninth bit unless it is 0. */
#define DEFINE_CAST_OF_BOOLS(T, name)                                                             \
    static void cast_bools_##T(void *result, const void *a, const void *b, const void *c,         \
                               int64_t count) {                                                   \
        INDEPENDENT for (int64_t i = 0; i < count; i++) {                                         \
            ((gs_stored_##T *)result)[i] = (gs_stored_##T)((((const uint8_t *)a)[i] + 255) >> 8); \
        }                                                                                         \
    }
GS_REALS(DEFINE_CAST_OF_BOOLS, to)

enum { SEARCHES_AT_ONCE = 128 };

/* Each round of a search waits for the load of the round before. So many searches go round by round
 * together, and their loads overlap. If their elements ascend, the first and the last of them bound
 * the others. The table and the manner are the same for all elements. */
#define DEFINE_SEARCH(T, name)                                                                   \
    GS_INLINE void search_few_##T(int64_t *result, const gs_stored_##T *x, uint64_t table,       \
                                  uint64_t how, int64_t count) {                                 \
        int descents = 0;                                                                        \
        for (int64_t i = 1; i < count; i++)                                                      \
            descents += gs_sorts_before_##T(ELEMENT(T, x, i), ELEMENT(T, x, i - 1));             \
        const int64_t low = descents ? 0 : gs_search_##T(ELEMENT(T, x, 0), table, how);          \
        const int64_t high =                                                                     \
            descents ? (int64_t)(how / 2) : gs_search_##T(ELEMENT(T, x, count - 1), table, how); \
        int64_t found[SEARCHES_AT_ONCE];                                                         \
        for (int64_t i = 0; i < count; i++)                                                      \
            found[i] = low;                                                                      \
        for (int64_t left = high - low + 1; left > 1; left -= left / 2)                          \
            for (int64_t i = 0; i < count; i++)                                                  \
                found[i] = gs_advance_##T(ELEMENT(T, x, i), table, how & 1, found[i], left / 2); \
        memcpy(result, found, count * sizeof *found);                                            \
    }                                                                                            \
    static void search_together_##T(void *result, const void *a, const void *b, const void *c,   \
                                    int64_t count) {                                             \
        const uint64_t table = ELEMENT(U64, b, 0), how = ELEMENT(U64, c, 0);                     \
        for (int64_t at = 0; at < count; at += SEARCHES_AT_ONCE)                                 \
            search_few_##T((int64_t *)result + at, (const gs_stored_##T *)a + at, table, how,    \
                           gs_min(SEARCHES_AT_ONCE, count - at));                                \
    }
GS_ORDERED(DEFINE_SEARCH, search)

#ifdef __AVX512F__
typedef float vector __attribute__((vector_size(64)));
#elif defined __AVX2__
typedef float vector __attribute__((vector_size(32)));
#else
typedef float vector __attribute__((vector_size(16)));
#endif

typedef vector unaligned __attribute__((aligned(1), may_alias));

enum { BATCH = 8, VECTOR_BYTES = sizeof(vector), BATCH_BYTES = BATCH * VECTOR_BYTES };

/* Loads several vectors before it writes any. Two arrays from malloc often lie only a few bytes
 * apart within their pages, and a load then waits for the last write as if it were to the same
 * memory. */
GS_INLINE void map_batch(gs_vector_function f, int arity, char *result, const char *a,
                         const char *b, int count) {
    const unaligned *x = (const unaligned *)a, *y = (const unaligned *)b;
    vector v[BATCH];
    for (int k = 0; k < count; k++)
        v[k] =
            arity == 1 ? ((vector(*)(vector))f)(x[k]) : ((vector(*)(vector, vector))f)(x[k], y[k]);
    for (int k = 0; k < count; k++)
        ((unaligned *)result)[k] = v[k];
}

/* The last few elements are padded to a whole vector, so that no result depends on its position. */
static void map(gs_vector_function f, int arity, char *result, const char *a, const char *b,
                int64_t bytes) {
    int64_t at = 0;
    for (; at + BATCH_BYTES <= bytes; at += BATCH_BYTES)
        map_batch(f, arity, result + at, a + at, b + at, BATCH);
    const int rest = (int)(bytes - at), count = (int)gs_ceil_div(rest, VECTOR_BYTES);
    if (!rest)
        return;
    vector x[BATCH], y[BATCH];
    /* Few functions are slow on this padding, even when its bits are read as a double. */
    x[count - 1] = y[count - 1] = (vector){0} + 0.75f;
    memcpy(x, a + at, rest);
    memcpy(y, b + at, arity == 2 ? rest : 0);
    map_batch(f, arity, (char *)x, (char *)x, (char *)y, count);
    memcpy(result + at, x, rest);
}

typedef int32_t int32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t int64_lanes __attribute__((vector_size(VECTOR_BYTES)));

GS_INLINE bool has_any_lane(int64_lanes lanes) {
    int64_t any = 0;
    for (int lane = 0; lane < VECTOR_BYTES / 8; lane++)
        any |= lanes[lane];
    return any;
}

/* Sets the lanes whose magnitude is 1 to 4 ulp away from 1. This compares integers, since
 * neighbouring floats have neighbouring bits. */
GS_INLINE int64_lanes is_almost_one(vector v, int item_bytes) {
    const int32_lanes narrow = ((int32_lanes)v & INT32_MAX) - 0x3f800000;
    const int64_lanes wide = ((int64_lanes)v & INT64_MAX) - 0x3ff0000000000000;
    return item_bytes == sizeof(float) ? (int64_lanes)((narrow > -5) & (narrow < 5) & (narrow != 0))
                                       : (wide > -5) & (wide < 5) & (wide != 0);
}

/* A quick test, which fails if any element is within 4 ulp of 1 in magnitude. It reads only the
 * high word of a float64. */
GS_INLINE bool are_well_below_one(const vector *y, int item_bytes) {
    const int64_t magnitude = item_bytes == sizeof(float) ? 0x7fffffff7fffffff : 0x7fffffff00000000;
    const int32_t limit = item_bytes == sizeof(float) ? 0x3f800000 - 5 : 0x3ff00000 - 2;
    int32_lanes is_above = {0};
    for (int k = 0; k < BATCH; k++)
        is_above |= (int32_lanes)((int64_lanes)y[k] & magnitude) > limit;
    return !has_any_lane((int64_lanes)is_above);
}

GS_INLINE void map_bounded_batch(gs_vector_function f, gs_step_loop plain, int item_bytes,
                                 char *result, const char *a) {
    vector y[BATCH];
    for (int k = 0; k < BATCH; k++)
        y[k] = ((vector(*)(vector))f)(((const unaligned *)a)[k]);
    if (!are_well_below_one(y, item_bytes)) {
        int64_lanes is_doubtful[BATCH], in_any_vector = {0};
        for (int k = 0; k < BATCH; k++) {
            is_doubtful[k] = is_almost_one(y[k], item_bytes);
            in_any_vector |= is_doubtful[k];
        }
        for (int at = 0; has_any_lane(in_any_vector) && at < BATCH_BYTES; at += item_bytes)
            if (((const char *)is_doubtful)[at])
                plain((char *)y + at, a + at, NULL, NULL, 1);
    }
    for (int k = 0; k < BATCH; k++)
        ((unaligned *)result)[k] = y[k];
}

static void map_bounded(gs_vector_function f, gs_step_loop plain, int item_bytes, char *result,
                        const char *a, int64_t bytes) {
    int64_t at = 0;
    for (; at + BATCH_BYTES <= bytes; at += BATCH_BYTES)
        if (item_bytes == sizeof(float))
            map_bounded_batch(f, plain, sizeof(float), result + at, a + at);
        else
            map_bounded_batch(f, plain, sizeof(double), result + at, a + at);
    if (at == bytes)
        return;
    vector rest[BATCH] = {0};
    memcpy(rest, a + at, bytes - at);
    map_bounded_batch(f, plain, item_bytes, (char *)rest, (char *)rest);
    memcpy(result + at, rest, bytes - at);
}

enum { PREFETCH_ROWS = 16, ROWS_AT_ONCE = 8, LINE_BYTES = 64 };

/* Prefetches a row, because hardware prefetching stops at each page. Past the last row lies the
 * next tile or unmapped memory, and a prefetch of either is harmless. */
GS_INLINE void prefetch_row(const gs_reducer_matrix *m, int64_t row) {
    const uintptr_t start = (uintptr_t)m->values[0] + row * m->row_stride;
    for (int64_t at = 0; at < m->columns * m->column_stride; at += LINE_BYTES)
        __builtin_prefetch((const void *)(start + at), 0, 2);
}

/* These give the term in column c, `offset` bytes into the matrix m. */
#define SINGLE(T, m, offset, c) ELEMENT(T, (m).values[0] + (offset), c)
#define PRODUCT(T, m, offset, c) \
    gs_widening_multiply_F32(SINGLE(F32, m, offset, c), ELEMENT(F32, (m).values[1] + (offset), c))

#define EACH_READING(name, T) for (int reading = 0; reading < gs_##name##_readings_##T; reading++)

/* Adds `count` rows to the accumulators. An accumulator takes several rows each time that it is
 * loaded, above all because one of several fields is costly to shuffle into vectors. */
#define ADD_ROWS(T, name, TERM, count)                                                   \
    {                                                                                    \
        for (int32_t i = r; i < r + (count); i++)                                        \
            prefetch_row(&m, i + PREFETCH_ROWS);                                         \
        for (int64_t c = 0; c < m.columns; c++) {                                        \
            gs_##name##_accumulator_##T acc = accs[c];                                   \
            _Pragma("GCC unroll 8") for (int32_t i = 0; i < (count); i++)                \
                gs_##name##_add_##T(&acc, TERM(T, m, (r + i) * m.row_stride, c), r + i); \
            accs[c] = acc;                                                               \
        }                                                                                \
    }

/* Defines a reducer's two loops, which gs_reducer_loops describes. */
#define DEFINE_REDUCER(T, name, family) DEFINE_REDUCER_OF(T, name, family, SINGLE)
#define DEFINE_REDUCER_OF(T, name, family, TERM)                                                   \
    static void sweep_##name##_##T(const gs_reducer_matrix *matrix) {                              \
        const gs_reducer_matrix m = *matrix;                                                       \
        gs_##family##_state *states = (gs_##family##_state *)m.states;                             \
        gs_##name##_accumulator_##T accs[GS_MAX_SWEEP_COLUMNS];                                    \
        for (int64_t c = 0; c < m.columns; c++)                                                    \
            accs[c] = gs_##name##_start_##T(TERM(T, m, 0, c), 0);                                  \
        EACH_READING(name, T) {                                                                    \
            for (int64_t c = 0; reading && c < m.columns; c++)                                     \
                accs[c] = gs_##name##_restart_##T(accs[c]);                                        \
            int32_t r = 0;                                                                         \
            for (; r + ROWS_AT_ONCE <= m.rows; r += ROWS_AT_ONCE)                                  \
                ADD_ROWS(T, name, TERM, ROWS_AT_ONCE)                                              \
            for (; r < m.rows; r++)                                                                \
                ADD_ROWS(T, name, TERM, 1)                                                         \
        }                                                                                          \
        for (int64_t k = 0; k < m.outputs; k++) {                                                  \
            gs_##family##_state state = states[k];                                                 \
            for (int64_t c = k, at = m.position; c < m.columns; c += m.outputs, at += m.wrap_step) \
                state =                                                                            \
                    gs_##family##_merge(state, gs_##name##_close_##T(accs[c], at, m.row_step));    \
            states[k] = state;                                                                     \
        }                                                                                          \
    }                                                                                              \
    static void walk_##name##_##T(const gs_reducer_matrix *matrix) {                               \
        const gs_reducer_matrix m = *matrix;                                                       \
        gs_##family##_state *states = (gs_##family##_state *)m.states;                             \
        for (int64_t c = 0; c < m.columns; c++) {                                                  \
            const int64_t column = c * m.column_stride;                                            \
            gs_##name##_accumulator_##T acc = gs_##name##_start_##T(TERM(T, m, column, 0), 0);     \
            EACH_READING(name, T) {                                                                \
                acc = reading ? gs_##name##_restart_##T(acc) : acc;                                \
                for (int32_t r = 0; r < m.rows; r++)                                               \
                    gs_##name##_add_##T(&acc, TERM(T, m, column + r * m.row_stride, 0), r);        \
            }                                                                                      \
            states[c] = gs_##family##_merge(states[c],                                             \
                                            gs_##name##_close_##T(acc, m.position, m.row_step));   \
        }                                                                                          \
    }
GS_REDUCERS(DEFINE_REDUCER)
DEFINE_REDUCER_OF(F64, dot, real_sum, PRODUCT)

GS_INLINE uint32_t *superacc_of(const gs_reducer_matrix *m, gs_superacc_format format,
                                int64_t column) {
    return (uint32_t *)m->states + column % m->outputs * gs_superacc_words(format);
}

#define DEFINE_EXACT_WALK(T, name, products)                                                      \
    static void walk_exact_##name##_##T(const gs_reducer_matrix *m) {                             \
        const gs_superacc_format format = {GS_SUPERACC_FORMAT(T, products)};                      \
        for (int64_t c = 0; c < m->columns; c++) {                                                \
            uint32_t *superacc = superacc_of(m, format, c);                                       \
            gs_expansion sum = {0, 0};                                                            \
            for (int64_t r = 0, at = c * m->column_stride; r < m->rows; r++, at += m->row_stride) \
                GS_EXACT_TERM_##name##_##T(&sum, superacc, format,                                \
                                           ELEMENT(T, m->values[0] + at, 0),                      \
                                           ELEMENT(T, m->values[1] + at, 0));                     \
            gs_exact_flush(sum, superacc, format);                                                \
        }                                                                                         \
    }
GS_EXACT_REDUCERS(DEFINE_EXACT_WALK)

/* Does the work of gs_exact_add without its branches. Whatever a row spills is set aside and
 * deposited afterward, and is usually nothing. */
GS_INLINE void sweep_exact(const gs_reducer_matrix *matrix, gs_dtype dtype,
                           gs_superacc_format format) {
    const gs_reducer_matrix m = *matrix;
    double high[GS_MAX_SWEEP_COLUMNS], low[GS_MAX_SWEEP_COLUMNS], spilled[GS_MAX_SWEEP_COLUMNS];
    for (int64_t c = 0; c < m.columns; c++)
        high[c] = low[c] = 0;
    for (int64_t r = 0; r < m.rows; r++) {
        const char *row = m.values[0] + r * m.row_stride;
        uint64_t any = 0;
        for (int64_t c = 0; c < m.columns; c++) {
            const double x = dtype == GS_F32 ? (double)ELEMENT(F32, row, c) : ELEMENT(F64, row, c);
            const bool fits = gs_fits_expansion(x);
            const double rest = gs_two_sum(&low[c], gs_two_sum(&high[c], fits ? x : 0));
            spilled[c] = fits ? rest : x;
            any |= gs_double_bits(spilled[c]) << 1;
        }
        for (int64_t c = 0; any && c < m.columns; c++)
            gs_superacc_deposit(superacc_of(&m, format, c), format, spilled[c], 0);
    }
    for (int64_t c = 0; c < m.columns; c++)
        gs_exact_flush((gs_expansion){high[c], low[c]}, superacc_of(&m, format, c), format);
}
static void sweep_exact_sum_F32(const gs_reducer_matrix *m) {
    sweep_exact(m, GS_F32, (gs_superacc_format){GS_SUPERACC_FORMAT(F32, false)});
}
static void sweep_exact_sum_F64(const gs_reducer_matrix *m) {
    sweep_exact(m, GS_F64, (gs_superacc_format){GS_SUPERACC_FORMAT(F64, false)});
}
#define sweep_exact_dot_F64 walk_exact_dot_F64
#define sweep_exact_dot_C128 walk_exact_dot_C128

#define QUOTE(name) #name
#define GS_STEP(name, T, ...) [GS_STEP_CODE(GS_OP_##name, GS_##T)] = step_##name##_##T,
#define SEARCH_ROW(T, name) [GS_STEP_CODE(GS_OP_##name, GS_##T)] = search_together_##T,
#define CAST_ROW(T, name) [GS_STEP_CODE(GS_OP_to_##T, GS_BOOL)] = cast_bools_##T,
#pragma GCC diagnostic ignored "-Woverride-init" /* These rows replace plain ones. */
#define REDUCER_ROW(T, name, family) {sweep_##name##_##T, walk_##name##_##T},
#define EXACT_ROW(T, name, products) REDUCER_ROW(T, exact_##name, )
const gs_loops GS_PASTE(gs_loops_, GS_INSTRUCTION_SET) = {
    GS_APPLY(QUOTE, GS_INSTRUCTION_SET),
    sizeof(vector),
    map,
    map_bounded,
    {GS_EACH_STEP GS_ORDERED(SEARCH_ROW, search) GS_REALS(CAST_ROW, to)},
    {GS_REDUCERS(REDUCER_ROW) GS_EXACT_REDUCERS(EXACT_ROW) REDUCER_ROW(F64, dot, )},
};
