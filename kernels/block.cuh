// A block's threads and its shared memory.
#pragma once

#include <hardware.cuh>

#include "kernels.h"

#define GS_DEVICE static __device__ __forceinline__

// Several elements that move in one instruction.
template <class T, int N> struct alignas(sizeof(T) * N) pack {
    T item[N];
};

template <class T> GS_DEVICE T &shared(uint32_t offset) { return *(T *)(shared_memory + offset); }

// Division by a number that many threads share, as one multiplication. Exact while the product of
// dividend and divisor is below 2^31, as it is within a tile.
GS_DEVICE uint32_t reciprocal_of(uint32_t divisor) { return 0x80000000u / divisor + 1; }
GS_DEVICE uint32_t divide_by(uint32_t dividend, uint32_t reciprocal) {
    return __umulhi(dividend * 2, reciprocal);
}
