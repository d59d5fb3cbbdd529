/* Runs an operation in NumPy or in the engine. The engine is only ever an offer: if it refuses an
 * operation, NumPy does it, or raises its own error. */
#include "binding/hooks.h"
#include "binding/profile.h"
#include "binding/proxy/operation.h"
#include "binding/tracer/statement.h"
#include "cuda/cuda.h"
#include "host/memory.h"

enum { INLINE_ARGUMENTS = 8 };

/* The arguments of an operation, with something else in place of the proxies. */
typedef struct {
    PyObject **items, *few[INLINE_ARGUMENTS];
    Py_ssize_t count;
} arguments;

static void release(arguments *a) {
    for (Py_ssize_t i = 0; i < a->count; i++)
        Py_DECREF(a->items[i]);
    if (a->items != a->few)
        PyMem_Free(a->items);
}

/* The caller must release the arguments, also after a failure. */
static bool convert(arguments *a, const gs_operation *op, PyObject *(*in_place_of)(gs_proxy *)) {
    const Py_ssize_t count = op->nargs + (op->kwnames ? PyTuple_GET_SIZE(op->kwnames) : 0);
    a->count = 0;
    a->items = count <= INLINE_ARGUMENTS ? a->few : PyMem_New(PyObject *, count);
    if (!a->items)
        return PyErr_NoMemory();
    for (; a->count < count; a->count++)
        if (!(a->items[a->count] = gs_replace_proxies(op->args[a->count], in_place_of)))
            return false;
    return true;
}

static PyObject *call(PyObject *function, const gs_operation *op, const arguments *a) {
    if (PyUnicode_CheckExact(function))
        return PyObject_VectorcallMethod(function, a->items, op->nargs, op->kwnames);
    return PyObject_Vectorcall(function, a->items, op->nargs, op->kwnames);
}

static PyObject *note_loan(gs_proxy *p) {
    gs_proxy_base(p)->may_be_lent = true;
    return (PyObject *)p;
}

static void note_loans(const gs_operation *op) {
    arguments a;
    convert(&a, op, note_loan);
    release(&a);
}

/* ---- NumPy ---- */

static PyObject *as_tuple(const arguments *a) {
    PyObject *items = PyTuple_New(a->count);
    for (Py_ssize_t i = 0; items && i < a->count; i++)
        PyTuple_SET_ITEM(items, i, Py_NewRef(a->items[i]));
    return items;
}

/* Lets the package run the operation in NumPy, and compare the engine's result if it `compares`. */
static PyObject *check(const gs_operation *op, const arguments *a, bool compares) {
    return gs_call_hook(GS_HOOK_check_operation, "(OONO)", op->in_numpy,
                        compares ? op->in_engine : Py_None, as_tuple(a),
                        op->kwnames ? op->kwnames : Py_None);
}

/* Returns whether a function that the engine lacks needs only a few elements of a large array,
 * which had better stay with the engine. */
static bool prefers_copies(const gs_operation *op, const gs_survey *s) {
    const int64_t min_size = s->call->min_size;
    if (op->kind != GS_LACKING || PyUnicode_CheckExact(op->in_numpy) || s->has_strangers ||
        s->has_stand_ins || s->call->checks || gs_survey_size(s, op->kind) >= (double)min_size)
        return false;
    bool has_large = false;
    for (int i = 0; i < gs_min(s->proxies, GS_NOTED_PROXIES); i++) {
        const gs_value *whole = (gs_value *)gs_proxy_base(s->noted[i])->value;
        has_large |= whole && whole->view->size >= min_size;
    }
    return has_large && !gs_weigh_operation(s, GS_QUICK, 1);
}

static PyObject *where_it_is(gs_proxy *p) {
    return gs_proxy_base(p)->value ? gs_proxy_operand(p) : gs_proxy_real(p);
}

/* Returns NotImplemented if copies will not do, as when the function writes to one. */
static PyObject *on_copies(const gs_operation *op, const gs_survey *s) {
    arguments a;
    PyObject *result = NULL;
    gs_statement_begin();
    if (convert(&a, op, where_it_is))
        result = gs_call_hook(GS_HOOK_run_on_copies, "(ONO)", op->in_numpy, as_tuple(&a),
                              op->kwnames ? op->kwnames : Py_None);
    release(&a);
    return gs_statement_end(s->call->tracer, result);
}

