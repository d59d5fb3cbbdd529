/* All access to a trace's variables except writing: adding them, reading them, and asking for
 * their memory or layout. */
#include "array/views.h"
#include "cpu/cpu.h"
#include "plan/plan.h"
#include "trace/trace.h"

enum { MAX_DEPTH = 6 }; /* The longest chain of views that a reshaped view may be made from. */

void gs_trace_init(gs_trace *t, const gs_trace_owner *owner, gs_graph *graph,
                   gs_graph *next_graph) {
    *t = (gs_trace){.owner = owner, .graph = graph, .next_graph = next_graph};
    gs_list_init(&t->pending);
    gs_list_init(&t->arguments);
    gs_list_init(&t->streamed);
    gs_list_init(&t->placeholders);
}

void gs_variable_drop_argument(gs_variable *v) {
    if (v->in_arguments.next == &v->in_arguments)
        return;
    gs_list_remove(&v->in_arguments);
    gs_variable_view_release(&v->whole);
}

void gs_trace_drop_arguments(gs_trace *t) {
    for (gs_variable *v; (v = GS_LIST_FIRST(gs_variable, &t->arguments, in_arguments));)
        gs_variable_drop_argument(v);
}

static void set_captured(gs_trace *t, int64_t number, gs_variable *v) {
    gs_variable **place = &t->captured[number % GS_CAPTURED_KEPT], *old = *place;
    *place = v;
    gs_variable_view_release(old ? &old->whole : NULL);
}

void gs_trace_drop_captured(gs_trace *t) {
    for (int i = 0; i < GS_CAPTURED_KEPT; i++)
        set_captured(t, i, NULL);
}

static gs_variable *at_home_in(gs_trace *t, gs_array *array) {
    gs_variable *v = gs_variable_of_array(t, array);
    if (v)
        v->home = gs_array_retain(array);
    return v;
}

gs_status gs_trace_add_argument(gs_trace *t, gs_array *array, gs_variable_view **view) {
    gs_variable *v = at_home_in(t, array);
    if (!v)
        return GS_NO_HOST_MEMORY;
    v->is_from_arguments = v->is_borrowed = true;
    gs_list_append(&t->arguments, &v->in_arguments);
    *view = gs_variable_view_retain(&v->whole);
    return GS_OK;
}

gs_status gs_trace_capture(gs_trace *t, gs_array *array, gs_variable_view **view) {
    gs_variable *v = NULL;
    for (int i = 0; i < GS_CAPTURED_KEPT; i++)
        if (t->captured[i] && gs_views_coincide(t->captured[i]->home, array))
            v = t->captured[i];
    *view = NULL;
    if (!v) {
        v = at_home_in(t, array);
        if (!v)
            return GS_NO_HOST_MEMORY;
        set_captured(t, t->captures++, v);
    }
    *view = gs_variable_view_retain(&v->whole);
    return GS_OK;
}

gs_status gs_variable_send_home(gs_variable *v) {
    gs_trace *t = v->trace;
    const bool needs_home = v->is_host && !v->home && !(v->memory && v->memory->is_host);
    const bool is_away = needs_home || (v->home && v->memory != v->home);
    if (is_away && !v->pending && (needs_home || v->is_written)) {
        gs_node *values = gs_graph_leaf(t->graph, v->memory);
        if (!values)
            return t->graph->status;
        gs_variable_set_pending(v, values);
    }
    if (needs_home) {
        GS_TRY(t->owner->allocate_on_host(t, v, &v->home));
        /* This makes the evaluation write all of the variable to its new home. */
        v->is_written = false;
    }
    if (is_away)
        gs_variable_set_memory(v, &v->memory, v->home);
    gs_variable_set_memory(v, &v->spare, NULL);
    v->is_due = v->pending;
    return GS_OK;
}

/* Sends the variable home and marks it as aliased, so that it never moves again. */
static gs_status fix_memory(gs_variable *v) {
    GS_TRY(gs_variable_send_home(v));
    v->is_aliased = true;
    return GS_OK;
}

static bool has_due(const gs_trace *t) {
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
        if (v->is_due)
            return true;
    return false;
}

gs_status gs_trace_reach(gs_trace *t, const gs_array *array, bool will_be_written) {
    bool is_any_due = false;
    GS_FOR_EACH (gs_variable, v, &t->arguments, in_arguments) {
        if (gs_views_may_overlap(array, v->home)) {
            GS_TRY(fix_memory(v));
            if (v->is_due)
                is_any_due = true;
        }
    }
    if (will_be_written) {
        GS_TRY(gs_trace_protect_readers(t, array));
        is_any_due |= has_due(t);
    }
    if (will_be_written && array->is_host)
        gs_trace_drop_captured(t);
    return is_any_due ? gs_trace_evaluate(t, GS_FOR_MEMORY, NULL) : GS_OK;
}

static gs_status materialize(gs_variable *v, gs_occasion occasion) {
    v->is_due = v->pending;
    return v->is_due ? gs_trace_evaluate(v->trace, occasion, NULL) : GS_OK;
}

gs_status gs_trace_read(gs_trace *t, gs_variable_view *const *views, int count, gs_node **nodes) {
    for (int i = 0; i < count; i++)
        if (views[i] && gs_variable_view_note_reading(views[i]))
            GS_TRY(materialize(views[i]->variable, GS_FOR_MEMORY));
    for (int i = 0; i < count; i++) {
        if (!views[i])
            continue;
        nodes[i] = gs_variable_view_node(views[i]);
        if (!nodes[i]) {
            GS_TRY(t->graph->status);
            GS_TRY(materialize(views[i]->variable, GS_FOR_MEMORY));
            i = -1; /* The nodes so far went with the old graph, so start again. */
        }
    }
    return GS_OK;
}

