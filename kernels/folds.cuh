// Folds a tile in shared memory, along any of its axes.
//
// The block is two-dimensional: one dimension takes the tile's outputs in turn, and the other holds
// the lanes that share an output. Rows, columns and middle axes differ only in the pitches and in
// which dimension is which. Each lane keeps its state in shared memory from tile to tile, so a
// program can hold several folds; lanes meet only when the job ends.
#pragma once

#include "families.cuh"
#include "route.cuh"
#include "steps.cuh"

// One thread's view of a tile to fold.
struct fold_tile {
    uint32_t lane, lanes, first_output, output_step, outputs;
    uint32_t inner_outputs, inner_reciprocal, kept_pitch[2];
    uint32_t length, pitch, across_length, across_pitch;
    bool is_first;

    __device__ uint32_t outer_index(uint32_t output) const {
        return divide_by(output, inner_reciprocal);
    }
    __device__ uint32_t first_element(uint32_t output) const {
        const uint32_t outer = outer_index(output);
        return outer * kept_pitch[1] + (output - outer * inner_outputs) * kept_pitch[0];
    }
};

// What the thread that has no operand leaves for the others.
struct tile_header {
    tile_shape shape;
    int64_t position, along_step, across_step;
    uint32_t elements; // up to and including the last, with any padding between
    uint32_t inner_reciprocal;
};
static_assert(sizeof(tile_header) <= GS_ROUTE_BYTES, "the host reserves the room");

GS_DEVICE fold_tile view_tile(const gs_tile_arguments &p, const tile_header &header, bool is_first) {
    const tile_shape shape = header.shape;
    fold_tile t;
    t.lane = p.lanes_in_x ? threadIdx.x : threadIdx.y;
    t.lanes = p.lanes_in_x ? blockDim.x : blockDim.y;
    t.first_output = p.lanes_in_x ? threadIdx.y : threadIdx.x;
    t.output_step = p.lanes_in_x ? blockDim.y : blockDim.x;
    t.inner_outputs = length_of(shape, p.kept[0]);
    t.inner_reciprocal = header.inner_reciprocal;
    t.outputs = t.inner_outputs * length_of(shape, p.kept[1]);
    t.kept_pitch[0] = p.pitch[p.kept[0]];
    t.kept_pitch[1] = p.pitch[p.kept[1]];
    t.length = length_of(shape, p.along);
    t.pitch = p.pitch[p.along];
    t.across_length = length_of(shape, p.across);
    t.across_pitch = p.pitch[p.across];
    t.is_first = is_first;
    return t;
}

template <class State>
GS_DEVICE State &lane_state(const gs_kernel_fold &f, const fold_tile &t, uint32_t output,
                            uint32_t lane) {
    return shared<State>(f.states + (output * t.lanes + lane) * (uint32_t)sizeof(State));
}

// Calls visit(element, j) for this lane's share of a line, in rising order. A line that is
// contiguous and aligned is dealt out in packs, any other in elements.
template <class Tag> struct line {
    typedef typename Tag::stored stored;
    static const uint32_t N = GS_PACK_BYTES / sizeof(typename Tag::value);

    uint32_t start, packed; // an offset in shared memory; the elements that go in packs

    __device__ line(const fold_tile &t, uint32_t slot, uint32_t element)
        : start(slot + element * (uint32_t)sizeof(stored)),
          packed(t.pitch == 1 && element % N == 0 ? t.length / N * N : 0) {}

    __device__ uint32_t first(const fold_tile &t) const {
        return t.lane * N < packed ? t.lane * N : packed + t.lane;
    }
    __device__ typename Tag::value at(const fold_tile &t, uint32_t j) const {
        return Tag::load(shared<stored>(start + j * t.pitch * (uint32_t)sizeof(stored)));
    }
    template <class Visit> __device__ __forceinline__ void each(const fold_tile &t, Visit visit) const {
#pragma unroll 1
        for (uint32_t j = t.lane * N; j < packed; j += t.lanes * N) {
            const auto values = shared<pack<stored, N>>(start + j * (uint32_t)sizeof(stored));
#pragma unroll
            for (uint32_t i = 0; i < N; i++)
                visit(Tag::load(values.item[i]), j + i);
        }
#pragma unroll 2
        for (uint32_t j = packed + t.lane; j < t.length; j += t.lanes)
            visit(at(t, j), j);
    }
};

template <class Tag, class Family, class Run>
GS_DEVICE void accumulate(const gs_kernel_fold &f, const fold_tile &t, const tile_header &header) {
    typedef typename Family::state state;
#pragma unroll 1
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step) {
        state &kept = lane_state<state>(f, t, output, t.lane);
        bool fresh = t.is_first;
#pragma unroll 1
        for (uint32_t i = 0; i < t.across_length; i++) {
            const line<Tag> values(t, f.values[0], t.first_element(output) + i * t.across_pitch);
            const uint32_t first = values.first(t);
            if (first >= t.length)
                continue;
            auto run = Run::start(values.at(t, first), first);
            values.each(t, [&](typename Tag::value x, uint32_t j) { Run::add(&run, x, j); });
            const state closed =
                Run::close(run, header.position + i * header.across_step, header.along_step);
            kept = fresh ? closed : Family::merge(kept, closed);
            fresh = false;
        }
        if (fresh)
            kept = Family::empty();
    }
}

