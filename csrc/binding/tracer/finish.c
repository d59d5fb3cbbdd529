/* Decides which values outlive a fused call, computes them, and turns them into results. */
#include "binding/tracer/finish.h"

#include "binding/compute.h"
#include "binding/holding.h"
#include "binding/value.h"

/* Variables that only have to be copied go in batches, because the time to plan them grows with the
 * square of their number. */
enum { BATCH = 32 };

/* Loops over the values in a Python list that are still placeholders. `break` does not end it. */
#define FOR_EACH_LIVE(value, list)                                                          \
    for (Py_ssize_t at = 0; at < PyList_GET_SIZE(list); at++)                               \
        for (gs_value *value = (gs_value *)PyList_GET_ITEM(list, at); value && value->view; \
             value = NULL)

/* Returns a list of the tracer's placeholders. The list keeps them alive, because releasing one may
 * free others. */
static PyObject *list_placeholders(gs_tracer *t) {
    PyObject *list = PyList_New(0);
    GS_FOR_EACH (gs_value, value, &t->trace.placeholders, in_tracer)
        if (list && PyList_Append(list, (PyObject *)value) < 0)
            Py_CLEAR(list);
    return list;
}

/* Marks every Array as wanted, and ends the placeholders that are not wanted. */
static void drop_unwanted(PyObject *all) {
    FOR_EACH_LIVE (value, all)
        value->view->variable->holders = 0;
    FOR_EACH_LIVE (value, all) {
        value->is_wanted |= gs_is_array((PyObject *)value);
        value->view->variable->holders += value->is_wanted;
    }
    FOR_EACH_LIVE (value, all)
        if (!value->is_wanted)
            gs_value_settle(value, NULL);
}

/* Prepares a wanted value to become a result. If nothing else sees its variable, only the view is
 * computed. A value in a store is read from it. A host value becomes an Array if the call returns
 * Arrays. */
static bool renew(gs_tracer *t, gs_value *value) {
    gs_variable_view *view = value->view;
    gs_variable *v = view->variable;
    const gs_array *memory = v->home ? v->home : v->memory;
    const bool is_in_store = memory && gs_array_store(memory);
    if ((v->home || v->is_aliased) && !is_in_store)
        return true;
    const bool is_lone_view = v->pending && v->holders == 1 && view->source;
    const bool changes_kind = v->is_host && t->gives_arrays;
    gs_node *node = is_lone_view ? gs_variable_view_node(view) : NULL;
    if (is_in_store && !gs_succeeded(gs_trace_read(&t->trace, &view, 1, &node)))
        return false;
    if (node) {
        if (!(v = gs_variable_of_node(&t->trace, node, v->is_host)))
            return gs_succeeded(GS_NO_HOST_MEMORY);
        value->view = &v->whole;
        gs_variable_view_release(view);
    }
    if (changes_kind && v->memory && v->memory->is_host) {
        node = gs_expression_check(gs_tracer_expression(t), gs_variable_view_node(&v->whole));
        if (!node)
            return false;
        gs_variable_set_pending(v, node);
        gs_variable_set_memory(v, &v->memory, NULL);
    }
    v->is_host &= !changes_kind;
    return true;
}

/* A group of variables that are sent home together. The device of a host call does not apply to
 * the Arrays that the function has made itself, so those form a separate group. */
typedef struct {
    gs_tracer *tracer;
    gs_occasion occasion;
    bool of_own_arrays, of_pending, is_any_due;
    int copies;
} convoy;

/* Sends the variable home if it belongs to this group, and evaluates when a batch of copies is
 * full. */
static gs_status send_home(convoy *c, gs_variable *v) {
    const bool is_own_array = !c->tracer->gives_arrays && !v->is_host;
    if (v->is_due || is_own_array != c->of_own_arrays || (v->pending != NULL) != c->of_pending)
        return GS_OK;
    GS_TRY(gs_variable_send_home(v));
    c->is_any_due |= v->is_due;
    c->copies += !c->of_pending && v->is_due;
    if (c->copies < BATCH)
        return GS_OK;
    c->copies = 0;
    return gs_trace_evaluate(v->trace, c->occasion, &(gs_writes){NULL});
}

