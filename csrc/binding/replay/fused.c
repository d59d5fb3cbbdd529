/* Replays calls inside a user's fused function.
 *
 * Functions such as `roll` and `concatenate` store their result, so tracing them fuses little. With
 * small arrays on a GPU, their Python code then takes far longer than their kernels. Such a call is
 * made on the memory of its operands instead, as it would be on Arrays, and so can be replayed. */
#include "binding/profile.h"
#include "binding/replay/replay.h"
#include "binding/tracer/statement.h"
#include "binding/value.h"

enum {
    SMALL_BYTES = 64 << 20, /* A pass over so few takes a GPU less time than that code does. */
    MAX_ARGUMENTS = 8,
};

/* What the operands have in common. The result's variable takes after them. */
typedef struct {
    int count;
    bool are_host, is_any_from_arguments;
} operands;

static bool is_on_one_gpu(const gs_array *array) {
    return array && !array->is_host && array->shards == 1 && gs_is_gpu(array->shard->device);
}

static bool is_small_operand(const gs_tracer *t, PyObject *x) {
    const gs_variable_view *view = gs_is_value(x) ? ((gs_value *)x)->view : NULL;
    if (!view || gs_tracer_of(view) != t || !view->ndim || ((gs_value *)x)->mirror)
        return false;
    const gs_variable *v = view->variable;
    return v->whole.size * gs_dtype_size(v->whole.dtype) <= SMALL_BYTES &&
           is_on_one_gpu(v->memory ? v->memory : v->pending->anchor);
}

/* Returns an Array on a placeholder's memory, or NULL with no exception if it cannot be one. */
static PyObject *as_array(PyObject *placeholder, operands *o) {
    gs_variable_view *view = ((gs_value *)placeholder)->view;
    gs_array *array;
    if (!gs_succeeded(gs_variable_view_memory(view, GS_FOR_MEMORY, &array)))
        return NULL;
    o->count++;
    o->are_host &= view->variable->is_host;
    o->is_any_from_arguments |= view->variable->is_from_arguments;
    if (is_on_one_gpu(array))
        return gs_wrap_array(array);
    gs_array_release(array);
    return NULL;
}

/* The same for a placeholder, or for a list or tuple of them. */
static PyObject *as_arrays(const gs_tracer *t, PyObject *given, operands *o) {
    if (!PyTuple_CheckExact(given) && !PyList_CheckExact(given))
        return is_small_operand(t, given) ? as_array(given, o) : NULL;
    PyObject *arrays = PySequence_List(given);
    for (Py_ssize_t i = 0; arrays && i < PyList_GET_SIZE(arrays); i++)
        if (!is_small_operand(t, PyList_GET_ITEM(arrays, i)))
            Py_CLEAR(arrays);
    for (Py_ssize_t i = 0; arrays && i < PyList_GET_SIZE(arrays); i++) {
        PyObject *array = as_array(PyList_GET_ITEM(arrays, i), o);
        if (!array || PyList_SetItem(arrays, i, array) < 0)
            Py_CLEAR(arrays);
    }
    return arrays;
}

static PyObject *as_placeholder(gs_tracer *t, PyObject *result, const operands *o) {
    gs_array *array = gs_whole_array_of(result);
    if (!array)
        return NULL;
    gs_variable *v = o->are_host ? gs_variable_of_resident(&t->trace, array)
                                 : gs_variable_of_array(&t->trace, array);
    if (v)
        v->is_from_arguments = o->is_any_from_arguments;
    return gs_wrap_variable_view(v ? &v->whole : NULL);
}

static PyObject *call_on_memory(gs_tracer *t, gs_call_arguments *arguments,
                                PyObject *(*call)(void *), void *context) {
    operands o = {.are_host = true};
    PyObject *args[MAX_ARGUMENTS] = {as_arrays(t, arguments->args[0], &o)};
    if (!args[0])
        return NULL;
    for (Py_ssize_t i = 1; i < arguments->count; i++)
        args[i] = arguments->args[i];
    PyObject *const *given = arguments->args;
    arguments->args = args;
    gs_call_signature s;
    /* Any further Array, such as an `out`, would be used behind the trace's back. */
    const bool is_plain = o.count && gs_call_signature_make(&s, arguments) && s.arrays == o.count;
    PyObject *result = is_plain ? gs_call_with_signature(&s, call, context) : NULL;
    arguments->args = given;
    Py_DECREF(args[0]);
    if (result)
        Py_SETREF(result, as_placeholder(t, result, &o));
    else if (is_plain && PyErr_ExceptionMatches(PyExc_MemoryError))
        PyErr_Clear(); /* The trace may find room on the host. */
    return result;
}

/* Returns whether the tracer is that of a user's outermost fused function. It must have been given
 * none of `block`, `grid`, `progress` and `explain`, which a call outside the trace would ignore.
 */
static bool is_plain_fused_call(const gs_tracer *t) {
    for (gs_parameter p = GS_P_block; p <= GS_P__explain; p++)
        if (t->launch.value[p])
            return false;
    const bool is_users = t->borrowed != NULL;
    return is_users && !t->outer;
}

PyObject *gs_replay_in_fused_function(gs_call_arguments *arguments, PyObject *(*call)(void *),
                                      void *context) {
    gs_tracer *t = gs_current_tracer();
    if (!t || !is_plain_fused_call(t) || gs_recorder || gs_is_profiling ||
        arguments->count > MAX_ARGUMENTS || !gs_tracer_enter(t))
        return NULL;
    PyObject *result = call_on_memory(t, arguments, call, context);
    gs_tracer_leave(t);
    return result;
}
