/* Carries out a request. Devices are reached only through their gs_backend. */
#pragma once

#include "plan/passes.h"

/* Nothing reads or writes host memory once this has returned. */
GS_MUST_USE gs_status gs_execute(const gs_request *request, const gs_call *call);

/* ---- direct.c ---- */

/* Whether the request is elementwise work on whole, dense Arrays on one device. If so, `encoding`
 * is its program. */
bool gs_direct_encode(gs_encoding *encoding, const gs_request *request);

GS_MUST_USE gs_status gs_direct_run(gs_encoding *encoding, gs_output *output, const gs_call *call);

/* Carries out the request, if it is to download a small, dense Array. */
GS_MUST_USE gs_status gs_direct_read(const gs_request *request, const gs_call *call, bool *is_done);

/* ---- pipeline.c ---- */

/* Host memory is not touched after this returns. */
GS_MUST_USE gs_status gs_pipeline_run(const gs_pipeline *pipeline, const gs_work_item *item);
