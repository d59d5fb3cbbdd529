/* New ndarrays for results. Faulting in a fresh GiB takes half as long as computing it, so the
 * memory of large results that have been dropped is kept for the next. They remain ordinary
 * ndarrays that own their data: the cache is a NumPy allocator. */
#pragma once

#include "binding/python.h"

bool gs_init_results(void);

/* `order` as in gs_array_allocate. */
PyObject *gs_new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order);

void gs_empty_result_cache(void);
