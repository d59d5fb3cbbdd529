#include "plan/inputs.h"

#include "array/views.h"

enum {
    /* Views of one host array that start so close together, as those of a stencil on short rows do,
     * share their pieces, at the price of a small halo. */
    NEAR_BYTES = 4 << 10,
    MIN_REUSE = 1 << 12, /* of each element of a strided operand, for a dense copy to pay */
};

gs_status gs_plan_copy(gs_plan *plan, gs_array *to, gs_array *from) {
    gs_domain domain = {
        gs_copy_program(to->dtype), to->ndim, to->shape, 0, {from, to}, .tables = NULL};
    gs_place_like(&domain, to);
    if (!gs_is_gpu(to->shard->device) && gs_is_gpu(from->shard->device))
        gs_place_like(&domain, from);
    else if (to->is_host)
        gs_placement_single(&domain.placement, plan->host);
    return to->size ? gs_plan_domain(plan, &domain, true) : GS_OK;
}

gs_status gs_plan_memory(gs_plan *plan, gs_array *array, gs_purpose why, gs_temporary **memory) {
    for (gs_shard *shard = array->shard; shard < array->shard + array->shards; shard++) {
        if (!gs_shard_bytes(array, shard) || gs_array_store(array))
            continue;
        GS_TRY(gs_plan_allocate(plan, memory, shard->device, gs_shard_bytes(array, shard)));
        shard->data = (*memory)->planned;
        (*memory)->is_optional = why == GS_OPTIONAL;
        (*memory)->result = why == GS_RESULT ? shard : NULL;
    }
    return GS_OK;
}

gs_status gs_plan_node(gs_planner *p, gs_node *node, gs_array *array, gs_purpose why) {
    p->room -= why == GS_OPTIONAL ? gs_node_bytes(node) / array->shards : 0;
    gs_temporary *kept_by_result = NULL;
    return gs_plan_memory(p->plan, array, why,
                          why == GS_RESULT ? &kept_by_result : &node->state.memory);
}

bool gs_has_room(const gs_planner *p, int64_t bytes, const gs_placement *placement) {
    return gs_is_gpu(placement->device[0]) && p->plan->max_optional_bytes &&
           bytes / placement->count <= gs_min(p->room, p->plan->max_optional_bytes);
}

