/* Implements device="auto", by estimating whether the CPU or the first GPU is faster for a host
 * call.
 *
 * A fused call is weighed at each evaluation. It starts on the CPU, and moves to the GPU for good
 * when the GPU wins an evaluation, or would by now have saved the cost of moving all arguments
 * there and back. So a loop loses at most that cost by not knowing how long it will run. */
#pragma once

#include "binding/python.h"
#include "graph/keep.h"

typedef struct {
    gs_device *device; /* NULL until the first weighing */
    bool is_final;
    int64_t argument_bytes;
    double cpu_ns, gpu_ns; /* the estimates behind the choice */
    double lost_ns;        /* time lost so far, compared with a GPU that had all the data */
} gs_choice;

/* An amount of work. Times are in nanoseconds of one core. */
typedef struct {
    double serial_ns, parallel_ns;
    /* `cost` sums the cost column of core/ops/table.h over all elements. `wide_cost` is the part of
     * it that is in double precision. */
    double cost, wide_cost;
    double bytes;
} gs_load;

/* While this is set and CUDA has not been started, the CPU is always chosen. */
extern bool gs_choice_postpones_gpu;

/* Adds the work of computing the outputs to `load`. */
void gs_load_add_graph(gs_load *load, gs_graph *graph, const gs_output *outputs, int count);

/* Chooses the first GPU, unless the choice is already final. */
bool gs_choice_take_gpu(gs_choice *choice);

/* Sets `choice->device` to the better device for this load, unless the choice is already final. */
bool gs_choice_weigh(gs_choice *choice, const gs_load *load);
