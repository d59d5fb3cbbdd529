/* Launches the strip kernel, compiled or as an interpreter. */
#include "cuda/strips.h"

#include <stdio.h>
#include <stdlib.h>

#include "host/memory.h"

/* The interpreter aims to use this much shared memory, so that five blocks fit a multiprocessor. */
enum { SHARED_BYTES = 44 << 10 };

/* Makes the window (kernels/strip_interpreter.cuh) as large as shared memory allows. It usually
 * holds several packs for each thread. For a program with very many live values, it holds one pack
 * for only some of the threads. */
static void lay_out_slots(gs_strips *s, uint16_t *slot) {
    const gs_program *program = s->item->task->program;
    gs_strip_arguments *a = &s->arguments;
    const int64_t threads = (int64_t)a->width * a->lanes, pack = s->style.pack;
    for (int f = 0; f < a->all_reducers; f++)
        a->reducer[f].accumulators =
            a->phases > 1
                ? a->reducer[f].states
                : gs_launch_reserve(
                      &s->launch,
                      threads * gs_reducer_describe(a->reducer[f].reducer.kind).state_bytes);
    a->constant_slot = gs_launch_reserve(&s->launch, (int64_t)a->constants * GS_PACK_BYTES);
    const int64_t room =
        SHARED_BYTES - s->launch.shared_bytes - (int64_t)program->slots * GS_PACK_BYTES;
    const int64_t packs = gs_max(1, room / (pack * gs_program_element_bytes(program)));
    const int64_t most = gs_max(1, packs / threads), all = a->reach / a->gap;
    a->window_threads = gs_min(packs, threads);
    a->window_packs = gs_ceil_div(all, gs_ceil_div(all, most));
    for (int i = 0; i < program->slots; i++)
        slot[i] = gs_launch_reserve(&s->launch, a->window_threads * pack * a->window_packs *
                                                    program->slot_bytes[i]);
}

/* Completes the arguments for the interpreter, except for the steps. */
static void prepare_interpreter(gs_strips *s, uint16_t *slot) {
    const gs_task *task = s->item->task;
    const gs_program *program = task->program;
    gs_strip_arguments *a = &s->arguments;
    lay_out_slots(s, slot);
    s->launch.kernel = gs_strip_kernel();
    a->steps = program->steps;
    a->iota_inputs = program->iota_inputs;
    for (int i = 0; i < gs_program_first_reducer(program); i++) {
        a->slot[i] = slot[program->slot[i]];
        a->item_bytes[i] = gs_task_item_bytes(task, i);
        a->grain_bytes[i] = gs_task_grain_bytes(task, i);
    }
    for (int t = 0; t < program->scatter_adds; t++) {
        a->scatter_add[a->all_reducers + t].scatter_add.bin = slot[program->scatter_add[t].bin];
        a->scatter_add[a->all_reducers + t].scatter_add.amount =
            slot[program->scatter_add[t].amount];
    }
    for (int f = 0; f < a->all_reducers; f++) {
        gs_strip_reducer *reducer = &a->reducer[f];
        const uint16_t *terms =
            f < a->reducers ? program->terms[f] : program->step[reducer->step].argument;
        reducer->values[0] = slot[terms[0]];
        reducer->values[1] = slot[terms[1]];
        if (f >= a->reducers) {
            reducer->slot = slot[program->step[reducer->step].result];
            reducer->result_bytes = gs_dtype_size(reducer->reducer.result);
            a->phase_ends[reducer->phase] = f + 1;
        }
    }
}

static void set_constants(gs_strip_arguments *a, const gs_program *program, uint16_t *place) {
    a->constants = gs_strip_constants(program, place);
    a->wide_constants = 2 * (a->constants - program->constants);
    for (int c = 0; c < program->constants; c++)
        memcpy(&a->constant[place[c]], &program->constant[c],
               gs_max(8, program->constant_bytes[c]));
}

typedef struct {
    gs_strips *strips;
    const gs_kernel_step
        *far_steps; /* The steps, if they do not fit the arguments, or else NULL. */
} starter;

