/* The steps that the C library has in vector form: glibc's libmvec, which is good to 4 ulp. Where
 * that library or one of its functions is missing, the step's plain loop runs. */
#pragma once

#include "cpu/loops.h"

typedef struct {
    gs_vector_function function;
    int arity, item_bytes;
    bool widens; /* the step is of float32, and the function of float64 */
} gs_vector_step;

/* NULL for a step that has no vector form. */
const gs_vector_step *gs_cpu_vector_step(int code);

void gs_vector_step_run(const gs_vector_step *step, char *result, const char *a, const char *b,
                        int64_t count);
