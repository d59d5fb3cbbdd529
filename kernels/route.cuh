// Moves one operand's tile between global and shared memory, whatever its strides.
//
// One thread works out a route: the tile as a box of the widest units that its alignment allows.
// Every thread then takes a seat in a cross-section of the box and walks along one side, so the
// divisions are paid once and each unit costs two additions. Seats are numbered in the operand's
// own memory order, which keeps a warp's accesses together even when it is transposed.
//
// Reads of shared memory queue behind the copies in flight, and each takes hundreds of cycles. So a
// route is made and used in registers, with constant indices, and passes through memory whole.
#pragma once

#include "block.cuh"

// The lengths of a tile along its axes, 16 bits each: an array would not stay in registers.
typedef uint64_t tile_shape;
GS_DEVICE uint32_t length_of(tile_shape shape, int axis) { return (shape >> 16 * axis) & 0xffff; }

const int SIDES = GS_TILE_AXES + 1; // the bytes of an element are a side too

struct alignas(16) side {
    int64_t stride;
    uint32_t reciprocal; // of `length`
    uint16_t pitch, length;
};

struct alignas(16) route {
    char *data;
    tile_shape shape; // that the rest was planned for
    side walk;        // its stride and pitch span all who walk abreast
    uint16_t seats, abreast;
    uint8_t walk_side, unit_bytes;
    uint8_t alignment; // of everything but the address
    bool is_broadcast;
    side seating[SIDES]; // the cross-section, and on the walk's side those abreast
};
static_assert(sizeof(route) == GS_ROUTE_BYTES, "the host reserves the room");

GS_DEVICE uint32_t lowest_bit(uint32_t bits) { return bits & (0 - bits); }

// Lists the sides of the box in units. One that continues the side before takes that over.
GS_DEVICE void find_sides(route &r, const gs_tile_arguments &p, int operand) {
    const gs_kernel_operand &o = p.operand[operand];
    side *s = r.seating;
    s[0] = {1, 0, 1, o.item_bytes};
#pragma unroll
    for (int i = 1; i < SIDES; i++) {
        const int axis = (o.order >> 2 * (i - 1)) & 3;
        const uint32_t length = length_of(r.shape, axis);
        s[i] = {length > 1 ? p.stride[operand * p.rank + axis] : 0, 0,
                uint16_t(p.pitch[axis] * o.item_bytes), uint16_t(length)};
        if (length == 1 || (s[i].stride == s[i - 1].stride * s[i - 1].length &&
                            s[i].pitch == s[i - 1].pitch * s[i - 1].length)) {
            s[i] = {s[i - 1].stride, 0, s[i - 1].pitch, uint16_t(s[i - 1].length * length)};
            s[i - 1] = {0, 0, 0, 1};
        }
    }
    int bytes_side = 0;
#pragma unroll
    for (int i = 1; i < SIDES; i++)
        bytes_side += bytes_side == i - 1 && s[i - 1].pitch == 0;
    uint32_t bits = GS_PACK_BYTES;
    r.is_broadcast = false;
#pragma unroll
    for (int i = 0; i < SIDES; i++) {
        bits |= i == bytes_side ? s[i].length : (uint32_t)s[i].stride | s[i].pitch;
        r.is_broadcast |= s[i].length > 1 && s[i].stride == 0;
    }
    r.alignment = lowest_bit(bits);
    r.unit_bytes = lowest_bit(bits | (uint32_t)(uintptr_t)r.data);
#pragma unroll
    for (int i = 0; i < SIDES; i++)
        if (i == bytes_side)
            s[i] = {r.unit_bytes, 0, r.unit_bytes,
                    uint16_t(s[i].length >> (__ffs(r.unit_bytes) - 1))};
}

// Walks the outermost side that is long enough to repay a seat, or else the longest.
GS_DEVICE void choose_walk(route &r) {
    const uint32_t LONG_ENOUGH = 12;
    uint32_t units = 1, units_inside = 1;
    r.walk.length = 0;
#pragma unroll
    for (int i = 0; i < SIDES; i++) {
        if (r.seating[i].length >= min((uint32_t)r.walk.length, LONG_ENOUGH)) {
            r.walk = r.seating[i];
            r.walk_side = i;
            units_inside = units;
        }
        units *= r.seating[i].length;
    }
    // As many walk abreast as there are threads for, and enough to give a warp adjacent units.
    const uint32_t section = units / r.walk.length;
    const uint32_t for_a_warp = units_inside >= 16 ? 1 : 32 / units_inside;
    r.abreast = min((uint32_t)r.walk.length, max(thread_count() / section, for_a_warp));
    r.seats = section * r.abreast;
    r.walk.stride *= r.abreast;
    r.walk.pitch *= r.abreast;
#pragma unroll
    for (int i = 0; i < SIDES; i++) {
        r.seating[i].length = i == r.walk_side ? r.abreast : r.seating[i].length;
        if (r.seating[i].length > 1 && r.seating[i].length < r.seats)
            r.seating[i].reciprocal = reciprocal_of(r.seating[i].length);
    }
}

