// The strip kernel runs long programs, in two tiers: interpreted (strip_interpreter.cuh), and
// compiled at run time from snippets (ptx/snippets.cu). This file is the skeleton of both tiers,
// and each tier supplies a `Body`. The tiers therefore add in the same order and give the same
// bits.
//
// A strip is a few packs of elements along one axis, which one thread reads straight from global
// memory. Here a pack is the elements that a thread handles together, which fill at most 16 bytes
// of any operand. Threads that interleave their packs in one stretch of the axis go abreast. In
// this drawing two threads go abreast, with packs of two elements and two packs to a strip:
//
//   dense        | a a b b a a b b | a a b b ...      spacing 1
//   otherwise    | a b a b a b a b | a b a b ...      spacing 2, so that each access is coalesced
//                |<-gap->|
//                |<---- reach ---->|
//
// A thread of an ordinary reducer takes several strips, one in each turn of run_phase's loop. With
// row reducers, whose results are used by later steps, a thread has only one strip. It walks that
// strip in several phases, and each phase uses the results of the reducers of earlier phases.
#pragma once

#include "reducers.cuh"
#include "scatter_add.cuh"

struct strip_role {
    // The thread works on output `column` of the block, as thread `lane` of that output.
    uint32_t column, lane;
    bool has_strips;
};

GS_DEVICE strip_role role_in_block(const gs_strip_arguments &p) {
    const uint32_t thread = threadIdx.x, minor = p.lanes_adjacent ? p.lanes : p.width;
    const uint32_t low = thread & (minor - 1), high = thread >> (__ffs(minor) - 1);
    return {p.lanes_adjacent ? high : low, p.lanes_adjacent ? low : high,
            thread < (uint32_t)p.width * p.lanes};
}

struct strip {
    int32_t left;     // How far the strip goes along the axis. It is 0 for an empty strip.
    int64_t position; // The position of the strip's first element.
};

// Moves the body's addresses to the first element of a strip, and returns that strip.
template <class Body>
GS_DEVICE strip locate_strip(const gs_strip_arguments &p, Body &body, uint64_t output,
                             uint32_t lane, uint64_t number) {
    const bool exists = output < p.outputs && number < p.strips;
    int64_t left = p.extent, beside = p.banded_extent, position = p.position;
    body.rewind();
#pragma unroll 1
    for (int d = 0; d < p.digits; d++) {
        const gs_digit digit = p.digit[d];
        const uint64_t value = digit.source == GS_OF_OUTPUT ? output
                               : digit.source == GS_OF_LANE ? lane
                                                            : number;
        const uint64_t rest = value < digit.radix ? 0 : value / digit.radix;
        const int64_t index = int64_t((value - rest * digit.radix) * digit.step);
        output = digit.source == GS_OF_OUTPUT ? rest : output;
        number = digit.source == GS_OF_STRIP ? rest : number;
        left -= digit.axis == p.axis ? index : 0;
        beside -= digit.axis == p.banded ? index : 0;
        position +=
            index * p.stride[(p.inputs + p.output_operands + p.reducers) * p.rank + digit.axis];
        body.move(digit.axis, index);
    }
    return {exists && beside > 0 ? int32_t(gs_clamp(left, 0, p.reach)) : 0, position};
}

// All threads of a block make the same calls of the body, so the body may contain barriers.
template <class Body>
GS_DEVICE void run_phase(const gs_strip_arguments &p, Body &body, uint64_t job, uint32_t phase) {
    const strip_role role = role_in_block(p);
    const uint32_t shift = __ffs(p.abreast) - 1;
    const uint64_t split = !body.has_turns() || job < p.groups ? 0 : job / p.groups;
    const uint64_t output =
        role.has_strips ? (job - split * p.groups) * p.width + role.column : p.outputs;
    body.clear(phase);
    uint64_t turn = split;
#pragma unroll 1
    do {
        if (phase == 0)
            body.take(locate_strip(p, body, output, role.lane & (p.abreast - 1),
                                   turn * (p.lanes >> shift) + (role.lane >> shift)));
        body.walk(phase);
        turn += p.splits;
    } while (body.has_turns() && turn * p.lanes < p.strips * p.abreast);
    body.conclude(phase, role.lane == 0 && output < p.outputs, split * p.partial_bytes);
}

