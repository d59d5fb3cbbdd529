#include "binding/watch.h"

int gs_thread_count = 1;

static bool tell_progress(const gs_watch *watch, int64_t bytes_done) {
    if (!watch->progress)
        return true;
    PyObject *result = PyObject_CallFunction(watch->progress, "LL", (long long)bytes_done,
                                             (long long)watch->monitor.bytes_total);
    Py_XDECREF(result);
    return result;
}

static void leave_python(gs_watch *watch) {
    watch->thread = PyEval_SaveThread();
    gs_work_begin(&watch->work);
}

static void enter_python(gs_watch *watch) {
    gs_work_end(&watch->work);
    PyEval_RestoreThread(watch->thread);
}

static bool run_python(gs_watch *watch) {
    const int forks = gs_fork_count();
    if (PyErr_CheckSignals() < 0 || !tell_progress(watch, gs_monitor_bytes_done(&watch->monitor)))
        return false;
    return forks == gs_fork_count() ||
           GS_REFUSE(PyExc_RuntimeError, "this process was forked during a gridstride call, which "
                                         "only its parent can finish");
}

static void sleep_for_ever(void *unused) {
    (void)unused;
    for (;;)
        pause();
}

/* An exception raised here stays set while the engine unwinds. */
static bool poll_python(gs_monitor *monitor) {
    gs_watch *watch = (gs_watch *)monitor;
    if (!watch->thread)
        return !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    /* An interpreter that is exiting ends any other thread that asks for the GIL. This one's stack
     * is in use by its helpers, so it must sleep instead. */
    bool go_on;
    pthread_cleanup_push(sleep_for_ever, NULL);
    enter_python(watch);
    go_on = run_python(watch);
    leave_python(watch);
    pthread_cleanup_pop(false);
    return go_on;
}

static void *drop_gil(void) {
    return Py_IsInitialized() && PyGILState_Check() ? PyEval_SaveThread() : NULL;
}

static void take_gil(void *thread) {
    if (thread)
        PyEval_RestoreThread(thread);
}

bool gs_init_watches(void) {
    gs_waiting = (gs_waiting_hooks){drop_gil, take_gil};
    return Py_AtExit(gs_stop_all_work) == 0 ||
           GS_REFUSE(PyExc_ImportError, "Python has no room for another exit function");
}

static gs_watch *watch_of(gs_report *report) {
    return (gs_watch *)((char *)report - offsetof(gs_watch, report));
}

/* Appends a new reference. A streamed pass repeats its launch for every piece. */
static void append(PyObject *list, PyObject *item, bool if_new) {
    if (item && (!if_new || PySequence_Contains(list, item) == 0))
        PyList_Append(list, item);
    Py_XDECREF(item);
}

static void note_launch(gs_report *report, const gs_launch *l) {
    if (!PyErr_Occurred())
        append(watch_of(report)->launches,
               Py_BuildValue("i(iii)(iii)ids", l->device, l->block[0], l->block[1], l->block[2],
                             l->grid[0], l->grid[1], l->grid[2], l->shared_bytes, l->occupancy,
                             l->reason),
               true);
}

static void note_pass(gs_report *report, const gs_pass_summary *p) {
    if (!PyErr_Occurred())
        append(watch_of(report)->passes,
               Py_BuildValue("Niiiillllll", PyBool_FromLong(p->reads_arguments), p->inputs,
                             p->steps, p->stores, p->folds, report->pieces, p->bytes_read,
                             p->bytes_written, report->bytes_uploaded, report->bytes_downloaded,
                             p->temporary_bytes),
               false);
    report->pieces = report->bytes_uploaded = report->bytes_downloaded = 0;
}

bool gs_watch_init(gs_watch *watch, PyObject *progress, bool explains) {
    gs_monitor_init(&watch->monitor, poll_python);
    watch->thread = NULL;
    watch->progress = watch->launches = watch->passes = NULL;
    watch->call = (gs_call){.monitor = &watch->monitor, .threads = gs_thread_count};
    if (explains) {
        watch->report = (gs_report){.launch = note_launch, .pass = note_pass};
        watch->call.report = &watch->report;
        watch->call.threads = 1; /* the one that holds the GIL */
        return (watch->launches = PyList_New(0)) && (watch->passes = PyList_New(0));
    }
    if (!progress || progress == Py_False)
        return true;
    watch->call.counts_progress = true;
    return (watch->progress = gs_call_python("gridstride._progress", "reporter", "(O)", progress));
}

void gs_watch_free(gs_watch *watch) {
    Py_XDECREF(watch->progress);
    Py_XDECREF(watch->launches);
    Py_XDECREF(watch->passes);
}

void gs_watch_begin(gs_watch *watch) {
    if (!watch->call.report)
        leave_python(watch);
}

bool gs_watch_end(gs_watch *watch, gs_status status) {
    if (watch->thread)
        enter_python(watch);
    watch->thread = NULL;
    return !PyErr_Occurred() && gs_succeeded(status);
}

bool gs_watch_finish(gs_watch *watch) { return tell_progress(watch, watch->monitor.bytes_total); }

PyObject *gs_watch_report(const gs_watch *watch) {
    return PyTuple_Pack(2, watch->passes, watch->launches);
}