// A block's tiles are mostly alike, so a route is planned again only if it no longer fits.
GS_DEVICE void plan_route(route &kept, const gs_tile_arguments &p, int operand, char *data,
                          tile_shape shape, bool is_first) {
    if (!is_first && kept.shape == shape &&
        kept.unit_bytes == lowest_bit(kept.alignment | (uint32_t)(uintptr_t)data)) {
        kept.data = data;
        return;
    }
    route r = {data, shape, {}, 0, 0, 0, 0, 0, false, {}};
    find_sides(r, p, operand);
    choose_walk(r);
    kept = r;
}

// One thread's way through the box.
struct walker {
    char *data;
    int64_t stride;
    uint32_t slot, pitch, at, abreast, length;

    __device__ bool has(uint32_t ahead) const { return at + ahead * abreast < length; }
    __device__ void advance(uint32_t steps) {
        data += steps * stride, slot += steps * pitch, at += steps * abreast;
    }
};

GS_DEVICE walker take_seat(const route &r, uint32_t slot, uint32_t seat) {
    walker w = {r.data, r.walk.stride, slot, r.walk.pitch, 0, r.abreast, r.walk.length};
    const int walk_side = r.walk_side;
    if (r.seats == r.abreast && r.walk.stride == r.unit_bytes * r.abreast &&
        r.walk.stride == r.walk.pitch) { // one run: the usual case
        w.at = seat;
        w.data += seat * r.unit_bytes;
        w.slot += seat * r.unit_bytes;
        return w;
    }
#pragma unroll
    for (int i = 0; i < SIDES; i++) {
        const side s = r.seating[i];
        const uint32_t rest = s.length == 1 ? seat : divide_by(seat, s.reciprocal);
        const uint32_t index = seat - rest * s.length;
        seat = rest;
        w.data += index * s.stride;
        w.slot += index * s.pitch;
        w.at = i == walk_side ? index : w.at;
    }
    return w;
}

template <class Unit, bool reused> GS_DEVICE void load_asynchronously(walker w) {
    const int BATCH = sizeof(Unit) == 16 ? 4 : 8;
    while (w.has(BATCH - 1)) {
#pragma unroll
        for (int i = 0; i < BATCH; i++, w.advance(1))
            copy_async<Unit, reused>(w.slot, w.data);
    }
#pragma unroll 1
    for (; w.has(0); w.advance(1))
        copy_async<Unit, reused>(w.slot, w.data);
}

// For what asynchronous copies cannot do: less than four bytes, or one address for many threads,
// which they would serve one at a time.
template <class Unit> GS_DEVICE void load_through_registers(walker w) {
    const int BATCH = 8;
    if (w.stride == 0) {
        const Unit unit = *in_global_memory((const Unit *)w.data);
#pragma unroll 4
        for (; w.has(0); w.advance(1))
            shared<Unit>(w.slot) = unit;
    }
    for (; w.has(0); w.advance(BATCH)) {
        Unit units[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            units[i] = w.has(i) ? *in_global_memory((const Unit *)(w.data + i * w.stride)) : 0;
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (w.has(i))
                shared<Unit>(w.slot + i * w.pitch) = units[i];
    }
}

template <class Unit, int BATCH> GS_DEVICE void store_units(walker w) {
    while (w.has(BATCH - 1)) {
        Unit units[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            units[i] = shared<Unit>(w.slot + i * w.pitch);
#pragma unroll
        for (int i = 0; i < BATCH; i++, w.advance(1))
            *in_global_memory((Unit *)w.data) = units[i];
    }
#pragma unroll 1
    for (; w.has(0); w.advance(1))
        *in_global_memory((Unit *)w.data) = shared<Unit>(w.slot);
}

typedef pack<uint32_t, 4> widest_unit;

GS_DEVICE void load_tile(const route &r, uint32_t slot) {
    const uint32_t seats = r.seats, unit_bytes = r.unit_bytes;
    const bool is_broadcast = r.is_broadcast;
    uint32_t seat = thread_number();
    do { // the seat is worked out before the test, so that the whole route is read at once
        const walker w = take_seat(r, slot, seat);
        if (seat >= seats)
            break;
        switch (unit_bytes) {
        case 16:
            is_broadcast ? load_asynchronously<widest_unit, true>(w)
                         : load_asynchronously<widest_unit, false>(w);
            break;
        case 8:
            is_broadcast ? load_through_registers<uint64_t>(w)
                         : load_asynchronously<uint64_t, true>(w);
            break;
        case 4:
            is_broadcast ? load_through_registers<uint32_t>(w)
                         : load_asynchronously<uint32_t, true>(w);
            break;
        case 2: load_through_registers<uint16_t>(w); break;
        default: load_through_registers<uint8_t>(w);
        }
    } while ((seat += thread_count()) < seats);
}

GS_DEVICE void store_tile(const route &r, uint32_t slot) {
    const uint32_t seats = r.seats, unit_bytes = r.unit_bytes;
    uint32_t seat = thread_number();
    do {
        const walker w = take_seat(r, slot, seat);
        if (seat >= seats)
            break;
        switch (unit_bytes) {
        case 16: store_units<widest_unit, 3>(w); break;
        case 8: store_units<uint64_t, 4>(w); break;
        case 4: store_units<uint32_t, 8>(w); break;
        case 2: store_units<uint16_t, 8>(w); break;
        default: store_units<uint8_t, 8>(w);
        }
    } while ((seat += thread_count()) < seats);
}
