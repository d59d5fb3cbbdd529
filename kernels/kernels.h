/* What the host and the kernels agree on. Plain C: the host launches them by address. */
#pragma once

#include "core/scan.h"
#include "core/tiling.h"

/* A block's shared memory starts with room for two routes for each operand, and two headers. */
enum { GS_ROUTE_BYTES = 96, GS_PACK_BYTES = 16 };

/* The tile kernel has its program among its parameters. Longer ones go to the strip kernel. */
enum { GS_MAX_TILE_STEPS = 96, GS_MAX_TILE_CONSTANTS = 32 };

/* How many jumps a route may have and still move in packs that are not its own: see cover.cuh. */
enum { GS_MAX_COVERED_JUMPS = 2 };

/* An axis that takes more than one tile. */
typedef struct {
    uint32_t tiles;
    uint16_t length, shortfall; /* of a tile, and by how much the last one is shorter */
    uint8_t axis;
    uint8_t lead_step; /* the low bits of the lead operand's step from tile to tile */
    bool is_reduced;
} gs_kernel_cut;

/* Slots are offsets into shared memory, in bytes. A constant's has its lowest bit set. */
typedef struct {
    uint16_t code, result, argument[3], group;
} gs_kernel_step;

typedef struct {
    char *data;
    uint16_t slot, item_bytes;
    bool is_reused;      /* other tiles, or other elements of one, read the same memory */
    uint8_t grain_shift; /* log2 of gs_task_grain_bytes */
    uint8_t order; /* the tile's axes, fastest in this operand's memory first: two bits each */
} gs_kernel_operand;

typedef struct {
    gs_reducer reducer;
    gs_reducer_info info;
    uint16_t values[2];
    uint16_t states; /* one for each output and each of its lanes */
    uint16_t common; /* what the lanes of an output share, for each output */
} gs_kernel_reducer;

/* A line is the elements of one output along the reduced axis that its lanes share. The tile's
 * other reduced axis goes across lines. */
typedef struct {
    int64_t step, across_step;    /* of the position */
    uint32_t pitch, across_pitch; /* in a slot */
    uint32_t lanes, at_once;      /* that share a line, and the lines that an output's lanes take */
    bool are_packed;              /* they are contiguous, and worth reading 16 bytes at a time */
    bool go_abreast;              /* they are short, and a thread takes several outputs at once */
} gs_kernel_lines;

/* The first `tile_rank` axes are the tile's own. */
typedef struct {
    uint32_t jobs, stacks, height, splits;
    uint8_t rank, tile_rank, cuts, inputs, output_operands, reducers, steps, constants;
    /* A tile starts as many elements into its slots as it does into a pack of the lead operand's
     * memory: (address & skew_mask) >> skew_shift. */
    uint8_t lead, skew_mask, skew_shift;
    bool admits_next;            /* the next kernel may start as soon as this one has */
    uint8_t emit;                /* gs_emit */
    uint32_t lanes, output_step; /* the two dimensions of a block that reduces */
    bool lanes_in_x;       /* the threads that share an output differ in threadIdx.x, else in y */
    uint8_t kept[2];       /* axes of the tile, the inner one first */
    uint8_t along, across; /* its reduced axes */
    uint16_t constant_slot;
    uint16_t pitch[GS_TILE_AXES]; /* of a slot, in elements */
    int64_t partial_bytes, position;
    uint64_t shape; /* of a whole tile: 16 bits for each axis */
    gs_kernel_lines lines;
    gs_kernel_cut cut[GS_MAX_AXES]; /* in the order in which the digits of a tile's number go */
    gs_kernel_operand operand[GS_MAX_OPERANDS];
    int64_t stride[GS_MAX_STRIDES]; /* [operand * rank + axis]; one more row for the position */
    gs_kernel_reducer reducer[GS_MAX_REDUCERS];
    gs_scalar constant[GS_MAX_TILE_CONSTANTS];
    gs_kernel_step step[GS_MAX_TILE_STEPS];
} gs_tile_arguments;

/* ---- The strip kernel: see strips.cuh ---- */

/* The interpreter needs more than the 64 registers that a larger block would leave it. */
enum { GS_MAX_STRIP_THREADS = 512 };

/* A thread finds its strip by writing three numbers in mixed radix; a digit moves along an axis. */
typedef enum { GS_OF_OUTPUT, GS_OF_LANE, GS_OF_STRIP } gs_digit_source;
typedef struct {
    uint64_t radix : 40, step : 16, axis : 6, source : 2;
} gs_digit;

/* The uint16_t are offsets into shared memory, but for `step`. */
typedef struct {
    gs_reducer reducer;
    uint8_t family, phase, result_bytes;
    uint16_t states, results; /* one for each thread; and, of a row reducer, for each output */
    /* For the interpreter: each thread's accumulator, the slots, and how many steps come first. */
    uint16_t accumulators, values[2], slot, step;
} gs_strip_reducer;

/* See scatter_add.cuh. For the interpreter, the slots of the scatter-add are offsets into shared
 * memory. */
typedef struct {
    gs_scatter_add scatter_add;
    uint16_t cells, copies; /* in all, and for each bin: a power of two */
    uint16_t start, owners; /* in shared memory */
    bool is_cache;
} gs_strip_scatter_add;

