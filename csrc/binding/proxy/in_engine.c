/* Runs an operation in the engine. */
#include "binding/hooks.h"
#include "binding/proxy/run.h"
#include "binding/tracer/statement.h"
#include "cuda/cuda.h"

/* A script that has named no device works on the CPU until it has earned the start of a GPU. */
static bool settle_for_script(gs_fused_call *call) {
    gs_tracer *t = call->tracer;
    gs_choice_postpones_gpu = !gs_has_earned_gpu(call) && !gs_cuda_is_discovered();
    if (!t->chooses_device && !gs_tracer_choose_device(t))
        return false;
    int gpus = 0;
    if (gs_choice_postpones_gpu || !gs_succeeded(gs_cuda_discover(&gpus)))
        return gs_choice_postpones_gpu;
    call->knows_device = true;
    call->has_gpu = gpus > 0;
    t->choice.is_final = false;
    return !gpus || gs_choice_take_gpu(&t->choice);
}

static bool is_device_named(bool *answer) {
    PyObject *is_named = gs_call_hook(GS_HOOK_is_device_named, "()");
    *answer = is_named == Py_True;
    Py_XDECREF(is_named);
    return is_named;
}

bool gs_settle_device(gs_fused_call *call) {
    if (call->knows_device || !call->min_size)
        return true;
    bool is_named = !call->is_script;
    if (call->is_script && !call->tracer->chooses_device && !is_device_named(&is_named))
        return false;
    if (!is_named)
        return settle_for_script(call);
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
static Py_ssize_t read_operand(const gs_operation *op, const gs_operands *a) {
    const bool is_method = PyUnicode_CheckExact(op->in_engine);
    if (op->kind == GS_QUICK || op->kind == GS_OUTER)
        return !is_method && gs_is_atom(a->items[0]);
    if (op->kind == GS_IN_PLACE && !is_method)
        return 1;
    return op->kind == GS_ELEMENT ? 2 : -1; /* the right side of an assignment */
}

/* NumPy's functions reach the engine only through a placeholder. If all the operands are small or
 * lent, this captures one of them. `*reaches` tells whether there is a placeholder in the end. */
static bool ensure_placeholder(const gs_operation *op, gs_operands *a, gs_tracer *t,
                               bool *reaches) {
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

static PyObject *call_engine(const gs_operation *op, const gs_survey *s, gs_tracer *t) {
    gs_operands a;
    bool reaches = true;
    PyObject *result = NULL;
    if (gs_operands_convert(&a, op, gs_proxy_operand) &&
        (s->has_arrays || s->has_strangers || !s->proxies || op->kind == GS_MAKING ||
         ensure_placeholder(op, &a, t, &reaches)) &&
        (reaches || op->is_ours))
        result = gs_call_with(op->ours && !s->has_stand_ins ? op->ours : op->in_engine, op, &a);
    gs_operands_release(&a);
    if (result && s->proxies && !s->has_arrays && !check_exponents(t))
        Py_CLEAR(result);
    return result;
}

PyObject *gs_run_in_engine(const gs_operation *op, const gs_survey *s, gs_tracer *t, bool wraps) {
    if (!s->has_arrays && (op->in_numpy || s->proxies) && !gs_settle_device(s->call))
        return NULL;
    gs_statement_begin();
    PyObject *result = gs_statement_end(t, call_engine(op, s, t));
    /* A composed function makes the choice of the CPU final, but only for its own sake. */
    t->choice.is_final &= t->choice.device && gs_is_gpu(t->choice.device);
    bool may_lend = false;
    if (wraps)
        result = gs_wrap_result(s, result, &may_lend);
    if (may_lend)
        gs_note_loans(op);
    return result;
}

/* CUDA's errors are all RuntimeErrors, and some are ValueErrors too. */
bool gs_is_refusal(const gs_fused_call *call) {
    if (PyErr_ExceptionMatches(PyExc_NotImplementedError) ||
        (PyErr_ExceptionMatches(PyExc_MemoryError) && call->min_size))
        return true;
    return !PyErr_ExceptionMatches(PyExc_RuntimeError) &&
           (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError) ||
            PyErr_ExceptionMatches(PyExc_IndexError) ||
            PyErr_ExceptionMatches(PyExc_AttributeError) ||
            PyErr_ExceptionMatches(PyExc_ImportError) || /* for one of NVIDIA's libraries */
            PyErr_ExceptionMatches(PyExc_OverflowError));
}
