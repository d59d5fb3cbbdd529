/* Includes Python and NumPy, and declares the conversions that the whole binding uses. Only this
 * folder includes Python.h, so the layers below it can run without the GIL.
 *
 * In this folder, a function that returns false or NULL has set an exception, unless its comment
 * says otherwise. "The package" means the Python code in python/gridstride. */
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

/* Casts a function that takes keywords to the type that PyMethodDef expects. */
#define GS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Returns whether the status is GS_OK, and raises the matching exception if it is not. This is the
 * only place where a status becomes an exception. */
bool gs_succeeded(gs_status status);

/* Raises an exception as PyErr_Format does, and evaluates to false. */
#define GS_REFUSE(...) gs_refused(PyErr_Format(__VA_ARGS__))
GS_INLINE bool gs_refused(PyObject *null) { return false; }

/* The first clears the current exception and returns it, or NULL if there is none. The second takes
 * over that reference and raises it again, in place of any later exception. */
PyObject *gs_take_error(void);
void gs_restore_error(PyObject *error);

PyArray_Descr *gs_descr(gs_dtype dtype); /* returns a borrowed reference */

/* These return whether the engine has the dtype. Only the second raises an error if not. */
bool gs_find_dtype(PyArray_Descr *descr, gs_dtype *dtype);
bool gs_dtype_from_descr(PyArray_Descr *descr, gs_dtype *dtype);

/* Converts whatever np.dtype accepts to a gs_dtype. This is a converter for "O&". */
int gs_parse_dtype(PyObject *object, void *dtype);

/* Reads a sequence of at most `capacity` integers. */
bool gs_parse_integers(PyObject *sequence, int64_t *values, int capacity, int *count);
PyObject *gs_integers_tuple(const int64_t *values, int count);

/* These are converters for "O&". The first turns a GPU's index into a gs_device pointer. The second
 * turns a sequence of indices, in which -1 is the CPU, into a gs_devices. */
int gs_parse_gpu(PyObject *index, void *device);
int gs_parse_devices(PyObject *indices, void *devices);

/* Returns a new gs_array that describes the ndarray. The ndarray must outlive it. */
gs_array *gs_borrow_ndarray(PyArrayObject *ndarray);

/* Returns an ndarray on the array's memory, which must be on the host and live as long as
 * `base`. */
PyObject *gs_ndarray_on(const gs_array *array, PyObject *base);

bool gs_init_dtypes(void);

/* The other files add these functions and types to the module. */
extern PyMethodDef gs_elementwise_functions[], gs_reduction_functions[], gs_array_functions[],
    gs_fuse_functions[], gs_exchange_functions[], gs_system_functions[], gs_primitive_functions[],
    gs_store_functions[], gs_unshuffle_functions[], gs_result_functions[], gs_sharing_functions[],
    gs_hook_functions[], gs_profile_functions[], gs_proxy_functions[], gs_replay_functions[],
    gs_script_functions[], gs_manner_functions[];
bool gs_add_function_types(PyObject *module);
bool gs_add_proxy_types(PyObject *module);
bool gs_add_fused_type(PyObject *module);
bool gs_add_ops(PyObject *module);
bool gs_lend_loops(void);
PyObject *gs_new_gates(void); /* returns a dict of them by name */

/* ---- system.c ---- */

/* Finds the devices that device= names. `device` is NULL for the default. "auto" gives no
 * devices. */
bool gs_resolve_devices(PyObject *device, gs_devices *devices);

/* ---- stores.c ---- */

/* Returns a new store in a temporary file. */
PyObject *gs_new_scratch(gs_dtype dtype, int ndim, const int64_t *shape);

/* ---- results.c ---- */

bool gs_init_results(void);

/* The first makes NumPy allocate from the memory that is kept for reuse, and returns the allocator
 * that it had. The second takes over that reference, which may be NULL. */
PyObject *gs_use_kept_memory(void);
void gs_restore_allocator(PyObject *previous);

/* Returns a new, uninitialized ndarray. `order` is as in gs_array_lay_out. */
PyObject *gs_new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order);
