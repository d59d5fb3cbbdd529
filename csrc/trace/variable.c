/* Creates and frees variables, and allocates their memory. */
#include "trace/variable.h"

#include <stdlib.h>

#include "array/views.h"
#include "host/memory.h"
#include "plan/place.h"

gs_variable *gs_variable_new(gs_trace *trace, gs_dtype dtype, int ndim, const int64_t *shape,
                             const int8_t *order, bool is_host) {
    const size_t bytes = sizeof(gs_variable) + ndim * (5 * sizeof(int64_t) + 1);
    gs_variable *v = gs_host_allocate(bytes);
    if (!v) {
        (void)GS_FAIL_HOST_MEMORY(bytes);
        return NULL;
    }
    /* After the struct come the shape, `low`, `high`, the two corners of `latest`, and the order.
     */
    int64_t *own_shape = (int64_t *)(v + 1), size = 1;
    for (int a = 0; a < ndim; a++) {
        own_shape[a] = shape[a];
        size *= shape[a];
    }
    *v = (gs_variable){
        .whole = {1, GS_WHOLE, v, .dtype = dtype, .ndim = ndim, .size = size, .shape = own_shape},
        .trace = trace,
        .is_host = is_host,
        .low = own_shape + ndim,
        .last_read = -1};
    v->high = v->low + ndim;
    v->latest = v->high + ndim;
    v->order = order ? memcpy(v->latest + ndim + ndim, order, ndim) : NULL;
    gs_list_init(&v->in_pending);
    gs_list_init(&v->in_arguments);
    gs_list_init(&v->in_streamed);
    return v;
}

gs_variable *gs_variable_of_node(gs_trace *trace, gs_node *node, bool is_host) {
    gs_variable *v = gs_variable_new(trace, gs_node_dtype(node), node->key.ndim, node->shape,
                                     node->order, is_host);
    if (v)
        gs_variable_set_pending(v, node);
    return v;
}

gs_variable *gs_variable_of_array(gs_trace *trace, gs_array *array) {
    int8_t order[GS_MAX_DIMS];
    gs_variable *v = gs_variable_new(trace, array->dtype, array->ndim, array->shape,
                                     array->ndim > 1 && gs_array_order(array, order) ? order : NULL,
                                     array->is_host);
    if (v) {
        v->is_read_only = array->is_read_only;
        v->memory = gs_array_retain(array);
    }
    return v;
}

gs_variable *gs_variable_of_resident(gs_trace *trace, gs_array *array) {
    gs_variable *v = gs_variable_of_array(trace, array);
    if (v) {
        v->is_host = true;
        trace->held_bytes += gs_array_bytes(array);
    }
    return v;
}

void gs_variable_set_pending(gs_variable *v, gs_node *node) {
    gs_list_remove(&v->in_pending);
    if (node)
        gs_list_append(&v->trace->pending, &v->in_pending);
    v->pending = node;
    v->readings = v->slicings = 0;
    v->is_due = v->is_blank = false;
}

static int64_t resident_bytes(const gs_variable *v, const gs_array *array) {
    return v->is_host && array && !array->is_host ? gs_array_bytes(array) : 0;
}

void gs_variable_set_memory(gs_variable *v, gs_array **member, gs_array *array) {
    gs_array *old = *member;
    v->trace->held_bytes += resident_bytes(v, array) - resident_bytes(v, old);
    *member = array ? gs_array_retain(array) : NULL;
    gs_array_release(old);
}

/* Releases all that a dead variable holds. */
static void retire(gs_variable *v) {
    gs_trace *t = v->trace;
    gs_list_remove(&v->in_pending);
    gs_list_remove(&v->in_arguments);
    gs_list_remove(&v->in_streamed);
    if (v->memory && v->memory->references > 1 && !v->is_aliased && !v->home) {
        t->orphan_bytes += gs_array_bytes(v->memory);
        t->largest_orphan = gs_max(t->largest_orphan, gs_array_bytes(v->memory));
    }
    gs_variable_set_memory(v, &v->memory, NULL);
    gs_variable_set_memory(v, &v->spare, NULL);
    gs_variable_set_memory(v, &v->home, NULL);
    gs_array_release(v->promised);
}

void gs_variable_view_release(gs_variable_view *view) {
    while (view && !--view->references) {
        gs_variable_view *source = view->source;
        if (!source)
            retire(view->variable);
        free(view);
        view = source;
    }
}

void gs_variable_view_note_use(const gs_variable_view *view) {
    gs_variable *v = view->variable;
    if (!v->memory->is_host)
        return;
    v->bytes_streamed += view->size * gs_dtype_size(view->dtype);
    gs_list_remove(&v->in_streamed);
    gs_list_append(&v->trace->streamed, &v->in_streamed);
}

bool gs_variable_may_move(gs_variable *v) {
    if (v->is_aliased || v->is_alone || v->in_arguments.next == &v->in_arguments)
        return !v->is_aliased;
    const gs_array *home = v->home;
    GS_FOR_EACH (gs_variable, other, &v->trace->arguments, in_arguments)
        if (other != v && !(v->is_read_only && other->is_read_only) &&
            gs_views_may_overlap(home, other->home))
            v->is_aliased = true;
    /* An array with a stride of 0 overlaps itself. */
    for (int a = 0; a < home->ndim && !home->is_read_only; a++)
        if (home->shape[a] > 1 && !gs_array_shard_at(home, 0)->stride[a])
            v->is_aliased = true;
    v->is_alone = !v->is_aliased;
    return v->is_alone;
}

static gs_status allocate(const gs_variable *v, const gs_placement *placement, gs_array **array) {
    return gs_array_allocate(array, v->whole.dtype, v->whole.ndim, v->whole.shape, v->order,
                             placement);
}

gs_status gs_variable_allocate_resident(gs_variable *v, gs_array **array) {
    gs_trace *t = v->trace;
    gs_devices devices;
    *array = NULL;
    GS_TRY(t->owner->find_devices(t, &devices));
    if (!gs_is_gpu(devices.device[0]) || !gs_variable_may_move(v))
        return GS_OK;
    const int64_t room = gs_room_on(&devices, t->held_bytes);
    if (v->is_reshaped)
        devices.count = 1;
    gs_placement placement;
    gs_place_evenly(&placement, &devices, v->whole.ndim, v->whole.shape, v->order);
    if (v->whole.size * gs_dtype_size(v->whole.dtype) / placement.count > room)
        return GS_OK;
    const gs_status status = allocate(v, &placement, array);
    return status == GS_NO_DEVICE_MEMORY && gs_last_error()->is_refusal ? GS_OK : status;
}

bool gs_variable_placement(const gs_variable *v, gs_placement *placement) {
    const gs_array *model = v->memory;
    if (!model)
        model = v->promised ? v->promised : v->pending->anchor;
    if (model)
        gs_placement_of(placement, model);
    else
        gs_placement_single(placement, v->trace->device);
    return v->memory || v->promised || placement->count == 1 ||
           (!v->pending->is_rearranged && model->ndim == v->whole.ndim &&
            model->size == v->whole.size);
}

gs_status gs_variable_allocate(gs_variable *v, gs_array **array) {
    gs_placement placement;
    *array = NULL;
    if (!v->is_host)
        return gs_variable_placement(v, &placement) ? allocate(v, &placement, array) : GS_OK;
    GS_TRY(gs_variable_allocate_resident(v, array));
    return *array ? GS_OK : v->trace->owner->allocate_on_host(v->trace, v, array);
}
