/* Writes a program as PTX. A snippet is a piece of PTX that nvcc made at build time from
 * kernels/ptx/snippets.cu, and a hole is a marked place in a snippet that this file fills. The
 * kernel is the snippet of the strip kernel's skeleton, with the program's snippets pasted into its
 * holes. The driver does not inline calls, so only pasting lets it keep all values in registers. */
#include "cuda/compiler.h"

#include <stdlib.h>

#include "cuda/ptx_writer.h"
#include "cuda/snippets.h"

#define AT(member) ((int)offsetof(gs_strip_arguments, member))

enum {
    ACCUMULATOR_WORDS = sizeof(gs_fine_moments_state) / 4,
    /* With fewer divisions than this allows, it does not pay to write the steps twice. */
    MAX_STEPS_PER_DIVISION = 6,
};

/* ---- Snippets ---- */

static int by_name(const void *key, const void *snippet) {
    return strcmp(key, ((const gs_snippet *)snippet)->name);
}

static void fill_hole(writer *w, const char *hole);

/* Writes a snippet and fills its holes. `names` replace the snippet's %A, %B, %C, %R and %J. */
static void paste(writer *w, const char *prefix, const char *suffix, const char *const names[5]) {
    static const char letters[] = "ABCRJ";
    char key[64];
    snprintf(key, sizeof key, "%s%s", prefix, suffix);
    const gs_snippet *snippet =
        bsearch(key, gs_snippets, gs_snippet_count, sizeof *snippet, by_name);
    for (const char *c = snippet->text; *c; c++) {
        const char *letter = c[0] == '%' ? strchr(letters, c[1]) : NULL;
        if (letter) {
            fputs(names[letter - letters], w->out);
            c++;
        } else if (!strncmp(c, "//@", 3)) {
            fill_hole(w, c + 3);
            c = strchr(c, '\n');
        } else {
            putc_unlocked(*c, w->out);
        }
    }
}
#define PASTE(prefix, suffix, ...) paste(w, prefix, suffix, (const char *const[5]){__VA_ARGS__})

static const char *step_name(int code) {
#define GS_STEP(name, T, ...) [GS_STEP_CODE(GS_OP_##name, GS_##T)] = #name "_" #T,
    static const char *const names[GS_STEP_CODES] = {GS_EACH_STEP};
    return names[code];
}

static const char *reducer_name(const gs_strip_reducer *reducer) {
#define REDUCER_NAME(T, name, family) [GS_REDUCER_##name##_##T] = #name "_" #T,
    static const char *const names[GS_REDUCER_KINDS] = {GS_REDUCERS(REDUCER_NAME)
                                                            REDUCER_NAME(F32, dot, )};
    return names[reducer->reducer.kind];
}

static const char *family_name(const gs_strip_reducer *reducer) {
#define FAMILY_NAME(F) #F,
    static const char *const names[] = {GS_FAMILIES(FAMILY_NAME)};
    return names[gs_reducer_describe(reducer->reducer.kind).family];
}

/* ---- Values ---- */

/* Gives every input, constant and step a value of its own. The program reuses slots to save shared
 * memory, but the driver allocates registers by itself. */
static void number_values(writer *w) {
    const gs_program *p = w->program;
    uint16_t in_slot[p->slots];
    for (int i = 0; i < p->inputs; i++) {
        w->value[i] = (value){.bytes = gs_dtype_size(p->dtype[i]),
                              .reducer = -1,
                              .sharers = 1,
                              .counts = w->style.counts_in_packs && gs_has_bit(p->iota_inputs, i),
                              .is_uniform = gs_has_bit(w->style.uniform, i)};
        in_slot[p->slot[i]] = i;
    }
    for (int c = 0; c < p->constants; c++)
        w->value[p->inputs + c] = (value){{0}, p->constant_bytes[c], -1, 1, .is_uniform = true};
    for (int s = 0, f = p->reducers; s < p->steps; s++) {
        const gs_step step = p->step[s];
        value *v = &w->value[w->first_step + s];
        *v = (value){{0}, p->slot_bytes[step.result], -1, w->style.pack, .is_uniform = true};
        for (int i = 0; i < 3; i++) {
            const int c = step.argument[i] - GS_CONSTANT_SLOT;
            v->argument[i] = c < 0 ? in_slot[step.argument[i]] : p->inputs + c;
            const value *argument = &w->value[v->argument[i]];
            v->is_uniform &= argument->is_uniform || step.code == GS_ROW_REDUCER;
            if (!argument->is_uniform)
                v->sharers = gs_min(v->sharers, argument->sharers);
        }
        v->counts =
            step.code == GS_STEP_CODE(GS_OP_pair_of, GS_U64) && w->value[v->argument[0]].counts;
        v->sharers = gs_min(w->style.pack, v->counts ? 2 * v->sharers : v->sharers);
        if (step.code == GS_ROW_REDUCER) {
            memcpy(w->terms[f], v->argument, sizeof w->terms[f]);
            v->reducer = (int8_t)f++;
        }
        in_slot[step.result] = w->first_step + s;
    }
    for (int i = p->inputs; i < gs_program_first_reducer(p); i++)
        w->output_values[i] = in_slot[p->slot[i]];
    for (int f = 0; f < p->reducers; f++)
        for (int i = 0; i < 2; i++)
            w->terms[f][i] = in_slot[p->terms[f][i]];
    for (int t = 0; t < p->scatter_adds; t++) {
        w->scatter_add_values[t][0] = in_slot[p->scatter_add[t].bin];
        w->scatter_add_values[t][1] = in_slot[p->scatter_add[t].amount];
    }
}

