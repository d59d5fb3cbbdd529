/* Writes to variables. A write is done in one of three ways:
 *
 * 1. A write to all of a variable waits. The variable then stands for the new node.
 *
 * 2. A write to most of a variable whose old values are still to be read rebuilds the variable
 * in other memory. A stencil then takes one pass, instead of one to a temporary and one back:
 *
 *       +---------+           +---------+
 *       |   old   |  ------>  |  +---+  |   The box comes from the node,
 *       |         |           |  |new|  |   and the border from the old values.
 *       +---------+           +--+---+--+
 *
 * 3. Any other write is made in place, at once. */
#include "array/views.h"
#include "graph/carry.h"
#include "trace/trace.h"

typedef struct {
    gs_variable_view *view;
    gs_variable *variable; /* The variable that the view belongs to. */
    /* The values to write. They are held in a variable, because a bare node would not outlast an
     * evaluation. This is NULL once they are taken. */
    gs_variable *values;
    /* For rebuilding, the frame is a view of all of the variable. `low` and `high` bound the box
     * of the frame that is written. */
    const gs_variable_view *frame;
    int64_t low[GS_MAX_DIMS], high[GS_MAX_DIMS];
} assignment;

/* Extends the variable's box of written elements, and records the box of this write. */
static void note_written(const gs_variable_view *view) {
    gs_variable *v = view->variable;
    const int ndim = v->whole.ndim;
    while (view->depth > 1)
        view = view->source;
    int64_t box[2 * GS_MAX_DIMS], *low = box, *high = box + ndim;
    gs_index_bounds(view->index, ndim, v->whole.shape, low, high);
    for (int a = 0; a < ndim; a++) {
        v->low[a] = v->is_written ? gs_min(v->low[a], low[a]) : low[a];
        v->high[a] = v->is_written ? gs_max(v->high[a], high[a]) : high[a];
    }
    v->is_written = true;
    if (memcmp(v->latest, box, sizeof *box * 2 * ndim) != 0)
        v->spare_has_border = false;
    memcpy(v->latest, box, sizeof *box * 2 * ndim);
}

/* Sets the frame and the box, and returns whether the write is to a box that is most of the
 * variable. */
static bool find_frame(assignment *a) {
    const gs_variable *v = a->variable;
    const gs_variable_view *frame = a->frame = a->view->index ? a->view->source : a->view;
    return frame->size == v->whole.size && frame->dtype == v->whole.dtype &&
           (!frame->source || !v->pending) && 2 * a->view->size >= frame->size &&
           gs_index_bounds(a->view->index, frame->ndim, frame->shape, a->low, a->high) ==
               a->view->size;
}

/* Returns whether the variable can simply stand for the node. It can if work on the node would
 * be placed on the same devices as work on the variable. */
static bool can_stand_for(const gs_variable *v, const gs_node *node) {
    const gs_array *anchor = node->anchor, *memory = v->memory;
    if (v->is_host || !memory)
        return v->is_host || !v->is_reshaped;
    if (!anchor)
        return memory->shards == 1 && memory->shard->device == v->trace->device;
    return gs_array_placed_alike(anchor, memory) &&
           (memory->shards == 1 ||
            (!node->is_rearranged && anchor->size == memory->size && anchor->ndim == memory->ndim));
}

/* Finds out whether any pending variable other than `ignored` reads the array. */
static gs_status is_read(gs_trace *t, const gs_array *array, const gs_variable *ignored,
                         bool *answer) {
    GS_TRY(gs_graph_mark_readers(t->graph, array, false));
    *answer = false;
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
        if (v != ignored && v->pending->is_marked)
            *answer = true;
    return GS_OK;
}

/* Finds out whether the elements about to be overwritten are still to be read: by other pending
 * variables, or by the write itself at other positions. */
static gs_status is_still_needed(const assignment *a, bool *by_others, bool *by_the_write) {
    gs_trace *t = a->variable->trace;
    gs_array *target;
    GS_TRY(gs_variable_view_apply(&target, a->view, a->variable->memory));
    const bool has_others = t->pending.next != t->pending.previous;
    gs_status status = has_others ? is_read(t, target, a->values, by_others) : GS_OK;
    if (status == GS_OK)
        status = gs_graph_mark_readers(t->graph, target, true);
    *by_the_write = a->values->pending && a->values->pending->is_marked;
    gs_array_release(target);
    return status;
}

