/* Implements Python's operators and conversions to numbers for proxies. */
#include "binding/proxy/slots.h"

PyObject *gs_operators[GS_OPERATOR_COUNT];

bool gs_init_operators(void) {
#define NAME(name) #name,
    static const char *const names[] = {GS_OPERATORS(NAME)};
    PyObject *operator= PyImport_ImportModule("operator");
    PyObject *builtins = operator? PyImport_ImportModule("builtins") : NULL;
    bool ok = builtins;
    for (int i = 0; ok && i < GS_OPERATOR_COUNT; i++) {
        PyObject *home = PyObject_HasAttrString(builtins, names[i]) ? builtins : operator;
        ok = (gs_operators[i] = PyObject_GetAttrString(home, names[i]));
    }
    Py_XDECREF(operator);
    Py_XDECREF(builtins);
    return ok;
}

static PyObject *apply(gs_operator which, gs_operation_kind kind, PyObject *a, PyObject *b) {
    PyObject *function = gs_operators[which], *args[] = {a, b};
    return gs_route(&(gs_operation){function, function, args, b ? 2 : 1, .kind = kind});
}

PyObject *gs_apply_to_real(gs_operator which, PyObject *proxy) {
    return apply(which, GS_LACKING, proxy, NULL);
}

/* Each entry is X(Python's number slot, the operator, the operator in place, their kinds). */
/* clang-format off */
#define BINARIES(X) \
    X(add, add, iadd, GS_QUICK, GS_IN_PLACE) \
    X(subtract, sub, isub, GS_QUICK, GS_IN_PLACE) \
    X(multiply, mul, imul, GS_QUICK, GS_IN_PLACE) \
    X(true_divide, truediv, itruediv, GS_QUICK, GS_IN_PLACE) \
    X(floor_divide, floordiv, ifloordiv, GS_QUICK, GS_IN_PLACE) \
    X(remainder, mod, imod, GS_QUICK, GS_IN_PLACE) \
    X(lshift, lshift, ilshift, GS_QUICK, GS_IN_PLACE) \
    X(rshift, rshift, irshift, GS_QUICK, GS_IN_PLACE) \
    X(and, and_, iand, GS_QUICK, GS_IN_PLACE) \
    X(or, or_, ior, GS_QUICK, GS_IN_PLACE) \
    X(xor, xor, ixor, GS_QUICK, GS_IN_PLACE) \
    X(matrix_multiply, matmul, imatmul, GS_UNKNOWN_KIND, GS_COMPOSED)
#define UNARIES(X) \
    X(negative, neg, GS_QUICK) X(positive, pos, GS_QUICK) X(absolute, abs, GS_QUICK) \
    X(invert, invert, GS_QUICK) \
    X(int, int, GS_LACKING) X(float, float, GS_LACKING) X(index, index, GS_LACKING)
/* clang-format on */

#define DEFINE_BINARY(slot, plain, in_place, kind, kind_in_place)  \
    static PyObject *binary_##slot(PyObject *a, PyObject *b) {     \
        return apply(GS_OPERATOR_##plain, kind, a, b);             \
    }                                                              \
    static PyObject *in_place_##slot(PyObject *a, PyObject *b) {   \
        return apply(GS_OPERATOR_##in_place, kind_in_place, a, b); \
    }
#define DEFINE_UNARY(slot, name, kind) \
    static PyObject *unary_##slot(PyObject *a) { return apply(GS_OPERATOR_##name, kind, a, NULL); }
BINARIES(DEFINE_BINARY)
UNARIES(DEFINE_UNARY)

static PyObject *divide_with_remainder(PyObject *a, PyObject *b) {
    return apply(GS_OPERATOR_divmod, GS_COMPOSED, a, b);
}

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? apply(GS_OPERATOR_pow, GS_QUICK, a, b)
                              : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, PyObject *modulus) {
    return apply(GS_OPERATOR_ipow, GS_IN_PLACE, a, b);
}

static int is_true(PyObject *self) {
    PyObject *answer = gs_apply_to_real(GS_OPERATOR_truth, self);
    Py_XDECREF(answer);
    return answer ? answer == Py_True : -1;
}

PyObject *gs_proxy_compare(PyObject *self, PyObject *other, int relation) {
    static const gs_operator relations[] = {
        [Py_LT] = GS_OPERATOR_lt, [Py_LE] = GS_OPERATOR_le, [Py_EQ] = GS_OPERATOR_eq,
        [Py_NE] = GS_OPERATOR_ne, [Py_GT] = GS_OPERATOR_gt, [Py_GE] = GS_OPERATOR_ge};
    return apply(relations[relation], GS_QUICK, self, other);
}

#define PLAIN_SLOT(slot, ...) .nb_##slot = binary_##slot,
#define IN_PLACE_SLOT(slot, ...) .nb_inplace_##slot = in_place_##slot,
#define UNARY_SLOT(slot, ...) .nb_##slot = unary_##slot,
#define SHARED_SLOTS                                                           \
    .nb_divmod = divide_with_remainder, .nb_power = power, .nb_bool = is_true, \
    BINARIES(PLAIN_SLOT) UNARIES(UNARY_SLOT)

PyNumberMethods gs_scalar_proxy_numbers = {SHARED_SLOTS};
PyNumberMethods gs_array_proxy_numbers = {.nb_inplace_power = power_in_place,
                                          SHARED_SLOTS BINARIES(IN_PLACE_SLOT)};
