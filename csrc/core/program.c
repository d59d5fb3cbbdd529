#include "core/program.h"

const gs_program *gs_copy_program(gs_dtype dtype) {
#define COPY_PROGRAM(T, unused) \
    {.inputs = 1,               \
     .stores = 1,               \
     .slots = 1,                \
     .dtype = {GS_##T, GS_##T}, \
     .slot_bytes = {sizeof(gs_stored_##T)}},
    static const gs_program programs[] = {GS_EVERY(COPY_PROGRAM, )};
    return &programs[dtype];
}

bool gs_program_is_copy(const gs_program *program) {
    return program->inputs == 1 && program->stores == 1 && !program->steps && !program->folds;
}

typedef struct {
    uint8_t last_use[GS_MAX_SLOTS];   /* of each value: a step, or GS_MAX_STEPS for the end */
    uint8_t home[GS_MAX_SLOTS];       /* of each value: its new slot */
    uint8_t busy_until[GS_MAX_SLOTS]; /* of each new slot */
    uint8_t bytes[GS_MAX_SLOTS];      /* of each new slot */
    int slots;
} allocator;

/* A step may overwrite its own argument, since each element is read before it is written. That
 * holds only between values of one size, so a slot never changes its size. */
static uint8_t place(allocator *a, const gs_program *program, int value, int step) {
    int slot = 0;
    while (slot < a->slots &&
           (a->bytes[slot] != program->slot_bytes[value] || a->busy_until[slot] > step))
        slot++;
    a->slots += slot == a->slots;
    a->bytes[slot] = program->slot_bytes[value];
    a->busy_until[slot] = a->last_use[value];
    return a->home[value] = slot;
}

static void find_last_uses(allocator *a, const gs_program *program) {
    memset(a->last_use, 0, sizeof a->last_use);
    for (int s = 0; s < program->steps; s++)
        for (int i = 0; i < 3; i++)
            if (program->step[s].argument[i] < GS_CONSTANT_SLOT)
                a->last_use[program->step[s].argument[i]] = s;
    for (int i = program->inputs; i < gs_program_first_fold(program); i++)
        a->last_use[program->slot[i]] = GS_MAX_STEPS;
    for (int f = 0; f < program->folds; f++)
        for (int i = 0; i < 2; i++)
            a->last_use[program->fold[f].slot[i]] = GS_MAX_STEPS;
}

void gs_program_reuse_slots(gs_program *program) {
    allocator a = {.slots = 0};
    find_last_uses(&a, program);
    for (int i = 0; i < program->inputs; i++)
        place(&a, program, program->slot[i], -1);
    for (int s = 0; s < program->steps; s++) {
        gs_step *step = &program->step[s];
        for (int i = 0; i < 3; i++)
            if (step->argument[i] < GS_CONSTANT_SLOT)
                step->argument[i] = a.home[step->argument[i]];
        step->result = place(&a, program, step->result, s);
    }
    for (int i = 0; i < gs_program_first_fold(program); i++)
        program->slot[i] = a.home[program->slot[i]];
    for (int f = 0; f < program->folds; f++)
        for (int i = 0; i < 2; i++)
            program->fold[f].slot[i] = a.home[program->fold[f].slot[i]];
    memcpy(program->slot_bytes, a.bytes, sizeof a.bytes);
    program->slots = a.slots;
}

int gs_program_element_bytes(const gs_program *program) {
    int bytes = 0;
    for (int slot = 0; slot < program->slots; slot++)
        bytes += program->slot_bytes[slot];
    return bytes;
}

int gs_program_state_bytes(const gs_program *program) {
    int bytes = 0;
    for (int f = 0; f < program->folds; f++)
        bytes += gs_fold_describe(program->fold[f].kind).state_bytes;
    return bytes;
}
