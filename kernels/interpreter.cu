// The two kernels that interpret programs. They are in one file to share the code of the steps.
#include "strip_interpreter.cuh"
#include "tiles.cuh"

static_assert(sizeof(gs_tile_arguments) <= 4096 && sizeof(gs_strip_arguments) <= 4096,
              "the limit for kernel parameters");

static_assert(sizeof(gs_strip_scatter_add) == sizeof(gs_strip_reducer), "they share an array");

// A multiprocessor has 65,536 registers. The launch bound holds the kernel to 64 for each thread,
// so that any block of up to 1024 threads can launch.
static __global__ void __launch_bounds__(1024) tile_kernel(const GS_IN_PLACE gs_tile_arguments p) {
    interpret_tiles(p);
}

static __global__ void __launch_bounds__(GS_MAX_STRIP_THREADS, 1)
    strip_kernel(const GS_IN_PLACE gs_strip_arguments p) {
    interpret_strips(p);
}

GS_EXPORT_KERNEL(gs_tile_kernel, tile_kernel)
GS_EXPORT_KERNEL(gs_strip_kernel, strip_kernel)
