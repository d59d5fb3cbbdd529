// The kernel that merges the parts of a fold, whether they come from blocks, pieces or shards.
// The order is fixed by the launch, and no floating-point atomics are used.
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

template <class State> GS_DEVICE State shuffle_down(State state, uint32_t distance) {
    uint32_t words[sizeof(State) / 4];
    memcpy(words, &state, sizeof state);
#pragma unroll
    for (uint32_t &word : words)
        word = __shfl_down_sync(0xffffffffu, word, distance);
    memcpy(&state, words, sizeof state);
    return state;
}

// Where an output has several lanes, blocks are whole warps; all stay in the loop for the shuffles.
template <class Family> GS_DEVICE void merge_states(const gs_merge_arguments &p) {
    typedef typename Family::state state;
    const int BATCH = 128 / sizeof(state);
    const uint32_t lane = threadIdx.x % p.lanes, per_block = blockDim.x / p.lanes;
    for (int64_t first = (int64_t)blockIdx.x * per_block; first < p.outputs;
         first += (int64_t)gridDim.x * per_block) {
        const int64_t output = first + threadIdx.x / p.lanes;
        state total = Family::empty();
        for (int64_t part = lane; output < p.outputs && part < p.parts; part += BATCH * p.lanes) {
            state states[BATCH]; // all loaded before one is used: latency is all that this costs
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                const char *states_of_part =
                    p.states + gs_min(part + k * p.lanes, p.parts - 1) * p.part_bytes;
                states[k] = *in_global_memory((const state *)states_of_part + output);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (part + k * p.lanes < p.parts)
                    total = Family::merge(total, states[k]);
        }
        for (uint32_t distance = p.lanes / 2; distance; distance /= 2)
            total = Family::merge(total, shuffle_down(total, distance));
        if (output < p.outputs && lane == 0)
            emit_state<Family>(total, p.fold, p.emit, destination_of(p, output));
    }
}

// A block for each output. A thread adds up one word over many parts before it touches the shared
// ledger; 64 bits hold the carries of that.
GS_DEVICE void merge_ledgers(const gs_merge_arguments &p) {
    uint32_t *ledger = &shared<uint32_t>(0);
    const uint32_t words = gs_ledger_words(p.info.format), groups = max(1u, blockDim.x / words);
    for (int64_t output = blockIdx.x; output < p.outputs; output += gridDim.x) {
        for (uint32_t word = threadIdx.x; word < words; word += blockDim.x)
            ledger[word] = 0;
        __syncthreads();
        for (uint32_t seat = threadIdx.x; seat < words * groups; seat += blockDim.x) {
            const uint32_t word = seat % words;
            const char *column = p.states + output * p.info.state_bytes + word * 4;
            uint64_t total = 0;
#pragma unroll 16
            for (int64_t part = seat / words; part < p.parts; part += groups) {
                const uint32_t amount =
                    *in_global_memory((const uint32_t *)(column + part * p.part_bytes));
                total = word ? total + amount : total | amount;
            }
            gs_ledger_merge_word(ledger, word, (uint32_t)total);
            gs_ledger_add_word(ledger, word + 1, (uint32_t)(total >> 32));
        }
        __syncthreads();
        emit_ledger(ledger, p.fold, p.info.format, p.emit, destination_of(p, output), threadIdx.x,
                    blockDim.x);
        __syncthreads();
    }
}

static __global__ void __launch_bounds__(1024)
    merge_kernel(const GS_IN_PLACE gs_merge_arguments p) {
#define FAMILY_CASE(F) \
    case GS_FAMILY_##F: return merge_states<family_##F>(p);
    switch (p.info.family) {
        GS_FAMILIES(FAMILY_CASE)
    default: return merge_ledgers(p);
    }
}

GS_EXPORT_KERNEL(gs_merge_kernel, merge_kernel)
