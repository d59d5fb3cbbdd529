// Loads an operand that is broadcast along the tile's rows, such as a column. Each element is
// repeated in registers and written to the slot in whole packs.
#pragma once

#include "route.cuh"

// Returns word `w` of a pack that is filled with copies of `item`.
template <class Item> GS_DEVICE uint32_t repeated(Item item, int w) {
    if constexpr (sizeof(Item) == 8)
        return uint32_t(item >> w % 2 * 32);
    else
        return item * (0xffffffffu / Item(~0u));
}

// Fills a slot in which each element repeats for a pack or more. A pack therefore holds at most two
// different elements: those of its first and its last byte.
template <class Item> GS_DEVICE void load_spread(const route &r) {
    const int PACK = GS_PACK_BYTES, BATCH = 6, WORDS = PACK / 4;
    const uint32_t threads = thread_count(), jumps = r.jumps, repeat_bytes = r.run_bytes;
    const int lead = r.slot % PACK, bytes = r.bytes;
    if (jumps == 1) { // One element fills the whole tile.
        const Item item = *in_global_memory((const Item *)r.data);
#pragma unroll 1
        for (int start = thread_number() * PACK - lead; start < bytes; start += threads * PACK)
            shared<widest_unit>(r.slot + start) = {
                {repeated(item, 0), repeated(item, 1), repeated(item, 2), repeated(item, 3)}};
        return;
    }
    const uint32_t reciprocal = r.list[1].reciprocal;
#pragma unroll 1
    for (int first = thread_number() * PACK - lead; first < bytes;
         first += BATCH * threads * PACK) {
        const auto start = [&](int k) { return first + k * int(threads) * PACK; };
        const auto end_byte = [&](int i) { // The first byte of pack i / 2, or the last if i is odd.
            return uint32_t(max(0, min(start(i / 2) + i % 2 * (PACK - 1), bytes - 1)));
        };
        uint32_t offsets[2 * BATCH] = {};
#pragma unroll 1
        for (uint32_t number = 1; number < jumps; number++) {
            const jump j = r.list[number];
#pragma unroll
            for (int i = 0; i < 2 * BATCH; i++)
                offsets[i] += divide_by(end_byte(i), j.reciprocal) * j.gap;
        }
        Item items[2 * BATCH];
#pragma unroll
        for (int i = 0; i < 2 * BATCH; i++)
            items[i] =
                *in_global_memory((const Item *)offset_by(r.data, offsets[i], r.grain_bytes));
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            // `change` is the byte of the pack at which the pack's last element begins.
            const int change = divide_by(end_byte(2 * k + 1), reciprocal) * repeat_bytes - start(k);
            widest_unit whole;
#pragma unroll
            for (int w = 0; w < WORDS; w++) {
                const uint32_t before = repeated(items[2 * k], w),
                               after = repeated(items[2 * k + 1], w);
                whole.item[w] = sizeof(Item) >= 4
                                    ? (change > 4 * w ? before : after)
                                    : __funnelshift_lc(before, after, 8 * max(0, change - 4 * w));
            }
            if (start(k) < bytes)
                shared<widest_unit>(r.slot + start(k)) = whole;
        }
    }
}
