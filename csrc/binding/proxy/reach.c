/* Searches the objects that a function can reach. reach.h says which those are. */
#include "binding/proxy/reach.h"

#include "binding/hooks.h"
#include "binding/proxy/operation.h"

enum {
    ATOMS_FOR_ONE_OBJECT = 32,   /* which take about as long to pass over */
    LEVELS_IN_LIBRARY_ARRAY = 7, /* as from a DataFrame to the ndarrays of its blocks */
    FAILED = -1,
    OVER_BUDGET = 1,
};

/* The functions here return 0, FAILED or OVER_BUDGET, as a visitor of tp_traverse does. */
typedef struct {
    PyObject *found, *seen; /* a list, and the set of the addresses that have been met */
    PyObject *home;
    int64_t budget; /* in atoms */
    int levels;     /* how much further to go into a library's array */
} search;

/* Sets `*is_new` for an object that is not an atom, and has not been met before. */
static int meet(search *s, PyObject *x, bool *is_new) {
    *is_new = false;
    if (--s->budget < 0)
        return OVER_BUDGET;
    if (!x || (!PyType_Check(x) && gs_is_atom(x)))
        return 0;
    const Py_ssize_t before = PySet_GET_SIZE(s->seen);
    PyObject *address = PyLong_FromVoidPtr(x);
    const int status = address ? PySet_Add(s->seen, address) : FAILED;
    Py_XDECREF(address);
    *is_new = PySet_GET_SIZE(s->seen) > before;
    s->budget -= *is_new ? ATOMS_FOR_ONE_OBJECT : 0;
    return status;
}

static int add(PyObject *x, void *context) {
    search *s = context;
    bool is_new;
    const int status = meet(s, x, &is_new);
    return is_new ? PyList_Append(s->found, x) : status;
}

static int traverse(PyObject *x, visitproc visit, search *s) {
    return PyObject_IS_GC(x) ? Py_TYPE(x)->tp_traverse(x, visit, s) : 0;
}

/* Adds only the ndarrays that are within a few levels of a library's array. */
static int add_ndarrays(PyObject *x, void *context) {
    search *s = context;
    if (PyArray_Check(x))
        return add(x, s);
    if (--s->budget < 0)
        return OVER_BUDGET;
    if (!s->levels || PyType_Check(x) || PyModule_Check(x) || PyFunction_Check(x))
        return 0;
    s->levels--;
    const int status = traverse(x, add_ndarrays, s);
    s->levels++;
    return status;
}

/* Returns 1 if the module with these globals is the user's, 0 if not, or FAILED. */
static int is_users(const search *s, PyObject *globals) {
    PyObject *answer = gs_call_hook(GS_HOOK_is_users, "(OO)", gs_module_name(globals), s->home);
    Py_XDECREF(answer);
    return answer ? answer == Py_True : FAILED;
}

/* Adds the variables of a module that have these names, and the same of any user's module among
 * them. */
static int add_named(search *s, PyObject *variables, PyObject *names, int depth) {
    enum { MAX_DEPTH = 4 }; /* of a name such as package.module.array */
    int status = 0;
    for (Py_ssize_t i = 0; !status && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *x = Py_XNewRef(PyDict_GetItem(variables, PyTuple_GET_ITEM(names, i)));
        status = x ? add(x, s) : 0;
        if (!status && x && PyModule_Check(x) && depth < MAX_DEPTH) {
            status = is_users(s, PyModule_GetDict(x));
            status = status > 0 ? add_named(s, PyModule_GetDict(x), names, depth + 1) : status;
        }
        Py_XDECREF(x);
    }
    return status;
}

static int add_named_by_code(search *s, PyObject *code, PyObject *globals) {
    PyObject *names = ((PyCodeObject *)code)->co_names;
    PyObject *constants = ((PyCodeObject *)code)->co_consts;
    int status = add_named(s, globals, names, 0);
    if (!status) /* for the modules that it imports itself */
        status = add_named(s, PyImport_GetModuleDict(), names, 0);
    for (Py_ssize_t i = 0; !status && i < PyTuple_GET_SIZE(constants); i++)
        if (PyCode_Check(PyTuple_GET_ITEM(constants, i)))
            status = add_named_by_code(s, PyTuple_GET_ITEM(constants, i), globals);
    return status;
}

static int search_function(search *s, const PyFunctionObject *f) {
    int status = add(f->func_dict, s); /* where a decorator keeps __wrapped__ */
    const int is_searched = status ? 0 : is_users(s, f->func_globals);
    if (is_searched <= 0)
        return status ? status : is_searched;
    PyObject *const held[] = {f->func_closure, f->func_defaults, f->func_kwdefaults};
    for (int i = 0; !status && i < GS_COUNT_OF(held); i++)
        status = add(held[i], s);
    return status ? status : add_named_by_code(s, f->func_code, f->func_globals);
}

static int add_items(search *s, PyObject *array_of_objects) {
    if (gs_ndarray_size(array_of_objects) > s->budget)
        return OVER_BUDGET;
    PyObject *items = PyArray_ToList((PyArrayObject *)array_of_objects);
    const int status = items ? add(items, s) : FAILED;
    Py_XDECREF(items);
    return status;
}

static int search_object(search *s, PyObject *x) {
    if (PyArray_CheckExact(x))
        return PyArray_ISOBJECT((PyArrayObject *)x) ? add_items(s, x) : 0;
    if (PyModule_Check(x))
        return 0;
    if (PyWeakref_CheckRefExact(x)) {
        PyObject *target = PyObject_CallNoArgs(x);
        const int status = target ? add(target, s) : FAILED;
        Py_XDECREF(target);
        return status;
    }
    if (PyFunction_Check(x))
        return search_function(s, (PyFunctionObject *)x);
    if (gs_is_proxy(x))
        return add(((gs_proxy *)x)->real, s);
    if (PyDict_Check(x) || PyList_Check(x) || PyTuple_Check(x) || PyCell_Check(x))
        return traverse(x, add, s);
    const bool is_class = PyType_Check(x);
    PyObject *way =
        gs_call_hook(GS_HOOK_way_to_search, "(OO)", is_class ? x : (PyObject *)Py_TYPE(x), s->home);
    if (!way)
        return FAILED;
    int status = 0;
    if (is_class ? !PyUnicode_CompareWithASCIIString(way, "user's") : !PyObject_Not(way)) {
        const bool is_array = !PyUnicode_CompareWithASCIIString(way, "array");
        status = traverse(x, is_array ? add_ndarrays : add, s);
    }
    Py_DECREF(way);
    return status;
}

PyObject *gs_reach(PyObject *const *roots, Py_ssize_t count, PyObject *home, int64_t budget) {
    search s = {PyList_New(0), PySet_New(NULL), home, budget * ATOMS_FOR_ONE_OBJECT,
                LEVELS_IN_LIBRARY_ARRAY};
    int status = s.found && s.seen ? 0 : FAILED;
    for (Py_ssize_t i = 0; !status && i < count; i++)
        status = add(roots[i], &s);
    for (Py_ssize_t i = 0; !status && i < PyList_GET_SIZE(s.found); i++)
        status = search_object(&s, PyList_GET_ITEM(s.found, i));
    Py_XDECREF(s.seen);
    if (status)
        Py_XSETREF(s.found, status == FAILED ? NULL : Py_NewRef(Py_None));
    return s.found;
}
