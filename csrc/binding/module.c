/* Defines the module gridstride._core. Importing it makes no CUDA call. */
#define GS_IMPORTS_NUMPY
#include "binding/arguments.h"
#include "binding/script/script.h"
#include "binding/value.h"
#include "binding/watch.h"

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gridstride._core",
                                        .m_doc = "The engine behind gridstride.", .m_size = -1};

/* Adds a constant to the module and takes over the reference. If `value` is NULL, it fails. */
static bool add_constant(PyObject *module, const char *name, PyObject *value) {
    const bool ok = PyModule_AddObjectRef(module, name, value) == 0;
    Py_XDECREF(value);
    return ok;
}

/* Adds the engine's constants. Each enumeration is a dict from a name to its number. */
static bool add_constants(PyObject *module) {
    /* clang-format off */
    return add_constant(module, "MAX_RANKED", PyLong_FromLong(GS_MAX_RANKED)) &&
        add_constant(module, "MAX_LONG_RANKS", PyLong_FromLong(GS_MAX_LONG_RANKS)) &&
        add_constant(module, "MAX_SOLVED", PyLong_FromLong(GS_MAX_SOLVED)) &&
        add_constant(module, "MAX_EIGEN", PyLong_FromLong(GS_MAX_EIGEN)) &&
        add_constant(module, "COMPILATION_MODES", Py_BuildValue("{si si si}",
            "off", GS_COMPILE_NEVER,
            "background", GS_COMPILE_IN_BACKGROUND,
            "wait", GS_COMPILE_AND_WAIT)) &&
        add_constant(module, "SCATTER_KINDS", Py_BuildValue("{si si si}",
            "count", GS_SCATTER_ADD_COUNT,
            "sum", GS_SCATTER_ADD_SUM,
            "max", GS_SCATTER_ADD_MAX)) &&
        add_constant(module, "OPERATION_KINDS", Py_BuildValue("{si si si si si si si si}",
            "lacking", GS_LACKING,
            "view", GS_VIEW,
            "quick", GS_QUICK,
            "in_place", GS_IN_PLACE,
            "outer", GS_OUTER,
            "composed", GS_COMPOSED,
            "lookup", GS_LOOKUP,
            "search", GS_SEARCH)) &&
        add_constant(module, "GATES", gs_new_gates()) &&
        add_constant(module, "WAYS", Py_BuildValue("{si si si si si}",
            "direct", GS_DIRECT,
            "dispatches", GS_DISPATCHES,
            "borrows", GS_BORROWS,
            "varies", GS_VARIES,
            "partial", GS_PARTIAL)) &&
        add_constant(module, "OCCASIONS", Py_BuildValue("{si si si si}",
            "never", GS_NEVER,
            "always", GS_ALWAYS,
            "proxy", GS_IF_PROXY,
            "large", GS_IF_LARGE)) &&
        add_constant(module, "SCAN_KINDS", Py_BuildValue("{si si si si si si si}",
            "add", GS_SCAN_ADD,
            "multiply", GS_SCAN_MULTIPLY,
            "minimum", GS_SCAN_MINIMUM,
            "maximum", GS_SCAN_MAXIMUM,
            "and", GS_SCAN_AND,
            "or", GS_SCAN_OR,
            "xor", GS_SCAN_XOR));
    /* clang-format on */
}

PyMODINIT_FUNC PyInit__core(void) {
    if (PyArray_ImportNumPyAPI() < 0 || !gs_init_dtypes() || !gs_init_parameters() ||
        !gs_init_results() || !gs_init_watches() || !gs_lend_loops())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    PyMethodDef *const tables[] = {
        gs_elementwise_functions, gs_reduction_functions, gs_array_functions,
        gs_fuse_functions,        gs_exchange_functions,  gs_system_functions,
        gs_primitive_functions,   gs_store_functions,     gs_unshuffle_functions,
        gs_result_functions,      gs_sharing_functions,   gs_hook_functions,
        gs_profile_functions,     gs_proxy_functions,     gs_replay_functions,
        gs_script_functions,      gs_manner_functions};
    bool ok = module && gs_add_value_type(module) && gs_add_function_types(module) &&
              gs_add_proxy_types(module) && gs_add_fused_type(module) && gs_add_ops(module) &&
              add_constants(module);
    for (int i = 0; ok && i < GS_COUNT_OF(tables); i++)
        ok = PyModule_AddFunctions(module, tables[i]) == 0;
    if (!ok)
        Py_CLEAR(module);
    return module;
}
