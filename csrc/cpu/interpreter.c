/* Interprets a program on one tile. Each step is one call of a vectorised loop over the tile.
 * Operands that already lie as a slot would are used in place, and the others are copied. */
#include "cpu/interpreter.h"

#include <stdlib.h>

#include "cpu/maths.h"
#include "cpu/reduce.h"
#include "cpu/scatter_add.h"
#include "host/copy.h"
#include "host/memory.h"

enum {
    VECTOR_BYTES = 64,
    LINE_BYTES = 64,
    /* The elements that a step computes between two rounds of prefetching. */
    STRETCH = 256,
    /* An input this large is taken not to be in the caches. */
    FAR_BYTES = 3 << 20,
    NEAR_BYTES = 256,
    /* A program with more steps than this is not limited by memory, so it does not prefetch. */
    MAX_READ_AHEAD_STEPS = 32,
    MAX_ROW_STATE_BYTES = sizeof(gs_fine_moments_state),
};

/* Results larger than a last-level cache would only push the operands out of it. */
static const int64_t BYPASS_CACHE_BYTES = 64 * GS_MIB;

/* Takes the next `bytes` from a block, and keeps the rest aligned for vectors. */
static char *carve(char **next, int64_t bytes) {
    char *start = *next;
    *next += gs_round_up(bytes, VECTOR_BYTES);
    return start;
}

static int constant_slots(const gs_program *p) {
    return p->constants > GS_RESIDENT_CONSTANTS ? GS_CONSTANT_SLOTS : p->constants;
}

static int constant_slot_bytes(const gs_program *p, int c) {
    return c < GS_RESIDENT_CONSTANTS ? p->constant_bytes[c] : (int)sizeof(gs_scalar);
}

int64_t gs_interpreter_element_bytes(const gs_program *p) {
    int64_t bytes = gs_program_element_bytes(p);
    for (int c = 0; c < constant_slots(p); c++)
        bytes += constant_slot_bytes(p, c);
    return bytes;
}

int64_t gs_interpreter_output_bytes(const gs_program *p) {
    return gs_program_state_bytes(p) +
           (p->row_reducers ? MAX_ROW_STATE_BYTES + sizeof(gs_scalar) : 0);
}

/* Fills a slot with constant number `c`, and returns the slot. */
static char *spread(char *slot, const gs_program *p, int c, int64_t elements) {
    const gs_scalar constant = p->constant[c];
    for (int64_t at = 0; at < elements * p->constant_bytes[c]; at += sizeof constant)
        memcpy(slot + at, &constant, sizeof constant);
    return slot;
}

/* Returns whether an earlier input lies within a few elements of this one, as the neighbours in a
 * stencil do. Prefetching that one then serves both. */
static bool follows_another(const gs_task *task, int input) {
    for (int i = 0; i < input; i++)
        if (gs_abs((intptr_t)task->data[i] - (intptr_t)task->data[input]) <= NEAR_BYTES)
            return true;
    return false;
}

