/* The launches of the indexing kernel, kernels/indexing.cu. */
#pragma once

#include "cuda/library_call.h"

/* Runs a select or a put. */
GS_MUST_USE gs_status gs_move_elements(gs_library_call *call);

/* Zeroes the first `words` words of the call's scratch memory. A word has 8 bytes. */
GS_MUST_USE gs_status gs_clear_scratch(gs_library_call *call, int64_t words);
