/* Writes the loads and stores of a compiled program. */
#include "cuda/ptx_writer.h"

/* Returns the type of PTX's load or store of so many bytes. */
static const char *access_type(int bytes) {
    switch (bytes) {
    case 1: return "u8";
    case 2: return "u16";
    case 4: return "b32";
    case 8: return "v2.b32";
    default: return "v4.b32";
    }
}

/* Writes a move of `bytes` between a list of registers and the address %at + `offset`. */
static void transfer(writer *w, bool is_load, const char *list, int bytes, int offset) {
    const char *type = access_type(bytes);
    if (is_load)
        PUT("ld.global.%s {%s}, [%%at+%d];\n", type, list, offset);
    else
        PUT("@%%stores st.global.%s [%%at+%d], {%s};\n", type, offset, list);
}

void gs_ptx_move_element(writer *w, int operand, int v, int element) {
    const int bytes = w->value[v].bytes, unit = gs_dtype_alignment(w->program->dtype[operand]);
    const name r = registers_of(w, v, element);
    if (gs_has_bit(w->program->iota_inputs, operand)) {
        /* This takes the value from the address as gs_iota_value_at does, and advances %at. */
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

/* Extracts the narrow elements of a pack from the registers %pack0, %pack1 and so on. */
static void unpack(writer *w, int v, int first) {
    const int bytes = w->value[v].bytes;
    for (int e = 0; e < w->style.pack; e++)
        PUT("bfe.u32 %s0, %%pack%d, %d, %d;\n", registers_of(w, v, first + e).text, e * bytes / 4,
            e * bytes % 4 * 8, 8 * bytes);
}

/* Loads a pack of narrow elements that starts at any address from the two aligned packs that cover
 * it, as `splice` does in kernels/cover.cuh. The second pack is read only if the strip reaches into
 * it, because it might otherwise lie in an unmapped page. */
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

/* Moves a whole pack in one instruction. Narrow elements pass through the registers %pack0, %pack1
 * and so on. */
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

/* Returns the value that an operand loads or stores in this sweep's loop, or -1 for none. */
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

/* Writes code that sets %at to the operand's address at offset %step. The driver makes one
 * instruction of a mul.wide and an add, but three of a mad.wide. */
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

/* A load from beyond the strip's end reads the range's first element again, which is harmless and
 * saves a branch. A store beyond the end is turned off by its predicate. */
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
        for (int i = operands.first; i < operands.stop; i++) {
            const bool is_covered = gs_has_bit(w->style.covered[in_packs ? 1 : 0], i);
            const int v = moved_by(w, s, i);
            if (v < 0 || (is_covered && e % w->style.pack))
                continue;
            find_address(w, i, in_packs || is_covered ? w->value[v].bytes : 0);
            if (is_covered)
                load_covered(w, i, v, e);
            else if (in_packs)
                move_pack(w, i, v, e);
            else
                gs_ptx_move_element(w, i, v, e);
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
