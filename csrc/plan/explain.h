/* Reads a plan for gs.explain: what each pass moves, and which kernels it launches. */
#pragma once

#include "plan/plan.h"

typedef struct {
    int64_t pieces; /* The pieces of pipelines, plus the cells that run without a pipeline. */
    int64_t bytes_uploaded, bytes_downloaded, bytes_between_gpus, bytes_direct;
} gs_traffic;

GS_MUST_USE gs_status gs_explain_pass(const gs_pass *pass, const gs_call *call, gs_traffic *traffic,
                                      gs_launch_list *launches);
