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
    if (gs_has_bit(w->program->iota_inputs,
                   operand)) { /* as gs_iota_value_at; and on to the next */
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

/* Gets the narrow elements of a pack out of the words %pack0 and on. */
static void unpack(writer *w, int v, int first) {
    const int bytes = w->value[v].bytes;
    for (int e = 0; e < w->style.pack; e++)
        PUT("bfe.u32 %s0, %%pack%d, %d, %d;\n", registers_of(w, v, first + e).text, e * bytes / 4,
            e * bytes % 4 * 8, 8 * bytes);
}

/* Loads a pack of narrow elements that starts anywhere, as `splice` does in kernels/cover.cuh: from
 * the two aligned ones that cover it. The second is read only if the strip reaches into it. */
static void load_covered(writer *w, int operand, int v, int first) {
    static const char *const lists[][2] = {
        {"%pack0", "%pack1"},
        {"%pack0, %pack1", "%pack2, %pack3"},
        {"%pack0, %pack1, %pack2, %pack3", "%pack4, %pack5, %pack6, %pack7"}};
    const int bytes = w->value[v].bytes, all = bytes * w->style.pack, words = all / 4;
    PUT("{\n.reg .b32 %%shift, %%end;\n.reg .pred %%p;\ncvt.u32.u64 %%shift, %%at;\n"
        "and.b32 %%shift, %%shift, %d;\nand.b64 %%at, %%at, %d;\n"
        "sub.s32 %%end, %%left, %%step;\nmin.s32 %%end, %%end, %d;\n"
        "mad.lo.s32 %%end, %%end, %d, %%shift;\nsetp.gt.s32 %%p, %%end, %d;\n",
        all - 1, -all, w->style.pack, bytes, all);
    transfer(w, true, lists[words / 2][0], all, 0);
    for (int word = words; word < 2 * words; word++)
        PUT("mov.b32 %%pack%d, 0;\n", word);
    PUT("@%%p ");
    transfer(w, true, lists[words / 2][1], all, all);
    for (int by = words / 2; by; by /= 2) {
        PUT("and.b32 %%end, %%shift, %d;\nsetp.ne.u32 %%p, %%end, 0;\n", 4 * by);
        for (int word = 0; word < words + by; word++)
            PUT("selp.b32 %%pack%d, %%pack%d, %%pack%d, %%p;\n", word, word + by, word);
    }
    PUT("shl.b32 %%shift, %%shift, 3;\n");
    for (int word = 0; word < words; word++)
        PUT("shf.r.wrap.b32 %%pack%d, %%pack%d, %%pack%d, %%shift;\n", word, word, word + 1);
    PUT("}\n");
    unpack(w, v, first);
}

/* A whole pack in one instruction. Narrow elements pass through the words %pack0 and on. */
static void move_pack(writer *w, int operand, int v, int first) {
    const bool is_load = operand < w->program->inputs;
    const int bytes = w->value[v].bytes, all = bytes * w->style.pack;
    if (gs_has_bit(w->program->iota_inputs, operand)) {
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
    for (int e = 0; !is_load && bytes < 4 && e < w->style.pack; e++) {
        const name r = registers_of(w, v, first + e);
        const int word = e * bytes / 4, bit = e * bytes % 4 * 8;
        if (bit == 0)
            PUT("mov.b32 %%pack%d, %s0;\n", word, r.text);
        else
            PUT("bfi.b32 %%pack%d, %s0, %%pack%d, %d, %d;\n", word, r.text, word, bit, 8 * bytes);
    }
    transfer(w, is_load, list, all, 0);
    if (is_load && bytes < 4)
        unpack(w, v, first);
}

/* The value that an operand moves in this sweep's loop; or -1. */
static int moved_by(const writer *w, sweep s, int operand) {
    if (operand >= w->program->inputs)
        return writes_outputs(w, s) ? w->output_values[operand] : -1;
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
            const bool is_covered = gs_has_bit(w->style.covered[in_packs], i);
            if ((v = moved_by(w, s, i)) < 0 || (is_covered && e % w->style.pack))
                continue;
            find_address(w, i, in_packs || is_covered ? w->value[v].bytes : 0);
            (is_covered ? load_covered : in_packs ? move_pack : gs_ptx_move_element)(w, i, v, e);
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
