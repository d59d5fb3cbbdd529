// Folds a tile in shared memory, along any of its axes.
//
// The block is two-dimensional: one dimension takes the tile's outputs in turn, and the other holds
// the lanes that share an output. Rows, columns and middle axes differ only in the pitches and in
// which dimension is which. Each lane keeps its state in shared memory from tile to tile, so a
// program can hold several folds; lanes meet only when the job ends.
#pragma once

#include "families.cuh"
#include "route.cuh"
#include "steps.cuh"

// One thread's view of a tile to fold.
struct fold_tile {
    uint32_t lane, lanes, first_output, output_step, outputs;
    uint32_t inner_outputs, inner_reciprocal, kept_pitch[2];
    uint32_t length, pitch, across_length, across_pitch;
    bool is_first;

    __device__ uint32_t outer_index(uint32_t output) const {
        return divide_by(output, inner_reciprocal);
    }
    __device__ uint32_t first_element(uint32_t output) const {
        const uint32_t outer = outer_index(output);
        return outer * kept_pitch[1] + (output - outer * inner_outputs) * kept_pitch[0];
    }
};

// What the thread that has no operand leaves for the others.
struct tile_header {
    tile_shape shape;
    int64_t position, along_step, across_step;
    uint32_t elements; // up to and including the last, with any padding between
    uint32_t inner_reciprocal;
};
static_assert(sizeof(tile_header) <= GS_ROUTE_BYTES, "the host reserves the room");

GS_DEVICE fold_tile view_tile(const gs_tile_arguments &p, const tile_header &header,
                              bool is_first) {
    const tile_shape shape = header.shape;
    fold_tile t;
    t.lane = p.lanes_in_x ? threadIdx.x : threadIdx.y;
    t.lanes = p.lanes_in_x ? blockDim.x : blockDim.y;
    t.first_output = p.lanes_in_x ? threadIdx.y : threadIdx.x;
    t.output_step = p.lanes_in_x ? blockDim.y : blockDim.x;
    t.inner_outputs = length_of(shape, p.kept[0]);
    t.inner_reciprocal = header.inner_reciprocal;
    t.outputs = t.inner_outputs * length_of(shape, p.kept[1]);
    t.kept_pitch[0] = p.pitch[p.kept[0]];
    t.kept_pitch[1] = p.pitch[p.kept[1]];
    t.length = length_of(shape, p.along);
    t.pitch = p.pitch[p.along];
    t.across_length = length_of(shape, p.across);
    t.across_pitch = p.pitch[p.across];
    t.is_first = is_first;
    return t;
}

template <class State>
GS_DEVICE State &lane_state(const gs_kernel_fold &f, const fold_tile &t, uint32_t output,
                            uint32_t lane) {
    return shared<State>(f.states + (output * t.lanes + lane) * (uint32_t)sizeof(State));
}

// The terms of a fold: one slot's elements, or pairs from two slots that `Term` combines.
struct any_term {
    static const bool SUMS_BYTES = false;
};
template <class Tag> struct single_term : any_term {
    GS_DEVICE typename Tag::value of(typename Tag::value a, typename Tag::value) { return a; }
};
struct product_term : any_term {
    GS_DEVICE double of(float a, float b) { return gs_widening_multiply_F32(a, b); }
};
template <class Tag> struct both_factors : any_term {
    struct pair {
        typename Tag::value a, b;
    };
    GS_DEVICE pair of(typename Tag::value a, typename Tag::value b) { return {a, b}; }
};
// Bytes come faster than they can be added one by one, so a pack is a term: four to an instruction.
struct byte_sum_term {
    static const bool SUMS_BYTES = true;
    GS_DEVICE uint16_t of(uint8_t a, uint8_t) { return a; }
    GS_DEVICE uint16_t of(pack<uint8_t, 16> bytes) {
        uint32_t words[4];
        memcpy(words, &bytes, sizeof words);
        return __vsadu4(words[0], 0) + __vsadu4(words[1], 0) + __vsadu4(words[2], 0) +
               __vsadu4(words[3], 0);
    }
};

