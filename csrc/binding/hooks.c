/* Stores and calls the hooks that hooks.h lists. */
#include "binding/hooks.h"

#define HOOK_NAME(name) #name,
static const char *const names[] = {GS_HOOKS(HOOK_NAME)};
static PyObject *hooks[GS_HOOK_COUNT];

bool gs_has_package(void) { return hooks[GS_HOOK_COUNT - 1]; }

bool gs_require_package(void) {
    if (gs_has_package())
        return true;
    PyObject *importer = PyImport_ImportModule("gridstride._run.imports");
    PyObject *package = importer ? PyObject_CallMethod(importer, "import_package", NULL) : NULL;
    Py_XDECREF(importer);
    Py_XDECREF(package);
    return package && (gs_has_package() ||
                       GS_REFUSE(PyExc_ImportError, "gridstride has not been imported in full"));
}

PyObject *gs_hook_function(gs_hook hook) { return hooks[hook]; }

PyObject *gs_call_hook(gs_hook hook, const char *format, ...) {
    va_list list;
    va_start(list, format);
    PyObject *arguments = Py_VaBuildValue(format, list);
    va_end(list);
    PyObject *result =
        arguments && gs_require_package() ? PyObject_CallObject(hooks[hook], arguments) : NULL;
    Py_XDECREF(arguments);
    return result;
}

/* register_hooks(functions)
 * Stores the hooks, from a mapping that has a function for the name of each one. */
static PyObject *register_hooks(PyObject *module, PyObject *functions) {
    for (gs_hook hook = 0; hook < GS_HOOK_COUNT; hook++) {
        PyObject *function = PyMapping_GetItemString(functions, names[hook]);
        if (!function)
            return NULL;
        Py_XSETREF(hooks[hook], function);
    }
    Py_RETURN_NONE;
}

PyMethodDef gs_hook_functions[] = {{"register_hooks", register_hooks, METH_O, NULL}, {NULL}};
