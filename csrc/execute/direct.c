/* Shortcuts for the commonest calls, whose plan would be a single action: arithmetic on whole
 * arrays that are laid out alike on one device, and reading a small result. Making that plan
 * would cost half as much as the launch. */
#include "execute/execute.h"

#include "array/views.h"
#include "backend/recording.h"

/* Returns whether the array is one contiguous block in C order. */
static bool is_dense(const gs_array *array) {
    int64_t stride = gs_dtype_size(array->dtype);
    for (int a = array->ndim - 1; a >= 0; a--) {
        if (array->shape[a] > 1 && array->shard->stride[a] != stride)
            return false;
        stride *= array->shape[a];
    }
    return array->shards == 1;
}

static bool is_plain(const gs_array *array) {
    return !array->is_swapped && !gs_array_store(array) && !gs_array_is_iota(array) &&
           is_dense(array);
}

static bool lies_like(const gs_array *array, const gs_array *model) {
    return array->is_host == model->is_host && array->size == model->size &&
           array->shard->device == model->shard->device && is_plain(array);
}

/* Returns the array that all operands must be laid out like: the largest Array, or the result of
 * a host call on the CPU. */
static const gs_array *model_of(const gs_request *request) {
    const bool is_on_host = !request->has_arrays && !request->reports_progress &&
                            request->devices.count == 1 &&
                            request->devices.device[0] == request->host;
    return is_on_host ? request->outputs->array : request->outputs->node->anchor;
}

gs_status gs_direct_read(const gs_request *request, const gs_call *call, bool *is_done) {
    const gs_array *from = request->outputs->node->leaf, *to = request->outputs->array;
    *is_done = false;
    if (request->count != 1 || request->demanded || !from || !to || !to->is_host ||
        from->size != to->size || !from->size || gs_array_bytes(from) > GS_MAX_READ_BYTES ||
        !is_plain(from) || !is_plain(to))
        return GS_OK;
    gs_device *device = from->shard->device;
    gs_spoil_recording();
    return gs_is_gpu(device) ? device->backend->read(device, to->shard->data, from->shard->data,
                                                     gs_array_bytes(from), call->monitor, is_done)
                             : GS_OK;
}

bool gs_direct_encode(gs_encoding *encoding, const gs_request *request) {
    const gs_output *output = request->outputs;
    /* If an output is made or a node is kept, an earlier plan has already worked on this graph. */
    if (request->count != 1 || request->demanded || output->is_made)
        return false;
    gs_node *result = output->node;
    const gs_array *model = model_of(request), *out = output->array;
    if (result->key.kind != GS_NODE_STEP || result->order || output->order || result->size <= 1 ||
        !model || model->size != result->size || (out && !lies_like(out, model)))
        return false;
    for (const gs_node *node = request->graph->first; node; node = node->next) {
        const gs_array *leaf = node->leaf;
        if (node->key.kind > GS_NODE_STEP || node->state.is_kept ||
            (leaf && !lies_like(leaf, model)) ||
            (leaf && out && !gs_views_coincide(out, leaf) && gs_views_may_overlap(out, leaf)))
            return false;
    }
    return gs_encoding_init(encoding, request->graph) &&
           gs_encode(encoding, &(gs_sink){.node = result});
}

gs_status gs_direct_run(gs_encoding *encoding, gs_output *output, const gs_call *call) {
    const gs_node *result = output->node;
    gs_device *device = (output->array ? output->array : result->anchor)->shard->device;
    if (!output->array) {
        gs_placement placement;
        gs_placement_single(&placement, device);
        GS_TRY(gs_array_allocate(&output->array, gs_node_dtype(result), result->key.ndim,
                                 result->shape, NULL, &placement));
    }
    gs_program *program = &encoding->program;
    gs_program_reuse_slots(program);
    gs_task task;
    gs_task_init(&task, program);
    gs_axis *axis = &task.axis[task.rank++];
    *axis = (gs_axis){.extent = result->size};
    for (int i = 0; i <= program->inputs; i++) {
        const gs_array *array = i < program->inputs ? encoding->input[i]->leaf : output->array;
        task.data[i] = array->shard->data;
        axis->stride[i] = gs_dtype_size(array->dtype);
    }
    const gs_work_item item = {device, .task = &task, .call = call};
    gs_record_work_item(&item);
    return gs_work_item_run(&item);
}