gs_status gs_interpreter_init(gs_interpreter *in, const gs_task *task, const gs_tiling *tiling,
                              bool is_in_team) {
    const gs_program *p = task->program;
    const int64_t bytes =
        tiling->elements * gs_interpreter_element_bytes(p) +
        tiling->outputs * gs_interpreter_output_bytes(p) + p->slots * 2 * sizeof(char *) +
        (is_in_team ? gs_cpu_scatter_add_bins(p) * sizeof(uint64_t) : 0) +
        (int64_t)VECTOR_BYTES * (4 + p->slots + constant_slots(p) + p->reducers + p->scatter_adds);
    in->memory = gs_host_allocate(bytes);
    if (!in->memory)
        return GS_FAIL_HOST_MEMORY(bytes);

    char *next = (char *)in->memory + -(uintptr_t)in->memory % VECTOR_BYTES;
    in->slot = (char **)carve(&next, p->slots * 2 * sizeof(char *));
    in->value = in->slot + p->slots;
    for (int s = 0; s < p->slots; s++)
        in->slot[s] = carve(&next, tiling->elements * p->slot_bytes[s]);
    for (int f = 0; f < p->reducers; f++)
        in->states[f] =
            carve(&next, tiling->outputs * gs_reducer_describe(p->reducer[f].kind).state_bytes);
    for (int t = 0; t < p->scatter_adds; t++) {
        const int64_t table_bytes = p->scatter_add[t].bins * sizeof(uint64_t);
        in->table[t] = is_in_team ? memset(carve(&next, table_bytes), 0, table_bytes)
                                  : p->scatter_add[t].table;
    }
    in->row_states = carve(&next, p->row_reducers ? tiling->outputs * MAX_ROW_STATE_BYTES : 0);
    in->row_results = carve(&next, p->row_reducers ? tiling->outputs * sizeof(gs_scalar) : 0);
    for (int c = 0; c < constant_slots(p); c++) {
        in->constant[c] = carve(&next, tiling->elements * constant_slot_bytes(p, c));
        if (c < GS_RESIDENT_CONSTANTS)
            spread(in->constant[c], p, c, tiling->elements);
    }

    in->unusable = task->swapped | p->iota_inputs;
    for (int i = 0; i < gs_program_first_reducer(p); i++)
        if (!gs_task_is_aligned(task, i))
            in->unusable |= 1u << i;
    in->loops = gs_cpu_loops();
    in->far = 0;
    for (int i = 0; i < p->inputs && p->steps < MAX_READ_AHEAD_STEPS; i++)
        if (gs_task_footprint(task, i) >= FAR_BYTES && !follows_another(task, i))
            in->far |= 1u << i;
    uint32_t overwritten = 0;
    for (int i = 0; i < p->inputs; i++)
        for (int output = p->inputs; output < gs_program_first_reducer(p); output++)
            if (task->data[i] == task->data[output])
                overwritten |= 1u << i;
    /* If a program has several sinks, one output may overwrite an input that another sink has
     * yet to read. Such an input must be copied into its slot. */
    if (p->outputs + p->reducers + p->scatter_adds > 1)
        in->unusable |= overwritten;
    /* An output that overwrites an input is in the cache already. */
    in->bypass_cache =
        p->outputs && !overwritten && gs_task_footprint(task, p->inputs) >= BYPASS_CACHE_BYTES;
    return GS_OK;
}

void gs_interpreter_end(gs_interpreter *in, const gs_program *p) {
    for (int t = 0; t < p->scatter_adds; t++)
        if (in->table[t] != p->scatter_add[t].table)
            gs_cpu_scatter_add_merge(&p->scatter_add[t], in->table[t]);
    free(in->memory);
}

/* Returns whether the operand already lies in memory as it would in a slot. */
static bool lies_as_slot(const gs_interpreter *in, const gs_task *tile, int operand) {
    int64_t stride = gs_task_item_bytes(tile, operand);
    for (const gs_axis *axis = tile->axis; axis < tile->axis + tile->rank; axis++) {
        if (axis->extent > 1 && axis->stride[operand] != stride)
            return false;
        stride *= axis->extent;
    }
    return !gs_has_bit(in->unusable, operand);
}

static void slot_strides(const gs_task *tile, int64_t item_bytes, int64_t *stride) {
    for (int a = 0; a < tile->rank; a++)
        stride[a] = a ? stride[a - 1] * tile->axis[a - 1].extent : item_bytes;
}

/* Copies an input into a slot, or a slot out to an output. */
static void exchange(const gs_task *tile, int operand, char *slot, bool bypass_cache) {
    gs_copy copy;
    const bool is_input = operand < tile->program->inputs;
    gs_strided *inside = is_input ? &copy.to : &copy.from;
    gs_strided *outside = is_input ? &copy.from : &copy.to;
    copy.dtype = tile->program->dtype[operand];
    copy.item_bytes = gs_dtype_size(copy.dtype);
    copy.swap = gs_has_bit(tile->swapped, operand);
    copy.rank = tile->rank;
    inside->data = slot;
    outside->data = tile->data[operand];
    slot_strides(tile, copy.item_bytes, inside->stride);
    for (int a = 0; a < tile->rank; a++) {
        copy.extent[a] = tile->axis[a].extent;
        outside->stride[a] = tile->axis[a].stride[operand];
    }
    gs_host_copy(&copy, bypass_cache);
}