/* Sends the pending variables first, and then those that only have to be copied. */
static gs_status send_convoy(convoy *c, PyObject *all) {
    for (int round = 0; round < 2; round++) {
        c->of_pending = !round;
        GS_FOR_EACH (gs_variable, v, &c->tracer->trace.arguments, in_arguments)
            GS_TRY(send_home(c, v));
        FOR_EACH_LIVE (value, all)
            GS_TRY(send_home(c, value->view->variable));
    }
    return GS_OK;
}

static gs_status send_all_home(gs_tracer *t, PyObject *all, gs_occasion occasion) {
    convoy own = {t, occasion, .of_own_arrays = true};
    GS_TRY(send_convoy(&own, all));
    if (own.is_any_due)
        GS_TRY(gs_trace_evaluate(&t->trace, occasion, &(gs_writes){NULL}));
    return send_convoy(&(convoy){t, .occasion = occasion}, all);
}

/* The results that were given an out. Their views are taken over from their placeholders. */
typedef struct {
    gs_expression *own; /* owns the memory of the arrays below */
    int count;
    PyObject **out;
    gs_variable_view **view;
    gs_output *output;
} deliveries;

/* Collects the results that have an out, and marks the others as wanted. */
static bool open_deliveries(gs_tracer *t, deliveries *d, PyObject *values, PyObject *outs) {
    const size_t most = PySequence_Fast_GET_SIZE(values);
    gs_arena *arena = &d->own->graph.arena;
    if (!(d->out = gs_arena_allocate(arena, most * sizeof(PyObject *))) ||
        !(d->view = gs_arena_allocate(arena, most * sizeof(gs_variable_view *))) ||
        !(d->output = gs_arena_allocate(arena, most * sizeof(gs_output))))
        return gs_succeeded(GS_NO_HOST_MEMORY);
    for (size_t i = 0; i < most; i++) {
        gs_value *value = (gs_value *)PySequence_Fast_GET_ITEM(values, i);
        PyObject *out = PySequence_Fast_GET_ITEM(outs, i);
        gs_dtype dtype;
        value->is_wanted = out == Py_None;
        if (value->is_wanted)
            continue;
        const int n = d->count++;
        d->view[n] = gs_variable_view_retain(value->view);
        out = d->out[n] = gs_convert_out(d->own, out);
        if (!out || !gs_out_dtype(out, &dtype) ||
            !gs_check_same_kind("fuse", value->view->dtype, dtype))
            return false;
        d->output[n].array = gs_memory_of(out);
        if (!d->output[n].array || !gs_tracer_reach(t, d->output[n].array, false))
            return false;
        if (gs_is_array(out))
            gs_tracer_meet(t, d->output[n].array);
        t->gives_arrays |= gs_is_array(out);
        gs_value_settle(value, NULL);
    }
    t->has_foreign |= d->own->has_foreign;
    return true;
}

/* Runs the call's last evaluation, which also writes to the outs. */
static bool deliver(gs_tracer *t, deliveries *d) {
    for (int n = 0; n < d->count; n++) {
        gs_node *node =
            gs_expression_check(gs_tracer_expression(t), gs_variable_view_node(d->view[n]));
        if (!(d->output[n].node = gs_fit_to_out(gs_tracer_expression(t), node, d->out[n])))
            return false;
        gs_variable_view_release(d->view[n]);
        d->view[n] = NULL;
    }
    for (int n = 0; n < d->count; n++)
        if (!gs_succeeded(gs_trace_protect_readers(&t->trace, d->output[n].array)))
            return false;
    return gs_succeeded(gs_trace_evaluate(&t->trace, GS_FOR_RETURN,
                                          &(gs_writes){d->output, d->count, t->gives_arrays}));
}

/* Turns each remaining placeholder of the class Array into a real Array. */
static bool become_arrays(PyObject *all) {
    FOR_EACH_LIVE (value, all) {
        gs_array *array;
        if (!gs_is_array((PyObject *)value))
            continue;
        if (!gs_succeeded(
                gs_variable_view_apply(&array, value->view, value->view->variable->memory)))
            return false;
        gs_value_settle(value, array);
    }
    return true;
}