gs_status gs_variable_view_memory(gs_variable_view *view, gs_occasion occasion, gs_array **array) {
    GS_TRY(materialize(view->variable, occasion));
    return gs_variable_view_apply(array, view, view->variable->memory);
}

gs_status gs_variable_view_fix_memory(gs_variable_view *view, gs_array **array) {
    GS_TRY(gs_variable_claim(view->variable));
    GS_TRY(fix_memory(view->variable));
    return gs_variable_view_memory(view, GS_FOR_VALUE, array);
}

/* Makes a variable that was spilled to a store stand for the values in it. */
static gs_status leave_store(gs_variable *v) {
    gs_node *values = v->pending ? v->pending : gs_graph_leaf(v->trace->graph, v->memory);
    if (!values)
        return v->trace->graph->status;
    gs_variable_set_pending(v, values);
    gs_variable_set_memory(v, &v->memory, NULL);
    gs_variable_set_memory(v, &v->home, NULL);
    return GS_OK;
}

gs_status gs_variable_hand_over(gs_variable *v) {
    gs_trace *t = v->trace;
    const gs_array *place = v->home ? v->home : v->memory;
    if (place && gs_array_store(place))
        GS_TRY(leave_store(v));
    GS_TRY(gs_variable_claim(v));
    const int64_t spill_bytes = t->spill_bytes;
    t->spill_bytes = 0;
    const gs_status status = fix_memory(v);
    t->spill_bytes = spill_bytes;
    GS_TRY(status);
    v->is_exposed = true;
    GS_TRY(materialize(v, GS_FOR_VALUE));
    GS_TRY(gs_trace_protect_readers(t, v->memory));
    return has_due(t) ? gs_trace_evaluate(t, GS_FOR_MEMORY, NULL) : GS_OK;
}

gs_status gs_trace_materialize_only_due(gs_trace *t, gs_occasion occasion) {
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
        if (v->last_read == t->evaluations && v->readings)
            v->readings--;
    return gs_trace_evaluate(t, occasion, NULL);
}

/* Gives the view as it would be in newly allocated memory. The caller may then rely on the
 * placement, so it is promised. A plan could otherwise choose it from any of the pass's
 * operands. */
static gs_status dense_layout(gs_variable_view *view, gs_array **array_view) {
    gs_variable *v = view->variable;
    gs_placement placement;
    gs_placement_single(&placement, &gs_cpu);
    while (!v->is_host && !gs_variable_placement(v, &placement))
        GS_TRY(materialize(v, GS_FOR_MEMORY));
    gs_array *base;
    GS_TRY(gs_array_lay_out(&base, v->whole.dtype, v->whole.ndim, v->whole.shape, v->order,
                            &placement));
    for (int s = 0; s < base->shards; s++)
        base->shard[s].data = (char *)GS_FIRST_PLANNED_ADDRESS;
    if (v->trace->is_spread && !v->is_host && !v->memory && !v->promised)
        v->promised = gs_array_retain(base);
    const gs_status status = gs_variable_view_apply(array_view, view, base);
    gs_array_release(base);
    return status;
}

gs_status gs_variable_view_layout(gs_variable_view *view, gs_array **array) {
    const gs_variable *v = view->variable;
    gs_array *fixed = v->is_aliased && v->memory ? v->memory : v->home;
    return fixed ? gs_variable_view_apply(array, view, fixed) : dense_layout(view, array);
}

/* Finds out whether strides can express the view, in the layout that `lay_out` gives. */
static gs_status is_view(gs_variable_view *view,
                         gs_status (*lay_out)(gs_variable_view *, gs_array **), bool *answer) {
    gs_array *array_view;
    GS_TRY(lay_out(view, &array_view));
    *answer = array_view;
    gs_array_release(array_view);
    return GS_OK;
}

/* Fixes the view's memory, and makes a separate variable on that memory. */
static gs_status detach(gs_variable_view *view, gs_variable_view **result) {
    gs_array *array;
    GS_TRY(gs_variable_view_fix_memory(view, &array));
    gs_variable *v = gs_variable_of_array(view->variable->trace, array);
    gs_array_release(array);
    if (!v)
        return GS_NO_HOST_MEMORY;
    v->is_aliased = true;
    v->is_exposed = view->variable->is_exposed;
    v->is_from_arguments = view->variable->is_from_arguments;
    *result = &v->whole;
    return GS_OK;
}

gs_status gs_variable_view_reshape(gs_variable_view *source, int ndim, const int64_t *shape,
                                   const int64_t *along, gs_variable_view **result) {
    gs_variable *v = source->variable;
    gs_variable_view *view = gs_variable_view_reshaped(source, ndim, shape, along);
    if (!view)
        return GS_NO_HOST_MEMORY;
    bool is_view_now = false, stays_view = false;
    gs_status status = is_view(view, gs_variable_view_layout, &is_view_now);
    if (is_view_now && view->depth <= MAX_DEPTH &&
        !(v->is_host && v->memory && v->memory->shards > 1))
        status = is_view(view, dense_layout, &stays_view);
    *result = stays_view ? gs_variable_view_retain(view) : NULL;
    if (stays_view)
        v->is_reshaped = true;
    if (status == GS_OK && is_view_now && !stays_view)
        status = detach(view, result);
    gs_variable_view_release(view);
    return status;
}
