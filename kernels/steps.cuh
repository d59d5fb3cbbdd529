// Runs one step of a program over all elements of a tile in shared memory.
#pragma once

#include "block.cuh"

// Wraps each dtype in a type for templates to take.
#define GS_DEFINE_TAG(T, unused)                                    \
    struct tag_##T {                                                \
        static const gs_dtype dtype = GS_##T;                       \
        typedef gs_stored_##T stored;                               \
        typedef gs_value_##T value;                                 \
        GS_DEVICE value load(stored x) { return gs_load_##T(x); }   \
        GS_DEVICE stored store(value x) { return gs_store_##T(x); } \
    };
GS_EVERY(GS_DEFINE_TAG, )

// A step's operands are decoded once before the switch, and not in each of its hundreds of cases.
struct decoded_step {
    uint32_t first, threads, elements, result;
    // `moves` is 0 for a constant, which is one pack that every index reads, and 1 for a slot.
    uint32_t start[3], moves[3];

    __device__ decoded_step(const gs_kernel_step &step, uint32_t elements)
        : first(thread_number()), threads(thread_count()), elements(elements), result(step.result) {
#pragma unroll
        for (int k = 0; k < 3; k++)
            start[k] = step.argument[k] & ~1u, moves[k] = ~step.argument[k] & 1;
    }

    template <class Tag, int N> __device__ auto argument(int k, uint32_t index) const {
        typedef items<typename Tag::stored, N> packed;
        return shared<packed>(start[k] + index * (moves[k] * (uint32_t)sizeof(packed)));
    }
};

// Returns how many elements a thread reads at once: 16 bytes of the widest type, which is one
// conflict-free access of shared memory. The groups after MATHS read one element, because their
// code is too long to repeat for each element of a pack.
template <class... Tags> constexpr __host__ __device__ int pack_for(gs_group group) {
    size_t widest = 1;
    ((widest = sizeof(typename Tags::value) > widest ? sizeof(typename Tags::value) : widest), ...);
    return group > GS_GROUP_MATHS ? 1 : int(GS_PACK_BYTES / widest);
}

// Returns how many packs a thread reads before it uses the first. Batches hide the latency of
// shared memory but multiply the code, so only the cheap steps that yield or test float32 or
// float64 get them.
template <class Result, class B>
constexpr __host__ __device__ int batch_for(gs_op op, gs_group group) {
    const bool is_cast = op >= GS_OP_to_BOOL;
    const gs_dtype dtype = is_cast ? Result::dtype : B::dtype;
    return group == GS_GROUP_COMMON && (dtype == GS_F32 || dtype == GS_F64) && B::dtype < GS_C64
               ? 2
               : 1;
}

// Applies a function to every element. The loop runs on into the slot's padding, which is safe
// because every operation is harmless on any bits.
template <gs_op op, gs_group group, class Result, class A, class B, class C, class Function>
GS_DEVICE void apply(const decoded_step &step, Function function) {
    const int N = pack_for<Result, A, B>(group);
    const int BATCH = batch_for<Result, B>(op, group);
    typedef items<typename Result::stored, N> results;
    const uint32_t packs = (step.elements + N - 1) / N, threads = step.threads;
#pragma unroll 1
    for (uint32_t first = step.first; first < packs; first += BATCH * threads) {
        results result[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint32_t i = first + k * threads < packs ? first + k * threads : first;
            const auto a = step.argument<A, N>(0, i);
            const auto b = step.argument<B, N>(1, i);
            const auto c = step.argument<C, N>(2, i);
#pragma unroll
            for (int j = 0; j < N; j++)
                result[k].set(j,
                              Result::store(function(A::load(a[j]), B::load(b[j]), C::load(c[j]))));
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * threads < packs)
                shared<results>(step.result + (first + k * threads) * (uint32_t)sizeof(results)) =
                    result[k];
    }
}

// Each group of steps is a function of its own. The call costs a few instructions for each tile,
// whereas the inlined groups would take many times as long to compile.
template <gs_group GROUP>
static __device__ __noinline__ void run_in_group(const gs_kernel_step step, uint32_t elements) {
#define GS_STEP(name, T, group, arity, Result, A, B, C)                                 \
    case GS_STEP_CODE(GS_OP_##name, GS_##T):                                            \
        if constexpr ((group) == GROUP)                                                 \
            return apply<GS_OP_##name, group, tag_##Result, tag_##A, tag_##B, tag_##C>( \
                decoded, [](gs_value_##A a, gs_value_##B b, gs_value_##C c) {           \
                    return GS_CALL_##arity(gs_##name##_##T, a, b, c);                   \
                });                                                                     \
        break;
    const decoded_step decoded(step, elements);
    switch (step.code) { GS_EACH_STEP }
#undef GS_STEP
}

template <bool HAS_RARE_GROUPS>
GS_DEVICE void run_step(const gs_kernel_step step, uint32_t elements) {
#define GROUP_CASE(name) \
    case GS_GROUP_##name: return run_in_group<GS_GROUP_##name>(step, elements);
    switch (step.group) { GS_TILE_GROUPS(GROUP_CASE) }
    if constexpr (HAS_RARE_GROUPS)
        switch (step.group) { GS_RARE_GROUPS(GROUP_CASE) }
}
