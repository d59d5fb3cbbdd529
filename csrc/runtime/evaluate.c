#include "runtime/evaluate.h"

#include "cpu/cpu.h"
#include "runtime/direct.h"
#include "runtime/pass.h"
#include "runtime/views.h"

/* A result that waits in a temporary, because its destination overlaps what is still to be read. */
typedef struct deferral {
    gs_array *to, *from;
    struct deferral *next;
} deferral;

typedef struct {
    gs_graph *graph;
    const gs_request *request;
    const gs_call *call;
    gs_schedule schedule;
    int64_t room; /* bytes on the GPUs that a host call may still fill with data of its own */
    deferral *deferrals;
    int next_pass;
} evaluation;

gs_status gs_copy_array(gs_array *to, gs_array *from, const gs_call *call) {
    const gs_call aside = gs_call_aside(call);
    if (!to->size)
        return GS_OK;
    gs_program program;
    gs_program_init_copy(&program, to->dtype);
    gs_pass pass = {&program, to->ndim, to->shape, 0, {from, to}, {0}};
    gs_place_like(&pass, to);
    if (!gs_is_gpu(to->shard->device) && gs_is_gpu(from->shard->device))
        gs_place_like(&pass, from);
    else if (to->is_host)
        gs_placement_single(&pass.placement, &gs_cpu);
    return gs_pass_run(&pass, &aside);
}

static bool is_host_leaf(const gs_node *node) { return node->leaf && node->leaf->is_host; }
static int64_t bytes_of(const gs_node *node) {
    return node->size * gs_dtype_size(gs_node_dtype(node));
}

/* The bytes of host leaves that a pass reads, counting overlapping views of one only once. If
 * `tallies`, they are added to each leaf's total. */
static int64_t host_bytes(const gs_compiled *compiled, bool tallies) {
    int64_t total = 0;
    for (int i = 0; i < compiled->program.inputs; i++)
        gs_node_base(compiled->input[i])->state.bytes_in_pass = 0;
    for (int i = 0; i < compiled->program.inputs; i++) {
        gs_node *base = gs_node_base(compiled->input[i]);
        if (!is_host_leaf(base))
            continue;
        const int64_t bytes =
            gs_min(bytes_of(compiled->input[i]), bytes_of(base) - base->state.bytes_in_pass);
        base->state.bytes_in_pass += bytes;
        base->state.bytes_streamed += tallies ? bytes : 0;
        total += bytes;
    }
    return total;
}

/* Looks ahead: how often each node is read, and how much of the host's data is. */
static void survey(evaluation *e) {
    for (int p = 0; p < e->schedule.count; p++) {
        gs_compiled compiled;
        gs_compile(&compiled, e->graph, e->schedule.pass[p]);
        e->call->monitor->bytes_total += host_bytes(&compiled, true);
        for (int i = 0; i < compiled.program.inputs; i++)
            gs_node_base(compiled.input[i])->state.passes_left++;
    }
}

/* Allocates for a host call on its GPUs, if there is room; else leaves `*array` NULL. The room
 * follows from the GPUs' capacity, so that the plan does not change with what else is allocated
 * unless memory really runs out. */
static gs_status allocate_if_room(evaluation *e, gs_array **array, const gs_node *node,
                                  const gs_placement *placement) {
    *array = NULL;
    const int64_t bytes = bytes_of(node) / placement->count;
    if (bytes > e->room)
        return GS_OK;
    const gs_status status = gs_array_allocate(array, gs_node_dtype(node), node->key.ndim,
                                               node->shape, node->order, placement, e->call);
    e->room -= status == GS_OK ? bytes : 0;
    return status == GS_NO_DEVICE_MEMORY ? GS_OK : status;
}

static gs_status open_leaf(evaluation *e, gs_node *node) {
    const gs_devices *devices = &e->request->devices;
    if (is_host_leaf(node) && !e->request->has_arrays && gs_is_gpu(devices->device[0]) &&
        node->state.bytes_streamed > bytes_of(node)) {
        gs_placement placement;
        gs_place_evenly(&placement, devices, node->key.ndim, node->shape, node->order);
        GS_TRY(allocate_if_room(e, &node->state.array, node, &placement));
        if (node->state.array)
            return gs_copy_array(node->state.array, node->leaf, e->call);
    }
    node->state.array = gs_array_retain(node->leaf);
    return GS_OK;
}

static gs_status open_input(evaluation *e, gs_node *node, gs_array **array) {
    gs_node *base = gs_node_base(node);
    if (!base->state.array)
        GS_TRY(open_leaf(e, base));
    if (node != base)
        return gs_view_index(array, base->state.array, node->index);
    *array = gs_array_retain(base->state.array);
    return GS_OK;
}

