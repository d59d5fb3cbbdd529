/* Fits a task to the strip kernel: chooses the axis of the strips, their length, and the threads
 * that share an output. A sector is the 32 bytes that the GPU's caches read from memory at once. */
#include "cuda/strips.h"

enum {
    /* Small blocks wait less at barriers, and give each thread more of the interpreter's window. */
    THREADS = 128,
    MAX_ROW_THREADS = 256,
    SCATTER_ADD_THREADS = 256, /* More threads share a block's cells. */
    CROSSWISE_THREADS = 256,   /* Together they take a few cache lines of narrow elements. */
    /* A block has half the threads if one element takes more bytes than this in all slots. */
    MANY_SLOT_BYTES = 48,
    /* A block may use this much shared memory for the states and the interpreter's accumulators. */
    STATES_BYTES = 30 << 10,
    /* These limit the cost of one turn of the compiled loop, and so the size of its code. PACK_COST
     * limits the elements of a pack, UNROLL_COST limits the packs in flight, and HELD_COST decides
     * whether a whole strip of a row is held in registers. */
    PACK_COST = 2400,
    UNROLL_COST = 640,
    HELD_COST = 6000,
    BYTES_IN_FLIGHT = 64, /* Each thread aims to have this many bytes of loads in flight. */
    /* A row of this many elements is long enough for adjacent threads to take adjacent elements. */
    LONG_ROW = 32,
    STRIP_ELEMENTS = 32,      /* This many elements pay for finding a strip. */
    REDUCTION_ELEMENTS = 128, /* This many elements also pay for merging a strip into a state. */
    MIN_COVERING_COLUMNS = 16,
    BAND_COLUMNS = 16384,
    MAX_HELD_REGISTERS = 168,
    WAVES = 4,
    READ_PER_PARTIAL_BYTE = 48,
};

int gs_strip_reducers(const gs_program *program, gs_strip_reducer *reducers) {
    uint8_t phase_of[program->slots]; /* The first phase in which each slot's value is known. */
    memset(phase_of, 0, sizeof phase_of);
    int last = 0, f = program->reducers;
    for (int s = 0; program->row_reducers && s < program->steps; s++) {
        const gs_step step = program->step[s];
        int phase = 0;
        for (int i = 0; i < 3; i++)
            if (step.argument[i] < GS_CONSTANT_SLOT)
                phase = (int)gs_max(phase, phase_of[step.argument[i]]);
        if (step.code == GS_ROW_REDUCER) {
            reducers[f] = (gs_strip_reducer){program->row_reducer[f - program->reducers],
                                             .phase = phase, .step = s};
            f++;
            phase++;
        }
        phase_of[step.result] = phase;
        last = (int)gs_max(last, phase);
    }
    for (f = 0; f < program->reducers; f++)
        reducers[f] = (gs_strip_reducer){program->reducer[f], .phase = last};
    return last + 1;
}

int gs_strip_constants(const gs_program *program, uint16_t *place) {
    int words = 0;
    for (int width = 2; width > 0; width--) {
        for (int c = 0; c < program->constants; c++) {
            if (gs_ceil_div(program->constant_bytes[c], 8) == width) {
                place[c] = words;
                words += width;
            }
        }
    }
    return words;
}

static int choose_pack(const gs_program *program) {
    int widest = 2;
    for (int i = 0; i < gs_program_first_reducer(program); i++)
        widest = (int)gs_max(
            widest, gs_has_bit(program->iota_inputs, i) ? 4 : gs_dtype_size(program->dtype[i]));
    return (int)gs_power_of_two_to(
        gs_min(GS_PACK_BYTES / widest, PACK_COST / gs_max(program->cost, program->steps + 1)));
}

/* Returns the product of the lengths of the axes inside this one. */
static int64_t columns_of(const gs_task *task, int axis) {
    int64_t columns = 1;
    while (axis--)
        columns *= task->axis[axis].extent;
    return columns;
}

/* Returns a bit for each input that is read through the aligned packs that cover it. Narrow inputs
 * are worth reading in packs even if the packs must then be shifted. When strips run down columns,
 * a pack gives a thread adjacent rows, so there must be enough columns for a warp to go across. */
