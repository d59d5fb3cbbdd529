// The pieces from which csrc/cuda/ptx.c puts a compiled program together. The build turns this file
// into PTX, and python/_build/gridstride_ptx.py cuts out the body of each kernel. Such a body is a
// snippet. None of these kernels is ever launched. A hole is a comment `//@name` in a snippet,
// which ptx.c replaces with code for the program.
//
// A snippet's arguments are the 32-bit registers %A0, %A1..., %B0... and %C0..., and its result is
// %R0...; %J0 and %J1 are further integers. ptx.c renames these registers when it pastes the
// snippet. They are not declared here, so the lines that name them are comments that start with
// `//:` until the snippet is cut out.
#include "strips.cuh"

#define SNIPPET(name) extern "C" __global__ void name(const GS_IN_PLACE gs_strip_arguments p)

// A value on its way between those registers and a variable. It moves in the widest words that its
// members have.
template <class T> struct words {
    static const bool IS_WIDE = alignof(T) == 8;
    uint32_t narrow[(sizeof(T) + 3) / 4];
    uint64_t wide[(sizeof(T) + 7) / 8];
};

#define DEFINE_ARGUMENT(X)                                                                   \
    template <class T, int I = 0> GS_DEVICE void read_##X(words<T> &w) {                     \
        if constexpr (words<T>::IS_WIDE)                                                     \
            asm volatile("//: mov.b64 %0, {%%" #X "%1, %%" #X "%2};"                         \
                         : "=l"(w.wide[I / 2])                                               \
                         : "n"(I), "n"(I + 1));                                              \
        else                                                                                 \
            asm volatile("//: mov.b32 %0, %%" #X "%1;" : "=r"(w.narrow[I]) : "n"(I));        \
        if constexpr (4 * (I + 1 + words<T>::IS_WIDE) < sizeof(T))                           \
            read_##X<T, I + 1 + words<T>::IS_WIDE>(w);                                       \
    }                                                                                        \
    template <class T> GS_DEVICE T X() {                                                     \
        words<T> w;                                                                          \
        read_##X(w);                                                                         \
        T value;                                                                             \
        memcpy(&value, words<T>::IS_WIDE ? (void *)w.wide : (void *)w.narrow, sizeof value); \
        return value;                                                                        \
    }
namespace argument {
DEFINE_ARGUMENT(A)
DEFINE_ARGUMENT(B)
DEFINE_ARGUMENT(C)
DEFINE_ARGUMENT(J)
} // namespace argument

template <class T, int I = 0> GS_DEVICE void give(T value) {
    words<T> w = {};
    memcpy(words<T>::IS_WIDE ? (void *)w.wide : (void *)w.narrow, &value, sizeof value);
    if constexpr (words<T>::IS_WIDE)
        asm volatile("//: mov.b64 {%%R%1, %%R%2}, %0;" ::"l"(w.wide[I / 2]), "n"(I), "n"(I + 1));
    else
        asm volatile("//: mov.b32 %%R%1, %0;" ::"r"(w.narrow[I]), "n"(I));
    if constexpr (4 * (I + 1 + words<T>::IS_WIDE) < sizeof(T))
        give<T, I + 1 + words<T>::IS_WIDE>(value);
}

