/* Builds the reductions, with NumPy's rules for their axes, dtypes and `out`. */
#include "binding/hooks.h"
#include "binding/invoke.h"
#include "binding/promotion.h"
#include "binding/value.h"
#include "graph/reduce.h"

static bool parse_axis(PyObject *object, int ndim, int *axis) {
    *axis = PyArray_PyIntAsInt(object);
    if (PyErr_Occurred())
        return false;
    if (*axis >= -ndim && *axis < ndim) {
        *axis += *axis < 0 ? ndim : 0;
        return true;
    }
    PyObject *error = gs_call_hook(GS_HOOK_axis_error, "(ii)", *axis, ndim);
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

static bool parse_axes(PyObject *object, int ndim, bool takes_tuple, uint64_t *axes) {
    int axis;
    *axes = gs_all_axes(ndim);
    if (!object)
        return true;
    if (!takes_tuple || !PyTuple_Check(object)) {
        /* NumPy lets a scalar have axis 0. */
        if (!parse_axis(object, (int)gs_max(ndim, 1), &axis))
            return false;
        *axes &= (uint64_t)1 << axis;
        return true;
    }
    *axes = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); i++) {
        if (!parse_axis(PyTuple_GET_ITEM(object, i), ndim, &axis))
            return false;
        if (gs_has_bit(*axes, axis))
            return GS_REFUSE(PyExc_ValueError, "duplicate value in 'axis': %R", object);
        *axes |= (uint64_t)1 << axis;
    }
    return true;
}

static bool parse_flag(PyObject *object, bool *flag) {
    const int truth = object ? PyObject_IsTrue(object) : 0;
    *flag = truth > 0;
    return truth >= 0;
}

static bool parse_options(const gs_arguments *arguments, gs_reduce_options *options) {
    PyObject *const *value = arguments->value;
    options->ddof = value[GS_P_ddof] ? PyFloat_AsDouble(value[GS_P_ddof]) : 0;
    if (value[GS_P_correction] && options->ddof != 0 && !PyErr_Occurred())
        return GS_REFUSE(PyExc_ValueError, "ddof and correction can't be provided simultaneously.");
    if (value[GS_P_correction] && !PyErr_Occurred())
        options->ddof = PyFloat_AsDouble(value[GS_P_correction]);
    return !PyErr_Occurred() && parse_flag(value[GS_P_keepdims], &options->keepdims) &&
           parse_flag(value[GS_P_exact], &options->exact) &&
           (!value[GS_P_dtype] || gs_parse_dtype(value[GS_P_dtype], &options->dtype));
}

/* Returns `node`, after checking that any `out` has exactly its shape. Unlike an elementwise
 * result, a reduction is not broadcast to `out`. */
static gs_node *for_out(const gs_arguments *arguments, gs_node *node) {
    PyObject *out = arguments->value[GS_P_out];
    if (!node || !out)
        return node;
    gs_form form;
    if (!gs_value_form(out, &form))
        return NULL;
    if (form.ndim == node->key.ndim && PyArray_CompareLists(form.shape, node->shape, form.ndim))
        return node;
    GS_REFUSE(PyExc_ValueError, "out has shape %s, but the result of %s() has shape %s",
              gs_shape_format(form.ndim, form.shape).text, arguments->function,
              gs_shape_format(node->key.ndim, node->shape).text);
    return NULL;
}

/* Adjusts the dtype for `out`, unless dtype= was given. A wider `out` widens the result, and an
 * exact sum is rounded only once, to the dtype of `out`. */
static bool heed_out(gs_expression *e, const gs_arguments *arguments, gs_reduce_options *options,
                     bool widens) {
    gs_dtype out;
    if (!gs_out_dtype(arguments->value[GS_P_out], &out))
        return false;
    if (arguments->value[GS_P_dtype] || !gs_is_inexact(out) || !widens)
        return true;
    if (options->exact) {
        options->dtype = out;
        return true;
    }
    PyArray_Descr *common = PyArray_PromoteTypes(gs_descr(out), gs_descr(options->dtype));
    const bool ok = common && gs_dtype_from_descr(common, &options->dtype);
    Py_XDECREF(common);
    return ok;
}

/* Refuses an integer dtype where NumPy does, because the result is bound to be a fraction. That is
 * for a standard deviation, unless it is a new scalar, and for a mean or variance that skips
 * NaN. */
