// Everything that the kernels ask of the hardware beyond CUDA's built-in functions. The tests
// replace this file to run the same kernels on a CPU, which is why it is included with angle
// brackets.
//
// Code that tests the value of __CUDA_ARCH__ belongs here. A build for several GPU generations
// compiles only the latest branch, and python/_build/gridstride_nvcc.py replaces its instructions
// for the others.
#pragma once

#include <stdint.h>

extern __shared__ __align__(16) char shared_memory[];

// Marks a kernel's arguments so that it can index them in constant memory. Otherwise each thread
// would copy them to local memory.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define GS_IN_PLACE __grid_constant__
#else
#define GS_IN_PLACE
#endif

#define GS_EXPORT_KERNEL(name, kernel) \
    extern "C" const void *name(void) { return (const void *)kernel; }

// These two functions read their special registers anew at each use. Otherwise the compiler hoists
// what every case derives from them out of the interpreter's loop, and spills those values.
__device__ __forceinline__ uint32_t thread_count() {
    uint32_t count;
    asm volatile("{.reg .u32 x, y; mov.u32 x, %%ntid.x; mov.u32 y, %%ntid.y; mul.lo.u32 %0, x, y;}"
                 : "=r"(count));
    return count;
}
__device__ __forceinline__ uint32_t thread_number() {
    uint32_t x, y;
    asm volatile("mov.u32 %0, %%tid.x; mov.u32 %1, %%tid.y;" : "=r"(x), "=r"(y));
    return y * blockDim.x + x;
}

// Whether all 32 threads of the warp are executing this call together, with the same value.
__device__ __forceinline__ bool whole_warp_has(uint32_t value) {
    const uint32_t all = 0xffffffffu;
    return __activemask() == all && __all_sync(all, value == __shfl_sync(all, value, 0));
}

// Returns the address of shared_memory in the form that copy_async takes.
__device__ __forceinline__ uint32_t shared_address() {
#if __CUDA_ARCH__ >= 800
    return (uint32_t)__cvta_generic_to_shared(shared_memory);
#else
    return 0;
#endif
}

// Starts a copy of 4, 8 or 16 bytes into shared memory, if `wanted`. The data passes through no
// register, so a thread can have its whole share of a tile in flight. `reused` keeps the data in
// the first-level cache as well. `wanted` is tested inside the assembly, because a copy that
// follows a branch costs three idle instructions.
template <class Unit, bool reused>
__device__ __forceinline__ void copy_async(uint32_t to, const char *from, bool wanted) {
#if __CUDA_ARCH__ >= 800
    if (sizeof(Unit) == 16 && !reused)
        asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0;"
                     "@p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(to),
                     "l"(from), "r"((uint32_t)wanted));
    else
        asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0;"
                     "@p cp.async.ca.shared.global [%0], [%1], %3;}" ::"r"(to),
                     "l"(from), "r"((uint32_t)wanted), "n"(sizeof(Unit)));
#else
    __builtin_assume(__isGlobal(from));
    if (wanted)
        *(Unit *)(shared_memory + to) = *(const Unit *)from;
#endif
}

// Waits for this thread's asynchronous copies.
__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// From compute capability 9.0 on, a kernel may start while the previous kernel in its stream still
// runs, once the previous kernel has called admit_next_kernel. A kernel must therefore touch no
// global memory until it has called await_earlier_kernels.
__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
__device__ __forceinline__ void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Returns `data` plus a signed number of grains, in one instruction. From C++, nvcc would widen the
// factors to 64 bits, and ptxas turns a mad.wide into three instructions.
__device__ __forceinline__ char *offset_by(char *data, uint32_t grains, int32_t grain_bytes) {
    asm("{.reg .b64 bytes; mul.wide.s32 bytes, %1, %2; add.s64 %0, %0, bytes;}"
        : "+l"(data)
        : "r"(grains), "r"(grain_bytes));
    return data;
}

// Tells the compiler that a pointer is to global memory. Otherwise an access through a pointer that
// was itself read from memory must first test which memory it points to.
template <class T> __device__ __forceinline__ T *in_global_memory(T *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}
