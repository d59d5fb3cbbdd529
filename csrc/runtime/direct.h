/* The commonest call, arithmetic on whole Arrays that lie alike on one device, has nothing to
 * schedule, place or cut up. For small Arrays those stages would cost half as much as the launch.
 */
#pragma once

#include "runtime/evaluate.h"

/* Whether the output is such a call. If so, `compiled` is its program. */
bool gs_direct_compile(gs_compiled *compiled, gs_graph *graph, const gs_output *output);

GS_MUST_USE gs_status gs_direct_run(gs_compiled *compiled, gs_output *output, const gs_call *call);
