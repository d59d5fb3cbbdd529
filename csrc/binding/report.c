/* Records what each pass of an explained call would do, and converts that to Python tuples. */
#include "binding/report.h"

#include "binding/profile.h"

struct gs_stage {
    const gs_pass *pass;
    gs_traffic traffic;
    struct gs_stage *next;
};

gs_status gs_report_add(gs_report *report, const gs_request *request, const gs_call *call) {
    gs_plan plan;
    GS_TRY(gs_plan_make(&plan, request, INT64_MAX));
    for (const gs_pass *pass = plan.first; pass; pass = pass->next) {
        struct gs_stage *stage = *report->end = gs_arena_allocate(plan.arena, sizeof *stage);
        if (!stage)
            return GS_NO_HOST_MEMORY;
        stage->pass = pass;
        report->end = &stage->next;
        GS_TRY(gs_explain_pass(pass, call, &stage->traffic, &report->launches));
    }
    return GS_OK;
}

void gs_report_traffic(const gs_report *report) {
    for (const struct gs_stage *s = report->first; s; s = s->next)
        gs_meter_add_traffic(s->traffic.bytes_uploaded, s->traffic.bytes_downloaded);
}

/* Appends an item and takes over its reference. On failure it releases the list and sets it to
 * NULL. */
static void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

bool gs_report_to(PyObject *recorder, const gs_report *report, const gs_choice *choice,
                  bool has_run) {
    PyObject *stages = PyList_New(0), *launches = PyList_New(0);
    for (const struct gs_stage *s = report->first; stages && s; s = s->next) {
        const gs_pass *p = s->pass;
        append(&stages, Py_BuildValue("Niiiillllllll",
                                      PyBool_FromLong(p->reads_arguments && !report->is_summary),
                                      p->program->inputs, p->program->steps, p->program->outputs,
                                      p->program->reducers, s->traffic.pieces, p->bytes_read,
                                      p->bytes_written, s->traffic.bytes_uploaded,
                                      s->traffic.bytes_downloaded, p->temporary_bytes,
                                      s->traffic.bytes_between_gpus, s->traffic.bytes_direct));
    }
    for (const gs_launch *l = report->launches.first; stages && launches && l; l = l->next)
        append(&launches, Py_BuildValue("l(lli)(lii)ldsN", l->device, l->block_x, l->block_y, 1,
                                        l->grid, 1, 1, l->shared_bytes, l->occupancy, l->reason,
                                        PyBool_FromLong(l->is_compiled)));
    PyObject *estimates = choice->device ? Py_BuildValue("idd", choice->device->index,
                                                         choice->cpu_ns / 1e9, choice->gpu_ns / 1e9)
                                         : Py_NewRef(Py_None);
    PyObject *result = PyObject_CallFunction(recorder, "NNNN", stages, launches, estimates,
                                             PyBool_FromLong(has_run));
    Py_XDECREF(result);
    return result;
}
