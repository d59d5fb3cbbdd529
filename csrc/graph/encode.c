/* Walks back from the sinks of a pass, and gives each node a slot: as an input, a constant, a
 * table or a step. Functions that return a slot return TOO_LONG once the program is full. */
#include "graph/encode.h"

enum { TOO_LONG = -1, SCATTER_ADD_COST = 8 };

bool gs_encoding_init(gs_encoding *e, gs_graph *graph) {
    const size_t steps = gs_min(GS_MAX_STEPS, graph->count + 2 * GS_MAX_OPERANDS);
    const size_t constants = gs_min(GS_MAX_CONSTANTS, graph->count);
    gs_program *p = &e->program;
    e->graph = graph;
    e->stack = gs_arena_reserve(&graph->arena, steps * sizeof *e->stack);
    p->step = gs_arena_reserve(&graph->arena, steps * sizeof *p->step);
    p->slot_bytes = gs_arena_reserve(&graph->arena, steps + GS_MAX_OPERANDS);
    p->constant = gs_arena_reserve(&graph->arena, constants * sizeof *p->constant);
    p->constant_bytes = gs_arena_reserve(&graph->arena, constants);
    return e->stack && p->step && p->slot_bytes && p->constant && p->constant_bytes;
}

int gs_graph_max_operands(const gs_graph *graph) {
    return (int)gs_min(GS_MAX_OPERANDS, GS_MAX_STRIDES / gs_max(1, graph->max_axes) - 1);
}

static void begin(gs_encoding *e) {
    memset(&e->program, 0, offsetof(gs_program, dtype));
    e->number = ++e->graph->encodings;
    e->reduced = 0;
    e->library_op = NULL;
    e->operands_left = gs_graph_max_operands(e->graph);
    e->steps_left = GS_MAX_STEPS;
    e->constants_left = GS_MAX_CONSTANTS;
}

static int new_slot(gs_encoding *e, gs_dtype dtype) {
    e->program.slot_bytes[e->program.slots] = gs_dtype_size(dtype);
    return e->program.slots++;
}

static int add_input(gs_encoding *e, gs_node *node) {
    if (e->operands_left-- <= 0)
        return TOO_LONG;
    const int i = e->program.inputs++;
    e->input[i] = node;
    if (gs_node_is_iota(node))
        e->program.iota_inputs |= 1u << i;
    e->program.dtype[i] = node->key.dtype;
    e->program.slot[i] = new_slot(e, gs_node_dtype(node));
    return e->program.slot[i];
}

static int add_constant(gs_encoding *e, const gs_node *node) {
    gs_program *program = &e->program;
    e->constants_left -= node->key.dtype == GS_C128 ? 2 : 1;
    if (e->constants_left < 0)
        return TOO_LONG;
    program->constant[program->constants] = node->key.value;
    program->constant_bytes[program->constants] = gs_dtype_size(gs_node_dtype(node));
    return GS_CONSTANT_SLOT + program->constants++;
}

static int add_table(gs_encoding *e, const gs_node *node) {
    if (e->operands_left-- <= 0 || e->program.tables == GS_MAX_TABLES)
        return TOO_LONG;
    e->table[e->program.tables] = node->key.input[0];
    e->program.table_constant[e->program.tables++] = e->program.constants;
    return add_constant(e, node);
}

/* Returns whether the program has room for this reducer. All the reducers and row reducers of a
 * program must reduce the same axes. */
static bool admits_reducer(gs_encoding *e, const gs_node *node) {
    const int count = e->program.reducers + e->program.row_reducers;
    const bool admits = count + e->program.scatter_adds < GS_MAX_REDUCERS &&
                        (!count || e->reduced == node->key.axes);
    e->reduced = node->key.axes;
    return admits;
}

