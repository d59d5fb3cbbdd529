/* A thread pool that knows nothing of arrays. A team is the threads of one parallel loop, as in
 * OpenMP: the caller, and any helpers that join it. The caller works too and never depends on
 * help, so calls may nest, and any number of threads may call at once. */
#pragma once

#include "host/monitor.h"

typedef struct gs_team gs_team;

/* A worker runs once on each thread that joins the team, where the caller is member 0. It should
 * claim items until there are none left. */
typedef gs_status (*gs_worker)(void *context, gs_team *team, int member);

/* Shares `items` among at most `members` threads. Returns the first failure, with its details. */
GS_MUST_USE gs_status gs_pool_run(gs_worker worker, void *context, int64_t items, int members,
                                  gs_monitor *monitor);

/* Claims the next item. Returns false once the items have run out or a worker has failed. */
bool gs_team_claim(gs_team *team, int64_t *item);
