/* Finds the manner of a function or an object. Every gate asks, so the package's answers are kept
 * in a table, by the address of the code or the class. */
#include "binding/script/script.h"

enum { SLOTS = 4096, MOST_ENTRIES = SLOTS / 2 };

/* What the manner is for. A class has one for each. */
typedef enum { TO_CALL, TO_CALL_INSTANCES, TO_USE_INSTANCES } purpose;

typedef struct {
    uintptr_t key;  /* an address plus a purpose, or 0 */
    PyObject *held; /* keeps that address from being used again, unless it is NULL */
    gs_manner manner;
} entry;

static entry table[SLOTS];
static int entries;
static PyObject *judges; /* a tuple of the package's functions, one for each purpose */

static entry *find(uintptr_t key) {
    size_t slot = key * 0x9e3779b97f4a7c15u >> 52;
    while (table[slot].key && table[slot].key != key)
        slot = (slot + 1) % SLOTS;
    return &table[slot];
}

void gs_forget_manners(void) {
    entries = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        table[slot].key = 0;
        Py_CLEAR(table[slot].held);
    }
}

/* A debugger is not to step into the package here. */
static bool ask(PyObject *judge, PyObject *x, gs_manner *manner) {
    PyThreadState_EnterTracing(PyThreadState_Get());
    PyObject *answer = PyObject_CallOneArg(judge, x);
    PyThreadState_LeaveTracing(PyThreadState_Get());
    int way = 0, when = 0;
    const bool ok = answer && PyArg_ParseTuple(answer, "iiO", &way, &when, &manner->stand_in);
    manner->way = way;
    manner->when = when;
    Py_XDECREF(answer);
    return ok;
}

static bool learn(PyObject *x, purpose p, uintptr_t key, PyObject *held, gs_manner *manner) {
    *manner = (gs_manner){GS_DIRECT};
    if (!judges || !Py_IsInitialized()) /* The package may be gone while the interpreter exits. */
        return true;
    if (!ask(PyTuple_GET_ITEM(judges, p), x, manner))
        return false;
    if (entries >= MOST_ENTRIES)
        gs_forget_manners();
    if (!find(key)->key) {
        *find(key) = (entry){key, Py_XNewRef(held), *manner};
        entries++;
    }
    return true;
}

static bool look_up(PyObject *x, purpose p, const void *address, void *held, gs_manner *manner) {
    const uintptr_t key = (uintptr_t)address + p;
    const entry *known = find(key);
    *manner = known->manner;
    return known->key || learn(x, p, key, held, manner);
}

bool gs_manner_of_object(PyObject *x, gs_manner *manner) {
    return look_up((PyObject *)Py_TYPE(x), TO_USE_INSTANCES, Py_TYPE(x), Py_TYPE(x), manner);
}

static bool manner_of_instance(PyObject *x, gs_manner *manner) {
    if (!look_up((PyObject *)Py_TYPE(x), TO_CALL_INSTANCES, Py_TYPE(x), Py_TYPE(x), manner))
        return false;
    if (manner->way == GS_VARIES)
        return look_up(x, TO_CALL, x, x, manner);
    if (manner->way != GS_PARTIAL)
        return true;
    PyObject *inner = PyObject_GetAttrString(x, "func");
    const bool ok = inner && gs_manner_of_callee(inner, manner);
    Py_XDECREF(inner);
    manner->when = GS_NEVER;
    return ok;
}

bool gs_manner_of_callee(PyObject *x, gs_manner *manner) {
    if (PyMethod_Check(x))
        x = PyMethod_GET_FUNCTION(x);
    if (PyFunction_Check(x)) {
        PyObject *code = PyFunction_GET_CODE(x);
        *manner = (gs_manner){GS_DIRECT};
        return gs_is_rewritten((PyCodeObject *)code) || look_up(x, TO_CALL, code, code, manner);
    }
    if (PyCFunction_CheckExact(x) || PyCMethod_CheckExact(x))
        return look_up(x, TO_CALL, ((PyCFunctionObject *)x)->m_ml, NULL, manner);
    return PyType_Check(x) ? look_up(x, TO_CALL, x, x, manner) : manner_of_instance(x, manner);
}

/* judge_manners_by(to_call, to_call_instances, to_use_instances)
 * Each of these functions returns the fields of a gs_manner. */
static PyObject *judge_by(PyObject *module, PyObject *args) {
    if (PyTuple_GET_SIZE(args) != TO_USE_INSTANCES + 1)
        return PyErr_Format(PyExc_TypeError, "expected three functions");
    Py_XSETREF(judges, Py_NewRef(args));
    gs_forget_manners();
    Py_RETURN_NONE;
}

PyMethodDef gs_manner_functions[] = {{"judge_manners_by", judge_by, METH_VARARGS, NULL}, {NULL}};
