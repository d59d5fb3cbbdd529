/* Makes a sink for each kept node and each output, and puts sinks that can run together in one
 * pass. */
#include "graph/schedule.h"

#include <stdlib.h>

enum { UNSCHEDULED = -1 };

typedef struct {
    gs_graph *graph;
    gs_encoding *encoding;
    gs_sink **sink;
    int count;
} sinks;

static gs_sink *add_sink(sinks *all, gs_sink draft) {
    gs_sink *sink = gs_arena_allocate(&all->graph->arena, sizeof *sink);
    if (!sink)
        return NULL;
    *sink = draft;
    sink->pass = UNSCHEDULED;
    sink->number = all->count;
    all->sink[all->count++] = sink;
    return sink;
}

/* Returns whether the sink that materializes `node` can write straight into `array`. A reducer
 * writes its results aligned, in native byte order and in its own shape. Other destinations, and
 * results that are read again, go through a temporary. The planner makes any copy that a library
 * op's destination needs. */
static bool can_write_into(const gs_node *node, const gs_array *array) {
    uintptr_t bits = 0;
    for (const gs_shard *shard = array->shard; shard < array->shard + array->shards; shard++) {
        bits |= (uintptr_t)shard->data;
        for (int a = 0; a < array->ndim; a++)
            bits |= (uintptr_t)shard->stride[a];
    }
    const bool is_native = !array->is_swapped && bits % gs_dtype_alignment(array->dtype) == 0;
    return (node->library_op || (node->key.kind == GS_NODE_REDUCER && is_native)) &&
           node->state.users == 1 && array->ndim == node->key.ndim && array->size == node->size;
}

static gs_status make_sinks(sinks *all, gs_output *outputs, int count) {
    for (gs_node *node = all->graph->first; node; node = node->next) {
        if (!node->state.is_kept)
            continue;
        node->state.sink = add_sink(all, gs_sink_that_keeps(node));
        if (!node->state.sink)
            return GS_NO_HOST_MEMORY;
    }
    for (gs_output *output = outputs; output < outputs + count; output++) {
        gs_sink *sink = output->node->state.sink;
        if (!sink || sink->output ||
            (output->array && !can_write_into(output->node, output->array))) {
            gs_node *node = output->node;
            sink = add_sink(all, (gs_sink){node, .ndim = node->key.ndim, .shape = node->shape});
            if (!sink)
                return GS_NO_HOST_MEMORY;
            if (output->array) {
                sink->ndim = output->array->ndim;
                sink->shape = output->array->shape;
            }
        }
        sink->output = output;
    }
    return GS_OK;
}

/* Sets `passes_after` in each sink, and records what each sink reads. */
static void count_passes_after(const sinks *all) {
    for (int s = all->count - 1; s >= 0; s--) {
        gs_sink *sink = all->sink[s];
        gs_encode(all->encoding, sink);
        sink->reduced = all->encoding->reduced;
        sink->input_count = gs_encoding_reads(all->encoding);
        for (int i = 0; i < sink->input_count; i++) {
            sink->input[i] = all->encoding->input[i];
            gs_sink *source = gs_node_base(sink->input[i])->state.sink;
            if (source)
                source->passes_after = (int)gs_max(source->passes_after, sink->passes_after + 1);
        }
    }
}

static int most_awaited_first(const void *a, const void *b) {
    const gs_sink *first = *(gs_sink *const *)a, *second = *(gs_sink *const *)b;
    return first->passes_after != second->passes_after ? second->passes_after - first->passes_after
                                                       : first->number - second->number;
}

static const gs_array *anchor_of(const gs_sink *sink) {
    const gs_array *out = sink->output ? sink->output->array : NULL;
    return out && !out->is_host && !sink->is_reducer ? out : sink->node->anchor;
}

static bool is_library_op(const gs_sink *sink) {
    return sink->node->library_op && sink->node->state.sink == sink;
}

static const gs_node *largest_input(const gs_sink *sink) {
    const gs_node *largest = sink->node;
    for (int i = 0; i < sink->input_count; i++)
        if (sink->input[i]->size > largest->size)
            largest = sink->input[i];
    return largest;
}

/* Returns whether two reducers read their data in different orders, as A @ u and v @ A do. One pass
 * would have to transpose one of them, which costs more than a second pass. */
