#include "binding/invoke.h"

#include "binding/value.h"

PyObject *gs_convert_out(gs_expression *e, PyObject *out) {
    if (gs_is_value(out) || PyArray_CheckExact(out))
        return out;
    return gs_expression_take(e, gs_call_python("gridstride._operands", "as_out", "(O)", out));
}

static bool check_traceable(const gs_arguments *arguments) {
    const char *function = arguments->function;
    for (gs_parameter p = GS_P_device; p <= GS_P__to_host; p++)
        if (arguments->value[p])
            return GS_REFUSE(PyExc_TypeError,
                             "%s(%s=) cannot be traced: pass it to the fused function", function,
                             gs_parameter_name(p));
    if (arguments->value[GS_P_exact] && PyObject_IsTrue(arguments->value[GS_P_exact]))
        return GS_REFUSE(PyExc_TypeError,
                         "%s(exact=True) cannot be traced, as its accumulators leave a "
                         "pass no room for other work: call it outside the fused function",
                         function);
    PyObject *out = arguments->value[GS_P_out];
    if (out && (!gs_is_placeholder(out) || ((gs_value *)out)->is_argument))
        return GS_REFUSE(
            PyExc_TypeError,
            "%s() would write to an argument or a captured array, which a "
            "fused function only reads: return the value, and pass out= to the fused function",
            function);
    if (out && ((gs_value *)out)->has_views)
        return GS_REFUSE(PyExc_TypeError,
                         "%s() would write to a value that shares memory with a slice, "
                         "which cannot be traced: write x = x + y instead of x += y",
                         function);
    return true;
}

/* Writing to a temporary makes its placeholder stand for the new value. */
static PyObject *rebind(gs_expression *e, gs_value *out, gs_node *node) {
    const gs_node *old = gs_expression_node(e, (PyObject *)out);
    if (!old)
        return NULL;
    gs_graph *graph = &e->graph;
    const gs_scalar truth = {{1}};
    node = gs_graph_cast(graph, node, gs_node_dtype(old));
    if (node && (node->size != old->size || node->key.ndim != old->key.ndim))
        node = gs_graph_where(
            graph, gs_graph_constant(graph, GS_BOOL, truth, old->key.ndim, old->shape), node, node);
    if (!gs_expression_check(e, node))
        return NULL;
    if (node->key.ndim != old->key.ndim ||
        (old->key.ndim && memcmp(node->shape, old->shape, old->key.ndim * sizeof(int64_t)) != 0))
        return PyErr_Format(PyExc_ValueError, "a result of shape %s does not fit out, of shape %s",
                            gs_shape_format(node->key.ndim, node->shape).text,
                            gs_shape_format(old->key.ndim, old->shape).text);
    out->node = node;
    return Py_NewRef(out);
}

static PyObject *trace_call(PyObject *trace, gs_builder builder, const gs_arguments *arguments) {
    gs_expression *e = gs_trace_expression(trace);
    if (!e || !check_traceable(arguments))
        return NULL;
    gs_node *node = gs_expression_check(e, builder(e, arguments));
    PyObject *out = arguments->value[GS_P_out];
    return node && out ? rebind(e, (gs_value *)out, node) : gs_wrap_node(trace, node);
}

static PyObject *evaluate_call(gs_expression *e, gs_builder builder, gs_arguments *arguments) {
    PyObject *given = arguments->value[GS_P_out], *result = NULL;
    if (given && !(arguments->value[GS_P_out] = gs_convert_out(e, given)))
        return NULL;
    gs_node *node = gs_expression_check(e, builder(e, arguments));
    if (!node || !gs_compute(e, arguments, 1, &node, &arguments->value[GS_P_out], &result))
        return NULL;
    if (given && !arguments->value[GS_P__explain])
        Py_SETREF(result, Py_NewRef(given));
    return result;
}

/* Lets the package refuse a call whose operands have units or labels that would change its numbers.
 * Returns a new reference to the meaning of the result, or to None. */
static PyObject *check_meaning(const gs_arguments *arguments) {
    PyObject *given[GS_P_out + 1];
    bool is_plain = true;
    for (gs_parameter p = 0; p <= GS_P_out; p++) {
        PyObject *value = p <= GS_P_max || p == GS_P_out ? arguments->value[p] : NULL;
        const bool means_more = value && !gs_is_plain(value);
        is_plain &= !means_more;
        given[p] = means_more && gs_is_value(value) ? ((gs_value *)value)->meaning
                   : value                          ? value
                                                    : Py_None;
    }
    if (is_plain)
        Py_RETURN_NONE;
    return gs_call_python("gridstride._meaning", "check", "(s(OOOOOOO)O)", arguments->function,
                          given[GS_P_a], given[GS_P_b], given[GS_P__c], given[GS_P_a_min],
                          given[GS_P_min], given[GS_P_a_max], given[GS_P_max], given[GS_P_out]);
}

static PyObject *dispatch(gs_builder builder, gs_arguments *arguments) {
    for (gs_parameter p = 0; p <= GS_P_out; p++) {
        PyObject *value = arguments->value[p];
        if (value && gs_is_placeholder(value))
            return trace_call(((gs_value *)value)->trace, builder, arguments);
    }
    gs_expression e;
    gs_expression_init(&e);
    PyObject *result = evaluate_call(&e, builder, arguments);
    gs_expression_free(&e);
    return result;
}

PyObject *gs_invoke(gs_builder builder, gs_arguments *arguments) {
    PyObject **out = &arguments->value[GS_P_out];
    if (*out && PyTuple_CheckExact(*out) && PyTuple_GET_SIZE(*out) == 1) /* as ufuncs allow */
        *out = PyTuple_GET_ITEM(*out, 0) == Py_None ? NULL : PyTuple_GET_ITEM(*out, 0);
    PyObject *meaning = check_meaning(arguments);
    PyObject *result = meaning ? dispatch(builder, arguments) : NULL;
    if (result && gs_is_placeholder(result))
        gs_value_mean((gs_value *)result, meaning);
    else
        Py_XDECREF(meaning);
    return result;
}
