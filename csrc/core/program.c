/* Simple programs, and the allocation of a program's slots, which is like register allocation. */
#include "core/program.h"

const gs_program *gs_copy_program(gs_dtype dtype) {
#define SIZE(T, unused) sizeof(gs_stored_##T),
#define COPY_PROGRAM(T, unused)    \
    {1,                            \
     1,                            \
     .slots = 1,                   \
     .dtype = {GS_##T, GS_##T},    \
     .slot_bytes = &sizes[GS_##T], \
     .step = no_steps,             \
     .constant = no_constants,     \
     .constant_bytes = sizes},
    /* Even an empty list needs an address, to be copied and compared. */
    static gs_step no_steps[1];
    static gs_scalar no_constants[1];
    static uint8_t sizes[] = {GS_EVERY(SIZE, )};
    static const gs_program programs[] = {GS_EVERY(COPY_PROGRAM, )};
    return &programs[dtype];
}

bool gs_program_is_copy(const gs_program *program) {
    return program->inputs == 1 && program->outputs == 1 && !program->steps && !program->reducers &&
           !program->iota_inputs && !program->scatter_adds;
}

typedef struct {
    /* For each value, the step that last uses it. Once the value is placed, its new slot
     * instead. */
    uint16_t *home;
    /* For each new slot, the step that last uses its value, or GS_MAX_STEPS if that lasts to the
     * end. */
    uint16_t *busy_until;
    int slots;
} allocator;

/* Gives `value`, which `step` computes, the first free slot of its size. A step may overwrite
 * its own argument, since each element is read before it is written. That is safe only between
 * values of one size, so a slot never changes its size. */
static uint16_t place(allocator *a, const gs_program *program, uint8_t *bytes, int value,
                      int step) {
    int slot = 0;
    while (slot < a->slots &&
           (bytes[slot] != program->slot_bytes[value] || a->busy_until[slot] > step))
        slot++;
    if (slot == a->slots)
        a->slots++;
    bytes[slot] = program->slot_bytes[value];
    a->busy_until[slot] = a->home[value];
    a->home[value] = slot;
    return slot;
}

static void find_last_uses(uint16_t *last_use, const gs_program *program) {
    memset(last_use, 0, program->slots * sizeof *last_use);
    for (int s = 0; s < program->steps; s++)
        for (int i = 0; i < 3; i++)
            if (program->step[s].argument[i] < GS_CONSTANT_SLOT)
                last_use[program->step[s].argument[i]] = s;
    for (int i = program->inputs; i < gs_program_first_reducer(program); i++)
        last_use[program->slot[i]] = GS_MAX_STEPS;
    for (int f = 0; f < program->reducers; f++)
        last_use[program->terms[f][0]] = last_use[program->terms[f][1]] = GS_MAX_STEPS;
    for (int t = 0; t < program->scatter_adds; t++)
        last_use[program->scatter_add[t].bin] = last_use[program->scatter_add[t].amount] =
            GS_MAX_STEPS;
}

void gs_program_reuse_slots(gs_program *program) {
    uint16_t home[program->slots], busy_until[program->slots];
    uint8_t bytes[program->slots];
    allocator a = {home, busy_until, 0};
    find_last_uses(home, program);
    for (int i = 0; i < program->inputs; i++)
        place(&a, program, bytes, program->slot[i], -1);
    for (int s = 0; s < program->steps; s++) {
        gs_step *step = &program->step[s];
        for (int i = 0; i < 3; i++)
            if (step->argument[i] < GS_CONSTANT_SLOT)
                step->argument[i] = home[step->argument[i]];
        step->result = place(&a, program, bytes, step->result, s);
    }
    for (int i = 0; i < gs_program_first_reducer(program); i++)
        program->slot[i] = home[program->slot[i]];
    for (int f = 0; f < program->reducers; f++)
        for (int i = 0; i < 2; i++)
            program->terms[f][i] = home[program->terms[f][i]];
    for (gs_scatter_add *t = program->scatter_add; t < program->scatter_add + program->scatter_adds;
         t++) {
        t->bin = home[t->bin];
        t->amount = home[t->amount];
    }
    memcpy(program->slot_bytes, bytes, a.slots);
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
    for (int f = 0; f < program->reducers; f++)
        bytes += gs_reducer_describe(program->reducer[f].kind).state_bytes;
    return bytes;
}
