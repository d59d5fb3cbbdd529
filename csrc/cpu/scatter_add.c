#include "cpu/scatter_add.h"

int64_t gs_cpu_scatter_add_bins(const gs_program *program) {
    int64_t bins = 0;
    for (int t = 0; t < program->scatter_adds; t++)
        bins += program->scatter_add[t].bins;
    return bins;
}

void gs_cpu_scatter_add(gs_scatter_add_kind kind, uint64_t *restrict table, uint32_t bins,
                        const uint32_t *bin, const uint64_t *amount, int64_t count) {
#define EACH_INSIDE                     \
    for (int64_t i = 0; i < count; i++) \
        if (bin[i] < bins)
    if (kind == GS_SCATTER_ADD_COUNT) {
        EACH_INSIDE table[bin[i]]++;
    } else if (kind == GS_SCATTER_ADD_SUM) {
        EACH_INSIDE table[bin[i]] += amount[i];
    } else {
        EACH_INSIDE table[bin[i]] = amount[i] > table[bin[i]] ? amount[i] : table[bin[i]];
    }
}

void gs_cpu_scatter_add_merge(const gs_scatter_add *scatter_add, const uint64_t *own) {
    for (uint32_t b = 0; b < scatter_add->bins; b++) {
        if (scatter_add->kind != GS_SCATTER_ADD_MAX && own[b])
            __atomic_fetch_add(&scatter_add->table[b], own[b], __ATOMIC_RELAXED);
        for (uint64_t seen = 0; scatter_add->kind == GS_SCATTER_ADD_MAX && seen < own[b];)
            if (__atomic_compare_exchange_n(&scatter_add->table[b], &seen, own[b], true,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                break;
    }
}
