// The tile kernel runs short programs. A block takes one job at a time. For each tile of the job it
// loads all inputs into shared memory, interprets the steps there, and then stores and reduces.
//
// Interpreting costs one branch for each step of a tile, and not for each step of an element.
// Memory stays busy because a multiprocessor holds several blocks, and some have their whole tile
// in flight while others compute.
#pragma once

#include "conclude.cuh"
#include "moves.cuh"
#include "reducers.cuh"
#include "steps.cuh"

// A tile is described by a header and a route for each operand. Shared memory holds two such
// descriptions, the two sides, interleaved. The next tile is described on one side while the tile
// on the other side is being loaded.
template <class Entry> GS_DEVICE Entry &entry(uint32_t side, int number) {
    static_assert(sizeof(Entry) <= GS_ROUTE_BYTES, "the host reserves the room");
    return shared<Entry>((2 * number + side) * GS_ROUTE_BYTES);
}

struct tile_location {
    tile_shape shape;
    int64_t offset; // The tile's offset by the row of the strides that was asked for.
    uint32_t skew;  // The number of elements by which the tile starts into its slots.
};

GS_DEVICE tile_location locate(const gs_tile_arguments &p, uint32_t stack, uint32_t level,
                               int row) {
    tile_shape shape = p.shape;
    int64_t offset = 0;
    uint32_t lead = (uint32_t)(uintptr_t)p.operand[p.lead].data;
#pragma unroll 1
    for (int c = 0; c < p.cuts; c++) {
        const gs_kernel_cut cut = p.cut[c];
        const uint32_t number = cut.is_reduced ? level : stack;
        const uint32_t rest = number < cut.tiles ? 0 : number / cut.tiles;
        const uint32_t index = number - rest * cut.tiles;
        level = cut.is_reduced ? rest : level;
        stack = cut.is_reduced ? stack : rest;
        offset += (int64_t)index * cut.length * p.stride[row * p.rank + cut.axis];
        lead += index * cut.lead_step;
        if (index + 1 == cut.tiles)
            shape -= (tile_shape)cut.shortfall << 16 * (cut.axis % GS_TILE_AXES);
    }
    return {shape, offset, (lead & p.skew_mask) >> p.skew_shift};
}

// Does a tile's index arithmetic, with one thread for each operand and one more for the header.
GS_DEVICE void describe_tile(const gs_tile_arguments &p, uint32_t side, cursor at) {
    const int first_reducer = p.inputs + p.output_operands, operands = first_reducer + p.reducers;
    for (int i = thread_number(); i <= operands; i += thread_count()) {
        // The splits of a stack take its tiles in turn, so that the grid reads neighbouring memory.
        const uint32_t split = at.job < p.stacks ? 0 : at.job / p.stacks;
        const uint32_t stack = at.job - split * p.stacks, level = split + at.climbed;
        const bool is_last = level + p.splits >= p.height;
        const auto [shape, offset, skew] = locate(p, stack, level, i);
        if (i < first_reducer)
            plan_route(entry<route>(side, i + 1), p, i, p.operand[i].data + offset, shape, skew);
        else if (i < operands)
            entry<destination>(side, i + 1) =
                plan_destination(p, i, p.operand[i].data + offset + split * p.partial_bytes, shape);
        else
            write_header(
                entry<tile_header>(side, 0), p, shape, skew, offset, at.climbed == 0, is_last,
                is_last ? cursor{at.job + gridDim.x, 0} : cursor{at.job, at.climbed + p.splits});
    }
}

GS_DEVICE void compute_tile(const gs_tile_arguments &p, uint32_t side) {
    const tile_header &header = entry<tile_header>(side, 0);
#pragma unroll 1
    for (int s = 0; s < p.steps; s++) {
        run_step<false>(p.step[s], header.elements);
        __syncthreads();
    }
#pragma unroll 1
    for (int i = p.inputs; i < p.inputs + p.output_operands; i++)
        move_tile<false>(entry<route>(side, i + 1));
#pragma unroll 1
    for (int f = 0; f < p.reducers; f++) {
        reduce_tile_into_states(p.reducer[f], view_tile(p, header));
        if (header.is_last)
            emit_reducer(p.reducer[f], view_tile(p, header),
                         entry<destination>(side, p.inputs + p.output_operands + f + 1), p.emit);
    }
}

GS_DEVICE void interpret_tiles(const gs_tile_arguments &p) {
    if (p.admits_next)
        admit_next_kernel();
    for (int c = thread_number(); c < p.constants; c += thread_count())
        shared<gs_scalar>(p.constant_slot + c * GS_PACK_BYTES) = p.constant[c];
    describe_tile(p, 0, {blockIdx.x, 0});
    await_earlier_kernels();

    // Each iteration loads one tile, describes the next, and computes the tile that it loaded. The
    // cursor is kept in shared memory, because a register spilled here would be written to the
    // device's memory, and even a trickle of writes slows a steady run of reads by 5%.
    for (uint32_t side = 0;; side = 1 - side) {
        const cursor &next = entry<tile_header>(side, 0).next;
        __syncthreads();
#pragma unroll 1
        for (int i = 0; i < p.inputs; i++)
            move_tile<true>(entry<route>(side, i + 1));
        if (next.job < p.jobs)
            describe_tile(p, 1 - side, next);
        await_copies();
        __syncthreads();
        compute_tile(p, side);
        if (next.job >= p.jobs)
            return;
    }
}
