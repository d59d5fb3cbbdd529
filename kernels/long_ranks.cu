// Selects a few numbers by rank in one long line, without sorting or moving them. Each number is
// read as a key, and the digits of the wanted keys are found one at a time, from the highest. Each
// round has two launches: all blocks count the next digit of the keys that begin as a wanted key
// does, and then one block for each rank finds the digit in which that rank falls.
#include "block.cuh"

static const int KEYS_AT_ONCE = 8; // The loads that a thread has in flight.
static const int DIGITS_PER_THREAD = GS_DIGITS / GS_LONG_RANKS_THREADS;

// Converts between the bits of numbers and their keys, which are as in _algorithms/sort_keys.py.
template <class Key> struct key_code {
    static const Key ONES = Key(-1), TOP = ONES - ONES / 2;
    const bool is_float, has_sign;

    __device__ key_code(const gs_long_ranks_arguments &p)
        : is_float(gs_is_inexact(gs_dtype(p.task.library_op.dtype))),
          has_sign(is_float || gs_is_signed(gs_dtype(p.task.library_op.dtype))) {}

    __device__ Key flips(bool is_negative) const {
        return is_float && is_negative ? ONES : has_sign ? TOP : 0;
    }
    __device__ Key key_of(Key bits) const {
        const Key infinity = Key(sizeof(Key) == 4 ? 0x7f800000 : 0x7ff0000000000000);
        return is_float && (bits & ~TOP) > infinity ? ONES : bits ^ flips(bits >= TOP);
    }
    __device__ Key bits_of(Key key) const { return key ^ flips(key < TOP); }
};

// The beginnings of the wanted keys, as far as the earlier rounds have found them.
template <class Key> struct beginnings {
    Key known_bits, of[GS_MAX_LONG_RANKS];

    __device__ beginnings(const gs_long_ranks_arguments &p) : known_bits(Key(p.known_bits)) {
#pragma unroll
        for (int r = 0; r < GS_MAX_LONG_RANKS; r++)
            of[r] = Key(p.searches[gs_min(r, p.task.library_op.size - 1)].beginning);
    }

    // Returns the first rank whose key begins like this one, or -1. Ranks that begin alike thus
    // share their counts.
    __device__ int find(Key key) const {
        int found = -1;
#pragma unroll
        for (int r = GS_MAX_LONG_RANKS - 1; r >= 0; r--)
            found = (key & known_bits) == of[r] ? r : found;
        return found;
    }
};

template <class Key> GS_DEVICE void count_digits(const gs_long_ranks_arguments &p) {
    const int64_t length = p.task.library_op.lines.length;
    const uint32_t cells = uint32_t(p.task.library_op.size) * GS_DIGITS;
    const beginnings<Key> wanted(p);
    const key_code<Key> code(p);
    for (uint32_t cell = threadIdx.x; cell < cells; cell += blockDim.x)
        shared<uint32_t>(4 * cell) = 0;
    __syncthreads();
    for (int64_t first = thread_in_grid(); first < length;
         first += KEYS_AT_ONCE * threads_in_grid()) {
        Key bits[KEYS_AT_ONCE];
#pragma unroll
        for (int k = 0; k < KEYS_AT_ONCE; k++)
            bits[k] =
                element<Key>(p.task.table[0], gs_min(first + k * threads_in_grid(), length - 1));
#pragma unroll
        for (int k = 0; k < KEYS_AT_ONCE; k++) {
            const Key key = code.key_of(bits[k]);
            const int r = wanted.find(key);
            const uint32_t digit = uint32_t(key >> p.shift) % GS_DIGITS;
            if (r >= 0 && first + k * threads_in_grid() < length)
                atomicAdd(&shared<uint32_t>(4 * (r * GS_DIGITS + digit)), 1u);
        }
    }
    __syncthreads();
    for (uint32_t cell = threadIdx.x; cell < cells; cell += blockDim.x)
        if (const uint32_t count = shared<uint32_t>(4 * cell))
            atomicAdd(&p.searches[cell / GS_DIGITS].counts[cell % GS_DIGITS], count);
}

template <class Key> GS_DEVICE void choose_digit(const gs_long_ranks_arguments &p) {
    const uint32_t r = blockIdx.x, first = threadIdx.x * DIGITS_PER_THREAD;
    const gs_rank_search &search = p.searches[r];
    const uint32_t *counts = p.searches[beginnings<Key>(p).find(Key(search.beginning))].counts;
    const uint32_t rank = uint32_t(element<int64_t>(p.task.table[1], r));
    uint32_t total = 0, before = uint32_t(search.keys_before);
    for (uint32_t digit = first; digit < first + DIGITS_PER_THREAD; digit++)
        total += counts[digit];
    shared<uint32_t>(4 * threadIdx.x) = total;
    __syncthreads();
    for (uint32_t thread = 0; thread < threadIdx.x; thread++)
        before += shared<uint32_t>(4 * thread);
    for (uint32_t digit = first; digit < first + DIGITS_PER_THREAD; before += counts[digit++]) {
        if (rank - before >= counts[digit])
            continue;
        const Key longer = Key(search.beginning) | Key(digit) << p.shift;
        if (p.shift) {
            gs_rank_search &next = p.searches[p.task.library_op.size + r];
            next.beginning = longer;
            next.keys_before = before;
        } else {
            element<Key>(p.task.result, r) = key_code<Key>(p).bits_of(longer);
        }
    }
}

template <class Key> GS_DEVICE void run_phase(const gs_long_ranks_arguments &p) {
    if (p.is_counting)
        count_digits<Key>(p);
    else
        choose_digit<Key>(p);
}

static __global__ void __launch_bounds__(GS_LONG_RANKS_THREADS)
    long_ranks_kernel(const GS_IN_PLACE gs_long_ranks_arguments p) {
    await_earlier_kernels();
    if (p.task.library_op.options <= 32)
        run_phase<uint32_t>(p);
    else
        run_phase<uint64_t>(p);
}

GS_EXPORT_KERNEL(gs_long_ranks_kernel, long_ranks_kernel)