static bool is_read_twice(const writer *w, int f) {
    return gs_reducer_describe(w->reducer[f].reducer.kind).readings == 2;
}

static bool adds_to(const writer *w, sweep s, int f) {
    return w->reducer[f].phase == s.phase && (!s.is_first_reading || is_read_twice(w, f));
}

/* Marks the values that a sweep must compute: those that its outputs and reducers depend on, except
 * any that an earlier sweep holds in registers. */
static void find_needed(writer *w, sweep s) {
    for (int v = 0; v < w->values; v++)
        w->value[v].is_needed = false;
    if (writes_outputs(w, s)) {
        for (int i = w->program->inputs; i < gs_program_first_reducer(w->program); i++)
            w->value[w->output_values[i]].is_needed = true;
        for (int t = 0; t < w->program->scatter_adds; t++)
            for (int i = 0; i < 2; i++)
                w->value[w->scatter_add_values[t][i]].is_needed = true;
    }
    for (int f = 0; f < w->reducers; f++)
        if (adds_to(w, s, f))
            for (int i = 0; i < 2; i++)
                w->value[w->terms[f][i]].is_needed = true;
    for (int v = w->values - 1; v >= 0; v--) {
        value *each = &w->value[v];
        each->is_needed &= !each->is_held;
        each->is_held |= each->is_needed && w->style.holds_rows;
        if (each->is_needed && v >= w->first_step && each->reducer < 0)
            for (int i = 0; i < 3; i++)
                w->value[each->argument[i]].is_needed = true;
    }
}

static void declare(writer *w, int v) {
    for (int e = 0; e < (w->value[v].is_uniform ? 1 : w->elements); e += w->value[v].sharers)
        PUT(".reg .b32 %s<4>;\n", registers_of(w, v, e).text);
}

/* ---- The holes ---- */

static int code_of(const writer *w, int v) { return w->program->step[v - w->first_step].code; }

static void compute(writer *w, const char *prefix, int v, range r) {
    const uint16_t *a = w->value[v].argument;
    for (int e = r.first; e < r.stop; e += w->value[v].sharers)
        PASTE(prefix, step_name(code_of(w, v)), registers_of(w, a[0], e).text,
              registers_of(w, a[1], e).text, registers_of(w, a[2], e).text,
              registers_of(w, v, e).text);
}

static bool is_computed_in_loop(const writer *w, int v) {
    return w->value[v].is_needed && !w->value[v].is_uniform;
}

static bool divides_by_constant(const writer *w, int v) {
    return is_computed_in_loop(w, v) && code_of(w, v) / GS_DTYPE_COUNT == GS_OP_divide_by;
}

/* Computes the steps as if every division by a constant were quick, and then skips to $computed if
 * they all were. A branch in each division would cost more than its arithmetic. */
static void try_quick_divisions(writer *w, range r) {
    PUT(".reg .b32 %%margin0;\n.reg .pred %%is_safe;\nmov.b32 %%margin0, -1;\n");
    for (int v = w->first_step; v < w->values; v++) {
        const bool divides = divides_by_constant(w, v);
        for (int e = r.first; divides && e < r.stop; e += w->value[v].sharers)
            PASTE("margin_", step_name(code_of(w, v)),
                  registers_of(w, w->value[v].argument[0], e).text, NULL, NULL, "%margin",
                  "%margin");
        if (is_computed_in_loop(w, v))
            compute(w, divides ? "quick_" : "step_", v, r);
    }
    PUT("setp.ge.u32 %%is_safe, %%margin0, %u;\n@%%is_safe bra $computed;\n", GS_QUICK_MARGIN);
}

