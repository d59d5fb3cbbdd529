#include "plan/passes.h"

#include "array/views.h"
#include "plan/planner.h"

enum {
    /* Views of one host array that start so close together, as those of a stencil on short rows do,
     * share their pieces, at the price of a small halo. */
    NEAR_BYTES = 4 << 10,
    MAX_ROW_BYTES =
        512 << 10,       /* of all operands, in a pass with row folds; a piece must hold one */
    MIN_REUSE = 1 << 12, /* of each element of a strided operand, for a dense copy to pay */
    /* Starting a pass, in the units of an operation's cost. */
    CPU_PASS_COST = 1 << 14,
    GPU_PASS_COST = 1 << 24,
};

/* A result that waits in a temporary, because its destination overlaps what is still to be read. */
typedef struct deferral {
    gs_array *to, *from;
    struct deferral *next;
} deferral;

typedef struct {
    gs_plan *plan;
    gs_graph *graph;
    const gs_request *request;
    gs_encoding *encoding;
    gs_schedule schedule;
    int next_pass;
    int64_t room; /* bytes on each GPU that a host call may still fill with data of its own */
    deferral *deferrals;
    bool cuts_rows; /* of a pass that needs them whole, so this plan is void */
} planner;

/* Of one shape and dtype, placed in any way. */
static gs_status plan_copy(gs_plan *plan, gs_array *to, gs_array *from) {
    gs_domain domain = {gs_copy_program(to->dtype), to->ndim, to->shape, 0, {from, to}, {0}};
    gs_place_like(&domain, to);
    if (!gs_is_gpu(to->shard->device) && gs_is_gpu(from->shard->device))
        gs_place_like(&domain, from);
    else if (to->is_host)
        gs_placement_single(&domain.placement, plan->host);
    return to->size ? gs_plan_domain(plan, &domain, true) : GS_OK;
}

static gs_status plan_copy_pass(gs_plan *plan, gs_array *to, gs_array *from) {
    GS_TRY(gs_plan_begin_pass(plan, GS_PASS_COPY));
    plan->last->program = gs_copy_program(to->dtype);
    plan->last->overwrites_inputs = true;
    plan->last->bytes_read = plan->last->bytes_written = gs_array_bytes(to);
    return plan_copy(plan, to, from);
}

typedef enum { NEEDED, OPTIONAL, RESULT } purpose;

/* Gives an array that is laid out its planned memory. */
static gs_status plan_memory(gs_plan *plan, gs_array *array, purpose why, gs_temporary **memory) {
    for (gs_shard *shard = array->shard; shard < array->shard + array->shards; shard++) {
        if (!gs_shard_bytes(array, shard))
            continue;
        GS_TRY(gs_plan_allocate(plan, memory, shard->device, gs_shard_bytes(array, shard)));
        shard->data = (*memory)->planned;
        (*memory)->is_optional = why == OPTIONAL;
        (*memory)->result = why == RESULT ? shard : NULL;
    }
    return GS_OK;
}

static bool is_host_leaf(const gs_node *node) { return node->leaf && node->leaf->is_host; }
static int64_t bytes_of(const gs_node *node) {
    return node->size * gs_dtype_size(gs_node_dtype(node));
}

/* A new array for the node's values. */
static gs_status plan_node(planner *p, gs_node *node, const int8_t *order,
                           const gs_placement *placement, purpose why, gs_array **array) {
    GS_TRY(gs_array_lay_out(array, gs_node_dtype(node), node->key.ndim, node->shape, order,
                            placement));
    p->room -= why == OPTIONAL ? bytes_of(node) / placement->count : 0;
    gs_temporary *kept_by_result = NULL;
    return plan_memory(p->plan, *array, why, why == RESULT ? &kept_by_result : &node->state.memory);
}

/* Whether a host call may keep so many more bytes on its GPUs. */
static bool has_room(const planner *p, int64_t bytes, const gs_placement *placement) {
    return gs_is_gpu(placement->device[0]) && p->plan->max_optional_bytes &&
           bytes / placement->count <= gs_min(p->room, p->plan->max_optional_bytes);
}

/* Where an input begins in the memory of its leaf. */
static int64_t offset_of(gs_node *input) {
    const gs_array *leaf = gs_node_base(input)->leaf;
    int64_t offset = 0;
    for (int a = 0; input->index && a < leaf->ndim; a++)
        offset += input->index->start[a] * leaf->shard->stride[a];
    return offset;
}