static void close_input(evaluation *e, gs_node *node) {
    struct gs_node_state *state = &gs_node_base(node)->state;
    if (e->schedule.count == 1 || --state->passes_left)
        return;
    if (!e->request->has_arrays && !state->array->is_host)
        e->room += gs_array_bytes(state->array) / state->array->shards;
    gs_array_release(state->array);
    state->array = NULL;
}

/* A pass runs where its Array `out` is, else where its largest Array is. In a host call,
 * temporaries on the GPUs lead only if nothing on the host is larger. */
static void place_pass(const evaluation *e, gs_pass *pass, const gs_compiled *compiled) {
    const gs_program *program = &compiled->program;
    const gs_array *lead = NULL;
    const int8_t *order = NULL;
    for (int i = 0; i < program->inputs; i++) {
        const gs_array *array = pass->operand[i];
        if ((!array->is_host || !e->request->has_arrays) && (!lead || array->size > lead->size)) {
            lead = array;
            order = array->ndim == pass->ndim ? compiled->input[i]->order : NULL;
        }
    }
    for (int i = gs_program_first_fold(program) - 1; i >= program->inputs; i--) {
        const gs_output *output = compiled->sink[i]->output;
        lead = output && output->array && !output->array->is_host ? output->array : lead;
    }
    if (lead && !lead->is_host)
        gs_place_like(pass, lead);
    else
        gs_place_evenly(&pass->placement, &e->request->devices, pass->ndim, pass->shape, order);
}

/* Whether writing `out` in this pass could change something that is yet to be read. Only a lone
 * store may write where it reads, and only element for element. */
static bool is_hazard(const evaluation *e, const gs_pass *pass, const gs_array *out) {
    if (e->next_pass < e->schedule.count)
        for (const gs_node *node = e->graph->first; node; node = node->next)
            if (node->leaf && gs_views_may_overlap(out, node->leaf))
                return true;
    const bool is_lone_store = pass->program->stores == 1 && !pass->program->folds;
    for (int i = 0; i < pass->program->inputs; i++)
        if (gs_views_may_overlap(out, pass->operand[i]) &&
            !(is_lone_store && gs_views_coincide(out, pass->operand[i])))
            return true;
    return false;
}

static gs_status defer(evaluation *e, gs_array *out, gs_array **temporary) {
    deferral *d = gs_arena_allocate(&e->graph->arena, sizeof *d);
    if (!d)
        return GS_NO_HOST_MEMORY;
    gs_placement placement;
    int8_t order[GS_MAX_DIMS];
    gs_placement_of(&placement, out);
    gs_array_order(out, order);
    GS_TRY(gs_array_allocate(temporary, out->dtype, out->ndim, out->shape, order, &placement,
                             e->call));
    (*temporary)->is_host = out->is_host;
    *d = (deferral){out, gs_array_retain(*temporary), e->deferrals};
    e->deferrals = d;
    return GS_OK;
}

static gs_status check_demand(const evaluation *e, const gs_pass *pass, const gs_sink *sink) {
    const gs_devices *demanded = e->request->demanded;
    if (!demanded || !sink->output)
        return GS_OK;
    gs_placement placement;
    gs_place_result(&placement, pass, sink);
    if (gs_placement_is_on(&placement, demanded) || gs_placement_is_on(&pass->placement, demanded))
        return GS_OK;
    return GS_FAIL(GS_BAD_VALUE,
                   "device= is not where the Array operands are. Leave it out, or move "
                   "them first with to_device, asarray or scatter");
}

static gs_status make_destination(evaluation *e, const gs_pass *pass, const gs_sink *sink,
                                  gs_array **array) {
    const gs_node *node = sink->node;
    gs_placement placement;
    gs_place_result(&placement, pass, sink);
    const bool may_spill = !e->request->has_arrays;
    if (may_spill && gs_is_gpu(placement.device[0])) {
        GS_TRY(allocate_if_room(e, array, node, &placement));
        if (*array)
            return GS_OK;
    }
    if (may_spill)
        gs_placement_single(&placement, &gs_cpu);
    GS_TRY(gs_array_allocate(array, gs_node_dtype(node), node->key.ndim, node->shape, node->order,
                             &placement, e->call));
    (*array)->is_host = may_spill;
    return GS_OK;
}

static gs_status open_sink(evaluation *e, const gs_pass *pass, const gs_sink *sink,
                           gs_array **array) {
    GS_TRY(check_demand(e, pass, sink));
    gs_array *out = sink->output ? sink->output->array : NULL;
    if (out && is_hazard(e, pass, out))
        return defer(e, out, array);
    if (out) {
        *array = gs_array_retain(out);
        return GS_OK;
    }
    GS_TRY(make_destination(e, pass, sink, array));
    if (sink->output)
        sink->output->array = gs_array_retain(*array);
    if (sink->node->state.sink == sink)
        sink->node->state.array = gs_array_retain(*array);
    return GS_OK;
}

