/* A watch is the Python side of a call in progress. It releases the GIL, checks for signals, and
 * calls the progress callback. */
#pragma once

#include "binding/python.h"

typedef struct {
    gs_monitor monitor;
    gs_work work;
    PyThreadState *thread; /* saved while the GIL is released */
    PyObject *progress;    /* a callable or NULL, which the watch's owner must release */
    gs_call call;
    bool is_explained, defers_signals;
} gs_watch;

bool gs_init_watches(void);

/* Prepares a watch. `progress` is the keyword's value, or NULL. */
bool gs_watch_init(gs_watch *watch, PyObject *progress);

/* The GIL is released between these two. The second raises an exception for a failed `status`, and
 * otherwise tells the progress callback that all is done. */
void gs_watch_begin(gs_watch *watch);
bool gs_watch_end(gs_watch *watch, gs_status status);

/* Calls a function with the GIL held. Use it between gs_watch_begin and gs_watch_end, on the same
 * thread. If the function raises, the watched call stops. */
GS_MUST_USE gs_status gs_watch_run(gs_monitor *monitor, bool (*function)(gs_watch *, void *),
                                   void *context);

/* The settings that every call starts from. */
extern int gs_thread_count, gs_compilation_mode;
