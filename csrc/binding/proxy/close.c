/* Ends the call of a user's fused function. */
#include "binding/hooks.h"
#include "binding/profile.h"
#include "binding/proxy/call.h"
#include "binding/tracer/finish.h"
#include "binding/tracer/statement.h"

/* ---- The last evaluation ---- */

/* The proxies that still need real objects, and the arguments of gs_tracer_finish. All are lists. A
 * masked array has two values, unless a part of it is real already. */
typedef struct {
    PyObject *proxies, *values, *outs;
} wanted;

static bool want(wanted *w, PyObject *value, PyObject *out) {
    return PyList_Append(w->values, value) == 0 && PyList_Append(w->outs, out) == 0;
}

static bool want_part(wanted *w, PyObject *masked, const char *name) {
    PyObject *part = PyObject_GetAttrString(masked, name);
    const bool ok = part && (!gs_is_placeholder(part) || want(w, part, Py_None));
    Py_XDECREF(part);
    return ok;
}

/* Returns whether the value may have been read from a store, and might not fit in memory. */
static bool is_as_large_as_store(const gs_tracer *t, const gs_proxy *p) {
    const gs_variable_view *view = gs_is_value(p->value) ? ((gs_value *)p->value)->view : NULL;
    const double bytes = view ? (double)view->size * gs_dtype_size(view->dtype) : p->stand_in_bytes;
    return t->trace.spill_bytes && bytes > (double)t->trace.spill_bytes;
}

/* After an exception the traceback holds all the function's temporaries, so those that could
 * exhaust the memory are left out. */
static bool want_if_waiting(wanted *w, const gs_tracer *t, gs_proxy *p, bool has_raised) {
    const bool is_masked = gs_proxy_is_stand_in(p) && !gs_proxy_is_store(p);
    if (!p->value || (p->real && !is_masked) ||
        (has_raised && !p->real && is_as_large_as_store(t, p)))
        return true;
    return PyList_Append(w->proxies, (PyObject *)p) == 0 &&
           (is_masked ? want_part(w, p->value, "data") && want_part(w, p->value, "mask")
                      : want(w, p->value, Py_None));
}

/* A base that only its views refer to needs no values of its own. */
static bool collect(wanted *w, gs_fused_call *call, bool has_raised) {
    bool ok = true;
    GS_FOR_EACH (gs_proxy, base, &call->bases, link) {
        Py_ssize_t others = Py_REFCNT(base) - (base->is_argument && !base->real);
        GS_FOR_EACH (gs_proxy, view, &base->views, link) {
            ok = ok && want_if_waiting(w, call->tracer, view, has_raised);
            others--;
        }
        ok = ok && (!others || want_if_waiting(w, call->tracer, base, has_raised));
    }
    const Py_ssize_t count = call->deliveries && !has_raised ? Py_SIZE(call->deliveries) : 0;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        PyObject *pair = PyList_GET_ITEM(call->deliveries, i);
        ok = want(w, PyTuple_GET_ITEM(pair, 0), PyTuple_GET_ITEM(pair, 1));
    }
    return ok;
}

/* Returns a new reference to the real data or mask. `*next` counts the results that are used. */
static PyObject *real_part(const wanted *w, PyObject *results, Py_ssize_t *next, PyObject *masked,
                           const char *name) {
    PyObject *part = PyObject_GetAttrString(masked, name);
    if (part && *next < PyList_GET_SIZE(results) && part == PyList_GET_ITEM(w->values, *next))
        Py_SETREF(part, Py_NewRef(PyList_GET_ITEM(results, (*next)++)));
    return part;
}

static bool give_reals(const wanted *w, PyObject *results) {
    Py_ssize_t next = 0;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(w->proxies); i++) {
        gs_proxy *p = (gs_proxy *)PyList_GET_ITEM(w->proxies, i);
        PyObject *real;
        if (gs_proxy_is_stand_in(p)) {
            PyObject *data = real_part(w, results, &next, p->value, "data");
            PyObject *mask = real_part(w, results, &next, p->value, "mask");
            real = PyObject_CallMethod(p->value, "as_real", "NNO", data, mask,
                                       p->real ? p->real : Py_None);
        } else {
            real = Py_NewRef(PyList_GET_ITEM(results, next++));
        }
        if (!real)
            return false;
        Py_XSETREF(p->real, real);
    }
    return true;
}

/* Has the engine write the arguments back, and compute the values of the proxies that are left. */
static bool finish(gs_fused_call *call, bool has_raised) {
    gs_tracer *t = call->tracer;
    const gs_meter start = gs_meter_start();
    wanted w = {PyList_New(0), PyList_New(0), PyList_New(0)};
    PyObject *results = NULL;
    if (w.proxies && w.values && w.outs && collect(&w, call, has_raised))
        results = gs_tracer_finish(t, w.values, w.outs);
    if (results && !t->trace.is_explained && !give_reals(&w, results))
        Py_CLEAR(results);
    results = gs_meter_report(start, 0, NULL, NULL, results);
    Py_XDECREF(w.proxies);
    Py_XDECREF(w.values);
    Py_XDECREF(w.outs);
    Py_XDECREF(results);
    return results;
}

static bool needs_finishing(const gs_fused_call *call) {
    const gs_tracer *t = call->tracer;
    return t->has_statements || t->launch.value[GS_P_progress] ||
           t->trace.placeholders.next != &t->trace.placeholders;
}

