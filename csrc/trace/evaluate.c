/* One evaluation of a trace. It chooses what to materialize, runs that, and carries the rest
 * over to a new graph. */
#include <stdlib.h>

#include "array/views.h"
#include "graph/carry.h"
#include "host/memory.h"
#include "trace/trace.h"

/* Performs one copy at once, without replacing the graph. */
static gs_status copy(gs_trace *t, gs_array *to, gs_array *from, gs_occasion occasion) {
    gs_output output = {gs_graph_leaf(t->graph, from), to, .is_data_movement = true};
    return output.node ? t->owner->run(t, &output, 1, !from->is_host, occasion) : t->graph->status;
}

gs_status gs_variable_claim(gs_variable *v) {
    gs_trace *t = v->trace;
    /* A store needs no private home, because an explained call never writes to a store. */
    if (!t->is_explained || !v->is_borrowed || gs_array_store(v->home))
        return GS_OK;
    /* Check for aliasing now, while the variable's home still shows what it overlaps. */
    gs_variable_may_move(v);
    gs_array *own = NULL;
    GS_TRY(v->is_host ? t->owner->allocate_on_host(t, v, &own) : gs_variable_allocate(v, &own));
    gs_status status = copy(t, own, v->home, GS_FOR_PRIVACY);
    if (status == GS_OK)
        status = gs_graph_move_leaves(t->graph, v->home, own);
    if (status == GS_OK) {
        gs_variable_set_memory(v, &v->memory, v->memory == v->home ? own : v->memory);
        gs_variable_set_memory(v, &v->home, own);
        v->is_borrowed = false;
    }
    gs_array_release(own);
    return status;
}

static gs_status upload(gs_variable *v) {
    if (!v->memory || !v->memory->is_host || v->whole.size <= 1 ||
        2 * v->bytes_streamed < gs_array_bytes(v->memory))
        return GS_OK;
    gs_array *resident;
    v->bytes_streamed = 0;
    GS_TRY(gs_variable_allocate_resident(v, &resident));
    if (!resident)
        return GS_OK;
    gs_status status = copy(v->trace, resident, v->memory, GS_FOR_MEMORY);
    if (status == GS_OK)
        status = gs_graph_move_leaves(v->trace->graph, v->memory, resident);
    if (status == GS_OK) {
        gs_variable_set_memory(v, &v->memory, resident);
        gs_variable_set_memory(v, &v->spare, NULL);
    }
    gs_array_release(resident);
    return status;
}

/* A store's mask comes after its data, because reading the data yields the mask too. */
static gs_variable *next_to_upload(gs_trace *t) {
    GS_FOR_EACH (gs_variable, v, &t->streamed, in_streamed)
        if (v->whole.dtype != GS_BOOL || !t->spill_bytes)
            return v;
    return GS_LIST_FIRST(gs_variable, &t->streamed, in_streamed);
}

gs_status gs_trace_upload(gs_trace *t) {
    for (gs_variable *v; (v = next_to_upload(t));) {
        gs_list_remove(&v->in_streamed);
        gs_variable_view_retain(&v->whole); /* Another thread may drop it meanwhile. */
        const gs_status status = upload(v);
        gs_variable_view_release(&v->whole);
        GS_TRY(status);
    }
    return GS_OK;
}

gs_status gs_trace_protect_readers(gs_trace *t, const gs_array *array) {
    if (!GS_LIST_FIRST(gs_variable, &t->pending, in_pending))
        return GS_OK;
    GS_TRY(gs_graph_mark_readers(t->graph, array, false));
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
        if (v->pending->is_marked)
            v->is_due = true;
    return GS_OK;
}

typedef struct {
    gs_trace *trace;
    gs_occasion occasion;
    /* The variables that are being materialized. Each holds a reference, and has the output of
     * the same number. */
    gs_variable **materialized;
    gs_output *outputs;
    int count;
    bool has_arrays;
} evaluation;

/* Sets up the output that materializes the variable, and chooses the memory that it goes to. At
 * home, only the box that was written needs to be materialized. */
static gs_status aim(const evaluation *e, gs_variable *v, gs_output *output) {
    gs_trace *t = e->trace;
    *output =
        (gs_output){v->pending, .order = v->order, .is_data_movement = v->home && v->pending->leaf};
    if (!v->memory)
        return v->is_host || v->promised ? gs_variable_allocate(v, &output->array) : GS_OK;
    if (e->occasion != GS_FOR_RETURN && v->memory->is_host) {
        GS_TRY(gs_variable_allocate_resident(v, &output->array));
        if (output->array)
            return GS_OK;
    }
    if (e->occasion != GS_FOR_RETURN && v->memory == v->home)
        GS_TRY(gs_variable_claim(v));
    if (v->memory != v->home || !v->is_written) {
        output->array = gs_array_retain(v->memory);
        return GS_OK;
    }
    gs_index box;
    gs_index_box(&box, v->whole.ndim, v->low, v->high);
    output->node = gs_graph_index(t->graph, v->pending, &box);
    return output->node ? gs_view_index(&output->array, v->memory, &box) : t->graph->status;
}

