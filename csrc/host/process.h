/* What the engine must know of the process round it: exit, forks, floating-point modes, and the
 * lock of the interpreter that calls it. */
#pragma once

#include <fenv.h>

#include "core/base.h"

/* The floating-point modes. musl can save those only with the whole environment, which is slower.
 */
#ifdef FE_DFL_MODE
typedef femode_t gs_float_modes;
#else
typedef fenv_t gs_float_modes;
#endif

typedef struct {
    gs_float_modes mode; /* that the thread had before */
} gs_work;

/* A thread computes only between these two. It then rounds to nearest and keeps subnormals,
 * whatever mode another library has left it in, and the process will not exit under it. */
void gs_work_begin(gs_work *work);
void gs_work_end(const gs_work *work);

/* For exit: stops every call, and waits until no thread is at work. */
void gs_stop_all_work(void);
bool gs_is_exiting(void);

/* Rises in each forked child, which has lost all other threads. */
int gs_fork_count(void);

/* These go round a wait for a GPU that may be reached with the interpreter's lock held, as in
 * dropping an array. What the GPU is waiting for may be a callback that needs that lock. */
typedef struct {
    void *(*begin)(void);
    void (*end)(void *from_begin);
} gs_waiting_hooks;
extern gs_waiting_hooks gs_waiting;
