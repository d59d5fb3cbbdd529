/* The host's side of the strip kernel, in both tiers. kernels/strips.cuh explains strips and
 * phases.
 *
 * A turn of the compiled loop is the elements that a thread loads before it uses the first of them.
 * A style is everything besides the steps that the compiled code depends on. */
#pragma once

#include "cuda/launch.h"

/* Finding a strip of fewer elements than this costs more than walking it. */
enum { GS_MIN_STRIP = 8 };

/* A style holds no length, stride or constant, so that one compiled kernel serves many calls. */
typedef struct {
    uint8_t pack, unroll; /* The elements in a pack, and the packs in a turn. */
    bool has_far_strides; /* A stride along the strips does not fit 32 bits. */
    bool holds_rows;      /* A strip is one turn, which stays in registers for all phases. */
    bool has_more_jobs;   /* There may be more jobs than the grid has blocks. */
    /* The iota values in a pack are consecutive, and start at a multiple of the pack's size. */
    bool counts_in_packs;
    uint8_t registers;  /* The most registers that a thread may take. */
    uint8_t capability; /* The GPU's compute capability, such as 90. */
    uint16_t caches;    /* Has a bit for each scatter-add whose cells are a cache. */
    uint16_t uniform;   /* Has a bit for each operand that does not move along a strip. */
    /* These have a bit for each input that is read through the aligned packs that cover it. The
     * first applies when the other operands move in elements, and the second when they move in
     * packs. */
    uint16_t covered[2];
} gs_strip_style;

typedef struct {
    const gs_work_item *item;
    gs_strip_style style;
    gs_strip_arguments arguments;
    gs_kernel_launch launch; /* It lacks the kernel and the interpreter's slots until it is run. */
} gs_strips;

/* Fits the task to the GPU. Both tiers use the result unchanged, so they add in the same order. */
void gs_strips_choose(gs_strips *strips, const gs_work_item *item, int max_threads);

/* The last stage of gs_strips_choose, for a program with scatter-adds. */
void gs_strips_place_scatter_adds(gs_strips *strips);

/* `compiled` is a kernel that was made for the program and the style, or NULL to interpret. */
gs_status gs_strips_run(gs_strips *strips, const void *compiled);
gs_status gs_strips_describe(gs_strips *strips, const void *compiled, const char *tier,
                             gs_launch_list *launches);

/* Lists the reducers in the kernel's order, with their phases and steps. Returns the number of
 * phases. */
int gs_strip_reducers(const gs_program *program, gs_strip_reducer *reducers);

/* Sets `place` to the word of the arguments in which each constant starts. Returns the number of
 * words. */
int gs_strip_constants(const gs_program *program, uint16_t *place);
