#include "cpu/tally.h"

int64_t gs_cpu_tally_bins(const gs_program *program) {
    int64_t bins = 0;
    for (int t = 0; t < program->tallies; t++)
        bins += program->tally[t].bins;
    return bins;
}

void gs_cpu_tally(gs_tally_kind kind, uint64_t *restrict table, uint32_t bins, const uint32_t *bin,
                  const uint64_t *amount, int64_t count) {
#define EACH_INSIDE                     \
    for (int64_t i = 0; i < count; i++) \
        if (bin[i] < bins)
    if (kind == GS_TALLY_COUNT) {
        EACH_INSIDE table[bin[i]]++;
    } else if (kind == GS_TALLY_SUM) {
        EACH_INSIDE table[bin[i]] += amount[i];
    } else {
        EACH_INSIDE table[bin[i]] = amount[i] > table[bin[i]] ? amount[i] : table[bin[i]];
    }
}

void gs_cpu_tally_merge(const gs_tally *tally, const uint64_t *own) {
    for (uint32_t b = 0; b < tally->bins; b++) {
        if (tally->kind != GS_TALLY_MAX && own[b])
            __atomic_fetch_add(&tally->table[b], own[b], __ATOMIC_RELAXED);
        for (uint64_t seen = 0; tally->kind == GS_TALLY_MAX && seen < own[b];)
            if (__atomic_compare_exchange_n(&tally->table[b], &seen, own[b], true, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED))
                break;
    }
}
