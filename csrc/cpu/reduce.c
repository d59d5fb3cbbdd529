#include "cpu/reduce.h"

#include "cpu/loops.h"

enum {
    MIN_SWEEP_COLUMNS = 8,
    MIN_SWEEP_ROWS = 4,
    NARROW_SWEEP_COLUMNS = 64,
    CHEAP_STATE_BYTES = 24
};

#define DEFINE_FAMILY(F)                                                                         \
    static void clear_##F(const gs_reducer *reducer, char *states, int64_t count) {              \
        for (int64_t i = 0; i < count; i++)                                                      \
            ((gs_##F##_state *)states)[i] = gs_##F##_empty();                                    \
    }                                                                                            \
    static void merge_##F(const gs_reducer *reducer, char *states, const char *others,           \
                          int64_t count) {                                                       \
        for (int64_t i = 0; i < count; i++)                                                      \
            ((gs_##F##_state *)states)[i] = gs_##F##_merge(((gs_##F##_state *)states)[i],        \
                                                           ((const gs_##F##_state *)others)[i]); \
    }                                                                                            \
    static void finish_##F(const gs_reducer *reducer, char *states, int64_t count, char *out,    \
                           int64_t stride) {                                                     \
        const gs_reducer local = *reducer; /* which no store through `out` can change */         \
        for (int64_t i = 0; i < count; i++)                                                      \
            gs_##F##_finish(((gs_##F##_state *)states)[i], &local, out + i * stride);            \
    }
GS_FIXED_FAMILIES(DEFINE_FAMILY)

static void clear_superacc(const gs_reducer *reducer, char *states, int64_t count) {
    memset(states, 0, count * gs_reducer_describe(reducer->kind).state_bytes);
}

static void merge_superacc(const gs_reducer *reducer, char *states, const char *others,
                           int64_t count) {
    const gs_reducer_info info = gs_reducer_describe(reducer->kind);
    for (int64_t at = 0; at < count * info.state_bytes; at += info.state_bytes)
        for (int w = 0; w < gs_superacc_words(info.format); w++)
            gs_superacc_merge_word((uint32_t *)(states + at), w,
                                   ((const uint32_t *)(others + at))[w]);
}

static void finish_superacc(const gs_reducer *reducer, char *states, int64_t count, char *out,
                            int64_t stride) {
    const gs_reducer_info info = gs_reducer_describe(reducer->kind);
    for (int64_t i = 0; i < count; i++, states += info.state_bytes)
        gs_superacc_finish((uint32_t *)states, info.format, reducer->result, out + i * stride);
}

const gs_family_loops *gs_cpu_family(const gs_reducer *reducer) {
#define FAMILY_ROW(F) {clear_##F, merge_##F, finish_##F},
    static const gs_family_loops families[] = {GS_FAMILIES(FAMILY_ROW)};
    return &families[gs_reducer_describe(reducer->kind).family];
}

static void emit_line(const gs_reducer *reducer, gs_emit emit, char *states, int64_t count,
                      char *out, int64_t stride) {
    const int state_bytes = gs_reducer_describe(reducer->kind).state_bytes;
    if (emit == GS_EMIT_RESULT)
        gs_cpu_family(reducer)->finish(reducer, states, count, out, stride);
    const int64_t run = stride == state_bytes ? count : 1;
    for (int64_t i = 0; emit != GS_EMIT_RESULT && i < count; i += run)
        if (emit == GS_EMIT_STATE)
            memcpy(out + i * stride, states + i * state_bytes, run * state_bytes);
        else
            gs_cpu_family(reducer)->merge(reducer, out + i * stride, states + i * state_bytes, run);
}

void gs_cpu_emit_states(const gs_task *task, int f, char *states, int64_t first, int64_t count) {
    const gs_reducer *reducer = &task->program->reducer[f];
    const int operand = gs_program_first_reducer(task->program) + f;
    for (int64_t done = 0, length; done < count; done += length) {
        char *out = task->data[operand];
        int64_t rest = first + done, stride = 0;
        length = 0;
        for (const gs_axis *axis = task->axis; axis < task->axis + task->rank; axis++) {
            if (axis->reduced || axis->extent == 1)
                continue;
            if (!length) {
                length = axis->extent - rest % axis->extent;
                stride = axis->stride[operand];
            }
            out += rest % axis->extent * axis->stride[operand];
            rest /= axis->extent;
        }
        length = gs_clamp(length, 1, count - done);
        emit_line(reducer, task->emit,
                  states + done * gs_reducer_describe(reducer->kind).state_bytes, length, out,
                  stride);
    }
}

/* Reduces a dense matrix of few columns as one of many, by laying several rows side by side. */
static void reduce_narrow(const gs_reducer_loops *loops, gs_reducer_matrix m, int64_t together) {
    gs_reducer_matrix wide = m;
    wide.rows = m.rows / together;
    wide.columns *= together;
    wide.row_stride *= together;
    wide.column_stride = m.row_stride / m.columns;
    wide.row_step *= together;
    wide.wrap_step = m.row_step;
    loops->sweep(&wide);
    m.rows -= wide.rows * together;
    m.position += wide.rows * wide.row_step;
    for (int i = 0; i < 2; i++)
        m.values[i] += wide.rows * wide.row_stride;
    if (m.rows)
        loops->walk(&m);
}

/* Chooses the loop that reads this matrix in vectors, if any does. */
static void reduce_matrix(const gs_reducer *reducer, gs_reducer_matrix m) {
    const gs_reducer_info info = gs_reducer_describe(reducer->kind);
    const gs_reducer_loops *loops = &gs_cpu_loops()->reducer[reducer->kind];
    const int64_t item_bytes = gs_dtype_size(info.dtype);
    const bool adjacent = m.column_stride == item_bytes && m.columns > 1;

    /* How many columns go together: all of a dense matrix, one where each is contiguous. */
    int64_t width = adjacent ? gs_min(m.columns, GS_MAX_SWEEP_COLUMNS) : 1;
    int64_t together = 1;
    /* Each column is merged into its output afterward, which for moments takes a division. */
    const int64_t most =
        info.state_bytes > CHEAP_STATE_BYTES ? NARROW_SWEEP_COLUMNS / 4 : NARROW_SWEEP_COLUMNS;
    if (m.row_stride == width * item_bytes)
        while (together * 2 * width <= most &&
               together * 2 * MIN_SWEEP_ROWS * (together * width < 16 ? 1 : 4) <= m.rows)
            together *= 2;
    if (width * together < MIN_SWEEP_COLUMNS) {
        loops->walk(&m);
        return;
    }
    for (int64_t left = m.columns; left > 0; left -= width) {
        m.columns = m.outputs = gs_min(width, left);
        if (together > 1 && m.columns == width)
            reduce_narrow(loops, m, together);
        else
            loops->sweep(&m);
        m.states += m.columns * info.state_bytes;
        for (int i = 0; i < 2; i++)
            m.values[i] += m.columns * m.column_stride;
    }
}

typedef struct {
    int64_t extent, stride, position_stride;
} line;

void gs_cpu_reduce_tile(const gs_task *tile, const gs_reducer *reducer,
                        const gs_reducer_source *source, char *states) {
    line kept[2] = {{1, 0, 0}, {1, 0, 0}}, reduced[2] = {{1, 0, 0}, {1, 0, 0}};
    line *next[2] = {kept, reduced};
    for (int a = 0; a < tile->rank; a++)
        if (tile->axis[a].extent > 1)
            *next[tile->axis[a].reduced]++ =
                (line){tile->axis[a].extent, source->stride[a], tile->axis[a].position_stride};
    const bool along_outer = reduced[0].extent < MIN_SWEEP_COLUMNS * MIN_SWEEP_ROWS &&
                             reduced[1].extent > reduced[0].extent;
    const line rows = reduced[along_outer], across = reduced[!along_outer];

    const int64_t line_bytes = kept[0].extent * gs_reducer_describe(reducer->kind).state_bytes;
    for (int64_t k = 0; k < kept[1].extent; k++) {
        for (int64_t r = 0; r < across.extent; r++) {
            const int64_t offset = k * kept[1].stride + r * across.stride;
            reduce_matrix(reducer,
                          (gs_reducer_matrix){
                              .values = {source->values[0] + offset, source->values[1] + offset},
                              .rows = rows.extent,
                              .columns = kept[0].extent,
                              .row_stride = rows.stride,
                              .column_stride = kept[0].stride,
                              .states = states + k * line_bytes,
                              .outputs = kept[0].extent,
                              .position = tile->position + r * across.position_stride,
                              .row_step = rows.position_stride,
                          });
        }
    }
}
