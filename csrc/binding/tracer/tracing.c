/* Decides whether a call in a fused function can wait. If so it joins the trace, and otherwise it
 * is computed at once. */
#include "binding/tracer/tracing.h"

#include "binding/compute.h"
#include "binding/tracer/statement.h"
#include "binding/value.h"

enum { INPUTS = GS_P_max + 1 };

typedef struct {
    gs_tracer *tracer;
    gs_expression *own; /* holds the objects that are made for the call */
    gs_builder builder;
    gs_arguments *arguments;
    int inputs; /* the parameters up to the last input that is given */
    bool has_arrays, has_placeholders, is_from_arguments; /* these describe the inputs */
    bool has_borrowed; /* an input is a large ndarray, or memory shared with another library */
    bool has_store;    /* an input is a captured store, whose file the next statement may close */
} call;

static gs_variable_view *view_of(PyObject *object) {
    return object && gs_is_value(object) ? ((gs_value *)object)->view : NULL;
}

/* PyArray_Check is slow to say no, so the usual operands are ruled out first. */
static bool is_ndarray(PyObject *object) {
    return object && !gs_is_value(object) && !gs_is_python_number(object) && PyArray_Check(object);
}

static bool has_memory(PyObject *object) {
    return object && gs_is_value(object) ? ((gs_value *)object)->array != NULL : is_ndarray(object);
}

/* Replaces an operand with `new`, and takes over that reference. Fails if `new` is NULL. */
static bool replace(const call *c, PyObject **operand, PyObject *new) {
    *operand = gs_expression_hold(c->own, new);
    return *operand != NULL;
}

/* Checks an operand. A placeholder of another trace is replaced by its memory, which this trace
 * treats as captured. */
static bool take_in(call *c, PyObject **operand) {
    gs_form form;
    if (!gs_value_form(*operand, &form))
        return false;
    gs_variable_view *view = view_of(*operand);
    gs_array *array;
    if (view && gs_tracer_of(view) != c->tracer)
        return gs_placeholder_array(view, gs_variable_view_fix_memory, &array) &&
               replace(c, operand, gs_wrap_memory(array, view->variable->is_host));
    return true;
}

/* Converts one input and notes its properties. A conversion may call back into the trace, so all of
 * them are made before the tracer is entered. */
static bool convert_input(call *c, int i) {
    PyObject **input = &c->arguments->value[i];
    if (!*input || gs_is_python_number(*input) ||
        (!gs_is_value(*input) && PyArray_IsAnyScalar(*input)))
        return true;
    if (!(*input = gs_expression_convert(c->own, *input)) || !take_in(c, input))
        return false;
    const gs_variable_view *view = view_of(*input);
    c->has_store |= gs_is_store(*input);
    c->has_arrays |= gs_is_array(*input);
    c->has_placeholders |= view != NULL;
    c->is_from_arguments |= view && view->variable->is_from_arguments;
    const gs_array *array = gs_is_value(*input) ? ((gs_value *)*input)->array : NULL;
    c->has_borrowed |= array ? array->shard->buffer && array->shard->buffer->is_shared
                             : !view && !gs_is_small_ndarray(*input);
    return true;
}

static bool is_exact(const call *c) {
    PyObject *exact = c->arguments->value[GS_P_exact];
    return exact && exact != Py_False;
}

/* Another thread may lend a variable's memory out at any time until the tracer is entered. */
static bool is_exposed(PyObject *operand) {
    return view_of(operand) && view_of(operand)->variable->is_exposed;
}

/* Returns whether the call can join the trace, instead of running now. */
static bool can_wait(const call *c) {
    PyObject *out = c->arguments->value[GS_P_out];
    for (int i = 0; i < c->inputs; i++)
        if (is_exposed(c->arguments->value[i]))
            return false;
    for (gs_parameter p = GS_P_device; p <= GS_P__to_host; p++)
        if (c->arguments->value[p])
            return false;
    /* An exact sum's accumulators leave a pass no room for other work. */
    if (is_exact(c) || is_exposed(out) || c->has_store ||
        (c->has_borrowed && !c->is_from_arguments))
        return false;
    return out ? view_of(out) || ((gs_is_array(out) || gs_is_store(out)) && !c->own->has_foreign)
               : c->has_arrays || c->has_placeholders;
}

static bool reach(const call *c, PyObject *object, bool will_be_written) {
    gs_array *array = gs_memory_of(object);
    if (array && gs_is_array(object))
        gs_tracer_meet(c->tracer, array);
    const bool ok = array && gs_tracer_reach(c->tracer, array, will_be_written);
    gs_array_release(array);
    return ok;
}

/* ---- Calls that cannot wait ---- */

/* Materializes a placeholder, and replaces the operand with a Value on its memory. */
static bool give_memory(const call *c, PyObject **operand, bool is_out) {
    gs_variable_view *view = view_of(*operand);
    gs_array *array;
    if (!gs_succeeded(is_out ? gs_variable_view_open_for_writing(view, &array)
                             : gs_variable_view_memory(view, GS_FOR_VALUE, &array)))
        return false;
    return replace(c, operand, gs_wrap_memory(array, view->variable->is_host));
}

