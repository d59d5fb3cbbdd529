#include "graph/keep.h"

/* A step is computed before it is broadcast if it then has this many times fewer elements, and if
 * it costs more than reading its result would. */
enum { MIN_BROADCAST = 8, MIN_KEPT_COST = 8 };

static int domain_ndim(const gs_node *n) { return n->domain ? n->domain_ndim : n->key.ndim; }
static const int64_t *domain_of(const gs_node *n) { return n->domain ? n->domain : n->shape; }

/* Whether the sinks for two nodes could be in one pass. */
static bool share_domain(const gs_node *a, const gs_node *b) {
    bool same = domain_ndim(a) == domain_ndim(b) &&
                (a->key.kind != GS_NODE_REDUCER || b->key.kind != GS_NODE_REDUCER ||
                 a->key.axes == b->key.axes);
    for (int axis = 0; same && axis < domain_ndim(a); axis++)
        same = domain_of(a)[axis] == domain_of(b)[axis];
    return same;
}

/* NULL stands for a reader whose domain is not known. */
static void add_reader(gs_node *node, const gs_node *reader) {
    struct gs_node_state *state = &node->state;
    state->users++;
    state->has_many_readers |= !reader || (state->reader && !share_domain(state->reader, reader));
    if (!state->reader || (reader && reader->key.kind == GS_NODE_REDUCER))
        state->reader = reader;
}

/* A reducer can be a step if it is only ever broadcast back over the rows that it came from. */
static bool can_be_row_reducer(const gs_node *node) {
    const gs_node *terms = node->key.input[0];
    const gs_reducer_info info = gs_reducer_describe(node->key.reducer.kind);
    return gs_node_reduces_rows(node) && node->key.ndim == node->domain_ndim && node->size > 1 &&
           !node->state.has_many_readers && share_domain(node, node->state.reader) &&
           !terms->order && terms->key.kind != GS_NODE_CONSTANT &&
           node->key.input[1]->key.kind != GS_NODE_CONSTANT && info.family != GS_FAMILY_ranked &&
           !info.common_bytes;
}

static void find_readers(gs_graph *graph, const gs_output *outputs, int count, bool reduces_rows) {
    for (gs_node *node = graph->first; node; node = node->next)
        node->state = (struct gs_node_state){.is_kept = false};
    for (const gs_output *output = outputs; output < outputs + count; output++) {
        const gs_node *node = output->node;
        const gs_array *array = output->array;
        const bool has_own_shape =
            !array || (array->size == node->size && array->ndim == node->key.ndim);
        add_reader(output->node, node->key.kind == GS_NODE_STEP && has_own_shape ? node : NULL);
        int axes = 0; /* the output may be broadcast to more than any node has */
        for (int a = 0; array && a < array->ndim; a++)
            axes += array->shape[a] > 1;
        graph->max_axes = (int)gs_max(graph->max_axes, axes);
    }
    for (gs_node *node = graph->last; node; node = node->previous) {
        struct gs_node_state *state = &node->state;
        if (!state->users)
            continue;
        const bool is_view = node->key.kind == GS_NODE_VIEW || node->key.kind == GS_NODE_TABLE,
                   is_reducer = node->key.kind == GS_NODE_REDUCER;
        state->is_row_reducer = is_reducer && reduces_rows && can_be_row_reducer(node);
        state->is_kept |= (node->domain && !state->is_row_reducer) || node->library_op;
        const gs_node *reader = is_reducer || state->is_kept ? node
                                : state->has_many_readers    ? NULL
                                                             : state->reader;
        for (int i = 0; i < 3 && node->key.input[i]; i++)
            add_reader(node->key.input[i], is_view ? NULL : reader);
        if (is_view)
            node->key.input[0]->state.is_kept |=
                !node->key.input[0]->leaf && !node->key.input[0]->index;
    }
}

/* Keeps costly steps on a small operand, as in a + tanh(a[0]), to compute them once. */
static void keep_before_broadcasts(gs_graph *graph, int64_t pass_cost) {
    for (gs_node *node = graph->first; node; node = node->next) {
        node->state.has_row_reducer = node->state.is_row_reducer;
        for (int i = 0;
             node->state.users && node->key.kind == GS_NODE_STEP && i < 3 && node->key.input[i];
             i++) {
            struct gs_node_state *state = &node->key.input[i]->state;
            const gs_node *input = node->key.input[i];
            node->state.has_row_reducer |= state->has_row_reducer && !state->is_kept;
            if (input->cost >= MIN_KEPT_COST && !state->has_row_reducer &&
                input->size <= node->size / MIN_BROADCAST && node->size >= pass_cost / input->cost)
                state->is_kept = state->is_preparatory = true;
        }
    }
}

/* Splits what is too long for one program, by keeping the heaviest input of the first node that
 * does not fit. Returns whether it kept any, which can cost a node already tried one more operand.
 */
static bool split_long_programs(gs_encoding *encoding) {
    bool changed = false, is_fresh = true;
    for (gs_node *node = encoding->graph->first; node; node = node->next) {
        if (!node->state.users || (node->key.kind != GS_NODE_STEP && !node->domain))
            continue;
        for (; !gs_encode_fits(encoding, node, is_fresh); is_fresh = true) {
            gs_node *heaviest = NULL;
            for (int i = 0; is_fresh && i < 3 && node->key.input[i]; i++) {
                gs_node *input = node->key.input[i];
                if (!input->state.is_kept && input->weight > (heaviest ? heaviest->weight : 0))
                    heaviest = input;
            }
            if (heaviest) /* there is one if it failed alone: three inputs and a store always fit */
                changed = heaviest->state.is_kept = true;
        }
        is_fresh = false;
    }
    return changed;
}

/* Whether each sink fits a program as things stand. */
static bool all_fit(gs_encoding *encoding, const gs_output *outputs, int count) {
    for (gs_node *node = encoding->graph->first; node; node = node->next) {
        gs_sink trial = gs_sink_that_keeps(node);
        node->state.sink = &trial;
        const bool fits = !node->state.is_kept || gs_encode(encoding, &trial);
        node->state.sink = NULL;
        if (!fits)
            return false;
    }
    for (int i = 0; i < count; i++)
        if (!gs_encode(encoding, &(gs_sink){.node = outputs[i].node}))
            return false;
    return true;
}

void gs_choose_kept_nodes(gs_encoding *encoding, const gs_output *outputs, int count,
                          gs_keep_options options) {
    gs_graph *graph = encoding->graph;
    find_readers(graph, outputs, count, options.reduces_rows);
    keep_before_broadcasts(graph, options.pass_cost);
    if (graph->count < gs_min(gs_graph_max_operands(graph), 2 * GS_MAX_REDUCERS) ||
        all_fit(encoding, outputs, count))
        return;
    /* Splitting would put nodes in passes of other shapes, where a row reducer has no rows. */
    find_readers(graph, outputs, count, false);
    keep_before_broadcasts(graph, options.pass_cost);
    while (split_long_programs(encoding))
        continue;
}
