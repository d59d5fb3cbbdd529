// The body that makes the strip kernel an interpreter.
//
// A window is the part of a block's strips that fits in its slots at one time. For each window,
// every thread copies a few packs into the slots, all threads run the steps there as on a tile, and
// then every thread stores and reduces its own elements.
#pragma once

#include "strips.cuh"

// One thread's elements in one window. They lie in a slot pack by pack, with the packs of the
// threads side by side.
struct window {
    uint32_t thread;    // The thread's number among those that the window holds.
    int32_t from, left; // Where the window starts and the strip ends, along the axis.
    // The rest are copies of the kernel's arguments, which a function that is not inlined would
    // read slowly.
    int32_t gap, spacing;
    uint32_t packs, threads, pack_shift;

    __device__ int32_t end() const { return min(left, from + int32_t(packs) * gap); }

    // each_pack calls visit(offset along the axis, index in a slot) for each pack, and `each` calls
    // it for each element.
    template <class Visit> __device__ __forceinline__ void each_pack(Visit visit) const {
        uint32_t index = thread << pack_shift;
#pragma unroll 1
        for (int32_t offset = from; offset < end(); offset += gap, index += threads << pack_shift)
            visit(offset, index);
    }
    template <class Visit> __device__ __forceinline__ void each(Visit visit) const {
        each_pack([&](int32_t offset, uint32_t index) {
            const int32_t stop = min(left, offset + (spacing << pack_shift));
#pragma unroll 1
            for (; offset < stop; offset += spacing)
                visit(offset, index++);
        });
    }
};

// An operand's memory along a strip, and the slot that holds its window.
struct windowed {
    char *data;
    int64_t stride;
    uint32_t slot, item_bytes;
    bool moves_packs;
};

template <class Unit, bool is_load> GS_DEVICE void move_units(const window &w, const windowed &x) {
    const auto move = [&](int32_t offset, uint32_t index, uint32_t skip) {
        const place at = {x.data + offset * x.stride + skip, x.slot + index * x.item_bytes + skip};
        if constexpr (is_load && sizeof(Unit) >= 4)
            copy_async<Unit, true>(shared_address() + at.slot, at.data, true);
        else
            target<Unit, is_load>(at) = source<Unit, is_load>(at);
    };
    if (x.moves_packs)
        return w.each_pack([&](int32_t offset, uint32_t index) { move(offset, index, 0); });
#pragma unroll 1
    for (uint32_t skip = 0; skip < x.item_bytes; skip += sizeof(Unit))
        w.each([&](int32_t offset, uint32_t index) { move(offset, index, skip); });
}

template <bool is_load>
GS_DEVICE void move_window(const gs_strip_arguments &p, const window &w, int i, char *data) {
    const int64_t stride = p.axis < p.rank ? p.stride[i * p.rank + p.axis] : 0;
    if (is_load && p.iota_inputs >> i & 1)
        return w.each([&](int32_t offset, uint32_t index) {
            shared<int64_t>(p.slot[i] + 8 * index) = gs_iota_value_at(data + offset * stride);
        });
    const bool in_packs = p.is_dense && stride && !(w.left & ((1 << p.pack_shift) - 1)) &&
                          !((uintptr_t)data & ((p.item_bytes[i] << p.pack_shift) - 1));
    const windowed x = {data, stride, p.slot[i], p.item_bytes[i], in_packs};
    switch (in_packs ? x.item_bytes << p.pack_shift : p.grain_bytes[i]) {
    case 16: return move_units<widest_unit, is_load>(w, x);
    case 8: return move_units<uint64_t, is_load>(w, x);
    case 4: return move_units<uint32_t, is_load>(w, x);
    case 2: return move_units<uint16_t, is_load>(w, x);
    default: return move_units<uint8_t, is_load>(w, x);
    }
}

