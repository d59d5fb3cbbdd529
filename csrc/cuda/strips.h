/* The host's side of the strip kernel, in both tiers: see kernels/strips.cuh. */
#pragma once

#include "cuda/launch.h"

enum { GS_MIN_STRIP = 8 }; /* elements; finding a shorter one costs more than walking it */

/* All that the compiled code depends on, beside the steps. No length, stride or constant is among
 * it. */
typedef struct {
    uint8_t pack, unroll; /* elements in a pack, and packs that a thread loads before it uses one */
    bool has_far_strides; /* along the strips, that 32 bits do not hold */
    bool holds_rows;      /* a strip is one turn, whose values stay in registers for all phases */
    bool has_more_jobs;   /* than the grid has blocks */
    bool counts_in_packs; /* the iota values in a pack are consecutive, from a multiple of its size
                           */
    uint8_t registers;    /* the most that a thread may take */
    uint8_t capability;   /* of the GPU, such as 90 */
    uint16_t caches;      /* a bit for each scatter-add whose cells are one */
    uint16_t uniform;     /* a bit for each operand that does not move along a strip */
    /* A bit for each input that is read in packs wherever it starts: when the other operands move
     * in elements, and when they move in packs. */
    uint16_t covered[2];
} gs_strip_style;

typedef struct {
    const gs_work_item *item;
    gs_strip_style style;
    gs_strip_arguments arguments;
    gs_kernel_launch launch; /* whose kernel, and the interpreter's slots, are yet to be added */
} gs_strips;

/* Fits the task to the GPU. Both tiers use the result as it is, which fixes the order of sums. */
void gs_strips_choose(gs_strips *strips, const gs_work_item *item, int max_threads);

/* The last part of that, for a program with scatter-adds. */
void gs_strips_place_scatter_adds(gs_strips *strips);

/* `compiled` is a kernel that was made for the program and the style, or NULL to interpret. */
gs_status gs_strips_run(gs_strips *strips, const void *compiled);
gs_status gs_strips_describe(gs_strips *strips, const void *compiled, const char *tier,
                             gs_launch_list *launches);

/* The reducers in the kernel's order, with their phases and steps. Returns the number of phases. */
int gs_strip_reducers(const gs_program *program, gs_strip_reducer *reducers);

/* Which word of the arguments each constant starts in. Returns the number of words. */
int gs_strip_constants(const gs_program *program, uint16_t *place);
