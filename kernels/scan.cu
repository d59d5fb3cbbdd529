// Scans, such as cumulative sums, in one pass over memory. The array is a matrix whose columns are
// scanned downward, starting anew after every `length` rows. Each such part of a column is a line.
// A block takes a tile of the matrix into shared memory. Each thread reduces a few rows of one
// column, learns the state of everything above those rows, and goes down them again to write.
//
// A tile holds either whole lines or a part of each of its lines. In the second case it needs the
// state of the tiles above. For results to repeat bit for bit, it must always add those tiles in
// the same order, whichever have finished first. The tiles are therefore the leaves of a fixed
// tree. A node has as many children as a tile has threads for one column, and the node's last tile
// publishes its state:
//
//   level 1   [ 0..3          ][ 4..7          ]
//   level 0   [0] [1] [2] [3]  [4] [5] [6] [7]  [8] [9] (10)     tile 10 adds 0..3, 4..7, 8 and 9
//
// Blocks take their tiles in order from a counter. A block therefore waits only for blocks that
// have already begun, which cannot deadlock.
#include "block.cuh"
#include "core/scan.h"

#define SOURCE_CASE(T, S) \
    case GS_##T: return visit(gs_stored_##T(), [](gs_stored_##T x) { return gs_load_##T(x); });
