/* Gives a launch's scatter-adds their cells in shared memory: see kernels/scatter_add.cuh. */
#include "cuda/strips.h"

enum {
    SHARED_BYTES =
        36 << 10, /* with the states of reducers; the interpreter's slots need the rest */
    COPIES_BYTES = 16 << 10, /* up to which further copies cost a multiprocessor no blocks */
    BLOCKS_PER_MULTIPROCESSOR = 16,
    ELEMENTS_PER_CELL = 4, /* of a block at least, to pay for clearing and flushing it */
};

void gs_strips_place_scatter_adds(gs_strips *s) {
    const gs_program *program = s->item->task->program;
    gs_strip_arguments *a = &s->arguments;
    /* The interpreter has as many bytes of accumulators as there are of states. */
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
        s->style.caches |= t->is_cache << i;
        all_cells += t->cells;
    }
    a->cells_end = s->launch.shared_bytes;

    const int64_t elements = gs_task_elements(s->item->task);
    const int64_t most =
        (int64_t)BLOCKS_PER_MULTIPROCESSOR * gs_gpu_of(s->item->device)->properties.multiprocessors;
    s->launch.blocks =
        gs_min(s->launch.blocks, gs_clamp(elements / (ELEMENTS_PER_CELL * all_cells), 1, most));
    s->launch.least_blocks = elements >> 30; /* lest a count overflow its cell */
    s->style.has_more_jobs = true;
}
