/* The tables of a pass's scatter-adds. Each device clears and fills its own, and those of the
 * others are then merged into the first's, which is the result. */
#include "plan/inputs.h"

/* Programs of one step that stores a uint64: zero, or the sum or maximum of two inputs. */
#define ONE_STEP(count, op, first, second)                                                         \
    {                                                                                              \
        count, 1, .steps = 1, .constants = !(count), .slots = 2, .cost = 1,                        \
            .dtype = {GS_U64, GS_U64, GS_U64}, .slot = {0, 1, 0}, .slot_bytes = (uint8_t[]){8, 8}, \
            .constant_bytes = (uint8_t[]){8}, .constant = &(gs_scalar){{0}}, .step = &(gs_step) {  \
            GS_STEP_CODE(op, GS_U64), 0, { first, second, first }                                  \
        }                                                                                          \
    }
static const gs_program clearing = ONE_STEP(0, GS_OP_to_U64, GS_CONSTANT_SLOT, GS_CONSTANT_SLOT),
                        adding = ONE_STEP(2, GS_OP_add, 0, 1),
                        raising = ONE_STEP(2, GS_OP_maximum, 0, 1);

static gs_status plan_step(gs_plan *plan, const gs_program *program, gs_array *to, gs_array *from) {
    gs_domain domain = {program, 1, to->shape, 0, {to, from, to}, .tables = NULL};
    gs_place_like(&domain, to);
    return gs_plan_domain(plan, &domain, true);
}

/* `tables` has one for the first shard on each device. */
static gs_status open_table(gs_planner *p, gs_domain *domain, int t, int shard, gs_array **tables) {
    const gs_placement *all = &domain->placement;
    const int same = gs_placement_first_on(all, all->device[shard]);
    if (shard && same == shard) {
        gs_placement there;
        gs_placement_single(&there, all->device[shard]);
        GS_TRY(gs_array_lay_out(&tables[shard], GS_U64, 1, tables[0]->shape, NULL, &there));
        GS_TRY(gs_plan_memory(p->plan, tables[shard],
                              p->request->has_arrays ? GS_NEEDED : GS_OPTIONAL, &p->copies));
    }
    gs_domain_tables(domain, shard)[domain->program->tables + t] = tables[same]->shard->data;
    return same == shard ? plan_step(p->plan, &clearing, tables[shard], NULL) : GS_OK;
}

static gs_status plan_with_tables(gs_planner *p, gs_domain *domain,
                                  gs_array *tables[][GS_MAX_SHARDS]) {
    const gs_program *program = domain->program;
    const int shards = domain->placement.count;
    for (int t = 0; t < program->scatter_adds; t++)
        for (int s = 0; s < shards; s++)
            GS_TRY(open_table(p, domain, t, s, tables[t]));
    GS_TRY(gs_plan_domain(p->plan, domain, false));
    for (int t = 0; t < program->scatter_adds; t++)
        for (int s = 1; s < shards; s++)
            if (tables[t][s])
                GS_TRY(plan_step(p->plan,
                                 program->scatter_add[t].kind == GS_SCATTER_ADD_MAX ? &raising
                                                                                    : &adding,
                                 tables[t][0], tables[t][s]));
    return GS_OK;
}

gs_status gs_plan_scatter_adds(gs_planner *p, gs_domain *domain) {
    gs_array *tables[GS_MAX_REDUCERS][GS_MAX_SHARDS] = {{NULL}};
    for (int t = 0; t < domain->program->scatter_adds; t++)
        tables[t][0] = p->scatter_add[t];
    const gs_status status = plan_with_tables(p, domain, tables);
    for (int t = 0; t < domain->program->scatter_adds; t++)
        for (int s = 1; s < domain->placement.count; s++)
            gs_array_release(tables[t][s]);
    return status;
}
