// Helpers for a block's threads and its shared memory, which all kernels use.
#pragma once

#include <hardware.cuh>

#include "kernels.h"

#define GS_DEVICE static __device__ __forceinline__

static const uint32_t WARP = 32, ALL_LANES = 0xffffffffu;

GS_DEVICE int64_t thread_in_grid() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }
GS_DEVICE int64_t threads_in_grid() { return (int64_t)gridDim.x * blockDim.x; }

// A pack is several adjacent elements that move in one instruction, of at most 16 bytes.
template <class T, int N> struct alignas(sizeof(T) * N) pack {
    T item[N];
};

typedef pack<uint32_t, GS_PACK_BYTES / 4> widest_unit;

// A pack whose items are read one by one. They must be set in rising order.
template <class T, int N, bool = sizeof(T) == 1 && N >= 4> struct items : pack<T, N> {
    __device__ T operator[](int i) const { return this->item[i]; }
    __device__ void set(int i, T x) { this->item[i] = x; }
};
// Bytes stay packed in 32-bit words. Otherwise nvcc would give each byte a 16-bit register, at up
// to three times the cost.
template <class T, int N> struct items<T, N, true> : pack<uint32_t, N / 4> {
    __device__ T operator[](int i) const { return T(this->item[i / 4] >> i % 4 * 8); }
    __device__ void set(int i, T x) {
        this->item[i / 4] = (i % 4 ? this->item[i / 4] : 0) | (uint32_t(x) & 255) << i % 4 * 8;
    }
};

template <class T> GS_DEVICE T &shared(uint32_t offset) { return *(T *)(shared_memory + offset); }

template <class T> GS_DEVICE T &element(const void *array, int64_t i) {
    return *in_global_memory((T *)array + i);
}

// These functions shuffle whole structs, word by word. All lanes of the warp must call them.
template <class T, class Shuffle> GS_DEVICE T shuffle_words(T value, Shuffle shuffle) {
    uint32_t words[sizeof(T) / 4];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (uint32_t &word : words)
        word = shuffle(word);
    memcpy(&value, words, sizeof value);
    return value;
}
template <class T> GS_DEVICE T shuffle_down(T value, uint32_t distance) {
    return shuffle_words(value,
                         [=](uint32_t w) { return __shfl_down_sync(ALL_LANES, w, distance); });
}
template <class T>
GS_DEVICE T shuffle_from(T value, uint32_t lane) { // `lane` is taken modulo WARP.
    return shuffle_words(value, [=](uint32_t w) { return __shfl_sync(ALL_LANES, w, lane); });
}

// A GPU has no instruction for integer division, so a divisor that many threads share is turned
// into a reciprocal, and dividing becomes one multiplication. The quotient is exact for numbers
// below 2^16, as those within a tile are, except that dividing by 1 gives 0. For a dividend that
// counts units of n, multiply the reciprocal by n, which must be at most half of the divisor.
GS_DEVICE uint32_t reciprocal_of(uint32_t divisor) { return 0xffffffffu / divisor + 1; }
GS_DEVICE uint32_t divide_by(uint32_t dividend, uint32_t reciprocal) {
    return __umulhi(dividend, reciprocal);
}