// Adds a window's terms to the thread's accumulator. `reading` is 1 for a strip's last or only
// reading. It is 0 for the first of two, which only reducers such as the variance take part in.
template <class Reducer>
GS_DEVICE void reduce_window_as(const window &w, const gs_strip_reducer &f, int reading,
                                int64_t position, int64_t position_stride) {
    typedef typename Reducer::Tag::stored stored;
    if ((reading == 0 && Reducer::READINGS == 1) || w.from >= w.left)
        return;
    auto &kept = shared<typename Reducer::acc>(
        f.accumulators + threadIdx.x * (uint32_t)sizeof(typename Reducer::Family::state));
    const auto term_at = [&](uint32_t index) {
        return Reducer::term(shared<stored>(f.values[0] + index * sizeof(stored)),
                             shared<stored>(f.values[1] + index * sizeof(stored)));
    };
    auto acc = w.from ? kept
               : reading == 1 && Reducer::READINGS == 2
                   ? Reducer::restart(kept)
                   : Reducer::start(term_at(w.thread << w.pack_shift), 0);
    w.each([&](int32_t offset, uint32_t index) { Reducer::add(&acc, term_at(index), offset); });
    kept = acc;
    if (reading == 0 || w.end() < w.left)
        return;
    if (f.accumulators == f.states) // They share their room if a thread has only one strip.
        thread_state<typename Reducer::Family::state>(f, threadIdx.x) = Reducer::Family::empty();
    Reducer::close_into_state(f, acc, position, position_stride);
}

static __device__ __noinline__ void reduce_window(const window w, const gs_strip_reducer f,
                                                  int reading, int64_t position,
                                                  int64_t position_stride) {
#define WINDOW_CASE(T, name, family) \
    case GS_REDUCER_##name##_##T:    \
        return reduce_window_as<reducer_##name##_##T>(w, f, reading, position, position_stride);
    switch (f.reducer.kind) { GS_REDUCERS(WINDOW_CASE) WINDOW_CASE(F32, dot, ) }
}

static __device__ __noinline__ void scatter_add_window(const window w,
                                                       const gs_strip_scatter_add t) {
    w.each([&](int32_t, uint32_t index) {
        const bool counts = t.scatter_add.kind == GS_SCATTER_ADD_COUNT;
        scatter_add_element(t, t.scatter_add.kind, t.is_cache,
                            shared<uint32_t>(t.scatter_add.bin + 4 * index),
                            counts ? 1 : shared<uint64_t>(t.scatter_add.amount + 8 * index));
    });
}

// Gives each of the thread's elements the result of a row reducer.
GS_DEVICE void spread_result(const gs_strip_arguments &p, const window &w,
                             const gs_strip_reducer &f) {
    const uint32_t bytes = f.result_bytes, pack_bytes = bytes << w.pack_shift;
    const uint32_t result = f.results + role_in_block(p).column * GS_PACK_BYTES;
#pragma unroll 1
    for (uint32_t at = 0; at < pack_bytes; at += bytes < 4 ? 1 : 4) {
        const uint32_t from = result + (at & (bytes - 1));
        w.each_pack([&](int32_t, uint32_t index) {
            if (bytes < 4)
                shared<char>(f.slot + index * bytes + at) = shared<char>(from);
            else
                shared<uint32_t>(f.slot + index * bytes + at) = shared<uint32_t>(from);
        });
    }
}

static __device__ __noinline__ void end_or_begin_reducer(const gs_strip_arguments &p,
                                                         const gs_strip_reducer &f, bool ends,
                                                         bool emits, char *out) {
#define STATE_CASE(F)   \
    case GS_FAMILY_##F: \
        return ends ? conclude_strips<family_##F>(p, f, emits, out) : clear_state<family_##F>(p, f);
    switch (f.family) { GS_FIXED_FAMILIES(STATE_CASE) }
}

// Runs the steps from `first` to `stop` on a window. Each step is fetched while the one before it
// runs, to hide the latency of the fetch.
GS_DEVICE void run_steps(const gs_strip_arguments &p, uint32_t first, uint32_t stop) {
    const auto fetch = [&](uint32_t s) {
        return p.far_steps ? *in_global_memory(p.far_steps + s)
                           : ((const gs_kernel_step *)&p.constant[p.constants])[s];
    };
    gs_kernel_step next = first < stop ? fetch(first) : gs_kernel_step{};
#pragma unroll 1
    for (uint32_t s = first; s < stop; s++) {
        const gs_kernel_step step = next;
        next = fetch(min(s + 1, stop - 1));
        run_step<true>(step, (uint32_t)p.window_packs * p.window_threads << p.pack_shift);
        __syncthreads();
    }
}

struct interpreting_body {
    const gs_strip_arguments &p;
    char *data[GS_MAX_OPERANDS];
    strip current;