/* Writes the values of an iota along the tile's first `rank` axes, and returns where they end. */
static int64_t *count_out(const gs_task *tile, int operand, int rank, int64_t first,
                          int64_t *slot) {
    const int64_t extent = rank ? tile->axis[rank - 1].extent : 1;
    const int64_t step = rank ? tile->axis[rank - 1].stride[operand] / 8 : 0;
    if (rank > 1) {
        for (int64_t i = 0; i < extent; i++)
            slot = count_out(tile, operand, rank - 1, first + i * step, slot);
    } else {
        for (int64_t i = 0; i < extent; i++, first += step)
            *slot++ = first;
    }
    return slot;
}

static void reduce_slots(const gs_interpreter *in, const gs_task *tile, const gs_reducer *reducer,
                         const uint16_t *terms, char *states) {
    gs_reducer_source source;
    for (int i = 0; i < 2; i++)
        source.values[i] = in->value[terms[i]];
    slot_strides(tile, tile->program->slot_bytes[terms[0]], source.stride);
    gs_cpu_reduce_tile(tile, reducer, &source, states);
}

/* Reduces each row of the tile, and gives all of its elements the result. */
static void reduce_rows(const gs_interpreter *in, const gs_task *tile, const gs_reducer *reducer,
                        const gs_step *step, char *result) {
    const int64_t rows = gs_task_outputs(tile);
    const int bytes = gs_dtype_size(reducer->result);
    gs_cpu_family(reducer)->clear(reducer, in->row_states, rows);
    reduce_slots(in, tile, reducer, step->argument, in->row_states);
    gs_cpu_family(reducer)->finish(reducer, in->row_states, rows, in->row_results, bytes);
    gs_copy copy = {reducer->result, bytes, .rank = tile->rank, .to.data = result,
                    .from.data = in->row_results};
    slot_strides(tile, bytes, copy.to.stride);
    for (int64_t a = 0, stride = bytes; a < tile->rank; a++) {
        copy.extent[a] = tile->axis[a].extent;
        copy.from.stride[a] = tile->axis[a].reduced ? 0 : stride;
        stride *= tile->axis[a].reduced ? 1 : copy.extent[a];
    }
    gs_host_copy(&copy, false);
}

/* Returns the memory that holds argument `i` of the step. */
static const char *argument(const gs_interpreter *in, const gs_program *p, const gs_step *step,
                            int i, int64_t elements) {
    const int c = step->argument[i] - GS_CONSTANT_SLOT;
    if (c < GS_RESIDENT_CONSTANTS)
        return c < 0 ? in->value[step->argument[i]] : in->constant[c];
    const bool is_repeat = i && step->argument[i] == step->argument[0];
    return is_repeat ? in->constant[GS_RESIDENT_CONSTANTS]
                     : spread(in->constant[GS_RESIDENT_CONSTANTS + i], p, c, elements);
}

/* While steps run on a tile that is in the cache, memory would be idle. So each step is done in
 * short stretches, and a few lines of the next tile are prefetched between them. */
typedef struct {
    int count;
    struct {
        uintptr_t next;
        int64_t lines; /* The cache lines to prefetch for each stretch. */
    } range[GS_MAX_OPERANDS];
} read_ahead;

static void add_range(read_ahead *ahead, const char *data, int64_t bytes, int64_t stretches) {
    ahead->range[ahead->count].next = (uintptr_t)data + bytes;
    ahead->range[ahead->count++].lines = gs_ceil_div(bytes, stretches * LINE_BYTES);
}

static void run_step(const gs_interpreter *in, const gs_program *p, const gs_step *step,
                     char *result, int64_t elements, read_ahead *ahead) {
    const char *from[3];
    int64_t bytes[3];
    for (int i = 0; i < 3; i++) {
        from[i] = argument(in, p, step, i, elements);
        bytes[i] = step->argument[i] < GS_CONSTANT_SLOT ? p->slot_bytes[step->argument[i]] : 0;
    }
    const gs_vector_step *in_vectors = gs_cpu_vector_step(step->code);
    const int64_t stretch = ahead->count ? STRETCH : elements;
    for (int64_t at = 0; at < elements; at += stretch) {
        for (int s = 0; s < ahead->count; s++)
            for (int64_t line = 0; line < ahead->range[s].lines;
                 line++, ahead->range[s].next += LINE_BYTES)
                __builtin_prefetch((const void *)ahead->range[s].next, 0, 2);
        const int64_t count = gs_min(stretch, elements - at), size = p->slot_bytes[step->result];
        if (in_vectors)
            gs_vector_step_run(in_vectors, result + at * size, from[0] + at * bytes[0],
                               from[1] + at * bytes[1], count);
        else
            in->loops->step[step->code](result + at * size, from[0] + at * bytes[0],
                                        from[1] + at * bytes[1], from[2] + at * bytes[2], count);
    }
}

