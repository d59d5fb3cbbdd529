/* Opens and closes a script's call, and finishes its work on demand. */
#include "binding/script/script.h"

#include "binding/profile.h"
#include "binding/proxy/call.h"
#include "binding/tracer/statement.h"

gs_fused_call *gs_script;

/* A script has no function, and belongs to no package. */
static gs_fused no_function = {.function = Py_None, .package = Py_None, .computes_scalars = true};

bool gs_is_in_script(void) {
    return gs_script && gs_script == gs_current_call && gs_tracer_of_statement();
}

/* open_script(checks) */
static PyObject *open_script(PyObject *module, PyObject *checks) {
    static gs_fused_call call;
    if (gs_script || gs_open_tracer)
        return PyErr_Format(PyExc_RuntimeError, "gridstride is already running this code");
    if (!gs_call_open(&call, &no_function, &(gs_arguments){"run", 0, {NULL}}, false))
        return NULL;
    call.is_script = call.tracer->defers_signals = true;
    call.checks = checks == Py_True;
    gs_script = &call;
    Py_RETURN_NONE;
}

/* bring_script_home()
 * Gives all the script's arrays to NumPy. Any thread may call it. */
static PyObject *bring_home(PyObject *module, PyObject *unused) {
    /* Bringing one home may free others, so they are all held first. */
    PyObject *bases = PyList_New(0);
    bool ok = bases;
    if (gs_script) {
        GS_FOR_EACH (gs_proxy, base, &gs_script->bases, link)
            ok = ok && (!base->value || PyList_Append(bases, (PyObject *)base) == 0);
    }
    for (Py_ssize_t i = 0; ok && i < PyList_GET_SIZE(bases); i++)
        ok = gs_proxy_real((gs_proxy *)PyList_GET_ITEM(bases, i));
    Py_XDECREF(bases);
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* close_script()
 * Ends the script. Its proxies go on working as their values. */
static PyObject *close_script(PyObject *module, PyObject *unused) {
    if (!gs_is_in_script())
        return PyErr_Format(PyExc_RuntimeError, "no script is running here");
    gs_fused_call *call = gs_script;
    gs_script = NULL;
    gs_choice_postpones_gpu = false;
    return gs_call_close(call, &no_function, Py_NewRef(Py_None), NULL, NULL);
}

/* leave_script_to_numpy()
 * Has NumPy do all the script's work from now on. */
static PyObject *leave_to_numpy(PyObject *module, PyObject *unused) {
    if (gs_script)
        gs_script->min_size = INT64_MAX;
    Py_RETURN_NONE;
}

/* release_script_code()
 * Lets go of the script's classes and globals. An exiting interpreter would otherwise never free
 * those, and so never flush the files that the script has left open. */
static PyObject *release_code(PyObject *module, PyObject *unused) {
    gs_forget_manners();
    if (gs_script)
        Py_CLEAR(gs_script->globals);
    Py_RETURN_NONE;
}

/* watch_warnings()
 * Has the hook numpy_reports_errors asked about each large operation from now on. */
static PyObject *watch_warnings(PyObject *module, PyObject *unused) {
    if (gs_script)
        gs_script->watches_warnings = true;
    Py_RETURN_NONE;
}

/* finish_script_work(is_all)
 * Computes the script's pending values, and returns whether the engine has ever had any work.
 * Unless it `is_all`, values far larger than what they are made from go on waiting. */
static PyObject *finish_work(PyObject *module, PyObject *is_all) {
    if (!gs_is_in_script() || !gs_script->tracer->has_statements)
        Py_RETURN_FALSE;
    gs_tracer *t = gs_script->tracer;
    const gs_meter start = gs_meter_start();
    if (!gs_tracer_enter(t))
        return NULL;
    gs_trace_make_due(&t->trace, is_all == Py_True);
    const bool ok = gs_succeeded(gs_trace_evaluate(&t->trace, GS_FOR_MEMORY, NULL));
    gs_tracer_leave(t);
    return gs_meter_report(start, 0, NULL, NULL, ok ? Py_NewRef(Py_True) : NULL);
}

PyMethodDef gs_script_functions[] = {
    {"open_script", open_script, METH_O, NULL},
    {"close_script", close_script, METH_NOARGS, NULL},
    {"bring_script_home", bring_home, METH_NOARGS, NULL},
    {"leave_script_to_numpy", leave_to_numpy, METH_NOARGS, NULL},
    {"release_script_code", release_code, METH_NOARGS, NULL},
    {"watch_warnings", watch_warnings, METH_NOARGS, NULL},
    {"finish_script_work", finish_work, METH_O, NULL},
    {NULL},
};
