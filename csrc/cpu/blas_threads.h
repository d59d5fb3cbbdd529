/* Bounds the threads of the BLAS behind NumPy's matmul, which otherwise takes every core. */
#pragma once

/* Returns the number of threads to restore afterward, or 0 if nothing was changed. */
int gs_blas_limit_threads(int most);
void gs_blas_restore_threads(int count);
