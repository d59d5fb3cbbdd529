/* Scatter-adds on the CPU. Each thread of a team fills tables of its own, and adds them up at its
 * end.
 */
#pragma once

#include "core/program.h"

/* The entries of all the program's tables. */
int64_t gs_cpu_scatter_add_bins(const gs_program *program);

void gs_cpu_scatter_add(gs_scatter_add_kind kind, uint64_t *table, uint32_t bins,
                        const uint32_t *bin, const uint64_t *amount, int64_t count);

/* Joins a thread's table to the scatter-add's, while other threads may be doing the same. */
void gs_cpu_scatter_add_merge(const gs_scatter_add *scatter_add, const uint64_t *own);
