// How one operand's tile lies in global and in shared memory, whatever its strides.
//
// Count the tile's bytes in the operand's own memory order, which keeps a warp's accesses together
// even when it is transposed. Both addresses then rise with that count, but for a jump at the end
// of each row, each plane and so on. A route lists those jumps. Here is a tile of 2 x 3 elements:
//
//   count           0 1 2           3 4 5
//   global memory   a b c . . . . . d e f       address = data + count + count / 3 * gap
//                         |-- gap --|
//   slot            a b c _ d e f               offset = slot + count + count / 3 * slot_gap
//
// The bytes between two jumps are a run. An axis that continues the one before needs no jump, so a
// dense tile is one run. Each jump costs a few multiplications, as dividing is one of them.
#pragma once

#include "block.cuh"

// The lengths of a tile along its axes, 16 bits each: an array would not stay in registers.
typedef uint64_t tile_shape;
GS_DEVICE uint32_t length_of(tile_shape shape, int axis) { return (shape >> 16 * axis) & 0xffff; }

// Offsets in global memory are counted in grains: the largest power of two that divides the
// operand's address, strides and item size. The host keeps a tile within 2^31 grains, so offsets
// take 32 bits, though their arithmetic may wrap on the way.
struct alignas(16) jump {
    uint32_t gap, slot_gap;
    uint32_t reciprocal; // of the bytes from one jump to the next
};

// How a tile is moved.
enum class method : uint8_t {
    uncached,           // asynchronously, past the first-level cache
    cached,             // asynchronously, through it
    through_registers,  // the only way to store
    covered,            // uncached, in the packs that cover each run
    covered_and_cached, // likewise, for what is read again
    spliced,            // in packs that are shifted on the way
    spread,             // in packs that repeat an element
};

// A method and the size of its unit, as one number to switch on.
constexpr __host__ __device__ uint8_t move_code(method by, uint32_t unit_bytes) {
    return uint8_t((uint32_t)by << 5 | unit_bytes);
}

struct alignas(16) route {
    char *data;
    uint32_t slot, bytes;
    int32_t grain_bytes;
    uint32_t stride;    // from one unit to the next, with any jump that follows every unit
    uint16_t pitch;     // the same in the slot
    uint16_t run_bytes; // for which an element repeats, if one does; else of a whole run
    uint8_t move_code;
    uint8_t first_jump, jumps; // the first that the stride leaves, and the number of all
    jump list[GS_TILE_AXES];
};
static_assert(sizeof(route) == GS_ROUTE_BYTES, "the host reserves the room");

// What the choice of method depends on.
struct survey {
    uint32_t unit_bytes; // the widest access that every address allows
    uint32_t jumps;
    uint32_t run_bytes;    // up to the first jump
    uint32_t repeat_bytes; // for which the first element repeats
    uint32_t slot_gaps;    // all of them, or-ed together
    bool has_short_cycle;  // a few elements come round again and again
    bool is_reused;
    bool is_coverable; // both addresses are aligned alike, and there is room round each run
};

// Asynchronous copies cannot store, cannot move less than four bytes, and serve one address for
// many threads one thread at a time.
GS_DEVICE uint8_t choose_move_code(const survey &s, bool is_load) {
    const uint32_t PACK = GS_PACK_BYTES, LONG_RUN = 48; // units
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
    // A span is where the next axis would begin, if it continued those before.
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
    if (operand < p.inputs && !s.jumps && unlike % GS_PACK_BYTES == 0) { // it is its own cover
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

// One byte of a tile, in both memories.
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
