// A route says how one operand's tile lies in global and in shared memory, whatever its strides.
//
// Count the tile's bytes in the operand's own memory order, which keeps a warp's accesses together
// even when the operand is transposed. Both addresses then rise with that count, except for a jump
// at the end of each row, each plane and so on. A route lists those jumps. Here is a tile of 2 x 3
// elements:
//
//   count           0 1 2           3 4 5
//   global memory   a b c . . . . . d e f       address = data + count + count / 3 * gap
//                         |-- gap --|
//   slot            a b c _ d e f               offset = slot + count + count / 3 * slot_gap
//
// The contiguous bytes between two jumps are a run. An axis that continues the axis before it needs
// no jump, so a dense tile is one run. Each jump costs only a few multiplications, because the
// division is a multiplication by a reciprocal.
//
// A unit is what one thread moves with one instruction: 1, 2, 4, 8 or 16 bytes.
#pragma once

#include "block.cuh"

// The lengths of a tile along its axes, in 16 bits each. An array that is indexed by a variable
// would not stay in registers.
typedef uint64_t tile_shape;
GS_DEVICE uint32_t length_of(tile_shape shape, int axis) { return (shape >> 16 * axis) & 0xffff; }

// Offsets in global memory are counted in grains. A grain is the largest power of two that divides
// the operand's address, strides and item size. The host keeps a tile within 2^31 grains, so
// offsets take 32 bits, though their arithmetic may wrap on the way.
struct alignas(16) jump {
    uint32_t gap, slot_gap;
    uint32_t reciprocal; // The reciprocal_of the bytes from one jump to the next.
};

// The ways in which a tile can move between global and shared memory.
enum class method : uint8_t {
    uncached,           // Asynchronously, bypassing the first-level cache.
    cached,             // Asynchronously, through the first-level cache.
    through_registers,  // By ordinary loads and stores. No asynchronous copy can store.
    covered,            // As `uncached`, in the aligned packs that cover each run.
    covered_and_cached, // As `covered`, but cached, for memory that is read again.
    spliced,            // In packs that are each put together from two aligned packs.
    spread,             // In packs that repeat one element of a broadcast operand.
};

// Combines a method and the size of its unit into one number to switch on.
constexpr __host__ __device__ uint8_t move_code(method by, uint32_t unit_bytes) {
    return uint8_t((uint32_t)by << 5 | unit_bytes);
}

struct alignas(16) route {
    char *data;
    uint32_t slot, bytes;
    int32_t grain_bytes;
    uint32_t stride; // The grains from one unit to the next, with any jump that follows every unit.
    uint16_t pitch;  // The same distance in the slot, in bytes.
    // The bytes for which one element repeats, if the operand is broadcast along rows. Otherwise
    // the bytes of a whole run.
    uint16_t run_bytes;
    uint8_t move_code;
    // `first_jump` is the first jump that `stride` does not include, and `jumps` counts all of
    // them.
    uint8_t first_jump, jumps;
    jump list[GS_TILE_AXES];
};
static_assert(sizeof(route) == GS_ROUTE_BYTES, "the host reserves the room");

// The facts about a route from which choose_move_code picks its method.
struct survey {
    uint32_t unit_bytes; // The widest access that every address allows.
    uint32_t jumps;
    uint32_t run_bytes;    // The bytes before the first jump.
    uint32_t repeat_bytes; // The bytes for which the first element repeats.
    uint32_t slot_gaps;    // The bitwise OR of all the gaps in the slot.
    bool has_short_cycle;  // The tile repeats a few elements again and again.
    bool is_reused;
    // Whether the addresses in both memories are equally far into a pack, and the slot has padding
    // around each run to take the excess.
    bool is_coverable;
};

// Prefers asynchronous copies, which need no registers. They cannot store, though, nor move less
// than four bytes, and where many threads read one address they serve one thread at a time.
GS_DEVICE uint8_t choose_move_code(const survey &s, bool is_load) {
    const uint32_t PACK = GS_PACK_BYTES, LONG_RUN = 48; // LONG_RUN counts units.
    if (is_load && s.unit_bytes == PACK)
        return move_code(s.is_reused ? method::cached : method::uncached, PACK);
    if (is_load && s.is_coverable && s.jumps <= GS_MAX_COVERED_JUMPS && s.run_bytes >= 4 * PACK)
        return move_code(s.is_reused ? method::covered_and_cached : method::covered, PACK);
    if (s.unit_bytes < 4 && s.jumps <= GS_MAX_COVERED_JUMPS &&
        s.run_bytes >= LONG_RUN * s.unit_bytes)
        return move_code(method::spliced, PACK);
    if (is_load && s.repeat_bytes >= PACK && !s.slot_gaps && s.run_bytes == s.unit_bytes)
        return move_code(method::spread, s.unit_bytes);
    const bool shares_addresses = s.repeat_bytes >= 4 * PACK || s.has_short_cycle;
    return move_code(is_load && s.unit_bytes >= 4 && !shares_addresses ? method::cached
                                                                       : method::through_registers,
                     s.unit_bytes);
}

