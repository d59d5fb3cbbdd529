/* Host versions of the functions that CUDA's maths library has and C's lacks, all in float64. */
#pragma once

#include "core/half.h"

GS_INLINE double gs_host_lgamma(double x) {
    int sign; /* Threads that called plain lgamma would race to write the global signgam. */
    return lgamma_r(x, &sign);
}

/* In the far tail, erfc magnifies the rounding error of its argument t by the slope of its
 * logarithm, -2t. The last factor corrects for that. */
GS_INLINE double gs_host_normcdf(double x) {
    const double low_part_of_root = -0x1.bdd3413b26456p-55;
    const double t = -x * M_SQRT1_2, error = fma(-x, M_SQRT1_2, -t) - x * low_part_of_root;
    return erfc(t) / 2 * (t > 1 && t < 30 ? 1 - 2 * t * error : 1);
}

/* Computes erfinv for |y| up to a half, by Newton's method. */
GS_INLINE double gs_host_small_erfinv(double y) {
    double x = y / M_2_SQRTPI * (1 + y * y * M_PI / 12);
    for (int i = 0; i < 3; i++)
        x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
    return x;
}

/* Computes erfcinv for y below a half, by Newton's method on the logarithm. Where erfc would
 * underflow, its asymptotic series is solved for x instead. */
GS_INLINE double gs_host_small_erfcinv(double y) {
    const double depth = -log(y);
    double x = sqrt(depth - log(M_PI * depth) / 2);
    for (int i = 0; i < 4 && y > 0; i++) {
        const double u = 1 / (2 * x * x), tail = erfc(x);
        const double series = 1 - u * (1 - u * (3 - u * (15 - u * (105 - u * 945))));
        x = x < 26 ? x + log(tail / y) * tail * exp(x * x) / M_2_SQRTPI
                   : sqrt(depth + log(series * M_2_SQRTPI / (2 * x)));
    }
    return y == 0 ? (double)INFINITY : x;
}

GS_INLINE double gs_host_erfinv(double y) {
    return copysign(fabs(y) <= 0.5 ? gs_host_small_erfinv(y) : gs_host_small_erfcinv(1 - fabs(y)),
                    y);
}

GS_INLINE double gs_host_normcdfinv(double p) {
    return M_SQRT2 * (p < 0.25 ? -gs_host_small_erfcinv(2 * p) : gs_host_erfinv(2 * p - 1));
}
