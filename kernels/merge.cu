// The kernel that merges the partials of a reducer, whether they come from blocks, pieces or
// shards. The order is fixed by the launch, and no floating-point atomics are used.
#include "families.cuh"

GS_DEVICE char *destination_of(const gs_merge_arguments &p, int64_t output) {
    char *out = p.out;
    for (int a = 0; a < p.rank; a++) {
        const int64_t rest = a + 1 < p.rank ? output / p.extent[a] : 0;
        out += (output - rest * p.extent[a]) * p.stride[a];
        output = rest;
    }
    return out;
}

// Merges this thread's share of the partials. They are loaded a batch at a time, because reading so
// little costs only latency.
template <class Family>
GS_DEVICE typename Family::state merge_share(const gs_merge_arguments &p, int64_t output,
                                             uint32_t lane) {
    typedef typename Family::state state;
    const int BATCH = 64 / sizeof(state);
    const char *next = p.states + lane * p.partial_bytes + output * sizeof(state);
    const int64_t stride = p.lanes * p.partial_bytes;
    state total = Family::empty();
#pragma unroll 1
    for (int32_t left = int32_t(p.partials - lane); left > 0; left -= BATCH * p.lanes) {
        state states[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            states[k] = k * (int)p.lanes < left ? *in_global_memory((const state *)next) : total;
            next += stride;
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (k * (int)p.lanes < left)
                total = Family::merge(total, states[k]);
    }
    return total;
}

// Adjacent threads take adjacent outputs, so that their loads coalesce. Where an output has several
// lanes, the width and the number of warps are powers of two. The lanes then merge through shared
// memory while they are in different warps, and by shuffles within a warp.
template <class Family> GS_DEVICE void merge_states(const gs_merge_arguments &p) {
    typedef typename Family::state state;
    const uint32_t thread = threadIdx.x, lane = thread / p.width;
    state *const of_thread = &shared<state>(0) + thread;
    for (int64_t first = (int64_t)blockIdx.x * p.width; first < p.outputs;
         first += (int64_t)gridDim.x * p.width) {
        const int64_t output = first + thread % p.width;
        state total = output < p.outputs ? merge_share<Family>(p, output, lane) : Family::empty();
#pragma unroll 1
        for (uint32_t distance = p.lanes / 2 * p.width; distance >= p.width; distance /= 2) {
            state other;
            if (distance < WARP) {
                other = shuffle_down(total, distance);
            } else {
                __syncthreads();
                *of_thread = total;
                __syncthreads();
                other = thread < distance ? of_thread[distance] : Family::empty();
            }
            total = Family::merge(total, other);
        }
        if (output < p.outputs && lane == 0)
            emit_state<Family>(total, p.reducer, p.emit, destination_of(p, output));
    }
}

// Exact sums get a block for each output. A thread adds up one word of many partials in a 64-bit
// register, which holds the carries, before it touches the superaccumulator in shared memory.
template <>
__device__ __forceinline__ void merge_states<family_superacc>(const gs_merge_arguments &p) {
    uint32_t *superacc = &shared<uint32_t>(0);
    const uint32_t words = gs_superacc_words(p.info.format), groups = max(1u, blockDim.x / words);
    for (int64_t output = blockIdx.x; output < p.outputs; output += gridDim.x) {
        for (uint32_t word = threadIdx.x; word < words; word += blockDim.x)
            superacc[word] = 0;
        __syncthreads();
        for (uint32_t item = threadIdx.x; item < words * groups; item += blockDim.x) {
            const uint32_t word = item % words;
            const char *column = p.states + output * p.info.state_bytes + word * 4;
            uint64_t total = 0;
#pragma unroll 16
            for (int64_t partial = item / words; partial < p.partials; partial += groups) {
                const uint32_t amount =
                    *in_global_memory((const uint32_t *)(column + partial * p.partial_bytes));
                total = word ? total + amount : total | amount;
            }
            gs_superacc_merge_word(superacc, word, (uint32_t)total);
            gs_superacc_add_word(superacc, word + 1, (uint32_t)(total >> 32));
        }
        __syncthreads();
        emit_superacc(superacc, p.reducer, p.info.format, p.emit, destination_of(p, output),
                      threadIdx.x, blockDim.x);
        __syncthreads();
    }
}

static __global__ void __launch_bounds__(1024)
    merge_kernel(const GS_IN_PLACE gs_merge_arguments p) {
    admit_next_kernel();
    await_earlier_kernels();
#define FAMILY_CASE(F) \
    case GS_FAMILY_##F: return merge_states<family_##F>(p);
    switch (p.info.family) { GS_FAMILIES(FAMILY_CASE) }
}

GS_EXPORT_KERNEL(gs_merge_kernel, merge_kernel)
