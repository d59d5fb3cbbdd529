// A block's threads and its shared memory.
#pragma once

#include <hardware.cuh>

#include "kernels.h"

#define GS_DEVICE static __device__ __forceinline__

// Several elements that move in one instruction.
template <class T, int N> struct alignas(sizeof(T) * N) pack {
    T item[N];
};

typedef pack<uint32_t, GS_PACK_BYTES / 4> widest_unit;

template <class T> GS_DEVICE T &shared(uint32_t offset) { return *(T *)(shared_memory + offset); }

// Division by a number that many threads share, as one multiplication. It is exact for numbers
// below 2^16, as those within a tile are, except that dividing by 1 gives 0. To
// count in units of n, multiply the reciprocal by n, which must be at most half of the divisor.
GS_DEVICE uint32_t reciprocal_of(uint32_t divisor) { return 0xffffffffu / divisor + 1; }
GS_DEVICE uint32_t divide_by(uint32_t dividend, uint32_t reciprocal) {
    return __umulhi(dividend, reciprocal);
}