#define DEFINE_SCAN(S, T)                                                                   \
    struct S {                                                                              \
        typedef gs_##S##_item item;                                                         \
        typedef gs_##S##_state state;                                                       \
        static const uint32_t ROWS = GS_SCAN_ROWS(sizeof(item)); /* for each thread */      \
        static const int UNROLL = GS_SCAN_##S <= GS_SCAN_double_scan ? ROWS : 1;            \
        int op;                                                                             \
        __device__ state empty() const { return gs_##S##_empty(op); }                       \
        __device__ state add(state a, item x) const { return gs_##S##_add(op, a, x); }      \
        __device__ state merge(state a, state b) const { return gs_##S##_merge(op, a, b); } \
        __device__ item result(state a) const { return gs_##S##_result(op, a); }            \
        template <class Visit> GS_DEVICE void with_dtype(int dtype, Visit visit) {          \
            switch (dtype) { GS_SOURCES_##S(SOURCE_CASE) }                                  \
        }                                                                                   \
    };
GS_SCANS(DEFINE_SCAN)

// Thread `lane * width + column` takes ROWS rows of its column, from row `lane * ROWS`. A `bank` in
// the names here is the threads that merge their states without shared memory: a warp, which uses
// shuffles, or a single lane if the tile is wider than a warp.
template <class Scan> struct tile {
    typedef typename Scan::item item;
    typedef typename Scan::state state;
    static const uint32_t ROWS = Scan::ROWS, THREADS = GS_SCAN_THREADS;

    const gs_scan_arguments &p;
    const Scan scan;
    const uint32_t width = 1 << p.width_shift, lanes = THREADS >> p.width_shift;
    const uint32_t column = threadIdx.x & (width - 1), lane = threadIdx.x >> p.width_shift;
    const uint32_t bank_lanes = max(1u, WARP >> p.width_shift), in_bank = lane & (bank_lanes - 1);
    // The tile is number `band` across the array and number `height` down its lines. `sheet` says
    // which lines those are.
    uint32_t band = 0, height = 0, sheet = 0;
    int32_t rows = 0;   // The number of rows in this thread's column.
    int64_t origin = 0; // The index in the array at which that column starts.

    __device__ void locate(uint32_t number) {
        const gs_lines &lines = p.task.library_op.lines;
        band = number % p.bands, height = number / p.bands % p.height,
        sheet = number / p.bands / p.height;
        const int64_t row = p.height > 1 ? sheet * lines.length + (int64_t)height * p.rows
                                         : (int64_t)sheet * p.rows;
        const int64_t stop = (p.height > 1 ? sheet + 1 : lines.outer) * lines.length;
        const int64_t in_row = (int64_t)band * width + column;
        rows = in_row < lines.inner ? int32_t(gs_min(stop - row, p.rows)) : 0;
        origin = row * lines.inner + in_row;
    }

    // A row of padding after each thread's rows puts the threads of a warp in different banks of
    // shared memory.
    __device__ item &at(uint32_t row) const {
        return shared<item>(p.items + (((row + row / ROWS) << p.width_shift) + column) *
                                          (uint32_t)sizeof(item));
    }
    __device__ state &bank_total(uint32_t first_lane) const {
        return shared<state>(p.totals +
                             (first_lane / bank_lanes * width + column) * (uint32_t)sizeof(state));
    }

    // Adjacent threads load adjacent elements, so that the loads coalesce. Rows past the tile's end
    // come last in the scan, so their values affect no result.
    __device__ void load() const {
        const int64_t inner = p.task.library_op.lines.inner;
        Scan::with_dtype(p.task.library_op.source, [&](auto stored, auto convert) {
            const decltype(stored) *from =
                (decltype(stored) *)p.task.table[0] + origin + lane * inner;
            decltype(stored) x[ROWS] = {};
#pragma unroll
            for (uint32_t k = 0; k < ROWS; k++, from += lanes * inner)
                if (int32_t(k * lanes + lane) < rows)
                    x[k] = *in_global_memory(from);
#pragma unroll
            for (uint32_t k = 0; k < ROWS; k++)
                at(k * lanes + lane) = convert(x[k]);
        });
    }
    __device__ void store() const {
        const int64_t inner = p.task.library_op.lines.inner;
        Scan::with_dtype(p.task.library_op.dtype, [&](auto stored, auto) {
            decltype(stored) *to = (decltype(stored) *)p.task.result + origin + lane * inner;
#pragma unroll Scan::UNROLL
            for (uint32_t k = 0; k < ROWS; k++, to += lanes * inner)
                if (int32_t(k * lanes + lane) < rows)
                    *in_global_memory(to) = at(k * lanes + lane);
        });
    }

    // Scans the thread's rows, starting from state `s`. `starts` has a bit for each row that begins
    // a line.
    template <bool writes> __device__ state walk(state s, uint32_t starts) const {
        item *x = &at(lane * ROWS);
#pragma unroll Scan::UNROLL
        for (uint32_t k = 0; k < ROWS; k++, x += width) {
            s = scan.add(starts >> k & 1 ? scan.empty() : s, *x);
            if (writes)
                *x = scan.result(s);
        }
        return s;
    }

    // Merges the states of the lanes from `first` to this one, as far as they are in this lane's
    // bank. The state of each bank's last lane is left in shared memory.
    __device__ state scan_bank(state s, uint32_t first) const {
#pragma unroll 1
        for (uint32_t distance = 1; distance < bank_lanes; distance *= 2) {
            const state before = shuffle_from(s, threadIdx.x - distance * width);
            if (distance <= in_bank && first + distance <= lane)
                s = scan.merge(before, s);
        }
        __syncthreads();
        if (in_bank == bank_lanes - 1)
            bank_total(lane) = s;
        __syncthreads();
        return s;
    }
    // Merges the totals of the banks that hold the lanes from `first` up to `stop`.
    __device__ state merge_banks(uint32_t first, uint32_t stop) const {
        state s = scan.empty();
#pragma unroll 1
        for (first &= ~(bank_lanes - 1); first < stop; first += bank_lanes)
            s = scan.merge(s, bank_total(first));
        return s;
    }

    // Each 32 bits of a node's state share a 64-bit word with a flag that says they are written.
    // One store publishes both, so no memory fence is needed.
    __device__ volatile uint64_t *node(uint32_t index) const {
        const uint64_t number = ((uint64_t)sheet * p.bands + band) * p.nodes + index;
        return &element<uint64_t>(p.scratch, 1 + number * (sizeof(state) / 4) * width + column);
    }
    __device__ void publish(uint32_t index, state s) const {
        uint32_t words[sizeof s / 4];
        memcpy(words, &s, sizeof s);
#pragma unroll
        for (uint32_t w = 0; w < sizeof s / 4; w++)
            node(index)[w * width] = (uint64_t)1 << 32 | words[w];
    }
    __device__ state await(uint32_t index) const {
        state s;
        uint32_t words[sizeof s / 4];
        for (bool is_there = false; !is_there;) {
            is_there = true;
#pragma unroll
            for (uint32_t w = 0; w < sizeof s / 4; w++) {
                const uint64_t word = node(index)[w * width];
                words[w] = uint32_t(word), is_there &= word >> 32;
            }
        }
        memcpy(&s, words, sizeof s);
        return s;
    }

    // Returns the state of the tiles above this one. The banks' totals must be those of this tile.
    __device__ state look_back() const {
        const uint32_t shift = __ffs(lanes) - 1, last = lanes - 1;
        const state own = lane ? scan.empty() : merge_banks(0, lanes);
        // `above` is what all lanes have merged so far, and `found` is what this lane has read
        // since.
        state above = scan.empty(), found = above;
        bool ends_node = true;
#pragma unroll 1
        for (uint32_t index = height, level = 0, count = p.height;; index >>= shift) {
            if (ends_node && !lane)
                publish(level + index, scan.merge(above, own));
            if (lane < (index & last))
                found = scan.merge(await(level + (index & ~last) + lane), found);
            ends_node &= (index & last) == last;
            if (ends_node || index <= last) {
                scan_bank(found, 0);
                above = scan.merge(merge_banks(0, lanes), above), found = scan.empty();
            }
            if (!ends_node && index <= last)
                return above;
            level += count, count >>= shift;
        }
    }

    __device__ void run() const {
        const uint32_t length =
            p.height > 1 ? UINT32_MAX : uint32_t(p.task.library_op.lines.length);
        // `behind` counts the rows of the line that come before this thread's first row.
        const uint32_t row = lane * ROWS, behind = row % length;
        uint32_t starts = 0, last_start = row - behind;
#pragma unroll 1
        for (uint32_t k = behind ? length - behind : 0; p.height == 1 && k < ROWS; k += length)
            starts |= 1u << k, last_start = row + k;
        load();
        __syncthreads();
        const state in_its_bank = scan_bank(walk<false>(scan.empty(), starts), last_start / ROWS);
        const state previous = shuffle_from(in_its_bank, threadIdx.x - width);
        state s = merge_banks((row - behind) / ROWS, lane - in_bank);
        s = in_bank ? scan.merge(s, previous) : s;
        walk<true>(p.height > 1 ? scan.merge(look_back(), s) : s, starts);
        __syncthreads();
        store();
    }
};

// The second launch bound is the least number of blocks for a multiprocessor, and 0 leaves that to
// the compiler. For the wider states the compiler would spill registers to fit a fourth block.
template <class Scan>
static __global__ void __launch_bounds__(GS_SCAN_THREADS, Scan::UNROLL > 1 ? 0 : 3)
    scan_kernel(const GS_IN_PLACE gs_scan_arguments p) {
    await_earlier_kernels();
    if (p.height > 1) {
        if (!threadIdx.x)
            shared<uint32_t>(0) = atomicAdd(&element<uint32_t>(p.scratch, 0), 1u);
        __syncthreads();
    }
    tile<Scan> t = {p, {p.task.library_op.options}};
    t.locate(p.height > 1 ? shared<uint32_t>(0) : blockIdx.x);
    t.run();
}

#define EXPORT(S, T) GS_EXPORT_KERNEL(gs_##S##_kernel, scan_kernel<S>)
GS_SCANS(EXPORT)
