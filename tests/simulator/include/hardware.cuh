// Stands in for kernels/hardware.cuh and CUDA's built-ins, so that a host compiler takes the
// kernels.
#pragma once

#include <stdint.h>

#include "cuda_runtime_api.h"

#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define GS_IN_PLACE

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
extern char *shared_memory;

inline uint32_t thread_count() { return blockDim.x * blockDim.y; }
inline uint32_t thread_number() { return threadIdx.y * blockDim.x + threadIdx.x; }

void __syncthreads();
uint32_t __shfl_down_sync(uint32_t mask, uint32_t value, uint32_t distance); // which may wrap
const uint32_t SIM_BALLOT = 1u << 31; // in place of a distance
inline uint32_t __shfl_sync(uint32_t mask, uint32_t value, uint32_t lane) {
    return __shfl_down_sync(mask, value, lane % 32 - thread_number() % 32);
}
inline bool whole_warp_has(uint32_t) { return false; } // lanes never run together here
inline uint32_t __ballot_sync(uint32_t mask, int vote) {
    return __shfl_down_sync(mask, vote != 0, SIM_BALLOT);
}
inline int __popc(uint32_t bits) { return __builtin_popcount(bits); }
// Only one thread runs at a time.
template <class T> T atomicCAS(T *word, uint64_t expected, uint64_t value) {
    const T before = *word;
    *word = before == expected ? value : before;
    return before;
}
template <class T> T atomicAdd(T *word, uint64_t value) {
    const T before = *word;
    *word += value;
    return before;
}
inline void atomicMax(unsigned long long *word, unsigned long long value) {
    *word = value > *word ? value : *word;
}
inline void __syncwarp() { __shfl_down_sync(0xffffffffu, 0, 0); }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }
inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return uint32_t(((uint64_t)high << 32 | low) >> shift % 32);
}
inline uint32_t __funnelshift_lc(uint32_t low, uint32_t high, uint32_t shift) {
    return uint32_t(((uint64_t)high << 32 | low) << (shift < 32 ? shift : 32) >> 32);
}
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline uint32_t __vsadu4(uint32_t a, uint32_t b) {
    uint32_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += __builtin_abs(int(a >> shift & 255) - int(b >> shift & 255));
    return sum;
}
inline uint32_t __vsetne4(uint32_t a, uint32_t b) {
    uint32_t differ = 0;
    for (int shift = 0; shift < 32; shift += 8)
        differ |= uint32_t(((a ^ b) >> shift & 255) != 0) << shift;
    return differ;
}
template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a > b ? a : b; }

// Returns `address` if the running kernel's device may touch it; else faults, and returns a dummy.
void *sim_access(const void *address, size_t bytes, size_t alignment);
void sim_copy_async(uint32_t offset, const char *from, uint32_t bytes);
inline uint32_t shared_address() { return 0; }
void await_copies();
inline void admit_next_kernel() {}
void await_earlier_kernels();

template <class Unit, bool> void copy_async(uint32_t offset, const char *from, bool wanted) {
    if (wanted)
        sim_copy_async(offset, from, sizeof(Unit));
}
inline char *offset_by(char *data, uint32_t grains, int32_t grain_bytes) {
    return data + (int64_t)(int32_t)grains * grain_bytes;
}
template <class T> T *in_global_memory(T *pointer) {
    return (T *)sim_access(pointer, sizeof(T), alignof(T));
}

struct sim_kernel {
    size_t argument_bytes;
    void (*run)(const void *arguments);
};

template <class Arguments, void kernel(Arguments)> const void *sim_describe(void (*)(Arguments)) {
    static const sim_kernel description = {
        sizeof(Arguments), [](const void *arguments) { kernel(*(const Arguments *)arguments); }};
    return &description;
}
template <class Arguments> Arguments sim_argument_of(void (*)(Arguments));

#define GS_EXPORT_KERNEL(name, kernel)                                          \
    extern "C" const void *name(void) {                                         \
        return sim_describe<decltype(sim_argument_of(kernel)), kernel>(kernel); \
    }