static PyObject *result_for(gs_value *value) {
    if (!value->view)
        return Py_NewRef(value->array ? (PyObject *)value : Py_None);
    const gs_variable *v = value->view->variable;
    gs_array *array;
    if (!gs_succeeded(gs_variable_view_apply(&array, value->view, v->memory)))
        return NULL;
    if (!array->is_host)
        return gs_wrap_array(array);
    PyObject *ndarray = gs_held_ndarray(array, !v->is_borrowed);
    gs_array_release(array);
    return ndarray && value->is_scalar ? PyArray_Return((PyArrayObject *)ndarray) : ndarray;
}

/* Computes the wanted values and sends the arguments home. `d` is NULL when Arrays are only being
 * rescued. */
static bool compute_wanted(gs_tracer *t, PyObject *all, deliveries *d) {
    drop_unwanted(all);
    FOR_EACH_LIVE (value, all)
        if (!renew(t, value))
            return false;
    t->is_returning = d != NULL;
    const bool ok =
        gs_succeeded(send_all_home(t, all, d ? GS_FOR_RETURN : GS_FOR_MEMORY)) &&
        (d ? deliver(t, d)
           : gs_succeeded(gs_trace_evaluate(&t->trace, GS_FOR_MEMORY, &(gs_writes){NULL})));
    t->is_returning = false;
    return ok;
}

/* Ends the results and arguments of a call that was only explained. The results have no values, and
 * the caller's arrays must not be written. */
static void forget_results(gs_tracer *t, PyObject *all, PyObject *values) {
    FOR_EACH_LIVE (value, all)
        if (value->view->variable->home)
            gs_value_settle(value, NULL);
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(values); i++)
        if (((gs_value *)PySequence_Fast_GET_ITEM(values, i))->view)
            gs_value_settle((gs_value *)PySequence_Fast_GET_ITEM(values, i), NULL);
    gs_trace_drop_arguments(&t->trace);
}

static PyObject *finish(gs_tracer *t, PyObject *values, PyObject *outs) {
    gs_expression own;
    gs_expression_init(&own);
    deliveries d = {.own = &own};
    PyObject *all = gs_expression_hold(&own, list_placeholders(t)), *results = NULL;
    bool ok = all && open_deliveries(t, &d, values, outs) && compute_wanted(t, all, &d);
    if (ok && t->trace.is_explained)
        forget_results(t, all, values);
    else
        ok = ok && become_arrays(all);
    if (ok)
        results = PyList_New(PySequence_Fast_GET_SIZE(values));
    for (Py_ssize_t i = 0; results && i < PySequence_Fast_GET_SIZE(values); i++) {
        PyObject *result = result_for((gs_value *)PySequence_Fast_GET_ITEM(values, i));
        PyList_SET_ITEM(results, i, result);
        if (!result)
            Py_CLEAR(results);
    }
    for (int n = 0; n < d.count; n++) {
        gs_variable_view_release(d.view[n]);
        gs_array_release(d.output[n].array);
    }
    gs_expression_free(&own);
    return results;
}

PyObject *gs_tracer_finish(gs_tracer *t, PyObject *values, PyObject *outs) {
    if (!gs_tracer_enter(t))
        return NULL;
    PyObject *results = finish(t, values, outs);
    t->has_failed |= !results;
    gs_tracer_leave(t);
    return results;
}

static bool rescue_arrays(gs_tracer *t) {
    PyObject *all = list_placeholders(t);
    if (!all)
        return false;
    Py_CLEAR(t->launch.value[GS_P__explain]);
    bool has_arrays = false;
    FOR_EACH_LIVE (value, all) {
        value->is_wanted = false;
        has_arrays |= gs_is_array((PyObject *)value);
    }
    const bool ok = !has_arrays || (compute_wanted(t, all, NULL) && become_arrays(all));
    Py_DECREF(all);
    return ok;
}

bool gs_tracer_rescue(gs_tracer *t) {
    if (t->has_failed)
        return true;
    if (!gs_tracer_enter(t))
        return false;
    const bool ok = rescue_arrays(t);
    gs_tracer_leave(t);
    return ok;
}
