/* Plans a task for a GPU although some of its operands are in host memory, at any size. The task is
 * cut into pieces that fit a pinned buffer, which execute/pipeline.c sends through the GPU. */
#include "plan/planner.h"

#include "plan/piece.h"

enum {
    MIN_PIECE_BYTES = 384 << 10,
    ONE_PIECE_BYTES = 512 << 10,  /* less than this is done before a second thread would wake */
    PIECES = 4 * GS_MAX_CHANNELS, /* to aim for, between those bounds and the largest piece */
    /* Up to here the kernel reads and writes the pinned buffer itself, which spares two copies'
     * latency. Only in a long pass do larger pieces and the copy engines make up for that. */
    MAPPED_PIECE_BYTES = 768 << 10,
    LONG_PASS_BYTES = 384 << 20,
    CACHED_PIECE_BYTES = 64 << 10,
    MAPPED_RESULT_BYTES = 4 << 10,
    WORKSPACE_BYTES = 256 << 10,
    /* Broadcasts can make a task far longer than its data, and a launch cannot be interrupted.
     * These limit a piece to 2^28 elements, and what runs as one launch to 2^36. */
    PIECE_ELEMENTS_PER_BYTE = 1 << 7,
    LAUNCH_ELEMENTS_PER_BYTE = 1 << 15,
    FEW_COLUMNS = 8, /* that a block takes all of */
    REDUCTION_DEPTH = 128,
    REDUCTION_JOBS = 4096,
    MAX_PARTIALS_BYTES = 16 << 20,
    UNCACHED_BYTES = 32 << 20,
};
_Static_assert(2 * MAPPED_PIECE_BYTES + GS_PIECE_PADDING + WORKSPACE_BYTES <=
                   GS_CHANNEL_BUFFER_BYTES,
               "a mapped piece shares its buffer with the carry and the workspace");

_Atomic int64_t gs_max_piece_bytes = GS_CHANNEL_BUFFER_BYTES;

bool gs_needs_pipeline(const gs_device *device, const gs_task *task, uint32_t on_host) {
    return on_host || (gs_is_gpu(device) &&
                       gs_task_elements(task) > gs_max_piece_bytes * LAUNCH_ELEMENTS_PER_BYTE);
}

bool gs_is_worth_uploading(const gs_device *device, const gs_task *task, int input) {
    const int64_t bytes = gs_task_footprint(task, input);
    const int64_t spread_bytes = gs_task_elements(task) * gs_task_item_bytes(task, input);
    return bytes < spread_bytes && bytes <= device->capacity / 8 &&
           spread_bytes > gs_min(MIN_PIECE_BYTES, gs_max_piece_bytes / 4);
}

/* Whether a kernel would read the host inputs in long runs, as PCIe needs. */
static bool is_read_in_order(const gs_task *task, uint32_t on_host) {
    const gs_program *program = task->program;
    const uint32_t host_inputs = on_host & ((1u << program->inputs) - 1);
    const bool reduces_many = gs_task_reduces_columns(task) && task->axis[0].extent > FEW_COLUMNS;
    return host_inputs && !reduces_many && !program->row_reducers && !gs_task_is_crosswise(task);
}

static void choose_pieces(gs_pipeline *p, const gs_device *device, const gs_task *task) {
    const gs_program *program = task->program;
    gs_tile_budget budget = {.output_bytes = gs_program_state_bytes(program),
                             .max_elements = gs_max_piece_bytes * PIECE_ELEMENTS_PER_BYTE,
                             .depth = REDUCTION_DEPTH};
    for (int i = 0; i < gs_program_first_reducer(program); i++)
        budget.element_bytes += gs_has_bit(p->on_host, i) ? gs_task_item_bytes(task, i) : 0;
    const int64_t bytes =
        gs_task_elements(task) * budget.element_bytes + gs_task_outputs(task) * budget.output_bytes;
    const int64_t largest =
        gs_min(gs_min(gs_max_piece_bytes, GS_CHANNEL_BUFFER_BYTES - GS_PIECE_PADDING),
               gs_max(device->capacity / 64, GS_PIECE_PADDING));
    budget.bytes =
        gs_min(largest, bytes <= ONE_PIECE_BYTES ? bytes : gs_max(MIN_PIECE_BYTES, bytes / PIECES));
    if (bytes < LONG_PASS_BYTES && is_read_in_order(task, p->on_host))
        budget.bytes = gs_min(budget.bytes, MAPPED_PIECE_BYTES);
    gs_tiling_choose(&p->tiling, task, &budget);
    gs_tiling_split(&p->tiling, task, REDUCTION_JOBS,
                    gs_min(MAX_PARTIALS_BYTES, device->capacity / 16));

    const int64_t state_bytes = p->tiling.outputs * budget.output_bytes;
    const int64_t piece_bytes = p->tiling.elements * budget.element_bytes + state_bytes;
    p->piece_bytes =
        gs_round_up(piece_bytes, GS_PIECE_ALIGNMENT) + GS_PIECE_PADDING - GS_PIECE_ALIGNMENT;
    p->carry_bytes =
        p->tiling.height > p->tiling.splits ? gs_round_up(state_bytes, GS_PIECE_ALIGNMENT) : 0;
    p->workspace_bytes =
        program->reducers
            ? gs_min(WORKSPACE_BYTES, largest / GS_PIECE_ALIGNMENT * GS_PIECE_ALIGNMENT)
            : 0;
    p->can_be_mapped = piece_bytes <= MAPPED_PIECE_BYTES;
    p->maps_inputs = !p->locked && piece_bytes <= gs_min(MAPPED_PIECE_BYTES, largest / 2);
    p->maps_outputs = p->maps_inputs || (!program->outputs && state_bytes <= MAPPED_RESULT_BYTES);
    /* A GPU is slow to read lines that a core holds. A long pass's pieces push each other out. */
    p->bypasses_cache =
        piece_bytes > CACHED_PIECE_BYTES && (p->maps_inputs || bytes < LONG_PASS_BYTES);
    p->is_large = bytes >= UNCACHED_BYTES;
}

/* A small operand is staged sooner than a copy engine starts. */
static bool is_locked(gs_device *device, const gs_task *task, int operand) {
    const gs_bounds range = gs_task_bounds(task, operand);
    return gs_task_footprint(task, operand) >= gs_min(ONE_PIECE_BYTES, gs_max_piece_bytes) &&
           !gs_has_bit(task->swapped, operand) &&
           device->backend->is_locked(device, range.low, range.high - range.low);
}

gs_status gs_plan_pipeline(gs_plan *plan, gs_device *device, const gs_task *task, uint32_t on_host,
                           gs_action *action) {
    gs_pipeline *pipeline = gs_arena_allocate(plan->arena, sizeof *pipeline);
    if (!pipeline)
        return GS_NO_HOST_MEMORY;
    pipeline->on_host = on_host;
    pipeline->locked = 0;
    for (int i = 0; i < gs_program_first_reducer(task->program); i++)
        pipeline->locked |= (uint32_t)(gs_has_bit(on_host, i) && is_locked(device, task, i)) << i;
    choose_pieces(pipeline, device, task);
    *action = (gs_action){GS_ACTION_PIPELINE, device, .task = task, .pipeline = pipeline};
    return GS_OK;
}
