/* gridstride._core. Importing it makes no CUDA call. */
#define GS_IMPORTS_NUMPY
#include "binding/arguments.h"
#include "binding/value.h"
#include "binding/watch.h"

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gridstride._core",
                                        .m_doc = "The engine behind gridstride.", .m_size = -1};

PyMODINIT_FUNC PyInit__core(void) {
    if (PyArray_ImportNumPyAPI() < 0 || !gs_init_dtypes() || !gs_init_parameters() ||
        !gs_init_results() || !gs_init_watches() || !gs_lend_loops())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    PyMethodDef *const tables[] = {
        gs_elementwise_functions, gs_reduction_functions, gs_array_functions, gs_fuse_functions,
        gs_exchange_functions,    gs_system_functions,    gs_table_functions, gs_store_functions,
        gs_result_functions,      gs_sharing_functions};
    bool ok = module && gs_add_value_type(module) && gs_add_ufuncs(module);
    for (int i = 0; ok && i < GS_COUNT_OF(tables); i++)
        ok = PyModule_AddFunctions(module, tables[i]) == 0;
    if (!ok)
        Py_CLEAR(module);
    return module;
}
