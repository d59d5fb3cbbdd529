/* The steps that the C library has in vector form: glibc's libmvec, which is good to 4 ulp. Where
 * that library or one of its functions is missing, the step's plain loop runs. */
#pragma once

#include "cpu/loops.h"

/* For `map` of gs_cpu_loops(); or NULL. */
gs_vector_function gs_cpu_vector_function(int code);
