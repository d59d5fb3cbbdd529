// The body of the strip kernel that interprets. The block goes through its strips a window at a
// time: each thread copies a few packs into slots, all run the steps there as on a tile, and each
// stores and folds its own elements again.
#pragma once

#include "strips.cuh"

// A thread's elements in one window. They lie in a slot pack by pack, with the threads side by
// side.
struct window {
    const gs_strip_arguments &p;
    uint32_t first_pack, thread; // the latter among those that the window holds
    int32_t left;

    // Calls visit(offset along the axis, place in a slot) for every `step`th element.
    template <class Visit> __device__ __forceinline__ void each(uint32_t step, Visit visit) const {
#pragma unroll 1
        for (uint32_t e = 0; e < (uint32_t)p.window_packs << p.pack_shift; e += step) {
            const uint32_t k = e >> p.pack_shift, v = e - (k << p.pack_shift);
            const int32_t offset = int32_t(first_pack + k) * p.gap + int32_t(v) * p.spacing;
            if (offset >= left)
                return;
            visit(offset, ((k * p.window_threads + thread) << p.pack_shift) + v);
        }
    }
};

template <class Unit, bool is_load>
GS_DEVICE void move_units(const window &w, uint32_t step, char *data, int64_t stride, uint32_t slot,
                          uint32_t item_bytes) {
    w.each(step, [&](int32_t offset, uint32_t index) {
        const uint32_t bytes = item_bytes * min(step, uint32_t(w.left - offset));
#pragma unroll 1
        for (uint32_t done = 0; done < bytes; done += sizeof(Unit)) {
            const place at = {data + offset * stride + done, slot + index * item_bytes + done};
            if constexpr (is_load && sizeof(Unit) >= 4)
                copy_async<Unit, true>(shared_address() + at.slot, at.data, true);
            else
                target<Unit, is_load>(at) = source<Unit, is_load>(at);
        }
    });
}

template <bool is_load>
static __device__ __noinline__ void move_window(const window w, int i, char *data) {
    const gs_strip_arguments &p = w.p;
    const int64_t stride = p.axis < p.rank ? p.stride[i * p.rank + p.axis] : 0;
    const uint32_t item_bytes = p.item_bytes[i], pack = 1 << p.pack_shift;
    const uint32_t step = p.is_dense && stride && (w.left % pack == 0) ? pack : 1;
    switch (step > 1 ? min(pack * item_bytes, (uint32_t)GS_PACK_BYTES) : p.grain_bytes[i]) {
    case 16: return move_units<widest_unit, is_load>(w, step, data, stride, p.slot[i], item_bytes);
    case 8: return move_units<uint64_t, is_load>(w, step, data, stride, p.slot[i], item_bytes);
    case 4: return move_units<uint32_t, is_load>(w, step, data, stride, p.slot[i], item_bytes);
    case 2: return move_units<uint16_t, is_load>(w, step, data, stride, p.slot[i], item_bytes);
    default: return move_units<uint8_t, is_load>(w, step, data, stride, p.slot[i], item_bytes);
    }
}

// Which of a strip's readings this is: 0 comes only before a fold that needs two.
template <class Folder>
GS_DEVICE void fold_window_as(const window &w, const gs_strip_fold &f, int reading,
                              int64_t position) {
    typedef typename Folder::Tag::stored stored;
    const gs_strip_arguments &p = w.p;
    if ((reading == 0 && Folder::READINGS == 1) || (int32_t)w.first_pack * p.gap >= w.left)
        return;
    auto &kept = shared<typename Folder::acc>(
        f.accumulators + threadIdx.x * (uint32_t)sizeof(typename Folder::Family::state));
    const auto term_at = [&](uint32_t index) {
        return Folder::term(shared<stored>(f.values[0] + index * sizeof(stored)),
                            shared<stored>(f.values[1] + index * sizeof(stored)));
    };
    auto acc = w.first_pack ? kept
               : reading == 1 && Folder::READINGS == 2
                   ? Folder::restart(kept)
                   : Folder::start(term_at(w.thread << p.pack_shift), 0);
    w.each(1, [&](int32_t offset, uint32_t index) { Folder::add(&acc, term_at(index), offset); });
    kept = acc;
    if (reading == 1 && int32_t(w.first_pack + p.window_packs) * p.gap >= w.left)
        Folder::close_into_state(f, acc, position, p.position_stride);
}

static __device__ __noinline__ void fold_window(const window w, const gs_strip_fold &f, int reading,
                                                int64_t position) {
#define WINDOW_CASE(T, name, family) \
    case GS_FOLD_##name##_##T: return fold_window_as<folder_##name##_##T>(w, f, reading, position);
    switch (f.fold.kind) { GS_FOLDS(WINDOW_CASE) WINDOW_CASE(F32, dot, ) }
}