static bool read_crosswise(const gs_sink *a, const gs_sink *b) {
    const gs_node *x = largest_input(a), *y = largest_input(b);
    if (!a->is_reducer || !b->is_reducer || x->size != y->size || x->key.ndim != y->key.ndim)
        return false;
    return x->order && y->order ? memcmp(x->order, y->order, x->key.ndim) != 0
                                : x->order != y->order;
}

static const gs_store *store_read_by(const gs_sink *sink, int input) {
    const gs_array *leaf = gs_node_base(sink->input[input])->leaf;
    return leaf ? gs_array_store(leaf) : NULL;
}

/* Returns whether two reducers read stores, but none in common. One pass would save no reading, and
 * each store's slabs would have too few chunks for all the threads. */
static bool read_other_stores(const gs_sink *a, const gs_sink *b) {
    bool read_stores = false;
    for (int i = 0; a->is_reducer && b->is_reducer && i < a->input_count; i++) {
        const gs_store *first = store_read_by(a, i);
        for (int j = 0; first && j < b->input_count; j++) {
            const gs_store *second = store_read_by(b, j);
            if (second && second->identity == first->identity)
                return false;
            read_stores |= second != NULL;
        }
    }
    return read_stores;
}

/* Returns whether `sink` can be in the pass that starts with `first`. The two must agree in
 * shape, reduced axes and placement, and all that `sink` reads must come from earlier passes. */
static bool can_join(const gs_sink *first, const gs_sink *sink) {
    if (sink->pass != UNSCHEDULED || is_library_op(first) || is_library_op(sink) ||
        sink->ndim != first->ndim || read_crosswise(first, sink) ||
        (sink->ndim && memcmp(sink->shape, first->shape, sink->ndim * sizeof(int64_t)) != 0))
        return false;
    for (int i = 0; i < sink->input_count; i++) {
        const gs_sink *source = gs_node_base(sink->input[i])->state.sink;
        if (source && (source->pass == UNSCHEDULED || source->pass == first->pass))
            return false;
    }
    bool is_unrelated = true;
    for (const gs_sink *member = first; member; member = member->next_in_pass) {
        if ((member->is_reducer || member->reduced) && (sink->is_reducer || sink->reduced) &&
            member->reduced != sink->reduced)
            return false;
        is_unrelated &= read_other_stores(member, sink);
    }
    if (is_unrelated)
        return false;
    const gs_array *here = anchor_of(first), *there = anchor_of(sink);
    return here && there ? gs_array_placed_alike(here, there) : here == there;
}

/* Starts each pass with the sink that has the longest chain of passes waiting for it, and adds
 * whichever other sinks are ready. The rest wait, and so get the chance to share a later pass
 * over the same data. */
static void form_passes(gs_schedule *schedule, const sinks *all) {
    count_passes_after(all);
    qsort(all->sink, all->count, sizeof(gs_sink *), most_awaited_first);
    for (int s = 0; s < all->count; s++) {
        gs_sink *first = all->sink[s], *last = first;
        if (first->pass != UNSCHEDULED)
            continue;
        first->pass = schedule->count;
        for (int other = s + 1; other < all->count; other++) {
            if (!can_join(first, all->sink[other]))
                continue;
            last->next_in_pass = all->sink[other];
            if (!gs_encode(all->encoding, first)) {
                last->next_in_pass = NULL;
                break;
            }
            last = last->next_in_pass;
            last->pass = first->pass;
        }
        /* This is the array of sinks too, but the loop is past this entry. */
        schedule->pass[schedule->count++] = first;
    }
}

gs_status gs_schedule_make(gs_schedule *schedule, gs_encoding *encoding, gs_output *outputs,
                           int count, gs_keep_options options) {
    gs_graph *graph = encoding->graph;
    gs_choose_kept_nodes(encoding, outputs, count, options);
    sinks all = {graph, encoding,
                 gs_arena_allocate(&graph->arena, (graph->count + count) * sizeof(gs_sink *)), 0};
    if (!all.sink)
        return GS_NO_HOST_MEMORY;
    GS_TRY(make_sinks(&all, outputs, count));
    *schedule = (gs_schedule){.count = all.count == 1 ? 1 : 0, .pass = all.sink};
    if (all.count > 1)
        form_passes(schedule, &all);
    return GS_OK;
}
