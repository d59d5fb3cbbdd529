/* When pending values are stored. Waiting fuses more, but a value may then be computed twice, and a
 * long loop would hoard nodes and memory. None of this changes a result. */
#include "trace/trace.h"

enum {
    FULL_NODES = 2 * GS_MAX_STEPS,
    FULL_REDUCTIONS =
        4 * GS_MAX_REDUCERS, /* at first; a loop that goes on then gets one pass at a time */
    FULL_BORROWINGS = GS_MAX_OPERANDS,
    FULL_ORPHANS = 4,
    FULL_BYTES = 256 << 20, /* of orphans; fewer are no burden */
    SMALL = 4096,           /* elements, that it costs nothing to store */
    MANY = 256,             /* variables, too many to carry along whatever they would take */
    DEEP = 16,              /* steps */
    COSTLY = 32,            /* in the units of an operation's cost */
};

static int64_t fullness_but_for_reducers(const gs_trace *t) {
    const gs_graph *g = t->graph;
    const int64_t no_burden =
        gs_min(FULL_BYTES, t->device ? 1 + t->device->capacity / 8 : FULL_BYTES);
    const int64_t orphans =
        100 * t->orphan_bytes / gs_max(no_burden, FULL_ORPHANS * t->largest_orphan);
    return gs_max(100 * (g->count - t->carried.nodes) / FULL_NODES,
                  gs_max(100 * t->borrowings / FULL_BORROWINGS, orphans));
}

int64_t gs_trace_fullness(const gs_trace *t) {
    const int64_t reducers = t->graph->reducers - t->carried.reducers;
    return gs_max(fullness_but_for_reducers(t),
                  t->is_long ? 100 * reducers / GS_MAX_REDUCERS : 100 * reducers / FULL_REDUCTIONS);
}

/* Whether it is better computed again than stored: it is far larger than what it is made from, as
 * an outer product or a constant is, or it would go to a file. */
static bool is_bulky(const gs_trace *t, const gs_node *node) {
    return (node->size > SMALL && node->size > 2 * node->largest_input) ||
           (node->is_from_store && gs_node_bytes(node) > t->spill_bytes);
}

static bool is_reduced(const gs_node *node) { return !node->is_from_data && node->largest_input; }

void gs_trace_choose_due(gs_trace *t, gs_occasion occasion) {
    if (occasion == GS_FOR_MEMORY || occasion == GS_FOR_SUMMARY || occasion == GS_FOR_RETURN)
        return;
    /* Each evaluation pays for the nodes that it carries over, so those must not wait for ever. */
    const bool is_stale = t->carried_in_all > FULL_NODES;
    const bool is_crowded =
        is_stale || (occasion == GS_FOR_ROOM && fullness_but_for_reducers(t) >= 100);
    if (is_crowded)
        t->carried_in_all = t->borrowings = t->orphan_bytes = t->largest_orphan = 0;
    t->is_long |= occasion == GS_FOR_ROOM;
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending) {
        const gs_node *node = v->pending;
        const bool was_read = v->last_read == t->evaluations;
        if (is_bulky(t, node))
            v->is_due |= node->weight > GS_MAX_STEPS / 2 || t->carried.variables > MANY;
        else if (is_crowded || occasion == GS_FOR_ROOM)
            v->is_due |=
                is_crowded || is_reduced(node) || node->size <= SMALL || node->weight >= DEEP;
        else if (occasion == GS_FOR_VALUE)
            v->is_due |= is_reduced(node) || (was_read && node->weight);
        else
            v->is_due |= was_read && is_reduced(node) && node->size <= SMALL;
    }
}

bool gs_variable_view_note_reading(const gs_variable_view *view) {
    gs_variable *v = view->variable;
    const gs_node *node = v->pending;
    const bool is_slice = v->memory && gs_array_store(v->memory) && view->size < v->whole.size;
    v->bytes_streamed += node || is_slice ? 0 : view->size * gs_dtype_size(view->dtype);
    v->readings += v->last_read != v->trace->evaluations;
    v->last_read = v->trace->evaluations;
    if (!node || is_bulky(v->trace, node))
        return false;
    const bool is_costly = node->cost >= COSTLY || node->follows_reducer;
    return v->readings > (is_costly ? 1 : 2) && (is_costly || node->weight);
}
