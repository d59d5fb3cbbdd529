/* Implements the attributes and methods of proxies. They are whatever the real object has. */
#include "binding/hooks.h"
#include "binding/proxy/slots.h"
#include "binding/tracer/statement.h"

/* Returns a new reference to the class of the real object, which need not exist yet. */
static PyObject *real_class(gs_proxy *p) {
    gs_form form;
    if (p->real)
        return Py_NewRef(Py_TYPE(p->real));
    if (p->value && !gs_is_value(p->value))
        return PyObject_GetAttrString(p->value, "real_class");
    if (p->value && gs_is_scalar(p->value))
        return gs_value_form(p->value, &form) ? Py_NewRef(gs_descr(form.dtype)->typeobj) : NULL;
    return Py_NewRef(p->value ? &PyArray_Type : Py_TYPE(p));
}

/* Makes isinstance answer as for the real object, except to code that goes on to use type(x). */
static PyObject *get_class(PyObject *self, void *closure) {
    PyObject *globals = PyEval_GetGlobals();
    if (!globals || (gs_current_call && globals == gs_current_call->globals))
        return real_class((gs_proxy *)self);
    const int caller = gs_current_call && gs_current_call->is_script
                           ? gs_find_caller(gs_current_call)
                           : GS_LIBRARY;
    if (caller != GS_LIBRARY)
        return caller < 0 ? NULL : real_class((gs_proxy *)self);
    PyObject *is_told = gs_call_hook(GS_HOOK_needs_true_class, "()");
    if (!is_told)
        return NULL;
    Py_DECREF(is_told);
    return is_told == Py_True ? Py_NewRef(Py_TYPE(self)) : real_class((gs_proxy *)self);
}

#define FORM_ATTRIBUTES(X) X(shape) X(dtype) X(ndim) X(size) X(itemsize) X(nbytes)
#define DECLARE_NAME(name) static PyObject *name##_name;
#define INTERN_NAME(name) &&(name##_name = PyUnicode_InternFromString(#name))
#define GETTER(name) {#name, get_form, NULL, NULL, &name##_name},
FORM_ATTRIBUTES(DECLARE_NAME)

static PyObject *get_form(PyObject *self, void *name) {
    const gs_proxy *p = (gs_proxy *)self;
    /* A placeholder does not tell the byte order, which a view has from its base. */
    const bool is_swapped = !p->real && p->base && p->base->real && PyArray_Check(p->base->real) &&
                            PyArray_ISBYTESWAPPED((PyArrayObject *)p->base->real);
    PyObject *form = is_swapped && *(PyObject **)name == dtype_name
                         ? gs_proxy_real((gs_proxy *)self)
                         : gs_proxy_form((gs_proxy *)self);
    return form ? PyObject_GetAttr(form, *(PyObject **)name) : NULL;
}

bool gs_init_attributes(void) { return true FORM_ATTRIBUTES(INTERN_NAME); }

PyGetSetDef gs_proxy_getters[] = {{"__class__", get_class, NULL, NULL, NULL},
                                  FORM_ATTRIBUTES(GETTER){NULL}};

enum { INLINE_ARGUMENTS = 8 };

PyObject *gs_proxy_call_method(PyObject *self, PyObject *name, PyObject *const *args,
                               Py_ssize_t nargs, PyObject *kwnames) {
    const Py_ssize_t count = nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    PyObject *few[INLINE_ARGUMENTS];
    PyObject **all = count < INLINE_ARGUMENTS ? few : PyMem_New(PyObject *, count + 1);
    if (!all)
        return PyErr_NoMemory();
    all[0] = self;
    for (Py_ssize_t i = 0; i < count; i++)
        all[i + 1] = args[i];
    PyObject *result = gs_route(&(gs_operation){name, name, all, nargs + 1, .kwnames = kwnames});
    if (all != few)
        PyMem_Free(all);
    return result;
}

/* `binding` is a tuple of the proxy and the method's name. */
static PyObject *call_bound(PyObject *binding, PyObject *const *args, Py_ssize_t nargs,
                            PyObject *kwnames) {
    return gs_proxy_call_method(PyTuple_GET_ITEM(binding, 0), PyTuple_GET_ITEM(binding, 1), args,
                                nargs, kwnames);
}

