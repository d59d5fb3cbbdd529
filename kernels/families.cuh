// The families of core/reducers/states.h as types, for templates, and how a state is emitted.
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
struct family_superacc; // for which the templates that take a family are specialised

template <class Family>
GS_DEVICE void emit_state(typename Family::state state, const gs_reducer &reducer, int emit,
                          char *out) {
    if (emit == GS_EMIT_RESULT)
        return Family::finish(state, reducer, in_global_memory(out));
    typename Family::state *there = in_global_memory((typename Family::state *)out);
    *there = emit == GS_EMIT_STATE ? state : Family::merge(*there, state);
}

// Emits a superacc in shared memory, by the threads numbered `lane` of `lanes`.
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
