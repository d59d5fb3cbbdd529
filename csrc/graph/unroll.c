#include "graph/unroll.h"

enum {
    MAX_LENGTH = 8,
    MAX_WEIGHT = 32,
    MAX_INPUTS = GS_MAX_OPERANDS - 2,
    MIN_EXPANSION = 4,
    MAX_LINE_BYTES = 10,
    MIN_SIZE = 1 << 15, /* below which a reducer is sooner done than the slices are made */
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

/* Returns how many inputs it found, or 0 if the reduction cannot become steps. */
static int find_inputs(const gs_node *x, uint64_t axes, const gs_node **inputs) {
    if (x->key.kind > GS_NODE_STEP || x->weight > MAX_WEIGHT || __builtin_popcountll(axes) != 1)
        return 0;
    const int axis = __builtin_ctzll(axes);
    const int64_t length = x->shape[axis];
    if (length < 2 || length > MAX_LENGTH || is_split_along(x, axis))
        return 0;
    int count = 0;
    collect_inputs(x, inputs, &count);
    return count * length <= MAX_INPUTS ? count : 0;
}

bool gs_is_worth_unrolling(const gs_node *x, uint64_t axes, gs_dtype result) {
    const gs_node *inputs[MAX_INPUTS];
    const int count = find_inputs(x, axes, inputs);
    if (!count)
        return false;
    const int64_t length = x->shape[__builtin_ctzll(axes)];
    const bool expands =
        x->key.kind == GS_NODE_STEP && x->size / length >= MIN_EXPANSION * x->largest_input;
    /* Each slice of a store would read its chunks again. */
    bool has_narrow_lines = x->size >= MIN_SIZE && !x->is_from_store && is_narrow(result, length);
    for (int i = 0; i < count; i++)
        has_narrow_lines &= is_narrow(gs_node_dtype(inputs[i]), length);
    return expands || has_narrow_lines;
}

/* Steps cannot share a pass with a reducer beside them, such as the mean. So this is only for
 * Arrays, which are cheap to read twice. */
bool gs_is_worth_unrolling_variance(const gs_node *x, uint64_t axes) {
    const gs_node *inputs[MAX_INPUTS];
    return x->anchor && !x->is_from_store && x->size >= MIN_SIZE && find_inputs(x, axes, inputs);
}

static gs_node *slice(gs_graph *graph, gs_node *x, int axis, int64_t at, bool keepdims) {
    gs_index index;
    gs_index_identity(&index, x->key.ndim, x->shape);
    index.start[axis] = at;
    index.axis[axis].length = 1;
    if (!keepdims)
        memmove(&index.axis[axis], &index.axis[axis + 1],
                (--index.ndim - axis) * sizeof index.axis[0]);
    return gs_graph_index(graph, x, &index);
}

gs_node *gs_graph_unroll(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *x, uint64_t axes,
                         bool keepdims) {
    const int axis = __builtin_ctzll(axes);
    gs_node *total = NULL;
    for (int64_t i = 0; i < x->shape[axis]; i++) {
        gs_node *term = gs_graph_cast(graph, slice(graph, x, axis, i, keepdims), dtype);
        total = i ? gs_graph_binary(graph, op, total, term) : term;
    }
    return total;
}

/* Deviations are taken from the first slice, so the subtraction at the end loses at most 3 bits. */
gs_node *gs_graph_unroll_variance(gs_graph *graph, gs_node *x, uint64_t axes, bool keepdims,
                                  double ddof) {
    const int axis = __builtin_ctzll(axes);
    const double count = (double)x->shape[axis];
    gs_node *pivot = gs_graph_cast(graph, slice(graph, x, axis, 0, keepdims), GS_F64);
    gs_node *linear = NULL, *square = NULL;
    for (int64_t i = 1; i < x->shape[axis]; i++) {
        gs_node *term = gs_graph_cast(graph, slice(graph, x, axis, i, keepdims), GS_F64);
        gs_node *deviation = gs_graph_binary(graph, GS_OP_subtract, term, pivot);
        gs_node *squared = gs_graph_unary(graph, GS_OP_square, deviation);
        linear = i > 1 ? gs_graph_binary(graph, GS_OP_add, linear, deviation) : deviation;
        square = i > 1 ? gs_graph_binary(graph, GS_OP_add, square, squared) : squared;
    }
    gs_node *spread = gs_graph_binary(
        graph, GS_OP_subtract,
        gs_graph_binary(graph, GS_OP_multiply, square, gs_graph_number(graph, GS_F64, count)),
        gs_graph_unary(graph, GS_OP_square, linear));
    const double scale = 1 / (count * (count > ddof ? count - ddof : 0));
    return gs_graph_binary(graph, GS_OP_multiply, spread, gs_graph_number(graph, GS_F64, scale));
}