GS_DEVICE void plan_route(route &r, const gs_tile_arguments &p, int operand, char *data,
                          tile_shape shape, uint32_t skew) {
    const gs_kernel_operand o = p.operand[operand];
    uint32_t slot = o.slot + skew * o.item_bytes;
    // A span is the offset at which the next axis would begin if it continued the axes before it.
    uint32_t bytes = o.item_bytes, slot_span = bytes, span = bytes >> o.grain_shift;
    uint32_t bits = GS_PACK_BYTES | (uint32_t)(uintptr_t)data | slot;
    uint32_t unlike = (uint32_t)(uintptr_t)data ^ slot;
    jump first = {};
    survey s = {};
    s.is_reused = o.is_reused;
#pragma unroll 1
    for (int i = 0; i < p.tile_rank; i++) {
        const int axis = (o.order >> 2 * i) & 3;
        const uint32_t length = length_of(shape, axis), pitch = p.pitch[axis] * o.item_bytes;
        const uint32_t stride = uint32_t(p.stride[operand * p.rank + axis] >> o.grain_shift);
        if (length == 1)
            continue;
        if (stride != span || pitch != slot_span) {
            const jump j = {stride - span, pitch - slot_span, reciprocal_of(bytes)};
            if (!s.jumps)
                s.run_bytes = bytes, first = j;
            r.list[s.jumps++] = j;
            s.slot_gaps |= j.slot_gap;
            bits |= bytes | stride << o.grain_shift | pitch;
            unlike |= stride << o.grain_shift ^ pitch;
        }
        if (stride == 0 && s.jumps == 1 && s.run_bytes == o.item_bytes)
            s.repeat_bytes = bytes * length;
        else if (stride == 0)
            s.has_short_cycle |= bytes < 4 * GS_PACK_BYTES;
        bytes *= length, span = stride * length, slot_span = pitch * length;
    }
    // An input that is one run, and equally far into a pack in both memories, is widened to whole
    // packs.
    if (operand < p.inputs && !s.jumps && unlike % GS_PACK_BYTES == 0) {
        const uint32_t head = slot % GS_PACK_BYTES;
        data -= head, slot -= head, bits = GS_PACK_BYTES;
        bytes = (head + bytes + GS_PACK_BYTES - 1) / GS_PACK_BYTES * GS_PACK_BYTES;
    }
    bits |= bytes;
    s.unit_bytes = bits & (0 - bits);
    const bool is_strided = s.run_bytes == s.unit_bytes;
    s.run_bytes = s.jumps ? s.run_bytes : bytes;
    s.is_coverable = unlike % GS_PACK_BYTES == 0 && (int32_t)s.slot_gaps >= 0 &&
                     first.slot_gap + o.item_bytes >= GS_PACK_BYTES;

    r.data = data;
    r.slot = slot;
    r.bytes = bytes;
    r.grain_bytes = 1 << o.grain_shift;
    r.stride = (s.unit_bytes >> o.grain_shift) + (is_strided ? first.gap : 0);
    r.pitch = s.unit_bytes + (is_strided ? first.slot_gap : 0);
    r.run_bytes = s.repeat_bytes ? s.repeat_bytes : s.run_bytes;
    r.move_code = choose_move_code(s, operand < p.inputs);
    r.first_jump = is_strided;
    r.jumps = s.jumps;
}

// The addresses of one byte of a tile in global and in shared memory.
struct place {
    char *data;
    uint32_t slot;
};

template <class Unit, bool is_load> GS_DEVICE Unit &source(place at) {
    return is_load ? *in_global_memory((Unit *)at.data) : shared<Unit>(at.slot);
}
template <class Unit, bool is_load> GS_DEVICE Unit &target(place at) {
    return source<Unit, !is_load>(at);
}