static void compute_steps(writer *w, range r) {
    int divisions = 0;
    for (int v = w->first_step; v < w->values; v++)
        divisions += divides_by_constant(w, v);
    PUT("{\n");
    if (divisions * MAX_STEPS_PER_DIVISION > w->program->steps)
        try_quick_divisions(w, r);
    for (int v = w->first_step; v < w->values; v++)
        if (is_computed_in_loop(w, v))
            compute(w, "step_", v, r);
    PUT("$computed:\n}\n");
}

static void compute_uniform(writer *w, int v) {
    const name r = registers_of(w, v, 0);
    const int bytes = w->value[v].bytes;
    if (v < w->program->inputs) {
        PUT("mov.b64 %%at, %%data%d;\n", v);
        gs_ptx_move_element(w, v, v, 0);
    } else if (v < w->first_step) {
        for (int word = 0; word * 4 < bytes; word++)
            PUT("ld.param.u%d %s%d, [arguments+%d];\n", (int)gs_min(32, 8 * bytes), r.text, word,
                AT(constant) + 8 * w->place[v - w->program->inputs] + 4 * word);
    } else if (w->value[v].reducer >= 0) {
        PUT("mov.b32 %%number0, %d;\n", w->value[v].reducer);
        PASTE("row_result", "", [3] = r.text, "%number");
        if (bytes < 4)
            PUT("and.b32 %s0, %s0, %d;\n", r.text, r.text, (1 << 8 * bytes) - 1);
    } else {
        compute(w, "step_", v, (range){0, 1});
    }
}

static void add_terms(writer *w, sweep s, int f, range r) {
    const name acc = registers("acc", f, 0);
    const char *kind = reducer_name(&w->reducer[f]);
    for (int e = r.first; e < r.stop; e++) {
        const name a = registers_of(w, w->terms[f][0], e), b = registers_of(w, w->terms[f][1], e);
        if (e == 0) {
            PUT("{\n.reg .pred %%later;\nsetp.ne.s32 %%later, %%base, 0;\n@%%later bra "
                "$started;\n");
            PASTE(is_read_twice(w, f) && !s.is_first_reading ? "restart_" : "start_", kind, a.text,
                  b.text, acc.text, acc.text);
            PUT("$started:\n}\n");
        }
        gs_ptx_find_offset(w, e);
        PUT("{\n");
        if (e != r.first)
            PUT("@!%%has%d bra $added;\n", e);
        PASTE("add_", kind, a.text, b.text, acc.text, acc.text, registers("offset", 0, e).text);
        PUT("$added:\n}\n");
    }
}

static void scatter_add_elements(writer *w, int t, range r) {
    PUT("mov.b32 %%number0, %d;\nmov.b32 %%pack0, %d;\nmov.b32 %%pack1, %d;\n", w->reducers + t,
        w->program->scatter_add[t].kind, gs_has_bit(w->style.caches, t));
    for (int e = r.first; e < r.stop; e++) {
        gs_ptx_find_offset(w, e);
        PUT("{\n.reg .b32 %%bin0;\nselp.b32 %%bin0, %s0, -1, %%has%d;\n",
            registers_of(w, w->scatter_add_values[t][0], e).text, e);
        PASTE("scatter_add", "", "%bin", registers_of(w, w->scatter_add_values[t][1], e).text,
              "%pack", NULL, "%number");
        PUT("}\n");
    }
}

/* Writes one loop over the strip. A row that is held in registers takes a single turn, which ends
 * early after the row's last pack. */
static void write_sweep(writer *w, sweep s) {
    const gs_program *p = w->program;
    find_needed(w, s);
    for (int v = 0; v < w->values; v++)
        if (w->value[v].is_needed && w->value[v].is_uniform)
            compute_uniform(w, v);
    PUT("{\nmov.b32 %%base, 0;\n$loop:\n.pragma \"nounroll\";\n");
    gs_ptx_move_operands(w, s, (range){0, p->inputs}, (range){0, w->elements});
    const int at_once = w->style.holds_rows ? w->style.pack : w->elements;
    for (range r = {0, at_once}; r.first < w->elements; r = (range){r.stop, r.stop + at_once}) {
        gs_ptx_find_offset(w, r.first);
        if (r.first)
            PUT("@!%%has%d bra $done;\n", r.first);
        compute_steps(w, r);
        gs_ptx_move_operands(w, s, (range){p->inputs, gs_program_first_reducer(p)}, r);
        for (int f = 0; f < w->reducers; f++)
            if (adds_to(w, s, f))
                add_terms(w, s, f, r);
        if (writes_outputs(w, s))
            for (int t = 0; t < p->scatter_adds; t++)
                scatter_add_elements(w, t, r);
    }
    if (!w->style.holds_rows)
        PUT("mad.lo.s32 %%base, %%gap, %d, %%base;\nsetp.lt.s32 %%test, %%base, %%left;\n"
            "@%%test bra $loop;\n",
            w->style.unroll);
    PUT("$done:\n}\n");
}

