/* What the engine must know about the process that it runs in: exit, forks, floating-point
 * modes, and the lock of the Python interpreter. */
#pragma once

#include <fenv.h>

#include "core/base.h"

/* A thread's floating-point modes. musl can save the modes only as part of the whole
 * floating-point environment, which is slower. */
#ifdef FE_DFL_MODE
typedef femode_t gs_float_modes;
#else
typedef fenv_t gs_float_modes;
#endif

typedef struct {
    gs_float_modes mode; /* The modes that the thread had before gs_work_begin. */
} gs_work;

/* A thread computes only between these two calls. In between, it rounds to nearest and keeps
 * subnormals, whatever mode another library has left it in, and an exiting process waits for it. */
void gs_work_begin(gs_work *work);
void gs_work_end(const gs_work *work);

/* Stops every call, and waits until no thread is at work. This is called when the process exits. */
void gs_stop_all_work(void);
bool gs_is_exiting(void);

/* Returns a number that rises in each forked child. A change means that all other threads are
 * gone. */
int gs_fork_count(void);

/* These hooks release and retake the interpreter's lock. They surround any wait for a GPU that
 * can be reached with that lock held, as in dropping an array, because the GPU may itself be
 * waiting for a callback that needs the lock. */
typedef struct {
    void *(*begin)(void);
    void (*end)(void *from_begin);
} gs_waiting_hooks;
extern gs_waiting_hooks gs_waiting;
