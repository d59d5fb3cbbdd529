/* A thread pool that knows nothing of arrays. The caller works too and never depends on help, so
 * calls may nest, and any number of threads may call at once. */
#pragma once

#include "core/monitor.h"

typedef struct gs_crew gs_crew;

/* Runs once on each thread that joins; the caller has seat 0. It should claim items until there
 * are none. */
typedef gs_status (*gs_worker)(void *context, gs_crew *crew, int seat);

/* Shares `items` among at most `seats` threads. Returns the first failure, with its details. */
GS_MUST_USE gs_status gs_pool_run(gs_worker worker, void *context, int64_t items, int seats,
                                  gs_monitor *monitor);

/* False once the items have run out or a worker has failed. */
bool gs_crew_claim(gs_crew *crew, int64_t *item);
