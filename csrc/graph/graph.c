#include "graph/graph.h"

#include "array/views.h"
#include "cpu/loops.h"
#include "graph/nodes.h"

/* Slicing an expression slices its operands instead, and so costs no pass. Beyond this many steps
 * the copies would outweigh one, as in a stencil that is applied again and again. */
enum { MAX_SLICED_WEIGHT = 64 };

static void begin_draft(gs_node *draft, gs_node_kind kind, gs_dtype dtype, int ndim,
                        const int64_t *shape) {
    memset(draft, 0, offsetof(gs_node, anchor));
    draft->key.kind = kind;
    draft->key.dtype = dtype;
    draft->key.ndim = ndim;
    draft->shape = shape;
}

gs_node *gs_graph_constant(gs_graph *graph, gs_dtype dtype, gs_scalar value, int ndim,
                           const int64_t *shape) {
    gs_node draft;
    begin_draft(&draft, GS_NODE_CONSTANT, dtype, ndim, shape);
    for (size_t i = 0; i < sizeof value; i++)
        draft.key.value.byte[i] = value.byte[i & (gs_dtype_size(dtype) - 1)];
    return gs_graph_intern(graph, &draft);
}

/* One element of host memory travels with the launch. */
static gs_node *read_constant(gs_graph *graph, const gs_array *array, const int64_t *position,
                              int ndim, const int64_t *shape) {
    const char *data = array->shard->data;
    for (int a = 0; position && a < array->ndim; a++)
        data += position[a] * array->shard->stride[a];
    const int swap = array->is_swapped ? gs_dtype_alignment(array->dtype) - 1 : 0;
    gs_scalar value = {{0}};
    value.word[0] = gs_is_iota_address(data) ? gs_iota_value_at(data) : 0;
    for (int i = 0; !gs_is_iota_address(data) && i < gs_dtype_size(array->dtype); i++)
        value.byte[i] = data[i ^ swap];
    return gs_graph_constant(graph, array->dtype, value, ndim, shape);
}

gs_node *gs_graph_leaf(gs_graph *graph, gs_array *array) {
    if (array->is_host && array->size == 1 && !gs_array_store(array))
        return read_constant(graph, array, NULL, array->ndim, array->shape);
    gs_node draft;
    int8_t order[GS_MAX_DIMS];
    begin_draft(&draft, GS_NODE_LEAF, array->dtype, array->ndim, array->shape);
    draft.leaf = array;
    draft.order = array->ndim > 1 && gs_array_order(array, order) ? order : NULL;
    return gs_graph_intern(graph, &draft);
}

/* Broadcasts the shape of `node` into `shape`, or fails with NumPy's message. */
static gs_status broadcast(int *ndim, int64_t shape[GS_MAX_DIMS], const gs_node *node) {
    const int added = (int)gs_max(0, node->key.ndim - *ndim);
    for (int a = 1; a <= *ndim && a <= node->key.ndim; a++) {
        const int64_t have = shape[*ndim - a], other = node->shape[node->key.ndim - a];
        if (have != other && have != 1 && other != 1)
            return GS_FAIL(GS_BAD_VALUE,
                           "operands could not be broadcast together with shapes %s %s",
                           gs_shape_format(*ndim, shape).text,
                           gs_shape_format(node->key.ndim, node->shape).text);
    }
    for (int a = *ndim + added - 1; added && a >= 0; a--)
        shape[a] = a < added ? 1 : shape[a - added];
    *ndim += added;
    for (int a = 1; a <= node->key.ndim; a++)
        if (shape[*ndim - a] == 1)
            shape[*ndim - a] = node->shape[node->key.ndim - a];
    return GS_OK;
}

/* A result takes the memory order of its full-sized inputs if they agree, as in NumPy. */
static const int8_t *agreed_order(gs_node *const *inputs, int count, int ndim,
                                  const int64_t *shape) {
    const int8_t *order = NULL;
    for (int i = 0; i < count; i++) {
        const gs_node *input = inputs[i];
        if (input->key.kind == GS_NODE_CONSTANT || input->key.ndim != ndim || ndim < 2 ||
            memcmp(input->shape, shape, ndim * sizeof *shape) != 0)
            continue;
        if (!input->order || (order && memcmp(order, input->order, ndim) != 0))
            return NULL;
        order = input->order;
    }
    return order;
}

