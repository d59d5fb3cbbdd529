// Loads and stores one operand's tile along its route.
#pragma once

#include "cover.cuh"
#include "spread.cuh"

// Deals a route's units to the block's threads in turn, and calls visit(place_of, is_wanted) for
// BATCH of this thread's units at a time. Offsets in the slot are counted from `slot_origin`.
template <class Unit, int BATCH, class Visit>
GS_DEVICE void walk(const route &r, uint32_t slot_origin, Visit visit) {
    const uint32_t threads = thread_count();
    const uint32_t first_jump = r.first_jump, jumps = r.jumps;
    char *const data = r.data;
    const int32_t grain_bytes = r.grain_bytes;
    const uint32_t stride = r.stride, pitch = r.pitch, slot = slot_origin + r.slot;
    const uint32_t UNIT = sizeof(Unit), units = r.bytes / UNIT;
    uint32_t first = thread_number();
#pragma unroll 1
    do {
        uint32_t offsets[BATCH], slots[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            offsets[k] = (first + k * threads) * stride;
            slots[k] = (first + k * threads) * pitch + slot;
        }
#pragma unroll 1
        for (uint32_t number = first_jump; number < jumps; number++) {
            const jump j = r.list[number];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                const uint32_t taken = divide_by(first + k * threads, j.reciprocal * UNIT);
                offsets[k] += taken * j.gap;
                slots[k] += taken * j.slot_gap;
            }
        }
        visit([&](int k) { return place{offset_by(data, offsets[k], grain_bytes), slots[k]}; },
              [&](int k) { return first + k * threads < units; });
    } while ((first += BATCH * threads) < units);
}

template <class Unit, bool reused> GS_DEVICE void load_asynchronously(const route &r) {
    const int BATCH = 6; // A thread's usual share of a tile nearly fills batches of this size.
    walk<Unit, BATCH>(r, shared_address(), [&](auto place_of, auto is_wanted) {
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            copy_async<Unit, reused>(place_of(k).slot, place_of(k).data, is_wanted(k));
    });
}

template <class Unit, bool is_load> GS_DEVICE void move_through_registers(const route &r) {
    // A thread waits for the latency of global memory once for each batch of loads, so the batch is
    // as large as the registers allow.
    const int BATCH = sizeof(Unit) == GS_PACK_BYTES ? 3 : is_load && sizeof(Unit) <= 4 ? 12 : 6;
    walk<Unit, BATCH>(r, 0, [&](auto place_of, auto is_wanted) {
        Unit units[BATCH] = {};
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (is_wanted(k))
                units[k] = source<Unit, is_load>(place_of(k));
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (is_wanted(k))
                target<Unit, is_load>(place_of(k)) = units[k];
    });
}

template <bool is_load> GS_DEVICE void move_tile(const route &r) {
    const uint8_t how = r.move_code;
    if constexpr (is_load) {
        switch (how) {
        case move_code(method::uncached, 16): return load_asynchronously<widest_unit, false>(r);
        case move_code(method::cached, 16): return load_asynchronously<widest_unit, true>(r);
        case move_code(method::cached, 8): return load_asynchronously<uint64_t, true>(r);
        case move_code(method::cached, 4): return load_asynchronously<uint32_t, true>(r);
        case move_code(method::covered, 16): return load_covered<false>(r);
        case move_code(method::covered_and_cached, 16): return load_covered<true>(r);
        case move_code(method::spread, 8): return load_spread<uint64_t>(r);
        case move_code(method::spread, 4): return load_spread<uint32_t>(r);
        case move_code(method::spread, 2): return load_spread<uint16_t>(r);
        case move_code(method::spread, 1): return load_spread<uint8_t>(r);
        }
    } else if (how == move_code(method::through_registers, 16)) {
        return move_through_registers<widest_unit, false>(r);
    }
    switch (how) {
    case move_code(method::through_registers, 8):
        return move_through_registers<uint64_t, is_load>(r);
    case move_code(method::through_registers, 4):
        return move_through_registers<uint32_t, is_load>(r);
    case move_code(method::through_registers, 2):
        return move_through_registers<uint16_t, is_load>(r);
    case move_code(method::through_registers, 1):
        return move_through_registers<uint8_t, is_load>(r);
    default: return move_spliced<is_load>(r);
    }
}
