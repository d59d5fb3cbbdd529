// Moves one operand's tile between global and shared memory, whatever its strides.
//
// One thread works out a route: the tile as a box of the widest units that its alignment allows.
// Every thread then takes a seat in a cross-section of the box and walks along its longest side, so
// the divisions are paid once and each unit costs two additions. Seats are numbered in the
// operand's own memory order, which keeps a warp's accesses together even when it is transposed.
#pragma once

#include "block.cuh"

// The lengths of a tile along its axes, 16 bits each: an array would not stay in registers.
typedef uint64_t tile_shape;
GS_DEVICE uint32_t length_of(tile_shape shape, int axis) { return (shape >> 16 * axis) & 0xffff; }

struct route {
    static const int SIDES = GS_TILE_AXES + 1; // the bytes of an element are a side too

    char *data;
    int64_t stride[SIDES];
    uint32_t reciprocal[SIDES];
    uint16_t pitch[SIDES], seats_along[SIDES];
    uint32_t seats;
    uint16_t walk_length;
    uint8_t sides, walk, unit_bytes;
    bool reused;
};
static_assert(sizeof(route) <= GS_ROUTE_BYTES, "the host reserves the room");

// Lists the sides of the box, joining those that are contiguous in both memories.
GS_DEVICE void find_sides(route &r, const gs_tile_arguments &p, int operand, tile_shape shape) {
    const gs_kernel_operand &o = p.operand[operand];
    uint32_t length = o.item_bytes, pitch = 1, bits = (uint32_t)(uintptr_t)r.data | 16;
    int64_t stride = 1;
    int side = 0;
    r.reused = false;
#pragma unroll 1
    for (int i = 0; i < GS_TILE_AXES; i++) {
        const int axis = (o.order >> 2 * i) & 3;
        const uint32_t next_length = length_of(shape, axis);
        if (next_length == 1)
            continue;
        const int64_t next_stride = p.stride[operand * p.rank + axis];
        const uint32_t next_pitch = p.pitch[axis] * o.item_bytes;
        if (next_stride == stride * length && next_pitch == pitch * length) {
            length *= next_length;
            continue;
        }
        bits |= (side ? 0 : length) | (uint32_t)next_stride | next_pitch;
        r.reused |= next_stride == 0;
        r.seats_along[side++] = length;
        length = next_length;
        r.stride[side] = stride = next_stride;
        r.pitch[side] = pitch = next_pitch;
    }
    bits |= side ? 0 : length;
    r.seats_along[side] = length;
    r.sides = side + 1;
    r.stride[0] = r.pitch[0] = r.unit_bytes = bits & -bits;
    r.seats_along[0] >>= __ffs(bits) - 1;
}

GS_DEVICE void plan_route(route &r, const gs_tile_arguments &p, int operand, tile_shape shape) {
    find_sides(r, p, operand, shape);
    uint32_t units = 1, units_inside = 1, longest = 0;
#pragma unroll 1
    for (int side = 0; side < r.sides; side++) {
        if (r.seats_along[side] >= longest) {
            longest = r.seats_along[side];
            units_inside = units;
            r.walk = side;
        }
        units *= r.seats_along[side];
    }
    // As many walk abreast as there are threads for, and enough to give a warp adjacent units.
    const uint32_t section = units / longest;
    const uint32_t abreast =
        min(longest, max(thread_count() / section, (31 + units_inside) / units_inside));
    r.walk_length = longest;
    r.seats_along[r.walk] = abreast;
    r.seats = section * abreast;
#pragma unroll 1
    for (int side = 0; side + 1 < r.sides; side++)
        r.reciprocal[side] = reciprocal_of(r.seats_along[side]);
}

// One thread's way through the box.
struct walker {
    char *data;
    int64_t stride;
    uint32_t slot, pitch, at, abreast, length;

    __device__ bool done() const { return at >= length; }
    __device__ void advance() { data += stride, slot += pitch, at += abreast; }
};

template <class Unit, bool reused> GS_DEVICE void load_units(walker w) {
#pragma unroll 4
    for (; !w.done(); w.advance())
        copy_async<Unit, reused>(w.slot, w.data);
}

// There is no asynchronous copy of less than four bytes; batches keep several loads in flight.
template <class Unit> GS_DEVICE void load_narrow_units(walker w) {
    const int BATCH = 8;
    while (!w.done()) {
        walker start = w;
        Unit units[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++, w.advance())
            units[i] = w.done() ? 0 : *in_global_memory((const Unit *)w.data);
#pragma unroll
        for (int i = 0; i < BATCH; i++, start.advance())
            if (!start.done())
                shared<Unit>(start.slot) = units[i];
    }
}

template <class Unit> GS_DEVICE void store_units(walker w) {
#pragma unroll 4
    for (; !w.done(); w.advance())
        *in_global_memory((Unit *)w.data) = shared<Unit>(w.slot);
}

GS_DEVICE walker take_seat(const route &r, uint32_t slot, uint32_t seat) {
    const uint32_t abreast = r.seats_along[r.walk];
    walker w = {r.data, r.stride[r.walk] * abreast, slot, r.pitch[r.walk] * abreast, 0, abreast,
                r.walk_length};
#pragma unroll 1
    for (int side = 0; side < r.sides; side++) {
        const uint32_t rest = side + 1 < r.sides ? divide_by(seat, r.reciprocal[side]) : 0;
        const uint32_t index = seat - rest * r.seats_along[side];
        seat = rest;
        w.data += index * r.stride[side];
        w.slot += index * r.pitch[side];
        w.at = side == r.walk ? index : w.at;
    }
    return w;
}

GS_DEVICE void load_tile(const route &r, uint32_t slot) {
    for (uint32_t seat = thread_number(); seat < r.seats; seat += thread_count()) {
        const walker w = take_seat(r, slot, seat);
        switch (r.unit_bytes) {
        case 16:
            r.reused ? load_units<pack<uint32_t, 4>, true>(w)
                     : load_units<pack<uint32_t, 4>, false>(w);
            break;
        case 8: load_units<uint64_t, true>(w); break;
        case 4: load_units<uint32_t, true>(w); break;
        case 2: load_narrow_units<uint16_t>(w); break;
        default: load_narrow_units<uint8_t>(w);
        }
    }
}

GS_DEVICE void store_tile(const route &r, uint32_t slot) {
    for (uint32_t seat = thread_number(); seat < r.seats; seat += thread_count()) {
        const walker w = take_seat(r, slot, seat);
        switch (r.unit_bytes) {
        case 16: store_units<pack<uint32_t, 4>>(w); break;
        case 8: store_units<uint64_t>(w); break;
        case 4: store_units<uint32_t>(w); break;
        case 2: store_units<uint16_t>(w); break;
        default: store_units<uint8_t>(w);
        }
    }
}