static bool check_holds_fractions(const gs_arguments *arguments, const gs_node *x,
                                  const gs_node *result, gs_dtype out) {
    const gs_reduction r = arguments->which;
    const bool skips_nan = r == GS_REDUCE_nanmean || r == GS_REDUCE_nanvar || r == GS_REDUCE_nanstd;
    const bool is_root = r == GS_REDUCE_std || r == GS_REDUCE_nanstd;
    const bool needs_float = (skips_nan && gs_is_inexact(gs_node_dtype(x))) ||
                             (is_root && (result->key.ndim || arguments->value[GS_P_out]));
    const gs_dtype dtype = gs_is_inexact(out) ? gs_node_dtype(result) : out;
    return !needs_float || gs_is_inexact(dtype) ||
           GS_REFUSE(PyExc_TypeError, "the dtype and out of %s() must be inexact, not %s",
                     arguments->function, gs_dtype_name(dtype));
}

/* sum(a, axis=None, dtype=None, out=None, ...)
 * Builds this and the other reductions. Their signatures are at the end of the file. */
static gs_node *build_reduction(gs_expression *e, const gs_arguments *arguments) {
    const gs_reduction reduction = arguments->which;
    const bool is_position = reduction == GS_REDUCE_argmin || reduction == GS_REDUCE_argmax;
    gs_node *x = gs_expression_node(e, arguments->value[GS_P_a]);
    if (!x)
        return NULL;
    gs_reduce_options options = {.dtype = gs_reduction_dtype(reduction, gs_node_dtype(x))};
    PyObject *out = arguments->value[GS_P_out];
    if (!parse_axes(arguments->value[GS_P_axis], x->key.ndim, !is_position, &options.axes) ||
        !parse_options(arguments, &options) || (out && !heed_out(e, arguments, &options, true)))
        return NULL;
    gs_dtype dtype = options.dtype;
    const bool is_spread = gs_reduction_dtype(reduction, GS_C64) == GS_F32;
    if ((out && !gs_out_dtype(out, &dtype)) || !gs_warn_of_cast(options.dtype, dtype))
        return NULL;
    if (is_position && !gs_check_same_kind(arguments->function, dtype, GS_I64))
        return NULL;
    if (!is_position && !is_spread && !gs_warn_of_cast(gs_node_dtype(x), options.dtype))
        return NULL;
    gs_node *result = gs_graph_reduce(&e->graph, reduction, x, options);
    if (!result || !check_holds_fractions(arguments, x, result, dtype))
        return NULL;
    return for_out(arguments, result);
}

/* Moves one axis, keeping the others in order. */
static gs_node *move_axis(gs_graph *graph, gs_node *node, int from, int to) {
    if (!node)
        return NULL;
    gs_index index;
    gs_index_identity(&index, node->key.ndim, node->shape);
    const struct gs_index_axis moved = index.axis[from];
    for (int a = from; a != to; a += from < to ? 1 : -1)
        index.axis[a] = index.axis[a + (from < to ? 1 : -1)];
    index.axis[to] = moved;
    return gs_graph_index(graph, node, &index);
}

/* Sets `x` to the nodes of both operands, with the summed axis moved last. */
static bool take_vectors(gs_expression *e, const gs_arguments *arguments, gs_node **x) {
    PyObject *axis_object = arguments->value[GS_P_axis];
    for (int i = 0; i < 2; i++) {
        if (!(x[i] = gs_expression_node(e, arguments->value[GS_P_a + i])))
            return false;
        const int ndim = x[i]->key.ndim;
        if (ndim == 0)
            return GS_REFUSE(PyExc_ValueError,
                             "%s() needs an axis to sum over, which shape () lacks",
                             arguments->function);
        int axis = ndim - 1;
        if ((axis_object && !parse_axis(axis_object, ndim, &axis)) ||
            !(x[i] = move_axis(&e->graph, x[i], axis, ndim - 1)))
            return false;
    }
    const int64_t length[2] = {x[0]->shape[x[0]->key.ndim - 1], x[1]->shape[x[1]->key.ndim - 1]};
    return length[0] == length[1] ||
           GS_REFUSE(PyExc_ValueError, "%s() needs vectors of one length, not %lld and %lld",
                     arguments->function, (long long)length[0], (long long)length[1]);
}

/* vecdot(a, b, /, out=None, *, axis=-1, dtype=None, keepdims=False, exact=False)
 * Builds vecdot, or dot, which is the same but does not conjugate `a`. */
