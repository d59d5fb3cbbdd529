/* Builds the elementwise functions, including NumPy's special rules for powers, comparisons, where
 * and clip. */
#include "binding/invoke.h"
#include "binding/promotion.h"
#include "binding/value.h"
#include "graph/division.h"
#include "graph/reduce.h"

static bool is_relation(gs_op op) { return gs_op_describe(op).promotion == GS_PROMOTE_COMPARING; }

/* Returns whether `node` is a real constant, and if so sets `*value` to it. */
static bool is_number(gs_graph *graph, gs_node *node, double *value) {
    if (node->key.kind != GS_NODE_CONSTANT || !(node = gs_graph_cast(graph, node, GS_C128)))
        return false;
    *value = gs_double_from_bits(node->key.value.word[0]);
    return gs_double_from_bits(node->key.value.word[1]) == 0;
}

/* Refuses a negative integer exponent. If the exponent is not known yet, it adds its minimum to the
 * graph, for compute.c to check. */
static bool check_exponent(gs_expression *e, const gs_node *base, gs_node *exponent,
                           gs_operand given) {
    const gs_dtype dtype = gs_node_dtype(exponent);
    const gs_dtype given_dtype = given.node ? gs_node_dtype(given.node) : dtype;
    double value;
    const bool is_known = is_number(&e->graph, exponent, &value);
    /* An unsigned exponent can turn negative too, in a cast to a signed dtype that is no wider. */
    const bool may_be_negative =
        gs_is_signed(given_dtype) ||
        (given_dtype != GS_BOOL && gs_dtype_size(given_dtype) >= gs_dtype_size(dtype));
    if (!gs_is_signed(dtype) || !may_be_negative || !base->size || !exponent->size)
        return true;
    if (is_known)
        return value >= 0 ||
               GS_REFUSE(PyExc_ValueError, "Integers to negative integer powers are not allowed.");
    gs_node *least = gs_graph_reduce(&e->graph, GS_REDUCE_min, exponent,
                                     (gs_reduce_options){.axes = gs_all_axes(exponent->key.ndim)});
    return least && gs_expression_link(e, &e->exponents, least);
}

/* Returns a cheaper form of the power for a few exponents, or NULL if there is none. NumPy has the
 * same shortcuts for a scalar exponent, so results agree with it, and pow costs twenty times as
 * much. */
static gs_node *short_cut(gs_graph *graph, gs_node *base, double exponent) {
    const gs_dtype dtype = gs_node_dtype(base);
    if (exponent == -1 && gs_is_inexact(dtype))
        return gs_graph_binary(graph, GS_OP_divide, gs_graph_number(graph, dtype, 1), base);
    if (exponent == 1)
        return base;
    if (exponent == 2)
        return gs_graph_unary(graph, GS_OP_square, base);
    if (exponent == 0.5)
        return gs_graph_unary(graph, GS_OP_sqrt, base);
    return NULL;
}

static gs_node *power(gs_expression *e, gs_node *base, gs_node *exponent, gs_operand given) {
    gs_graph *graph = &e->graph;
    const gs_dtype dtype = gs_node_dtype(base);
    double value;
    const bool is_one = exponent->key.ndim == 0,
               is_known = is_one && is_number(graph, exponent, &value);
    gs_node *result = is_known ? short_cut(graph, base, value) : NULL;
    if (result || !check_exponent(e, base, exponent, given))
        return result;
    result = gs_graph_binary(graph, GS_OP_power, base, exponent);
    /* The result's bits must not depend on whether the exponent has been computed yet, so an
     * unknown scalar exponent selects among the shortcuts at run time. */
    static const double special[] = {2, 0.5, -1};
    for (int i = 0; is_one && !is_known && gs_is_inexact(dtype) && i < GS_COUNT_OF(special); i++)
        result = gs_graph_where(graph,
                                gs_graph_binary(graph, GS_OP_equal, exponent,
                                                gs_graph_number(graph, dtype, special[i])),
                                short_cut(graph, base, special[i]), result);
    return result;
}

/* Compares int64 with uint64, for which no common dtype is exact. A negative number compares with
 * any unsigned one as it does with zero. */