static uint16_t covered_inputs(const gs_task *task, int axis, int pack) {
    const gs_program *p = task->program;
    const bool only_stores = !p->reducers && !p->row_reducers && !p->scatter_adds;
    if (!only_stores || pack < 4 || axis == task->rank ||
        (axis && columns_of(task, axis) < MIN_COVERING_COLUMNS))
        return 0;
    uint16_t covered = 0;
    for (int i = 0; i < p->inputs; i++) {
        const int bytes = gs_task_item_bytes(task, i);
        if (bytes <= 2 && task->axis[axis].stride[i] == bytes &&
            (!axis || gs_task_is_transposed(task, i)))
            covered |= 1u << i;
    }
    return covered;
}

/* Whether the elements of a pack along the innermost axis are adjacent in every operand that moves
 * along that axis, and the packs are aligned in every such operand that is not covered. */
static bool is_dense(const gs_task *task, int pack) {
    const uint16_t covered = covered_inputs(task, 0, pack);
    for (int i = 0; i < gs_program_first_reducer(task->program); i++) {
        const int64_t item_bytes = gs_task_item_bytes(task, i), stride = task->axis[0].stride[i];
        int64_t bits = (intptr_t)task->data[i];
        for (int a = 1; a < task->rank; a++)
            bits |= task->axis[a].stride[i];
        if (stride && !gs_has_bit(covered, i) &&
            (stride != item_bytes || bits % (pack * item_bytes)))
            return false;
    }
    return true;
}

/* Returns the first long axis from `from` on, or else the longest, or `rank` if there is none. */
static int long_axis(const gs_task *task, int from, bool must_be_reduced) {
    int best = task->rank;
    for (int a = from; a < task->rank; a++) {
        if (must_be_reduced && !task->axis[a].reduced)
            continue;
        if (task->axis[a].extent >= LONG_ROW)
            return a;
        if (best == task->rank || task->axis[a].extent > task->axis[best].extent)
            best = a;
    }
    return best;
}

/* Without reducers, strips run along rows where the rows are long and dense. Otherwise adjacent
 * threads take adjacent elements and go down the columns, where a stencil finds its previous rows
 * in the cache. If an operand is transposed, strips run along that operand's rows instead, so that
 * each thread uses whole sectors of it. */
static int choose_axis(const gs_task *task, int pack, bool reducers) {
    if (reducers || task->rank < 2)
        return long_axis(task, 0, reducers);
    for (int i = 0, axes[GS_MAX_AXES]; i < gs_program_first_reducer(task->program); i++) {
        const int count = gs_task_is_transposed(task, i) ? gs_task_operand_axes(task, i, axes) : 0;
        for (int k = 0; k < count && axes[k]; k++)
            if (task->axis[axes[k]].extent >= GS_MIN_STRIP)
                return axes[k];
    }
    const int64_t row = task->axis[0].extent;
    const int across = long_axis(task, 1, false);
    const bool is_long = row >= 2 * GS_WARP * pack && is_dense(task, pack);
    return is_long || task->axis[across].extent < gs_min(row, 2 * pack) ? 0 : across;
}

static int largest_input(const gs_task *task) {
    int largest = 0;
    for (int i = 1; i < task->program->inputs; i++)
        if (gs_task_footprint(task, i) > gs_task_footprint(task, largest))
            largest = i;
    return largest;
}

/* Returns a limit on registers for a thread that has `elements` in each slot and `held` more words.
 * Without a limit, the compiler spends registers on starting steps early, and too few threads fit
 * on a multiprocessor to hide any latency. */
static int64_t count_registers(const gs_program *program, int elements, int64_t held) {
    int64_t words = 0, widest = 4;
    for (int slot = 0; slot < program->slots; slot++) {
        words += gs_ceil_div(program->slot_bytes[slot], 4);
        widest = gs_max(widest, program->slot_bytes[slot]);
    }
    int64_t for_the_rest = 32;
    if (widest > 4)
        for_the_rest = 64;
    else if (program->reducers)
        for_the_rest = 48;
    return gs_round_up(for_the_rest + words * elements + held, 8);
}

