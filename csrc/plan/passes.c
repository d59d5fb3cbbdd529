/* Plans each pass of a schedule in turn: where it runs, where its outputs go, and whether an
 * output must wait in a temporary because it overlaps an input. */
#include "plan/passes.h"

#include "array/views.h"
#include "plan/inputs.h"

/* The most bytes in one row of all operands together, in a pass with row reducers. A piece must
 * hold a whole row. */
enum { MAX_ROW_BYTES = 512 << 10 };

/* A result that waits in a temporary, because its destination overlaps what is still to be read. */
typedef struct gs_deferral {
    gs_array *to, *from;
    struct gs_deferral *next;
} deferral;

static gs_status plan_copy_pass(gs_plan *plan, gs_array *to, gs_array *from) {
    GS_TRY(gs_plan_begin_pass(plan, GS_PASS_COPY));
    plan->last->program = gs_copy_program(to->dtype);
    plan->last->overwrites_inputs = true;
    plan->last->bytes_read = plan->last->bytes_written = gs_array_bytes(to);
    return gs_plan_copy(plan, to, from);
}

/* Returns whether the pass should run on the host. A table cannot go through a pipeline, so a
 * host call whose GPUs have no room for its tables runs on the host. So does a put into host
 * memory, which would otherwise cross PCIe both ways. */
static bool belongs_on_host(const gs_planner *p, const gs_domain *domain) {
    const gs_library_op *library_op = p->encoding->library_op;
    if (library_op && library_op->kind == GS_LIBRARY_OP_PUT)
        return p->encoding->sink[0]->output->array->is_host;
    if (library_op && gs_library_op_needs_gpu(library_op->kind))
        return false;
    int64_t bytes = library_op ? gs_node_bytes(p->encoding->sink[0]->node) : 0;
    for (int t = 0; t < domain->program->tables; t++)
        if (p->table[t]->is_host)
            bytes += gs_array_bytes(p->table[t]);
    for (int t = 0; t < domain->program->scatter_adds; t++)
        bytes += gs_node_bytes(p->encoding->scatter_add[t]->node);
    return bytes && !p->request->has_arrays &&
           !gs_has_room(p, bytes * domain->placement.count, &domain->placement);
}

/* Decides where a pass runs: where its output Array is, or else where its largest input Array
 * is. In a host call, a temporary on the GPUs is the anchor only if no host input is larger. */
static void place_pass(const gs_planner *p, gs_domain *domain, const gs_encoding *encoding) {
    const gs_program *program = &encoding->program;
    const gs_array *anchor = NULL;
    const int8_t *order = NULL;
    for (int i = 0; i < program->inputs; i++) {
        const gs_array *array = domain->operand[i];
        if ((!array->is_host || !p->request->has_arrays) &&
            (!anchor || array->size > anchor->size)) {
            anchor = array;
            order = array->ndim == domain->ndim ? encoding->input[i]->order : NULL;
        }
    }
    const gs_array *table = NULL; /* A table decides only if no other Array does. */
    for (int t = 0; !anchor && t < program->tables; t++)
        if (!p->table[t]->is_host && (!table || p->table[t]->size > table->size))
            table = p->table[t];
    for (int i = gs_program_first_reducer(program) - 1; i >= program->inputs; i--) {
        const gs_output *output = encoding->sink[i]->output;
        if (output && output->array && !output->array->is_host)
            anchor = output->array;
    }
    if (anchor && !anchor->is_host)
        gs_place_like(domain, anchor);
    else if (table)
        gs_placement_single(&domain->placement, table->shard->device);
    else {
        gs_place_evenly(&domain->placement, &p->request->devices, domain->ndim, domain->shape,
                        order);
        gs_align_to_chunks(domain);
    }
    if (encoding->library_op)
        gs_placement_single(&domain->placement, domain->placement.device[0]);
    if (program->tables + program->scatter_adds && belongs_on_host(p, domain))
        gs_placement_single(&domain->placement, p->plan->host);
}

/* Returns whether writing the sink's output in this pass could change something that is yet to
 * be read. An output may overwrite an input of its own pass, but only element for element. */