static PyObject *bind(PyObject *self, PyObject *name) {
    static PyMethodDef method = {"method", GS_METHOD(call_bound), METH_FASTCALL | METH_KEYWORDS,
                                 NULL};
    PyObject *binding = PyTuple_Pack(2, self, name);
    PyObject *bound = binding ? PyCFunction_New(&method, binding) : NULL;
    Py_XDECREF(binding);
    return bound;
}

static bool is_named(PyObject *name, const char *text) {
    return PyUnicode_GET_LENGTH(name) == (Py_ssize_t)strlen(text) &&
           !PyUnicode_CompareWithASCIIString(name, text);
}

/* Returns whether an attribute would lead other code astray. NumPy prefers the first two to
 * __array__, and would drop a mask. netCDF4 takes whatever has `data` for a real ndarray. */
static bool is_withheld(PyTypeObject *kind, PyObject *name) {
    if (is_named(name, "__array_interface__"))
        return kind != &PyArray_Type;
    if (!is_named(name, "data") || kind != &PyArray_Type)
        return is_named(name, "__array_struct__");
    PyObject *is_wanted = gs_call_hook(GS_HOOK_is_reading_attribute, "()");
    Py_XDECREF(is_wanted);
    return is_wanted != Py_True;
}

static bool gives_address(PyObject *name) {
    return is_named(name, "__array_interface__") || is_named(name, "ctypes");
}

static PyObject *get_attribute(gs_proxy *p, PyTypeObject *kind, PyObject *name) {
    const bool is_store = gs_proxy_is_store(p);
    const bool has_own_attributes = kind->tp_dictoffset || is_store;
    PyObject *found = _PyType_Lookup(kind, name);
    if (found && PyCallable_Check(found) && !PyType_Check(found))
        return bind((PyObject *)p, name);
    if (found && !Py_TYPE(found)->tp_descr_get && !has_own_attributes)
        return Py_NewRef(found);
    if ((!found && !has_own_attributes) || is_withheld(kind, name))
        return PyErr_Format(PyExc_AttributeError, "'%s' object has no attribute '%U'",
                            kind->tp_name, name);
    if (is_named(name, "__array_priority__") && p->value && !is_store)
        return PyFloat_FromDouble(0);
    gs_proxy_base(p)->is_shared |= gives_address(name);
    PyObject *args[] = {(PyObject *)p, name};
    return gs_route(&(gs_operation){gs_operators[GS_OPERATOR_getattr],
                                    gs_hook_function(GS_HOOK_engine_attribute), args, 2,
                                    .kind = GS_VIEW});
}

/* In a fused function a store has an array's methods too, which work on a copy of its values. */
static PyObject *get_from_store(gs_proxy *p, PyObject *name) {
    PyObject *is_of_values = PyObject_CallMethod(p->value, "is_of_values", "O", name);
    Py_XDECREF(is_of_values);
    if (is_of_values != Py_True)
        return is_of_values ? get_attribute(p, Py_TYPE(p->real), name) : NULL;
    PyObject *read = PyUnicode_InternFromString("read"), *args[] = {(PyObject *)p};
    PyObject *values =
        read ? gs_route(&(gs_operation){NULL, read, args, 1, .kind = GS_VIEW}) : NULL;
    PyObject *result = values ? PyObject_GetAttr(values, name) : NULL;
    Py_XDECREF(read);
    Py_XDECREF(values);
    return result;
}

PyObject *gs_proxy_get_attribute(PyObject *self, PyObject *name) {
    if (_PyType_Lookup(Py_TYPE(self), name))
        return PyObject_GenericGetAttr(self, name);
    const gs_fused_call *call = gs_proxy_base((gs_proxy *)self)->call;
    if (gs_proxy_is_store((gs_proxy *)self) && call == gs_current_call && gs_tracer_of_statement())
        return get_from_store((gs_proxy *)self, name);
    PyObject *kind = real_class((gs_proxy *)self);
    PyObject *result = kind ? get_attribute((gs_proxy *)self, (PyTypeObject *)kind, name) : NULL;
    Py_XDECREF(kind);
    return result;
}

int gs_proxy_set_attribute(PyObject *self, PyObject *name, PyObject *value) {
    if (!value) {
        PyObject *real = gs_proxy_real((gs_proxy *)self);
        return real ? PyObject_DelAttr(real, name) : -1;
    }
    PyObject *function = gs_operators[GS_OPERATOR_setattr], *args[] = {self, name, value};
    PyObject *none = gs_route(&(gs_operation){function, function, args, 3, .kind = GS_LACKING});
    Py_XDECREF(none);
    return none ? 0 : -1;
}