static void report_pass(const evaluation *e, const gs_pass *pass, const gs_compiled *compiled) {
    const gs_program *p = pass->program;
    gs_pass_summary summary = {p->inputs, p->steps, p->stores, p->folds, !p->inputs, 0, 0, 0};
    for (int i = 0; i < gs_program_operands(p); i++) {
        *(i < p->inputs ? &summary.bytes_read : &summary.bytes_written) +=
            gs_array_bytes(pass->operand[i]);
        const gs_output *output = i < p->inputs ? NULL : compiled->sink[i]->output;
        if (i >= p->inputs && (!output || output->array != pass->operand[i]))
            summary.temporary_bytes += gs_array_bytes(pass->operand[i]);
        summary.reads_arguments |= i < p->inputs && compiled->input[i]->is_from_data;
    }
    e->call->report->pass(e->call->report, &summary);
}

static gs_status open_and_run(evaluation *e, gs_pass *pass, const gs_compiled *compiled) {
    const gs_program *program = pass->program;
    for (int i = 0; i < program->inputs; i++)
        GS_TRY(open_input(e, compiled->input[i], &pass->operand[i]));
    place_pass(e, pass, compiled);
    for (int i = program->inputs; i < gs_program_operands(program); i++)
        GS_TRY(open_sink(e, pass, compiled->sink[i], &pass->operand[i]));

    int64_t elements;
    GS_TRY(gs_shape_size(pass->ndim, pass->shape, 1, &elements));
    gs_monitor *monitor = e->call->monitor;
    if (e->call->counts_progress)
        gs_monitor_begin_pass(monitor, host_bytes(compiled, false), elements);
    if (elements)
        GS_TRY(gs_pass_run(pass, e->call));
    if (e->call->report)
        report_pass(e, pass, compiled);
    return GS_OK;
}

static gs_status run_next_pass(evaluation *e) {
    gs_sink *first = e->schedule.pass[e->next_pass++];
    gs_compiled compiled;
    gs_program *program = &compiled.program;
    gs_compile(&compiled, e->graph, first);
    gs_program_reuse_slots(program);

    gs_pass pass;
    pass.program = program;
    pass.ndim = first->ndim;
    pass.shape = first->shape;
    pass.reduced =
        program->folds ? compiled.sink[gs_program_first_fold(program)]->node->key.axes : 0;
    memset(pass.operand, 0, sizeof pass.operand);
    const gs_status status = open_and_run(e, &pass, &compiled);
    for (int i = 0; i < gs_program_operands(program); i++)
        gs_array_release(pass.operand[i]);
    for (int i = 0; status == GS_OK && i < program->inputs; i++)
        close_input(e, compiled.input[i]);
    return status;
}

static gs_status run_passes(evaluation *e) {
    if (e->schedule.count > 1 || e->call->counts_progress)
        survey(e);
    while (e->next_pass < e->schedule.count) {
        if (e->next_pass)
            GS_TRY(gs_monitor_check(e->call->monitor));
        GS_TRY(run_next_pass(e));
    }
    for (const deferral *d = e->deferrals; d; d = d->next) {
        GS_TRY(gs_copy_array(d->to, d->from, e->call));
        const int64_t bytes = gs_array_bytes(d->to);
        if (e->call->report)
            e->call->report->pass(e->call->report,
                                  &(gs_pass_summary){1, 0, 1, 0, false, bytes, bytes, 0});
    }
    return GS_OK;
}

gs_status gs_evaluate(gs_graph *graph, gs_output *outputs, int count, const gs_request *request,
                      const gs_call *call) {
    gs_compiled compiled;
    if (count == 1 && !request->demanded && !call->report &&
        gs_direct_compile(&compiled, graph, outputs))
        return gs_direct_run(&compiled, outputs, call);

    evaluation e = {.graph = graph, .request = request, .call = call, .room = INT64_MAX};
    for (int d = 0; d < request->devices.count; d++) {
        int repeats = 0;
        for (int other = 0; other < request->devices.count; other++)
            repeats += request->devices.device[other] == request->devices.device[d];
        e.room = gs_min(e.room, request->devices.device[d]->capacity / 2 / repeats);
    }
    GS_TRY(gs_schedule_make(&e.schedule, graph, outputs, count));
    const gs_status status = run_passes(&e);
    for (const gs_node *node = graph->first; node; node = node->next)
        gs_array_release(node->state.array);
    for (const deferral *d = e.deferrals; d; d = d->next)
        gs_array_release(d->from);
    return status;
}
