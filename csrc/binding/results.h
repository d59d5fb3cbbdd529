/* New ndarrays for results. They are ordinary ones that own their data, but a large one has an
 * allocator that keeps its memory for the next: see core/memory.h. */
#pragma once

#include "binding/python.h"

bool gs_init_results(void);

/* `order` as in gs_array_allocate. */
PyObject *gs_new_ndarray(gs_dtype dtype, int ndim, const int64_t *shape, const int8_t *order);