static bool is_host_leaf(gs_node *node) {
    return node->leaf && node->leaf->is_host && !gs_node_is_iota(node);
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
 * `scatter_adds`, each leaf's total rises by what streaming it would send. */
static int64_t host_bytes(const gs_encoding *encoding, bool scatter_adds) {
    int64_t total = 0;
    for (int i = 0; i < encoding->program.inputs; i++) {
        gs_node *input = encoding->input[i], *base = gs_node_base(input);
        int64_t earlier = 0;
        bool is_near = true;
        for (int j = 0; is_host_leaf(base) && j < i; j++) {
            if (gs_node_base(encoding->input[j]) == base) {
                earlier += gs_node_bytes(encoding->input[j]);
                is_near &= gs_abs(offset_of(input) - offset_of(encoding->input[j])) <= NEAR_BYTES;
            }
        }
        const int64_t bytes = is_host_leaf(base)
                                  ? gs_clamp(gs_node_bytes(base) - earlier, 0, gs_node_bytes(input))
                                  : 0;
        base->state.bytes_streamed += !scatter_adds ? 0 : is_near ? bytes : gs_node_bytes(input);
        const gs_store *store = bytes ? gs_array_store(base->leaf) : NULL;
        total += !store || store->counts_progress ? bytes : 0;
    }
    return total;
}

void gs_survey_inputs(gs_planner *p) {
    for (int number = 0; number < p->schedule.count; number++) {
        gs_encode(p->encoding, p->schedule.pass[number]);
        host_bytes(p->encoding, true);
        for (int i = 0; i < gs_encoding_reads(p->encoding); i++)
            gs_node_base(p->encoding->input[i])->state.passes_left++;
    }
}

/* Host data that would cross PCIe more than once is uploaded whole, if there is room. */
static gs_status open_leaf(gs_planner *p, gs_node *node) {
    if (is_host_leaf(node) && !p->request->has_arrays &&
        node->state.bytes_streamed > gs_node_bytes(node) + gs_node_bytes(node) / 8) {
        gs_placement placement;
        gs_place_evenly(&placement, &p->request->devices, node->key.ndim, node->shape, node->order);
        if (gs_has_room(p, gs_node_bytes(node), &placement)) {
            GS_TRY(gs_array_lay_out(&node->state.array, gs_node_dtype(node), node->key.ndim,
                                    node->shape, node->order, &placement));
            GS_TRY(gs_plan_node(p, node, node->state.array, GS_OPTIONAL));
            return gs_plan_copy(p->plan, node->state.array, node->leaf);
        }
    }
    node->state.array = gs_array_retain(node->leaf);
    return GS_OK;
}

static gs_status open_input(gs_planner *p, gs_node *node, gs_array **array) {
    gs_node *base = gs_node_base(node);
    if (!base->state.array)
        GS_TRY(open_leaf(p, base));
    if (node != base)
        return gs_view_index(array, base->state.array, node->index);
    *array = gs_array_retain(base->state.array);
    return GS_OK;
}

gs_status gs_open_inputs(gs_planner *p, gs_domain *domain) {
    gs_pass *pass = p->plan->last;
    const int inputs = domain->program->inputs;
    pass->reads_arguments = !gs_encoding_reads(p->encoding);
    pass->host_bytes = host_bytes(p->encoding, false);
    for (int i = 0; i < gs_encoding_reads(p->encoding); i++) {
        gs_node *input = p->encoding->input[i];
        GS_TRY(open_input(p, input, i < inputs ? &domain->operand[i] : &p->table[i - inputs]));
        pass->reads_arguments |= input->is_from_data;
        pass->bytes_read += gs_node_is_iota(input) ? 0 : gs_node_bytes(input);
    }
    return GS_OK;
}

static gs_status plan_dense_copy(gs_planner *p, gs_array *array, gs_device *device, bool reads,
                                 gs_array **dense) {
    gs_placement placement;
    gs_placement_single(&placement, device);
    GS_TRY(gs_array_lay_out(dense, array->dtype, array->ndim, array->shape, NULL, &placement));
    const bool is_optional =
        !p->request->has_arrays && gs_is_gpu(device) && p->plan->max_optional_bytes;
    GS_TRY(gs_plan_memory(p->plan, *dense, is_optional ? GS_OPTIONAL : GS_NEEDED, &p->copies));
    return reads ? gs_plan_copy(p->plan, *dense, array) : GS_OK;
}

static bool is_dense_on(const gs_array *array, const gs_device *device) {
    int64_t stride = gs_dtype_size(array->dtype);
    bool is_dense = array->shards == 1 && array->shard->device == device && !array->is_swapped &&
                    !gs_array_store(array) && (uintptr_t)array->shard->data % stride == 0;
    for (int a = array->ndim - 1; a >= 0; stride *= array->shape[a--])
        is_dense &= array->shape[a] == 1 || array->shard->stride[a] == stride;
    return is_dense;
}

gs_status gs_plan_dense(gs_planner *p, gs_array *array, gs_device *device, bool reads,
                        gs_array **dense) {
    if (!is_dense_on(array, device))
        return plan_dense_copy(p, array, device, reads, dense);
    *dense = gs_array_retain(array);
    return GS_OK;
}

/* A table is read in no order, so it is copied if the pass writes to any of it. */
static gs_status bring_table(gs_planner *p, const gs_domain *domain, gs_array *table,
                             gs_device *device, char **address) {
    bool is_written = false;
    for (int i = domain->program->inputs; i < gs_program_operands(domain->program); i++)
        is_written |= gs_views_may_overlap(domain->operand[i], table);
    gs_array *dense = NULL;
    const gs_status status =
        (is_written ? plan_dense_copy : gs_plan_dense)(p, table, device, true, &dense);
    *address = dense ? dense->shard->data : NULL;
    gs_array_release(dense);
    return status;
}

static gs_status bring_tables(gs_planner *p, gs_domain *domain) {
    const gs_placement *placement = &domain->placement;
    const size_t count = domain->program->tables + domain->program->scatter_adds;
    if (!(domain->tables =
              gs_arena_allocate(p->plan->arena, placement->count * count * sizeof(char *))))
        return GS_NO_HOST_MEMORY;
    for (int s = 0; s < placement->count; s++) {
        const int same = gs_placement_first_on(placement, placement->device[s]);
        for (int t = 0; t < domain->program->tables; t++) {
            char **address = &gs_domain_tables(domain, s)[t];
            *address = gs_domain_tables(domain, same)[t];
            if (same == s)
                GS_TRY(bring_table(p, domain, p->table[t], placement->device[s], address));
        }
    }
    return GS_OK;
}

/* A small strided operand that is read again and again is copied, so that it moves in packs. */
static bool is_worth_copying(const gs_array *array, int64_t elements) {
    const int last = array->ndim - 1;
    return elements >= GS_GPU_PASS_COST && elements / MIN_REUSE >= array->size && !array->is_host &&
           !gs_array_is_iota(array) && array->shards == 1 && last >= 0 && array->shape[last] > 1 &&
           array->shard->stride[last] != gs_dtype_size(array->dtype);
}

gs_status gs_prepare_inputs(gs_planner *p, gs_domain *domain) {
    for (int i = 0; i < domain->program->inputs; i++) {
        gs_array *array = domain->operand[i], *dense = NULL;
        if (!is_worth_copying(array, p->plan->last->elements))
            continue;
        const gs_status status = plan_dense_copy(p, array, array->shard->device, true, &dense);
        domain->operand[i] = dense;
        gs_array_release(array);
        GS_TRY(status);
    }
    return domain->program->tables + domain->program->scatter_adds ? bring_tables(p, domain)
                                                                   : GS_OK;
}

gs_status gs_close_inputs(gs_planner *p) {
    for (int i = 0; p->schedule.count > 1 && i < gs_encoding_reads(p->encoding); i++) {
        struct gs_node_state *state = &gs_node_base(p->encoding->input[i])->state;
        if (--state->passes_left)
            continue;
        if (!p->request->has_arrays && state->memory && !state->array->is_host)
            p->room += gs_array_bytes(state->array) / state->array->shards;
        GS_TRY(gs_plan_release(p->plan, state->memory));
    }
    return gs_plan_release(p->plan, p->copies);
}
