/* Owns the nodes of a graph. A hash table finds the node that equals a draft, so a repeated
 * subexpression is computed only once. */
#include "graph/nodes.h"

#include "array/views.h"

enum { FIRST_BUCKETS = 16, MAX_WEIGHT = 1 << 20 };

void gs_graph_init(gs_graph *graph) {
    memset(graph, 0, offsetof(gs_graph, arena));
    gs_arena_init(&graph->arena);
}

void gs_graph_free(gs_graph *graph) {
    for (const gs_node *node = graph->first; node; node = node->next)
        gs_array_release(node->leaf);
    gs_arena_free(&graph->arena);
}

gs_node *gs_graph_fail(gs_graph *graph, gs_status status) {
    graph->status = status;
    return NULL;
}

static uint64_t mix(uint64_t hash, const void *words, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = (hash << 23 | hash >> 41) + word;
    }
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

static size_t start_bytes(const gs_node *view) {
    return view->key.input[0]->key.ndim * sizeof(int64_t);
}

static uint64_t hash_of(const gs_node *node) {
    const uint64_t hash = mix(0, &node->key, sizeof node->key);
    if (node->leaf)
        return mix(hash, &node->leaf->shard->data, sizeof(char *));
    return node->index ? mix(hash, node->index->start, start_bytes(node)) : hash;
}

static bool are_equal(const gs_node *a, const gs_node *b) {
    const size_t ndim = a->key.ndim;
    if (memcmp((const char *)&a->key, (const char *)&b->key, sizeof a->key) != 0 ||
        (ndim && memcmp(a->shape, b->shape, ndim * sizeof(int64_t)) != 0))
        return false;
    if (a->leaf)
        return a->leaf->is_host == b->leaf->is_host && gs_views_coincide(a->leaf, b->leaf);
    return !a->index || gs_indices_equal(a->index, b->index, a->key.input[0]->key.ndim);
}

static void file_in_bucket(gs_graph *graph, gs_node *node) {
    gs_node **bucket = &graph->buckets[node->hash & (graph->bucket_count - 1)];
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static bool make_room(gs_graph *graph) {
    if (graph->count < graph->bucket_count)
        return true;
    const int64_t count = gs_max(FIRST_BUCKETS, 4 * graph->bucket_count);
    gs_node **buckets = gs_arena_allocate(&graph->arena, count * sizeof(gs_node *));
    if (!buckets)
        return false;
    graph->buckets = buckets;
    graph->bucket_count = count;
    for (gs_node *node = graph->first; node; node = node->next)
        file_in_bucket(graph, node);
    return true;
}

/* Copies `bytes` from `from` to the free space at `*end`, and returns the copy. NULL gives NULL. */
static const void *append(char **end, const void *from, size_t bytes) {
    if (!from)
        return NULL;
    *end += bytes;
    return memcpy(*end - bytes, from, bytes);
}

/* Returns whether the node should take the anchor of this input in place of its present one. A
 * table that a step only looks into cannot displace another anchor. */
static bool gives_anchor(const gs_node *node, const gs_node *input) {
    if (!node->anchor)
        return true;
    if (!input->anchor || (node->key.kind == GS_NODE_STEP && input->key.kind == GS_NODE_TABLE))
        return false;
    return input->anchor->size > node->anchor->size ||
           (input->anchor == node->anchor && !input->is_rearranged);
}

/* Sets the fields that sum up what the node is made from: its anchor, weight, cost and flags. */
static void inherit(gs_node *node) {
    node->is_from_data = node->leaf;
    node->is_from_store = node->leaf && gs_array_store(node->leaf);
    node->anchor = node->leaf && !node->leaf->is_host ? node->leaf : NULL;
    const bool is_step = node->key.kind == GS_NODE_STEP;
    node->follows_reducer = node->domain || node->library_op;
    node->weight = is_step || node->library_op;
    node->cost = is_step ? gs_step_cost(node->key.code) : 0;
    const bool has_memory =
        !is_step && node->key.kind != GS_NODE_CONSTANT && !gs_node_is_iota(node);
    node->largest_input = has_memory ? node->size : 0;
    for (int i = 0; i < 3 && node->key.input[i]; i++) {
        const gs_node *input = node->key.input[i];
        if (input->is_from_data && !node->domain)
            node->is_from_data = true;
        if (input->is_from_store && !node->domain && !node->library_op)
            node->is_from_store = true;
        if (input->follows_reducer)
            node->follows_reducer = true;
        if (gives_anchor(node, input)) {
            node->anchor = input->anchor;
            node->is_rearranged = !is_step || input->is_rearranged;
        }
        if (is_step) {
            node->weight = (int)gs_min(MAX_WEIGHT, node->weight + input->weight);
            node->cost = (int)gs_min(MAX_WEIGHT, node->cost + input->cost);
            node->largest_input = gs_max(node->largest_input, input->largest_input);
        }
    }
}

static gs_node *create(gs_graph *graph, const gs_node *draft, uint64_t hash) {
    const int ndim = draft->key.ndim;
    int64_t size;
    const gs_status status =
        gs_shape_size(ndim, draft->shape, gs_dtype_size(draft->key.dtype), &size);
    if (status != GS_OK)
        return gs_graph_fail(graph, status);
    const size_t index_bytes = gs_index_bytes(draft->index);
    const size_t library_op_bytes = draft->library_op ? sizeof(gs_library_op) : 0;
    gs_node *node =
        gs_arena_allocate(&graph->arena, sizeof *node + index_bytes + library_op_bytes +
                                             (ndim + draft->domain_ndim) * sizeof(int64_t) + ndim);
    if (!node)
        return gs_graph_fail(graph, GS_NO_HOST_MEMORY);

    char *end = (char *)(node + 1);
    node->key = draft->key;
    node->size = size;
    node->hash = hash;
    node->domain_ndim = draft->domain_ndim;
    node->leaf = draft->leaf ? gs_array_retain(draft->leaf) : NULL;
    node->index = append(&end, draft->index, index_bytes);
    node->library_op = append(&end, draft->library_op, library_op_bytes);
    node->shape = append(&end, draft->shape, ndim * sizeof(int64_t));
    node->domain = append(&end, draft->domain, draft->domain_ndim * sizeof(int64_t));
    node->order = append(&end, draft->order, ndim);
    inherit(node);

    int axes = 0;
    for (int a = 0; a < ndim; a++)
        if (node->shape[a] > 1)
            axes++;
    graph->max_axes = (int)gs_max(graph->max_axes, axes);
    node->previous = graph->last;
    if (graph->last)
        graph->last->next = node;
    else
        graph->first = node;
    graph->last = node;
    graph->count++;
    if (node->key.kind == GS_NODE_REDUCER)
        graph->reducers++;
    if (node->leaf)
        graph->leaves++;
    file_in_bucket(graph, node);
    return node;
}

gs_node *gs_graph_intern(gs_graph *graph, const gs_node *draft) {
    if (!make_room(graph))
        return gs_graph_fail(graph, GS_NO_HOST_MEMORY);
    const uint64_t hash = hash_of(draft);
    gs_node *node = graph->buckets[hash & (graph->bucket_count - 1)];
    while (node && (node->hash != hash || !are_equal(node, draft)))
        node = node->next_in_bucket;
    return node ? node : create(graph, draft, hash);
}
