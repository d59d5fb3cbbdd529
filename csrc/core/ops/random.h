/* The steps of gs.random. A block of 128 random bits travels as a complex128, which is only ever
 * moved and taken apart. Neighbouring elements share one block, as gridstride.random explains. */
#pragma once

#include "core/dtype.h"

GS_INLINE gs_complex128 gs_block_of(uint64_t low, uint64_t high) {
    return GS_MAKE(gs_complex128, gs_double_from_bits(low), gs_double_from_bits(high));
}

/* Multiplies 32 by 32 bits into 64. From plain C, nvcc adds a needless product with the high
 * word, which is zero. */
GS_INLINE uint64_t gs_wide_product(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
    uint64_t product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
#else
    return (uint64_t)a * b;
#endif
}

/* Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon, Moraes, Dror and
 * Shaw. The first two arguments are the low and high halves of the counter. */
GS_INLINE gs_complex128 gs_philox_U64(uint64_t low, uint64_t high, uint64_t key) {
    uint32_t a = (uint32_t)low, b = (uint32_t)(low >> 32);
    uint32_t c = (uint32_t)high, d = (uint32_t)(high >> 32);
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t p = gs_wide_product(a, 0xD2511F53u), q = gs_wide_product(c, 0xCD9E8D57u);
        a = (uint32_t)(q >> 32) ^ b ^ ((uint32_t)key + round * 0x9E3779B9u);
        c = (uint32_t)(p >> 32) ^ d ^ ((uint32_t)(key >> 32) + round * 0xBB67AE85u);
        b = (uint32_t)q, d = (uint32_t)p;
    }
    return gs_block_of((uint64_t)b << 32 | a, (uint64_t)d << 32 | c);
}

/* Elements take their random bits in pairs. gs_pair_of gives the number of an element's pair,
 * and gs_half gives the element's half of the pair's bits. */
GS_INLINE uint64_t gs_pair_of_U64(uint64_t position) { return position >> 1; }
GS_INLINE uint32_t gs_half_U64(uint64_t bits, uint64_t position) {
    return (uint32_t)(position & 1 ? bits >> 32 : bits);
}
GS_INLINE uint64_t gs_half_C128(gs_complex128 block, uint64_t position) {
    return gs_double_bits(position & 1 ? block.im : block.re);
}

/* These turn the high bits into a fraction, from 0 up to but not including 1. */
GS_INLINE float gs_unit_U32(uint32_t bits) { return (float)(bits >> 8) * 0x1p-24f; }
GS_INLINE double gs_unit_U64(uint64_t bits) { return (double)(bits >> 11) * 0x1p-53; }

/* Returns a random integer below `count`, where a count of 0 stands for 2^64. The block is read
 * as a fraction and multiplied by `count`. With 128 bits, no integer is favoured by more than
 * 2^-64, so no draw need be rejected. */
GS_INLINE uint64_t gs_below_C128(gs_complex128 block, uint64_t count) {
    const uint64_t low = gs_double_bits(block.re), high = gs_double_bits(block.im);
    const uint64_t carry = high * count + gs_high_product(low, count) < high * count;
    return count ? gs_high_product(high, count) + carry : high;
}

/* Returns the square root of a positive normal number. Leaving out the other cases spares a GPU
 * a branch. */
GS_INLINE double gs_plain_root(double x) {
#ifdef __CUDA_ARCH__
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
    const double root = x * inverse, error = fma(-root, inverse, 1.0);
    return fma(root * error, fma(error, 0.375, 0.5), root);
#else
    return sqrt(x);
#endif
}

/* Returns two independent normal deviates, by the Box-Muller transform. The first half of the
 * bits gives a radius, which reaches 9.4 standard deviations, and the second half gives a
 * direction. The angle is measured from the nearest axis, so it is at most an eighth of a turn,
 * and a Taylor series gives its sine without any argument reduction. */
GS_INLINE gs_complex128 gs_normals_C128(gs_complex128 block) {
    const uint64_t turn = gs_double_bits(block.im);
    /* The factor keeps u below 1. */
    const double u = fma((double)gs_double_bits(block.re), 0x1p-64 - 0x1p-117, 0x1p-65);
    const double radius = gs_plain_root(-2 * log(u));
    const double x = (double)(int64_t)(turn << 2) * (M_PI * 0x1p-65), square = x * x;
    const double terms[] = {-1 / 6.0,        1 / 120.0,        -1 / 5040.0,         1 / 362880.0,
                            -1 / 39916800.0, 1 / 6227020800.0, -1 / 1307674368000.0};
    double series = terms[6];
    for (int i = 5; i >= 0; i--)
        series = fma(series, square, terms[i]);
    const double sine = fma(x * square, series, x), cosine = gs_plain_root(fma(-sine, sine, 1.0));
    const double length = turn >> 63 ? -radius : radius;
    const bool is_upright = turn >> 62 & 1;
    return gs_complex_C128(length * (is_upright ? sine : cosine),
                           length * (is_upright ? cosine : sine));
}

/* Returns two float32 normal deviates from 64 bits, which reach 6.7 standard deviations. A GPU's
 * hardware approximations are good to 2^-21 and take a tenth of the instructions. But near u = 1
 * the square root would magnify the error of the logarithm, so a series replaces the logarithm
 * there. */
GS_INLINE gs_complex64 gs_normals_U64(uint64_t bits) {
    const float u = fmaf((float)(uint32_t)bits, 0x1p-32f, 0x1p-33f);
    const float angle = (float)(int32_t)(bits >> 32) * (float)(M_PI * 0x1p-31);
#ifdef __CUDA_ARCH__
    const float t = 1 - u, series = t * fmaf(t, fmaf(t, 2.0f / 3, 1), 2);
    float radius;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(u));
    radius = t < 0x1p-5f ? series : (float)(-2 * M_LN2) * radius;
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(radius));
    return gs_complex_C64(radius * __cosf(angle), radius * __sinf(angle));
#else
    const float radius = sqrtf(-2 * logf(u));
    return gs_complex_C64(radius * cosf(angle), radius * sinf(angle));
#endif
}
