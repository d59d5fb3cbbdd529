/* Gives a launch's scatter-adds their cells in shared memory. kernels/scatter_add.cuh explains
 * cells. */
#include "cuda/strips.h"

enum {
    /* The cells and the reducers' states may take this much. The interpreter's slots need the rest
     * of shared memory. */
    SHARED_BYTES = 36 << 10,
    /* Up to this size, further copies of the cells do not reduce the blocks that fit a
     * multiprocessor. */
    COPIES_BYTES = 16 << 10,
    BLOCKS_PER_MULTIPROCESSOR = 16,
    /* A block takes at least this many elements for each cell, to pay for clearing and flushing the
     * cell. */
    ELEMENTS_PER_CELL = 4,
};

void gs_strips_place_scatter_adds(gs_strips *s) {
    const gs_program *program = s->item->task->program;
    gs_strip_arguments *a = &s->arguments;
    /* The interpreter's accumulators take as many bytes as the states, unless there are phases. */
    const int64_t free_bytes = SHARED_BYTES - s->launch.shared_bytes * (a->phases > 1 ? 1 : 2);
    const int64_t room = free_bytes / program->scatter_adds;
    int64_t all_cells = 0;
    for (int i = 0; i < program->scatter_adds; i++) {
        gs_strip_scatter_add *t = &a->scatter_add[a->all_reducers + a->scatter_adds++];
        *t = (gs_strip_scatter_add){program->scatter_add[i], .copies = 1};
        const int64_t cell_bytes = t->scatter_add.kind == GS_SCATTER_ADD_COUNT ? 4 : 8;
        const int64_t bytes = t->scatter_add.bins * cell_bytes;
        while (t->copies < GS_WARP && bytes * t->copies * 2 <= gs_min(room, COPIES_BYTES))
            t->copies *= 2;
        t->is_cache = bytes > room;
        t->cells = t->is_cache ? room / (cell_bytes + 4) : (int64_t)t->scatter_add.bins * t->copies;
        t->start = gs_launch_reserve(&s->launch, t->cells * cell_bytes);
        t->owners = gs_launch_reserve(&s->launch, t->is_cache ? t->cells * 4 : 0);
        if (t->is_cache)
            s->style.caches |= 1u << i;
        all_cells += t->cells;
    }
    a->cells_end = s->launch.shared_bytes;

    const int64_t elements = gs_task_elements(s->item->task);
    const int64_t most =
        (int64_t)BLOCKS_PER_MULTIPROCESSOR * gs_gpu_of(s->item->device)->properties.multiprocessors;
    s->launch.blocks =
        gs_min(s->launch.blocks, gs_clamp(elements / (ELEMENTS_PER_CELL * all_cells), 1, most));
    s->launch.least_blocks = elements >> 30; /* A block's count must fit a cell of 32 bits. */
    s->style.has_more_jobs = true;
}