static void write_walk(writer *w) {
    PUT("setp.le.s32 %%test, %%left, 0;\n@%%test bra $no_strip;\n"
        "and.b32 %%step, %%left, %d;\nsetp.eq.and.s32 %%has_packs, %%step, 0, %%is_dense;\n",
        w->style.pack - 1);
    bool reads_twice = false;
    for (int f = 0; f < w->reducers; f++) {
        PUT(".reg .b32 %%acc%d_0_<%d>;\n", f, ACCUMULATOR_WORDS);
        reads_twice |= adds_to(w, (sweep){w->phase, true}, f);
    }
    if (reads_twice)
        write_sweep(w, (sweep){w->phase, true});
    write_sweep(w, (sweep){w->phase, false});
}

/* The holes that occur once in each phase. */
typedef enum { CLEAR, WALK, CONCLUDE } phase_hole;

static phase_hole phase_hole_named(const char *hole) {
    if (!strncmp(hole, "clear", 5))
        return CLEAR;
    return !strncmp(hole, "walk", 4) ? WALK : CONCLUDE;
}

/* Writes what a hole does for one reducer of the current phase. */
static void write_reducer(writer *w, phase_hole hole, int f) {
    PUT("mov.b32 %%number0, %d;\n", f);
    if (hole == WALK) {
        PASTE("close_", reducer_name(&w->reducer[f]), "%position", NULL,
              registers("acc", f, 0).text, NULL, "%number");
    } else if (hole == CLEAR) {
        PASTE("clear_", family_name(&w->reducer[f]), [4] = "%number");
    } else {
        if (f < w->program->reducers)
            PUT("add.s64 %%at, %%data%d, %%index;\n", gs_program_first_reducer(w->program) + f);
        else
            PUT("mov.b64 %%at, 0;\n");
        PUT("mov.b64 {%%pack0, %%pack1}, %%at;\nmov.b32 %%dtype0, %d;\n",
            w->reducer[f].reducer.result);
        PASTE("conclude_", family_name(&w->reducer[f]), "%pack", "%emits", "%dtype", NULL,
              "%number");
    }
}

/* Writes code that sets %at to the address of the first operand's stride along %axis. */
static void find_strides(writer *w) {
    PUT("mov.b64 %%at, arguments;\nmad.wide.u32 %%at, %%axis, 8, %%at;\n");
}

static void fill_hole(writer *w, const char *hole) {
    const int operands = gs_program_operands(w->program);
    if (!strncmp(hole, "rewind", 6)) {
        for (int i = 0; i < operands; i++)
            PUT("ld.param.u64 %%data%d, [arguments+%d];\n", i, AT(data) + 8 * i);
    } else if (!strncmp(hole, "move", 4)) {
        find_strides(w);
        for (int i = 0; i < operands; i++)
            PUT("ld.param.u64 %%wide, [%%at+%d];\nmad.lo.s64 %%data%d, %%index, %%wide, "
                "%%data%d;\nadd.s64 %%at, %%at, %%row;\n",
                AT(stride), i, i);
    } else if (!strncmp(hole, "phases", 6)) {
        for (w->phase = 0; w->phase < w->phases; w->phase++) {
            PUT("mov.b32 %%phase0, %d;\n", w->phase);
            PASTE("phase", "", "%job", "%phase", [4] = "%has_turns");
        }
    } else {
        const phase_hole kind = phase_hole_named(hole);
        PUT("{\n");
        if (kind == WALK)
            write_walk(w);
        for (int f = 0; f < w->reducers; f++)
            if (w->reducer[f].phase == w->phase)
                write_reducer(w, kind, f);
        PUT("$no_strip:\n}\n");
    }
}