/* The bytes of host leaves that a pass reads, counting overlapping views of one only once. If
 * `tallies`, each leaf's total rises by what streaming it would send. */
static int64_t host_bytes(const gs_encoding *encoding, bool tallies) {
    int64_t total = 0;
    for (int i = 0; i < encoding->program.inputs; i++) {
        gs_node *input = encoding->input[i], *base = gs_node_base(input);
        int64_t earlier = 0;
        bool is_near = true;
        for (int j = 0; is_host_leaf(base) && j < i; j++) {
            if (gs_node_base(encoding->input[j]) == base) {
                earlier += bytes_of(encoding->input[j]);
                is_near &= gs_abs(offset_of(input) - offset_of(encoding->input[j])) <= NEAR_BYTES;
            }
        }
        const int64_t bytes =
            is_host_leaf(base) ? gs_clamp(bytes_of(base) - earlier, 0, bytes_of(input)) : 0;
        base->state.bytes_streamed += !tallies ? 0 : is_near ? bytes : bytes_of(input);
        total += bytes;
    }
    return total;
}

/* Looks ahead: how often each node is read, and how much of the host's data is. */
static void survey(planner *p) {
    for (int number = 0; number < p->schedule.count; number++) {
        gs_encode(p->encoding, p->schedule.pass[number]);
        host_bytes(p->encoding, true);
        for (int i = 0; i < p->encoding->program.inputs; i++)
            gs_node_base(p->encoding->input[i])->state.passes_left++;
    }
}

/* Host data that would cross the link more than once is uploaded whole, if there is room. */
static gs_status open_leaf(planner *p, gs_node *node) {
    if (is_host_leaf(node) && !p->request->has_arrays &&
        node->state.bytes_streamed > bytes_of(node) + bytes_of(node) / 8) {
        gs_placement placement;
        gs_place_evenly(&placement, &p->request->devices, node->key.ndim, node->shape, node->order);
        if (has_room(p, bytes_of(node), &placement)) {
            GS_TRY(plan_node(p, node, node->order, &placement, OPTIONAL, &node->state.array));
            return plan_copy(p->plan, node->state.array, node->leaf);
        }
    }
    node->state.array = gs_array_retain(node->leaf);
    return GS_OK;
}

static gs_status open_input(planner *p, gs_node *node, gs_array **array) {
    gs_node *base = gs_node_base(node);
    if (!base->state.array)
        GS_TRY(open_leaf(p, base));
    if (node != base)
        return gs_view_index(array, base->state.array, node->index);
    *array = gs_array_retain(base->state.array);
    return GS_OK;
}

/* Copies a small strided operand that is read again and again, so that it moves in packs. */
static gs_status make_dense(planner *p, int64_t elements, gs_array **array, gs_temporary **memory) {
    gs_array *from = *array, *to;
    const int last = from->ndim - 1;
    if (elements < GPU_PASS_COST || elements / MIN_REUSE < from->size || from->is_host ||
        from->shards > 1 || last < 0 || from->shape[last] == 1 ||
        from->shard->stride[last] == gs_dtype_size(from->dtype))
        return GS_OK;
    gs_placement placement;
    gs_placement_of(&placement, from);
    GS_TRY(gs_array_lay_out(&to, from->dtype, from->ndim, from->shape, NULL, &placement));
    gs_status status = plan_memory(p->plan, *array = to, NEEDED, memory);
    status = status == GS_OK ? plan_copy(p->plan, to, from) : status;
    gs_array_release(from);
    return status;
}

static gs_status close_input(planner *p, gs_node *node) {
    struct gs_node_state *state = &gs_node_base(node)->state;
    if (p->schedule.count == 1 || --state->passes_left)
        return GS_OK;
    if (!p->request->has_arrays && state->memory && !state->array->is_host)
        p->room += gs_array_bytes(state->array) / state->array->shards;
    return gs_plan_release(p->plan, state->memory);
}

/* A pass runs where its Array `out` is, else where its largest Array is. In a host call,
 * a temporary on the GPUs is the anchor only if nothing on the host is larger. */