static PyObject *on_reals(const gs_operation *op, const gs_survey *s, bool compares) {
    arguments a;
    PyObject *result = NULL;
    /* NumPy cannot reuse a temporary that a proxy holds, so it allocates more than it would. */
    const bool keeps_memory = s->product * s->itemsize >= GS_MIN_KEPT_BYTES && !s->has_strangers &&
                              gs_survey_size(s, GS_QUICK) * s->itemsize >= GS_MIN_KEPT_BYTES;
    PyObject *allocator = NULL;
    if (convert(&a, op, gs_proxy_real) && (!keeps_memory || (allocator = gs_use_kept_memory())))
        result = s->call->checks ? check(op, &a, compares) : call(op->in_numpy, op, &a);
    gs_restore_allocator(allocator);
    release(&a);
    if (s->has_placeholders && gs_survey_size(s, GS_QUICK) > 1)
        gs_note_homecoming(s->call);
    return result;
}

static PyObject *in_numpy(const gs_operation *op, const gs_survey *s, bool wraps, bool compares) {
    /* A callback may use the proxies while NumPy is still at work. */
    bool may_lend = !wraps || s->has_strangers;
    if (may_lend)
        note_loans(op);
    const bool tries_copies = s->has_placeholders && prefers_copies(op, s);
    PyObject *result = tries_copies ? on_copies(op, s) : NULL;
    if (!tries_copies || result == Py_NotImplemented)
        Py_XSETREF(result, on_reals(op, s, compares));
    if (wraps)
        result = gs_wrap_result(s, result, &may_lend);
    if (may_lend)
        note_loans(op);
    return result;
}

/* ---- The engine ---- */

/* Lets the tracer choose between the CPU and the GPU, unless the user has named a device. */
static bool settle_device(gs_fused_call *call) {
    if (call->knows_device || !call->min_size)
        return true;
    call->knows_device = true;
    if (call->tracer->launch.value[GS_P_device]) { /* which can only be "auto" */
        int gpus = 0;
        const bool ok = gs_succeeded(gs_cuda_discover(&gpus));
        call->has_gpu = gpus > 0;
        return ok;
    }
    PyObject *answers = gs_call_hook(GS_HOOK_default_placement, "()");
    if (!answers)
        return false;
    call->has_gpu = PyTuple_GET_ITEM(answers, 0) == Py_True;
    call->tracer->expects_loop = PyTuple_GET_ITEM(answers, 1) == Py_True;
    Py_DECREF(answers);
    return !call->tracer->expects_loop || gs_tracer_choose_device(call->tracer);
}

static bool is_engines(PyObject *x) {
    return gs_is_value(x) || PyObject_TypeCheck(x, gs_stand_in_class);
}

static bool holds_engines(PyObject *x) {
    for (Py_ssize_t i = 0; (PyTuple_Check(x) || PyList_Check(x)) && i < Py_SIZE(x); i++)
        if (is_engines(PySequence_Fast_GET_ITEM(x, i)))
            return true;
    return is_engines(x);
}

/* Returns the position of an operand that is only read, and never returned, or else -1. */
static Py_ssize_t read_operand(const gs_operation *op, const arguments *a) {
    const bool is_method = PyUnicode_CheckExact(op->in_engine);
    if (op->kind == GS_QUICK || op->kind == GS_OUTER)
        return !is_method && gs_is_atom(a->items[0]);
    if (op->kind == GS_IN_PLACE && !is_method)
        return 1;
    return op->kind == GS_ELEMENT ? 2 : -1; /* the right side of an assignment */
}

/* NumPy's functions reach the engine only through a placeholder. If all the operands are small or
 * lent, this captures one of them. `*reaches` tells whether there is a placeholder in the end. */
static bool ensure_placeholder(const gs_operation *op, arguments *a, gs_tracer *t, bool *reaches) {
    *reaches = false;
    for (Py_ssize_t i = 0; i < (PyUnicode_CheckExact(op->in_engine) ? 1 : a->count); i++)
        *reaches |= holds_engines(a->items[i]);
    const Py_ssize_t i = *reaches || !op->nargs ? -1 : read_operand(op, a);
    if (i < 0 || i >= op->nargs || !PyArray_Check(a->items[i]))
        return true;
    if (!gs_tracer_enter(t))
        return false;
    PyObject *placeholder = gs_tracer_capture(t, a->items[i]);
    gs_tracer_leave(t);
    if (!placeholder)
        return false;
    ((gs_value *)placeholder)->view->variable->is_from_arguments = *reaches = true;
    Py_SETREF(a->items[i], placeholder);
    return true;
}

