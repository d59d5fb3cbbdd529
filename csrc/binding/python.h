/* Python and NumPy, and the conversions that all of the binding uses. Python.h appears only in this
 * directory, so everything below it runs without the GIL.
 *
 * Here, functions that return bool or a pointer have set an exception if that is false or NULL. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL gs_numpy_api
#ifndef GS_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/ndarrayobject.h>

#include "graph/rewrite.h"

/* The cast that CPython expects of functions with keywords. */
#define GS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* The one place where a status becomes an exception. Returns whether the status was GS_OK. */
bool gs_succeeded(gs_status status);

/* Raises as PyErr_Format does, and is false. */
#define GS_REFUSE(...) gs_refused(PyErr_Format(__VA_ARGS__))
GS_INLINE bool gs_refused(PyObject *null) { return false; }

PyArray_Descr *gs_descr(gs_dtype dtype); /* borrowed */
bool gs_dtype_from_descr(PyArray_Descr *descr, gs_dtype *dtype);

/* A converter for "O&", of whatever np.dtype takes. */
int gs_parse_dtype(PyObject *object, void *dtype);

/* A sequence of at most `capacity` integers. */
bool gs_parse_integers(PyObject *sequence, int64_t *values, int capacity, int *count);
PyObject *gs_integers_tuple(const int64_t *values, int count);

/* Converters for "O&": of a GPU's index, and of a sequence of those or of -1 for the CPU. */
int gs_parse_gpu(PyObject *index, void *device);
int gs_parse_devices(PyObject *indices, void *devices);

/* The description of an ndarray, which must outlive it. */
gs_array *gs_borrow_ndarray(PyArrayObject *ndarray);

/* An ndarray on the array's memory, which is the host's and lives as long as `base`. */
PyObject *gs_ndarray_on(const gs_array *array, PyObject *base);

bool gs_init_dtypes(void);

/* What the other files add to the module. */
extern PyMethodDef gs_elementwise_functions[], gs_reduction_functions[], gs_array_functions[],
    gs_fuse_functions[], gs_exchange_functions[], gs_system_functions[], gs_primitive_functions[],
    gs_store_functions[], gs_result_functions[], gs_sharing_functions[], gs_hook_functions[];
bool gs_add_function_type(PyObject *module);
bool gs_add_ops(PyObject *module);
bool gs_lend_loops(void);

/* ---- system.c ---- */

/* `device` is the keyword's value, or NULL for the default. For "auto" there are none. */
bool gs_resolve_devices(PyObject *device, gs_devices *devices);

/* ---- stores.c ---- */

/* A store in a temporary file. */
PyObject *gs_new_scratch(gs_dtype dtype, int ndim, const int64_t *shape);

/* ---- results.c ---- */

bool gs_init_results(void);

/* `order` as in gs_array_lay_out. */
PyObject *gs_new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order);