static gs_node *compare_mixed(gs_graph *graph, gs_op op, gs_node *const *x) {
    const int which = gs_node_dtype(x[1]) == GS_I64;
    gs_node *zero = gs_graph_number(graph, GS_I64, 0);
    return gs_graph_where(graph, gs_graph_binary(graph, GS_OP_less, x[which], zero),
                          gs_graph_binary(graph, op, which ? zero : x[0], which ? x[1] : zero),
                          gs_graph_binary(graph, op, gs_graph_cast(graph, x[0], GS_U64),
                                          gs_graph_cast(graph, x[1], GS_U64)));
}

/* Returns 1 or -1 for a Python integer above or below the range of the integer `dtype`, and 0 for
 * any other operand. */
static int side_of_range(gs_operand operand, gs_dtype dtype) {
    if (!operand.weak || !PyLong_CheckExact(operand.weak) || !gs_is_integer(dtype))
        return 0;
    int side;
    const long long value = PyLong_AsLongLongAndOverflow(operand.weak, &side);
    if (side > 0 && dtype == GS_U64) {
        (void)PyLong_AsUnsignedLongLong(operand.weak);
        side = PyErr_Occurred() != NULL;
        PyErr_Clear();
        return side;
    }
    const int bits = 8 * gs_dtype_size(dtype) - gs_is_signed(dtype);
    const long long highest = bits >= 63 ? LLONG_MAX : (1LL << bits) - 1;
    return side ? side : (value > highest) - (value < (gs_is_signed(dtype) ? -highest - 1 : 0));
}

static gs_node *compare(gs_expression *e, gs_op op, const gs_operand *operands, gs_loop loop) {
    gs_node *x[2];
    const int side[2] = {side_of_range(operands[0], loop.argument[0]),
                         side_of_range(operands[1], loop.argument[1])};
    for (int i = 0; i < 2; i++) {
        if (side[i]) /* An integer that is out of range compares as an infinity would. */
            x[i] = gs_graph_number(&e->graph, GS_F64, side[i] * (double)INFINITY);
        else
            x[i] = gs_operand_at(e, operands[i], side[!i] ? GS_F64 : loop.argument[i]);
        if (!x[i])
            return NULL;
    }
    if (gs_node_dtype(x[0]) != gs_node_dtype(x[1]))
        return compare_mixed(&e->graph, op, x);
    return gs_graph_binary(&e->graph, op, x[0], x[1]);
}

/* Returns `node`, after checking that it may be cast to the dtype of any `out`. */
static gs_node *for_out(gs_expression *e, const gs_arguments *arguments, gs_node *node) {
    PyObject *out = arguments->value[GS_P_out];
    gs_dtype dtype;
    if (node && out &&
        !(gs_out_dtype(out, &dtype) &&
          gs_check_same_kind(arguments->function, gs_node_dtype(node), dtype)))
        return NULL;
    return node;
}

static gs_node *apply(gs_expression *e, gs_op op, const gs_operand *operands, PyObject *dtype) {
    gs_loop loop;
    if (!gs_promote(op, operands, dtype, &loop))
        return NULL;
    if (is_relation(op))
        return compare(e, op, operands, loop);
    const gs_op_info info = gs_op_describe(op);
    const bool is_logical = info.promotion == GS_PROMOTE_TRUTH;
    gs_node *x[3] = {NULL, NULL, NULL};
    for (int i = 0; i < info.arity; i++)
        if (!(x[i] = gs_operand_at(e, operands[i], is_logical ? GS_BOOL : loop.argument[i > 0])))
            return NULL;
    if (op == GS_OP_power)
        return power(e, x[0], x[1], operands[1]);
    if (op == GS_OP_ldexp && !(x[1] = gs_graph_cast(&e->graph, x[1], GS_I64)))
        return NULL;
    gs_node *quotient = gs_graph_divide_by_constant(&e->graph, op, x[0], x[1]);
    return quotient ? quotient
                    : gs_graph_step(&e->graph, op, gs_node_dtype(x[0]), x[0], x[1], x[2]);
}

gs_node *gs_build_elementwise(gs_expression *e, const gs_arguments *arguments) {
    const gs_op op = arguments->which;
    gs_operand operands[3] = {{NULL, NULL}};
    for (int i = 0, arity = gs_op_describe(op).arity; i < arity; i++)
        if (!gs_expression_operand(e, arguments->value[GS_P_a + i], &operands[i]))
            return NULL;
    /* NumPy would compare two Python integers as objects, so the first one is given a dtype. */
    if (is_relation(op) && operands[0].weak && operands[1].weak) {
        operands[0] = (gs_operand){gs_expression_node(e, operands[0].weak), NULL};
        if (!operands[0].node)
            return NULL;
    }
    return for_out(e, arguments, apply(e, op, operands, arguments->value[GS_P_dtype]));
}