/* Makes the check for negative integer powers now, where NumPy would raise its error. */
static bool check_exponents(gs_tracer *t) {
    if (!gs_tracer_expression(t)->exponents)
        return true;
    if (!gs_tracer_enter(t))
        return false;
    const bool had_failed = t->has_failed;
    const bool ok = gs_succeeded(gs_trace_evaluate(&t->trace, GS_FOR_MEMORY, NULL));
    if (!ok && !PyErr_ExceptionMatches(PyExc_RuntimeError) &&
        PyErr_ExceptionMatches(PyExc_ValueError))
        t->has_failed = had_failed;
    gs_tracer_leave(t);
    return ok;
}

/* Returns NULL with no exception if the operation cannot reach the engine. */
static PyObject *call_engine(const gs_operation *op, const gs_survey *s, gs_tracer *t) {
    arguments a;
    bool reaches = true;
    PyObject *result = NULL;
    if (convert(&a, op, gs_proxy_operand) &&
        (s->has_arrays || s->has_strangers || !s->proxies ||
         ensure_placeholder(op, &a, t, &reaches)) &&
        (reaches || op->is_ours))
        result = call(op->ours && !s->has_stand_ins ? op->ours : op->in_engine, op, &a);
    release(&a);
    if (result && s->proxies && !s->has_arrays && !check_exponents(t))
        Py_CLEAR(result);
    return result;
}

static PyObject *in_engine(const gs_operation *op, const gs_survey *s, gs_tracer *t, bool wraps) {
    if (!s->has_arrays && (op->in_numpy || s->proxies) && !settle_device(s->call))
        return NULL;
    gs_statement_begin();
    PyObject *result = gs_statement_end(t, call_engine(op, s, t));
    /* A composed function makes the choice of the CPU final, but only for its own sake. */
    t->choice.is_final &= t->choice.device && gs_is_gpu(t->choice.device);
    bool may_lend = false;
    if (wraps)
        result = gs_wrap_result(s, result, &may_lend);
    if (may_lend)
        note_loans(op);
    return result;
}

/* Returns whether the current exception is the engine's refusal of an operation that it has not
 * begun. CUDA's errors are all RuntimeErrors. */
static bool is_refusal(const gs_fused_call *call) {
    if (PyErr_ExceptionMatches(PyExc_NotImplementedError) ||
        (PyErr_ExceptionMatches(PyExc_MemoryError) && call->min_size))
        return true;
    return !PyErr_ExceptionMatches(PyExc_RuntimeError) &&
           (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError) ||
            PyErr_ExceptionMatches(PyExc_IndexError) ||
            PyErr_ExceptionMatches(PyExc_AttributeError) ||
            PyErr_ExceptionMatches(PyExc_OverflowError));
}

/* ---- The choice ---- */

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
 * when NumPy's context variable has a new value. */
static bool find_errstate(bool *reports_errors) {
    static PyObject *variable, *state;
    static bool answer;
    PyObject *now = NULL;
    if (variable && PyContextVar_Get(variable, Py_None, &now) < 0)
        return false;
    if (!now || now != state) {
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
    if (!op->kind) {
        if (!find_kind(op))
            return false;
        if (op->kind >= GS_LOOKUP)
            gs_survey_operation(s, op);
    }
    if (!s->has_placeholders && gs_survey_size(s, op->kind) < min_size)
        return true;
    bool reports_errors = false;
    if (op->kind != GS_VIEW && !find_errstate(&reports_errors))
        return false;
    if (op->kind == GS_LACKING)
        *reason = "lacking";
    else if (s->has_swapped && !ignores_byte_order(op))
        *reason = "refused";
    else if (s->has_strangers || (s->has_masked && !s->has_stand_ins && !op->is_ours))
        *reason = "stranger";
    else if (reports_errors)
        *reason = "errstate";
    else if (op->threads_to_match > 1 && !settle_device(s->call))
        return false;
    else
        *reason = gs_weigh_operation(s, op->kind, op->threads_to_match);
    return true;
}

/* Runs an operation outside the code of any fused function, on real objects. */
static PyObject *route_outside(const gs_operation *op) {
    arguments a;
    PyObject *function = op->is_ours ? op->in_engine : op->in_numpy;
    PyObject *result = convert(&a, op, gs_lend) ? call(function, op, &a) : NULL;
    release(&a);
    note_loans(op);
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
        PyObject *result = in_engine(&op, &s, t, !is_internal);
        reason = PyErr_Occurred() ? "refused" : "lent";
        if (result || is_explicit || t->has_failed != had_failed ||
            (PyErr_Occurred() && (op.is_ours || !is_refusal(s.call))))
            return gs_meter_report(start, op.kind != GS_VIEW, NULL, NULL, result);
        PyErr_Clear();
    }
    PyObject *result = in_numpy(&op, &s, caller != GS_LIBRARY, !reason && op.kind != GS_VIEW);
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
