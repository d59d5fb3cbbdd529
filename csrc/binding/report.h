/* What gs.explain is told of a call. */
#pragma once

#include "binding/choice.h"
#include "plan/explain.h"
#include "plan/passes.h"

typedef struct {
    struct gs_stage *first, **end;
    gs_launch_list launches;
    bool is_summary; /* so none of its stages is a pass over the data */
} gs_report;

/* Plans the request, and adds that plan to the report. This needs no GIL. */
GS_MUST_USE gs_status gs_report_add(gs_report *report, const gs_request *request,
                                    const gs_call *call);

/* Calls recorder(stages, launches, choice, has_run), with the tuples that _explain.py takes. */
bool gs_report_to(PyObject *recorder, const gs_report *report, const gs_choice *choice,
                  bool has_run);
