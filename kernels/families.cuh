// Wraps each family of core/reducers/states.h in a type for templates to take, and emits states.
#pragma once

#include "block.cuh"

#define GS_DEFINE_FAMILY(F)                                                      \
    struct family_##F {                                                          \
        static const gs_family NAME = GS_FAMILY_##F;                             \
        typedef gs_##F##_state state;                                            \
        GS_DEVICE state empty() { return gs_##F##_empty(); }                     \
        GS_DEVICE state merge(state a, state b) { return gs_##F##_merge(a, b); } \
        GS_DEVICE void finish(state s, const gs_reducer &reducer, char *out) {   \
            gs_##F##_finish(s, &reducer, out);                                   \
        }                                                                        \
    };
GS_FIXED_FAMILIES(GS_DEFINE_FAMILY)
// Exact sums have states of no fixed size, so the templates that take a family are specialised for
// them.
struct family_superacc;

template <class Family>
GS_DEVICE void emit_state(typename Family::state state, const gs_reducer &reducer, int emit,
                          char *out) {
    if (emit == GS_EMIT_RESULT)
        return Family::finish(state, reducer, in_global_memory(out));
    typename Family::state *there = in_global_memory((typename Family::state *)out);
    *there = emit == GS_EMIT_STATE ? state : Family::merge(*there, state);
}

// Emits a superaccumulator that is in shared memory. `lanes` threads share the work, and the caller
// is number `lane` among them.
GS_DEVICE void emit_superacc(uint32_t *superacc, const gs_reducer &reducer,
                             gs_superacc_format format, int emit, char *out, uint32_t lane,
                             uint32_t lanes) {
    out = in_global_memory(out);
    if (emit == GS_EMIT_RESULT) {
        if (lane == 0)
            gs_superacc_finish(superacc, format, (gs_dtype)reducer.result, out);
        return;
    }
    for (int word = lane; word < gs_superacc_words(format); word += lanes) {
        if (emit == GS_EMIT_STATE)
            ((uint32_t *)out)[word] = superacc[word];
        else
            gs_superacc_merge_word((uint32_t *)out, word, superacc[word]);
    }
}
