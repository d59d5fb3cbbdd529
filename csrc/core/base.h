/* The common subset of C11 and CUDA C++: limits, attributes and integer helpers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GS_INLINE static __host__ __device__ __forceinline__
#define GS_OUTLINED static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define GS_OUTLINED static __attribute__((unused))
#define GS_INLINE static inline __attribute__((always_inline, unused))
#endif

/* Makes a struct value from the values of its members, in C and in C++ alike. */
#ifdef __cplusplus
#define GS_MAKE(Type, ...) (Type{__VA_ARGS__})
#else
#define GS_MAKE(Type, ...) ((Type){__VA_ARGS__})
#endif

#define GS_MUST_USE __attribute__((warn_unused_result))
#define GS_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Token pasting and macro calls that expand their arguments first. */
#define GS_PASTE_(a, b) a##b
#define GS_PASTE(a, b) GS_PASTE_(a, b)
#define GS_APPLY(macro, ...) macro(__VA_ARGS__)

enum {
    GS_MAX_DIMS = 64,  /* The most axes in an array, as in NumPy. */
    GS_MAX_AXES = 32,  /* The most axes in an array that are longer than 1. */
    GS_MAX_SHARDS = 64 /* The most shards in an array, and the most devices in one call. */
};

#define GS_MIB ((int64_t)1 << 20)

GS_INLINE int64_t gs_min(int64_t a, int64_t b) { return a < b ? a : b; }
GS_INLINE int64_t gs_max(int64_t a, int64_t b) { return a > b ? a : b; }
GS_INLINE int64_t gs_abs(int64_t a) { return a < 0 ? -a : a; }
GS_INLINE int64_t gs_clamp(int64_t a, int64_t low, int64_t high) {
    return gs_max(low, gs_min(a, high));
}
GS_INLINE int64_t gs_ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0); }
GS_INLINE int64_t gs_round_up(int64_t a, int64_t unit) { return gs_ceil_div(a, unit) * unit; }

/* The largest power of two that divides `a`, and is at most the power of two `cap`. */
GS_INLINE int64_t gs_alignment(int64_t a, int64_t cap) {
    const uint64_t bits = (uint64_t)(a | cap);
    return (int64_t)(bits & (0 - bits));
}

GS_INLINE int gs_count_ones(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

/* Returns the upper 64 bits of the product. */
GS_INLINE uint64_t gs_high_product(uint64_t a, uint64_t b) {
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

GS_INLINE bool gs_has_bit(uint64_t mask, int bit) { return (mask >> bit) & 1; }

/* Returns the start of share `index` when `total` items are divided as np.array_split does. */
GS_INLINE int64_t gs_share_start(int64_t total, int64_t shares, int64_t index) {
    return total / shares * index + gs_min(index, total % shares);
}
