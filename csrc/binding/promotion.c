#include "binding/promotion.h"

/* An operand is of a dtype, or a Python int, float or complex. */
enum { KINDS = GS_DTYPE_COUNT + 3 };

#define PLUS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
static struct {
    bool is_known;
    uint8_t argument[2], result;
} cache[0 GS_PUBLIC_OPS(PLUS_ONE)][KINDS][KINDS];

int gs_op_arity(gs_op op) {
#define FIRST(arity, ...) arity
#define ARITY(name, signature, ...) GS_APPLY(FIRST, GS_SIGNATURE_##signature(F32)),
    static const uint8_t arities[] = {GS_OPS(ARITY)};
    return arities[op];
}

static int kind_of(gs_operand operand) {
    if (operand.node)
        return gs_node_dtype(operand.node);
    return GS_DTYPE_COUNT + (PyLong_CheckExact(operand.weak)    ? 0
                             : PyFloat_CheckExact(operand.weak) ? 1
                                                                : 2);
}

static PyObject *type_of(gs_operand operand) {
    return operand.node ? (PyObject *)gs_descr(gs_node_dtype(operand.node))
                        : (PyObject *)Py_TYPE(operand.weak);
}

bool gs_promote(gs_op op, const gs_operand *operands, PyObject *dtype, gs_loop *loop) {
    const int arity = gs_op_arity(op);
    const gs_operand first = operands[0], last = operands[arity - 1];
    __typeof__(cache[0][0][0]) *known = &cache[op][kind_of(first)][kind_of(last)];
    if (known->is_known && !dtype) {
        *loop = (gs_loop){{known->argument[0], known->argument[1]}, known->result};
        return true;
    }
    PyObject *dtypes =
        gs_call_python("gridstride._dispatch", "resolve_dtypes", "(sOOO)", gs_op_name(op),
                       type_of(first), type_of(last), dtype ? dtype : Py_None);
    const bool ok = dtypes && PyArg_ParseTuple(dtypes, "O&O&O&", gs_parse_dtype, &loop->argument[0],
                                               gs_parse_dtype, &loop->argument[1], gs_parse_dtype,
                                               &loop->result);
    Py_XDECREF(dtypes);
    if (ok && !dtype)
        *known = (__typeof__(*known)){true, {loop->argument[0], loop->argument[1]}, loop->result};
    return ok;
}
