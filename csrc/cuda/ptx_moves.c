/* Writes the loads and stores of a compiled program. */
#include "cuda/ptx_writer.h"

/* Moves `bytes` between registers, given as a list, and the address %at + `offset`. */
static void transfer(writer *w, bool is_load, const char *list, int bytes, int offset) {
    const char *type = bytes == 1   ? "u8"
                       : bytes == 2 ? "u16"
                       : bytes == 4 ? "b32"
                       : bytes == 8 ? "v2.b32"
                                    : "v4.b32";
    if (is_load)
        PUT("ld.global.%s {%s}, [%%at+%d];\n", type, list, offset);
    else
        PUT("@%%stores st.global.%s [%%at+%d], {%s};\n", type, offset, list);
}

void gs_ptx_move_element(writer *w, int operand, int v, int element) {
    const int bytes = w->value[v].bytes, unit = gs_dtype_alignment(w->program->dtype[operand]);
    const name r = registers_of(w, v, element);
    if (gs_has_bit(w->program->positions, operand)) { /* as gs_position_at; and on to the next */
        PUT("bfe.u64 %%wide, %%at, 3, 58;\nmov.b64 {%s0, %s1}, %%wide;\nadd.s64 %%at, %%at, 8;\n",
            r.text, r.text);
        return;
    }
    for (int done = 0; done < bytes; done += unit) {
        char list[96];
        snprintf(list, sizeof list, unit == 8 ? "%s%d, %s%d" : "%s%d", r.text, done / 4, r.text,
                 done / 4 + 1);
        transfer(w, operand < w->program->inputs, list, unit, done);
    }
}

/* A whole pack in one instruction. Narrow elements pass through the words %pack0 and on. */
static void move_pack(writer *w, int operand, int v, int first) {
    const bool is_load = operand < w->program->inputs;
    const int bytes = w->value[v].bytes, all = bytes * w->style.pack;
    if (gs_has_bit(w->program->positions, operand)) {
        for (int e = 0; e < w->style.pack; e++)
            gs_ptx_move_element(w, operand, v, first + e);
        return;
    }
    char list[200];
    for (int word = 0, length = 0; word * 4 < all; word++) {
        const name r = bytes < 4 ? (name){"%pack"} : registers_of(w, v, first + word * 4 / bytes);
        length += sprintf(list + length, "%s%s%d", word ? ", " : "", r.text,
                          bytes < 4 ? word : word % (bytes / 4));
    }
    if (is_load)
        transfer(w, true, list, all, 0);
    for (int e = 0; bytes < 4 && e < w->style.pack; e++) {
        const name r = registers_of(w, v, first + e);
        const int word = e * bytes / 4, bit = e * bytes % 4 * 8;
        if (is_load)
            PUT("bfe.u32 %s0, %%pack%d, %d, %d;\n", r.text, word, bit, 8 * bytes);
        else if (bit == 0)
            PUT("mov.b32 %%pack%d, %s0;\n", word, r.text);
        else
            PUT("bfi.b32 %%pack%d, %s0, %%pack%d, %d, %d;\n", word, r.text, word, bit, 8 * bytes);
    }
    if (!is_load)
        transfer(w, false, list, all, 0);
}

/* The value that an operand moves in this sweep's loop; or -1. */
static int moved_by(const writer *w, sweep s, int operand) {
    if (operand >= w->program->inputs)
        return stores(w, s) ? w->stored[operand] : -1;
    return w->value[operand].is_needed && !w->value[operand].is_uniform ? operand : -1;
}

void gs_ptx_find_offset(writer *w, int e) {
    const name offset = registers("offset", 0, e);
    PUT("mad.lo.s32 %s0, %%gap, %d, %%base;\n", offset.text, e / w->style.pack);
    PUT("mad.lo.s32 %s0, %%spacing, %d, %s0;\n", offset.text, e % w->style.pack, offset.text);
    PUT("setp.lt.s32 %%has%d, %s0, %%left;\n", e, offset.text);
}

/* The driver makes one instruction of these two, but three of a mad.wide. */
static void find_address(writer *w, int operand, int item_bytes) {
    PUT("{\n.reg .b64 %%bytes;\n");
    if (item_bytes)
        PUT("mul.wide.s32 %%bytes, %%step, %d;\n", item_bytes);
    else if (w->style.has_far_strides)
        PUT("cvt.s64.s32 %%bytes, %%step;\nmul.lo.s64 %%bytes, %%bytes, %%far%d;\n", operand);
    else
        PUT("mul.wide.s32 %%bytes, %%step, %%stride%d;\n", operand);
    PUT("add.s64 %%at, %%data%d, %%bytes;\n}\n", operand);
}

/* A load from beyond the strip repeats the first of the range, which is harmless and spares a
 * branch. A store there is left out by its predicate. */
static void move_units(writer *w, sweep s, range operands, range r, bool in_packs) {
    const bool is_store = operands.first >= w->program->inputs;
    for (int e = r.first; e < r.stop; e += in_packs ? w->style.pack : 1) {
        gs_ptx_find_offset(w, e);
        if (is_store)
            PUT("mov.pred %%stores, %%has%d;\n", e);
        if (e == r.first || is_store)
            PUT("mov.b32 %%step, %%offset0_%d_0;\n", e);
        else
            PUT("selp.b32 %%step, %%offset0_%d_0, %%offset0_%d_0, %%has%d;\n", e, r.first, e);
        for (int i = operands.first, v; i < operands.stop; i++) {
            if ((v = moved_by(w, s, i)) >= 0) {
                find_address(w, i, in_packs ? w->value[v].bytes : 0);
                (in_packs ? move_pack : gs_ptx_move_element)(w, i, v, e);
            }
        }
    }
}

void gs_ptx_move_operands(writer *w, sweep s, range operands, range r) {
    PUT("{\n@%%has_packs bra $packs;\n");
    move_units(w, s, operands, r, false);
    PUT("bra $moved;\n$packs:\n");
    move_units(w, s, operands, r, true);
    PUT("$moved:\n}\n");
}