static void place_pass(const planner *p, gs_domain *domain, const gs_encoding *encoding) {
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
    for (int i = gs_program_first_fold(program) - 1; i >= program->inputs; i--) {
        const gs_output *output = encoding->sink[i]->output;
        anchor = output && output->array && !output->array->is_host ? output->array : anchor;
    }
    if (anchor && !anchor->is_host)
        gs_place_like(domain, anchor);
    else
        gs_place_evenly(&domain->placement, &p->request->devices, domain->ndim, domain->shape,
                        order);
}

/* Whether writing `out` in this pass could change something that is yet to be read. A store may
 * write where its pass reads, but only element for element. */
static bool is_hazard(const planner *p, const gs_domain *domain, const gs_sink *sink) {
    const gs_array *out = sink->output->array;
    const int inputs = domain->program->inputs;
    for (gs_node *node = p->graph->first; node; node = node->next) {
        if (!node->leaf || !node->state.users || !gs_views_may_overlap(out, node->leaf))
            continue;
        int later = node->state.passes_left;
        for (int i = 0; i < inputs; i++)
            later -= gs_node_base(p->encoding->input[i]) == node;
        if (later > 0)
            return true;
    }
    for (int i = 0; i < inputs; i++)
        if (gs_views_may_overlap(out, domain->operand[i]) &&
            (sink->is_fold || !gs_views_coincide(out, domain->operand[i])))
            return true;
    return false;
}

static bool overwrites_leaves(const planner *p, const gs_array *out) {
    for (const gs_node *node = p->graph->first; node; node = node->next)
        if (node->leaf && node->state.users && gs_views_may_overlap(out, node->leaf))
            return true;
    return false;
}

static gs_status defer(planner *p, gs_array *out, gs_array **temporary) {
    gs_placement placement;
    int8_t order[GS_MAX_DIMS];
    gs_placement_of(&placement, out);
    const bool is_optional =
        !p->request->has_arrays && has_room(p, gs_array_bytes(out), &placement);
    if (!p->request->has_arrays && !is_optional)
        gs_placement_single(&placement, p->plan->host);
    p->room -= is_optional ? gs_array_bytes(out) / placement.count : 0;
    gs_array_order(out, order);
    GS_TRY(gs_array_lay_out(temporary, out->dtype, out->ndim, out->shape, order, &placement));
    (*temporary)->is_host = p->request->has_arrays ? out->is_host : !is_optional;
    deferral *d =
        gs_arena_copy(p->plan->arena, &(deferral){out, *temporary, p->deferrals}, sizeof *d);
    if (!d)
        return GS_NO_HOST_MEMORY;
    p->deferrals = d;
    gs_temporary *until_the_end = NULL;
    return plan_memory(p->plan, gs_array_retain(*temporary), is_optional ? OPTIONAL : NEEDED,
                       &until_the_end);
}

static gs_status open_sink(planner *p, const gs_domain *domain, const gs_sink *sink,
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
        p->plan->last->overwrites_inputs |= overwrites_leaves(p, output->array);
        *array = gs_array_retain(output->array);
        return GS_OK;
    }
    /* A host call's temporaries go to the host if its GPUs have no room. */
    const bool is_host_call = !p->request->has_arrays;
    const bool spills = is_host_call && !has_room(p, bytes_of(sink->node), &placement);
    if (spills)
        gs_placement_single(&placement, p->plan->host);
    GS_TRY(plan_node(p, sink->node, output ? output->order : sink->node->order, &placement,
                     output                    ? RESULT
                     : is_host_call && !spills ? OPTIONAL
                                               : NEEDED,
                     array));
    (*array)->is_host = spills;
    if (output) {
        output->array = gs_array_retain(*array);
        output->is_made = true;
    }
    if (sink->node->state.sink == sink)
        sink->node->state.array = gs_array_retain(*array);
    return GS_OK;
}

static bool has_whole_rows(const gs_domain *domain) {
    int64_t row_bytes = 0;
    for (int i = 0; i < gs_program_first_fold(domain->program); i++)
        row_bytes += domain->shape[domain->ndim - 1] * gs_dtype_size(domain->operand[i]->dtype);
    gs_box all;
    gs_domain_box(domain, &all);
    return row_bytes <= gs_min(MAX_ROW_BYTES, domain->placement.device[0]->capacity / 16) &&
           gs_cells_count(domain, &all, domain->reduced) == 1;
}

