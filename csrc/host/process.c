/* Counts forks and working threads, and sets the floating-point modes of a thread at work. */
#include "host/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* How long exit waits for work to stop. Work stops within milliseconds, or within seconds if the
 * driver is compiling, unless it is stuck on a GPU or a disk that does not answer. */
enum { EXIT_PATIENCE_MS = 60000 };

#ifndef FE_DFL_MODE
#define FE_DFL_MODE FE_DFL_ENV
#define fegetmode fegetenv
#define fesetmode fesetenv
#endif

static atomic_int threads_at_work, forks;
static atomic_bool is_exiting;

gs_waiting_hooks gs_waiting;

static void note_fork(void) {
    threads_at_work = 0;
    forks++;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

void gs_work_begin(gs_work *work) {
    threads_at_work++;
    fegetmode(&work->mode);
    fesetmode(FE_DFL_MODE);
}

void gs_work_end(const gs_work *work) {
    fesetmode(&work->mode);
    threads_at_work--;
}

void gs_stop_all_work(void) {
    is_exiting = true;
    for (int ms = 0; threads_at_work && ms < EXIT_PATIENCE_MS; ms++)
        usleep(1000);
}

bool gs_is_exiting(void) { return is_exiting; }
int gs_fork_count(void) { return forks; }