/* Each stream has a buffer on the device for the steps of one program. No other thread may queue
 * such a copy between this copy and the launch that reads it, so the caller holds a lock. */
static gs_status launch_with_far_steps(gs_strips *s, const gs_kernel_step *steps) {
    gs_gpu *gpu = gs_gpu_of(s->item->device);
    void **room = s->item->channel ? &((gs_gpu_channel *)s->item->channel)->steps : &gpu->steps;
    if (!*room)
        GS_TRY(GS_CUDA(gpu, cudaMalloc, room, GS_MAX_STEPS * sizeof *steps));
    s->arguments.far_steps = *room;
    GS_TRY(GS_CUDA(gpu, cudaMemcpyAsync, *room, steps, s->arguments.steps * sizeof *steps,
                   cudaMemcpyDefault, gs_gpu_stream(gpu, s->item->channel)));
    return gs_launch_start(s->item, &s->launch);
}

static gs_status start(void *context, const gs_task *task) {
    const starter *st = context;
    gs_strips *s = st->strips;
    gs_strip_arguments *a = &s->arguments;
    const int operands = gs_program_operands(task->program);
    a->emit = task->emit;
    a->position = task->position;
    memcpy(a->data, task->data, operands * sizeof(char *));
    for (int axis = 0; axis < task->rank; axis++) {
        for (int i = 0; i < operands; i++)
            a->stride[i * task->rank + axis] = task->axis[axis].stride[i];
        a->stride[operands * task->rank + axis] = task->axis[axis].position_stride;
    }
    if (!st->far_steps)
        return gs_launch_start(s->item, &s->launch);
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const gs_status status = launch_with_far_steps(s, st->far_steps);
    pthread_mutex_unlock(&lock);
    return status;
}

gs_status gs_strips_run(gs_strips *s, const void *compiled) {
    const gs_program *program = s->item->task->program;
    gs_strip_arguments *a = &s->arguments;
    uint16_t place[GS_MAX_CONSTANTS], slot[program->slots];
    set_constants(a, program, place);
    s->launch.kernel = compiled;
    a->far_steps = NULL;
    gs_kernel_step *far_steps = NULL, *steps = (gs_kernel_step *)&a->constant[a->constants];
    if (!compiled) {
        prepare_interpreter(s, slot);
        const size_t bytes = program->steps * sizeof *steps;
        if (bytes > (GS_MAX_CONSTANTS - a->constants) * sizeof a->constant[0]) {
            far_steps = gs_host_allocate(bytes);
            if (!far_steps)
                return GS_FAIL_HOST_MEMORY(bytes);
            steps = far_steps;
        }
        for (int i = 0; i < program->steps; i++)
            steps[i] = gs_kernel_step_for(program->step[i], slot, a->constant_slot, place);
    }
    const gs_status status =
        gs_work_item_run_split(s->item, a->splits, start, &(starter){s, far_steps});
    /* CUDA has staged a copy from pageable memory by the time the call returns, so the steps may be
     * freed. */
    free(far_steps);
    return status;
}

gs_status gs_strips_describe(gs_strips *s, const void *compiled, const char *tier,
                             gs_launch_list *launches) {
    const gs_program *program = s->item->task->program;
    gs_strip_arguments *a = &s->arguments;
    uint16_t place[GS_MAX_CONSTANTS], slot[program->slots];
    set_constants(a, program, place);
    s->launch.kernel = compiled;
    s->launch.is_compiled = compiled;
    if (!compiled)
        prepare_interpreter(s, slot);
    char reason[200];
    const int length =
        snprintf(reason, sizeof reason, "1-D: each thread takes strips of %d elements along %s",
                 a->reach / a->gap * s->style.pack, a->axis ? "a column" : "a row");
    if (a->all_reducers)
        snprintf(reason + length, sizeof reason - length,
                 ", and %d share an output, in %d phase(s)", a->lanes, a->phases);
    GS_TRY(gs_launch_describe(s->item, &s->launch, reason, tier, launches));
    return gs_merge_describe_splits(s->item, a->splits, launches);
}
