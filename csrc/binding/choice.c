/* The cost model behind device="auto". choice.h describes the policy. */
#include "binding/choice.h"

#include "binding/watch.h"
#include "cpu/cpu.h"
#include "cpu/maths.h"
#include "cuda/cuda.h"

/* These describe a typical server. Times are in nanoseconds, and rates are per nanosecond. Only the
 * ratios matter, and only where the two devices are far apart. */
static const double STEP_NS = 0.05, VECTOR_COST_NS = 0.022, SCALAR_COST_NS = 0.25;
static const double REDUCTION_NS = 0.08, SCATTER_ADD_NS = 1, WAKING_NS = 8000;
static const double CORE_BYTES = 12, MEMORY_BYTES = 90, STAGING_BYTES = 8, PCIE_BYTES = 38;
static const double ROUND_TRIP_NS = 25000, LAUNCH_NS = 6000, DEVICE_BYTES = 1500;
static const double MULTIPROCESSOR_COST = 150, SLOW_DOUBLES = 16;

bool gs_choice_postpones_gpu;

enum { MAX_PLAIN_COST = 10 }; /* the highest cost of a step that the compiler vectorizes */

/* Returns the CPU time for one unit of a step's cost. */
static double cost_ns(int code) {
    if (gs_op_describe(code / GS_DTYPE_COUNT).cost <= MAX_PLAIN_COST)
        return VECTOR_COST_NS;
    const gs_vector_step *step = gs_cpu_vector_step(code);
    return step ? VECTOR_COST_NS * (step->widens ? 2 : 1) : SCALAR_COST_NS;
}

static void add_step(gs_load *load, const gs_node *node) {
    const int code = node->key.code, cost = gs_step_cost(code);
    const gs_dtype dtype = code % GS_DTYPE_COUNT;
    const double ns = STEP_NS * gs_dtype_size(dtype) / 4 + (cost - 1) * cost_ns(code);
    load->parallel_ns += ns * (double)node->size;
    load->cost += cost * (double)node->size;
    load->wide_cost += (dtype == GS_F64 || dtype == GS_C128) * cost * (double)node->size;
}

static void add_reducer(gs_load *load, const gs_node *node) {
    double elements = 1;
    for (int a = 0; a < node->domain_ndim; a++)
        elements *= (double)node->domain[a];
    const bool is_scatter_add = node->key.kind == GS_NODE_SCATTER_ADD;
    const int words =
        is_scatter_add ? 0 : (int)gs_reducer_describe(node->key.reducer.kind).state_bytes / 16;
    load->parallel_ns +=
        elements *
        (is_scatter_add ? SCATTER_ADD_NS : REDUCTION_NS * (double)gs_clamp(words, 1, 12));
    load->cost += 2 * elements;
}

void gs_load_add_graph(gs_load *load, gs_graph *graph, const gs_output *outputs, int count) {
    for (gs_node *node = graph->first; node; node = node->next)
        node->is_marked = false;
    /* Views may cover only part of a leaf, or overlap. So the bytes read are counted both by leaf
     * and by use, and the smaller count is taken. */
    double in_leaves = 0, in_use = 0;
    for (int i = 0; i < count; i++) {
        outputs[i].node->is_marked = true;
        load->bytes += (double)gs_node_bytes(outputs[i].node);
        in_use += gs_node_base(outputs[i].node)->leaf ? (double)gs_node_bytes(outputs[i].node) : 0;
    }
    for (gs_node *node = graph->last; node; node = node->previous) {
        if (!node->is_marked)
            continue;
        for (int i = 0; i < 3 && node->key.input[i]; i++) {
            gs_node *input = node->key.input[i];
            input->is_marked = true;
            if (node->key.kind != GS_NODE_VIEW && gs_node_base(input)->leaf)
                in_use += (double)gs_node_bytes(input);
        }
        if (node->leaf && !gs_node_is_iota(node))
            in_leaves += (double)gs_node_bytes(node);
        else if (node->key.kind == GS_NODE_STEP)
            add_step(load, node);
        else if (node->key.kind == GS_NODE_REDUCER || node->key.kind == GS_NODE_SCATTER_ADD)
            add_reducer(load, node);
    }
    load->bytes += fmin(in_leaves, in_use);
}

static double cpu_ns(const gs_load *load) {
    const double alone = fmax(load->parallel_ns, load->bytes / CORE_BYTES);
    const double shares = fmax(load->bytes, load->cost / GS_CPU_COST_PER_BYTE) / GS_CPU_SHARE_BYTES;
    const double threads = fmin(1 + shares, gs_thread_count);
    const double together = fmax(alone / threads, load->bytes / MEMORY_BYTES);
    return load->serial_ns + fmin(alone, WAKING_NS + together);
}

static double pcie_ns(double bytes) {
    return ROUND_TRIP_NS + bytes / fmin(PCIE_BYTES, STAGING_BYTES * gs_thread_count);
}

/* Estimates the time on a GPU that already has the data. GPUs for data centers have a minor version
 * of 0, and most others are slow at float64. */
static double kernel_ns(const gs_load *load, const gs_gpu_properties *gpu) {
    const double cost = load->cost + (gpu->minor ? SLOW_DOUBLES * load->wide_cost : 0);
    return LAUNCH_NS +
           fmax(load->bytes / DEVICE_BYTES, cost / (MULTIPROCESSOR_COST * gpu->multiprocessors));
}

bool gs_choice_take_gpu(gs_choice *c) {
    if (c->is_final)
        return true;
    c->is_final = gs_succeeded(gs_cuda_device(0, &c->device));
    return c->is_final;
}

bool gs_choice_weigh(gs_choice *c, const gs_load *load) {
    if (c->is_final)
        return true;
    const double here = cpu_ns(load), streaming = pcie_ns(load->bytes);
    const double moving = pcie_ns(2 * fmax((double)c->argument_bytes, load->bytes));
    c->device = &gs_cpu;
    c->cpu_ns = here;
    c->gpu_ns = streaming;
    const double lost = c->lost_ns;
    c->lost_ns += fmax(0, here - LAUNCH_NS - load->bytes / DEVICE_BYTES);
    /* If no GPU could win, CUDA is not even started. */
    if ((here <= streaming && lost <= moving) ||
        (gs_choice_postpones_gpu && !gs_cuda_is_discovered()))
        return true;

    int gpus;
    gs_device *gpu = NULL;
    if (!gs_succeeded(gs_cuda_discover(&gpus)) || (gpus && !gs_succeeded(gs_cuda_device(0, &gpu))))
        return false;
    const double kernel = gpu ? kernel_ns(load, gs_cuda_properties(gpu)) : (double)INFINITY;
    c->gpu_ns = fmax(streaming, kernel);
    if (here > c->gpu_ns || (lost > moving && here > kernel)) {
        c->cpu_ns = here > c->gpu_ns ? here : lost + here;
        c->gpu_ns = here > c->gpu_ns ? c->gpu_ns : moving + kernel;
        c->device = gpu;
        c->is_final = true;
    }
    return true;
}
