// The kernel of the library ops that move elements by position. Each op takes up to three launches.
//
// Select (x[mask]) gives each warp a segment of the mask. First each warp counts the true elements
// of its segment. Then one block turns the counts into starts in the result. Last, each warp writes
// its values from its start on, and finds their order by ballots.
//
// Put (x[positions] = y) must let the last of equal positions win, whatever the order of threads.
// Where positions may repeat, each first enters its index in a hash table, which keeps the highest
// index for a position. Only the indices that remain in the table then write.
#include "block.cuh"

static const int BATCH = GS_SEGMENT_UNIT / WARP; // The loads that a thread has in flight.

// A warp's part of the mask.
struct segment {
    int64_t start, stop;

    __device__ segment(const gs_indexing_arguments &p)
        : start(thread_in_grid() / WARP * p.segment),
          stop(gs_clamp(p.task.library_op.table_size[0], start, start + p.segment)) {}
};

// Counts the bytes of each segment that are not zero. An aligned mask is read in packs, and only
// its end is read byte by byte.
GS_DEVICE void count_segments(const gs_indexing_arguments &p) {
    const auto [start, stop] = segment(p);
    const uint8_t *mask = (const uint8_t *)p.task.table[0] + start;
    const int64_t packs = (uintptr_t)mask % GS_PACK_BYTES ? 0 : (stop - start) / GS_PACK_BYTES;
    uint32_t count = 0;
#pragma unroll 4
    for (int64_t i = threadIdx.x % WARP; i < packs; i += WARP) {
        const widest_unit words = element<widest_unit>(mask, i);
#pragma unroll
        for (const uint32_t word : words.item)
            count += __popc(__vsetne4(word, 0));
    }
    for (int64_t i = packs * GS_PACK_BYTES + threadIdx.x % WARP; i < stop - start; i += WARP)
        count += element<uint8_t>(mask, i) != 0;
    for (uint32_t distance = 1; distance < WARP; distance *= 2)
        count += __shfl_down_sync(ALL_LANES, count, distance);
    if (threadIdx.x % WARP == 0)
        element<uint64_t>(p.slots, thread_in_grid() / WARP) = count;
}

// Turns the segments' counts into their starts. The starts go to a separate array, so that no load
// has to wait for a store.
GS_DEVICE void find_starts(const uint64_t *__restrict__ counts, uint64_t *__restrict__ starts,
                           int64_t segments) {
    const int64_t first = gs_share_start(segments, blockDim.x, threadIdx.x);
    const int64_t stop = gs_share_start(segments, blockDim.x, threadIdx.x + 1);
    uint64_t total = 0, start = 0;
#pragma unroll 8
    for (int64_t i = first; i < stop; i++)
        total += counts[i];
    shared<uint64_t>(8 * threadIdx.x) = total;
    __syncthreads();
    for (uint32_t thread = 0; thread < threadIdx.x; thread++)
        start += shared<uint64_t>(8 * thread);
#pragma unroll 8
    for (int64_t i = first; i < stop; start += counts[i++])
        starts[i] = start;
}

// Loads whether each of a lane's BATCH elements is selected.
GS_DEVICE pack<uint32_t, BATCH> load_mask(const gs_indexing_arguments &p, int64_t first,
                                          int64_t stop) {
    const int32_t left = int32_t(gs_clamp(stop - first, 0, GS_SEGMENT_UNIT));
    pack<uint32_t, BATCH> mask;
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        mask.item[k] =
            k * (int)WARP < left ? element<uint8_t>(p.task.table[0], first + k * WARP) : 0;
    return mask;
}

