/* Defines the gates, which are constants of a script's rewritten code. They are used by subscript,
 * as in CALLEE[f], because that is the cheapest way for Python to call into C. */
#include "binding/script/script.h"

typedef struct {
    PyObject_HEAD
    PyObject *(*pass)(PyObject *x);
} gate;

static PyObject *pass_object(PyObject *x) { return gs_cross_to_object(x, false); }
static PyObject *pass_receiver(PyObject *x) { return gs_cross_to_object(x, true); }

/* The value of an assignment has been computed before its target. */
static PyObject *pass_target(PyObject *x) {
    return gs_script_has_proxies() ? pass_object(x) : Py_NewRef(x);
}

static PyObject *pass_to_library(PyObject *x) {
    gs_loans loans;
    gs_loans_begin(&loans);
    PyObject *lent = gs_loans_add(&loans, x);
    gs_loans_end(&loans, false);
    return lent;
}

/* Lends what the running function returns, if a library has called it. */
static PyObject *pass_result(PyObject *x) {
    const bool may_be_lent =
        gs_is_proxy(x) || PyTuple_CheckExact(x) || PyList_CheckExact(x) || PyDict_CheckExact(x);
    PyFrameObject *frame = may_be_lent && gs_script_has_proxies() ? PyEval_GetFrame() : NULL;
    PyFrameObject *above = frame ? PyFrame_GetBack(frame) : NULL;
    int caller = GS_USER;
    if (above)
        caller = above == gs_crossing_frame ? GS_LIBRARY : gs_owner_of(above, gs_script);
    Py_XDECREF(above);
    if (caller < 0)
        return NULL;
    return caller == GS_LIBRARY ? pass_to_library(x) : Py_NewRef(x);
}

static PyObject *pass(PyObject *self, PyObject *x) { return ((gate *)self)->pass(x); }

static PyMappingMethods mapping = {.mp_subscript = pass};

/* clang-format off */
static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Gate",
    .tp_basicsize = sizeof(gate),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_as_mapping = &mapping,
};
/* clang-format on */

static PyObject *new_gate(PyObject *(*pass_one)(PyObject *)) {
    gate *g = PyObject_New(gate, &type);
    if (g)
        g->pass = pass_one;
    return (PyObject *)g;
}

PyObject *gs_new_gates(void) {
    if (PyType_Ready(&type) < 0 || !gs_init_crossings())
        return NULL;
    /* clang-format off */
    return Py_BuildValue("{sN sN sN sN sN sN}",
        "CALLEE", new_gate(gs_cross_to_callee),
        "RECEIVER", new_gate(pass_receiver),
        "OBJECT", new_gate(pass_object),
        "TARGET", new_gate(pass_target),
        "RESULT", new_gate(pass_result),
        "REAL", new_gate(pass_to_library));
    /* clang-format on */
}