gs_node *gs_graph_apply(gs_graph *graph, int code, gs_dtype result, gs_node *const *inputs,
                        int arity) {
    int ndim = 0;
    int64_t shape[GS_MAX_DIMS];
    for (int i = 0; i < arity; i++) {
        if (!inputs[i])
            return NULL;
        const gs_status status = broadcast(&ndim, shape, inputs[i]);
        if (status != GS_OK)
            return gs_graph_fail(graph, status);
    }
    if (inputs[0]->key.kind == GS_NODE_CONSTANT &&
        (code >= GS_STEP_CODE(GS_OP_to_BOOL, 0) || code / GS_DTYPE_COUNT == GS_OP_real))
        return gs_graph_constant(graph, result, gs_cpu_step(code, inputs[0]->key.value), ndim,
                                 shape);
    gs_node draft;
    begin_draft(&draft, GS_NODE_STEP, result, ndim, shape);
    draft.key.code = code;
    for (int i = 0; i < arity; i++)
        draft.key.input[i] = inputs[i];
    draft.order = agreed_order(inputs, arity, ndim, shape);
    return gs_graph_intern(graph, &draft);
}

int gs_reduced_shape(int64_t *result, int ndim, const int64_t *shape, uint64_t axes,
                     bool keepdims) {
    int kept = 0;
    for (int a = 0; a < ndim; a++)
        if (!gs_has_bit(axes, a) || keepdims)
            result[kept++] = gs_has_bit(axes, a) ? 1 : shape[a];
    return kept;
}

/* The memory order of a node whose axis a is `source[a]` of `from`; NULL if that is C order. */
static const int8_t *follow_order(int8_t *order, int ndim, const int64_t *source, int from_ndim,
                                  const int8_t *from_order) {
    int count = 0;
    for (int a = 0; a < ndim; a++)
        if (source[a] == GS_NEW_AXIS)
            order[count++] = (int8_t)a;
    int latest = -1;
    bool is_c_order = true;
    for (int i = 0; i < from_ndim; i++) {
        for (int a = 0; a < ndim; a++) {
            if (source[a] == (from_order ? from_order[i] : i)) {
                order[count++] = (int8_t)a;
                is_c_order &= a > latest;
                latest = a;
            }
        }
    }
    return is_c_order ? NULL : order;
}

/* Gives a reducer or a scatter-add its inputs, and the shape that they broadcast to. */
static bool take_domain(gs_graph *graph, gs_node *draft, gs_node *a, gs_node *b, int64_t *domain) {
    draft->key.input[0] = a;
    draft->key.input[1] = b;
    draft->domain = domain;
    gs_status status = broadcast(&draft->domain_ndim, domain, a);
    status = status == GS_OK ? broadcast(&draft->domain_ndim, domain, b) : status;
    return status == GS_OK || gs_graph_fail(graph, status);
}

gs_node *gs_graph_apply_reducer(gs_graph *graph, gs_reducer reducer, gs_node *a, gs_node *b,
                                uint64_t axes, bool keepdims) {
    gs_node draft;
    int64_t domain[GS_MAX_DIMS], shape[GS_MAX_DIMS], source[GS_MAX_DIMS];
    begin_draft(&draft, GS_NODE_REDUCER, reducer.result, 0, shape);
    if (!a || !b || !take_domain(graph, &draft, a, b, domain))
        return NULL;
    const int domain_ndim = draft.domain_ndim;
    const int ndim = draft.key.ndim = gs_reduced_shape(shape, domain_ndim, domain, axes, keepdims);
    draft.key.axes = axes;
    draft.key.reducer = reducer;

    int8_t order[GS_MAX_DIMS];
    if (a->order && a->key.ndim == domain_ndim) {
        for (int from = 0, to = 0; from < domain_ndim; from++)
            if (keepdims || !gs_has_bit(axes, from))
                source[to++] = from;
        draft.order = follow_order(order, ndim, source, domain_ndim, a->order);
    }
    return gs_graph_intern(graph, &draft);
}