/* Adds a step whose inputs already have their slots, and returns the slot of its result. */
static int add_step(gs_encoding *e, int code, gs_dtype dtype, gs_node *const *inputs) {
    gs_step *step = &e->program.step[e->program.steps++];
    *step = (gs_step){code, new_slot(e, dtype), {0}};
    for (int i = 0; i < 3; i++)
        step->argument[i] = inputs[inputs[i] ? i : 0]->state.slot;
    e->program.cost += gs_step_cost(code);
    if (gs_step_group(code) >= GS_GROUP_RARE)
        e->program.has_rare_steps = true;
    return step->result;
}

static int add_computed(gs_encoding *e, const gs_node *node) {
    if (!node->state.is_row_reducer)
        return add_step(e, node->key.code, gs_node_dtype(node), node->key.input);
    if (!admits_reducer(e, node))
        return TOO_LONG;
    e->program.row_reducer[e->program.row_reducers++] = node->key.reducer;
    return add_step(e, GS_ROW_REDUCER, gs_node_dtype(node), node->key.input);
}

/* Returns the next input to encode, or NULL. The input with the most steps goes first, so that
 * the results of lighter inputs do not wait in slots. */
static gs_node *next_without_slot(const gs_encoding *e, const gs_node *node) {
    gs_node *next = NULL;
    for (int i = 0; i < 3 && node->key.input[i]; i++) {
        gs_node *input = node->key.input[i];
        if (input->state.encoding != e->number && (!next || input->weight > next->weight))
            next = input;
    }
    return next;
}

static bool is_computed_here(const gs_node *node) {
    return (node->key.kind == GS_NODE_STEP && !node->state.is_kept) || node->state.is_row_reducer;
}

/* Gives a slot to every node that `user` is made from. The walk keeps its own stack, because a
 * thread's stack may be too small to recurse through the longest program. */
static bool add_inputs_of(gs_encoding *e, gs_node *user) {
    for (int depth = 0;;) {
        gs_node *top = depth ? e->stack[depth - 1] : user, *node = next_without_slot(e, top);
        if (!node && !depth)
            return true;
        if (node && is_computed_here(node)) {
            if (e->steps_left-- <= 0)
                return false;
            e->stack[depth++] = node;
            continue;
        }
        int slot;
        if (!node) { /* All the inputs of the top step have slots. */
            node = top;
            depth--;
            slot = add_computed(e, node);
        } else if (node->key.kind == GS_NODE_CONSTANT) {
            slot = add_constant(e, node);
        } else if (node->key.kind == GS_NODE_TABLE) {
            slot = add_table(e, node);
        } else {
            slot = add_input(e, node);
        }
        if (slot == TOO_LONG)
            return false;
        node->state.encoding = e->number;
        node->state.slot = slot;
    }
}

/* Returns a real slot that holds the node, as outputs and reducers need. A constant has none, so
 * it gets one from a cast to its own dtype. */
static int whole_slot_of(gs_encoding *e, gs_node *node) {
    gs_node user; /* Only the inputs of this stand-in are read. */
    memcpy(user.key.input, (gs_node *[]){node, NULL, NULL}, sizeof user.key.input);
    if (!add_inputs_of(e, &user))
        return TOO_LONG;
    if (node->key.kind != GS_NODE_CONSTANT)
        return node->state.slot;
    const gs_dtype dtype = gs_dtype_unsigned(gs_node_dtype(node));
    if (e->steps_left-- <= 0)
        return TOO_LONG;
    return add_step(e, GS_STEP_CODE(gs_cast_op(dtype), dtype), dtype, user.key.input);
}

static bool add_reducer(gs_encoding *e, const gs_node *node) {
    int terms[2];
    for (int i = 0; i < 2; i++) {
        terms[i] = whole_slot_of(e, node->key.input[i]);
        if (terms[i] == TOO_LONG)
            return false;
    }
    if (!admits_reducer(e, node))
        return false;
    for (int i = 0; i < 2; i++)
        e->program.terms[e->program.reducers][i] = terms[i];
    e->program.reducer[e->program.reducers++] = node->key.reducer;
    return true;
}

