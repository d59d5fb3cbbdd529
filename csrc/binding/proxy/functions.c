/* The functions with which the package makes and reads proxies. */
#include "binding/proxy/call.h"
#include "binding/proxy/operation.h"
#include "binding/proxy/reach.h"
#include "binding/tracer/statement.h"

static bool check_call(void) {
    return gs_current_call || GS_REFUSE(PyExc_TypeError, "no fused function is running");
}

/* proxy_of_ndarray(x, is_shared)
 * Returns what the current fused function sees in place of an argument. */
static PyObject *proxy_of_ndarray(PyObject *module, PyObject *args) {
    PyObject *x;
    int is_shared;
    if (!PyArg_ParseTuple(args, "O!p", &PyArray_Type, &x, &is_shared) || !check_call())
        return NULL;
    return gs_call_take_ndarray(gs_current_call, x, is_shared);
}

/* proxy_of_stand_in(stand_in, real)
 * Does the same for a masked array or a store. */
static PyObject *proxy_of_stand_in(PyObject *module, PyObject *args) {
    PyObject *stand_in, *real;
    if (!PyArg_ParseTuple(args, "O!O", gs_stand_in_class, &stand_in, &real) || !check_call())
        return NULL;
    gs_proxy *p = gs_proxy_of_stand_in(gs_current_call, Py_NewRef(real), Py_NewRef(stand_in));
    if (p && PyArray_Check(real))
        gs_lock_ndarray(&p->locks[0], real);
    if (p && PyList_Append(gs_current_call->arguments, (PyObject *)p) < 0)
        Py_CLEAR(p);
    return (PyObject *)p;
}

/* placeholder_of_array(x)
 * Does the same for an Array, or for another library's array on a GPU. */
static PyObject *placeholder_of_array(PyObject *module, PyObject *x) {
    return check_call() ? gs_call_take_array(gs_current_call, x) : NULL;
}

/* reach(roots, home, budget)
 * See gs_reach. */
static PyObject *reach(PyObject *module, PyObject *args) {
    PyObject *roots, *home;
    Py_ssize_t budget;
    if (!PyArg_ParseTuple(args, "O!Un", &PyTuple_Type, &roots, &home, &budget))
        return NULL;
    return gs_reach(PySequence_Fast_ITEMS(roots), PyTuple_GET_SIZE(roots), home, budget);
}

/* count_references()
 * Notes that no reference that exists now to the current call's arguments is a loan. */
static PyObject *count_references(PyObject *module, PyObject *unused) {
    if (!check_call())
        return NULL;
    gs_call_count_references(gs_current_call);
    Py_RETURN_NONE;
}

static PyObject *lend_operand(gs_proxy *p) {
    PyObject *operand = gs_proxy_operand(p);
    gs_proxy_base(p)->may_be_lent |= operand && operand == p->real;
    return operand;
}

/* operand_of(x)
 * Returns x with what the engine should be given in place of its proxies. */
static PyObject *operand_of(PyObject *module, PyObject *x) {
    return gs_replace_proxies(x, lend_operand);
}

/* real_of(x)
 * Returns x with real objects in place of its proxies. */
static PyObject *real_of(PyObject *module, PyObject *x) { return gs_replace_proxies(x, gs_lend); }

/* real_if_any(proxy)
 * Returns the real object without bringing it up to date, or None if there is none yet. */
static PyObject *real_if_any(PyObject *module, PyObject *x) {
    PyObject *real = gs_is_proxy(x) ? ((gs_proxy *)x)->real : NULL;
    return Py_NewRef(real ? real : Py_None);
}

/* deliver_at_end(placeholder, out)
 * Has the current call's last evaluation write a value to `out`. */
static PyObject *deliver_at_end(PyObject *module, PyObject *args) {
    if (!check_call())
        return NULL;
    PyObject **list = &gs_current_call->deliveries;
    if ((!*list && !(*list = PyList_New(0))) || PyList_Append(*list, args) < 0)
        return NULL;
    Py_RETURN_NONE;
}

/* is_in_fused_function()
 * Returns whether the caller is the code of a user's fused function. */
static PyObject *is_in_fused_function(PyObject *module, PyObject *unused) {
    return PyBool_FromLong(gs_tracer_of_statement() != NULL);
}

/* run_statement(function, *args)
 * Calls a function of the package that works on placeholders, from within a fused function. */
static PyObject *run_statement(PyObject *module, PyObject *const *args, Py_ssize_t nargs) {
    gs_tracer *t = gs_tracer_of_statement();
    if (!t || !nargs)
        return PyErr_Format(PyExc_TypeError, "expected a function, within a fused function");
    gs_statement_begin();
    return gs_statement_end(t, PyObject_Vectorcall(args[0], args + 1, nargs - 1, NULL));
}

/* positions_of_objects(items, counts_ndarrays)
 * Returns the positions in a list or tuple of whatever is not a number, a string or the like. */
static PyObject *positions_of_objects(PyObject *module, PyObject *args) {
    PyObject *items;
    int counts_ndarrays;
    if (!PyArg_ParseTuple(args, "Op", &items, &counts_ndarrays))
        return NULL;
    if (!PyList_Check(items) && !PyTuple_Check(items))
        return PyErr_Format(PyExc_TypeError, "expected a list or a tuple");
    PyObject *positions = PyList_New(0);
    for (Py_ssize_t i = 0; positions && i < Py_SIZE(items); i++) {
        PyObject *item = PySequence_Fast_GET_ITEM(items, i);
        if (gs_is_atom(item) || (!counts_ndarrays && PyArray_CheckExact(item)))
            continue;
        PyObject *position = PyLong_FromSsize_t(i);
        if (!position || PyList_Append(positions, position) < 0)
            Py_CLEAR(positions);
        Py_XDECREF(position);
    }
    return positions;
}

/* min_size()
 * Returns the number of elements below which the current or next fused call leaves work to NumPy.
 */
static PyObject *min_size(PyObject *module, PyObject *unused) {
    return PyLong_FromLongLong(gs_current_call ? gs_current_call->min_size
                                               : gs_min_size_for(NULL, false));
}

/* set_min_size(elements)
 * Sets that number, or with -1 goes back to the default. Returns the old setting. */
static PyObject *set_min_size(PyObject *module, PyObject *elements) {
    const int64_t old = gs_min_size, new = PyLong_AsLongLong(elements);
    if (PyErr_Occurred())
        return NULL;
    gs_min_size = new;
    return PyLong_FromLongLong(old);
}

PyMethodDef gs_proxy_functions[] = {
    {"proxy_of_ndarray", proxy_of_ndarray, METH_VARARGS, NULL},
    {"proxy_of_stand_in", proxy_of_stand_in, METH_VARARGS, NULL},
    {"placeholder_of_array", placeholder_of_array, METH_O, NULL},
    {"reach", reach, METH_VARARGS, NULL},
    {"count_references", count_references, METH_NOARGS, NULL},
    {"operand_of", operand_of, METH_O, NULL},
    {"real_of", real_of, METH_O, NULL},
    {"real_if_any", real_if_any, METH_O, NULL},
    {"deliver_at_end", deliver_at_end, METH_VARARGS, NULL},
    {"is_in_fused_function", is_in_fused_function, METH_NOARGS, NULL},
    {"run_statement", GS_METHOD(run_statement), METH_FASTCALL, NULL},
    {"positions_of_objects", positions_of_objects, METH_VARARGS, NULL},
    {"min_size", min_size, METH_NOARGS, NULL},
    {"set_min_size", set_min_size, METH_O, NULL},
    {NULL},
};
