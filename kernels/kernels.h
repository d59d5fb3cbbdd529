/* The arguments of the kernels, on which the host and the GPU must agree. This file is plain C,
 * because the host's C code launches the kernels by their addresses.
 *
 * Some words are used throughout kernels/ and csrc/cuda:
 *
 *   pack    16 bytes that a thread moves with one instruction, which is the widest access it has
 *   slot    the part of shared memory that holds one value for each element of a tile
 *   lane    one of the threads that share the reduction of one output
 *   route   how one operand's tile lies in global and in shared memory (route.cuh)
 *   lead    the input whose alignment the slots copy (csrc/cuda/layout.c)
 *   skew    the number of elements by which a tile starts into its slots, to match the lead
 *   strip   the elements along one axis that one thread of the strip kernel walks (strips.cuh)
 *
 * Tiles, stacks, levels, splits and jobs are drawn in core/tiling.h. */
#pragma once

#include "core/scan.h"
#include "core/tiling.h"

/* A block of the tile kernel describes two tiles at a time. Its shared memory therefore starts with
 * two routes for each operand and two headers, of GS_ROUTE_BYTES each. */
enum { GS_ROUTE_BYTES = 96, GS_PACK_BYTES = 16 };

/* The tile kernel's program is among its parameters, which CUDA limits to 4 KiB. The strip kernel
 * runs longer programs. */
enum { GS_MAX_TILE_STEPS = 96, GS_MAX_TILE_CONSTANTS = 32 };

/* A route may have this many jumps and still move in the aligned packs that cover its runs. See
 * cover.cuh. */
enum { GS_MAX_COVERED_JUMPS = 2 };

/* A cut describes an axis of the task that is longer than one tile. */
typedef struct {
    uint32_t tiles;
    uint16_t length, shortfall; /* A tile's length, and how much shorter the last tile is. */
    uint8_t axis;
    /* These are the low bits of the lead input's distance in bytes from one tile to the next. */
    uint8_t lead_step;
    bool is_reduced;
} gs_kernel_cut;

/* One step of a program, for an interpreter. The result and the arguments are byte offsets into
 * shared memory. The offset of a constant has its lowest bit set. */
typedef struct {
    uint16_t code, result, argument[3], group;
} gs_kernel_step;

typedef struct {
    char *data;
    uint16_t slot, item_bytes;
    /* Whether other tiles, or other elements of one tile, read the same memory. Such an operand is
     * worth keeping in the first-level cache. */
    bool is_reused;
    uint8_t grain_shift; /* The log2 of gs_task_grain_bytes. */
    /* The tile's axes in two bits each, starting with the fastest in this operand's memory. */
    uint8_t order;
} gs_kernel_operand;

/* A reducer of the tile kernel. The uint16_t members are offsets into shared memory. */
typedef struct {
    gs_reducer reducer;
    gs_reducer_info info;
    uint16_t values[2];
    uint16_t states; /* There is a state for each lane of each output. */
    uint16_t common; /* Each output has one more state, which its lanes share. */
} gs_kernel_reducer;

/* A line is the elements of one output along the reduced axis that the output's lanes share. The
 * tile's other reduced axis goes across lines. */
typedef struct {
    int64_t step, across_step;    /* How far the position advances along and across lines. */
    uint32_t pitch, across_pitch; /* The same two distances in a slot, in elements. */
    /* `lanes` threads share one line, and an output's threads take `at_once` lines at a time. */
    uint32_t lanes, at_once;
    bool are_packed; /* Lines are contiguous and worth reading in packs. */
    bool go_abreast; /* Lines are short, so a thread takes several outputs at once. */
} gs_kernel_lines;

/* The arguments of the tile kernel. Of the task's `rank` axes, the first `tile_rank` are those
 * along which a tile is longer than one element. */
typedef struct {
    uint32_t jobs, stacks, height, splits;
    uint8_t rank, tile_rank, cuts, inputs, output_operands, reducers, steps, constants;
    /* A tile starts as many elements into its slots as it starts into a pack of the lead input's
     * memory. That skew is (address & skew_mask) >> skew_shift. */
    uint8_t lead, skew_mask, skew_shift;
    bool admits_next;            /* The next kernel may start as soon as this one has started. */
    uint8_t emit;                /* A gs_emit. */
    uint32_t lanes, output_step; /* The two dimensions of a block that reduces. */
    bool lanes_in_x;             /* An output's lanes differ in threadIdx.x, and otherwise in y. */
    uint8_t kept[2];             /* The tile's two kept axes, the inner one first. */
    uint8_t along, across;       /* The tile's two reduced axes. */
    uint16_t constant_slot;
    uint16_t pitch[GS_TILE_AXES]; /* A slot's strides, in elements. */
    int64_t partial_bytes, position;
    uint64_t shape; /* The lengths of a whole tile, in 16 bits for each axis. */
    gs_kernel_lines lines;
    /* A tile's number has one digit for each cut, and the cuts are in the order of those digits. */
    gs_kernel_cut cut[GS_MAX_AXES];
    gs_kernel_operand operand[GS_MAX_OPERANDS];
    /* The strides are indexed by [operand * rank + axis]. One more row holds the position's
     * strides. */
    int64_t stride[GS_MAX_STRIDES];
    gs_kernel_reducer reducer[GS_MAX_REDUCERS];
    gs_scalar constant[GS_MAX_TILE_CONSTANTS];
    gs_kernel_step step[GS_MAX_TILE_STEPS];
} gs_tile_arguments;

