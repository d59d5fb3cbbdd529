/* The Python side of a call in progress: signals, the progress callback, and gs.explain's report.
 */
#pragma once

#include "binding/python.h"

typedef struct {
    gs_monitor monitor;
    gs_report report;
    gs_work work;
    PyThreadState *thread;       /* while the GIL is released */
    PyObject *progress;          /* a callable, or NULL */
    PyObject *launches, *passes; /* lists, if the call is only explained */
    gs_call call;
} gs_watch;

bool gs_init_watches(void);

/* `progress` is the keyword's value, or NULL. gs_watch_free is due even if this fails. */
bool gs_watch_init(gs_watch *watch, PyObject *progress, bool explains);
void gs_watch_free(gs_watch *watch);

/* Between these two the GIL is released, unless the call is only explained. */
void gs_watch_begin(gs_watch *watch);
bool gs_watch_end(gs_watch *watch, gs_status status);

/* Tells the progress callback that all is done. */
bool gs_watch_finish(gs_watch *watch);

/* A new reference to (passes, launches). */
PyObject *gs_watch_report(const gs_watch *watch);

/* How many threads a call may use. */
extern int gs_thread_count;