// The terms of one output, along one axis. A line that is contiguous and aligned is dealt to its
// lanes in packs, any other in elements. Either way several reads are in flight at once; the common
// dtypes get more, at the price of more code.
template <class Tag, class Term> struct line {
    typedef typename Tag::stored stored;
    static const uint32_t N = GS_PACK_BYTES / sizeof(typename Tag::value), BYTES = sizeof(stored);
    static const bool IS_COMMON =
        Tag::dtype == GS_F32 || Tag::dtype == GS_F64 || Tag::dtype == GS_U8;

    uint32_t start, to_second; // in shared memory
    uint32_t packed;           // the elements that go in packs

    __device__ line(const gs_kernel_fold &f, const fold_tile &t, uint32_t element)
        : start(f.values[0] + element * BYTES), to_second(f.values[1] - f.values[0]),
          packed(t.pitch == 1 && element % N == 0 ? t.length / N * N : 0) {}

    __device__ uint32_t first(const fold_tile &t) const {
        return t.lane * N < packed ? t.lane * N : packed + t.lane;
    }
    __device__ auto at(const fold_tile &t, uint32_t j) const {
        const uint32_t offset = start + j * t.pitch * BYTES;
        return Term::of(Tag::load(shared<stored>(offset)),
                        Tag::load(shared<stored>(offset + to_second)));
    }

    // Calls visit(term, j) for packs of W elements, `step` apart, while BATCH of them are left
    // before `stop`. Returns where it ended.
    template <uint32_t W, uint32_t BATCH, class Visit>
    __device__ __forceinline__ uint32_t sweep(uint32_t j, uint32_t stop, uint32_t step,
                                              uint32_t pitch, Visit visit) const {
        const uint32_t stride = step * pitch * BYTES;
#pragma unroll 1
        for (uint32_t offset = start + j * pitch * BYTES; j + (BATCH - 1) * step < stop;) {
            pack<stored, W> a[BATCH], b[BATCH];
#pragma unroll
            for (uint32_t k = 0; k < BATCH; k++, offset += stride) {
                a[k] = shared<pack<stored, W>>(offset);
                b[k] = shared<pack<stored, W>>(offset + to_second);
            }
#pragma unroll
            for (uint32_t k = 0; k < BATCH; k++, j += step) {
                if constexpr (W == 16 && Term::SUMS_BYTES) {
                    visit(Term::of(a[k]), j);
                } else {
#pragma unroll
                    for (uint32_t i = 0; i < W; i++)
                        visit(Term::of(Tag::load(a[k].item[i]), Tag::load(b[k].item[i])), j + i);
                }
            }
        }
        return j;
    }

    // This lane's share, in rising order.
    template <class Visit>
    __device__ __forceinline__ void each(const fold_tile &t, Visit visit) const {
        uint32_t j = t.lane * N, single = packed + t.lane;
        if constexpr (IS_COMMON && (N <= 4 || Term::SUMS_BYTES))
            j = sweep<N, 4>(j, packed, t.lanes * N, 1, visit);
        sweep<N, 1>(j, packed, t.lanes * N, 1, visit);
        if constexpr (IS_COMMON)
            single = sweep<1, 8>(single, t.length, t.lanes, t.pitch, visit);
        sweep<1, 1>(single, t.length, t.lanes, t.pitch, visit);
    }
};

// Many outputs of few elements each: a thread takes several at once, to have reads to overlap.
template <class Tag, class Family, class Run, class Term>
GS_DEVICE void accumulate_abreast(const gs_kernel_fold &f, const fold_tile &t,
                                  const tile_header &header) {
    const uint32_t ABREAST = 4;
#pragma unroll 1
    for (uint32_t first = t.first_output; first < t.outputs; first += ABREAST * t.output_step) {
        const line<Tag, Term> origin(f, t, 0);
        line<Tag, Term> lines[ABREAST] = {origin, origin, origin, origin};
        typename Run::run runs[ABREAST];
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++) {
            lines[k].start +=
                t.first_element(min(first + k * t.output_step, t.outputs - 1)) * origin.BYTES;
            const auto x = lines[k].at(t, 0);
            runs[k] = Run::start(x, 0);
            Run::add(&runs[k], x, 0);
        }
#pragma unroll 2
        for (uint32_t j = 1; j < t.length; j++)
#pragma unroll
            for (uint32_t k = 0; k < ABREAST; k++)
                Run::add(&runs[k], lines[k].at(t, j), j);
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++) {
            if (first + k * t.output_step >= t.outputs)
                break;
            auto &kept = lane_state<typename Family::state>(f, t, first + k * t.output_step, 0);
            const auto closed = Run::close(runs[k], header.position, header.along_step);
            kept = t.is_first ? closed : Family::merge(kept, closed);
        }
    }
}