static void choose_style(gs_strips *s, const gs_task *task, int pack, int64_t threads) {
    const gs_strip_arguments *a = &s->arguments;
    const gs_program *program = task->program;
    const gs_gpu_properties *gpu = &gs_gpu_of(s->item->device)->properties;
    gs_strip_style *style = &s->style;
    *style = (gs_strip_style){.pack = pack, .capability = gpu->major * 10 + gpu->minor};
    style->counts_in_packs = a->is_dense && program->iota_inputs;
    const bool in_packs = a->axis == 0;
    style->covered[in_packs ? 1 : 0] = covered_inputs(task, a->axis, pack);
    int64_t loaded_bytes = 1, loaded_words = 0, half_words = 0;
    for (int i = 0; i < gs_program_first_reducer(program); i++) {
        const int64_t stride = a->axis < task->rank ? task->axis[a->axis].stride[i] : 0;
        const bool is_loaded =
            stride && i < program->inputs && !gs_has_bit(program->iota_inputs, i);
        const int64_t bytes = is_loaded ? gs_task_item_bytes(task, i) : 0;
        if (!stride && i < program->inputs)
            style->uniform |= 1u << i;
        style->has_far_strides |= gs_abs(stride) > INT32_MAX;
        loaded_bytes += pack * bytes;
        loaded_words += gs_ceil_div(bytes, 4);
        if (bytes == 2) /* The compiler holds 2-byte elements both in pairs and apart. */
            half_words++;
    }
    const int64_t cost = (int64_t)pack * (program->cost + 8 * (1 + a->all_reducers));
    style->unroll = gs_power_of_two_to(
        gs_min(gs_min((BYTES_IN_FLIGHT + 4) / loaded_bytes, UNROLL_COST / cost), 16 / pack));

    const int64_t most = gs_min(255, 65536 / gs_power_of_two_from(threads));
    const int64_t to_hold = count_registers(program, pack, loaded_words * STRIP_ELEMENTS);
    style->holds_rows =
        program->row_reducers && a->extent <= gs_power_of_two_to(threads) * STRIP_ELEMENTS &&
        cost * STRIP_ELEMENTS <= HELD_COST * pack && to_hold <= gs_min(most, MAX_HELD_REGISTERS);
    if (style->holds_rows)
        style->unroll = STRIP_ELEMENTS / pack;
    const int turn = pack * style->unroll;
    style->registers = style->holds_rows
                           ? to_hold
                           : gs_min(most, count_registers(program, turn, half_words * turn));
}

static int64_t choose_threads(const gs_strip_arguments *a, const gs_task *task, int pack) {
    const gs_program *program = task->program;
    if (program->row_reducers)
        return gs_clamp(gs_power_of_two_from(gs_ceil_div(a->extent, STRIP_ELEMENTS)), THREADS,
                        MAX_ROW_THREADS);
    if (program->scatter_adds)
        return SCATTER_ADD_THREADS;
    if (gs_program_element_bytes(program) > MANY_SLOT_BYTES)
        return THREADS / 2;
    return a->axis && covered_inputs(task, a->axis, pack) ? CROSSWISE_THREADS : THREADS;
}

/* A row is shared by as many adjacent threads as leave each a short strip. Columns are taken a warp
 * wide, unless there are so many that one thread for each fills the GPU. Threads for which there is
 * no output become further lanes. */
static void share_outputs(gs_strip_arguments *a, const gs_task *task, int64_t threads, int64_t wave,
                          int pack) {
    a->outputs = gs_task_outputs(task);
    a->lanes_adjacent = a->axis == 0 && task->rank &&
                        (task->program->row_reducers || task->axis[0].stride[largest_input(task)]);
    const int64_t wanted = gs_power_of_two_from(gs_ceil_div(a->extent, STRIP_ELEMENTS));
    int64_t lanes = 1;
    if (a->lanes_adjacent) {
        int64_t for_sectors = 1; /* This many lanes read whole sectors together. */
        if (a->extent >= 8 * pack)
            for_sectors = task->program->row_reducers ? 2 : 4;
        lanes = gs_max(wanted, for_sectors);
    } else if ((int64_t)a->outputs < 4 * wave) {
        lanes = gs_min(wanted, threads / GS_WARP);
    }
    lanes = gs_max(lanes, threads / gs_power_of_two_from((int64_t)a->outputs));
    a->lanes = threads < GS_WARP ? 1 : gs_min(lanes, threads);
    a->width = threads / a->lanes;
    a->abreast = gs_min(a->lanes, gs_power_of_two_from(gs_ceil_div(a->extent, pack)));
}

static void add_digit(gs_strip_arguments *a, gs_digit_source source, int axis, int64_t radix,
                      int64_t step) {
    if (radix > 1)
        a->digit[a->digits++] = (gs_digit){radix, step, axis, source};
}

/* Strips that follow each other down a column share sectors of a transposed operand. If there are
 * very many columns, those sectors leave the cache before the next strip runs. The columns are then
 * taken in bands, and all strips of one band run before any of the next. Returns the length of a
 * band along the axis that is cut for it. */
