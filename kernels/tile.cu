// The kernel that runs every program. A block takes a job at a time and, for each of its tiles,
// loads all inputs into shared memory, interprets the steps there, then stores and folds.
//
// Interpreting costs a jump for each step of a tile, not of an element. Memory stays busy because a
// multiprocessor holds several blocks, each with its whole tile in flight while others compute.
#include "folds.cuh"

static_assert(sizeof(gs_tile_arguments) <= 4096, "the limit for kernel parameters");

GS_DEVICE tile_header &header() { return shared<tile_header>(0); }
GS_DEVICE route &route_of(int operand) { return shared<route>((operand + 1) * GS_ROUTE_BYTES); }

// Finds a tile: returns its shape, and adds its offset by row `row` of the strides to `offset`.
GS_DEVICE tile_shape locate(const gs_tile_arguments &p, uint32_t stack, uint32_t level, int row,
                            int64_t &offset) {
    tile_shape shape = 0x0001000100010001;
#pragma unroll 1
    for (int a = 0; a < p.rank; a++) {
        const gs_kernel_axis axis = p.axis[a];
        const bool reduced = gs_has_bit(p.reduced, a);
        const uint32_t number = reduced ? level : stack;
        const uint32_t rest = number < axis.tiles ? 0 : number / axis.tiles;
        const uint32_t index = number - rest * axis.tiles;
        level = reduced ? rest : level;
        stack = reduced ? stack : rest;
        offset += (int64_t)index * axis.length * p.stride[row * p.rank + a];
        if (a < GS_TILE_AXES)
            shape += (tile_shape)((index + 1 < axis.tiles ? axis.length : axis.last_length) - 1)
                     << 16 * a;
    }
    return shape;
}

GS_DEVICE int64_t stride_of(const gs_tile_arguments &p, int row, int axis) {
    return axis < p.rank ? p.stride[row * p.rank + axis] : 0;
}

GS_DEVICE void write_header(const gs_tile_arguments &p, int row, tile_shape shape, int64_t offset) {
    tile_header &h = header();
    uint32_t elements = 1;
    for (int a = 0; a < GS_TILE_AXES; a++)
        elements += (length_of(shape, a) - 1) * p.pitch[a];
    h.elements = elements;
    if (p.folds) {
        h.shape = shape;
        h.position = p.position + offset;
        h.along_step = stride_of(p, row, p.along);
        h.across_step = stride_of(p, row, p.across);
        h.inner_reciprocal = reciprocal_of(length_of(shape, p.kept[0]));
    }
}

// One thread for each operand, and one more for the header, do the tile's index arithmetic. They
// are spread over the warps, which unlike the lanes of one can take different branches at once.
GS_DEVICE void describe_tile(const gs_tile_arguments &p, uint32_t stack, uint32_t level,
                             uint32_t split, bool is_first) {
    const int first_fold = p.inputs + p.stores, operands = first_fold + p.folds;
    const uint32_t warps = thread_count() / 32, thread = thread_number();
    for (int i = thread < warps * 32 ? thread % 32 * warps + thread / 32 : thread; i <= operands;
         i += thread_count()) {
        int64_t offset = 0;
        const tile_shape shape = locate(p, stack, level, i, offset);
        if (i == operands) {
            write_header(p, i, shape, offset);
            continue;
        }
        route &r = route_of(i);
        if (i < first_fold) {
            plan_route(r, p, i, p.operand[i].data + offset, shape, is_first);
        } else {
            r.data = p.operand[i].data + offset + split * p.part_bytes;
            r.seating[0].stride = stride_of(p, i, p.kept[0]);
            r.seating[1].stride = stride_of(p, i, p.kept[1]);
        }
    }
}

GS_DEVICE void run_tile(const gs_tile_arguments &p, bool is_first, bool is_last) {
#pragma unroll 1
    for (int i = 0; i < p.inputs; i++)
        load_tile(route_of(i), p.operand[i].slot);
    const uint32_t elements = header().elements;
    await_copies();
    __syncthreads();
#pragma unroll 1
    for (int s = 0; s < p.steps; s++) {
        run_step(p.step[s], elements);
        __syncthreads();
    }
#pragma unroll 1
    for (int i = p.inputs; i < p.inputs + p.stores; i++)
        store_tile(route_of(i), p.operand[i].slot);
#pragma unroll 1
    for (int f = 0; f < p.folds; f++) {
        const fold_tile t = view_tile(p, header(), is_first);
        fold_tile_into_states(p.fold[f], t, header());
        if (is_last)
            emit_fold(p.fold[f], t, route_of(p.inputs + p.stores + f), p.emit);
    }
}

// The bound holds the kernel to 64 registers, so that any block up to 1024 threads launches.
static __global__ void __launch_bounds__(1024) tile_kernel(const GS_IN_PLACE gs_tile_arguments p) {
    for (int c = thread_number(); c < p.constants; c += thread_count())
        shared<gs_scalar>(p.constant_slot + c * GS_PACK_BYTES) = p.constant[c];

    for (uint32_t job = blockIdx.x; job < p.jobs; job += gridDim.x) {
        const uint32_t split = p.splits > 1 ? job / p.stacks : 0;
        // Splits take a stack's tiles in turn, so that the whole grid reads neighbouring memory.
        for (uint32_t level = split; level < p.height; level += p.splits) {
            describe_tile(p, job - split * p.stacks, level, split,
                          job == blockIdx.x && level == split);
            __syncthreads();
            run_tile(p, level == split, level + p.splits >= p.height);
            __syncthreads();
        }
    }
}

GS_EXPORT_KERNEL(gs_tile_kernel, tile_kernel)