/* Chooses the memory in which to rebuild the variable, or NULL to write in place. */
static gs_status choose_memory(assignment *a, gs_array **memory, bool *has_readers) {
    gs_variable *v = a->variable;
    *memory = NULL;
    if (!find_frame(a) || !gs_variable_may_move(v))
        return GS_OK;
    if (v->memory && v->memory->is_host)
        GS_TRY(gs_variable_allocate_resident(v, memory));
    if (*memory)
        return GS_OK;
    bool overlaps = false;
    if (v->memory)
        GS_TRY(v->pending ? is_read(v->trace, v->memory, NULL, has_readers)
                          : is_still_needed(a, has_readers, &overlaps));
    if (v->memory && !*has_readers && !overlaps)
        *memory = v->pending ? gs_array_retain(v->memory) : NULL;
    else if (v->spare)
        *memory = gs_array_retain(v->spare);
    else if (gs_variable_allocate(v, memory) != GS_OK)
        /* Writing in place needs no more memory, and will fail by itself if it must. */
        *memory = NULL;
    return GS_OK;
}

static gs_node *take_values(assignment *a) {
    gs_node *node = gs_variable_view_node(&a->values->whole);
    gs_variable_view_release(&a->values->whole);
    a->values = NULL;
    return node;
}

/* Adds the outputs that copy the border around the written box. There are two boxes for each
 * axis, which span only the written range of the axes further out. */
static gs_status add_border(const assignment *a, gs_node *old, gs_array *new, gs_output *outputs,
                            int *count) {
    gs_graph *graph = a->variable->trace->graph;
    int8_t order[GS_MAX_DIMS];
    gs_array_order(new, order);
    gs_index box;
    gs_index_identity(&box, new->ndim, new->shape);
    for (int i = 0; i < new->ndim; i++) {
        const int axis = (uint8_t)order[i];
        const int64_t edge[] = {0, a->low[axis], a->high[axis], new->shape[axis]};
        for (int side = 0; side < 4; side += 2) {
            box.start[axis] = edge[side];
            box.axis[axis].length = edge[side + 1] - edge[side];
            if (!box.axis[axis].length)
                continue;
            gs_output *output = &outputs[(*count)++];
            *output = (gs_output){gs_graph_index(graph, old, &box), .is_data_movement = true};
            GS_TRY(output->node ? gs_view_index(&output->array, new, &box) : graph->status);
        }
        box.start[axis] = edge[1];
        box.axis[axis].length = edge[2] - edge[1];
    }
    return GS_OK;
}

/* Materializes the written values. If `old` is not NULL, the border is copied from it as well. */
static gs_status materialize(assignment *a, bool rebuilds, gs_node *old) {
    gs_variable *v = a->variable;
    gs_trace *t = v->trace;
    gs_output outputs[1 + 2 * GS_MAX_AXES];
    outputs[0] = (gs_output){.node = take_values(a)};
    gs_writes writes = {outputs, 1, !v->is_host};
    gs_status status = outputs->node ? gs_variable_view_apply(&outputs->array, a->view, v->memory)
                                     : t->graph->status;
    gs_array *frame = NULL;
    if (status == GS_OK && old)
        status = gs_variable_view_apply(&frame, a->frame, v->memory);
    if (status == GS_OK && old)
        status = add_border(a, old, frame, outputs, &writes.count);
    gs_array_release(frame);
    if (status == GS_OK)
        status = gs_trace_protect_readers(t, rebuilds ? v->memory : outputs->array);
    if (status == GS_OK)
        status = gs_trace_evaluate(
            t, gs_node_is_reduced(outputs->node) ? GS_FOR_REDUCED_WRITE : GS_FOR_WRITE, &writes);
    for (int i = 0; i < writes.count; i++)
        gs_array_release(outputs[i].array);
    return status;
}

/* Rebuilds the variable in `memory`. The previous memory is kept as the spare if it must last
 * anyway, or if another rebuilding is likely. That also bounds how many old states pending
 * values can hold on to, because reusing the spare materializes its readers. */