static int64_t choose_band(gs_strip_arguments *a, const gs_task *task) {
    a->banded = task->rank;
    a->banded_extent = 1;
    if (a->all_reducers || a->reach >= a->extent || columns_of(task, a->axis) < 4 * BAND_COLUMNS ||
        !gs_task_is_crosswise(task))
        return 1;
    a->banded = 0;
    while (columns_of(task, a->banded + 1) < BAND_COLUMNS)
        a->banded++;
    a->banded_extent = task->axis[a->banded].extent;
    return gs_ceil_div(a->banded_extent, columns_of(task, a->banded + 1) / BAND_COLUMNS);
}

/* Returns the axis that is number `i` in the order of the digits. That is the task's order, except
 * that the axis of the strips moves inward to just outside a band. */
static int axis_of_digit(const gs_strip_arguments *a, int i) {
    if (i <= a->banded || i > a->axis)
        return i;
    return i == a->banded + 1 ? a->axis : i - 1;
}

/* Cuts the axis into stretches that `abreast` threads take together, and numbers the strips. */
static void cut_strips(gs_strips *s, const gs_task *task, int64_t abreast, int64_t elements) {
    gs_strip_arguments *a = &s->arguments;
    const int64_t pack = s->style.pack, unroll = s->style.unroll, gap = abreast * pack;
    const int64_t packs = gs_ceil_div(a->extent, gap);
    const int64_t most = gs_clamp(elements / pack, 1, GS_MAX_TILE / gap);
    const int64_t even = gs_ceil_div(packs, gs_ceil_div(packs, most));
    a->gap = (int32_t)gap;
    a->reach = (int32_t)(gap * gs_min(gs_min(most, packs), gs_round_up(even, unroll)));
    a->spacing = a->is_dense ? 1 : (int32_t)abreast;

    const bool reducers = a->all_reducers;
    uint64_t counts[3] = {1, 1, 1};
    a->digits = 0;
    const int64_t band = choose_band(a, task), bands = gs_ceil_div(a->banded_extent, band);
    for (int i = 0; i < task->rank; i++) {
        const int axis = axis_of_digit(a, i);
        const gs_digit_source source =
            reducers && task->axis[axis].reduced ? GS_OF_STRIP : GS_OF_OUTPUT;
        if (axis == a->axis) {
            const int64_t stretches = gs_ceil_div(a->extent, a->reach);
            add_digit(a, reducers ? GS_OF_LANE : GS_OF_OUTPUT, axis, abreast,
                      a->is_dense ? pack : 1);
            add_digit(a, source, axis, stretches, a->reach);
            counts[source] *= reducers ? stretches : stretches * abreast;
        } else {
            const int64_t radix = axis == a->banded ? band : task->axis[axis].extent;
            add_digit(a, source, axis, radix, 1);
            counts[source] *= radix;
        }
    }
    add_digit(a, GS_OF_OUTPUT, a->banded, bands, band);
    a->outputs = counts[GS_OF_OUTPUT] * bands;
    a->strips = counts[GS_OF_STRIP];
}

static void split_strips(gs_strips *s, const gs_task *task, int64_t blocks) {
    gs_strip_arguments *a = &s->arguments;
    const int64_t read_bytes =
        gs_task_elements(task) * gs_task_item_bytes(task, largest_input(task));
    const int64_t room =
        gs_min(gs_launch_partials_room(s->item), read_bytes / READ_PER_PARTIAL_BYTE);
    const int64_t turns = gs_ceil_div((int64_t)a->strips * a->abreast, a->lanes);
    a->partial_bytes = gs_task_partial_bytes(task);
    if (!task->program->row_reducers)
        a->splits =
            gs_clamp(gs_min(blocks / (int64_t)a->groups, room / a->partial_bytes), 1, turns);
}

