/* Finds the step for an operation or a cast, and composes it from other steps if it has no code. */
#include "graph/rewrite.h"

/* Finds the step for a cast. Signed integers can use the casts of unsigned ones, except when
 * they are widened or are converted to or from floats. */
static gs_step_info find_cast(gs_dtype from, gs_dtype to) {
    const bool keeps_bits = !gs_is_inexact(from) && !gs_is_inexact(to);
    const bool is_widened = gs_dtype_size(to) > gs_dtype_size(from);
    return gs_step_find(gs_cast_op(keeps_bits ? gs_dtype_unsigned(to) : to),
                        keeps_bits && !is_widened ? gs_dtype_unsigned(from) : from);
}

gs_node *gs_graph_cast(gs_graph *graph, gs_node *node, gs_dtype to) {
    if (!node || gs_node_dtype(node) == to)
        return node;
    const gs_dtype from = gs_node_dtype(node);
    const gs_step_info step = find_cast(from, to);
    if (step.arity)
        return gs_graph_apply(graph, step.code, to, &node, 1);
    if (gs_is_complex(from))
        return gs_graph_cast(graph, gs_graph_unary(graph, GS_OP_real, node), to);
    gs_dtype by_way_of = GS_F32;
    if (gs_is_complex(to))
        by_way_of = gs_dtype_part(to);
    else if (gs_dtype_size(from) == 8)
        by_way_of = GS_F64;
    return gs_graph_cast(graph, gs_graph_cast(graph, node, by_way_of), to);
}

gs_node *gs_graph_number(gs_graph *graph, gs_dtype dtype, double value) {
    return gs_graph_cast(
        graph, gs_graph_constant(graph, GS_F64, (gs_scalar){{gs_double_bits(value)}}, 0, NULL),
        dtype);
}

/* Computes in a wider dtype, and rounds the result. */
static gs_node *widen(gs_graph *graph, gs_op op, gs_dtype dtype, gs_dtype wide, gs_node *a,
                      gs_node *b) {
    if (b && gs_node_dtype(b) == dtype) {
        b = gs_graph_cast(graph, b, wide);
        if (!b)
            return NULL;
    }
    gs_node *result = gs_graph_step(graph, op, wide, gs_graph_cast(graph, a, wide), b, NULL);
    return result && gs_node_dtype(result) == wide ? gs_graph_cast(graph, result, dtype) : result;
}

static gs_node *rewrite(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *a, gs_node *b) {
    gs_dtype wide = dtype;
    if (dtype == GS_F16)
        wide = GS_F32;
    else if (dtype == GS_C64)
        wide = GS_C128;
    if (gs_step_find(op, wide).arity)
        return widen(graph, op, dtype, wide, a, b);
    switch (op) {
    case GS_OP_greater: return gs_graph_binary(graph, GS_OP_less, b, a);
    case GS_OP_greater_equal: return gs_graph_binary(graph, GS_OP_less_equal, b, a);
    case GS_OP_float_power: return gs_graph_binary(graph, GS_OP_power, a, b);
    case GS_OP_fabs: return gs_graph_unary(graph, GS_OP_abs, a);
    /* The remaining operations have no code for integers, or for any real number. */
    case GS_OP_fmin: return gs_graph_binary(graph, GS_OP_minimum, a, b);
    case GS_OP_fmax: return gs_graph_binary(graph, GS_OP_maximum, a, b);
    case GS_OP_isfinite: return gs_graph_binary(graph, GS_OP_equal, a, a);
    case GS_OP_isnan:
    case GS_OP_isinf: return gs_graph_binary(graph, GS_OP_not_equal, a, a);
    case GS_OP_positive:
    case GS_OP_conj:
    case GS_OP_floor:
    case GS_OP_ceil:
    case GS_OP_trunc: return a;
    default:
        return gs_graph_fail(graph, GS_FAIL(GS_BAD_TYPE, "%s does not take %s",
                                            gs_op_describe(op).name, gs_dtype_name(dtype)));
    }
}

gs_node *gs_graph_step(gs_graph *graph, gs_op op, gs_dtype dtype, gs_node *a, gs_node *b,
                       gs_node *c) {
    const gs_step_info step = gs_step_find(op, dtype);
    return step.arity
               ? gs_graph_apply(graph, step.code, step.result, (gs_node *[]){a, b, c}, step.arity)
               : rewrite(graph, op, dtype, a, b);
}

gs_node *gs_graph_unary(gs_graph *graph, gs_op op, gs_node *a) {
    return a ? gs_graph_step(graph, op, gs_node_dtype(a), a, NULL, NULL) : NULL;
}

gs_node *gs_graph_binary(gs_graph *graph, gs_op op, gs_node *a, gs_node *b) {
    return a && b ? gs_graph_step(graph, op, gs_node_dtype(b), a, b, NULL) : NULL;
}

gs_node *gs_graph_where(gs_graph *graph, gs_node *condition, gs_node *a, gs_node *b) {
    return b ? gs_graph_step(graph, GS_OP_where, gs_node_dtype(b), condition, a, b) : NULL;
}

gs_node *gs_graph_broadcast(gs_graph *graph, gs_node *node, int ndim, const int64_t *shape) {
    if (!node ||
        (node->key.ndim == ndim && (!ndim || !memcmp(node->shape, shape, ndim * sizeof *shape))))
        return node;
    if (node->key.kind == GS_NODE_CONSTANT)
        return gs_graph_constant(graph, gs_node_dtype(node), node->key.value, ndim, shape);
    return gs_graph_where(graph, gs_graph_constant(graph, GS_BOOL, (gs_scalar){{1}}, ndim, shape),
                          node, node);
}

gs_node *gs_graph_tabulate(gs_graph *graph, gs_node *node) {
    if (node && (node->key.kind == GS_NODE_CONSTANT || gs_node_is_iota(node)))
        node = gs_graph_where(graph, gs_graph_number(graph, GS_BOOL, 1), node, node);
    return gs_graph_table(graph, node);
}

gs_node *gs_graph_lookup(gs_graph *graph, gs_node *node, gs_node *offsets) {
    gs_node *table = gs_graph_tabulate(graph, node);
    return table ? gs_graph_step(
                       graph, GS_OP_lookup, gs_node_dtype(node), offsets, table,
                       gs_graph_constant(graph, GS_U64, (gs_scalar){{node->size - 1}}, 0, NULL))
                 : NULL;
}

gs_node *gs_graph_search(gs_graph *graph, gs_node *sorted, gs_node *x, bool counts_equals) {
    gs_node *table = gs_graph_tabulate(graph, sorted);
    if (!table)
        return NULL;
    const gs_scalar how = {{2 * sorted->size + counts_equals}};
    return gs_graph_step(graph, GS_OP_search, gs_node_dtype(sorted), x, table,
                         gs_graph_constant(graph, GS_U64, how, 0, NULL));
}