static gs_status plan_program(planner *p, gs_domain *domain, const gs_encoding *encoding) {
    gs_pass *pass = p->plan->last;
    const gs_program *program = pass->program = domain->program;
    pass->reads_arguments = !program->inputs;
    pass->host_bytes = host_bytes(encoding, false);
    for (int i = 0; i < program->inputs; i++) {
        GS_TRY(open_input(p, encoding->input[i], &domain->operand[i]));
        pass->reads_arguments |= encoding->input[i]->is_from_data;
        pass->bytes_read += gs_array_bytes(domain->operand[i]);
    }
    place_pass(p, domain, encoding);
    for (int i = program->inputs; i < gs_program_operands(program); i++) {
        const gs_sink *sink = encoding->sink[i];
        GS_TRY(open_sink(p, domain, sink, &domain->operand[i]));
        const int64_t bytes = gs_array_bytes(domain->operand[i]);
        pass->bytes_written += bytes;
        pass->temporary_bytes +=
            sink->output && sink->output->array == domain->operand[i] ? 0 : bytes;
    }
    GS_TRY(gs_shape_size(domain->ndim, domain->shape, 1, &pass->elements));
    gs_temporary *dense = NULL;
    for (int i = 0; i < program->inputs; i++)
        GS_TRY(make_dense(p, pass->elements, &domain->operand[i], &dense));
    const gs_sink *first = encoding->sink[program->inputs];
    pass->reads_arguments &=
        !first->node->state.is_preparatory && !(first->output && first->output->is_chore);
    p->cuts_rows = program->row_folds && pass->elements && !has_whole_rows(domain);
    if (pass->elements && !p->cuts_rows)
        GS_TRY(gs_plan_domain(p->plan, domain, false));
    for (int i = 0; i < program->inputs; i++)
        GS_TRY(close_input(p, encoding->input[i]));
    return gs_plan_release(p->plan, dense);
}

static gs_status plan_next_pass(planner *p) {
    gs_sink *first = p->schedule.pass[p->next_pass++];
    gs_encode(p->encoding, first);
    gs_domain domain; /* whose placement is too large to clear */
    const gs_program *program = domain.program = gs_encoding_keep(p->encoding);
    if (!program)
        return GS_NO_HOST_MEMORY;
    domain.ndim = first->ndim;
    domain.shape = first->shape;
    domain.reduced = p->encoding->reduced;
    memset(domain.operand, 0, sizeof domain.operand);
    GS_TRY(gs_plan_begin_pass(p->plan, GS_PASS_PROGRAM));
    const gs_status status = plan_program(p, &domain, p->encoding);
    for (int i = 0; i < gs_program_operands(program); i++)
        gs_array_release(domain.operand[i]);
    return status;
}

static gs_status plan_passes(planner *p) {
    if (p->schedule.count > 1 || (!p->request->has_arrays && p->graph->count > 4))
        survey(p); /* a smaller graph reads nothing twice */
    while (p->next_pass < p->schedule.count && !p->cuts_rows)
        GS_TRY(plan_next_pass(p));
    for (const deferral *d = p->deferrals; d; d = d->next)
        GS_TRY(plan_copy_pass(p->plan, d->to, d->from));
    return GS_OK;
}

static gs_status make(gs_plan *plan, const gs_request *request, int64_t max_optional_bytes,
                      bool folds_rows) {
    gs_graph *graph = request->graph;
    gs_plan_init(plan, &graph->arena, request->host, max_optional_bytes);
    for (gs_output *output = request->outputs; output < request->outputs + request->count;
         output++) {
        gs_array_release(output->is_made ? output->array : NULL);
        output->array = output->is_made ? NULL : output->array;
    }
    const gs_devices *devices = &request->devices;
    planner p = {.plan = plan,
                 .graph = graph,
                 .request = request,
                 .room = gs_room_on(devices, request->held_bytes)};
    gs_encoding encoding;
    if (!gs_encoding_init(p.encoding = &encoding, graph))
        return GS_NO_HOST_MEMORY;
    const gs_keep_options options = {folds_rows,
                                     gs_is_gpu(devices->device[0]) ? GPU_PASS_COST : CPU_PASS_COST};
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
