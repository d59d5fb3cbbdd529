/* Implements Python's operators for Arrays and placeholders. */
#include "binding/hooks.h"
#include "binding/invoke.h"
#include "binding/value.h"

static bool is_other_type(PyObject *operand) {
    return operand == Py_None || PyUnicode_Check(operand) || PyBytes_Check(operand) ||
           !gs_is_plain(operand);
}

/* Returns whether this is `[0] * n` with an integer scalar, which NumPy leaves to the list or
 * tuple. */
static bool repeats(PyObject *sequence, PyObject *count) {
    if (!gs_is_scalar(count) || !(PyList_Check(sequence) || PyTuple_Check(sequence)))
        return false;
    const gs_value *value = (gs_value *)count;
    return value->array ? gs_is_integer(value->array->dtype)
                        : value->view && gs_is_integer(value->view->dtype);
}

static PyObject *operate(gs_op op, PyObject *a, PyObject *b, PyObject *out) {
    if (op == GS_OP_multiply && (repeats(a, b) || repeats(b, a)))
        Py_RETURN_NOTIMPLEMENTED;
    /* An operand of another type may have to be given its turn, which the package decides. */
    if (b && (is_other_type(a) || is_other_type(b)))
        return gs_call_hook(GS_HOOK_run_operator, "(sOOO)", gs_op_describe(op).name, a, b,
                            out ? out : Py_None);
    gs_arguments arguments = {
        gs_op_describe(op).name, op, {[GS_P_a] = a, [GS_P_b] = b, [GS_P_out] = out}};
    return gs_invoke(gs_build_elementwise, &arguments);
}

static PyObject *operate_in_place(gs_op op, PyObject *self, PyObject *other) {
    return operate(op, self, other, gs_is_scalar(self) ? NULL : self);
}

#define DEFINE_UNARY(name, slot)                        \
    static PyObject *unary_##name(PyObject *self) {     \
        return operate(GS_OP_##name, self, NULL, NULL); \
    }
#define DEFINE_BINARY(name, slot)                                \
    static PyObject *binary_##name(PyObject *a, PyObject *b) {   \
        return operate(GS_OP_##name, a, b, NULL);                \
    }                                                            \
    static PyObject *in_place_##name(PyObject *a, PyObject *b) { \
        return operate_in_place(GS_OP_##name, a, b);             \
    }
/* Each entry is X(op, the name of Python's number slot). */
#define UNARIES(X) X(negative, negative) X(abs, absolute) X(invert, invert)
/* clang-format off */
#define BINARIES(X) \
    X(add, add) X(subtract, subtract) X(multiply, multiply) X(divide, true_divide) \
    X(floor_divide, floor_divide) X(remainder, remainder) X(left_shift, lshift) \
    X(right_shift, rshift) X(bitwise_and, and) X(bitwise_or, or) X(bitwise_xor, xor)
/* clang-format on */
UNARIES(DEFINE_UNARY)
BINARIES(DEFINE_BINARY)

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? operate(GS_OP_power, a, b, NULL) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? operate_in_place(GS_OP_power, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *dot(PyObject *a, PyObject *b) {
    return gs_invoke(gs_build_dot, &(gs_arguments){"matmul", true, {[GS_P_a] = a, [GS_P_b] = b}});
}

static PyObject *dot_with_columns(PyObject *vector, PyObject *matrix, const int64_t *shape) {
    const gs_index swap = {.ndim = 2, .axis = {{1, shape[1], 1}, {0, shape[0], 1}}};
    PyObject *columns = gs_value_index(matrix, &swap);
    PyObject *result = columns ? dot(vector, columns) : NULL;
    Py_XDECREF(columns);
    return result;
}

/* Implements `a @ b`. A product with a vector is one reduction, which solvers make at every step.
 * All other cases go to the package. */
static PyObject *matrix_multiply(PyObject *a, PyObject *b) {
    gs_form x = {.ndim = 0}, y = {.ndim = 0};
    if (gs_is_value(a) && gs_is_value(b) && !(gs_value_form(a, &x) && gs_value_form(b, &y)))
        return NULL;
    if (!x.ndim || !y.ndim || x.ndim + y.ndim > 3 || x.shape[x.ndim - 1] != y.shape[0])
        return gs_call_hook(GS_HOOK_run_operator, "(sOOO)", "matmul", a, b, Py_None);
    return y.ndim == 1 ? dot(a, b) : dot_with_columns(a, b, y.shape);
}

static gs_node *build_positive(gs_expression *e, const gs_arguments *arguments) {
    return gs_expression_node(e, arguments->value[GS_P_a]);
}

static PyObject *positive(PyObject *self) {
    return gs_invoke(build_positive, &(gs_arguments){"positive", 0, {[GS_P_a] = self}});
}

PyObject *gs_value_compare(PyObject *self, PyObject *other, int relation) {
    static const gs_op ops[] = {
        [Py_LT] = GS_OP_less,      [Py_LE] = GS_OP_less_equal, [Py_EQ] = GS_OP_equal,
        [Py_NE] = GS_OP_not_equal, [Py_GT] = GS_OP_greater,    [Py_GE] = GS_OP_greater_equal};
    return operate(ops[relation], self, other, NULL);
}

#define UNARY_SLOT(name, slot) .nb_##slot = unary_##name,
#define BINARY_SLOTS(name, slot) .nb_##slot = binary_##name, .nb_inplace_##slot = in_place_##name,
PyNumberMethods gs_value_operators = {.nb_positive = positive,
                                      .nb_matrix_multiply = matrix_multiply,
                                      .nb_power = power,
                                      .nb_inplace_power = power_in_place,
                                      UNARIES(UNARY_SLOT) BINARIES(BINARY_SLOTS)};