static void leave_engine(gs_fused_call *call) {
    for (gs_proxy *base = GS_LIST_FIRST(gs_proxy, &call->bases, link); base;) {
        Py_INCREF(base); /* Releasing a value may free other proxies. */
        if (base->value)
            gs_proxy_leave_engine(base);
        gs_proxy *next = gs_list_after(&call->bases, &base->link, offsetof(gs_proxy, link));
        Py_DECREF(base);
        base = next;
    }
}

/* ---- The result ---- */

/* Returns the real object for a proxy, the caller's Array for its placeholder, or else `x`. */
static PyObject *outside_of(const gs_fused_call *call, PyObject *x) {
    if (gs_is_proxy(x) && ((gs_proxy *)x)->real)
        return ((gs_proxy *)x)->real;
    for (Py_ssize_t i = 0; call->arrays && gs_is_array(x) && i < Py_SIZE(call->arrays); i++)
        if (PyTuple_GET_ITEM(PyList_GET_ITEM(call->arrays, i), 0) == x)
            return PyTuple_GET_ITEM(PyList_GET_ITEM(call->arrays, i), 1);
    return x;
}

/* Does that for a result that is one value, or a new tuple or list of them, as most results are. */
static PyObject *unwrap(const gs_fused_call *call, PyObject *returned) {
    Py_SETREF(returned, Py_NewRef(outside_of(call, returned)));
    if (!(PyTuple_CheckExact(returned) || PyList_CheckExact(returned)) || Py_REFCNT(returned) > 1)
        return returned;
    PyObject **items = PySequence_Fast_ITEMS(returned);
    for (Py_ssize_t i = 0; i < Py_SIZE(returned); i++)
        Py_SETREF(items[i], Py_NewRef(outside_of(call, items[i])));
    return returned;
}

/* Returns whether any proxy, or any placeholder of an argument, is still referred to. */
static bool has_left_any(const gs_fused_call *call) {
    for (Py_ssize_t i = 0; call->arrays && i < Py_SIZE(call->arrays); i++)
        if (Py_REFCNT(PyTuple_GET_ITEM(PyList_GET_ITEM(call->arrays, i), 0)) > 1)
            return true;
    return call->bases.next != &call->bases;
}

/* Has the package search for those that are left: first in the result, then in the arguments, and
 * last in the function's own variables. */
static PyObject *replace_others(gs_fused_call *call, const gs_fused *fused, PyObject *returned,
                                PyObject *args, PyObject *kwargs) {
    PyObject *arrays = call->arrays ? call->arrays : Py_None;
    if (has_left_any(call))
        Py_SETREF(returned, gs_call_hook(GS_HOOK_replace_within, "(OO)", returned, arrays));
    PyObject *const places[] = {args, kwargs, fused->function};
    for (int i = 0; i < GS_COUNT_OF(places) && returned && has_left_any(call); i++) {
        if (!places[i])
            continue;
        const gs_hook hook =
            places[i] == fused->function ? GS_HOOK_replace_in_reach : GS_HOOK_replace_within;
        PyObject *ignored = gs_call_hook(hook, "(OO)", places[i], arrays);
        if (!ignored)
            Py_CLEAR(returned);
        Py_XDECREF(ignored);
    }
    return returned;
}

/* Finishes the engine's work. After an exception the earlier writes must still happen, unless the
 * engine itself has failed in the middle of them. */
static bool end_trace(gs_fused_call *call, PyObject **returned) {
    gs_tracer *t = call->tracer;
    const bool is_explained = t->trace.is_explained;
    const bool finishes = *returned || !(t->has_failed || is_explained);
    gs_statement_depth++; /* None of what follows is the user's. */
    bool ok = !finishes || !needs_finishing(call) || finish(call, !*returned);
    leave_engine(call);
    if (ok && *returned && is_explained) {
        Py_SETREF(*returned, Py_NewRef(Py_None));
        ok = gs_tracer_rescue(t); /* the Arrays that the function has left elsewhere */
    }
    gs_tracer_end(t);
    Py_DECREF(t->capsule);
    gs_current_call = call->outer;
    gs_statement_depth = call->outer_depth;
    return ok;
}

PyObject *gs_call_close(gs_fused_call *call, const gs_fused *fused, PyObject *returned,
                        PyObject *args, PyObject *kwargs) {
    PyObject *error = returned ? NULL : gs_take_error();
    const bool is_explained = call->tracer->trace.is_explained;
    if (!end_trace(call, &returned)) {
        error = error ? error : gs_take_error(); /* The function's own exception matters more. */
        PyErr_Clear();
        Py_CLEAR(returned);
    }
    Py_DECREF(call->arguments);
    Py_XDECREF(call->deliveries);
    Py_XDECREF(call->globals);
    if (returned && !is_explained)
        returned = replace_others(call, fused, unwrap(call, returned), args, kwargs);
    else if (!is_explained)
        Py_XDECREF(replace_others(call, fused, Py_NewRef(Py_None), args, kwargs));
    Py_XDECREF(call->arrays);
    for (gs_proxy *base; (base = GS_LIST_FIRST(gs_proxy, &call->bases, link));) {
        base->call = NULL;
        gs_list_remove(&base->link);
    }
    gs_restore_error(error);
    return returned;
}
