/* Asks the package for the dtypes of an op, and caches the answers for calls without dtype=. */
#include "binding/promotion.h"

#include "binding/hooks.h"

/* The kind of an operand is its dtype, or one of three more for a Python int, float or complex. */
enum { KINDS = GS_DTYPE_COUNT + 3 };

static struct known_loop {
    bool is_known;
    gs_loop loop;
} cache[GS_OP_to_BOOL][KINDS][KINDS];

static int kind_of(gs_operand operand) {
    if (operand.node)
        return gs_node_dtype(operand.node);
    if (PyLong_CheckExact(operand.weak))
        return GS_DTYPE_COUNT;
    return GS_DTYPE_COUNT + (PyFloat_CheckExact(operand.weak) ? 1 : 2);
}

static PyObject *type_of(gs_operand operand) {
    return operand.node ? (PyObject *)gs_descr(gs_node_dtype(operand.node))
                        : (PyObject *)Py_TYPE(operand.weak);
}

bool gs_promote(gs_op op, const gs_operand *operands, PyObject *dtype, gs_loop *loop) {
    const int arity = gs_op_describe(op).arity;
    const gs_operand first = operands[0], last = operands[arity - 1];
    if (gs_op_describe(op).promotion == GS_PROMOTE_NONE) {
        const gs_step_info step = gs_step_find(op, gs_node_dtype(first.node));
        *loop = (gs_loop){{gs_node_dtype(first.node), step.second}, step.result};
        return true;
    }
    struct known_loop *known = &cache[op][kind_of(first)][kind_of(last)];
    if (known->is_known && !dtype) {
        *loop = known->loop;
        return true;
    }
    PyObject *dtypes = gs_call_hook(GS_HOOK_resolve_dtypes, "(sOOO)", gs_op_describe(op).name,
                                    type_of(first), type_of(last), dtype ? dtype : Py_None);
    const bool ok = dtypes && PyArg_ParseTuple(dtypes, "O&O&O&", gs_parse_dtype, &loop->argument[0],
                                               gs_parse_dtype, &loop->argument[1], gs_parse_dtype,
                                               &loop->result);
    Py_XDECREF(dtypes);
    if (ok && !dtype)
        *known = (struct known_loop){true, *loop};
    return ok;
}
