/* Lends a library the proxies among its arguments, also within tuples, lists and dicts. */
#include "binding/script/script.h"

enum {
    MAX_NESTING = 6,
    /* A longer container is searched only if a proxy is among its first or last items. A library
     * that looks at one item in each call is then not made to wait for all of them. */
    SHORT = 64,
};

void gs_loans_begin(gs_loans *loans) {
    loans->survey.call = gs_script;
    loans->survey.proxies = 0;
    loans->swaps = NULL;
}

/* A named tuple counts, as it has nothing but its items. */
static bool is_sequence(PyObject *x) {
    return PyList_Check(x) || (PyTuple_Check(x) && !Py_TYPE(x)->tp_dictoffset);
}

static bool holds_proxy(PyObject *x, int depth) {
    if (gs_is_proxy(x) || depth == MAX_NESTING)
        return gs_is_proxy(x);
    const Py_ssize_t most = SHORT >> depth;
    if (is_sequence(x)) {
        PyObject **items = PySequence_Fast_ITEMS(x);
        for (Py_ssize_t i = 0; i < gs_min(Py_SIZE(x), most); i++)
            if (holds_proxy(items[i], depth + 1))
                return true;
        return Py_SIZE(x) > most && holds_proxy(items[Py_SIZE(x) - 1], depth + 1);
    }
    PyObject *value;
    for (Py_ssize_t at = 0, i = 0; PyDict_Check(x) && i < most && PyDict_Next(x, &at, NULL, &value);
         i++)
        if (holds_proxy(value, depth + 1))
            return true;
    return false;
}

static PyObject *lend(gs_loans *loans, PyObject *x, int depth);

static PyObject *item_of(PyObject *container, PyObject *key) {
    if (PyDict_Check(container))
        return PyDict_GetItem(container, key);
    const Py_ssize_t i = PyLong_AsSsize_t(key);
    return i < Py_SIZE(container) ? PyList_GET_ITEM(container, i) : NULL;
}

/* Replaces an item that is there, without running the code of a subclass. */
static bool put(PyObject *container, PyObject *key, PyObject *item) {
    return PyDict_Check(container)
               ? PyDict_SetItem(container, key, item) == 0
               : PyList_SetItem(container, PyLong_AsSsize_t(key), Py_NewRef(item)) == 0;
}

static bool swap(gs_loans *loans, PyObject *container, PyObject *key, int depth) {
    PyObject *old = Py_XNewRef(item_of(container, key));
    PyObject *new = old ? lend(loans, old, depth + 1) : NULL, *record = NULL;
    bool ok = new == old;
    if (new && new != old && (loans->swaps || (loans->swaps = PyList_New(0))))
        ok = (record = PyTuple_Pack(4, container, key, old, new)) &&
             PyList_Append(loans->swaps, record) == 0 && put(container, key, new);
    Py_XDECREF(record);
    Py_XDECREF(new);
    Py_XDECREF(old);
    return ok;
}

static bool lend_in_place(gs_loans *loans, PyObject *container, int depth) {
    PyObject *keys = PyDict_Check(container) ? PyDict_Keys(container)
                                             : PyObject_CallFunction((PyObject *)&PyRange_Type, "n",
                                                                     Py_SIZE(container));
    const Py_ssize_t count = keys ? PySequence_Size(keys) : 0;
    bool ok = keys;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        PyObject *key = PySequence_GetItem(keys, i);
        ok = key && swap(loans, container, key, depth);
        Py_XDECREF(key);
    }
    Py_XDECREF(keys);
    return ok;
}

static PyObject *lend(gs_loans *loans, PyObject *x, int depth) {
    if (gs_is_proxy(x)) {
        gs_survey *s = &loans->survey;
        if (!depth && s->proxies < GS_NOTED_PROXIES)
            s->noted[s->proxies++] = (gs_proxy *)x;
        return Py_XNewRef(gs_lend((gs_proxy *)x));
    }
    if (!holds_proxy(x, depth))
        return Py_NewRef(x);
    if (!PyTuple_Check(x))
        return lend_in_place(loans, x, depth) ? Py_NewRef(x) : NULL;
    PyObject *copy = Py_TYPE(x)->tp_alloc(Py_TYPE(x), Py_SIZE(x));
    for (Py_ssize_t i = 0; copy && i < Py_SIZE(x); i++) {
        PyTuple_SET_ITEM(copy, i, lend(loans, PyTuple_GET_ITEM(x, i), depth + 1));
        if (!PyTuple_GET_ITEM(copy, i))
            Py_CLEAR(copy);
    }
    return copy;
}

PyObject *gs_loans_add(gs_loans *loans, PyObject *x) {
    return gs_script_has_proxies() ? lend(loans, x, 0) : Py_NewRef(x);
}

/* Puts the old item back in place of the one that was lent, which a list may have moved. */
static bool restore(PyObject *container, PyObject *key, PyObject *old, PyObject *lent) {
    if (item_of(container, key) == lent)
        return put(container, key, old);
    for (Py_ssize_t i = 0; PyList_Check(container) && i < Py_SIZE(container); i++)
        if (PyList_GET_ITEM(container, i) == lent)
            return PyList_SetItem(container, i, Py_NewRef(old)) == 0;
    return true;
}

void gs_loans_end(gs_loans *loans, bool restores) {
    if (!loans->swaps)
        return;
    PyObject *error = gs_take_error();
    for (Py_ssize_t i = 0; restores && i < PyList_GET_SIZE(loans->swaps); i++) {
        PyObject *const *record = &PyTuple_GET_ITEM(PyList_GET_ITEM(loans->swaps, i), 0);
        if (!restore(record[0], record[1], record[2], record[3]))
            PyErr_Clear(); /* The real object serves as well. */
    }
    Py_CLEAR(loans->swaps);
    gs_restore_error(error);
}