gs_node *gs_graph_scatter_add(gs_graph *graph, gs_scatter_add_kind kind, gs_node *bin,
                              gs_node *amount, int64_t bins) {
    gs_node draft;
    int64_t domain[GS_MAX_DIMS];
    begin_draft(&draft, GS_NODE_SCATTER_ADD, GS_U64, 1, &bins);
    draft.key.code = kind;
    return bin && amount && take_domain(graph, &draft, bin, amount, domain)
               ? gs_graph_intern(graph, &draft)
               : NULL;
}

gs_node *gs_graph_table(gs_graph *graph, gs_node *node) {
    gs_node draft;
    begin_draft(&draft, GS_NODE_TABLE, GS_U64, 0, NULL);
    return (draft.key.input[0] = node) ? gs_graph_intern(graph, &draft) : NULL;
}

gs_node *gs_graph_library_op(gs_graph *graph, const gs_library_op *library_op,
                             gs_node *const *tables, int ndim, const int64_t *shape) {
    gs_node draft;
    begin_draft(&draft, GS_NODE_LIBRARY_OP, library_op->dtype, ndim, shape);
    draft.key.code = library_op->kind << 8 | library_op->options;
    draft.key.input[0] = tables[0];
    draft.key.input[1] = tables[1];
    draft.key.value = (gs_scalar){{library_op->lines.length, library_op->lines.inner}};
    draft.library_op = library_op;
    return gs_graph_intern(graph, &draft);
}

/* Rebuilds a step on operands that `rearrange` gives. The steps behind it are laid out as a tree,
 * each before its inputs, and are rebuilt from the end. */
static gs_node *rearrange_operands(gs_graph *graph, gs_node *root, const gs_index *how,
                                   gs_node *(*rearrange)(gs_graph *, gs_node *operand,
                                                         const gs_node *root, const gs_index *)) {
    gs_node *tree[1 + 3 * MAX_SLICED_WEIGHT] = {root};
    uint8_t first_input[GS_COUNT_OF(tree) + 1];
    int count = 1;
    for (int at = 0; at < count; first_input[++at] = count) {
        first_input[at] = count;
        for (int i = 0; tree[at]->key.kind == GS_NODE_STEP && i < 3 && tree[at]->key.input[i]; i++)
            tree[count++] = tree[at]->key.input[i];
    }
    for (int at = count - 1; at >= 0; at--) {
        gs_node *node = tree[at];
        tree[at] =
            node->key.kind == GS_NODE_STEP
                ? gs_graph_apply(graph, node->key.code, gs_node_dtype(node), &tree[first_input[at]],
                                 first_input[at + 1] - first_input[at])
            : node->key.kind == GS_NODE_TABLE ? node
                                              : rearrange(graph, node, root, how);
        if (!tree[at])
            return NULL;
    }
    return tree[0];
}

/* Whether the index only gives a reducer of rows its last axis back, as in x.sum(1)[:, None]. */
static bool restores_row_axis(const gs_node *node, const gs_index *index) {
    const int ndim = node->key.ndim;
    return gs_node_reduces_rows(node) && index->ndim == ndim + 1 &&
           index->ndim == node->domain_ndim && index->axis[ndim].length == 1 &&
           gs_index_keeps_axes(index, node->key.ndim, node->shape);
}

static bool is_identity(const gs_node *node, const gs_index *index) {
    return index->ndim == node->key.ndim && gs_index_keeps_axes(index, node->key.ndim, node->shape);
}

