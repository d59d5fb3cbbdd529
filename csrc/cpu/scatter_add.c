/* The loops that fill a scatter-add's table and merge one table into another. */
#include "cpu/scatter_add.h"

int64_t gs_cpu_scatter_add_bins(const gs_program *program) {
    int64_t bins = 0;
    for (int t = 0; t < program->scatter_adds; t++)
        bins += program->scatter_add[t].bins;
    return bins;
}

void gs_cpu_scatter_add(gs_scatter_add_kind kind, uint64_t *restrict table, uint32_t bins,
                        const uint32_t *bin, const uint64_t *amount, int64_t count) {
    if (kind == GS_SCATTER_ADD_COUNT) {
        for (int64_t i = 0; i < count; i++)
            if (bin[i] < bins)
                table[bin[i]]++;
    } else if (kind == GS_SCATTER_ADD_SUM) {
        for (int64_t i = 0; i < count; i++)
            if (bin[i] < bins)
                table[bin[i]] += amount[i];
    } else {
        for (int64_t i = 0; i < count; i++)
            if (bin[i] < bins)
                table[bin[i]] = amount[i] > table[bin[i]] ? amount[i] : table[bin[i]];
    }
}

void gs_cpu_scatter_add_merge(const gs_scatter_add *scatter_add, const uint64_t *own) {
    for (uint32_t b = 0; b < scatter_add->bins; b++) {
        if (!own[b])
            continue;
        if (scatter_add->kind != GS_SCATTER_ADD_MAX) {
            __atomic_fetch_add(&scatter_add->table[b], own[b], __ATOMIC_RELAXED);
            continue;
        }
        /* A failed exchange updates `seen`, so the loop ends once the bin is high enough. */
        uint64_t seen = 0;
        while (seen < own[b])
            if (__atomic_compare_exchange_n(&scatter_add->table[b], &seen, own[b], true,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                break;
    }
}
