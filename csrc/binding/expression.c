/* Turns Python operands into nodes of an expression's graph, and applies NumPy's rules for casts
 * and for out=. */
#include "binding/expression.h"

#include "binding/hooks.h"
#include "binding/value.h"

void gs_expression_init(gs_expression *e) {
    memset(e, 0, offsetof(gs_expression, graph));
    gs_graph_init(&e->graph);
}

void gs_expression_let_go(gs_expression *e) {
    for (; e->held; e->held = e->held->next)
        Py_DECREF((PyObject *)e->held->item);
}

void gs_expression_free(gs_expression *e) {
    gs_expression_let_go(e);
    gs_graph_free(&e->graph);
}

gs_node *gs_expression_check(gs_expression *e, gs_node *node) {
    if (!node && !PyErr_Occurred())
        gs_succeeded(e->graph.status);
    return node;
}

bool gs_expression_link(gs_expression *e, gs_link **list, void *item) {
    gs_link *link = gs_arena_allocate(&e->graph.arena, sizeof *link);
    if (!link)
        return gs_succeeded(GS_NO_HOST_MEMORY);
    *link = (gs_link){item, *list};
    *list = link;
    return true;
}

PyObject *gs_expression_hold(gs_expression *e, PyObject *object) {
    if (object && !gs_expression_link(e, &e->held, object))
        Py_CLEAR(object);
    return object;
}

PyObject *gs_expression_take(gs_expression *e, PyObject *converted) {
    e->has_foreign |= converted && gs_is_array(converted);
    return gs_expression_hold(e, converted);
}

PyObject *gs_expression_convert(gs_expression *e, PyObject *object) {
    if (gs_is_value(object))
        return object;
    if (PyArray_CheckExact(object))
        return gs_expression_hold(e, Py_NewRef(object));
    if (PyArray_IsAnyScalar(object))
        return gs_expression_hold(e, PyArray_FROM_O(object));
    return gs_expression_take(e, gs_call_hook(GS_HOOK_as_operand, "(O)", object));
}

gs_node *gs_expression_node(gs_expression *e, PyObject *object) {
    if (!(object = gs_expression_convert(e, object)))
        return NULL;
    if (gs_is_value(object)) {
        const gs_value *value = (gs_value *)object;
        e->has_arrays |= gs_is_array(object);
        return value->array ? gs_expression_check(e, gs_graph_leaf(&e->graph, value->array))
                            : value->node;
    }
    gs_array *array = gs_borrow_ndarray((PyArrayObject *)object);
    if (!array)
        return NULL;
    gs_node *node = gs_graph_leaf(&e->graph, array);
    gs_array_release(array);
    return gs_expression_check(e, node);
}

bool gs_expression_operand(gs_expression *e, PyObject *object, gs_operand *operand) {
    const bool is_weak = gs_is_python_number(object);
    *operand =
        is_weak ? (gs_operand){NULL, object} : (gs_operand){gs_expression_node(e, object), NULL};
    return is_weak || operand->node;
}

gs_node *gs_operand_at(gs_expression *e, gs_operand operand, gs_dtype dtype) {
    if (operand.node)
        return gs_graph_cast(&e->graph, operand.node, dtype);
    /* NumPy warns when a float overflows a narrower dtype. To avoid that, the value is packed in
     * double precision and then cast by the engine. */
    gs_dtype packed = dtype;
    if (gs_is_inexact(dtype))
        packed = PyComplex_CheckExact(operand.weak) ? GS_C128 : GS_F64;
    gs_scalar value = {{0}};
    if (PyArray_Pack(gs_descr(packed), &value, operand.weak) < 0)
        return NULL;
    return gs_graph_cast(&e->graph, gs_graph_constant(&e->graph, packed, value, 0, NULL), dtype);
}

bool gs_result_type(const gs_operand *operands, int count, gs_dtype *dtype) {
    bool alike = true;
    PyObject *kinds[3];
    for (int i = 0; i < 3; i++) {
        const gs_operand operand = operands[i < count ? i : 0];
        kinds[i] = operand.weak ? operand.weak : (PyObject *)gs_descr(gs_node_dtype(operand.node));
        alike &= operand.node && kinds[i] == kinds[0];
    }
    PyObject *descr =
        alike ? Py_NewRef(kinds[0])
              : gs_call_hook(GS_HOOK_result_type, "(OOO)", kinds[0], kinds[1], kinds[2]);
    const bool ok = descr && gs_parse_dtype(descr, dtype);
    Py_XDECREF(descr);
    return ok;
}

bool gs_check_same_kind(const char *function, gs_dtype from, gs_dtype to) {
    return from == to ||
           PyArray_CanCastTypeTo(gs_descr(from), gs_descr(to), NPY_SAME_KIND_CASTING) ||
           GS_REFUSE(PyExc_TypeError,
                     "cannot cast the result of %s() from %s to %s with casting rule 'same_kind'",
                     function, gs_dtype_name(from), gs_dtype_name(to));
}

bool gs_warn_of_cast(gs_dtype from, gs_dtype to) {
    if (!gs_is_complex(from) || gs_is_complex(to) || to == GS_BOOL)
        return true;
    PyObject *result = gs_call_hook(GS_HOOK_warn_of_discarding, "()");
    Py_XDECREF(result);
    return result;
}

PyObject *gs_convert_out(gs_expression *e, PyObject *out) {
    if (gs_is_value(out) || PyArray_CheckExact(out))
        return out;
    return gs_expression_take(e, gs_call_hook(GS_HOOK_as_out, "(O)", out));
}

gs_node *gs_fit_to_out(gs_expression *e, gs_node *node, PyObject *out) {
    gs_form form;
    if (!node || !gs_check_writeable(out) || !gs_value_form(out, &form))
        return NULL;
    bool fits = node->key.ndim <= form.ndim;
    for (int a = 1; fits && a <= node->key.ndim; a++)
        fits = node->shape[node->key.ndim - a] == 1 ||
               node->shape[node->key.ndim - a] == form.shape[form.ndim - a];
    if (fits)
        return gs_expression_check(e, gs_graph_cast(&e->graph, node, form.dtype));
    GS_REFUSE(PyExc_ValueError, "could not broadcast a result of shape %s into out, of shape %s",
              gs_shape_format(node->key.ndim, node->shape).text,
              gs_shape_format(form.ndim, form.shape).text);
    return NULL;
}

bool gs_out_dtype(PyObject *out, gs_dtype *dtype) {
    gs_form form;
    if (!gs_value_form(out, &form))
        return false;
    *dtype = form.dtype;
    return true;
}

gs_node *gs_build_copy(gs_expression *e, const gs_arguments *arguments) {
    PyObject *source = arguments->value[GS_P_a], *out = arguments->value[GS_P_out],
             *wanted = arguments->value[GS_P_dtype];
    gs_dtype dtype = GS_DTYPE_COUNT;
    if ((out && !gs_out_dtype(out, &dtype)) || (wanted && !gs_parse_dtype(wanted, &dtype)))
        return NULL;
    gs_operand operand;
    if (!gs_expression_operand(e, source, &operand) ||
        (operand.node && !gs_warn_of_cast(gs_node_dtype(operand.node), dtype)))
        return NULL;
    gs_node *node =
        dtype == GS_DTYPE_COUNT ? gs_expression_node(e, source) : gs_operand_at(e, operand, dtype);
    gs_form form;
    if (!node || !out || !gs_is_value(out) || !gs_value_form(out, &form))
        return node;
    return gs_graph_squeeze_to(&e->graph, node, form.ndim);
}