// Gives each of the thread's elements the result of a row fold.
static __device__ __noinline__ void spread_result(const window w, const gs_strip_fold &f) {
    const uint32_t bytes = f.result_bytes,
                   result = f.results + role_in_block(w.p).column * GS_PACK_BYTES;
    w.each(1, [&](int32_t, uint32_t index) {
        if (bytes < 4) {
            for (uint32_t at = 0; at < bytes; at++)
                shared<char>(f.slot + index * bytes + at) = shared<char>(result + at);
        } else {
#pragma unroll 1
            for (uint32_t at = 0; at < bytes; at += 4)
                shared<uint32_t>(f.slot + index * bytes + at) = shared<uint32_t>(result + at);
        }
    });
}

static __device__ __noinline__ void end_or_begin_fold(const gs_strip_arguments &p,
                                                      const gs_strip_fold &f, bool ends, bool emits,
                                                      char *out) {
#define STATE_CASE(F)   \
    case GS_FAMILY_##F: \
        return ends ? conclude_strips<family_##F>(p, f, emits, out) : clear_state<family_##F>(p, f);
    switch (f.family) { GS_FIXED_FAMILIES(STATE_CASE) }
}

// Runs the steps from `first` to `stop` on a window.
static __device__ __noinline__ void run_steps(const gs_strip_arguments &p, uint32_t first,
                                              uint32_t stop) {
    const gs_kernel_step *near = (const gs_kernel_step *)&p.constant[p.constants];
#pragma unroll 1
    for (uint32_t s = first; s < stop; s++) {
        run_step(p.far_steps ? *in_global_memory(p.far_steps + s) : near[s],
                 (uint32_t)p.window_packs * p.window_threads << p.pack_shift);
        __syncthreads();
    }
}

struct interpreting_body {
    const gs_strip_arguments &p;
    char *data[GS_MAX_OPERANDS];
    strip current;

    __device__ bool folds() const { return p.all_folds; }
    __device__ uint32_t stages() const { return p.stages; }
    __device__ int operands() const { return p.inputs + p.stores + p.folds; }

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

    __device__ void clear(uint32_t stage) {
#pragma unroll 1
        for (int f = 0; f < p.all_folds; f++)
            if (p.fold[f].stage == stage)
                end_or_begin_fold(p, p.fold[f], false, false, nullptr);
    }
    __device__ void conclude(uint32_t stage, bool emits, int64_t offset) {
#pragma unroll 1
        for (int f = 0; f < p.all_folds; f++)
            if (p.fold[f].stage == stage)
                end_or_begin_fold(p, p.fold[f], true, emits,
                                  f < p.folds ? data[p.inputs + p.stores + f] + offset : nullptr);
    }

    // A stage ends with its last row fold. Those of later stages that come before it leave garbage
    // in their slots, which nothing in this stage uses.
    __device__ void run_window(const window w, uint32_t stage, int reading) {
#pragma unroll 1
        for (int i = 0; i < p.inputs; i++)
            move_window<true>(w, i, data[i]);
        await_copies();
        __syncthreads();
        const bool is_last = stage + 1 == p.stages;
        uint32_t next_step = 0;
#pragma unroll 1
        for (int f = p.folds; f < (is_last ? p.all_folds : p.stage_ends[stage]); f++) {
            run_steps(p, next_step, p.fold[f].step);
            if (p.fold[f].stage == stage)
                fold_window(w, p.fold[f], reading, current.position);
            else if (p.fold[f].stage < stage)
                spread_result(w, p.fold[f]);
            __syncthreads();
            next_step = p.fold[f].step + 1;
        }
        if (!is_last)
            return;
        run_steps(p, next_step, p.steps);
#pragma unroll 1
        for (int i = p.inputs; reading && i < p.inputs + p.stores; i++)
            move_window<false>(w, i, data[i]);
#pragma unroll 1
        for (int f = 0; f < p.folds; f++)
            fold_window(w, p.fold[f], reading, current.position);
        __syncthreads();
    }

    __device__ void walk(uint32_t stage) {
#pragma unroll 1
        for (int reading = !(p.second_readings >> stage & 1); reading < 2; reading++) {
#pragma unroll 1
            for (int first = 0; first < p.width * p.lanes; first += p.window_threads) {
                const uint32_t thread = threadIdx.x - first;
                const int32_t left = thread < p.window_threads ? current.left : 0;
#pragma unroll 1
                for (uint32_t pack = 0; (int32_t)pack * p.gap < p.reach; pack += p.window_packs)
                    run_window({p, pack, thread, left}, stage, reading);
            }
        }
    }
};

GS_DEVICE void interpret_strips(const gs_strip_arguments &p) {
    // The slot of a constant is a whole pack.
    for (uint32_t word = threadIdx.x; word < 2u * p.constants; word += blockDim.x) {
        const uint32_t c = word / 2;
        shared<uint64_t>(p.constant_slot + word * 8) =
            p.constant[c < p.wide_constants ? (c & ~1u) + word % 2 : c];
    }
    await_earlier_kernels();
    interpreting_body body = {p, {}, {}};
    run_strips(p, body);
}
