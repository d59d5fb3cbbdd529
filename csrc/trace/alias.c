/* Aliases, and what they stand for at the moment: a node, or a view of memory. */
#include "array/views.h"
#include "host/memory.h"
#include "trace/variable.h"

static gs_alias *derive(gs_alias *source, int kind, int ndim, const int64_t *shape,
                        const gs_index *index, const int64_t *along) {
    const size_t bytes = sizeof(gs_alias) + sizeof *shape * 2 * ndim + (index ? sizeof *index : 0);
    gs_alias *alias = gs_host_allocate(bytes);
    if (!alias)
        return (void)GS_FAIL_HOST_MEMORY(bytes), NULL;
    int64_t *own_shape = (int64_t *)(alias + 1), size = 1;
    for (int a = 0; a < ndim; a++)
        size *= own_shape[a] = index ? index->axis[a].length : shape[a];
    *alias = (gs_alias){1,
                        kind,
                        source->variable,
                        gs_alias_retain(source),
                        source->depth + 1,
                        kind >= GS_REAL_PART ? gs_dtype_part(source->dtype) : source->dtype,
                        ndim,
                        size,
                        own_shape,
                        index ? memcpy(own_shape + ndim, index, sizeof *index) : NULL,
                        along ? memcpy(own_shape + ndim, along, ndim * sizeof *along) : NULL};
    return alias;
}

gs_alias *gs_alias_index(gs_alias *source, const gs_index *index) {
    gs_index both;
    if (source->index) {
        gs_index_compose(&both, source->index, source->source->ndim, index);
        source = source->source;
        index = &both;
    }
    return index->ndim == source->ndim && gs_index_keeps_axes(index, source->ndim, source->shape)
               ? gs_alias_retain(source)
               : derive(source, GS_INDEXED, index->ndim, NULL, index, NULL);
}

gs_alias *gs_alias_part(gs_alias *source, int part) {
    return gs_is_complex(source->dtype)
               ? derive(source, GS_REAL_PART + part, source->ndim, source->shape, NULL, NULL)
               : gs_alias_retain(source);
}

gs_alias *gs_alias_reshaped(gs_alias *source, int ndim, const int64_t *shape,
                            const int64_t *along) {
    if (along)
        return derive(source, GS_WALKED, ndim, shape, NULL, along);
    source = source->kind == GS_RESHAPED ? source->source : source;
    return ndim == source->ndim && (!ndim || !memcmp(shape, source->shape, ndim * sizeof *shape))
               ? gs_alias_retain(source)
               : derive(source, GS_RESHAPED, ndim, shape, NULL, NULL);
}

bool gs_alias_is_read_only(const gs_alias *alias) {
    while (alias->source && !alias->along)
        alias = alias->source;
    return alias->along || alias->variable->is_read_only;
}

static bool needs_strides(const gs_alias *alias) {
    return alias->kind == GS_RESHAPED || alias->along;
}

gs_status gs_alias_view(gs_array **view, const gs_alias *alias, gs_array *base) {
    if (!alias->source)
        return *view = gs_array_retain(base), GS_OK;
    gs_array *source;
    *view = NULL;
    GS_TRY(gs_alias_view(&source, alias->source, base));
    const gs_status status =
        !source || (needs_strides(alias) && source->shards > 1) ? GS_OK
        : alias->along ? gs_view_walk(view, source, alias->ndim, alias->shape, alias->along)
        : alias->kind == GS_INDEXED  ? gs_view_index(view, source, alias->index)
        : alias->kind == GS_RESHAPED ? gs_view_reshape(view, source, alias->ndim, alias->shape)
                                     : gs_view_part(view, source, (int)alias->kind - GS_REAL_PART);
    gs_array_release(source);
    return status;
}

/* A walk needs strides, which a pending value lacks unless it is a mere copy of a store. */
static gs_node *walk_node(gs_graph *graph, const gs_node *source, const gs_alias *alias) {
    gs_array *view = NULL;
    const gs_status status =
        source->leaf && gs_array_store(source->leaf)
            ? gs_view_walk(&view, source->leaf, alias->ndim, alias->shape, alias->along)
            : GS_OK;
    gs_node *leaf = view ? gs_graph_leaf(graph, view) : gs_graph_fail(graph, status);
    gs_array_release(view);
    return leaf;
}

gs_node *gs_alias_node(const gs_alias *alias) {
    const gs_variable *v = alias->variable;
    gs_graph *graph = v->trace->graph;
    if (!alias->source)
        return v->pending ? v->pending : gs_graph_leaf(graph, v->memory);
    /* Views of a host variable stay nodes, by which the planner sees that they share their memory.
     */
    if (!v->pending && (!v->is_host || needs_strides(alias))) {
        gs_array *view;
        const gs_status status = gs_alias_view(&view, alias, v->memory);
        gs_node *leaf = view ? gs_graph_leaf(graph, view) : gs_graph_fail(graph, status);
        gs_array_release(view);
        return leaf;
    }
    gs_node *source = gs_alias_node(alias->source);
    switch (alias->kind) {
    case GS_INDEXED: return gs_graph_index(graph, source, alias->index);
    case GS_WALKED: return source ? walk_node(graph, source, alias) : NULL;
    case GS_RESHAPED: return gs_graph_reshape(graph, source, alias->ndim, alias->shape);
    default:
        return gs_graph_unary(graph, alias->kind == GS_REAL_PART ? GS_OP_real : GS_OP_imag, source);
    }
}

bool gs_aliases_coincide(const gs_alias *a, const gs_alias *b) {
    return a == b || (a->index && b->index && a->source == b->source &&
                      gs_indices_equal(a->index, b->index, a->source->ndim));
}