/* where(condition, x, y) */
static gs_node *build_where(gs_expression *e, const gs_arguments *arguments) {
    gs_operand condition, choices[2];
    gs_dtype dtype;
    if (!gs_expression_operand(e, arguments->value[GS_P_a], &condition) ||
        !gs_expression_operand(e, arguments->value[GS_P_b], &choices[0]) ||
        !gs_expression_operand(e, arguments->value[GS_P__c], &choices[1]) ||
        !gs_result_type(choices, 2, &dtype))
        return NULL;
    gs_node *mask = gs_operand_at(e, condition, GS_BOOL);
    gs_node *first = mask ? gs_operand_at(e, choices[0], dtype) : NULL;
    return first ? gs_graph_where(&e->graph, mask, first, gs_operand_at(e, choices[1], dtype))
                 : NULL;
}

/* clip(a, a_min=None, a_max=None, out=None, *, min=None, max=None, dtype=None) */
static gs_node *build_clip(gs_expression *e, const gs_arguments *arguments) {
    PyObject *const *value = arguments->value;
    if ((value[GS_P_a_min] || value[GS_P_a_max]) && (value[GS_P_min] || value[GS_P_max])) {
        GS_REFUSE(PyExc_ValueError, "clip() takes a_min and a_max, or min and max, not both");
        return NULL;
    }
    gs_operand operands[3] = {{gs_expression_node(e, value[GS_P_a]), NULL}};
    if (!operands[0].node)
        return NULL;
    gs_op ops[3];
    int count = 1;
    for (int upper = 0; upper < 2; upper++) {
        PyObject *bound =
            value[GS_P_a_min + upper] ? value[GS_P_a_min + upper] : value[GS_P_min + upper];
        if (bound && !gs_expression_operand(e, bound, &operands[count]))
            return NULL;
        ops[count] = upper ? GS_OP_minimum : GS_OP_maximum;
        /* A Python integer beyond the dtype's range, on the bound's own side, clips nothing. */
        count += bound && side_of_range(operands[count], gs_node_dtype(operands[0].node)) !=
                              (upper ? 1 : -1);
    }
    gs_dtype common, dtype;
    if (!gs_result_type(operands, count, &common))
        return NULL;
    dtype = common;
    if (value[GS_P_dtype] &&
        !(gs_parse_dtype(value[GS_P_dtype], &dtype) && gs_check_same_kind("clip", common, dtype)))
        return NULL;
    gs_node *node = gs_operand_at(e, operands[0], dtype);
    for (int i = 1; node && i < count; i++)
        node = gs_graph_binary(&e->graph, ops[i], node, gs_operand_at(e, operands[i], dtype));
    return for_out(e, arguments, node);
}

static const gs_signature where_signature = {3, 3, 3, {GS_P_a, GS_P_b, GS_P__c}, 0};
#define CLIP_KEYWORDS (GS_KEYWORD(min) | GS_KEYWORD(max) | GS_KEYWORD(dtype))
static const gs_signature clip_signature = {
    1, 0, 4, {GS_P_a, GS_P_a_min, GS_P_a_max, GS_P_out}, CLIP_KEYWORDS};
static const gs_signature copy_signature = {
    1, 1, 2, {GS_P_a, GS_P_out}, GS_KEYWORD(dtype) | GS_KEYWORD(_to_host) | GS_KEYWORD(_in_place)};

GS_DEFINE_FUNCTION(call_where, "where", 0, &where_signature, build_where)
GS_DEFINE_FUNCTION(call_clip, "clip", 0, &clip_signature, build_clip)
/* copy(a, /, out=None, *, dtype=None, _to_host=None, _in_place=None) */
GS_DEFINE_FUNCTION(call_copy, "copy", 0, &copy_signature, gs_build_copy)

PyMethodDef gs_elementwise_functions[] = {
    GS_FUNCTION_ROW(call_where, "where"),
    GS_FUNCTION_ROW(call_clip, "clip"),
    GS_FUNCTION_ROW(call_copy, "copy"),
    {NULL},
};
