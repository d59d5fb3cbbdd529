/* Defines the crossing, which stands for a library's function or object during one operation. */
#include "binding/profile.h"
#include "binding/proxy/run.h"
#include "binding/proxy/slots.h"
#include "binding/script/script.h"

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *target;
    gs_manner manner;
    bool is_receiver;
} crossing;

_Thread_local const PyFrameObject *gs_crossing_frame;

/* Gives proxies to a library's results, and takes over the reference. An argument that comes back
 * is the object that was given. */
static PyObject *adopt(PyObject *result, const gs_loans *loans, const gs_operation *op) {
    if (!result || !(PyArray_CheckExact(result) || PyTuple_Check(result) || PyList_Check(result)) ||
        !gs_is_in_script())
        return result;
    const Py_ssize_t count = gs_argument_count(op);
    for (Py_ssize_t i = 0; i < count; i++)
        if (op->args[i] == result)
            return result;
    bool may_lend = false;
    result = gs_wrap_result(&loans->survey, result, &may_lend);
    return result && PyArray_CheckExact(result) ? gs_share_ndarray(gs_script, result) : result;
}

static PyObject *call_with_loans(const gs_operation *op, gs_loans *loans) {
    gs_operands lent;
    PyObject *result = NULL;
    bool ok = gs_operands_reserve(&lent, op);
    const Py_ssize_t count = gs_argument_count(op);
    while (ok && lent.count < count) {
        lent.items[lent.count] = gs_loans_add(loans, op->args[lent.count]);
        ok = lent.items[lent.count];
        lent.count += ok;
    }
    const gs_meter start = gs_is_in_script() ? gs_meter_start() : (gs_meter){0};
    const PyFrameObject *outer = gs_crossing_frame;
    gs_crossing_frame = PyEval_GetFrame();
    if (ok)
        result = gs_meter_report(start, 1, "called", NULL, gs_call_with(op->in_numpy, op, &lent));
    gs_crossing_frame = outer;
    gs_operands_release(&lent);
    gs_loans_end(loans, true);
    return result;
}

/* Calls a function that leads to the crossing's target. */
static PyObject *cross(const crossing *c, PyObject *function, PyObject *const *args,
                       Py_ssize_t nargs, PyObject *kwnames) {
    const gs_operation op = {function, NULL, args, nargs, .kwnames = kwnames};
    gs_loans loans;
    gs_loans_begin(&loans);
    PyObject *result = c->manner.way == GS_BORROWS
                           ? call_with_loans(&op, &loans)
                           : PyObject_Vectorcall(function, args, nargs, kwnames);
    return adopt(result, &loans, &op);
}

/* ---- Calls ---- */

static bool begins_with_proxy(PyObject *x) {
    const bool is_sequence = PyTuple_CheckExact(x) || PyList_CheckExact(x);
    return gs_is_proxy(is_sequence && Py_SIZE(x) ? PySequence_Fast_GET_ITEM(x, 0) : x);
}

/* Returns NotImplemented if the stand-in is not wanted, or declines. */
static PyObject *try_stand_in(const crossing *c, PyObject *const *args, Py_ssize_t nargs,
                              PyObject *kwnames) {
    const gs_operation op = {c->target, c->manner.stand_in, args, nargs,
                             kwnames,   .kind = GS_MAKING};
    if (c->manner.when == GS_IF_LARGE) {
        const bool is_large = gs_is_in_script() && !gs_script->checks &&
                              gs_size_to_make(&op) >= (double)gs_script->min_size;
        return is_large ? gs_route(&op) : Py_NewRef(Py_NotImplemented);
    }
    if (c->manner.when == GS_ALWAYS || (nargs && begins_with_proxy(args[0])))
        return PyObject_Vectorcall(c->manner.stand_in, args, nargs, kwnames);
    Py_RETURN_NOTIMPLEMENTED;
}

static PyObject *call(PyObject *self, PyObject *const *args, size_t flagged, PyObject *kwnames) {
    const crossing *c = (crossing *)self;
    const Py_ssize_t nargs = PyVectorcall_NARGS(flagged);
    if (c->manner.when != GS_NEVER) {
        PyObject *result = try_stand_in(c, args, nargs, kwnames);
        if (result != Py_NotImplemented)
            return result;
        Py_DECREF(result);
    }
    return cross(c, c->target, args, nargs, kwnames);
}

/* ---- Objects ---- */

static PyObject *apply(PyObject *self, gs_operator which, PyObject *a, PyObject *b) {
    PyObject *args[] = {((crossing *)self)->target, a, b};
    return cross((crossing *)self, gs_operators[which], args, b ? 3 : 2, NULL);
}

