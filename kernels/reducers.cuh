// Reduces a tile in shared memory, along any of its axes, into one state for each lane of each
// output. view.cuh says how the threads share the tile.
#pragma once

#include <type_traits>

#include "families.cuh"
#include "steps.cuh"
#include "view.cuh"

// A term is what a reducer adds for one element. It is either the value in one slot, or a pair of
// values from two slots that the `Term` type combines.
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
// Memory delivers bytes faster than threads can add them one by one. A whole pack of bytes is
// therefore one term, which is summed four bytes to an instruction.
struct byte_sum_term {
    static const bool SUMS_BYTES = true;
    GS_DEVICE uint16_t of(uint8_t a, uint8_t) { return a; }
    GS_DEVICE uint16_t of(widest_unit words) {
        return __vsadu4(words.item[0], 0) + __vsadu4(words.item[1], 0) +
               __vsadu4(words.item[2], 0) + __vsadu4(words.item[3], 0);
    }
};

// A line is the terms of one output along one axis. If the terms are contiguous, the aligned middle
// of the line is dealt to the lanes in packs, and only the ends in single elements. Either way
// several reads are in flight at once. The common dtypes get more reads in flight, at the price of
// more code.
template <class Tag, class Term> struct line {
    typedef typename Tag::stored stored;
    static const uint32_t N = GS_PACK_BYTES / sizeof(typename Tag::value), BYTES = sizeof(stored);
    static const bool IS_COMMON =
        Tag::dtype == GS_F32 || Tag::dtype == GS_F64 || Tag::dtype == GS_U8;

    const char *start; // The line's first element, in shared memory.
    int32_t to_second;
    uint32_t lead; // How many elements into a pack the line starts.
    uint32_t packs_start, packs_stop;

    __device__ line(const gs_kernel_reducer &f, const reduce_tile &t, uint32_t element)
        : start(shared_memory + f.values[0] + element * BYTES),
          to_second(f.values[1] - f.values[0]), lead(element % N),
          packs_start(t.lines.are_packed ? min((0 - element) % N, t.length) : t.length),
          packs_stop(packs_start + (t.length - packs_start) / N * N) {}

    __device__ auto at(uint32_t element) const {
        const char *a = start + element * BYTES;
        return Term::of(Tag::load(*(const stored *)a), Tag::load(*(const stored *)(a + to_second)));
    }

    // Calls visit(term, j) for the terms in packs of W elements that lie `step` apart, as long as
    // BATCH packs are left before `stop`. Returns the index at which it ended.
    template <uint32_t W, uint32_t BATCH, class Visit>
    __device__ __forceinline__ uint32_t sweep(uint32_t j, uint32_t stop, uint32_t step,
                                              uint32_t pitch, Visit visit) const {
        const bool IS_ONE_TERM = W == 16 && Term::SUMS_BYTES;
        typedef std::conditional_t<IS_ONE_TERM, widest_unit, pack<stored, W>> packed;
        const uint32_t stride = step * pitch * BYTES;
#pragma unroll 1
        for (const char *next = start + j * pitch * BYTES; j + (BATCH - 1) * step < stop;) {
            packed a[BATCH], b[BATCH];
#pragma unroll
            for (uint32_t k = 0; k < BATCH; k++, next += stride) {
                a[k] = *(const packed *)next;
                b[k] = *(const packed *)(next + to_second);
            }
#pragma unroll
            for (uint32_t k = 0; k < BATCH; k++, j += step) {
                if constexpr (IS_ONE_TERM) {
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

    // Returns the pack that holds the line's bytes from `first` to `stop`, with zeros in place of
    // its other bytes.
    __device__ widest_unit part_of_pack(uint32_t first, uint32_t stop) const {
        const uint32_t before = (lead + first) % N, bits = ((1u << (stop - first)) - 1) << before;
        widest_unit words = *(const widest_unit *)(start + int(first - before));
#pragma unroll
        for (int w = 0; w < 4; w++) // Four of the bits become a mask of four bytes.
            words.item[w] &= ((bits >> 4 * w & 15) * 0x00204081 & 0x01010101) * 255;
        return words;
    }

    // Visits this lane's share of the line, in rising order. `take_packs` may handle the first
    // packs of the share in a faster way, and returns the index at which it ended.
    template <bool IS_UNROLLED, class Visit, class TakePacks>
    __device__ __forceinline__ void each(const reduce_tile &t, Visit visit,
                                         TakePacks take_packs) const {
        uint32_t single = t.lane_in_line, stop = packs_start;
#pragma unroll 1
        for (;;) {
            if constexpr (Term::SUMS_BYTES) {
                if (t.lines.are_packed && single < stop && t.lane_in_line == 0)
                    visit(Term::of(part_of_pack(single, stop)), single);
                single = t.lines.are_packed ? stop : single;
            }
            if (single < stop) {
                if constexpr (IS_UNROLLED)
                    single = sweep<1, 8>(single, stop, t.lines.lanes, t.lines.pitch, visit);
                sweep<1, 1>(single, stop, t.lines.lanes, t.lines.pitch, visit);
            }
            if (stop == t.length)
                return;
            sweep<N, 1>(take_packs(packs_start + t.lane_in_line * N), packs_stop, t.lines.lanes * N,
                        1, visit);
            single = packs_stop + t.lane_in_line, stop = t.length;
        }
    }

    template <class Visit>
    __device__ __forceinline__ void each(const reduce_tile &t, Visit visit) const {
        each<IS_COMMON>(t, visit, [&](uint32_t j) {
            if constexpr (IS_COMMON && (N <= 4 || Term::SUMS_BYTES))
                return sweep<N, 4>(j, packs_stop, t.lines.lanes * N, 1, visit);
            else
                return j;
        });
    }
};

// One accumulator may take several lines, unless it must report the position of an element, as that
// of argmin does.
template <class Family> constexpr bool SPANS_LINES = Family::NAME != GS_FAMILY_ranked;

// Reduces a tile that has many outputs of few elements each. A thread takes ABREAST outputs at
// once, so that it has independent reads of shared memory to overlap.
template <class Tag, class Family, class Acc, class Term>
GS_DEVICE void accumulate_abreast(const gs_kernel_reducer &f, const reduce_tile &t) {
    typedef typename Family::state state;
    const line<Tag, Term> slot(f, t, 0);
    const uint32_t spacing = abreast_spacing(t.outputs);
#pragma unroll 1
    for (uint32_t first = t.first_output; first < spacing; first += t.output_step) {
        line<Tag, Term> lines[ABREAST] = {slot, slot, slot, slot};
        typename Acc::acc accs[ABREAST];
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++) {
            lines[k].start += t.first_element(min(first + k * spacing, t.outputs - 1)) * slot.BYTES;
            const auto x = lines[k].at(0);
            accs[k] = Acc::start(x, 0);
            Acc::add(&accs[k], x, 0);
        }
#pragma unroll 1
        for (uint32_t i = 0, j = 1; i < t.across_length; i++, j = 0) {
#pragma unroll 1
            for (; j < t.length; j++) {
                const uint32_t offset = i * t.lines.across_pitch + j * t.lines.pitch;
#pragma unroll
                for (uint32_t k = 0; k < ABREAST; k++)
                    Acc::add(&accs[k], lines[k].at(offset), j);
            }
        }
        state *const kept = &shared<state>(f.states) + first;
        state closed[ABREAST];
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++)
            closed[k] = Acc::close(accs[k], t.position, t.lines.step);
        if (!t.is_first) {
#pragma unroll
            for (uint32_t k = 0; k < ABREAST; k++)
                if (first + k * spacing < t.outputs)
                    closed[k] = Family::merge(kept[k * spacing], closed[k]);
        }
#pragma unroll
        for (uint32_t k = 0; k < ABREAST; k++)
            if (first + k * spacing < t.outputs)
                kept[k * spacing] = closed[k];
    }
}

template <class Tag, class Family, class Acc, class Term = single_term<Tag>>
GS_DEVICE void accumulate(const gs_kernel_reducer &f, const reduce_tile &t) {
    typedef typename Family::state state;
    if constexpr (line<Tag, Term>::IS_COMMON && sizeof(state) <= 16 && Acc::READINGS == 1)
        if (t.lines.go_abreast && (SPANS_LINES<Family> || t.across_length == 1))
            return accumulate_abreast<Tag, Family, Acc, Term>(f, t);
    // An accumulator needs an element to start from, even in a lane that has no share of the line.
    // Any element up to the lane's own first one will do.
    const uint32_t opening = min(t.lane_in_line, t.length - 1);
#pragma unroll 1
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step) {
        state &kept = lane_state<state>(f, t, output, t.lane);
        uint32_t element = t.first_element(output) + t.first_line * t.lines.across_pitch;
        if (t.is_first && t.first_line >= t.across_length)
            kept = Family::empty();
#pragma unroll 1
        for (uint32_t i = t.first_line; i < t.across_length;) {
            const bool is_fresh = t.is_first && i == t.first_line;
            const int64_t position = t.position + i * t.lines.across_step;
            auto acc =
                Acc::start(line<Tag, Term>(f, t, element).at(opening * t.lines.pitch), opening);
            const auto read_lines = [&](uint32_t &number, uint32_t &start) {
#pragma unroll 1
                do {
                    line<Tag, Term>(f, t, start).each(t, [&](auto x, uint32_t j) {
                        Acc::add(&acc, x, j);
                    });
                    start += t.lines.at_once * t.lines.across_pitch;
                } while ((number += t.lines.at_once) < t.across_length && SPANS_LINES<Family>);
            };
            if constexpr (Acc::READINGS == 2) {
                uint32_t number = i, start = element;
                read_lines(number, start);
                acc = Acc::restart(acc);
            }
            read_lines(i, element);
            const state closed = Acc::close(acc, position, t.lines.step);
            kept = is_fresh ? closed : Family::merge(kept, closed);
        }
    }
}

GS_DEVICE void clear_superaccs(const gs_kernel_reducer &f, const reduce_tile &t) {
    const uint32_t words = t.outputs * gs_superacc_words(f.info.format);
    for (uint32_t word = thread_number(); word < words; word += thread_count())
        superacc_of(f, 0)[word] = 0;
    __syncthreads();
}

// Adds a pack to an exact sum without a branch, assuming that the two doubles of the expansion hold
// the whole sum. Returns whether they did.
GS_DEVICE bool try_to_add(gs_expansion &sum, pack<double, 2> terms) {
    bool held = true;
#pragma unroll
    for (const double x : terms.item)
        held &= gs_two_sum(&sum.low, gs_two_sum(&sum.high, x)) == 0;
    return held & gs_fits_expansion(sum.high);
}

// For float32 the assumption is that one double holds the sum. An addition was exact if subtracting
// either addend from the total gives the other.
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
GS_DEVICE void accumulate_exactly(const gs_kernel_reducer &f, const reduce_tile &t, Add add_term) {
    typedef line<Tag, both_factors<Tag>> factors;
    if (t.is_first)
        clear_superaccs(f, t);
#pragma unroll 1
    for (uint32_t output = t.first_output; output < t.outputs; output += t.output_step) {
        gs_expansion &kept = lane_state<gs_expansion>(f, t, output, t.lane);
        gs_expansion sum = t.is_first ? gs_expansion{0, 0} : kept;
        const auto add = [&](auto term, uint32_t) {
            add_term(&sum, superacc_of(f, output), term.a, term.b);
        };
#pragma unroll 1
        for (uint32_t i = t.first_line; i < t.across_length; i += t.lines.at_once) {
            const factors terms(f, t, t.first_element(output) + i * t.lines.across_pitch);
            terms.template each<false>(t, add, [&](uint32_t j) {
                if constexpr (!PRODUCTS) {
                    typedef pack<typename Tag::stored, factors::N> packed;
                    const uint32_t step = t.lines.lanes * factors::N;
#pragma unroll 1
                    for (; j + step < terms.packs_stop; j += 2 * step) {
                        const packed a = *(const packed *)(terms.start + j * factors::BYTES);
                        const packed b =
                            *(const packed *)(terms.start + (j + step) * factors::BYTES);
                        gs_expansion trial = sum;
                        if (!(try_to_add(trial, a) & try_to_add(trial, b)))
                            break;
                        sum = trial;
                    }
                }
                return j;
            });
        }
        kept = sum;
    }
}

#define GS_DEFINE_ACCUMULATOR_TYPE(T, name, family)                                              \
    struct accumulator_##name##_##T {                                                            \
        static const int READINGS = gs_##name##_readings_##T;                                    \
        typedef gs_##name##_accumulator_##T acc;                                                 \
        GS_DEVICE acc restart(acc r) { return gs_##name##_restart_##T(r); }                      \
        GS_DEVICE acc start(gs_value_##T x, uint32_t j) { return gs_##name##_start_##T(x, j); }  \
        GS_DEVICE void add(acc *r, gs_value_##T x, uint32_t j) { gs_##name##_add_##T(r, x, j); } \
        GS_DEVICE gs_##family##_state close(acc r, int64_t at, int64_t step) {                   \
            return gs_##name##_close_##T(r, at, step);                                           \
        }                                                                                        \
    };
GS_REDUCERS(GS_DEFINE_ACCUMULATOR_TYPE)
GS_DEFINE_ACCUMULATOR_TYPE(F64, dot, real_sum)

GS_DEVICE void reduce_tile_into_states(const gs_kernel_reducer &f, const reduce_tile &t) {
#define REDUCER_CASE(T, name, family)                                                             \
    case GS_REDUCER_##name##_##T:                                                                 \
        if constexpr (GS_REDUCER_##name##_##T == GS_REDUCER_sum_U8)                               \
            return accumulate<tag_U8, family_integer_sum, accumulator_sum_U16, byte_sum_term>(f,  \
                                                                                              t); \
        else if constexpr (!GS_IS_RARE_FAMILY(GS_FAMILY_##family))                                \
            return accumulate<tag_##T, family_##family, accumulator_##name##_##T>(f, t);          \
        break;
#define EXACT_CASE(T, name, products)                                                            \
    case GS_REDUCER_exact_##name##_##T:                                                          \
        return accumulate_exactly<tag_##T, products>(                                            \
            f, t, [](gs_expansion *sum, uint32_t *superacc, gs_value_##T a, gs_value_##T b) {    \
                GS_EXACT_TERM_##name##_##T(                                                      \
                    sum, superacc, GS_MAKE(gs_superacc_format, GS_SUPERACC_FORMAT(T, products)), \
                    a, b);                                                                       \
            });
    switch (f.reducer.kind) {
        GS_REDUCERS(REDUCER_CASE)
        GS_EXACT_REDUCERS(EXACT_CASE)
    case GS_REDUCER_dot_F32:
        return accumulate<tag_F32, family_real_sum, accumulator_dot_F64, product_term>(f, t);
    }
}
