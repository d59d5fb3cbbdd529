/* Scans on the CPU. A job is some whole lines, which one thread walks in order: either several that
 * lie end to end, or a band of those that lie side by side. */
#include "core/scan.h"

#include "cpu/library_ops.h"
#include "host/pool.h"

enum { BAND = 1024, JOB_ELEMENTS = 1 << 16, ELEMENTS_BETWEEN_CHECKS = 1 << 22 };

typedef struct {
    const gs_library_op_task *task;
    gs_monitor *monitor;
    int64_t bands, sheets; /* in each sheet of `length` by `inner`, and for each job */
} scan;

/* A buffer holds consecutive elements as items. */
#define READ_CASE(T, S)                                                           \
    case GS_##T:                                                                  \
        for (int64_t i = 0; i < count; i++)                                       \
            items[i] = gs_load_##T(((const gs_stored_##T *)t->table[0])[at + i]); \
        break;
#define WRITE_CASE(T, S)                                     \
    case GS_##T:                                             \
        for (int64_t i = 0; i < count; i++)                  \
            ((gs_stored_##T *)t->result)[at + i] = items[i]; \
        break;

#define DEFINE_SCAN(S, T)                                                                      \
    static void read_##S(const gs_library_op_task *t, gs_##S##_item *items, int64_t at,        \
                         int64_t count) {                                                      \
        switch (t->library_op.source) { GS_SOURCES_##S(READ_CASE) }                            \
    }                                                                                          \
    static void write_##S(const gs_library_op_task *t, const gs_##S##_item *items, int64_t at, \
                          int64_t count) {                                                     \
        switch (t->library_op.dtype) { GS_SOURCES_##S(WRITE_CASE) }                            \
    }                                                                                          \
    /* Takes `count` rows of a band. If they are whole, they follow each other in memory. */   \
    static void take_rows_##S(const gs_library_op_task *t, gs_##S##_state *states, int64_t at, \
                              int64_t row, int64_t count, int64_t width) {                     \
        const int op = t->library_op.options;                                                  \
        const int64_t length = t->library_op.lines.length;                                     \
        gs_##S##_item items[BAND];                                                             \
        read_##S(t, items, at, count *width);                                                  \
        for (gs_##S##_item *x = items; count; row = 0) {                                       \
            const int64_t rows = gs_min(count, length - row);                                  \
            for (int64_t c = 0; !row && c < width; c++)                                        \
                states[c] = gs_##S##_empty(op);                                                \
            if (width == 1) {                                                                  \
                gs_##S##_state state = states[0];                                              \
                for (int64_t r = 0; r < rows; r++, x++)                                        \
                    *x = gs_##S##_result(op, state = gs_##S##_add(op, state, *x));             \
                states[0] = state;                                                             \
            }                                                                                  \
            for (int64_t r = 0; width > 1 && r < rows; r++)                                    \
                for (int64_t c = 0; c < width; c++, x++)                                       \
                    *x = gs_##S##_result(op, states[c] = gs_##S##_add(op, states[c], *x));     \
            if (!(count -= rows))                                                              \
                write_##S(t, items, at, x - items);                                            \
        }                                                                                      \
    }
GS_SCANS(DEFINE_SCAN)

static gs_status run_job(const scan *s, int64_t job) {
    const gs_library_op *r = &s->task->library_op;
    const int64_t inner = r->lines.inner, length = r->lines.length;
    const int64_t column = job % s->bands * BAND, width = gs_min(BAND, inner - column);
    const int64_t first = job / s->bands * s->sheets * length;
    const int64_t stop = gs_min(first + s->sheets * length, r->lines.outer * length);
    const int64_t at_once = width == inner ? BAND / width : 1;
    _Alignas(double) char states[BAND * sizeof(gs_complex_scan_state)];
    for (int64_t row = first, turn = 0; row < stop; row += at_once) {
        if (turn++ % (ELEMENTS_BETWEEN_CHECKS / BAND) == 0)
            GS_TRY(gs_monitor_check(s->monitor));
#define SCAN_CASE(S, T)                                                                     \
    case GS_SCAN_##S:                                                                       \
        take_rows_##S(s->task, (gs_##S##_state *)states, row *inner + column, row % length, \
                      gs_min(at_once, stop - row), width);                                  \
        break;
        switch (gs_scan_kind_of(r)) { GS_SCANS(SCAN_CASE) }
    }
    return GS_OK;
}

static gs_status run_jobs(void *context, gs_team *team, int member) {
    for (int64_t job; gs_team_claim(team, &job);)
        GS_TRY(run_job(context, job));
    return GS_OK;
}

gs_status gs_cpu_scan(const gs_library_op_task *task, const gs_call *call) {
    const gs_lines lines = task->library_op.lines;
    scan s = {task, call->monitor, gs_ceil_div(lines.inner, BAND),
              gs_ceil_div(JOB_ELEMENTS, lines.length * gs_min(lines.inner, BAND))};
    const int threads = (int)gs_clamp(task->library_op.size / JOB_ELEMENTS, 1, call->threads);
    return gs_pool_run(run_jobs, &s, gs_ceil_div(lines.outer, s.sheets) * s.bands, threads,
                       call->monitor);
}