static int status_of(PyObject *none) {
    Py_XDECREF(none);
    return none ? 0 : -1;
}

/* A real ndarray that meets a proxy gets one too. Then `table[indices]` is looked up where the
 * indices are, and `row[...] = grid[0]` moves only that row. An array of objects takes the proxy
 * itself. */
static bool meets_proxy(const crossing *c, PyObject *key, PyObject *value) {
    return PyArray_CheckExact(c->target) &&
           !PyDataType_REFCHK(PyArray_DESCR((PyArrayObject *)c->target)) &&
           (begins_with_proxy(key) || (value && gs_is_proxy(value))) && gs_is_in_script();
}

static PyObject *index_by_proxy(const crossing *c, PyObject *key, PyObject *value) {
    PyObject *proxy = gs_proxy_of_shared(gs_script, Py_NewRef(c->target)), *result = NULL;
    if (proxy && value)
        result = PyObject_SetItem(proxy, key, value) == 0 ? Py_NewRef(Py_None) : NULL;
    else if (proxy)
        result = PyObject_GetItem(proxy, key);
    Py_XDECREF(proxy);
    return result;
}

static PyObject *get_item(PyObject *self, PyObject *key) {
    return meets_proxy((crossing *)self, key, NULL) ? index_by_proxy((crossing *)self, key, NULL)
                                                    : apply(self, GS_OPERATOR_getitem, key, NULL);
}

static int set_item(PyObject *self, PyObject *key, PyObject *value) {
    const crossing *c = (crossing *)self;
    if (!value)
        return PyObject_DelItem(c->target, key);
    return status_of(meets_proxy(c, key, value) ? index_by_proxy(c, key, value)
                                                : apply(self, GS_OPERATOR_setitem, key, value));
}

static PyObject *get_attribute(PyObject *self, PyObject *name) {
    const crossing *c = (crossing *)self;
    if (!c->is_receiver)
        return apply(self, GS_OPERATOR_getattr, name, NULL);
    PyObject *method = PyObject_GetAttr(c->target, name);
    if (method)
        Py_SETREF(method, gs_cross_to_callee(method));
    return method;
}

static int set_attribute(PyObject *self, PyObject *name, PyObject *value) {
    return value ? status_of(apply(self, GS_OPERATOR_setattr, name, value))
                 : PyObject_DelAttr(((crossing *)self)->target, name);
}

static PyObject *multiply_matrices(PyObject *self, PyObject *other) {
    return apply(self, GS_OPERATOR_matmul, other, NULL);
}

/* ---- The type ---- */

static crossing *spare; /* One is freed and another made for nearly every operation. */

static void dealloc(PyObject *self) {
    Py_DECREF(((crossing *)self)->target);
    if (spare)
        PyObject_Free(self);
    else
        spare = (crossing *)self;
}

/* Python names a callee by this in its errors about `*` and `**` arguments. */
static PyObject *repr(PyObject *self) { return PyObject_Repr(((crossing *)self)->target); }

static PyMappingMethods mapping = {NULL, get_item, set_item};
static PyNumberMethods numbers = {.nb_matrix_multiply = multiply_matrices};

/* clang-format off */
static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "gridstride._core.Crossing",
    .tp_basicsize = sizeof(crossing),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_dealloc = dealloc,
    .tp_repr = repr,
    .tp_call = PyVectorcall_Call,
    .tp_vectorcall_offset = offsetof(crossing, vectorcall),
    .tp_getattro = get_attribute,
    .tp_setattro = set_attribute,
    .tp_as_mapping = &mapping,
    .tp_as_number = &numbers,
};
/* clang-format on */

static PyObject *cross_to(PyObject *target, gs_manner manner, bool is_receiver) {
    if (manner.way == GS_DIRECT && manner.when == GS_NEVER)
        return Py_NewRef(target);
    crossing *c =
        spare ? (crossing *)PyObject_Init((PyObject *)spare, &type) : PyObject_New(crossing, &type);
    spare = NULL;
    if (c) {
        c->vectorcall = call;
        c->target = Py_NewRef(target);
        c->manner = manner;
        c->is_receiver = is_receiver;
    }
    return (PyObject *)c;
}

PyObject *gs_cross_to_object(PyObject *object, bool is_receiver) {
    gs_manner manner;
    return gs_manner_of_object(object, &manner) ? cross_to(object, manner, is_receiver) : NULL;
}

PyObject *gs_cross_to_callee(PyObject *callee) {
    gs_manner manner;
    return gs_manner_of_callee(callee, &manner) ? cross_to(callee, manner, false) : NULL;
}

bool gs_init_crossings(void) { return PyType_Ready(&type) == 0; }
