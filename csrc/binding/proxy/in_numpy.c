/* Runs an operation in NumPy. */
#include "binding/hooks.h"
#include "binding/proxy/run.h"
#include "binding/tracer/statement.h"
#include "host/memory.h"

static PyObject *as_tuple(const gs_operands *a) {
    PyObject *items = PyTuple_New(a->count);
    for (Py_ssize_t i = 0; items && i < a->count; i++)
        PyTuple_SET_ITEM(items, i, Py_NewRef(a->items[i]));
    return items;
}

/* Lets the package run the operation in NumPy, and compare the engine's result if it `compares`. */
static PyObject *check(const gs_operation *op, const gs_operands *a, bool compares) {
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
    gs_operands a;
    PyObject *result = NULL;
    gs_statement_begin();
    if (gs_operands_convert(&a, op, where_it_is))
        result = gs_call_hook(GS_HOOK_run_on_copies, "(ONO)", op->in_numpy, as_tuple(&a),
                              op->kwnames ? op->kwnames : Py_None);
    gs_operands_release(&a);
    return gs_statement_end(s->call->tracer, result);
}

static PyObject *on_reals(const gs_operation *op, const gs_survey *s, bool compares) {
    gs_operands a;
    PyObject *result = NULL;
    /* NumPy cannot reuse a temporary that a proxy holds, so it allocates more than it would. */
    const bool keeps_memory = s->product * s->itemsize >= GS_MIN_KEPT_BYTES && !s->has_strangers &&
                              op->kind != GS_VIEW &&
                              gs_survey_size(s, GS_QUICK) * s->itemsize >= GS_MIN_KEPT_BYTES;
    PyObject *allocator = NULL;
    if (gs_operands_convert(&a, op, gs_proxy_real) &&
        (!keeps_memory || (allocator = gs_use_kept_memory())))
        result = s->call->checks ? check(op, &a, compares) : gs_call_with(op->in_numpy, op, &a);
    gs_restore_allocator(allocator);
    gs_operands_release(&a);
    if (s->has_placeholders && gs_survey_size(s, GS_QUICK) > 1)
        gs_note_homecoming(s->call);
    return result;
}

PyObject *gs_run_in_numpy(const gs_operation *op, const gs_survey *s, bool wraps, bool compares) {
    /* A callback may use the proxies while NumPy is still at work. */
    bool may_lend = !wraps || s->has_strangers;
    if (may_lend)
        gs_note_loans(op);
    const bool tries_copies = s->has_placeholders && prefers_copies(op, s);
    PyObject *result = tries_copies ? on_copies(op, s) : NULL;
    if (!tries_copies || result == Py_NotImplemented)
        Py_XSETREF(result, on_reals(op, s, compares));
    if (wraps)
        result = gs_wrap_result(s, result, &may_lend);
    if (may_lend)
        gs_note_loans(op);
    return result;
}