static bool is_hazard(const gs_planner *p, const gs_domain *domain, const gs_sink *sink) {
    const gs_array *out = sink->output->array;
    const int inputs = domain->program->inputs;
    for (gs_node *node = p->graph->first; node; node = node->next) {
        if (!node->leaf || !node->state.users || !gs_views_may_overlap(out, node->leaf))
            continue;
        int later = node->state.passes_left;
        for (int i = 0; i < gs_encoding_reads(p->encoding); i++)
            if (gs_node_base(p->encoding->input[i]) == node)
                later--;
        if (later > 0)
            return true;
    }
    for (int i = 0; i < inputs; i++)
        if (gs_views_may_overlap(out, domain->operand[i]) &&
            (sink->is_reducer || !gs_views_coincide(out, domain->operand[i])))
            return true;
    return false;
}

static bool overwrites_leaves(const gs_planner *p, const gs_array *out) {
    for (const gs_node *node = p->graph->first; node; node = node->next)
        if (node->leaf && node->state.users && gs_views_may_overlap(out, node->leaf))
            return true;
    return false;
}

/* Replaces a host temporary that has no memory yet by a store, if it is too large for memory. */
static gs_status spill(const gs_planner *p, gs_array **array) {
    const gs_request *request = p->request;
    gs_array *like = *array;
    if (!like->is_host || !request->spill_bytes || gs_array_bytes(like) <= request->spill_bytes)
        return GS_OK;
    *array = NULL;
    const gs_status status = request->spill(request->monitor, like, array);
    gs_array_release(like);
    return status;
}

/* Gives the pass a temporary to write in place of `out`. A copy at the end of the plan delivers
 * it. */
static gs_status defer(gs_planner *p, gs_array *out, gs_array **temporary) {
    gs_placement placement;
    int8_t order[GS_MAX_DIMS];
    gs_placement_of(&placement, out);
    const bool is_optional =
        !p->request->has_arrays && gs_has_room(p, gs_array_bytes(out), &placement);
    if (!p->request->has_arrays && !is_optional)
        gs_placement_single(&placement, p->plan->host);
    if (is_optional)
        p->room -= gs_array_bytes(out) / placement.count;
    gs_array_order(out, order);
    GS_TRY(gs_array_lay_out(temporary, out->dtype, out->ndim, out->shape, order, &placement));
    (*temporary)->is_host = p->request->has_arrays ? out->is_host : !is_optional;
    GS_TRY(spill(p, temporary));
    deferral *d =
        gs_arena_copy(p->plan->arena, &(deferral){out, *temporary, p->deferrals}, sizeof *d);
    if (!d)
        return GS_NO_HOST_MEMORY;
    p->deferrals = d;
    gs_temporary *until_the_end = NULL;
    return gs_plan_memory(p->plan, gs_array_retain(*temporary),
                          is_optional ? GS_OPTIONAL : GS_NEEDED, &until_the_end);
}

/* Finds or plans the array that a sink writes. */
static gs_status open_sink(gs_planner *p, const gs_domain *domain, const gs_sink *sink,
                           gs_array **array) {
    gs_output *output = sink->output;
    const gs_devices *demanded = p->request->demanded;
    gs_placement placement;
    gs_place_result(&placement, domain, sink);
    if (output && demanded && !gs_placement_is_on(&placement, demanded) &&
        !gs_placement_is_on(&domain->placement, demanded))
        return GS_FAIL(GS_BAD_VALUE,
                       "device= is not where the Array operands are. Leave it out, or "
                       "move them first with to_device, asarray or scatter");
    if (output && output->array) {
        if (is_hazard(p, domain, sink))
            return defer(p, output->array, array);
        if (overwrites_leaves(p, output->array))
            p->plan->last->overwrites_inputs = true;
        *array = gs_array_retain(output->array);
        return GS_OK;
    }
    /* A host call's temporaries go to the host if its GPUs have no room. */
    const bool is_host_call = !p->request->has_arrays;
    const bool spills =
        is_host_call &&
        !(sink->is_scatter_add ? gs_is_gpu(placement.device[0])
                               : gs_has_room(p, gs_node_bytes(sink->node), &placement));
    if (spills)
        gs_placement_single(&placement, p->plan->host);
    const gs_node *node = sink->node;
    GS_TRY(gs_array_lay_out(array, gs_node_dtype(node), node->key.ndim, node->shape,
                            output ? output->order : node->order, &placement));
    (*array)->is_host = spills;
    if (!output && !sink->is_scatter_add)
        GS_TRY(spill(p, array));
    gs_purpose purpose = GS_NEEDED;
    if (output)
        purpose = GS_RESULT;
    else if (is_host_call && !spills)
        purpose = GS_OPTIONAL;
    GS_TRY(gs_plan_node(p, sink->node, *array, purpose));
    if (output) {
        output->array = gs_array_retain(*array);
        output->is_made = true;
    }
    if (sink->node->state.sink == sink)
        sink->node->state.array = gs_array_retain(*array);
    return GS_OK;
}

