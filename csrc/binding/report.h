/* Collects the passes and launches of a call, and hands them to gs.explain. */
#pragma once

#include "binding/choice.h"
#include "plan/explain.h"
#include "plan/passes.h"

typedef struct {
    struct gs_stage *first, **end;
    gs_launch_list launches;
    bool is_summary; /* if so, none of its passes counts as a trip over the data */
} gs_report;

/* Plans the request, and adds that plan to the report. This needs no GIL. */
GS_MUST_USE gs_status gs_report_add(gs_report *report, const gs_request *request,
                                    const gs_call *call);

/* Adds the bytes that the passes upload and download to the meter of binding/profile.h. */
void gs_report_traffic(const gs_report *report);

/* Calls recorder(stages, launches, choice, has_run) with the tuples that _fuse/explain.py takes.
 * There is one stage for each pass. */
bool gs_report_to(PyObject *recorder, const gs_report *report, const gs_choice *choice,
                  bool has_run);
