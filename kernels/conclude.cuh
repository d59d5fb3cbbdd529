// Ends a job of the tile kernel: merges the lanes of each output, and emits the output's state or
// result.
#pragma once

#include "families.cuh"
#include "view.cuh"

// Merges the lanes of each output into its first lane. The tree has a fixed shape, so that sums
// repeat bit for bit.
template <class Family>
GS_DEVICE void merge_lanes(const gs_kernel_reducer &f, const reduce_tile &t) {
    typedef typename Family::state state;
    const uint32_t FAN_IN = 4;
#pragma unroll 1
    for (uint32_t lanes = t.lanes; lanes > 1;) {
        const uint32_t left = (lanes + FAN_IN - 1) / FAN_IN;
        __syncthreads();
#pragma unroll 1
        for (uint32_t output = t.first_output; t.lane < left && output < t.outputs;
             output += t.output_step) {
            state total = lane_state<state>(f, t, output, t.lane);
#pragma unroll 1
            for (uint32_t lane = t.lane + left; lane < lanes; lane += left)
                total = Family::merge(total, lane_state<state>(f, t, output, lane));
            lane_state<state>(f, t, output, t.lane) = total;
        }
        lanes = left;
    }
}

// Where outputs have few elements each, emitting them is most of the work. The commonest case, a
// plain float32 result, therefore has a loop of its own that tests none of the reducer's options.
template <class Family>
GS_DEVICE void emit_floats(const gs_kernel_reducer &f, const reduce_tile &t, destination to,
                           bool least) {
    typedef typename Family::state state;
    const gs_reducer plain = {0, GS_F32, least, false, false, false, {}, 1};
    const uint32_t spacing = abreast_spacing(t.outputs);
#pragma unroll 1
    for (uint32_t first = thread_number(); first < spacing; first += thread_count()) {
        state totals[ABREAST];
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++)
            totals[k] = lane_state<state>(f, t, min(first + k * spacing, t.outputs - 1), 0);
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++) {
            const uint32_t output = first + k * spacing;
            float result;
            Family::finish(totals[k], plain, (char *)&result);
            if (output < t.outputs)
                *in_global_memory((float *)(to.data + to.layout.of(output, t.inner_reciprocal))) =
                    result;
        }
    }
}

template <class Family>
GS_DEVICE void conclude(const gs_kernel_reducer &f, const reduce_tile &t, destination to,
                        int emit) {
    merge_lanes<Family>(f, t);
    __syncthreads();
    if constexpr (Family::NAME == GS_FAMILY_real_sum || Family::NAME == GS_FAMILY_extreme)
        if (emit == GS_EMIT_RESULT && f.reducer.result == GS_F32 &&
            (Family::NAME == GS_FAMILY_extreme || f.reducer.divisor == 1))
            return emit_floats<Family>(f, t, to, f.reducer.least);
#pragma unroll 1
    for (uint32_t output = thread_number(); output < t.outputs; output += thread_count())
        emit_state<Family>(lane_state<typename Family::state>(f, t, output, 0), f.reducer, emit,
                           to.data + to.layout.of(output, t.inner_reciprocal));
}

template <>
__device__ __forceinline__ void conclude<family_superacc>(const gs_kernel_reducer &f,
                                                          const reduce_tile &t, destination to,
                                                          int emit) {
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step)
        gs_exact_flush(lane_state<gs_expansion>(f, t, output, t.lane), superacc_of(f, output),
                       f.info.format);
    __syncthreads();
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step)
        emit_superacc(superacc_of(f, output), f.reducer, f.info.format, emit,
                      to.data + to.layout.of(output, t.inner_reciprocal), t.lane, t.lanes);
}

GS_DEVICE void emit_reducer(const gs_kernel_reducer &f, const reduce_tile &t, destination to,
                            int emit) {
#define FAMILY_CASE(F)                                   \
    case GS_FAMILY_##F:                                  \
        if constexpr (!GS_IS_RARE_FAMILY(GS_FAMILY_##F)) \
            conclude<family_##F>(f, t, to, emit);        \
        break;
    switch (f.info.family) { GS_FAMILIES(FAMILY_CASE) }
}
