/* Carries out a request. Devices are reached only through their gs_backend. */
#pragma once

#include "plan/passes.h"

/* Plans the request and carries it out. Nothing reads or writes host memory after this has
 * returned. */
GS_MUST_USE gs_status gs_execute(const gs_request *request, const gs_call *call);

/* ---- direct.c ---- */

/* Returns whether the request is elementwise work on whole, dense Arrays on one device. If so,
 * `encoding` holds its program, for gs_direct_run. */
bool gs_direct_encode(gs_encoding *encoding, const gs_request *request);

GS_MUST_USE gs_status gs_direct_run(gs_encoding *encoding, gs_output *output, const gs_call *call);

/* Carries out the request if it only downloads a small, dense Array, and then sets `*is_done`. */
GS_MUST_USE gs_status gs_direct_read(const gs_request *request, const gs_call *call, bool *is_done);

/* ---- pipeline.c ---- */

/* Runs a work item through its pipeline. Host memory is not touched after this has returned. */
GS_MUST_USE gs_status gs_pipeline_run(const gs_pipeline *pipeline, const gs_work_item *item);