/* Reduces a lone input straight from its memory if the program has nothing else to do, and
 * returns whether it did. Reducers accept any strides, so no slot is needed. */
static bool reduce_in_place(const gs_interpreter *in, const gs_task *tile) {
    const gs_program *p = tile->program;
    if (p->inputs != 1 || p->steps || p->outputs || p->scatter_adds || in->unusable)
        return false;
    gs_reducer_source source;
    source.values[0] = source.values[1] = tile->data[0];
    for (int a = 0; a < tile->rank; a++)
        source.stride[a] = tile->axis[a].stride[0];
    for (int f = 0; f < p->reducers; f++)
        gs_cpu_reduce_tile(tile, &p->reducer[f], &source, in->states[f]);
    return true;
}

void gs_interpreter_run(const gs_interpreter *in, const gs_task *tile) {
    if (reduce_in_place(in, tile))
        return;
    const gs_program *p = tile->program;
    char **value = in->value;
    const gs_reducer *row_reducer = p->row_reducer;
    const int64_t elements = gs_task_elements(tile);
    read_ahead ahead;
    ahead.count = 0;
    for (int i = 0; i < p->inputs; i++) {
        const bool in_place = lies_as_slot(in, tile, i);
        value[p->slot[i]] = in_place ? tile->data[i] : in->slot[p->slot[i]];
        if (gs_has_bit(p->iota_inputs, i))
            count_out(tile, i, tile->rank, gs_iota_value_at(tile->data[i]),
                      (int64_t *)value[p->slot[i]]);
        else if (!in_place)
            exchange(tile, i, value[p->slot[i]], false);
        else if (gs_has_bit(in->far, i) && p->cost > 1)
            add_range(&ahead, tile->data[i], elements * gs_task_item_bytes(tile, i),
                      p->steps * gs_ceil_div(elements, STRETCH));
    }

    /* A lone output is the last step's result, so that step can write straight to the output's
     * memory. */
    const bool writes_through = p->outputs == 1 && !p->reducers && !p->scatter_adds &&
                                !in->bypass_cache && lies_as_slot(in, tile, p->inputs);
    if (writes_through && ahead.count)
        add_range(&ahead, tile->data[p->inputs], elements * gs_task_item_bytes(tile, p->inputs),
                  p->steps * gs_ceil_div(elements, STRETCH));
    for (int s = 0; s < p->steps; s++) {
        const gs_step *step = &p->step[s];
        char *result =
            writes_through && s == p->steps - 1 ? tile->data[p->inputs] : in->slot[step->result];
        if (step->code == GS_ROW_REDUCER)
            reduce_rows(in, tile, row_reducer++, step, result);
        else
            run_step(in, p, step, result, elements, &ahead);
        value[step->result] = result;
    }

    for (int i = p->inputs; i < gs_program_first_reducer(p); i++)
        if (value[p->slot[i]] != tile->data[i] || gs_has_bit(tile->swapped, i))
            exchange(tile, i, value[p->slot[i]], in->bypass_cache);
    for (int f = 0; f < p->reducers; f++)
        reduce_slots(in, tile, &p->reducer[f], p->terms[f], in->states[f]);
    for (int t = 0; t < p->scatter_adds; t++) {
        const gs_scatter_add scatter_add = p->scatter_add[t];
        gs_cpu_scatter_add(scatter_add.kind, in->table[t], scatter_add.bins,
                           (uint32_t *)value[scatter_add.bin],
                           (uint64_t *)value[scatter_add.amount], elements);
    }
}
