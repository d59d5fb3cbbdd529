// What the threads of a block know about the tile in shared memory, and how they share the work of
// reducing it.
//
// The block is two-dimensional. One dimension takes the tile's outputs in turn, and the other holds
// the lanes, which are the threads that share an output. Reducing rows, columns or middle axes
// differs only in the pitches and in which dimension is which.
#pragma once

#include "route.cuh"

// Maps the number of a tile's output to an offset. The outputs lie along the tile's two kept axes,
// so the map is a stride, and a gap after each inner row.
template <class Offset> struct output_layout {
    Offset stride, gap;

    output_layout() = default;
    __device__ output_layout(uint32_t inner_outputs, Offset inner_stride, Offset outer_stride)
        : stride(inner_outputs > 1 ? inner_stride : outer_stride),
          gap(outer_stride - inner_outputs * stride) {}
    __device__ Offset of(uint32_t output, uint32_t inner_reciprocal) const {
        return output * stride + divide_by(output, inner_reciprocal) * gap;
    }
};

// A cursor names a tile by its job, and by how many levels it lies past the job's first tile.
struct alignas(8) cursor {
    uint32_t job, climbed;
};

struct alignas(16) tile_header {
    uint32_t outputs, inner_reciprocal;
    output_layout<uint32_t> in_slot; // Locates each output's first element.
    uint32_t length, across_length;  // The lengths along the two reduced axes.
    uint32_t elements;               // The slot's elements up to the tile's last, with padding.
    uint16_t skew;                   // The slot's elements before the tile's first.
    bool is_first, is_last;          // Whether the tile begins its job, and ends it.
    int64_t position;
    cursor next; // The tile that this block takes next.
};

GS_DEVICE void write_header(tile_header &header, const gs_tile_arguments &p, tile_shape shape,
                            uint32_t skew, int64_t position, bool is_first, bool is_last,
                            cursor next) {
    uint32_t elements = skew + 1;
    for (int a = 0; a < GS_TILE_AXES; a++)
        elements += (length_of(shape, a) - 1) * p.pitch[a];
    header.elements = elements;
    header.next = next;
    if (!p.reducers)
        return;
    const uint32_t inner_outputs = length_of(shape, p.kept[0]);
    header = {inner_outputs * length_of(shape, p.kept[1]),
              reciprocal_of(inner_outputs),
              {inner_outputs, p.pitch[p.kept[0]], p.pitch[p.kept[1]]},
              length_of(shape, p.along),
              length_of(shape, p.across),
              elements,
              uint16_t(skew),
              is_first,
              is_last,
              p.position + position,
              next};
}

// Says where in global memory the outputs of one reducer go.
struct alignas(16) destination {
    output_layout<int64_t> layout;
    char *data;
};

GS_DEVICE int64_t stride_of(const gs_tile_arguments &p, int operand, int axis) {
    return axis < p.rank ? p.stride[operand * p.rank + axis] : 0;
}

GS_DEVICE destination plan_destination(const gs_tile_arguments &p, int operand, char *data,
                                       tile_shape shape) {
    return {{length_of(shape, p.kept[0]), stride_of(p, operand, p.kept[0]),
             stride_of(p, operand, p.kept[1])},
            data};
}

// One thread's view of a tile to reduce.
struct reduce_tile : tile_header {
    const gs_kernel_lines &lines;
    // These refer to the kernel's arguments in constant memory, where they take no register.
    const uint32_t &lanes, &output_step;
    uint32_t lane, first_output;
    // `lane` is split into the first line that the thread takes and its place among the threads of
    // that line.
    uint32_t first_line, lane_in_line;

    __device__ uint32_t first_element(uint32_t output) const {
        return skew + in_slot.of(output, inner_reciprocal);
    }
};

GS_DEVICE reduce_tile view_tile(const gs_tile_arguments &p, const tile_header &header) {
    const uint32_t lane = p.lanes_in_x ? threadIdx.x : threadIdx.y;
    const uint32_t lane_in_line = p.lines.at_once == 1 ? lane : lane & (p.lines.lanes - 1);
    return {header,
            p.lines,
            p.lanes,
            p.output_step,
            lane,
            p.lanes_in_x ? threadIdx.y : threadIdx.x,
            (lane - lane_in_line) >> (__ffs(p.lines.lanes) - 1),
            lane_in_line};
}

// Each lane keeps its state in shared memory from tile to tile. States take no registers between
// tiles, so a program can have several reducers.
template <class State>
GS_DEVICE State &lane_state(const gs_kernel_reducer &f, const reduce_tile &t, uint32_t output,
                            uint32_t lane) {
    return shared<State>(f.states + (output * t.lanes + lane) * (uint32_t)sizeof(State));
}

GS_DEVICE uint32_t *superacc_of(const gs_kernel_reducer &f, uint32_t output) {
    return &shared<uint32_t>(f.common + output * f.info.state_bytes);
}

// A thread that takes ABREAST outputs at once takes them abreast_spacing apart. The spacing is a
// whole number of warps, and small enough that every warp that works has a full share.
const uint32_t ABREAST = 4;
GS_DEVICE uint32_t abreast_spacing(uint32_t outputs) {
    return (outputs + 32 * ABREAST - 1) / (32 * ABREAST) * 32;
}