// Writes the selected values of a warp's segment. The mask of the next batch is loaded while this
// batch is written, to hide its latency.
template <class T, class ValueAt>
GS_DEVICE void write_selected(const gs_indexing_arguments &p, ValueAt value_at) {
    const auto [start, stop] = segment(p);
    const uint32_t lane = threadIdx.x % WARP, lanes_before = (1u << lane) - 1;
    int64_t written = element<int64_t>(p.slots, p.slot_count / 2 + thread_in_grid() / WARP);
    auto next = load_mask(p, start + lane, stop);
    for (int64_t base = start; base < stop; base += GS_SEGMENT_UNIT) {
        const auto mask = next;
        next = load_mask(p, base + lane + GS_SEGMENT_UNIT, stop);
        T values[BATCH] = {};
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (mask.item[k])
                values[k] = value_at(base + lane + k * WARP);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint32_t selected = __ballot_sync(ALL_LANES, mask.item[k]);
            const int64_t rank = written + __popc(selected & lanes_before);
            if (mask.item[k] && rank < p.task.library_op.size)
                element<T>(p.task.result, rank) = values[k];
            written += __popc(selected);
        }
    }
}

GS_DEVICE int64_t position_of(const gs_indexing_arguments &p, int64_t number) {
    return element<int64_t>(p.task.table[0], number);
}

// Fills the hash table of a put. An entry holds the index of a position plus one, or zero while it
// is free. There is an entry for each element of the result, or else twice as many entries as
// positions. The threads start from the highest index, so most repeats find a higher index already
// there and need no atomic.
GS_DEVICE void claim_positions(const gs_indexing_arguments &p) {
    for (int64_t mark = p.task.library_op.table_size[0] - thread_in_grid(); mark > 0;
         mark -= threads_in_grid()) {
        const uint64_t position = position_of(p, mark - 1), size = p.task.library_op.size;
        const bool is_direct = (uint64_t)p.slot_count == size;
        int64_t slot =
            is_direct ? position : gs_high_product(position * 0x9e3779b97f4a7c15u, p.slot_count);
        for (; position < size; slot = slot + 1 < p.slot_count ? slot + 1 : 0) {
            unsigned long long &there = element<unsigned long long>(p.slots, slot);
            int64_t seen = *(volatile unsigned long long *)&there;
            if (!seen && !is_direct && !(seen = atomicCAS(&there, 0, mark)))
                break;
            if (is_direct || (uint64_t)position_of(p, seen - 1) == position) {
                if (seen < mark)
                    atomicMax(&there, mark);
                break;
            }
        }
    }
}

template <class T> GS_DEVICE void write_put(const gs_indexing_arguments &p) {
    const gs_library_op &r = p.task.library_op;
    for (int64_t i = thread_in_grid(); i < (p.slots ? p.slot_count : r.table_size[0]);
         i += threads_in_grid()) {
        const int64_t number = p.slots ? element<int64_t>(p.slots, i) - 1 : i;
        const int64_t position = number < 0 ? -1 : position_of(p, number);
        if (position >= 0 && position < r.size)
            element<T>(p.task.result, position) =
                element<T>(p.task.table[1], r.table_size[1] > 1 ? number : 0);
    }
}

template <class T> GS_DEVICE void write_elements(const gs_indexing_arguments &p) {
    if (p.task.library_op.kind == GS_LIBRARY_OP_PUT)
        return write_put<T>(p);
    write_selected<T>(p, [&](int64_t i) { return element<T>(p.task.table[1], i); });
}

static __global__ void __launch_bounds__(GS_INDEXING_THREADS)
    indexing_kernel(const GS_IN_PLACE gs_indexing_arguments p) {
    await_earlier_kernels();
    switch (p.phase) {
    case GS_PHASE_COUNT: return count_segments(p);
    case GS_PHASE_START:
        return find_starts((uint64_t *)p.slots, (uint64_t *)p.slots + p.slot_count / 2,
                           p.slot_count / 2);
    case GS_PHASE_CLAIM: return claim_positions(p);
    case GS_PHASE_CLEAR:
        for (int64_t i = thread_in_grid(); i < p.slot_count; i += threads_in_grid())
            element<uint64_t>(p.slots, i) = 0;
        return;
    }
    switch (p.task.table[1] ? p.item_bytes : 0) {
    case 0: return write_selected<int64_t>(p, [](int64_t i) { return i; });
    case 1: return write_elements<uint8_t>(p);
    case 2: return write_elements<uint16_t>(p);
    case 4: return write_elements<uint32_t>(p);
    case 8: return write_elements<uint64_t>(p);
    default: return write_elements<widest_unit>(p);
    }
}

GS_EXPORT_KERNEL(gs_indexing_kernel, indexing_kernel)