    __device__ bool has_turns() const { return p.reducers && p.phases == 1; }
    __device__ bool has_more_jobs() const { return true; }
    __device__ void run_phases(uint64_t job) {
#pragma unroll 1
        for (uint32_t phase = 0; phase < p.phases; phase++)
            run_phase(p, *this, job, phase);
    }
    __device__ int operands() const { return p.inputs + p.output_operands + p.reducers; }

    __device__ void rewind() {
#pragma unroll 1
        for (int i = 0; i < operands(); i++)
            data[i] = p.data[i];
    }
    __device__ void move(uint32_t axis, int64_t index) {
#pragma unroll 1
        for (int i = 0; i < operands(); i++)
            data[i] += index * p.stride[i * p.rank + axis];
    }
    __device__ void take(strip s) { current = s; }

    __device__ void clear(uint32_t phase) {
#pragma unroll 1
        for (int f = 0; f < p.all_reducers; f++)
            if (p.reducer[f].phase == phase)
                end_or_begin_reducer(p, p.reducer[f], false, false, nullptr);
    }
    __device__ void conclude(uint32_t phase, bool emits, int64_t offset) {
#pragma unroll 1
        for (int f = 0; f < p.all_reducers; f++)
            if (p.reducer[f].phase == phase)
                end_or_begin_reducer(
                    p, p.reducer[f], true, emits,
                    f < p.reducers ? data[p.inputs + p.output_operands + f] + offset : nullptr);
    }

    // A phase ends with its last row reducer. A row reducer of a later phase may come earlier in
    // the program. Its slot then holds garbage, which nothing in this phase uses.
    __device__ void run_window(const window w, uint32_t phase, int reading) {
#pragma unroll 1
        for (int i = 0; i < p.inputs; i++)
            move_window<true>(p, w, i, data[i]);
        await_copies();
        __syncthreads();
        const bool is_last = phase + 1 == p.phases;
        uint32_t next_step = 0;
#pragma unroll 1
        for (int f = p.reducers; f < (is_last ? p.all_reducers : p.phase_ends[phase]); f++) {
            run_steps(p, next_step, p.reducer[f].step);
            if (p.reducer[f].phase == phase)
                reduce_window(w, p.reducer[f], reading, current.position, p.position_stride);
            else if (p.reducer[f].phase < phase)
                spread_result(p, w, p.reducer[f]);
            __syncthreads();
            next_step = p.reducer[f].step + 1;
        }
        if (!is_last)
            return;
        run_steps(p, next_step, p.steps);
#pragma unroll 1
        for (int i = p.inputs; reading && i < p.inputs + p.output_operands; i++)
            move_window<false>(p, w, i, data[i]);
#pragma unroll 1
        for (int t = 0; reading && t < p.scatter_adds; t++)
            scatter_add_window(w, p.scatter_add[p.all_reducers + t]);
#pragma unroll 1
        for (int f = 0; f < p.reducers; f++)
            reduce_window(w, p.reducer[f], reading, current.position, p.position_stride);
        __syncthreads();
    }

    __device__ void walk(uint32_t phase) {
#pragma unroll 1
        for (int reading = !(p.second_readings >> phase & 1); reading < 2; reading++) {
#pragma unroll 1
            for (int first = 0; first < p.width * p.lanes; first += p.window_threads) {
                const uint32_t thread = threadIdx.x - first;
                const int32_t left = thread < p.window_threads ? current.left : 0;
#pragma unroll 1
                for (int32_t from = 0; from < p.reach; from += p.window_packs * p.gap)
                    run_window({thread, from, left, p.gap, p.spacing, p.window_packs,
                                p.window_threads, p.pack_shift},
                               phase, reading);
            }
        }
    }
};

GS_DEVICE void interpret_strips(const gs_strip_arguments &p) {
    // The slot of a constant is a whole pack, filled with copies of the constant.
    for (uint32_t word = threadIdx.x; word < 2u * p.constants; word += blockDim.x) {
        const uint32_t c = word / 2;
        shared<uint64_t>(p.constant_slot + word * 8) =
            p.constant[c < p.wide_constants ? (c & ~1u) + word % 2 : c];
    }
    await_earlier_kernels();
    interpreting_body body = {p, {}, {}};
    if (p.scatter_adds)
        clear_cells(p);
    run_strips(p, body);
    if (p.scatter_adds)
        flush_cells(p);
}