static gs_status rebuild(assignment *a, gs_array *memory, bool has_readers) {
    gs_variable *v = a->variable;
    gs_node *node = gs_variable_view_node(&v->whole), *frame = gs_variable_view_node(a->frame);
    gs_variable *old = node && frame ? gs_variable_of_node(v->trace, node, v->is_host) : NULL;
    if (!old)
        return GS_NO_HOST_MEMORY;
    const bool is_plain = !v->pending && !a->frame->source;
    const bool has_border = is_plain && memory == v->spare && v->spare_has_border;
    if (memory != v->memory) {
        bool keeps = v->memory && v->memory->is_host == memory->is_host;
        if (keeps && !has_readers && !v->home) {
            v->rebuildings++;
            keeps = v->rebuildings > 2;
        }
        gs_variable_set_memory(v, &v->spare, keeps ? v->memory : NULL);
        gs_variable_set_memory(v, &v->memory, memory);
    }
    gs_variable_set_pending(v, NULL);
    const gs_status status = materialize(a, true, has_border ? NULL : frame);
    v->spare_has_border = is_plain && status == GS_OK;
    if (status != GS_OK)
        gs_variable_set_pending(v, gs_variable_view_node(&old->whole));
    gs_variable_view_release(&old->whole);
    return status;
}

static gs_status write_in_place(assignment *a) {
    gs_variable *v = a->variable;
    gs_array *whole;
    GS_TRY(gs_variable_view_memory(&v->whole, GS_FOR_MEMORY, &whole));
    gs_array_release(whole);
    if (!gs_array_store(v->memory))
        gs_variable_view_note_use(a->view);
    if (v->is_aliased && v->memory->is_host)
        gs_trace_drop_captured(v->trace);
    return materialize(a, false, NULL);
}

/* Gives a blank variable memory, without filling it. */
static gs_status leave_unfilled(gs_variable *v) {
    gs_array *memory = NULL;
    if (v->is_blank && !v->memory)
        GS_TRY(gs_variable_allocate(v, &memory));
    if (memory) {
        gs_variable_set_memory(v, &v->memory, memory);
        gs_variable_set_pending(v, NULL);
    }
    gs_array_release(memory);
    return GS_OK;
}

static gs_status write_now(assignment *a) {
    gs_variable *v = a->variable;
    GS_TRY(leave_unfilled(v));
    GS_TRY(gs_trace_upload(v->trace));
    if (v->memory == v->home)
        GS_TRY(gs_variable_claim(v));
    gs_array *memory;
    bool has_readers = false;
    GS_TRY(choose_memory(a, &memory, &has_readers));
    const gs_status status = memory ? rebuild(a, memory, has_readers) : write_in_place(a);
    gs_array_release(memory);
    return status;
}

gs_status gs_variable_view_write(gs_variable_view *view, gs_node *node) {
    gs_variable *v = view->variable;
    gs_graph *graph = v->trace->graph;
    if (!view->size)
        return GS_OK;
    note_written(view);
    if (!view->source && gs_variable_may_move(v) && can_stand_for(v, node)) {
        node = gs_graph_broadcast(graph, node, view->ndim, view->shape);
        if (!node)
            return graph->status;
        gs_variable_set_pending(v, node);
        return GS_OK;
    }
    assignment a = {view, v, .values = gs_variable_of_node(v->trace, node, v->is_host)};
    if (!a.values)
        return GS_NO_HOST_MEMORY;
    const gs_status status = write_now(&a);
    gs_variable_view_release(a.values ? &a.values->whole : NULL);
    return status;
}

gs_status gs_variable_view_open_for_writing(gs_variable_view *view, gs_array **array) {
    gs_variable *v = view->variable;
    gs_trace *t = v->trace;
    GS_TRY(gs_variable_claim(v));
    GS_TRY(gs_variable_view_memory(view, GS_FOR_MEMORY, array));
    gs_status status = gs_trace_protect_readers(t, *array);
    gs_array_release(*array);
    GS_TRY(status);
    GS_TRY(gs_trace_evaluate(t, GS_FOR_WRITE, &(gs_writes){NULL}));
    if (view->size)
        note_written(view);
    if (v->is_aliased && v->memory->is_host)
        gs_trace_drop_captured(t);
    return gs_variable_view_apply(array, view, v->memory);
}
