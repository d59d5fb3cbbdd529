// Selects keys by rank in short lines, without sorting or moving them. A few threads of a warp
// share a line, and keep it in shared memory. They halve the range in which the answer lies by
// counting the keys up to its middle, the pivot. The same sweep finds the nearest key on each side
// of the pivot, and one of these becomes the new bound. A selection therefore takes about as many
// sweeps as the line's length has bits.
#include "block.cuh"

template <class Key> struct line {
    const uint32_t lanes;
    uint32_t held = 0; // The number of the line's keys that this thread holds.

    __device__ Key &key(uint32_t i) const {
        return shared<Key>((i * blockDim.x + threadIdx.x) * (uint32_t)sizeof(Key));
    }

    struct census {
        uint32_t count;   // The number of keys that are at most the pivot.
        Key below, above; // The greatest such key, and the least key above the pivot.
    };

    // Distances are measured from just above the pivot, so the keys up to the pivot wrap around and
    // get the greatest distances. If one side of the pivot has no keys, the result for that side is
    // therefore the farthest key on the other side.
    __device__ census sweep(Key pivot) const {
        census c = {0, 0, Key(-1)};
#pragma unroll 4
        for (uint32_t i = 0; i < held; i++) {
            const Key x = key(i), distance = x - pivot - 1;
            c = {c.count + (x <= pivot), max(c.below, distance), min(c.above, distance)};
        }
#pragma unroll 1
        for (uint32_t distance = 1; distance < lanes; distance *= 2) {
            const census other = shuffle_from(c, threadIdx.x ^ distance);
            c = {c.count + other.count, max(c.below, other.below), min(c.above, other.above)};
        }
        return {c.count, Key(c.below + pivot + 1), Key(c.above + pivot + 1)};
    }

    // Returns the key of this rank, which lies from `low` to `high`. The shuffles need the whole
    // warp, so the loop goes on until every line of the warp has its answer.
    __device__ Key select(uint32_t rank, Key low, Key high, Key pivot) const {
        for (; __ballot_sync(ALL_LANES, low < high); pivot = low + (high - low) / 2) {
            const census c = sweep(pivot);
            if (low < high && c.count > rank)
                high = c.below, low = c.count == rank + 1 ? high : low;
            else if (low < high)
                low = c.above, high = c.count == rank ? low : high;
        }
        return low;
    }
};

template <class Key> GS_DEVICE void select_ranks(const gs_ranks_arguments &p) {
    const gs_library_op &r = p.task.library_op;
    const int64_t number = thread_in_grid() / p.lanes, lines = r.lines.outer * r.lines.inner;
    const int64_t taken = gs_min(number, lines - 1), inner = r.lines.inner;
    const uint32_t lane = threadIdx.x & (p.lanes - 1);
    const Key *keys =
        (const Key *)p.task.table[0] + taken / inner * inner * (r.lines.length - 1) + taken;
    line<Key> l = {p.lanes, (uint32_t(r.lines.length) + p.lanes - 1 - lane) / p.lanes};
#pragma unroll 8
    for (uint32_t i = 0; i < l.held; i++)
        l.key(i) = element<Key>(keys, (i * p.lanes + lane) * inner);

    const auto all = l.sweep(Key(-1));
    const Key least = all.above, greatest = all.below;
    Key found = least;
    uint32_t its_rank = 0;
    for (int64_t q = 0; q * lines < r.size; q++) {
        const uint32_t rank = uint32_t(
            element<int64_t>(p.task.table[1], r.table_size[1] < r.size ? q : q * lines + taken));
        const Key low = rank < its_rank ? least : found, high = rank > its_rank ? greatest : found;
        found = l.select(rank, low, high, rank == its_rank + 1 ? low : low + (high - low) / 2);
        its_rank = rank;
        if (!lane && number < lines)
            element<Key>(p.task.result, q * lines + number) = found;
    }
}

static __global__ void ranks_kernel(const GS_IN_PLACE gs_ranks_arguments p) {
    await_earlier_kernels();
    if (p.task.library_op.dtype == GS_U32)
        select_ranks<uint32_t>(p);
    else
        select_ranks<uint64_t>(p);
}

GS_EXPORT_KERNEL(gs_ranks_kernel, ranks_kernel)