/* Indexes the node's own values, and not its operands. */
static gs_node *view_of(gs_graph *graph, gs_node *node, const gs_index *index) {
    gs_index both;
    if (node->key.kind == GS_NODE_VIEW) {
        gs_index_compose(&both, node->index, node->key.input[0]->key.ndim, index);
        node = node->key.input[0];
        index = &both;
    }
    if (is_identity(node, index))
        return node;
    if (restores_row_axis(node, index))
        return gs_graph_apply_reducer(graph, node->key.reducer, node->key.input[0],
                                      node->key.input[1], node->key.axes, true);

    int64_t shape[GS_MAX_DIMS], source[GS_MAX_DIMS];
    bool is_one_element = true;
    for (int a = 0; a < index->ndim; a++) {
        shape[a] = index->axis[a].length;
        source[a] = index->axis[a].source;
        is_one_element &= shape[a] == 1;
    }
    if (node->key.kind == GS_NODE_CONSTANT)
        return gs_graph_constant(graph, gs_node_dtype(node), node->key.value, index->ndim, shape);
    if (is_one_element && node->leaf && node->leaf->is_host && !node->is_from_store)
        return read_constant(graph, node->leaf, index->start, index->ndim, shape);

    gs_node draft;
    int8_t order[GS_MAX_DIMS];
    begin_draft(&draft, GS_NODE_VIEW, gs_node_dtype(node), index->ndim, shape);
    draft.key.input[0] = node;
    draft.index = index;
    draft.order = follow_order(order, index->ndim, source, node->key.ndim, node->order);
    return gs_graph_intern(graph, &draft);
}

static gs_node *index_operand(gs_graph *graph, gs_node *operand, const gs_node *root,
                              const gs_index *index) {
    gs_index own;
    gs_index_operand(&own, index, root->key.ndim, root->shape, operand->key.ndim, operand->shape);
    return view_of(graph, operand, &own);
}

gs_node *gs_graph_index(gs_graph *graph, gs_node *node, const gs_index *index) {
    if (!node || is_identity(node, index))
        return node;
    return node->key.kind == GS_NODE_STEP && node->weight <= MAX_SLICED_WEIGHT
               ? rearrange_operands(graph, node, index, index_operand)
               : view_of(graph, node, index);
}

gs_status gs_node_memory(gs_array **array, const gs_node *node) {
    *array = node->leaf ? gs_array_retain(node->leaf) : NULL;
    const gs_array *base = node->index ? node->key.input[0]->leaf : NULL;
    return base ? gs_view_index(array, base, node->index) : GS_OK;
}

static gs_node *reshape_operand(gs_graph *graph, gs_node *operand, const gs_node *root,
                                const gs_index *wanted) {
    int64_t shape[GS_MAX_DIMS];
    for (int a = 0; a < wanted->ndim; a++)
        shape[a] = operand->size == 1 ? 1 : wanted->axis[a].length;
    if (operand->size != 1 && operand->size != root->size)
        return gs_graph_fail(graph, GS_OK);
    if (operand->key.kind == GS_NODE_CONSTANT)
        return gs_graph_constant(graph, gs_node_dtype(operand), operand->key.value, wanted->ndim,
                                 shape);
    gs_array *array, *view = NULL;
    gs_status status = gs_node_memory(&array, operand);
    if (array && array->shards == 1)
        status = gs_view_reshape(&view, array, wanted->ndim, shape);
    gs_node *result = view ? gs_graph_leaf(graph, view) : gs_graph_fail(graph, status);
    gs_array_release(array);
    gs_array_release(view);
    return result;
}

gs_node *gs_graph_reshape(gs_graph *graph, gs_node *node, int ndim, const int64_t *shape) {
    if (!node || node->weight > MAX_SLICED_WEIGHT)
        return node ? gs_graph_fail(graph, GS_OK) : NULL;
    gs_index wanted;
    gs_index_identity(&wanted, ndim, shape);
    return rearrange_operands(graph, node, &wanted, reshape_operand);
}

gs_node *gs_graph_squeeze_to(gs_graph *graph, gs_node *node, int ndim) {
    if (!node)
        return NULL;
    gs_index index;
    gs_index_identity(&index, node->key.ndim, node->shape);
    while (index.ndim > ndim && index.axis[0].length == 1)
        memmove(index.axis, index.axis + 1, --index.ndim * sizeof index.axis[0]);
    return gs_graph_index(graph, node, &index);
}
