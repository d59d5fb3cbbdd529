#include "graph/encode.h"

enum { TOO_LONG = -1 };

typedef struct {
    gs_encoding *encoding;
    gs_program *program;
    int64_t number;
    int operands_left, steps_left;
} encoder;

int gs_graph_max_operands(const gs_graph *graph) {
    return (int)gs_min(GS_MAX_OPERANDS, GS_MAX_STRIDES / gs_max(1, graph->max_axes) - 1);
}

static int new_slot(encoder *c, gs_dtype dtype) {
    c->program->slot_bytes[c->program->slots] = gs_dtype_size(dtype);
    return c->program->slots++;
}

static int add_input(encoder *c, gs_node *node) {
    if (c->operands_left-- <= 0)
        return TOO_LONG;
    const int i = c->program->inputs++;
    c->encoding->input[i] = node;
    c->program->dtype[i] = node->key.dtype;
    return c->program->slot[i] = new_slot(c, gs_node_dtype(node));
}

static int add_constant(encoder *c, const gs_node *node) {
    gs_program *program = c->program;
    if (program->constants == GS_MAX_CONSTANTS)
        return TOO_LONG;
    program->constant[program->constants] = node->key.value;
    program->constant_bytes[program->constants] = gs_dtype_size(gs_node_dtype(node));
    return GS_CONSTANT_SLOT + program->constants++;
}

static int slot_of(encoder *c, gs_node *node);

static int add_step(encoder *c, int code, gs_dtype dtype, gs_node *const *inputs) {
    if (c->steps_left-- <= 0) /* counted on the way down, which bounds the recursion */
        return TOO_LONG;
    gs_step step = {.code = code};
    for (int i = 0; i < 3; i++) {
        const int slot = inputs[i] ? slot_of(c, inputs[i]) : step.argument[0];
        if (slot == TOO_LONG)
            return TOO_LONG;
        step.argument[i] = slot;
    }
    step.result = new_slot(c, dtype);
    c->program->step[c->program->steps++] = step;
    return step.result;
}

static int slot_of(encoder *c, gs_node *node) {
    if (node->state.encoding == c->number)
        return node->state.slot;
    int slot;
    if (node->key.kind == GS_NODE_CONSTANT)
        slot = add_constant(c, node);
    else if (node->key.kind == GS_NODE_STEP && !node->state.is_kept)
        slot = add_step(c, node->key.code, gs_node_dtype(node), node->key.input);
    else
        slot = add_input(c, node);
    node->state.encoding = c->number;
    node->state.slot = slot;
    return slot;
}

/* Stores and folds need a whole slot, which a constant gets from a cast to its own dtype. */
static int whole_slot_of(encoder *c, gs_node *node) {
    if (node->key.kind != GS_NODE_CONSTANT)
        return slot_of(c, node);
    const gs_dtype dtype = gs_node_dtype(node);
    return add_step(c, GS_STEP_CODE(gs_cast_op(dtype), dtype), dtype,
                    (gs_node *[]){node, NULL, NULL});
}

static bool add_fold(encoder *c, const gs_node *node) {
    if (c->program->folds == GS_MAX_FOLDS)
        return false;
    gs_fold *fold = &c->program->fold[c->program->folds++];
    *fold = node->key.fold;
    for (int i = 0; i < 2; i++) {
        const int slot = whole_slot_of(c, node->key.input[i]);
        if (slot == TOO_LONG)
            return false;
        fold->slot[i] = slot;
    }
    return true;
}

static int stored_slot(encoder *c, const gs_sink *sink) {
    gs_node *node = sink->node;
    if (node->state.is_kept && node->state.sink == sink) /* this is what puts it in memory */
        return add_step(c, node->key.code, gs_node_dtype(node), node->key.input);
    return whole_slot_of(c, node);
}

bool gs_encode(gs_encoding *encoding, gs_graph *graph, gs_sink *first) {
    gs_program *program = &encoding->program;
    memset(program, 0, offsetof(gs_program, dtype));
    encoder c = {encoding, program, ++graph->encodings, gs_graph_max_operands(graph), GS_MAX_STEPS};
    uint8_t stored[GS_MAX_OPERANDS];
    for (gs_sink *sink = first; sink; sink = sink->next_in_pass) {
        if (c.operands_left-- <= 0 || (sink->is_fold && !add_fold(&c, sink->node)))
            return false;
        const int slot = sink->is_fold ? 0 : stored_slot(&c, sink);
        if (slot == TOO_LONG)
            return false;
        if (!sink->is_fold)
            stored[program->stores++] = slot;
    }

    /* Only now is it known how many inputs come before the stores and the folds. */
    int next[2] = {program->inputs, gs_program_first_fold(program)};
    for (gs_sink *sink = first; sink; sink = sink->next_in_pass) {
        const int operand = next[sink->is_fold]++;
        encoding->sink[operand] = sink;
        program->dtype[operand] = sink->node->key.dtype;
        program->slot[operand] = sink->is_fold ? 0 : stored[operand - program->inputs];
    }
    return true;
}
