// Runs one step over a tile in shared memory.
#pragma once

#include "block.cuh"

// A dtype's tag as a type, for templates.
#define GS_DEFINE_TAG(T, unused) \
    struct tag_##T { \
        typedef gs_stored_##T stored; \
        typedef gs_value_##T value; \
        GS_DEVICE value load(stored x) { return gs_load_##T(x); } \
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

// A pack is 16 bytes of the widest type: one conflict-free access of shared memory. The loop runs
// on into the slot's padding, where no operation can do harm.
template <class Result, class A, class B, class C, class Function>
GS_DEVICE void apply(const gs_kernel_step &step, uint32_t elements, Function function) {
    const int N = GS_PACK_BYTES / wider<typename Result::value, typename B::value>::bytes;
    typedef pack<typename Result::stored, N> results;
#pragma unroll 1
    for (uint32_t i = thread_number(); i * N < elements; i += thread_count()) {
        const auto a = argument_pack<A, N>(step.argument[0], i);
        const auto b = argument_pack<B, N>(step.argument[1], i);
        const auto c = argument_pack<C, N>(step.argument[2], i);
        results result;
#pragma unroll
        for (int j = 0; j < N; j++)
            result.item[j] =
                Result::store(function(A::load(a.item[j]), B::load(b.item[j]), C::load(c.item[j])));
        shared<results>(step.result + i * (uint32_t)sizeof(results)) = result;
    }
}

GS_DEVICE void run_step(const gs_kernel_step step, uint32_t elements) {
#define GS_STEP(name, T, arity, Result, A, B, C) \
    case GS_STEP_CODE(GS_OP_##name, GS_##T): \
        return apply<tag_##Result, tag_##A, tag_##B, tag_##C>( \
            step, elements, [](gs_value_##A a, gs_value_##B b, gs_value_##C c) { \
                return (void)b, (void)c, GS_CALL_##arity(gs_##name##_##T, a, b, c); \
            });
    switch (step.code) { GS_EACH_STEP }
#undef GS_STEP
}