gs_node *gs_build_dot(gs_expression *e, const gs_arguments *arguments) {
    const bool is_dot = arguments->which;
    gs_node *x[2];
    gs_loop loop;
    if (!take_vectors(e, arguments, x) ||
        !gs_promote(GS_OP_multiply, (gs_operand[]){{x[0], NULL}, {x[1], NULL}},
                    arguments->value[GS_P_dtype], &loop))
        return NULL;
    const int ndim = (int)gs_max(x[0]->key.ndim, x[1]->key.ndim);
    gs_reduce_options options = {.axes = (uint64_t)1 << (ndim - 1), .dtype = loop.result};
    PyObject *out = arguments->value[GS_P_out], *axis_object = arguments->value[GS_P_axis];
    gs_dtype dtype;
    int axis = ndim - 1;
    if (!parse_options(arguments, &options) ||
        (axis_object && !parse_axis(axis_object, ndim, &axis)) ||
        (out && !(gs_out_dtype(out, &dtype) &&
                  gs_check_same_kind(arguments->function, options.dtype, dtype) &&
                  heed_out(e, arguments, &options, options.exact))))
        return NULL;
    /* An exact result is rounded to its dtype, but its operands must not be. */
    for (int i = 0; i < 2 && !(options.exact && gs_is_inexact(options.dtype)); i++)
        if (!(x[i] = gs_graph_cast(&e->graph, x[i], loop.result)))
            return NULL;
    if (!is_dot && gs_is_complex(gs_node_dtype(x[0])))
        x[0] = gs_graph_unary(&e->graph, GS_OP_conj, x[0]);
    gs_node *node = gs_graph_dot(&e->graph, x[0], x[1], options);
    return for_out(arguments, options.keepdims ? move_axis(&e->graph, node, ndim - 1, axis) : node);
}

/* clang-format off */
#define TYPED_ORDER GS_P_a, GS_P_axis, GS_P_dtype, GS_P_out
#define PLAIN_ORDER GS_P_a, GS_P_axis, GS_P_out, GS_P_keepdims
static const gs_signature
    EXACT = {1, 0, 7, {TYPED_ORDER, GS_P_keepdims, GS_P_initial, GS_P_where}, GS_KEYWORD(exact)},
    TYPED = {1, 0, 7, {TYPED_ORDER, GS_P_keepdims, GS_P_initial, GS_P_where}, 0},
    PLAIN = {1, 0, 6, {PLAIN_ORDER, GS_P_initial, GS_P_where}, 0},
    MEAN = {1, 0, 5, {TYPED_ORDER, GS_P_keepdims}, GS_KEYWORD(where)},
    TRUTH = {1, 0, 4, {PLAIN_ORDER}, GS_KEYWORD(where)},
    SPREAD = {1, 0, 6, {TYPED_ORDER, GS_P_ddof, GS_P_keepdims}, GS_KEYWORD(where) | GS_KEYWORD(correction)},
    POSITION = {1, 0, 3, {GS_P_a, GS_P_axis, GS_P_out}, GS_KEYWORD(keepdims)},
    VECDOT = {2, 2, 3, {GS_P_a, GS_P_b, GS_P_out},
              GS_KEYWORD(axis) | GS_KEYWORD(dtype) | GS_KEYWORD(keepdims) | GS_KEYWORD(exact)};

/* Each entry is X(name, signature). */
#define REDUCTIONS(X) \
    X(sum, EXACT) X(nansum, EXACT) X(prod, TYPED) \
    X(min, PLAIN) X(max, PLAIN) X(nanmin, PLAIN) X(nanmax, PLAIN) \
    X(mean, MEAN) X(nanmean, MEAN) \
    X(var, SPREAD) X(std, SPREAD) X(nanvar, SPREAD) X(nanstd, SPREAD) \
    X(argmin, POSITION) X(argmax, POSITION) X(any, TRUTH) X(all, TRUTH)
/* clang-format on */

#define DEFINE_REDUCTION(name, signature) \
    GS_DEFINE_FUNCTION(call_##name, #name, GS_REDUCE_##name, &(signature), build_reduction)
REDUCTIONS(DEFINE_REDUCTION)
GS_DEFINE_FUNCTION(call_any_bits, "reduce", GS_REDUCE__any_bits, &TRUTH, build_reduction)
GS_DEFINE_FUNCTION(call_odd_bits, "reduce", GS_REDUCE__odd_bits, &TRUTH, build_reduction)
GS_DEFINE_FUNCTION(call_dot, "dot", true, &VECDOT, gs_build_dot)
GS_DEFINE_FUNCTION(call_vecdot, "vecdot", false, &VECDOT, gs_build_dot)

#define REDUCTION_ROW(name, signature) GS_FUNCTION_ROW(call_##name, #name),
PyMethodDef gs_reduction_functions[] = {
    REDUCTIONS(REDUCTION_ROW)                   /* NumPy has the next three under other names. */
    GS_FUNCTION_ROW(call_any_bits, "any_bits"), /* bitwise_or.reduce */
    GS_FUNCTION_ROW(call_odd_bits, "odd_bits"), /* bitwise_xor.reduce */
    GS_FUNCTION_ROW(call_dot, "dot"),           /* vecdot without the conjugate */
    GS_FUNCTION_ROW(call_vecdot, "vecdot"),
    {NULL},
};