/* ---- The strip kernel: see strips.cuh ---- */

/* The strip interpreter needs more than the 64 registers that a block of 1024 would leave a
 * thread. */
enum { GS_MAX_STRIP_THREADS = 512 };

/* A thread finds its strip from three numbers: those of its output, its lane and the strip. It
 * writes each number in mixed radix, and each digit moves it along one axis. */
typedef enum { GS_OF_OUTPUT, GS_OF_LANE, GS_OF_STRIP } gs_digit_source;
typedef struct {
    uint64_t radix : 40, step : 16, axis : 6, source : 2;
} gs_digit;

/* A reducer of the strip kernel. The uint16_t members, except `step`, are offsets into shared
 * memory. */
typedef struct {
    gs_reducer reducer;
    uint8_t family, phase, result_bytes;
    /* There is a state for each thread. A row reducer also has a result for each output. */
    uint16_t states, results;
    /* Only the interpreter uses the rest: each thread's accumulator, the slots of the terms and of
     * a row reducer's result, and the number of steps that come before a row reducer. */
    uint16_t accumulators, values[2], slot, step;
} gs_strip_reducer;

/* A scatter-add and its cells, which scatter_add.cuh explains. For the interpreter, `bin` and
 * `amount` are offsets into shared memory. */
typedef struct {
    gs_scatter_add scatter_add;
    /* The number of cells in all, and of cells for each bin, which is a power of two. */
    uint16_t cells, copies;
    uint16_t start, owners; /* The offsets of the cells and of their owners in shared memory. */
    bool is_cache;
} gs_strip_scatter_add;

typedef struct {
    uint8_t rank, digits, inputs, output_operands, reducers, all_reducers, scatter_adds, phases,
        emit;
    uint8_t axis; /* The axis along which strips run, or `rank` if there is none. */
    /* Another axis that is cut into bands and so has two digits, or `rank` if there is none. See
     * choose_band in csrc/cuda/strip_geometry.c. */
    uint8_t banded;
    uint8_t pack_shift;      /* The log2 of the number of elements in a pack. */
    uint8_t second_readings; /* Has a bit for each phase that reads its strips twice. */
    /* Whether a pack's elements are adjacent in every operand that moves along the strips, and
     * either aligned or read through the packs that cover them. */
    bool is_dense;
    /* Whether adjacent threads are lanes of one output. Otherwise they work on adjacent outputs. */
    bool lanes_adjacent;
    bool admits_next;
    /* A block has `width` outputs of `lanes` threads each, and any further threads have no strips.
     * Of an output's lanes, `abreast` take the same stretch of the axis. All three are powers of
     * two. */
    uint16_t width, lanes, abreast;
    /* These are distances along the axis: between the elements of a pack, between a thread's packs,
     * and from the start of a strip to its end. */
    int32_t spacing, gap, reach;
    uint32_t splits;
    /* A group is `width` outputs. `strips` counts the stretches of one output, each of which has
     * one strip for each of `abreast` lanes. */
    uint64_t outputs, groups, strips;
    int64_t extent, banded_extent, position, position_stride, partial_bytes;
    char *data[GS_MAX_OPERANDS];
    gs_digit digit[GS_MAX_AXES + 2];
    /* The two arrays have items of one size and share their room, to fit 4 KiB of parameters. */
    union {
        gs_strip_reducer reducer[GS_MAX_REDUCERS];         /* Row reducers come last. */
        gs_strip_scatter_add scatter_add[GS_MAX_REDUCERS]; /* These follow the reducers. */
    };
    uint16_t cells_end;

    /* Only the interpreter uses the members from here to `far_steps`. */
    /* For each phase but the last, the number of the reducer after that phase's last reducer. */
    uint8_t phase_ends[GS_MAX_REDUCERS];
    uint16_t constants, wide_constants; /* Both count words. The complex128 constants come first. */
    uint16_t steps, constant_slot, slot[GS_MAX_OPERANDS];
    uint16_t window_threads, window_packs, iota_inputs;
    uint8_t item_bytes[GS_MAX_OPERANDS], grain_bytes[GS_MAX_OPERANDS];
    /* The steps in global memory, or NULL if they fit in `constant`, after the constants. */
    const gs_kernel_step *far_steps;

    int64_t stride[GS_MAX_STRIDES]; /* Indexed as in gs_tile_arguments. */
    /* Each constant is repeated to fill a word of 8 bytes. A complex128 takes two words. */
    uint64_t constant[GS_MAX_CONSTANTS];
} gs_strip_arguments;