static void choose_for_reducers(gs_strips *s, const gs_task *task, int64_t threads, int64_t wave,
                                int64_t elements) {
    gs_strip_arguments *a = &s->arguments;
    int64_t state_bytes = 0;
    for (int f = 0; f < a->all_reducers; f++) {
        const gs_reducer_info info = gs_reducer_describe(a->reducer[f].reducer.kind);
        /* The interpreter's accumulators take as much room again, unless there are phases. */
        state_bytes += info.state_bytes * (a->phases > 1 ? 1 : 2);
        /* A row reducer has a result for each output, which is little where many threads share a
         * long row. */
        if (f >= a->reducers)
            state_bytes += a->extent < 1024 || a->axis ? GS_PACK_BYTES : 2;
        a->reducer[f].family = info.family;
        if (info.readings == 2)
            a->second_readings |= 1u << a->reducer[f].phase;
    }
    share_outputs(a, task, gs_min(threads, gs_power_of_two_to(STATES_BYTES / state_bytes)), wave,
                  s->style.pack);
    for (int f = 0; f < a->all_reducers; f++) {
        a->reducer[f].states = gs_launch_reserve(
            &s->launch,
            a->width * a->lanes * gs_reducer_describe(a->reducer[f].reducer.kind).state_bytes);
        a->reducer[f].results =
            gs_launch_reserve(&s->launch, f < a->reducers ? 0 : a->width * GS_PACK_BYTES);
    }
    /* A strip that is read twice is kept short, so that the second reading finds it in the cache.
     */
    const int64_t longest = a->second_readings ? STRIP_ELEMENTS : REDUCTION_ELEMENTS;
    cut_strips(s, task, a->abreast,
               task->program->row_reducers ? GS_MAX_TILE : gs_min(elements, longest));
    s->style.holds_rows &= a->reach <= a->gap * s->style.unroll;
    a->groups = gs_ceil_div((int64_t)a->outputs, a->width);
    const int64_t grid = s->item->call->grid;
    split_strips(s, task, gs_min(WAVES * wave / threads, grid ? grid : INT32_MAX));
}

static void choose_for_outputs(gs_strips *s, const gs_task *task, int64_t threads,
                               int64_t elements) {
    gs_strip_arguments *a = &s->arguments;
    /* Along long strips, warps drift apart and no longer use the cache lines that the others have
     * loaded. A covered column of up to two strips is still cheaper to take whole. */
    const bool is_covered = s->style.covered[0];
    const bool is_whole = is_covered && a->extent <= 2 * STRIP_ELEMENTS;
    elements = gs_min(elements, is_whole ? 2 * STRIP_ELEMENTS : STRIP_ELEMENTS);
    const int64_t most =
        is_covered ? 1 : gs_ceil_div(a->axis ? 2 * GS_WARP : THREADS, columns_of(task, a->axis));
    const int64_t abreast =
        gs_min(most, gs_round_up(gs_ceil_div(a->extent, elements), a->axis ? 1 : GS_WARP));
    a->lanes = a->abreast = 1;
    a->width = threads;
    a->lanes_adjacent = true;
    cut_strips(s, task, abreast, elements);
    a->groups = gs_ceil_div((int64_t)a->outputs, threads);
}

void gs_strips_choose(gs_strips *s, const gs_work_item *item, int max_threads) {
    const gs_task *task = item->task;
    const gs_program *program = task->program;
    const gs_gpu_properties *gpu = &gs_gpu_of(item->device)->properties;
    gs_strip_arguments *a = &s->arguments;
    memset(a, 0, offsetof(gs_strip_arguments, digit));
    s->item = item;
    a->rank = task->rank;
    a->inputs = program->inputs;
    a->output_operands = program->outputs;
    a->reducers = program->reducers;
    a->all_reducers = program->reducers + program->row_reducers;
    a->phases = gs_strip_reducers(program, a->reducer);
    a->splits = 1;

    const int pack = choose_pack(program);
    a->pack_shift = __builtin_ctz(pack);
    a->axis = choose_axis(task, pack, a->all_reducers);
    a->extent = a->axis < task->rank ? task->axis[a->axis].extent : 1;
    a->position_stride = a->axis < task->rank ? task->axis[a->axis].position_stride : 0;
    a->is_dense = a->axis == 0 && task->rank && is_dense(task, pack);
    const int64_t threads =
        gs_min(item->call->block ? item->call->block : choose_threads(a, task, pack), max_threads);
    choose_style(s, task, pack, threads);
    s->launch = (gs_kernel_launch){.arguments = a, .block = {threads, 1, 1}};

    /* A small task gets short strips, to spread it over the GPU. Here a wave is the number of
     * threads that the GPU holds at once. */
    const int64_t wave = (int64_t)gpu->multiprocessors * gpu->max_threads_per_multiprocessor;
    const int64_t elements =
        gs_max(pack * s->style.unroll, gs_power_of_two_to(gs_task_elements(task) / (2 * wave)));
    if (a->all_reducers)
        choose_for_reducers(s, task, gs_power_of_two_to(threads), wave, elements);
    else
        choose_for_outputs(s, task, threads, elements);
    s->launch.blocks = (int64_t)a->groups * a->splits;
    s->style.has_more_jobs = item->call->grid || s->launch.blocks > gpu->max_grid_shape[0];
    if (program->scatter_adds)
        gs_strips_place_scatter_adds(s);
    a->admits_next = s->launch.blocks * threads > wave;
}