template <class Body> GS_DEVICE void run_strips(const gs_strip_arguments &p, Body &body) {
    uint64_t job = blockIdx.x;
#pragma unroll 1
    do
        body.run_phases(job);
    while (body.has_more_jobs() && (job += gridDim.x) < p.groups * p.splits);
}

// ---- Reducers ----
// Each thread has a state in shared memory, and merges the accumulator of each strip into it.

template <class State> GS_DEVICE State &thread_state(const gs_strip_reducer &f, uint32_t thread) {
    return shared<State>(f.states + thread * (uint32_t)sizeof(State));
}

template <class TagType, class FamilyType, class Acc, class Term = single_term<TagType>>
struct strip_reducer : Acc {
    typedef TagType Tag;
    typedef FamilyType Family;
    static_assert(sizeof(typename Acc::acc) <= sizeof(typename Family::state), "it gets that room");

    GS_DEVICE auto term(typename Tag::stored a, typename Tag::stored b) {
        return Term::of(Tag::load(a), Tag::load(b));
    }
    GS_DEVICE void close_into_state(const gs_strip_reducer &f, typename Acc::acc acc,
                                    int64_t position, int64_t stride) {
        auto &state = thread_state<typename Family::state>(f, threadIdx.x);
        state = Family::merge(state, Acc::close(acc, position, stride));
    }
};

#define GS_DEFINE_REDUCER_TYPE(T, name, family) \
    typedef strip_reducer<tag_##T, family_##family, accumulator_##name##_##T> reducer_##name##_##T;
GS_REDUCERS(GS_DEFINE_REDUCER_TYPE)
typedef strip_reducer<tag_F32, family_real_sum, accumulator_dot_F64, product_term> reducer_dot_F32;

template <class Family>
GS_DEVICE void clear_state(const gs_strip_arguments &p, const gs_strip_reducer &f) {
    if (role_in_block(p).has_strips)
        thread_state<typename Family::state>(f, threadIdx.x) = Family::empty();
}

// Merges the states of each output's lanes, by shuffles within a warp and then through shared
// memory. The first lane emits to `out`. If `out` is NULL, that lane leaves the result in shared
// memory for all the lanes to read.
template <class Family>
GS_DEVICE void conclude_strips(const gs_strip_arguments &p, const gs_strip_reducer &f, bool emits,
                               char *out) {
    typedef typename Family::state state;
    const uint32_t unit = p.lanes_adjacent ? 1 : p.width, end = unit * p.lanes;
    const strip_role role = role_in_block(p);
    const bool spans_warps = end > WARP && p.lanes > 1;
    const uint32_t in_output = threadIdx.x & (end - 1), apart = max(unit, WARP);
    state total = role.has_strips ? thread_state<state>(f, threadIdx.x) : Family::empty();
#pragma unroll 1
    for (uint32_t distance = unit; role.has_strips && distance < min(end, WARP); distance *= 2)
        total = Family::merge(total, shuffle_down(total, distance));
#pragma unroll 1
    for (uint32_t distance = apart; spans_warps && distance < end; distance *= 2) {
        const uint32_t place = in_output & (2 * distance - 1);
        if (role.has_strips && place - distance < unit)
            thread_state<state>(f, threadIdx.x) = total;
        __syncthreads();
        if (role.has_strips && place < unit)
            total = Family::merge(total, thread_state<state>(f, threadIdx.x + distance));
    }
    if (emits && out)
        emit_state<Family>(total, f.reducer, p.emit, out);
    else if (emits)
        Family::finish(total, f.reducer, &shared<char>(f.results + role.column * GS_PACK_BYTES));
    if (spans_warps)
        __syncthreads();
    else if (role.has_strips && p.lanes > 1)
        __syncwarp();
}
