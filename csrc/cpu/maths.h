/* The steps that a library has in vector form: glibc's libmvec, which is good to 4 ulp, or NumPy,
 * whose float64 is good to 1. Where neither has a step, its plain loop runs. */
#pragma once

#include "cpu/loops.h"
#include "cpu/numpy.h"

typedef struct {
    gs_op op;
    gs_vector_function function; /* or else gs_maths_loops[op] */
    int arity, item_bytes;
    bool widens; /* the step is of float32, and the function of float64 */
} gs_vector_step;

bool gs_cpu_prefers_numpy(gs_op op);

/* NULL for a step that has no vector form. */
const gs_vector_step *gs_cpu_vector_step(int code);

void gs_vector_step_run(const gs_vector_step *step, char *result, const char *a, const char *b,
                        int64_t count);
