/* Gives an operation to NumPy or to the engine. The engine is only ever asked first: if it refuses
 * an operation, NumPy does it, or raises its own error. */
#include "binding/hooks.h"
#include "binding/profile.h"
#include "binding/proxy/run.h"
#include "binding/tracer/statement.h"

/* Fills in the operation's `kind`, `ours` and `threads_to_match`. The package's answers are
 * remembered. */
static bool find_kind(gs_operation *op) {
    static PyObject *kinds;
    enum { MOST_KINDS = 1024 };
    if (!kinds && !(kinds = PyDict_New()))
        return false;
    PyObject *kind = PyDict_GetItemWithError(kinds, op->in_engine);
    if (!kind) {
        if (PyDict_GET_SIZE(kinds) >= MOST_KINDS)
            PyDict_Clear(kinds);
        kind =
            PyErr_Occurred() ? NULL : gs_call_hook(GS_HOOK_kind_of_operation, "(O)", op->in_engine);
        const bool ok = kind && PyDict_SetItem(kinds, op->in_engine, kind) == 0;
        Py_XDECREF(kind);
        if (!ok)
            return false;
    }
    op->kind = PyLong_AsLong(PyTuple_GET_ITEM(kind, 0));
    op->threads_to_match = (int)PyLong_AsLong(PyTuple_GET_ITEM(kind, 2));
    op->ours = PyTuple_GET_ITEM(kind, 1) == Py_None ? NULL : PyTuple_GET_ITEM(kind, 1);
    return true;
}

/* Finds out whether np.errstate asks for anything but a warning. The package is asked again only
 * when NumPy's context variable has a new value, or if the answer depends on a warning filter. */
static bool find_errstate(const gs_fused_call *call, bool *reports_errors) {
    static PyObject *variable, *state;
    static bool answer;
    PyObject *now = NULL;
    if (variable && PyContextVar_Get(variable, Py_None, &now) < 0)
        return false;
    if (!now || now != state || call->watches_warnings) {
        PyObject *pair = gs_call_hook(GS_HOOK_numpy_reports_errors, "()");
        if (!pair) {
            Py_XDECREF(now);
            return false;
        }
        answer = PyTuple_GET_ITEM(pair, 0) == Py_True;
        Py_XSETREF(variable, Py_NewRef(PyTuple_GET_ITEM(pair, 1)));
        Py_DECREF(pair);
    }
    Py_XSETREF(state, now);
    *reports_errors = answer;
    return true;
}

/* The engine's results are in the machine's byte order. Returns whether NumPy's would be too. */
static bool ignores_byte_order(const gs_operation *op) {
    if (op->kind != GS_IN_PLACE || op->is_ours)
        return op->kind < GS_COMPOSED || op->kind == GS_OUTER || op->is_ours;
    return PyCFunction_Check(op->in_engine) || /* an operator */
           (PyUnicode_Check(op->in_engine) &&
            !PyUnicode_CompareWithASCIIString(op->in_engine, "astype"));
}

/* Sets `*reason` to why NumPy should do an operation that both could do, or to NULL. The reasons
 * are spelled out in _fuse/profile.py. */
static bool choose(gs_operation *op, gs_survey *s, const char **reason) {
    const double min_size = (double)s->call->min_size;
    *reason = "small";
    if (!s->has_placeholders && s->product < min_size)
        return true;
    if (!gs_has_package() || !op->in_engine) { /* which may be a hook that was still missing */
        gs_note_work(s, op);
        if (!gs_has_earned_package(s->call) || !op->in_engine)
            return true;
        if (!gs_require_package())
            return false;
    }
    if (!op->kind) {
        if (!find_kind(op))
            return false;
        if (op->kind >= GS_LOOKUP)
            gs_survey_operation(s, op);
    }
    if (!s->has_placeholders && gs_survey_size(s, op->kind) < min_size)
        return true;
    bool reports_errors = false;
    if (op->kind != GS_VIEW && !find_errstate(s->call, &reports_errors))
        return false;
    gs_note_work(s, op);
    if (op->kind == GS_LACKING)
        *reason = "lacking";
    else if (s->has_swapped && !ignores_byte_order(op))
        *reason = "refused";
    else if (s->has_strangers || (s->has_masked && !s->has_stand_ins && !op->is_ours))
        *reason = "stranger";
    else if (reports_errors)
        *reason = "errstate";
    else if (op->threads_to_match > 1 && !gs_settle_device(s->call))
        return false;
    else
        *reason = gs_weigh_operation(s, op->kind, op->threads_to_match);
    return true;
}

/* Runs an operation outside the code of any fused function, on real objects. */
static PyObject *route_outside(const gs_operation *op) {
    gs_operands a;
    PyObject *function = op->is_ours ? op->in_engine : op->in_numpy;
    PyObject *result = gs_operands_convert(&a, op, gs_lend) ? gs_call_with(function, op, &a) : NULL;
    gs_operands_release(&a);
    gs_note_loans(op);
    return result;
}

PyObject *gs_route(const gs_operation *given) {
    gs_operation op = *given;
    gs_survey s;
    gs_tracer *t = gs_tracer_of_statement();
    if (!t)
        return route_outside(&op);
    gs_survey_operation(&s, &op);
    const int caller = gs_find_caller(s.call);
    if (caller < 0)
        return NULL;
    const gs_meter start = gs_meter_start();
    const bool is_internal = caller == GS_PACKAGE && !s.proxies;
    const bool is_explicit = s.has_arrays || is_internal || !op.in_numpy ||
                             (op.is_ours && (s.has_strangers || s.has_masked));
    const char *reason = NULL;
    if (!is_explicit && caller == GS_LIBRARY)
        reason = "library";
    else if (!is_explicit && !choose(&op, &s, &reason))
        return NULL;

    const bool checks = s.call->checks && !is_explicit && !s.has_stand_ins;
    if (!reason && !checks) {
        const bool had_failed = t->has_failed;
        PyObject *result = gs_run_in_engine(&op, &s, t, !is_internal);
        reason = PyErr_Occurred() ? "refused" : "lent";
        if (result || is_explicit || t->has_failed != had_failed ||
            (PyErr_Occurred() && (op.is_ours || !gs_is_refusal(s.call))))
            return gs_meter_report(start, op.kind != GS_VIEW, NULL, NULL, result);
        PyErr_Clear();
    }
    PyObject *result =
        gs_run_in_numpy(&op, &s, caller != GS_LIBRARY, !reason && op.kind != GS_VIEW);
    return gs_meter_report(start, op.kind != GS_VIEW, reason, op.in_engine, result);
}

PyObject *gs_lend(gs_proxy *p) {
    gs_proxy *base = gs_proxy_base(p);
    const gs_meter start = base->value ? gs_meter_start() : (gs_meter){0};
    if (base->call && base->call->checks)
        Py_XDECREF(gs_call_hook(GS_HOOK_stop_watching, "(O)", base->real ? base->real : Py_None));
    PyObject *real = PyErr_Occurred() ? NULL : Py_XNewRef(gs_proxy_real(p));
    base->may_be_lent = true;
    real = gs_meter_report(start, 1, "converted", NULL, real);
    Py_XDECREF(real);
    return real;
}
