/* The steps of gs.random that draw by rejection. Each element has a block of 128 random bits, from
 * which it makes as many more as it needs. Its value therefore depends on no other element.
 *
 * The package checks the parameters. For others these give any number, and still end soon. */
#pragma once

#include "core/ops/random.h"

/* At least two tries in three succeed, so with valid parameters all fail less than once in 2^100.
 */
enum { GS_MAX_TRIES = 64 };
/* Below this mean a count is found by adding up its probabilities. */
#define GS_SMALL_MEAN 10

GS_INLINE gs_complex128 gs_further_block(gs_complex128 block, uint32_t number) {
    return gs_philox_U64(gs_double_bits(block.re), gs_double_bits(block.im), number);
}

/* Turns one half of a block into a fraction that is neither 0 nor 1. */
GS_INLINE double gs_open_unit(double half) {
    return ((double)(gs_double_bits(half) >> 12) + 0.5) * 0x1p-52;
}

/* Draws from the gamma distribution of a shape of at least 1, by the method of Marsaglia and Tsang
 * (2000). Their test is rearranged so that nothing large cancels. */
GS_INLINE double gs_gamma_C128(gs_complex128 block, double shape) {
    const double d = shape - 1 / 3.0, c = 1 / sqrt(9 * d);
    if (!(d > 0))
        return shape;
    for (uint32_t tries = 0; tries < GS_MAX_TRIES; tries++) {
        const double x = gs_normals_C128(block).re, t = c * x;
        block = gs_further_block(block, 0);
        const double u = gs_open_unit(block.re);
        const bool is_surely_under = u < 1 - 0.0331 * (x * x) * (x * x);
        if (t > -1 &&
            (is_surely_under || !(log(u) > 3 * d * (log1p(t) - t + t * t / 2 - t * t * t / 3))))
            return d * (1 + t) * (1 + t) * (1 + t);
        block = gs_further_block(block, 1);
    }
    return d;
}

/* Returns the logarithm of the Poisson probability of the count k. For a large count it uses
 * Stirling's series, in Loader's form (2000), which stays accurate for any mean. */
GS_INLINE double gs_log_poisson(double k, double mean) {
    if (k < 16) {
        /* The ptxas of CUDA 13.0 miscompiles this loop if it compares `i` with a double. */
        double power = 1, factorial = 1;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
        for (int i = (int)k; i > 0; i--) {
            power *= mean;
            factorial *= i;
        }
        return log(power / factorial) - mean;
    }
    const double r = 1 / k, rr = r * r;
    const double series = r * (1 / 12.0 - rr * (1 / 360.0 - rr * (1 / 1260.0 - rr / 1680)));
    return (k - mean) - k * log1p((k - mean) / mean) - log(2 * M_PI * k) / 2 - series;
}

/* Finds the count at which the probabilities add up to a random fraction. The probability of k is
 * that of k - 1 times (a / k - b). */
GS_INLINE double gs_count_by_adding(gs_complex128 block, double of_zero, double a, double b) {
    double rest = gs_open_unit(block.re), probability = of_zero;
    int k = 0;
    for (; k < 10 * GS_SMALL_MEAN && rest > probability; k++) {
        const double next = probability * (a / (k + 1) - b);
        if (!(next > 0x1p-60)) /* Only rounding can have left anything. */
            break;
        rest -= probability;
        probability = next;
    }
    return k;
}

/* Hormann's transformed rejection (1993) turns a uniform number into a candidate count, whose
 * distribution lies just above the wanted one. Its constants are named as in his papers. */
typedef struct {
    double count;
    double height; /* A random height under the candidates' density, before that is scaled. */
    bool is_surely_under;
} gs_candidate;

GS_INLINE gs_candidate gs_candidate_of(gs_complex128 block, double a, double b, double c,
                                       double v_r) {
    const double u = gs_open_unit(block.re) - 0.5, v = gs_open_unit(block.im), us = 0.5 - fabs(u);
    return GS_MAKE(gs_candidate, floor((2 * a / us + b) * u + c), v / (a / (us * us) + b),
                   us >= 0.07 && v <= v_r);
}

GS_INLINE double gs_poisson_C128(gs_complex128 block, double mean) {
    if (!(mean >= GS_SMALL_MEAN))
        return gs_count_by_adding(block, exp(-mean), mean, 0);
    const double b = 0.931 + 2.53 * sqrt(mean);
    for (uint32_t tries = 0; tries < GS_MAX_TRIES; tries++) {
        const gs_candidate k =
            gs_candidate_of(block, -0.059 + 0.02483 * b, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2));
        if (k.is_surely_under || (k.count >= 0 && log(k.height * (1.1239 + 1.1328 / (b - 3.4))) <=
                                                      gs_log_poisson(k.count, mean)))
            return k.count;
        block = gs_further_block(block, 0);
    }
    return floor(mean);
}

/* Returns the logarithm of the binomial probability of k, relative to that of the mode. Either is
 * proportional to the Poisson probability of its successes, times that of its failures. */
GS_INLINE double gs_log_binomial_ratio(double k, double n, double p) {
    double sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int term = 0; term < 4; term++) {
        const bool is_of_mode = term & 2, is_of_failures = term & 1;
        const double successes = is_of_mode ? floor((n + 1) * p) : k;
        const double logarithm = gs_log_poisson(is_of_failures ? n - successes : successes,
                                                is_of_failures ? n - n * p : n * p);
        sum += is_of_mode ? -logarithm : logarithm;
    }
    return sum;
}

/* Counts the successes in n trials, whose probability p is at most a half. */
GS_INLINE double gs_binomial_C128(gs_complex128 block, double n, double p) {
    if (!(n * p >= GS_SMALL_MEAN))
        return gs_count_by_adding(block, exp(n * log1p(-p)), (n + 1) * p / (1 - p), p / (1 - p));
    const double deviation = sqrt(n * p * (1 - p)), b = 1.15 + 2.53 * deviation;
    for (uint32_t tries = 0; tries < GS_MAX_TRIES; tries++) {
        const gs_candidate k =
            gs_candidate_of(block, -0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, 0.92 - 4.2 / b);
        if (k.count >= 0 && k.count <= n &&
            (k.is_surely_under ||
             log(k.height * (2.83 + 5.1 / b) * deviation) <= gs_log_binomial_ratio(k.count, n, p)))
            return k.count;
        block = gs_further_block(block, 0);
    }
    return floor(n * p);
}