typedef struct {
    uint8_t rank, digits, inputs, output_operands, reducers, all_reducers, scatter_adds, phases,
        emit;
    uint8_t axis;            /* of the strips; `rank` if the task has none to offer */
    uint8_t banded;          /* another, that is cut into bands and so has two digits; or `rank` */
    uint8_t pack_shift;      /* log2 of the elements in a pack */
    uint8_t second_readings; /* a bit for each phase that has one */
    bool is_dense;       /* a pack is adjacent in each operand that moves, and aligned or covered */
    bool lanes_adjacent; /* else the threads of adjacent outputs are */
    bool admits_next;
    /* A block has `width` outputs of `lanes` threads each, and any further threads have no strips.
     * Of the lanes, `abreast` take the same stretch of the axis. All are powers of two. */
    uint16_t width, lanes, abreast;
    int32_t spacing, gap, reach; /* along the axis: in a pack, between packs, of a whole strip */
    uint32_t splits;
    uint64_t outputs, groups, strips; /* groups of `width` outputs; strips for each of `abreast` */
    int64_t extent, banded_extent, position, position_stride, partial_bytes;
    char *data[GS_MAX_OPERANDS];
    gs_digit digit[GS_MAX_AXES + 2];
    union {                                        /* of items of one size, to fit the 4 KiB */
        gs_strip_reducer reducer[GS_MAX_REDUCERS]; /* row reducers last */
        gs_strip_scatter_add scatter_add[GS_MAX_REDUCERS]; /* numbered on from the reducers */
    };
    uint16_t cells_end;

    /* For the interpreter. */
    uint8_t phase_ends[GS_MAX_REDUCERS]; /* past the last reducer of each phase but the last */
    uint16_t constants, wide_constants;  /* in words; the complex128 come first */
    uint16_t steps, constant_slot, slot[GS_MAX_OPERANDS];
    uint16_t window_threads, window_packs, iota_inputs;
    uint8_t item_bytes[GS_MAX_OPERANDS], grain_bytes[GS_MAX_OPERANDS];
    const gs_kernel_step *far_steps; /* NULL if they follow the constants */

    int64_t stride[GS_MAX_STRIDES];      /* as for tiles */
    uint64_t constant[GS_MAX_CONSTANTS]; /* each repeated to fill 8 bytes; a complex128 has two */
} gs_strip_arguments;

/* Merges the partials of one reducer. */
typedef struct {
    gs_reducer reducer;
    gs_reducer_info info;
    uint8_t emit, rank;
    uint32_t width, lanes; /* a block's outputs, and the threads that share each */
    const char *states;
    char *out;
    int64_t partials, partial_bytes, outputs;
    int64_t extent[GS_MAX_AXES], stride[GS_MAX_AXES]; /* of `out` */
} gs_merge_arguments;

typedef struct {
    char *to;
    const char *from;
    int64_t bytes;
} gs_mailbox_arguments;

/* ---- The indexing kernel: see indexing.cu ---- */

enum { GS_INDEXING_THREADS = 256, GS_SEGMENT_UNIT = 256 };

typedef enum {
    GS_PHASE_COUNT,
    GS_PHASE_START,
    GS_PHASE_CLEAR,
    GS_PHASE_CLAIM,
    GS_PHASE_WRITE
} gs_indexing_phase;

typedef struct {
    gs_library_op_task task;
    uint8_t item_bytes, phase;
    char *slots; /* of 8 bytes: one for each warp of a select, or the hash table of a put */
    int64_t slot_count, segment;
} gs_indexing_arguments;

/* ---- The library ops along lines: see scan.cu, ranks.cu and sort.cu ---- */

enum { GS_SCAN_THREADS = 256 };
#define GS_SCAN_ROWS(item_bytes) (128 / (item_bytes)) /* that a thread takes */

typedef struct {
    gs_library_op_task task;
    uint8_t width_shift;    /* log2 of a tile's columns */
    uint16_t items, totals; /* in shared memory */
    uint32_t rows;          /* of a tile */
    uint32_t bands, height; /* in tiles: across the array, and down a line */
    uint32_t nodes;         /* in the tree over those of a line */
    char *scratch;          /* zeros: a word that counts the tiles begun, and then the trees */
} gs_scan_arguments;

typedef struct {
    gs_library_op_task task;
    uint32_t lanes; /* that share a line: a power of two */
} gs_ranks_arguments;

typedef struct {
    const char *keys;
    char *sorted_keys;
    const uint32_t *values; /* or NULL */
    uint32_t *sorted_values;
    int64_t count;
    int key_bytes, bits;
    char *scratch; /* NULL only to learn its size */
    void *stream;
} gs_sort;

#ifdef __cplusplus
extern "C" {
#endif
const void *gs_tile_kernel(void);
const void *gs_strip_kernel(void);
const void *gs_merge_kernel(void);
const void *gs_mailbox_kernel(void);
const void *gs_indexing_kernel(void);
const void *gs_ranks_kernel(void);
#define GS_DECLARE_SCAN_KERNEL(S, T) const void *gs_##S##_kernel(void);
GS_SCANS(GS_DECLARE_SCAN_KERNEL)
int gs_radix_sort(const gs_sort *sort, size_t *scratch_bytes); /* gives a cudaError_t */
#ifdef __cplusplus
}
#endif
