/* Makes views of variables, and finds what a view stands for at the moment: a node, or a view of
 * memory. */
#include "array/views.h"
#include "host/memory.h"
#include "trace/variable.h"

/* Makes a view of `source`. Its shape, and its `index` or `along`, are copied into the same
 * allocation. */
static gs_variable_view *derive(gs_variable_view *source, int kind, int ndim, const int64_t *shape,
                                const gs_index *index, const int64_t *along) {
    const size_t bytes =
        sizeof(gs_variable_view) + sizeof *shape * 2 * ndim + gs_index_bytes(index);
    gs_variable_view *view = gs_host_allocate(bytes);
    if (!view) {
        (void)GS_FAIL_HOST_MEMORY(bytes);
        return NULL;
    }
    int64_t *own_shape = (int64_t *)(view + 1), size = 1;
    for (int a = 0; a < ndim; a++) {
        own_shape[a] = index ? index->axis[a].length : shape[a];
        size *= own_shape[a];
    }
    *view = (gs_variable_view){
        .references = 1,
        .kind = kind,
        .variable = source->variable,
        .source = gs_variable_view_retain(source),
        .depth = source->depth + 1,
        .dtype = kind >= GS_REAL_PART ? gs_dtype_part(source->dtype) : source->dtype,
        .ndim = ndim,
        .size = size,
        .shape = own_shape,
    };
    if (index)
        view->index = memcpy(own_shape + ndim, index, gs_index_bytes(index));
    if (along)
        view->along = memcpy(own_shape + ndim, along, ndim * sizeof *along);
    return view;
}

gs_variable_view *gs_variable_view_index(gs_variable_view *source, const gs_index *index) {
    gs_index both;
    if (source->index) {
        gs_index_compose(&both, source->index, source->source->ndim, index);
        source = source->source;
        index = &both;
    }
    return index->ndim == source->ndim && gs_index_keeps_axes(index, source->ndim, source->shape)
               ? gs_variable_view_retain(source)
               : derive(source, GS_INDEXED, index->ndim, NULL, index, NULL);
}

gs_variable_view *gs_variable_view_part(gs_variable_view *source, int part) {
    return gs_is_complex(source->dtype)
               ? derive(source, GS_REAL_PART + part, source->ndim, source->shape, NULL, NULL)
               : gs_variable_view_retain(source);
}

gs_variable_view *gs_variable_view_reshaped(gs_variable_view *source, int ndim,
                                            const int64_t *shape, const int64_t *along) {
    if (along)
        return derive(source, GS_WALKED, ndim, shape, NULL, along);
    if (source->kind == GS_RESHAPED)
        source = source->source;
    return ndim == source->ndim && (!ndim || !memcmp(shape, source->shape, ndim * sizeof *shape))
               ? gs_variable_view_retain(source)
               : derive(source, GS_RESHAPED, ndim, shape, NULL, NULL);
}

bool gs_variable_view_is_read_only(const gs_variable_view *view) {
    while (view->source && !view->along)
        view = view->source;
    return view->along || view->variable->is_read_only;
}

static bool needs_strides(const gs_variable_view *view) {
    return view->kind == GS_RESHAPED || view->along;
}

gs_status gs_variable_view_apply(gs_array **array_view, const gs_variable_view *view,
                                 gs_array *base) {
    if (!view->source) {
        *array_view = gs_array_retain(base);
        return GS_OK;
    }
    gs_array *source;
    *array_view = NULL;
    GS_TRY(gs_variable_view_apply(&source, view->source, base));
    gs_status status;
    if (!source || (needs_strides(view) && source->shards > 1))
        status = GS_OK;
    else if (view->along)
        status = gs_view_walk(array_view, source, view->ndim, view->shape, view->along);
    else if (view->kind == GS_INDEXED)
        status = gs_view_index(array_view, source, view->index);
    else if (view->kind == GS_RESHAPED)
        status = gs_view_reshape(array_view, source, view->ndim, view->shape);
    else
        status = gs_view_part(array_view, source, (int)view->kind - GS_REAL_PART);
    gs_array_release(source);
    return status;
}

/* Takes a walk of a pending value. A walk needs strides, which a pending value lacks unless it
 * is a mere copy of a store. */
static gs_node *walk_node(gs_graph *graph, const gs_node *source, const gs_variable_view *view) {
    gs_array *array_view = NULL;
    const gs_status status =
        source->leaf && gs_array_store(source->leaf)
            ? gs_view_walk(&array_view, source->leaf, view->ndim, view->shape, view->along)
            : GS_OK;
    gs_node *leaf = array_view ? gs_graph_leaf(graph, array_view) : gs_graph_fail(graph, status);
    gs_array_release(array_view);
    return leaf;
}

static gs_node *leaf_of(gs_variable *v) {
    if (!v->leaf || v->leaf_evaluation != v->trace->evaluations || v->leaf->leaf != v->memory) {
        v->leaf = gs_graph_leaf(v->trace->graph, v->memory);
        v->leaf_evaluation = v->trace->evaluations;
    }
    return v->leaf;
}

gs_node *gs_variable_view_node(const gs_variable_view *view) {
    const gs_variable *v = view->variable;
    gs_graph *graph = v->trace->graph;
    if (!view->source)
        return v->pending ? v->pending : leaf_of(view->variable);
    /* Other views of a host variable stay view nodes, so the planner sees that they share
     * memory. */
    if (!v->pending && (!v->is_host || needs_strides(view))) {
        gs_array *array_view;
        const gs_status status = gs_variable_view_apply(&array_view, view, v->memory);
        gs_node *leaf =
            array_view ? gs_graph_leaf(graph, array_view) : gs_graph_fail(graph, status);
        gs_array_release(array_view);
        return leaf;
    }
    gs_node *source = gs_variable_view_node(view->source);
    switch (view->kind) {
    case GS_INDEXED: return gs_graph_index(graph, source, view->index);
    case GS_WALKED: return source ? walk_node(graph, source, view) : NULL;
    case GS_RESHAPED: return gs_graph_reshape(graph, source, view->ndim, view->shape);
    default:
        return gs_graph_unary(graph, view->kind == GS_REAL_PART ? GS_OP_real : GS_OP_imag, source);
    }
}

bool gs_variable_views_coincide(const gs_variable_view *a, const gs_variable_view *b) {
    return a == b || (a->index && b->index && a->source == b->source &&
                      gs_indices_equal(a->index, b->index, a->source->ndim));
}