template <class Tag, class Family, class Run, class Term = single_term<Tag>>
GS_DEVICE void accumulate(const gs_kernel_fold &f, const fold_tile &t, const tile_header &header) {
    typedef typename Family::state state;
    if constexpr (line<Tag, Term>::IS_COMMON && sizeof(typename Run::run) <= 16)
        if (t.lanes == 1 && t.across_length == 1 && t.outputs > 2 * t.output_step &&
            (t.pitch != 1 || t.length % 8))
            return accumulate_abreast<Tag, Family, Run, Term>(f, t, header);
#pragma unroll 1
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step) {
        state &kept = lane_state<state>(f, t, output, t.lane);
        bool fresh = t.is_first;
#pragma unroll 1
        for (uint32_t i = 0; i < t.across_length; i++) {
            const line<Tag, Term> terms(f, t, t.first_element(output) + i * t.across_pitch);
            const uint32_t first = terms.first(t);
            if (first >= t.length)
                continue;
            auto run = Run::start(terms.at(t, first), first);
            terms.each(t, [&](auto x, uint32_t j) { Run::add(&run, x, j); });
            const state closed =
                Run::close(run, header.position + i * header.across_step, header.along_step);
            kept = fresh ? closed : Family::merge(kept, closed);
            fresh = false;
        }
        if (fresh)
            kept = Family::empty();
    }
}

GS_DEVICE uint32_t *ledger_of(const gs_kernel_fold &f, uint32_t output) {
    return &shared<uint32_t>(f.ledgers + output * f.info.state_bytes);
}

GS_DEVICE void clear_ledgers(const gs_kernel_fold &f, const fold_tile &t) {
    const uint32_t words = t.outputs * gs_ledger_words(f.info.format);
    for (uint32_t word = thread_number(); word < words; word += thread_count())
        ledger_of(f, 0)[word] = 0;
    __syncthreads();
}

// Adds a pack without a branch, on the bet that nothing spills. Returns whether that held.
GS_DEVICE bool try_to_add(gs_expansion &sum, pack<double, 2> terms) {
    bool held = true;
#pragma unroll
    for (const double x : terms.item)
        held &= gs_two_sum(&sum.low, gs_two_sum(&sum.high, x)) == 0;
    return held & gs_fits_expansion(sum.high);
}

// For float32 the bet is that one double is enough. A sum was exact if either addend can be taken
// off again to give the other.
GS_DEVICE bool try_to_add(gs_expansion &sum, pack<float, 4> terms) {
    bool held = true;
#pragma unroll
    for (const double x : terms.item) {
        const double total = sum.high + x;
        held &= (total - sum.high == x) & (total - x == sum.high);
        sum.high = total;
    }
    return held;
}

template <class Tag, bool PRODUCTS, class Add>
GS_DEVICE void accumulate_exactly(const gs_kernel_fold &f, const fold_tile &t, Add add_term) {
    typedef line<Tag, both_factors<Tag>> factors;
#pragma unroll 1
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step) {
        gs_expansion &kept = lane_state<gs_expansion>(f, t, output, t.lane);
        gs_expansion sum = t.is_first ? gs_expansion{0, 0} : kept;
        const auto add = [&](auto term, uint32_t) {
            add_term(&sum, ledger_of(f, output), term.a, term.b);
        };
#pragma unroll 1
        for (uint32_t i = 0; i < t.across_length; i++) {
            const factors terms(f, t, t.first_element(output) + i * t.across_pitch);
            const uint32_t N = factors::N, step = t.lanes * N;
            uint32_t j = t.lane * N;
            if constexpr (!PRODUCTS) {
                typedef pack<typename Tag::stored, N> packed;
#pragma unroll 1
                for (; j + step < terms.packed; j += 2 * step) {
                    const packed a = shared<packed>(terms.start + j * factors::BYTES);
                    const packed b = shared<packed>(terms.start + (j + step) * factors::BYTES);
                    gs_expansion trial = sum;
                    if (!(try_to_add(trial, a) & try_to_add(trial, b)))
                        break;
                    sum = trial;
                }
            }
            terms.template sweep<N, 1>(j, terms.packed, step, 1, add);
            terms.template sweep<1, 1>(terms.packed + t.lane, t.length, t.lanes, t.pitch, add);
        }
        kept = sum;
    }
}

#define GS_DEFINE_RUN_TYPE(T, name, family)                                                      \
    struct run_##name##_##T {                                                                    \
        typedef gs_##name##_run_##T run;                                                         \
        GS_DEVICE run start(gs_value_##T x, uint32_t j) { return gs_##name##_start_##T(x, j); }  \
        GS_DEVICE void add(run *r, gs_value_##T x, uint32_t j) { gs_##name##_add_##T(r, x, j); } \
        GS_DEVICE gs_##family##_state close(run r, int64_t at, int64_t step) {                   \
            return gs_##name##_close_##T(r, at, step);                                           \
        }                                                                                        \
    };
GS_FOLDS(GS_DEFINE_RUN_TYPE)
GS_DEFINE_RUN_TYPE(F64, dot, real_sum)

