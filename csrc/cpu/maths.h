/* Runs the steps that a library has in vector form. The libraries are glibc's libmvec, which is
 * good to 4 ulp, and NumPy, whose float64 loops are good to 1 ulp. If neither has a step, the
 * step's plain loop runs. */
#pragma once

#include "cpu/loops.h"
#include "cpu/numpy.h"

typedef struct {
    gs_op op;
    gs_vector_function function; /* If this is NULL, gs_maths_loops[op] is used. */
    int arity, item_bytes;
    bool widens; /* The step is on float32, but the function takes float64. */
} gs_vector_step;

bool gs_cpu_prefers_numpy(gs_op op);

/* Returns NULL for a step that has no vector form. */
const gs_vector_step *gs_cpu_vector_step(int code);

void gs_vector_step_run(const gs_vector_step *step, char *result, const char *a, const char *b,
                        int64_t count);
