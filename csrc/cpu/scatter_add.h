/* Scatter-adds on the CPU. Each thread of a team fills private tables, and merges them when it
 * is done. */
#pragma once

#include "core/program.h"

/* Returns the number of bins in all the program's tables together. */
int64_t gs_cpu_scatter_add_bins(const gs_program *program);

void gs_cpu_scatter_add(gs_scatter_add_kind kind, uint64_t *table, uint32_t bins,
                        const uint32_t *bin, const uint64_t *amount, int64_t count);

/* Merges a thread's table into the scatter-add's table. Other threads may be doing so at the
 * same time. */
void gs_cpu_scatter_add_merge(const gs_scatter_add *scatter_add, const uint64_t *own);