GS_DEVICE void fold_tile_into_states(const gs_kernel_fold &f, const fold_tile &t,
                                     const tile_header &header) {
    if (f.info.family == GS_FAMILY_ledger && t.is_first)
        clear_ledgers(f, t);
#define FOLD_CASE(T, name, family)                                                             \
    case GS_FOLD_##name##_##T:                                                                 \
        if constexpr (GS_FOLD_##name##_##T == GS_FOLD_sum_U8)                                  \
            return accumulate<tag_U8, family_integer_sum, run_sum_U16, byte_sum_term>(f, t,    \
                                                                                      header); \
        else                                                                                   \
            return accumulate<tag_##T, family_##family, run_##name##_##T>(f, t, header);
#define EXACT_CASE(T, name, products)                                                              \
    case GS_FOLD_exact_##name##_##T:                                                               \
        return accumulate_exactly<tag_##T, products>(                                              \
            f, t, [](gs_expansion *sum, uint32_t *ledger, gs_value_##T a, gs_value_##T b) {        \
                (void)b;                                                                           \
                GS_EXACT_TERM_##name##_##T(sum, ledger, gs_ledger_format_for(GS_##T, products), a, \
                                           b);                                                     \
            });
    switch (f.fold.kind) {
        GS_FOLDS(FOLD_CASE)
        GS_EXACT_FOLDS(EXACT_CASE)
    case GS_FOLD_dot_F32:
        return accumulate<tag_F32, family_real_sum, run_dot_F64, product_term>(f, t, header);
    }
}

// A fold's route holds only its destination, and the strides of that along the two kept axes.
struct destination {
    char *data;
    int64_t inner_stride, outer_stride;

    __device__ destination(const route &r)
        : data(r.data), inner_stride(r.seating[0].stride), outer_stride(r.seating[1].stride) {}
    __device__ char *of(const fold_tile &t, uint32_t output) const {
        const uint32_t outer = t.outer_index(output);
        return data + outer * outer_stride + (output - outer * t.inner_outputs) * inner_stride;
    }
};

// Merges the lanes of each output in a tree of fixed shape, and emits it.
template <class Family>
GS_DEVICE void conclude(const gs_kernel_fold &f, const fold_tile &t, destination to, int emit) {
    typedef typename Family::state state;
    const uint32_t LAST_LANES = 4; // merged by the thread that emits, which saves two barriers
    uint32_t lanes = t.lanes;
    while (lanes > LAST_LANES) {
        const uint32_t half = (lanes + 1) / 2;
        __syncthreads();
#pragma unroll 1
        for (uint32_t output = t.first_output; t.lane + half < lanes && output < t.outputs;
             output += t.output_step) {
            state &mine = lane_state<state>(f, t, output, t.lane);
            mine = Family::merge(mine, lane_state<state>(f, t, output, t.lane + half));
        }
        lanes = half;
    }
    __syncthreads();
    const uint32_t BATCH = sizeof(state) <= 16 ? 4 : 1, threads = thread_count();
#pragma unroll 1
    for (uint32_t first = thread_number(); first < t.outputs; first += BATCH * threads) {
        state totals[BATCH];
#pragma unroll
        for (uint32_t k = 0; k < BATCH; k++)
            totals[k] = lane_state<state>(f, t, min(first + k * threads, t.outputs - 1), 0);
#pragma unroll
        for (uint32_t k = 0; k < BATCH; k++) {
            const uint32_t output = first + k * threads;
            if (output >= t.outputs)
                break;
#pragma unroll 1
            for (uint32_t lane = 1; lane < lanes; lane++)
                totals[k] = Family::merge(totals[k], lane_state<state>(f, t, output, lane));
            emit_state<Family>(totals[k], f.fold, emit, to.of(t, output));
        }
    }
}

GS_DEVICE void conclude_exactly(const gs_kernel_fold &f, const fold_tile &t, destination to,
                                int emit) {
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step)
        gs_exact_flush(lane_state<gs_expansion>(f, t, output, t.lane), ledger_of(f, output),
                       f.info.format);
    __syncthreads();
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step)
        emit_ledger(ledger_of(f, output), f.fold, f.info.format, emit, to.of(t, output), t.lane,
                    t.lanes);
}

GS_DEVICE void emit_fold(const gs_kernel_fold &f, const fold_tile &t, destination to, int emit) {
#define FAMILY_CASE(F) \
    case GS_FAMILY_##F: return conclude<family_##F>(f, t, to, emit);
    switch (f.info.family) {
        GS_FAMILIES(FAMILY_CASE)
    default: return conclude_exactly(f, t, to, emit);
    }
}