GS_DEVICE uint32_t *ledger_of(const gs_kernel_fold &f, uint32_t output) {
    return &shared<uint32_t>(f.ledgers + output * f.info.state_bytes);
}

GS_DEVICE void clear_ledgers(const gs_kernel_fold &f, const fold_tile &t) {
    const uint32_t words = t.outputs * gs_ledger_words(f.info.format);
    for (uint32_t word = thread_number(); word < words; word += thread_count())
        ledger_of(f, 0)[word] = 0;
    __syncthreads();
}

template <class Tag, class Term>
GS_DEVICE void accumulate_exactly(const gs_kernel_fold &f, const fold_tile &t, Term add_term) {
#pragma unroll 1
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step) {
        gs_expansion &kept = lane_state<gs_expansion>(f, t, output, t.lane);
        gs_expansion sum = t.is_first ? gs_expansion{0, 0} : kept;
#pragma unroll 1
        for (uint32_t i = 0; i < t.across_length; i++) {
            const uint32_t element = t.first_element(output) + i * t.across_pitch;
            const line<Tag> values(t, f.values[0], element), factors(t, f.values[1], element);
            values.each(t, [&](typename Tag::value x, uint32_t j) {
                add_term(&sum, ledger_of(f, output), x, factors.at(t, j));
            });
        }
        kept = sum;
    }
}

#define GS_DEFINE_RUN_TYPE(T, name, family) \
    struct run_##name##_##T { \
        typedef gs_##name##_run_##T run; \
        GS_DEVICE run start(gs_value_##T x, uint32_t j) { return gs_##name##_start_##T(x, j); } \
        GS_DEVICE void add(run *r, gs_value_##T x, uint32_t j) { gs_##name##_add_##T(r, x, j); } \
        GS_DEVICE gs_##family##_state close(run r, int64_t at, int64_t step) { \
            return gs_##name##_close_##T(r, at, step); \
        } \
    };
GS_FOLDS(GS_DEFINE_RUN_TYPE)

GS_DEVICE void fold_tile_into_states(const gs_kernel_fold &f, const fold_tile &t,
                                     const tile_header &header) {
    if (f.info.family == GS_FAMILY_ledger && t.is_first)
        clear_ledgers(f, t);
#define FOLD_CASE(T, name, family) \
    case GS_FOLD_##name##_##T: \
        return accumulate<tag_##T, family_##family, run_##name##_##T>(f, t, header);
#define EXACT_CASE(T, name, products) \
    case GS_FOLD_exact_##name##_##T: \
        return accumulate_exactly<tag_##T>( \
            f, t, [](gs_expansion *sum, uint32_t *ledger, gs_value_##T a, gs_value_##T b) { \
                (void)b; \
                GS_EXACT_TERM_##name##_##T(sum, ledger, gs_ledger_format_for(GS_##T, products), a, b); \
            });
    switch (f.fold.kind) { GS_FOLDS(FOLD_CASE) GS_EXACT_FOLDS(EXACT_CASE) }
}

// A fold's route holds only its destination, and the strides of that along the two kept axes.
GS_DEVICE char *destination_of(const route &r, const fold_tile &t, uint32_t output) {
    const uint32_t outer = t.outer_index(output);
    return r.data + outer * r.stride[1] + (output - outer * t.inner_outputs) * r.stride[0];
}

// Merges the lanes of each output in a tree of fixed shape, and emits it.
template <class Family>
GS_DEVICE void conclude(const gs_kernel_fold &f, const fold_tile &t, const route &r, int emit) {
    typedef typename Family::state state;
    const uint32_t LAST_LANES = 4; // merged by the thread that emits, which saves two barriers
    uint32_t lanes = t.lanes;
    while (lanes > LAST_LANES) {
        const uint32_t half = (lanes + 1) / 2;
        __syncthreads();
#pragma unroll 1
        for (uint32_t output = t.first_output; t.lane + half < lanes && output < t.outputs;
             output += t.output_step) {
            state &mine = lane_state<state>(f, t, output, t.lane);
            mine = Family::merge(mine, lane_state<state>(f, t, output, t.lane + half));
        }
        lanes = half;
    }
    __syncthreads();
#pragma unroll 1
    for (uint32_t output = thread_number(); output < t.outputs; output += thread_count()) {
        state total = lane_state<state>(f, t, output, 0);
#pragma unroll 1
        for (uint32_t lane = 1; lane < lanes; lane++)
            total = Family::merge(total, lane_state<state>(f, t, output, lane));
        emit_state<Family>(total, f.fold, emit, destination_of(r, t, output));
    }
}

GS_DEVICE void conclude_exactly(const gs_kernel_fold &f, const fold_tile &t, const route &r, int emit) {
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step)
        gs_exact_flush(lane_state<gs_expansion>(f, t, output, t.lane), ledger_of(f, output),
                       f.info.format);
    __syncthreads();
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step)
        emit_ledger(ledger_of(f, output), f.fold, f.info.format, emit, destination_of(r, t, output),
                    t.lane, t.lanes);
}

GS_DEVICE void emit_fold(const gs_kernel_fold &f, const fold_tile &t, const route &r, int emit) {
#define FAMILY_CASE(F) \
    case GS_FAMILY_##F: return conclude<family_##F>(f, t, r, emit);
    switch (f.info.family) {
        GS_FAMILIES(FAMILY_CASE)
    default: return conclude_exactly(f, t, r, emit);
    }
}
