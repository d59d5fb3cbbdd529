/* device="auto": whether the CPU or the first GPU should be faster for a call on host operands.
 *
 * A fused call is weighed at each evaluation. It starts on the CPU, and moves to the GPU for good
 * when that wins an evaluation, or would have saved what it costs to move all arguments there and
 * back. So a loop loses at most that much by not knowing how long it will run. */
#pragma once

#include "binding/python.h"
#include "graph/keep.h"

typedef struct {
    gs_device *device; /* NULL until the first weighing */
    bool is_final;
    int64_t argument_bytes;
    double cpu_ns, gpu_ns; /* the estimates that have decided */
    double lost_ns;        /* so far, against a GPU that had all the data */
} gs_choice;

/* Work, in nanoseconds of one core and in bytes. */
typedef struct {
    double serial_ns, parallel_ns;
    double cost, wide_cost; /* the cost column over all elements; and its share in float64 */
    double bytes;
} gs_load;

/* Adds what it takes to compute the outputs. */
void gs_load_add_graph(gs_load *load, gs_graph *graph, const gs_output *outputs, int count);

bool gs_choice_weigh(gs_choice *choice, const gs_load *load);
