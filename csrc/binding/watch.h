/* The Python side of a call in progress: the GIL, signals, and the progress callback. */
#pragma once

#include "binding/python.h"

typedef struct {
    gs_monitor monitor;
    gs_work work;
    PyThreadState *thread; /* while the GIL is released */
    PyObject *progress;    /* a callable, or NULL; its owner releases it */
    gs_call call;
    bool is_explained;
} gs_watch;

bool gs_init_watches(void);

/* `progress` is the keyword's value, or NULL. */
bool gs_watch_init(gs_watch *watch, PyObject *progress);

/* Between these two the GIL is released. The second tells the callback if all is done. */
void gs_watch_begin(gs_watch *watch);
bool gs_watch_end(gs_watch *watch, gs_status status);

/* Between them, on the same thread: calls a function with the GIL. If that raises, the call stops.
 */
GS_MUST_USE gs_status gs_watch_run(gs_monitor *monitor, bool (*function)(gs_watch *, void *),
                                   void *context);

/* The settings that every call starts from. */
extern int gs_thread_count, gs_compilation_mode;
