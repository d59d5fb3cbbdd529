/* Gives the CPU backend some of NumPy's inner loops: those of matmul, and of the math functions for
 * which it prefers NumPy's. */
#include "binding/python.h"
#include "cpu/maths.h"

#define NO_IMPORT_UFUNC
#include <numpy/ufuncobject.h>

/* Finds the first loop of the named ufunc that takes this dtype, as NumPy would choose it. */
static bool find_loop(PyObject *numpy, const char *name, gs_dtype dtype, gs_numpy_loop *loop) {
    PyObject *found = PyObject_GetAttrString(numpy, name);
    const bool ok = found && (!strcmp(Py_TYPE(found)->tp_name, "numpy.ufunc") ||
                              GS_REFUSE(PyExc_ImportError, "NumPy's own %s has been replaced by %R",
                                        name, found));
    const PyUFuncObject *ufunc = (PyUFuncObject *)found;
    for (ptrdiff_t i = 0; ok && !*loop && i < ufunc->ntypes; i++)
        if (ufunc->types[i * ufunc->nargs] == gs_descr(dtype)->type_num)
            *loop = ufunc->functions[i];
    Py_XDECREF(found);
    return ok;
}

/* Takes the ufuncs from the module that defines them, since profilers wrap those in `numpy`
 * itself. */
bool gs_lend_loops(void) {
    PyObject *numpy = PyImport_ImportModule("numpy._core._multiarray_umath");
    bool ok = numpy;
    for (gs_dtype dtype = GS_F16; ok && dtype < GS_DTYPE_COUNT; dtype++)
        ok = find_loop(numpy, "matmul", dtype, &gs_product_loops[dtype]);
    for (gs_op op = 0; ok && op < GS_OP_COUNT; op++)
        ok = !gs_cpu_prefers_numpy(op) ||
             find_loop(numpy, gs_op_describe(op).name, GS_F64, &gs_maths_loops[op]);
    Py_XDECREF(numpy);
    return ok;
}
