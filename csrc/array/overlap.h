/* Tells whether two arrays share memory. */
#pragma once

#include "array/array.h"

/* Returns false only if the two arrays certainly share no byte. */
bool gs_views_may_overlap(const gs_array *a, const gs_array *b);

/* Returns whether the two arrays have each element in the same bytes, and read it in the same
 * way. */
bool gs_views_coincide(const gs_array *a, const gs_array *b);
