/* Decides when pending values are materialized. Waiting fuses more, but a value may then be
 * computed twice, and a long loop would hoard nodes and memory. None of this changes a result. */
#include "trace/trace.h"

enum {
    FULL_NODES = 2 * GS_MAX_STEPS,
    /* This many reducers fill a trace the first time. A loop that goes on then gets one pass at
     * a time. */
    FULL_REDUCTIONS = 4 * GS_MAX_REDUCERS,
    FULL_BORROWINGS = GS_MAX_OPERANDS,
    /* Orphans fill a trace once they take this many times the bytes of the largest of them. */
    FULL_ORPHANS = 4,
    FULL_BYTES = 256 << 20, /* Fewer bytes of orphans than this are no burden. */
    SMALL = 4096,           /* Materializing this many elements costs next to nothing. */
    /* More variables than this are too many to carry along, whatever memory they would take. */
    MANY = 256,
    DEEP = 16,   /* An expression of this many steps is deep. */
    COSTLY = 32, /* An expression is costly from here on, in the units of an operation's cost. */
    REPEATED_STEPS = 6, /* So is one whose slices have this many steps together. */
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

/* Returns whether the node is better computed again than materialized. Either it is far larger
 * than what it is made from, as an outer product or a constant is, or it would go to a file. */
static bool is_bulky(const gs_trace *t, const gs_node *node) {
    return (node->size > SMALL && node->size > 2 * node->largest_input) ||
           (node->is_from_store && gs_node_bytes(node) > t->spill_bytes);
}

void gs_trace_choose_due(gs_trace *t, gs_occasion occasion) {
    if (occasion == GS_FOR_MEMORY || occasion == GS_FOR_SUMMARY || occasion == GS_FOR_RETURN)
        return;
    /* Each evaluation pays for the nodes that it carries over, so those nodes must not wait for
     * ever. */
    const bool is_stale = t->carried_in_all > FULL_NODES;
    const bool is_crowded =
        is_stale || (occasion == GS_FOR_ROOM && fullness_but_for_reducers(t) >= 100);
    if (is_crowded)
        t->carried_in_all = t->borrowings = t->orphan_bytes = t->largest_orphan = 0;
    if (occasion == GS_FOR_ROOM)
        t->is_long = true;
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending) {
        const gs_node *node = v->pending;
        const bool was_read = v->last_read == t->evaluations;
        bool is_worth_it;
        if (is_bulky(t, node))
            is_worth_it = node->weight > GS_MAX_STEPS / 2 || t->carried.variables > MANY;
        else if (is_crowded)
            is_worth_it = true;
        else if (occasion == GS_FOR_ROOM)
            is_worth_it = gs_node_is_reduced(node) || node->size <= SMALL || node->weight >= DEEP;
        else if (occasion == GS_FOR_VALUE)
            is_worth_it = gs_node_is_reduced(node) || (was_read && node->weight);
        else if (occasion == GS_FOR_REDUCED_WRITE)
            is_worth_it = gs_node_is_reduced(node);
        else
            is_worth_it = was_read && gs_node_is_reduced(node) && node->size <= SMALL;
        if (is_worth_it)
            v->is_due = true;
    }
}

void gs_trace_make_due(gs_trace *t, bool includes_bulky) {
    GS_FOR_EACH (gs_variable, v, &t->pending, in_pending)
        v->is_due |= includes_bulky || !is_bulky(t, v->pending);
}

bool gs_variable_view_note_reading(const gs_variable_view *view) {
    gs_variable *v = view->variable;
    const gs_node *node = v->pending;
    const bool is_slice = v->memory && gs_array_store(v->memory) && view->size < v->whole.size;
    if (!node && !is_slice)
        gs_variable_view_note_use(view);
    if (v->last_read != v->trace->evaluations)
        v->readings++;
    v->last_read = v->trace->evaluations;
    if (!node || is_bulky(v->trace, node))
        return false;
    /* A small part of a long expression may be computed through a temporary for all of it. A loop
     * that records one element at each step would then hold them all at once. */
    if (node->weight > DEEP && view->size <= SMALL && node->size > SMALL) {
        v->trace->orphan_bytes += FULL_ORPHANS * gs_node_bytes(node);
        v->trace->largest_orphan = gs_max(v->trace->largest_orphan, gs_node_bytes(node));
    }
    /* A stencil computes it again for each slice, and the next step of a loop builds on it. */
    v->slicings += view->size < node->size && 2 * view->size > node->size;
    const bool is_repeated = v->slicings > 1 && v->slicings * node->weight >= REPEATED_STEPS;
    const bool is_costly = node->cost >= COSTLY || node->follows_reducer || is_repeated;
    return v->readings > (is_costly ? 1 : 2) && (is_costly || node->weight);
}