static PyObject *compute_now(const call *c) {
    gs_tracer *t = c->tracer;
    PyObject **value = c->arguments->value, **out = &value[GS_P_out];
    if (*out && !(gs_check_writeable(*out) && (!has_memory(*out) || reach(c, *out, true))))
        return NULL;
    for (int i = 0; i < c->inputs; i++)
        if (view_of(value[i]))
            gs_variable_view_note_reading(view_of(value[i]));
    if (c->has_placeholders && !gs_succeeded(gs_trace_upload(&t->trace)))
        return NULL;
    for (int i = 0; i < c->inputs; i++)
        if (view_of(value[i]) && !give_memory(c, &value[i], false))
            return NULL;
    if (view_of(*out) && !give_memory(c, out, true))
        return NULL;
    if (!c->has_arrays && !value[GS_P_device] && !(*out && gs_is_array(*out))) {
        value[GS_P_device] = t->gives_arrays ? NULL : t->launch.value[GS_P_device];
        c->own->device = t->gives_arrays ? t->trace.device : NULL;
    }
    c->own->held_bytes = t->trace.held_bytes;
    c->own->runs_when_explained = !value[GS_P__explain];
    if (!value[GS_P__explain])
        value[GS_P__explain] = t->launch.value[GS_P__explain];
    PyObject *result = gs_compute_call(c->own, c->builder, c->arguments);
    /* The result becomes a placeholder, so that the trace sees when it is dropped. */
    if (result && gs_is_value(result))
        Py_SETREF(result, gs_tracer_adopt(t, gs_memory_of(result)));
    return result;
}

/* ---- Calls that wait ---- */

/* Runs the builder on the trace's graph, with each placeholder standing for its current node. */
static gs_node *build(const call *c) {
    gs_tracer *t = c->tracer;
    PyObject **value = c->arguments->value, *out = value[GS_P_out];
    gs_variable_view *views[INPUTS];
    gs_node *nodes[INPUTS];
    for (int i = 0; i < c->inputs; i++) {
        if (is_ndarray(value[i]) && PyArray_SIZE((PyArrayObject *)value[i]) > 1 &&
            !replace(c, &value[i], gs_tracer_capture(t, value[i])))
            return NULL;
        views[i] = view_of(value[i]);
    }
    if (!gs_succeeded(gs_trace_read(&t->trace, views, c->inputs, nodes)))
        return NULL;
    for (int i = 0; i < c->inputs; i++)
        if (views[i])
            ((gs_value *)value[i])->node = nodes[i];
    gs_expression *e = gs_tracer_expression(t);
    gs_node *node = gs_expression_check(e, c->builder(e, c->arguments));
    gs_expression_let_go(e);
    return out ? gs_fit_to_out(e, node, out) : node;
}

/* Assigns the node to `out`. A captured Array or a store is written as an aliased variable is. */
static bool write_to(const call *c, PyObject *out, gs_node *node) {
    gs_variable_view *view = view_of(out);
    gs_variable *v = view ? gs_variable_view_retain(view)->variable
                          : gs_variable_of_array(&c->tracer->trace, ((gs_value *)out)->array);
    if (!v)
        return gs_succeeded(GS_NO_HOST_MEMORY);
    v->is_aliased |= !view;
    v->is_from_arguments |= c->is_from_arguments;
    view = view ? view : &v->whole;
    const gs_status status = gs_variable_view_write(view, node);
    gs_variable_view_release(view);
    return gs_succeeded(status);
}

static PyObject *add_to_trace(const call *c) {
    gs_tracer *t = c->tracer;
    PyObject *out = c->arguments->value[GS_P_out];
    t->has_foreign |= c->own->has_foreign;
    t->gives_arrays |= c->has_arrays && c->is_from_arguments;
    const int64_t leaves = t->trace.graph->leaves;
    gs_node *node = !has_memory(out) || reach(c, out, false) ? build(c) : NULL;
    t->trace.borrowings += c->has_borrowed && t->trace.graph->leaves > leaves;
    if (!node)
        return NULL;
    if (out)
        return write_to(c, out, node) ? Py_NewRef(Py_None) : NULL;
    gs_variable *v = gs_variable_of_node(&t->trace, node, !c->has_arrays);
    gs_value *result = (gs_value *)gs_wrap_variable_view(v ? &v->whole : NULL);
    if (result)
        v->is_from_arguments = c->is_from_arguments;
    return (PyObject *)result;
}

static PyObject *run_call(const call *c) {
    for (int i = 0; i < c->inputs; i++)
        if (has_memory(c->arguments->value[i]) && !reach(c, c->arguments->value[i], false))
            return NULL;
    return can_wait(c) ? add_to_trace(c) : compute_now(c);
}

PyObject *gs_trace_call(gs_tracer *tracer, gs_expression *e, gs_builder builder,
                        gs_arguments *arguments) {
    call c = {tracer, e, builder, .arguments = arguments, .inputs = INPUTS};
    while (c.inputs && !arguments->value[c.inputs - 1])
        c.inputs--;
    PyObject **out = &arguments->value[GS_P_out];
    for (int i = 0; i < c.inputs; i++)
        if (!convert_input(&c, i))
            return NULL;
    if ((*out && !take_in(&c, out)) || !gs_tracer_enter(tracer))
        return NULL;
    /* Make room first, because the temporaries of the previous call are gone by now. */
    PyObject *result = gs_tracer_make_room(tracer) ? run_call(&c) : NULL;
    gs_tracer_leave(tracer);
    return result;
}
