// Moves runs 16 bytes at a time, even though they may start at any address. A 16-byte access must
// be aligned, so a run is read as the aligned packs that cover it:
//
//   global memory   |. . . a|b c d e|f g . .|     three aligned packs cover the run a..g
//   slot, covered   |x x x a|b c d e|f g x x|     the slot is skewed to match; x is padding
//   slot, spliced   |a b c d|e f g _|             or each pack is put together from two
#pragma once

#include "route.cuh"

GS_DEVICE place moved(place at, int bytes) { return {at.data + bytes, at.slot + bytes}; }
GS_DEVICE int misalignment(place at, bool in_slot) {
    return int((in_slot ? at.slot : (uint32_t)(uintptr_t)at.data) % GS_PACK_BYTES);
}

// A cover is the aligned packs that hold the runs of a route with at most two jumps. The packs
// reach beyond a run's ends, but each holds a byte of the run, so none lies in an unmapped page.
struct cover {
    place origin;
    int32_t grain_bytes;
    uint32_t pack_grains, run_bytes, packs_per_run, packs;
    // The reciprocals in these jumps are those of the packs in a run and of the runs in a plane.
    jump row, plane;

    __device__ cover(const route &r, uint32_t slot_origin)
        : origin{r.data, slot_origin + r.slot}, grain_bytes(r.grain_bytes), run_bytes(r.run_bytes),
          row(r.jumps > 0 ? r.list[0] : jump{}), plane(r.jumps > 1 ? r.list[1] : jump{}) {
        const int grain_shift = __ffs(grain_bytes) - 1;
        pack_grains = GS_PACK_BYTES >> grain_shift;
        packs = packs_per_run = (run_bytes + 2 * GS_PACK_BYTES - 2) / GS_PACK_BYTES;
        if (r.jumps) {
            const uint32_t excess = packs_per_run * GS_PACK_BYTES - run_bytes;
            packs *= divide_by(r.bytes, row.reciprocal);
            row = {row.gap - (excess >> grain_shift), row.slot_gap - excess,
                   reciprocal_of(packs_per_run)};
            plane.reciprocal *= run_bytes;
        }
    }

    // Returns a place in pack `number` of the cover. The place lies a whole number of packs after
    // the start of its run, and `offset` is set to that distance in bytes.
    __device__ place find(uint32_t number, int &offset) const {
        const uint32_t runs = divide_by(number, row.reciprocal);
        const uint32_t planes = divide_by(runs, plane.reciprocal);
        offset = int(number - runs * packs_per_run) * GS_PACK_BYTES;
        return {offset_by(origin.data, number * pack_grains + runs * row.gap + planes * plane.gap,
                          grain_bytes),
                origin.slot + number * GS_PACK_BYTES + runs * row.slot_gap +
                    planes * plane.slot_gap};
    }
};

// Loads runs that start at any address into a slot that is skewed to match them. The bytes beyond a
// run's ends land in the slot's padding.
template <bool reused> GS_DEVICE void load_covered(const route &r) {
    const int BATCH = 3;
    const cover c(r, shared_address());
    const uint32_t threads = thread_count();
#pragma unroll 1
    for (uint32_t first = thread_number(); first < c.packs; first += BATCH * threads) {
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            int offset;
            const place at = c.find(first + k * threads, offset);
            const uint32_t head = at.slot % GS_PACK_BYTES;
            copy_async<widest_unit, reused>(
                at.slot - head, (char *)((uintptr_t)at.data & -(uintptr_t)GS_PACK_BYTES),
                (first + k * threads < c.packs) & (offset < int(c.run_bytes + head)));
        }
    }
}

// Returns the 16 bytes that begin `shift` bytes into `low` and continue in `high`.
GS_DEVICE widest_unit splice(widest_unit low, widest_unit high, uint32_t shift) {
    uint32_t words[8];
    memcpy(words, &low, sizeof low);
    memcpy(words + 4, &high, sizeof high);
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = shift & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = shift & 4 ? words[i + 1] : words[i];
#pragma unroll
    for (int i = 0; i < 4; i++)
        low.item[i] = __funnelshift_r(words[i], words[i + 1], shift * 8);
    return low;
}

// Moves long runs of narrow elements whose addresses in the two memories are aligned differently.
// Each aligned pack of the destination is spliced from two packs of the source, and only a run's
// ends are written byte by byte.
template <bool is_load> GS_DEVICE void move_spliced(const route &r) {
    const int PACK = GS_PACK_BYTES, BATCH = is_load ? 3 : 1;
    const cover c(r, 0);
    const uint32_t threads = thread_count();
#pragma unroll 1
    for (uint32_t first = thread_number(); first < c.packs; first += BATCH * threads) {
        widest_unit low[BATCH] = {}, high[BATCH] = {};
        place at[BATCH];
        uint32_t wanted[BATCH]; // Has a bit for each byte of the pack that belongs to the run.
        int shift[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            int offset;
            at[k] = c.find(first + k * threads, offset);
            const int head = misalignment(at[k], is_load);
            at[k] = moved(at[k], -head), offset -= head;
            const int end =
                first + k * threads < c.packs ? max(0, min(PACK, int(c.run_bytes) - offset)) : 0;
            wanted[k] = ((1u << end) - 1) & ~0u << max(0, -offset);
            shift[k] = misalignment(at[k], !is_load);
            if (wanted[k] << shift[k] & 0xffff)
                low[k] = source<widest_unit, is_load>(moved(at[k], -shift[k]));
            if (wanted[k] << shift[k] > 0xffff)
                high[k] = source<widest_unit, is_load>(moved(at[k], PACK - shift[k]));
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const widest_unit whole = splice(low[k], high[k], shift[k]);
            if (wanted[k] == 0xffff) {
                target<widest_unit, is_load>(at[k]) = whole;
            } else if (wanted[k]) {
#pragma unroll
                for (int i = 0; i < PACK; i++)
                    if (wanted[k] >> i & 1)
                        target<uint8_t, is_load>(moved(at[k], i)) =
                            uint8_t(whole.item[i / 4] >> i % 4 * 8);
            }
        }
    }
}
