/* Python's operators, for Array and for placeholders. */
#include "binding/invoke.h"
#include "binding/value.h"

/* Whether Python should try the other operand's method instead: it is no array, it has opted out of
 * ufuncs, or it is a Dask array, whose chunks ours may be. */
static bool should_defer_to(PyObject *other) {
    if (gs_is_value(other) || PyArray_Check(other))
        return false;
    if (other == Py_None || PyUnicode_Check(other) || PyBytes_Check(other))
        return true;
    if (PyArray_IsAnyScalar(other))
        return false;
    PyObject *type = (PyObject *)Py_TYPE(other);
    PyObject *protocol = PyObject_GetAttrString(type, "__array_ufunc__");
    const bool opts_out = protocol == Py_None;
    Py_XDECREF(protocol);
    PyErr_Clear();
    return opts_out || PyObject_HasAttrString(type, "__dask_graph__");
}

static PyObject *operate(gs_op op, PyObject *a, PyObject *b, PyObject *out) {
    if (b && (should_defer_to(a) || should_defer_to(b)))
        Py_RETURN_NOTIMPLEMENTED;
    gs_arguments arguments = {gs_op_name(op), op, {[GS_P_a] = a, [GS_P_b] = b, [GS_P_out] = out}};
    return gs_invoke(gs_build_elementwise, &arguments);
}

static PyObject *operate_in_place(gs_op op, PyObject *self, PyObject *other) {
    /* In a call on host operands a 0-d value is a NumPy scalar, which += replaces. */
    const gs_value *value = (gs_value *)self;
    const gs_expression *e = value->array ? NULL : gs_trace_expression(value->trace);
    if (!value->array && !e)
        return NULL;
    const bool is_scalar = e && !e->has_arrays && value->node->key.ndim == 0 &&
                           (!value->is_argument || value->has_views);
    return operate(op, self, other, is_scalar ? NULL : self);
}

#define DEFINE_UNARY(name)                              \
    static PyObject *unary_##name(PyObject *self) {     \
        return operate(GS_OP_##name, self, NULL, NULL); \
    }
#define DEFINE_BINARY(name)                                      \
    static PyObject *binary_##name(PyObject *a, PyObject *b) {   \
        return operate(GS_OP_##name, a, b, NULL);                \
    }                                                            \
    static PyObject *in_place_##name(PyObject *a, PyObject *b) { \
        return operate_in_place(GS_OP_##name, a, b);             \
    }
DEFINE_UNARY(negative)
DEFINE_UNARY(abs)
DEFINE_UNARY(invert)
DEFINE_BINARY(add)
DEFINE_BINARY(subtract)
DEFINE_BINARY(multiply)
DEFINE_BINARY(divide)
DEFINE_BINARY(power)
DEFINE_BINARY(bitwise_and)
DEFINE_BINARY(bitwise_or)
DEFINE_BINARY(bitwise_xor)

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? binary_power(a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? in_place_power(a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *positive(PyObject *self) {
    return gs_invoke(gs_build_copy, &(gs_arguments){"positive", 0, {[GS_P_a] = self}});
}

PyObject *gs_value_compare(PyObject *self, PyObject *other, int relation) {
    static const gs_op ops[] = {
        [Py_LT] = GS_OP_less,      [Py_LE] = GS_OP_less_equal, [Py_EQ] = GS_OP_equal,
        [Py_NE] = GS_OP_not_equal, [Py_GT] = GS_OP_greater,    [Py_GE] = GS_OP_greater_equal};
    return operate(ops[relation], self, other, NULL);
}

PyNumberMethods gs_value_operators = {
    .nb_negative = unary_negative,
    .nb_positive = positive,
    .nb_absolute = unary_abs,
    .nb_invert = unary_invert,
    .nb_add = binary_add,
    .nb_subtract = binary_subtract,
    .nb_multiply = binary_multiply,
    .nb_true_divide = binary_divide,
    .nb_power = power,
    .nb_and = binary_bitwise_and,
    .nb_or = binary_bitwise_or,
    .nb_xor = binary_bitwise_xor,
    .nb_inplace_add = in_place_add,
    .nb_inplace_subtract = in_place_subtract,
    .nb_inplace_multiply = in_place_multiply,
    .nb_inplace_true_divide = in_place_divide,
    .nb_inplace_power = power_in_place,
    .nb_inplace_and = in_place_bitwise_and,
    .nb_inplace_or = in_place_bitwise_or,
    .nb_inplace_xor = in_place_bitwise_xor,
};
