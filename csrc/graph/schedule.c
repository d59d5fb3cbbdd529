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
    return all->sink[all->count++] = sink;
}

/* A reducer writes results as they come, in native form and its own shape. Other destinations, and
 * results that are read again, go by way of a temporary. The planner sees to a library op's. */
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
    for (gs_node *node = all->graph->first; node; node = node->next)
        if (node->state.is_kept && !(node->state.sink = add_sink(all, gs_sink_that_keeps(node))))
            return GS_NO_HOST_MEMORY;
    for (gs_output *output = outputs; output < outputs + count; output++) {
        gs_sink *sink = output->node->state.sink;
        if (!sink || sink->output ||
            (output->array && !can_write_into(output->node, output->array))) {
            gs_node *node = output->node;
            if (!(sink =
                      add_sink(all, (gs_sink){node, .ndim = node->key.ndim, .shape = node->shape})))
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

/* Counts the passes that must still follow each sink. */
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

static bool can_join(const gs_sink *first, const gs_sink *sink) {
    if (sink->pass != UNSCHEDULED || is_library_op(first) || is_library_op(sink) ||
        sink->ndim != first->ndim ||
        (sink->ndim && memcmp(sink->shape, first->shape, sink->ndim * sizeof(int64_t)) != 0))
        return false;
    for (int i = 0; i < sink->input_count; i++) {
        const gs_sink *source = gs_node_base(sink->input[i])->state.sink;
        if (source && (source->pass == UNSCHEDULED || source->pass == first->pass))
            return false;
    }
    for (const gs_sink *member = first; member; member = member->next_in_pass)
        if ((member->is_reducer || member->reduced) && (sink->is_reducer || sink->reduced) &&
            member->reduced != sink->reduced)
            return false;
    const gs_array *here = anchor_of(first), *there = anchor_of(sink);
    return here && there ? gs_array_placed_alike(here, there) : here == there;
}

/* Starts each pass with the sink that most others wait for, and takes along whatever is ready. The
 * rest wait, and so get the chance to share a later pass over the same data. */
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
        schedule->pass[schedule->count++] = first; /* overwrites only entries already passed */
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
    *schedule = (gs_schedule){all.count == 1, all.sink};
    if (all.count > 1)
        form_passes(schedule, &all);
    return GS_OK;
}
