#include "binding/invoke.h"

#include "binding/compute.h"
#include "binding/tracing.h"
#include "binding/value.h"

/* Lets the package refuse a call whose operands have units or labels that would change its numbers.
 * Returns a new reference to the metadata of the result; to None; or for masks, to NotImplemented.
 */
static PyObject *check_metadata(const gs_arguments *arguments) {
    PyObject *given[GS_P_out + 1];
    bool is_plain = true;
    for (gs_parameter p = 0; p <= GS_P_out; p++) {
        PyObject *value = p <= GS_P_max || p == GS_P_out ? arguments->value[p] : NULL;
        const bool has_metadata = value && !gs_is_plain(value);
        is_plain &= !has_metadata;
        given[p] = has_metadata && gs_is_value(value) ? ((gs_value *)value)->metadata
                   : value                            ? value
                                                      : Py_None;
    }
    if (is_plain)
        Py_RETURN_NONE;
    return gs_call_python("gridstride._keywords", "inspect", "(s(OOOOOOO)O)", arguments->function,
                          given[GS_P_a], given[GS_P_b], given[GS_P__c], given[GS_P_a_min],
                          given[GS_P_min], given[GS_P_a_max], given[GS_P_max], given[GS_P_out]);
}

/* The tracer of this thread; or for a helper thread, that of a placeholder among the operands. */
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

/* The package composes where=, initial= and masks from calls without them. */
static PyObject *call_with_keywords(const gs_arguments *arguments) {
    PyObject *keywords = PyDict_New();
    for (gs_parameter p = 0; keywords && p < GS_PARAMETER_COUNT; p++)
        if (arguments->value[p] &&
            PyDict_SetItemString(keywords, gs_parameter_name(p), arguments->value[p]) < 0)
            Py_CLEAR(keywords);
    return keywords ? gs_call_python("gridstride._keywords", "call", "(sN)", arguments->function,
                                     keywords)
                    : NULL;
}

static bool refresh_operands(const gs_arguments *arguments) {
    for (gs_parameter p = 0; p <= GS_P_max; p++)
        if (arguments->value[p] && !gs_refresh(arguments->value[p]))
            return false;
    return true;
}

/* Where a new result has no axes NumPy gives a scalar, except for the copy of an array. */
static void mark_if_scalar(gs_value *result, gs_builder builder, PyObject *source) {
    const int ndim = result->array ? result->array->ndim : result->view->ndim;
    const bool copies_array =
        builder == gs_build_copy && !gs_is_scalar(source) && !PyArray_IsAnyScalar(source);
    result->is_scalar = !ndim && !copies_array;
}

PyObject *gs_invoke(gs_builder builder, gs_arguments *arguments) {
    PyObject *out = arguments->value[GS_P_out];
    if (out && PyTuple_CheckExact(out) && PyTuple_GET_SIZE(out) == 1) /* as ufuncs allow */
        out = arguments->value[GS_P_out] =
            PyTuple_GET_ITEM(out, 0) == Py_None ? NULL : PyTuple_GET_ITEM(out, 0);
    if (arguments->value[GS_P_where] || arguments->value[GS_P_initial])
        return call_with_keywords(arguments);
    const bool is_explained = arguments->value[GS_P__explain];
    PyObject *first = arguments->value[GS_P_a];
    PyObject *metadata = refresh_operands(arguments) ? check_metadata(arguments) : NULL;
    if (metadata == Py_NotImplemented) {
        Py_DECREF(metadata);
        return call_with_keywords(arguments);
    }
    PyObject *result = metadata ? dispatch(builder, arguments) : NULL;
    if (result && out && !is_explained)
        Py_SETREF(result, Py_NewRef(out));
    else if (result && gs_is_value(result))
        mark_if_scalar((gs_value *)result, builder, first);
    if (result && gs_is_placeholder(result))
        gs_value_set_metadata((gs_value *)result, metadata);
    else
        Py_XDECREF(metadata);
    return result;
}