static gs_status open_and_count(gs_planner *p, const gs_domain *domain, const gs_sink *sink,
                                gs_array **array) {
    GS_TRY(open_sink(p, domain, sink, array));
    gs_pass *pass = p->plan->last;
    pass->bytes_written += gs_array_bytes(*array);
    if (!sink->output || sink->output->array != *array)
        pass->temporary_bytes += gs_array_bytes(*array);
    return GS_OK;
}

/* Returns whether each row lies in one cell and fits in a piece, as row reducers need. */
static bool has_whole_rows(const gs_domain *domain) {
    int64_t row_bytes = 0;
    for (int i = 0; i < gs_program_first_reducer(domain->program); i++)
        row_bytes += domain->shape[domain->ndim - 1] * gs_dtype_size(domain->operand[i]->dtype);
    gs_box all;
    gs_domain_box(domain, &all);
    return row_bytes <= gs_min(MAX_ROW_BYTES, domain->placement.device[0]->capacity / 16) &&
           gs_cells_count(domain, &all, domain->reduced) == 1;
}

/* Plans a library op, through a dense temporary if its result is not dense on the device. */
static gs_status plan_library_op(gs_planner *p, const gs_domain *domain) {
    const gs_library_op *library_op = p->encoding->library_op;
    gs_device *device = domain->placement.device[0];
    gs_array *result = domain->operand[0], *dense = NULL;
    gs_status status =
        gs_plan_dense(p, result, device, library_op->kind == GS_LIBRARY_OP_PUT, &dense);
    const gs_library_op_task task = {
        *library_op,
        {domain->tables[0], domain->program->tables > 1 ? domain->tables[1] : NULL},
        dense ? dense->shard->data : NULL};
    const gs_action action = {GS_ACTION_PERFORM, device,
                              .library_op = gs_arena_copy(p->plan->arena, &task, sizeof task)};
    if (status == GS_OK)
        status = action.library_op ? gs_plan_add(p->plan, action) : GS_NO_HOST_MEMORY;
    if (status == GS_OK && dense != result)
        status = gs_plan_copy(p->plan, result, dense);
    gs_array_release(dense);
    return status;
}

static gs_status plan_pass(gs_planner *p, gs_domain *domain) {
    const gs_encoding *encoding = p->encoding;
    gs_pass *pass = p->plan->last;
    const gs_program *program = pass->program = domain->program;
    GS_TRY(gs_open_inputs(p, domain));
    place_pass(p, domain, encoding);
    for (int i = program->inputs; i < gs_program_operands(program); i++)
        GS_TRY(open_and_count(p, domain, encoding->sink[i], &domain->operand[i]));
    for (int t = 0; t < program->scatter_adds; t++)
        GS_TRY(open_and_count(p, domain, encoding->scatter_add[t], &p->scatter_add[t]));
    GS_TRY(gs_shape_size(domain->ndim, domain->shape, 1, &pass->elements));
    const gs_sink *first =
        program->scatter_adds ? encoding->scatter_add[0] : encoding->sink[program->inputs];
    if (first->node->state.is_preparatory || (first->output && first->output->is_data_movement))
        pass->reads_arguments = false;
    p->cuts_rows = program->row_reducers && pass->elements && !has_whole_rows(domain);
    if (pass->elements && !p->cuts_rows) {
        GS_TRY(gs_prepare_inputs(p, domain));
        if (encoding->library_op)
            GS_TRY(plan_library_op(p, domain));
        else if (program->scatter_adds)
            GS_TRY(gs_plan_scatter_adds(p, domain));
        else
            GS_TRY(gs_plan_domain(p->plan, domain, false));
    }
    return gs_close_inputs(p);
}