#define LOAD(T, X) gs_load_##T(argument::X<gs_stored_##T>())
#define GS_STEP(name, T, group, arity, Result, TA, TB, TC)                             \
    SNIPPET(step_##name##_##T) {                                                       \
        give(gs_store_##Result(                                                        \
            GS_CALL_##arity(gs_##name##_##T, LOAD(TA, A), LOAD(TB, B), LOAD(TC, C)))); \
    }
GS_EACH_STEP

// The two halves of the step divide_by. J is the least margin so far.
#define DIVISION_SNIPPETS(T, name)                                       \
    SNIPPET(quick_##name##_##T) {                                        \
        give(gs_quick_quotient_##T(LOAD(T, A), LOAD(T, B), LOAD(T, C))); \
    }                                                                    \
    SNIPPET(margin_##name##_##T) { give(min(argument::J<uint32_t>(), gs_margin_##T(LOAD(T, A)))); }
GS_REALS(DIVISION_SNIPPETS, divide_by)

// In the reducers' snippets, A and B are a term, C is the accumulator, and J is the element's
// offset or the reducer's number. To close an accumulator, A is the strip's position.
template <class Reducer> GS_DEVICE auto term() {
    typedef typename Reducer::Tag::stored stored;
    return Reducer::term(argument::A<stored>(), argument::B<stored>());
}
template <class Reducer> GS_DEVICE auto accumulator() {
    return argument::C<typename Reducer::acc>();
}
template <class Reducer> GS_DEVICE void add_term() {
    auto acc = accumulator<Reducer>();
    Reducer::add(&acc, term<Reducer>(), argument::J<uint32_t>());
    give(acc);
}

#define REDUCER_SNIPPETS(T, name, family) REDUCER_TYPE_SNIPPETS(name##_##T, reducer_##name##_##T)
#define REDUCER_TYPE_SNIPPETS(kind, Reducer)                                                  \
    SNIPPET(start_##kind) { give(Reducer::start(term<Reducer>(), 0)); }                       \
    SNIPPET(restart_##kind) { give(Reducer::restart(accumulator<Reducer>())); }               \
    SNIPPET(add_##kind) { add_term<Reducer>(); }                                              \
    SNIPPET(close_##kind) {                                                                   \
        Reducer::close_into_state(p.reducer[argument::J<uint32_t>()], accumulator<Reducer>(), \
                                  argument::A<int64_t>(), p.position_stride);                 \
    }
GS_REDUCERS(REDUCER_SNIPPETS)
REDUCER_SNIPPETS(F32, dot, )

// In the families' snippets, A is the destination, B says whether this thread emits, and C is the
// dtype of the result. C is a constant, so the driver removes the code for all other dtypes.
#define FAMILY_SNIPPETS(F)                                                                 \
    SNIPPET(clear_##F) { clear_state<family_##F>(p, p.reducer[argument::J<uint32_t>()]); } \
    SNIPPET(conclude_##F) {                                                                \
        gs_strip_reducer f = p.reducer[argument::J<uint32_t>()];                           \
        f.reducer.result = argument::C<uint32_t>();                                        \
        conclude_strips<family_##F>(p, f, argument::B<uint32_t>(), argument::A<char *>()); \
    }
GS_FIXED_FAMILIES(FAMILY_SNIPPETS)

// A is the bin and B is the amount. C holds the scatter-add's kind and whether its cells are a
// cache, and J is its number.
SNIPPET(scatter_add) {
    const auto [kind, is_cache] = argument::C<pack<uint32_t, 2>>().item;
    scatter_add_element(p.scatter_add[argument::J<uint32_t>()], kind, is_cache,
                        argument::A<uint32_t>(), argument::B<uint64_t>());
}
SNIPPET(begin_scatter_adds) { clear_cells(p); }
SNIPPET(end_scatter_adds) { flush_cells(p); }

SNIPPET(row_result) {
    give(shared<gs_scalar>(p.reducer[argument::J<uint32_t>()].results +
                           role_in_block(p).column * GS_PACK_BYTES));
}

// The body that turns the skeleton of strips.cuh into snippets. Each method leaves a hole for ptx.c
// to fill, and puts its arguments in registers of fixed names.
struct compiled_body {
    __device__ bool has_turns() const { return argument::J<uint32_t>(); }
    __device__ bool has_more_jobs() const { return argument::J<uint32_t>(); }
    __device__ void run_phases(uint64_t job) {
        asm volatile("//: mov.b64 {%%job0, %%job1}, %0;\n//@phases\n" ::"l"(job) : "memory");
    }
    __device__ void rewind() { asm volatile("\n//@rewind\n"); }
    __device__ void move(uint32_t axis, int64_t index) {
        asm volatile("//: mov.b32 %%axis, %0; mov.b64 %%index, %1;\n//@move\n" ::"r"(axis),
                     "l"(index));
    }
    __device__ void take(strip s) {
        asm volatile(
            "//: mov.b32 %%left, %0; mov.b64 {%%position0, %%position1}, %1;" ::"r"(s.left),
            "l"(s.position));
    }
    __device__ void clear(uint32_t) { asm volatile("\n//@clear\n" ::: "memory"); }
    __device__ void walk(uint32_t) { asm volatile("\n//@walk\n" ::: "memory"); }
    __device__ void conclude(uint32_t, bool emits, int64_t offset) {
        asm volatile(
            "//: mov.b32 %%emits0, %0; mov.b64 %%index, %1;\n//@conclude\n" ::"r"((uint32_t)emits),
            "l"(offset)
            : "memory");
    }
};

// J says whether a block may have more than one job.
SNIPPET(skeleton) {
    compiled_body body;
    run_strips(p, body);
}

// A is the job, B is the phase, and J says whether a thread takes several strips in turn.
SNIPPET(phase) {
    compiled_body body;
    run_phase(p, body, argument::A<uint64_t>(), argument::B<uint32_t>());
}
