/* Bit patterns of floats, and conversions of IEEE binary16 (float16). A float16 takes 16 bits in
 * memory, but its arithmetic is done in float. */
#pragma once

#include <math.h>
#include <string.h>

#include "core/base.h"

#define GS_DEFINE_BIT_CAST(name, To, From) \
    GS_INLINE To name(From from) {         \
        To to;                             \
        memcpy(&to, &from, sizeof to);     \
        return to;                         \
    }
GS_DEFINE_BIT_CAST(gs_float_bits, uint32_t, float)
GS_DEFINE_BIT_CAST(gs_double_bits, uint64_t, double)
GS_DEFINE_BIT_CAST(gs_float_from_bits, float, uint32_t)
GS_DEFINE_BIT_CAST(gs_double_from_bits, double, uint64_t)

/* Returns `a` if `first` is true, and otherwise `b`. The host's conversions choose with masks
 * instead of branches, so that the compiler can vectorise loops over them. */
GS_INLINE uint32_t gs_choose_bits(bool first, uint32_t a, uint32_t b) {
    const uint32_t mask = 0u - first;
    return (a & mask) | (b & ~mask);
}

GS_INLINE float gs_half_to_float(uint16_t half) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
#else
    const uint32_t magnitude = half & 0x7fffu;
    const uint32_t rebias = gs_choose_bits(magnitude >= 0x7c00u, 255u - 31u, 127u - 15u);
    const uint32_t normal = (magnitude << 13) + (rebias << 23);
    const uint32_t subnormal = gs_float_bits((float)(int32_t)magnitude * 0x1p-24f);
    return gs_float_from_bits((half & 0x8000u) << 16 |
                              gs_choose_bits(magnitude < 0x400u, subnormal, normal));
#endif
}

GS_INLINE uint16_t gs_float_to_half(float value) {
#ifdef __CUDA_ARCH__
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
#else
    const uint32_t bits = gs_float_bits(value), magnitude = bits & 0x7fffffffu;
    /* One ulp of 0.5f equals the smallest subnormal float16, so the addition does the rounding. */
    const uint32_t subnormal = gs_float_bits(fabsf(value) + 0.5f) - gs_float_bits(0.5f);
    const uint32_t to_even = 0xfffu + ((magnitude >> 13) & 1);
    const uint32_t normal = (magnitude - ((127u - 15u) << 23) + to_even) >> 13;
    uint32_t half = gs_choose_bits(magnitude < gs_float_bits(0x1p-14f), subnormal, normal);
    half = gs_choose_bits(magnitude >= gs_float_bits(0x1p16f), 0x7c00u, half);
    half = gs_choose_bits(magnitude > 0x7f800000u, 0x7e00u, half);
    return (uint16_t)(((bits >> 16) & 0x8000u) | half);
#endif
}

/* Narrows a double to a float so that a second rounding, to float16, gives the same result as
 * rounding `value` once. An inexact result gets an odd last bit, so it can never look like a
 * tie. */
GS_INLINE float gs_round_to_odd(double value) {
    const float nearest = (float)value;
    const uint32_t toward_zero = gs_float_bits(nearest) - (fabs((double)nearest) > fabs(value));
    return gs_float_from_bits(toward_zero | ((double)nearest != value));
}