static void write_kernel(writer *w) {
    const int operands = gs_program_operands(w->program);
    PUT(".visible .entry strips(.param .align 8 .b8 arguments[%zu]) .maxnreg %d {\n"
        ".local .align 16 .b8 depot[64];\n"
        ".reg .b64 %%at, %%wide, %%row, %%index, %%data<%d>, %%far<%d>;\n"
        ".reg .b32 %%axis, %%left, %%base, %%step, %%gap, %%spacing, %%stride<%d>, "
        "%%pack<8>;\n"
        ".reg .b32 %%position<2>, %%number<1>, %%emits<1>, %%dtype<1>, %%phase<1>;\n"
        ".reg .b32 %%job<2>, %%has_turns<1>, %%has_more_jobs<1>;\n"
        ".reg .pred %%test, %%stores, %%is_dense, %%has_packs, %%has<%d>;\n",
        sizeof(gs_strip_arguments), w->style.registers, operands, operands, operands, w->elements);
    for (int e = 0; e < w->elements; e++)
        PUT(".reg .b32 %%offset0_%d_<1>;\n", e);
    PUT("ld.param.u32 %%gap, [arguments+%d];\nld.param.u32 %%spacing, [arguments+%d];\n"
        "ld.param.u8 %%step, [arguments+%d];\nsetp.ne.u32 %%is_dense, %%step, 0;\n"
        "ld.param.u8 %%step, [arguments+%d];\nmul.wide.u32 %%row, %%step, 8;\n"
        "mov.b32 %%has_turns0, %d;\nmov.b32 %%has_more_jobs0, %d;\n",
        AT(gap), AT(spacing), AT(is_dense), AT(rank), w->reducers && w->phases == 1,
        w->style.has_more_jobs);
    PUT("ld.param.u8 %%axis, [arguments+%d];\n", AT(axis));
    find_strides(w);
    for (int i = 0; i < operands; i++)
        PUT("ld.param.u64 %%far%d, [%%at+%d];\ncvt.u32.u64 %%stride%d, %%far%d;\nadd.s64 %%at, "
            "%%at, %%row;\n",
            i, AT(stride), i, i);
    if (w->style.capability >= 90)
        PUT("ld.param.u8 %%step, [arguments+%d];\nsetp.ne.u32 %%test, %%step, 0;\n"
            "@%%test griddepcontrol.launch_dependents;\ngriddepcontrol.wait;\n",
            AT(admits_next));
    for (int v = 0; v < w->values; v++)
        declare(w, v);
    if (w->program->scatter_adds)
        PASTE("begin_scatter_adds", "", NULL);
    PASTE("skeleton", "", [4] = "%has_more_jobs");
    if (w->program->scatter_adds)
        PASTE("end_scatter_adds", "", NULL);
    PUT("ret;\n}\n");
}

/* Returns the module's text: the directives, the functions and tables that the kernel uses, and the
 * kernel. */
static char *make_module(const char *kernel, int capability) {
    int count = 0;
    while (gs_ptx_helpers[count].name)
        count++;
    bool is_used[count + 1];
    for (int h = count - 1; h >= 0; h--) {
        is_used[h] = strstr(kernel, gs_ptx_helpers[h].name);
        for (int user = h + 1; user < count; user++)
            is_used[h] |=
                is_used[user] && strstr(gs_ptx_helpers[user].text, gs_ptx_helpers[h].name);
    }
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;
    fprintf(out,
            ".version 8.0\n" /* Every driver for CUDA 12 or later reads this version. */
            ".target sm_%d\n.address_size 64\n.extern .shared .align 16 .b8 shared_memory[];\n",
            (int)gs_min(capability, 90));
    for (int h = 0; h < count; h++)
        if (is_used[h])
            fputs(gs_ptx_helpers[h].text, out);
    fputs(kernel, out);
    fclose(out);
    return text;
}

char *gs_ptx_generate(const gs_program *program, gs_strip_style style) {
    char *kernel = NULL;
    size_t bytes;
    writer w = {open_memstream(&kernel, &bytes), program, style,
                .elements = style.pack * style.unroll};
    if (!w.out)
        return NULL;
    w.first_step = program->inputs + program->constants;
    w.values = w.first_step + program->steps;
    w.reducers = program->reducers + program->row_reducers;
    w.phases = gs_strip_reducers(program, w.reducer);
    gs_strip_constants(program, w.place);
    number_values(&w);
    write_kernel(&w);
    char *module = fclose(w.out) == 0 && kernel ? make_module(kernel, style.capability) : NULL;
    free(kernel);
    return module;
}
