/* Works out on the host what a division by a constant needs, such as its reciprocal. */
#include "graph/division.h"

#include "cpu/loops.h"

static gs_node *integer_like(gs_graph *graph, const gs_node *model, uint64_t value) {
    return gs_graph_constant(graph, GS_I64, (gs_scalar){{value}}, model->key.ndim, model->shape);
}

/* Let 2^(bits - 1) < divisor <= 2^bits. For any n below 2^63, n / divisor is then n * factor /
 * 2^(63 + bits), where the factor is that power of two over the divisor, plus one. This is from
 * Granlund and Montgomery, "Division by invariant integers using multiplication" (1994). */
static gs_node *divide_integers(gs_graph *graph, gs_op op, gs_node *a, gs_node *b) {
    const gs_dtype dtype = gs_node_dtype(a);
    gs_node *wide_b = gs_graph_cast(graph, b, GS_I64);
    const int64_t divisor = wide_b ? (int64_t)wide_b->key.value.word[0] : 0;
    if (divisor < 2)
        return NULL;
    const int bits = 64 - __builtin_clzll(divisor - 1);
    const uint64_t factor = (uint64_t)(((unsigned __int128)1 << (63 + bits)) / divisor) + 1;
    gs_node *wide =
        gs_graph_step(graph, GS_OP_floor_divide_by, GS_I64, gs_graph_cast(graph, a, GS_I64),
                      integer_like(graph, b, factor), integer_like(graph, b, bits - 1));
    gs_node *quotient = gs_graph_cast(graph, wide, dtype);
    if (op == GS_OP_floor_divide)
        return quotient;
    return gs_graph_binary(graph, GS_OP_subtract, a,
                           gs_graph_binary(graph, GS_OP_multiply, quotient, b));
}

static gs_node *divide_reals(gs_graph *graph, gs_node *a, gs_node *b) {
    const gs_dtype dtype = gs_node_dtype(a);
    const gs_node *wide_b = gs_graph_cast(graph, b, GS_F64);
    const double divisor = wide_b ? gs_double_from_bits(wide_b->key.value.word[0]) : 0;
    if (!(fabs(divisor) >= 1 / GS_MAX_QUICK_DIVISOR && fabs(divisor) <= GS_MAX_QUICK_DIVISOR))
        return NULL;
    const gs_scalar reciprocal = gs_cpu_step(GS_STEP_CODE(GS_OP_reciprocal, dtype), b->key.value);
    int exponent;
    const bool is_power_of_two = fabs(frexp(divisor, &exponent)) == 0.5;
    /* A CPU divides vectors about as fast as it could correct their products. */
    const bool is_on_gpu = a->anchor && gs_is_gpu(a->anchor->shard->device);
    if (!is_power_of_two && !(is_on_gpu && divisor > 0))
        return NULL;
    gs_node *factor = gs_graph_constant(graph, dtype, reciprocal, b->key.ndim, b->shape);
    return is_power_of_two ? gs_graph_binary(graph, GS_OP_multiply, a, factor)
                           : gs_graph_step(graph, GS_OP_divide_by, dtype, a, b, factor);
}

gs_node *gs_graph_divide_by_constant(gs_graph *graph, gs_op op, gs_node *a, gs_node *b) {
    if (op != GS_OP_divide && op != GS_OP_floor_divide && op != GS_OP_remainder)
        return NULL;
    const gs_dtype dtype = gs_node_dtype(a);
    if (b->key.kind != GS_NODE_CONSTANT)
        return NULL;
    if (op == GS_OP_divide)
        return dtype == GS_F32 || dtype == GS_F64 ? divide_reals(graph, a, b) : NULL;
    return gs_is_integer(dtype) && dtype != GS_U64 ? divide_integers(graph, op, a, b) : NULL;
}