static gs_status plan_next_pass(gs_planner *p) {
    gs_sink *first = p->schedule.pass[p->next_pass++];
    gs_encode(p->encoding, first);
    gs_domain domain; /* This is not initialised, because its placement is too large to clear. */
    const gs_program *program = domain.program = gs_encoding_keep(p->encoding);
    if (!program)
        return GS_NO_HOST_MEMORY;
    domain.ndim = first->ndim;
    domain.shape = first->shape;
    domain.reduced = p->encoding->reduced;
    domain.cuts = NULL;
    memset(domain.operand, 0, sizeof domain.operand);
    memset(p->table, 0, sizeof p->table);
    memset(p->scatter_add, 0, sizeof p->scatter_add);
    p->copies = NULL;
    GS_TRY(gs_plan_begin_pass(p->plan,
                              p->encoding->library_op ? GS_PASS_LIBRARY_OP : GS_PASS_PROGRAM));
    const gs_status status = plan_pass(p, &domain);
    for (int i = 0; i < gs_program_operands(program); i++)
        gs_array_release(domain.operand[i]);
    for (int t = 0; t < program->tables; t++)
        gs_array_release(p->table[t]);
    for (int t = 0; t < program->scatter_adds; t++)
        gs_array_release(p->scatter_add[t]);
    return status;
}

static gs_status plan_passes(gs_planner *p) {
    if (p->schedule.count > 1 || (!p->request->has_arrays && p->graph->count > 4))
        gs_survey_inputs(p); /* A smaller graph reads nothing twice, and needs no survey. */
    while (p->next_pass < p->schedule.count && !p->cuts_rows)
        GS_TRY(plan_next_pass(p));
    for (const deferral *d = p->deferrals; d; d = d->next)
        GS_TRY(plan_copy_pass(p->plan, d->to, d->from));
    return GS_OK;
}

/* Makes the plan. If it turns out that rows would be cut, it starts again without row reducers. */
static gs_status make(gs_plan *plan, const gs_request *request, int64_t max_optional_bytes,
                      bool reduces_rows) {
    gs_graph *graph = request->graph;
    gs_plan_init(plan, &graph->arena, request->host, max_optional_bytes);
    for (gs_output *output = request->outputs; output < request->outputs + request->count;
         output++) {
        if (output->is_made) {
            gs_array_release(output->array);
            output->array = NULL;
        }
    }
    const gs_devices *devices = &request->devices;
    gs_planner p = {.plan = plan,
                    .graph = graph,
                    .request = request,
                    .room = gs_room_on(devices, request->held_bytes)};
    gs_encoding encoding;
    p.encoding = &encoding;
    if (!gs_encoding_init(&encoding, graph))
        return GS_NO_HOST_MEMORY;
    const gs_keep_options options = {
        reduces_rows, gs_is_gpu(devices->device[0]) ? GS_GPU_PASS_COST : GS_CPU_PASS_COST};
    GS_TRY(gs_schedule_make(&p.schedule, &encoding, request->outputs, request->count, options));
    const gs_status status = plan_passes(&p);
    for (const gs_node *node = graph->first; node; node = node->next)
        gs_array_release(node->state.array);
    for (const deferral *d = p.deferrals; d; d = d->next)
        gs_array_release(d->from);
    return status == GS_OK && p.cuts_rows ? make(plan, request, max_optional_bytes, false) : status;
}

gs_status gs_plan_make(gs_plan *plan, const gs_request *request, int64_t max_optional_bytes) {
    return make(plan, request, max_optional_bytes, true);
}