static bool add_scatter_add(gs_encoding *e, gs_sink *sink) {
    const gs_node *node = sink->node;
    const int bin = whole_slot_of(e, node->key.input[0]);
    if (bin == TOO_LONG)
        return false;
    const int amount = whole_slot_of(e, node->key.input[1]);
    if (amount == TOO_LONG ||
        e->program.reducers + e->program.row_reducers + e->program.scatter_adds == GS_MAX_REDUCERS)
        return false;
    e->scatter_add[e->program.scatter_adds] = sink;
    e->program.scatter_add[e->program.scatter_adds++] =
        (gs_scatter_add){NULL, node->size, bin, amount, node->key.code};
    e->program.cost += SCATTER_ADD_COST;
    return true;
}

static int output_slot(gs_encoding *e, const gs_sink *sink) {
    gs_node *node = sink->node;
    if (!node->state.is_kept || node->state.sink != sink || node->key.kind == GS_NODE_CONSTANT)
        return whole_slot_of(e, node);
    /* This sink is the one that materializes the node, so it must compute the node. A library
     * op's two tables may be the same node. */
    e->library_op = node->library_op;
    if (e->library_op) {
        for (int i = 0; i < 2 && node->key.input[i]; i++)
            e->table[e->program.tables++] = node->key.input[i]->key.input[0];
        return new_slot(e, gs_node_dtype(node));
    }
    if (e->steps_left-- <= 0 || !add_inputs_of(e, node))
        return TOO_LONG;
    return add_computed(e, node);
}

/* Adds a sink of any kind, and returns whether it fits. An output's slot is noted in
 * `output_slots`. */
static bool add_sink(gs_encoding *e, gs_sink *sink, int *output_slots) {
    if (e->operands_left-- <= 0)
        return false;
    if (sink->is_reducer)
        return add_reducer(e, sink->node);
    if (sink->is_scatter_add)
        return add_scatter_add(e, sink);
    const int slot = output_slot(e, sink);
    output_slots[e->program.outputs++] = slot;
    return slot != TOO_LONG;
}

bool gs_encode(gs_encoding *e, gs_sink *first) {
    gs_program *program = &e->program;
    begin(e);
    int output_slots[GS_MAX_OPERANDS];
    for (gs_sink *sink = first; sink; sink = sink->next_in_pass)
        if (!add_sink(e, sink, output_slots))
            return false;

    /* Only now is it known how many inputs come before the tables, outputs and reducers. */
    memcpy(e->input + program->inputs, e->table, program->tables * sizeof(gs_node *));
    int next_output = program->inputs, next_reducer = gs_program_first_reducer(program);
    for (gs_sink *sink = first; sink; sink = sink->next_in_pass) {
        if (sink->is_scatter_add)
            continue;
        const int operand = sink->is_reducer ? next_reducer++ : next_output++;
        e->sink[operand] = sink;
        program->dtype[operand] = sink->node->key.dtype;
        program->slot[operand] = sink->is_reducer ? 0 : output_slots[operand - program->inputs];
    }
    return true;
}

bool gs_encode_fits(gs_encoding *e, gs_node *node, bool is_fresh) {
    if (is_fresh) {
        begin(e);
        e->operands_left--; /* Reserve an operand for the sink. */
        /* Reserve the node's own step, or the casts of a reducer's constants. */
        e->steps_left -= 2;
    }
    return add_inputs_of(e, node);
}

const gs_program *gs_encoding_keep(gs_encoding *e) {
    gs_arena *arena = &e->graph->arena;
    gs_program_reuse_slots(&e->program);
    gs_program *p = gs_arena_copy(arena, &e->program, sizeof *p);
    if (!p)
        return NULL;
    p->step = gs_arena_copy(arena, p->step, p->steps * sizeof *p->step);
    p->slot_bytes = gs_arena_copy(arena, p->slot_bytes, p->slots);
    p->constant = gs_arena_copy(arena, p->constant, p->constants * sizeof *p->constant);
    p->constant_bytes = gs_arena_copy(arena, p->constant_bytes, p->constants);
    return p->step && p->slot_bytes && p->constant && p->constant_bytes ? p : NULL;
}
