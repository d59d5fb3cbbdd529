// Scatter-adds in the strip kernel. A bin is an entry of the table in global memory, and a cell is
// a block's running total for a bin in shared memory, where atomics are faster. A block adds its
// cells to the table once, when it ends. How bins get cells depends on the room:
//
//   few bins    | 0 0 0 0 | 1 1 1 1 | ...    several copies, so that a warp's lanes seldom collide
//   too many    | 7 | 912 | . | 40 | ...     a cache: a cell belongs to the first bin that hashes
//                                            to it, and the other bins go straight to the table
//
// The cache is for data that crowds into a few of many bins, because atomics on one address of
// global memory run one after another.
#pragma once

#include "block.cuh"

typedef unsigned long long table_entry; // CUDA's atomics take this type, and not uint64_t.

GS_DEVICE void add_to_table(const gs_strip_scatter_add &t, uint32_t kind, uint32_t bin,
                            uint64_t amount) {
    table_entry *entry = in_global_memory((table_entry *)t.scatter_add.table + bin);
    if (kind == GS_SCATTER_ADD_MAX)
        atomicMax(entry, amount);
    else
        atomicAdd(entry, amount);
}

// Shared memory can add only 32 bits atomically. The cells of a sum are therefore stored as all
// their low words and then all their high words. The cells of a count need no high words, because a
// block takes fewer than 2^32 elements.
GS_DEVICE uint32_t &cell_word(const gs_strip_scatter_add &t, uint32_t word) {
    return shared<uint32_t>(t.start + 4 * word);
}
// The owner of a cache's cell is the number of its bin plus one, or zero while the cell is free.
GS_DEVICE uint32_t &cell_owner(const gs_strip_scatter_add &t, uint32_t cell) {
    return shared<uint32_t>(t.owners + 4 * cell);
}

GS_DEVICE void add_to_cell(const gs_strip_scatter_add &t, uint32_t kind, uint32_t cell,
                           uint64_t amount) {
    if (kind == GS_SCATTER_ADD_COUNT) {
        atomicAdd(&cell_word(t, cell), 1u);
    } else if (kind == GS_SCATTER_ADD_MAX) {
        table_entry &most = shared<table_entry>(t.start + 8 * cell);
        if (amount > *(volatile table_entry *)&most)
            atomicMax(&most, amount);
    } else if (amount) {
        const uint32_t before = atomicAdd(&cell_word(t, cell), uint32_t(amount));
        if (const uint32_t high = uint32_t((before + amount) >> 32))
            atomicAdd(&cell_word(t, t.cells + cell), high);
    }
}

// Compiled code passes `kind` and `is_cache` as constants, which removes the other branches.
GS_DEVICE void scatter_add_element(const gs_strip_scatter_add &t, uint32_t kind, bool is_cache,
                                   uint32_t bin, uint64_t amount) {
    // The hardware combines a warp's increments of one cell, but not its other additions to one
    // cell, so a warp that agrees on the bin sums its amounts first. In the interpreter, threads
    // can meet here while they work on different scatter-adds, so t.start must agree too.
    if (kind == GS_SCATTER_ADD_SUM && whole_warp_has(bin) && whole_warp_has(t.start)) {
#pragma unroll 1
        for (uint32_t distance = 1; distance < WARP; distance *= 2)
            amount += shuffle_down(amount, distance);
        bin = threadIdx.x % WARP ? UINT32_MAX : bin;
    }
    if (bin >= t.scatter_add.bins)
        return;
    if (!is_cache)
        return add_to_cell(t, kind, bin * t.copies + (threadIdx.x & (t.copies - 1)), amount);
    const uint32_t cell = __umulhi(bin * 0x9e3779b9u, t.cells);
    uint32_t owner = *(volatile uint32_t *)&cell_owner(t, cell);
    owner = owner ? owner : atomicCAS(&cell_owner(t, cell), 0u, bin + 1);
    if (!owner || owner == bin + 1)
        add_to_cell(t, kind, cell, amount);
    else if (kind == GS_SCATTER_ADD_COUNT || amount)
        add_to_table(t, kind, bin, kind == GS_SCATTER_ADD_COUNT ? 1 : amount);
}

GS_DEVICE void clear_cells(const gs_strip_arguments &p) {
#pragma unroll 1
    for (uint32_t at = p.scatter_add[p.all_reducers].start + 4 * threadIdx.x; at < p.cells_end;
         at += 4 * blockDim.x)
        shared<uint32_t>(at) = 0;
    __syncthreads();
}

GS_DEVICE uint64_t cell_value(const gs_strip_scatter_add &t, uint32_t cell) {
    if (t.scatter_add.kind == GS_SCATTER_ADD_MAX)
        return shared<uint64_t>(t.start + 8 * cell);
    const uint64_t high =
        t.scatter_add.kind == GS_SCATTER_ADD_SUM ? cell_word(t, t.cells + cell) : 0;
    return high << 32 | cell_word(t, cell);
}

GS_DEVICE void flush_cells(const gs_strip_arguments &p) {
    __syncthreads();
#pragma unroll 1
    for (int number = p.all_reducers; number < p.all_reducers + p.scatter_adds; number++) {
        const gs_strip_scatter_add *t = &p.scatter_add[number];
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i * t->copies < t->cells; i += blockDim.x) {
            uint64_t total = 0;
#pragma unroll 1
            for (uint32_t copy = 0; copy < t->copies; copy++) {
                const uint64_t value = cell_value(*t, i * t->copies + (i + copy) % t->copies);
                total =
                    t->scatter_add.kind == GS_SCATTER_ADD_MAX ? max(total, value) : total + value;
            }
            if (total)
                add_to_table(*t, t->scatter_add.kind, t->is_cache ? cell_owner(*t, i) - 1 : i,
                             total);
        }
    }
}
