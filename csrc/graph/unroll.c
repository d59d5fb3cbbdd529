#include "graph/unroll.h"

enum {
    MAX_LENGTH = 8,
    MAX_WEIGHT = 32,
    MAX_INPUTS = GS_MAX_OPERANDS - 2,
    MIN_EXPANSION = 4,
    MAX_LINE_BYTES = 10,
    MIN_SIZE = 1 << 15, /* below which a fold is sooner done than the slices are made */
};

/* Adds the distinct nodes in memory that `node` is made from, as far as there is room. */
static void collect_inputs(const gs_node *node, const gs_node **inputs, int *count) {
    if (node->key.kind == GS_NODE_STEP) {
        for (int i = 0; i < 3 && node->key.input[i]; i++)
            collect_inputs(node->key.input[i], inputs, count);
    } else if (node->key.kind != GS_NODE_CONSTANT && *count < MAX_INPUTS) {
        int known = 0;
        while (known < *count && inputs[known] != node)
            known++;
        inputs[known] = node;
        *count += known == *count;
    }
}

static bool is_narrow(gs_dtype dtype, int64_t length) {
    const int bytes = gs_dtype_size(dtype);
    return bytes <= 2 && length * bytes <= MAX_LINE_BYTES && !gs_is_inexact(dtype);
}

static bool is_split_along(const gs_node *x, int axis) {
    const gs_array *anchor = x->anchor;
    return anchor && anchor->shards > 1 && anchor->split_axis + x->key.ndim - anchor->ndim == axis;
}

bool gs_is_worth_unrolling(const gs_node *x, uint64_t axes, gs_dtype result) {
    if (x->key.kind > GS_NODE_STEP || x->weight > MAX_WEIGHT || __builtin_popcountll(axes) != 1)
        return false;
    const int axis = __builtin_ctzll(axes);
    const int64_t length = x->shape[axis];
    if (length < 2 || length > MAX_LENGTH || is_split_along(x, axis))
        return false;
    const gs_node *inputs[MAX_INPUTS];
    int count = 0;
    collect_inputs(x, inputs, &count);
    const bool expands =
        x->key.kind == GS_NODE_STEP && x->size / length >= MIN_EXPANSION * x->largest_input;
    /* Each slice of a store would read its chunks again. */
    bool has_narrow_lines = x->size >= MIN_SIZE && !x->is_from_store && is_narrow(result, length);
    for (int i = 0; i < count; i++)
        has_narrow_lines &= is_narrow(gs_node_dtype(inputs[i]), length);
    return (expands || has_narrow_lines) && count * length <= MAX_INPUTS;
}

gs_node *gs_graph_unroll(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *x, uint64_t axes,
                         bool keepdims) {
    const int axis = __builtin_ctzll(axes);
    gs_index index;
    gs_index_identity(&index, x->key.ndim, x->shape);
    index.axis[axis].length = 1;
    if (!keepdims)
        memmove(&index.axis[axis], &index.axis[axis + 1],
                (--index.ndim - axis) * sizeof index.axis[0]);
    gs_node *total = NULL;
    for (int64_t i = 0; i < x->shape[axis]; i++) {
        index.start[axis] = i;
        gs_node *term = gs_graph_cast(graph, gs_graph_index(graph, x, &index), dtype);
        total = i ? gs_graph_binary(graph, op, total, term) : term;
    }
    return total;
}