/* The arguments of the kernel that merges the partials of one reducer. */
typedef struct {
    gs_reducer reducer;
    gs_reducer_info info;
    uint8_t emit, rank;
    uint32_t width, lanes; /* A block has `width` outputs of `lanes` threads each. */
    const char *states;
    char *out;
    int64_t partials, partial_bytes, outputs;
    int64_t extent[GS_MAX_AXES], stride[GS_MAX_AXES]; /* These describe `out`. */
} gs_merge_arguments;

typedef struct {
    char *to;
    const char *from;
    int64_t bytes;
} gs_mailbox_arguments;

/* The parcel kernel writes a few bytes that travel in its own arguments, so no copy is waited for.
 */
typedef struct {
    char *to;
    int64_t bytes;
    char content[2 << 10];
} gs_parcel_arguments;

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
    /* Scratch words of 8 bytes: a count and a start for each warp of a select, or the hash table of
     * a put. */
    char *slots;
    int64_t slot_count, segment;
} gs_indexing_arguments;

/* ---- The library ops along lines: see scan.cu, ranks.cu, long_ranks.cu and sort.cu ---- */

enum { GS_SCAN_THREADS = 256 };
/* The number of rows that one thread of a scan takes. */
#define GS_SCAN_ROWS(item_bytes) (128 / (item_bytes))

typedef struct {
    gs_library_op_task task;
    uint8_t width_shift;    /* The log2 of a tile's number of columns. */
    uint16_t items, totals; /* Offsets into shared memory. */
    uint32_t rows;          /* The number of rows in a tile. */
    uint32_t bands, height; /* The number of tiles across the array, and down one line. */
    uint32_t nodes;         /* The number of nodes in the tree over the tiles of one line. */
    /* The scratch memory starts as zeros. Its first word counts the tiles that have begun, and the
     * trees follow. */
    char *scratch;
} gs_scan_arguments;

typedef struct {
    gs_library_op_task task;
    uint32_t lanes; /* The number of threads that share a line, which is a power of two. */
} gs_ranks_arguments;

enum { GS_LONG_RANKS_THREADS = 256, GS_DIGIT_BITS = 11, GS_DIGITS = 1 << GS_DIGIT_BITS };

/* One round of the search for the key of one rank. It starts as zeros. */
typedef struct {
    uint64_t beginning;   /* The key's bits that the earlier rounds have found. */
    uint64_t keys_before; /* The number of keys that begin with lower bits. */
    uint32_t counts[GS_DIGITS];
} gs_rank_search;

typedef struct {
    gs_library_op_task task;
    gs_rank_search *searches; /* This round's, one for each rank. The next round's follow. */
    uint64_t known_bits;      /* A mask of the bits that the earlier rounds have found. */
    int shift;                /* The place of this round's digit, which is 0 in the last round. */
    bool is_counting;
} gs_long_ranks_arguments;

typedef struct {
    const char *keys;
    char *sorted_keys;
    const uint32_t *values; /* NULL to sort the keys alone. */
    uint32_t *sorted_values;
    int64_t count;
    int key_bytes, bits;
    char *scratch; /* NULL to ask for the size of the scratch memory, without sorting. */
    void *stream;
} gs_sort;

/* ---- Small matrices: see elimination.cu and jacobi.cu ---- */

enum { GS_COLUMNS_AT_ONCE = 16 };
/* Expands X(dtype, lanes) for each kernel, by rising numbers of lanes. */
#define GS_ELIMINATIONS(X) X(F64, 4) X(F64, 8) X(F64, 16) X(C128, 4) X(C128, 16)

#ifdef __cplusplus
extern "C" {
#endif
const void *gs_tile_kernel(void);
const void *gs_strip_kernel(void);
const void *gs_merge_kernel(void);
const void *gs_mailbox_kernel(void);
const void *gs_parcel_kernel(void);
const void *gs_indexing_kernel(void);
const void *gs_ranks_kernel(void);
const void *gs_long_ranks_kernel(void);
#define GS_DECLARE_SCAN_KERNEL(S, T) const void *gs_##S##_kernel(void);
GS_SCANS(GS_DECLARE_SCAN_KERNEL)
#define GS_DECLARE_ELIMINATION(T, LANES) const void *gs_elimination_##T##_##LANES##_kernel(void);
GS_ELIMINATIONS(GS_DECLARE_ELIMINATION)
const void *gs_jacobi_kernel(void);
const void *gs_half_spectrum_kernel(void);
int gs_radix_sort(const gs_sort *sort, size_t *scratch_bytes); /* Returns a cudaError_t. */
#ifdef __cplusplus
}
#endif
