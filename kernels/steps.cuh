// Runs one step over a tile in shared memory.
#pragma once

#include "block.cuh"

// A dtype's tag as a type, for templates.
#define GS_DEFINE_TAG(T, unused)                                    \
    struct tag_##T {                                                \
        static const gs_dtype dtype = GS_##T;                       \
        typedef gs_stored_##T stored;                               \
        typedef gs_value_##T value;                                 \
        GS_DEVICE value load(stored x) { return gs_load_##T(x); }   \
        GS_DEVICE stored store(value x) { return gs_store_##T(x); } \
    };
GS_EVERY(GS_DEFINE_TAG, )

// A constant is one pack that every index reads.
template <class Tag, int N>
GS_DEVICE pack<typename Tag::stored, N> argument_pack(uint32_t slot, uint32_t index) {
    typedef pack<typename Tag::stored, N> packed;
    return shared<packed>((slot & ~1u) + index * (slot & 1 ? 0 : (uint32_t)sizeof(packed)));
}

template <class A, class B> struct wider {
    static const int bytes = sizeof(A) > sizeof(B) ? sizeof(A) : sizeof(B);
};

// How many packs a thread reads before it uses one. Batches hide the latency of shared memory but
// multiply the code, so they are for the cheap steps that yield float32 or float64, and their
// masks.
template <class Result, class B>
constexpr __host__ __device__ int batch_for(gs_op op, gs_group group) {
    const bool is_cast = op >= GS_OP_to_BOOL;
    const gs_dtype dtype = is_cast ? Result::dtype : B::dtype;
    return group == GS_GROUP_COMMON && (dtype == GS_F32 || dtype == GS_F64) && B::dtype < GS_C64
               ? 2
               : 1;
}

// A pack is 16 bytes of the widest type: one conflict-free access of shared memory. The loop runs
// on into the slot's padding, where no operation can do harm.
template <gs_op op, gs_group group, class Result, class A, class B, class C, class Function>
GS_DEVICE void apply(const gs_kernel_step &step, uint32_t elements, Function function) {
    const int N = GS_PACK_BYTES / wider<typename Result::value, typename B::value>::bytes;
    const int BATCH = batch_for<Result, B>(op, group);
    typedef pack<typename Result::stored, N> results;
    const uint32_t packs = (elements + N - 1) / N, threads = thread_count();
#pragma unroll 1
    for (uint32_t first = thread_number(); first < packs; first += BATCH * threads) {
        results result[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint32_t i = first + k * threads < packs ? first + k * threads : first;
            const auto a = argument_pack<A, N>(step.argument[0], i);
            const auto b = argument_pack<B, N>(step.argument[1], i);
            const auto c = argument_pack<C, N>(step.argument[2], i);
#pragma unroll
            for (int j = 0; j < N; j++)
                result[k].item[j] = Result::store(
                    function(A::load(a.item[j]), B::load(b.item[j]), C::load(c.item[j])));
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * threads < packs)
                shared<results>(step.result + (first + k * threads) * (uint32_t)sizeof(results)) =
                    result[k];
    }
}

// Each group of operations is a function of its own. A real
// call costs a few instructions for each tile. Inlined, these would more than double the time to
// compile, which grows with the square of a function's size.
template <gs_group GROUP>
static __device__ __noinline__ void run_in_group(const gs_kernel_step step, uint32_t elements) {
#define GS_STEP(name, T, group, arity, Result, A, B, C)                                 \
    case GS_STEP_CODE(GS_OP_##name, GS_##T):                                            \
        if constexpr (group == GROUP)                                                   \
            return apply<GS_OP_##name, group, tag_##Result, tag_##A, tag_##B, tag_##C>( \
                step, elements, [](gs_value_##A a, gs_value_##B b, gs_value_##C c) {    \
                    return GS_CALL_##arity(gs_##name##_##T, a, b, c);                   \
                });                                                                     \
        break;
    switch (step.code) { GS_EACH_STEP }
#undef GS_STEP
}

GS_DEVICE void run_step(const gs_kernel_step step, uint32_t elements) {
    switch (step.group) {
    case GS_GROUP_COMMON: return run_in_group<GS_GROUP_COMMON>(step, elements);
    default: return run_in_group<GS_GROUP_MATHS>(step, elements);
    }
}
