/* Puts real objects or placeholders in place of the proxies among an operation's arguments. */
#include "binding/proxy/run.h"

void gs_operands_release(gs_operands *a) {
    for (Py_ssize_t i = 0; i < a->count; i++)
        Py_DECREF(a->items[i]);
    if (a->items != a->few)
        PyMem_Free(a->items);
}

bool gs_operands_reserve(gs_operands *a, const gs_operation *op) {
    a->count = 0;
    a->items = gs_argument_count(op) <= GS_INLINE_OPERANDS
                   ? a->few
                   : PyMem_New(PyObject *, gs_argument_count(op));
    return a->items || PyErr_NoMemory();
}

bool gs_operands_convert(gs_operands *a, const gs_operation *op,
                         PyObject *(*in_place_of)(gs_proxy *)) {
    if (!gs_operands_reserve(a, op))
        return false;
    for (; a->count < gs_argument_count(op); a->count++)
        if (!(a->items[a->count] = gs_replace_proxies(op->args[a->count], in_place_of)))
            return false;
    return true;
}

PyObject *gs_call_with(PyObject *function, const gs_operation *op, const gs_operands *a) {
    if (PyUnicode_CheckExact(function))
        return PyObject_VectorcallMethod(function, a->items, op->nargs, op->kwnames);
    return PyObject_Vectorcall(function, a->items, op->nargs, op->kwnames);
}

static PyObject *note_loan(gs_proxy *p) {
    gs_proxy_base(p)->may_be_lent = true;
    return (PyObject *)p;
}

void gs_note_loans(const gs_operation *op) {
    gs_operands a;
    gs_operands_convert(&a, op, note_loan);
    gs_operands_release(&a);
}
