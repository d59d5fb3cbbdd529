/* Inspects a call's operands, and sends the call to a tracer or to compute.c. */
#include "binding/invoke.h"

#include "binding/compute.h"
#include "binding/hooks.h"
#include "binding/profile.h"
#include "binding/replay/replay.h"
#include "binding/tracer/statement.h"
#include "binding/tracer/tracing.h"
#include "binding/value.h"

static bool is_operand(gs_parameter p) { return p <= GS_P_max || p == GS_P_out; }

/* Returns whether the operands hold only numbers, with no mirror to refresh. */
static bool are_plain(const gs_arguments *arguments) {
    for (gs_parameter p = 0; p <= GS_P_out; p++) {
        PyObject *x = arguments->value[p];
        if (!x || !is_operand(p) || PyArray_CheckExact(x))
            continue;
        if (gs_is_value(x) ? ((gs_value *)x)->mirror != NULL : !gs_is_plain(x))
            return false;
    }
    return true;
}

/* Refreshes the mirrors, and lets the package refuse a call whose operands have units or labels
 * that would change its numbers. Returns None, or NotImplemented if an operand is masked. */
static PyObject *inspect_operands(const gs_arguments *arguments) {
    PyObject *given[GS_P_out + 1];
    bool needs_package = false;
    for (gs_parameter p = 0; p <= GS_P_out; p++) {
        PyObject *x = is_operand(p) ? arguments->value[p] : NULL;
        if (x && p != GS_P_out && !gs_refresh(x))
            return NULL;
        needs_package |= x && !gs_is_plain(x);
        given[p] = x ? x : Py_None;
    }
    if (!needs_package)
        Py_RETURN_NONE;
    return gs_call_hook(GS_HOOK_inspect_operands, "(s(OOOOOOO)O)", arguments->function,
                        given[GS_P_a], given[GS_P_b], given[GS_P__c], given[GS_P_a_min],
                        given[GS_P_a_max], given[GS_P_min], given[GS_P_max], given[GS_P_out]);
}

/* Finds this thread's tracer. A helper thread has none, and uses that of a placeholder among the
 * operands. Outside a fused call, `*tracer` is NULL. */
static bool find_tracer(const gs_arguments *arguments, gs_tracer **tracer) {
    *tracer = gs_current_tracer();
    for (gs_parameter p = 0; !*tracer && p <= GS_P_out; p++) {
        PyObject *value = arguments->value[p];
        gs_form form;
        if (!value || !gs_is_placeholder(value))
            continue;
        if (!gs_value_form(value, &form))
            return false;
        *tracer = gs_tracer_of(((gs_value *)value)->view);
    }
    return true;
}

static PyObject *dispatch(gs_builder builder, gs_arguments *arguments) {
    gs_tracer *tracer;
    if (!find_tracer(arguments, &tracer))
        return NULL;
    PyObject **out = &arguments->value[GS_P_out], *result = NULL;
    PyObject *capsule = tracer ? Py_NewRef(tracer->capsule) : NULL;
    gs_expression e;
    gs_expression_init(&e);
    if (!*out || (*out = gs_convert_out(&e, *out)))
        result = tracer ? gs_trace_call(tracer, &e, builder, arguments)
                        : gs_compute_call(&e, builder, arguments);
    gs_expression_free(&e);
    Py_XDECREF(capsule);
    return result;
}

/* Marks a new result with no axes as a scalar, as NumPy would. The copy of an array stays an
 * array. */
static void mark_if_scalar(gs_value *result, gs_builder builder, PyObject *source) {
    const int ndim = result->array ? result->array->ndim : result->view->ndim;
    const bool copies_array =
        builder == gs_build_copy && !gs_is_scalar(source) && !PyArray_IsAnyScalar(source);
    result->is_scalar = !ndim && !copies_array;
}

static PyObject *invoke(gs_builder builder, gs_arguments *arguments) {
    PyObject *out = arguments->value[GS_P_out];
    /* Like a ufunc, accept `out` in a tuple of one. */
    if (out && PyTuple_CheckExact(out) && PyTuple_GET_SIZE(out) == 1) {
        PyObject *item = PyTuple_GET_ITEM(out, 0);
        out = item == Py_None ? NULL : item;
        arguments->value[GS_P_out] = out;
    }
    if (arguments->value[GS_P_where] || arguments->value[GS_P_initial])
        Py_RETURN_NOTIMPLEMENTED;
    const bool is_explained = arguments->value[GS_P__explain];
    PyObject *first = arguments->value[GS_P_a];
    if (!are_plain(arguments)) {
        PyObject *verdict = inspect_operands(arguments);
        if (verdict != Py_None)
            return verdict;
        Py_DECREF(verdict);
    }
    PyObject *result = dispatch(builder, arguments);
    if (result && out && !is_explained)
        Py_SETREF(result, Py_NewRef(out));
    else if (result && gs_is_value(result))
        mark_if_scalar((gs_value *)result, builder, first);
    return result;
}

typedef struct {
    gs_builder builder;
    gs_arguments *arguments;
} invocation;

static PyObject *invoke_anew(void *context) {
    const invocation *i = context;
    return invoke(i->builder, i->arguments);
}

PyObject *gs_invoke(gs_builder builder, gs_arguments *arguments) {
    gs_tracer *t = gs_tracer_of_statement();
    if (!t) {
        const uint64_t function = (uintptr_t)builder << 16 | arguments->which;
        return gs_call_or_replay(
            &(gs_call_arguments){function, arguments->value, GS_PARAMETER_COUNT, NULL}, invoke_anew,
            &(invocation){builder, arguments});
    }
    const gs_meter start = gs_meter_start();
    gs_statement_begin();
    return gs_meter_report(start, 1, NULL, NULL, gs_statement_end(t, invoke(builder, arguments)));
}
