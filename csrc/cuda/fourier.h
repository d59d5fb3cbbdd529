/* Fourier transforms on a GPU. */
#pragma once

#include "cuda/library_call.h"

/* Queues the transform on the main stream. cuFFT must be loaded. */
GS_MUST_USE gs_status gs_gpu_transform(gs_library_call *call);