/* Takes the variables that are due off the pending list, and gives each an output. If a variable
 * is materialized over its old values, the readers of those values become due in turn. */
static gs_status take_due(evaluation *e) {
    gs_trace *t = e->trace;
    for (int done = 0;;) {
        GS_FOR_EACH (gs_variable, v, &t->pending, in_pending) {
            e->outputs[e->count].array = NULL;
            if (v->is_due)
                e->materialized[e->count++] = gs_variable_view_retain(&v->whole)->variable;
        }
        if (done == e->count)
            return GS_OK;
        for (int i = done; i < e->count; i++)
            gs_list_remove(&e->materialized[i]->in_pending);
        for (; done < e->count; done++) {
            gs_variable *v = e->materialized[done];
            if (!v->is_host)
                e->has_arrays = true;
            GS_TRY(aim(e, v, &e->outputs[done]));
            if (v->memory)
                GS_TRY(gs_trace_protect_readers(t, e->outputs[done].array));
        }
    }
}

/* Updates a variable after the evaluation. If that did not run, the variable is pending again. */
static void conclude(gs_variable *v, gs_output *output, bool has_run) {
    gs_node *node = v->pending;
    if (has_run && (!v->memory || v->memory->is_host != output->array->is_host)) {
        gs_variable_set_memory(v, &v->memory, output->array);
        gs_variable_set_memory(v, &v->spare, NULL);
    }
    if (has_run && !v->is_aliased && (node->weight || node->follows_reducer))
        node->materialized = v->memory;
    gs_variable_set_pending(v, has_run ? NULL : node);
}

/* Copies the nodes of the variables that are still pending to the other graph, and frees the
 * rest. */
static gs_status carry_over(gs_trace *t) {
    gs_graph *old = t->graph, *new = t->next_graph;
    for (gs_node *node = old->first; node; node = node->next)
        node->is_marked = false;
    int64_t variables = 0;
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending) {
        v->pending->is_marked = true;
        variables++;
    }
    const gs_status status = gs_graph_carry(new, old);
    if (status == GS_OK) {
        GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
            v->pending = v->pending->successor;
        t->graph = new;
        t->next_graph = old;
    }
    for (gs_node *node = old->first; status != GS_OK && node; node = node->next) {
        node->materialized = NULL;
        node->state = (struct gs_node_state){.is_kept = false};
    }
    gs_graph_free(t->next_graph);
    gs_graph_init(t->next_graph);
    t->carried.nodes = t->graph->count;
    t->carried.reducers = t->graph->reducers;
    t->carried.variables = variables;
    t->carried_in_all = variables ? t->carried_in_all + variables + t->graph->count : 0;
    if (!variables)
        t->borrowings = t->orphan_bytes = t->largest_orphan = 0;
    t->evaluations++;
    return status;
}

static gs_status run(evaluation *e, const gs_writes *writes) {
    GS_TRY(take_due(e));
    const int count = writes ? writes->count : 0;
    for (int i = 0; i < count; i++)
        e->outputs[e->count + i] = writes->outputs[i];
    return e->trace->owner->run(e->trace, e->outputs, e->count + count,
                                e->has_arrays || (writes && writes->has_arrays), e->occasion);
}

gs_status gs_trace_evaluate(gs_trace *t, gs_occasion occasion, const gs_writes *writes) {
    if (!writes && occasion != GS_FOR_RETURN)
        GS_TRY(gs_trace_upload(t));
    gs_trace_choose_due(t, occasion);
    size_t most = 1 + (writes ? writes->count : 0);
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
        most++;
    const size_t bytes = most * (sizeof(gs_output) + sizeof(gs_variable *));
    evaluation e = {t, occasion, .outputs = gs_host_allocate(bytes)};
    if (!e.outputs)
        return GS_FAIL_HOST_MEMORY(bytes);
    e.materialized = (gs_variable **)(e.outputs + most);
    const gs_status status = run(&e, writes);
    const bool has_run = status == GS_OK && !(t->is_explained && occasion == GS_FOR_RETURN);
    for (int i = 0; i < e.count; i++)
        conclude(e.materialized[i], &e.outputs[i], has_run);
    const gs_status carried = carry_over(t);
    for (int i = 0; i < e.count; i++) {
        gs_array_release(e.outputs[i].array);
        gs_variable_view_release(&e.materialized[i]->whole);
    }
    free(e.outputs);
    return status == GS_OK ? carried : status;
}
