/* Releases the GIL while the engine works, and takes it back whenever a call needs Python. */
#include "binding/watch.h"

#include "binding/hooks.h"
#include "cuda/cuda.h"

int gs_thread_count = 1, gs_compilation_mode = GS_COMPILE_IN_BACKGROUND;

static bool tell_progress(const gs_watch *watch, int64_t bytes_done) {
    if (!watch->progress)
        return true;
    PyObject *result = PyObject_CallFunction(watch->progress, "LL", (long long)bytes_done,
                                             (long long)watch->monitor.bytes_total);
    Py_XDECREF(result);
    return result;
}

void gs_watch_begin(gs_watch *watch) {
    watch->thread = PyEval_SaveThread();
    gs_work_begin(&watch->work);
}

static void enter_python(gs_watch *watch) {
    gs_work_end(&watch->work);
    PyEval_RestoreThread(watch->thread);
}

/* Calls the function. If that forks, the call fails in the child. */
static bool run_python(gs_watch *watch, bool (*function)(gs_watch *, void *), void *context) {
    const int forks = gs_fork_count();
    return function(watch, context) &&
           (forks == gs_fork_count() ||
            GS_REFUSE(PyExc_RuntimeError, "this process was forked during a gridstride call, which "
                                          "only its parent can finish"));
}

static void sleep_for_ever(void *unused) {
    for (;;)
        pause();
}

/* An exception that the function raises stays set while the engine unwinds. */
gs_status gs_watch_run(gs_monitor *monitor, bool (*function)(gs_watch *, void *), void *context) {
    gs_watch *watch = (gs_watch *)monitor;
    /* An interpreter that is exiting ends any other thread that asks for the GIL. Helper threads
     * are still using this thread's stack, so it must sleep instead. */
    bool go_on;
    pthread_cleanup_push(sleep_for_ever, NULL);
    enter_python(watch);
    go_on = run_python(watch, function, context);
    gs_watch_begin(watch);
    pthread_cleanup_pop(false);
    if (!go_on)
        monitor->stopped = true;
    return go_on ? GS_OK : GS_INTERRUPTED;
}

/* Runs the handlers of pending signals, and reports progress. */
static bool look_around(gs_watch *watch, void *unused) {
    return (watch->defers_signals || PyErr_CheckSignals() == 0) &&
           tell_progress(watch, gs_monitor_bytes_done(&watch->monitor));
}

static bool poll_python(gs_monitor *monitor) {
    return gs_watch_run(monitor, look_around, NULL) == GS_OK;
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

bool gs_watch_init(gs_watch *watch, PyObject *progress) {
    gs_monitor_init(&watch->monitor, poll_python);
    watch->defers_signals = false;
    const bool counts = progress && progress != Py_False;
    watch->call = (gs_call){&watch->monitor, .threads = gs_thread_count, .counts_progress = counts,
                            .compilation = gs_compilation_mode};
    watch->progress = counts ? gs_call_hook(GS_HOOK_progress_reporter, "(O)", progress) : NULL;
    return !counts || watch->progress;
}

/* Warns, once, if the driver has refused to compile a program. */
static bool warn_of_refusal(void) {
    const char *refusal = gs_cuda_take_refusal();
    if (!refusal)
        return true;
    PyObject *none = gs_call_hook(GS_HOOK_warn_of_refusal, "(s)", refusal);
    Py_XDECREF(none);
    return none;
}

bool gs_watch_end(gs_watch *watch, gs_status status) {
    enter_python(watch);
    return !PyErr_Occurred() && gs_succeeded(status) && warn_of_refusal() &&
           tell_progress(watch, watch->monitor.bytes_total);
}
