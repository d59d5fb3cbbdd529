/* An expression is a graph of typed, shaped nodes. An eager call builds a few nodes and a fused
 * function builds many, and both graphs are then scheduled and evaluated in the same way. This
 * file has the nodes themselves, and the hash table that makes equal nodes one node. */
#pragma once

#include "array/array.h"
#include "host/arena.h"

typedef enum {
    GS_NODE_LEAF,
    GS_NODE_CONSTANT,
    GS_NODE_STEP, /* The kinds up to here are computed within the pass that uses them. */
    GS_NODE_REDUCER,
    GS_NODE_SCATTER_ADD, /* Its inputs are the bins and the amounts. */
    /* A view of a node that is in memory: a leaf, a reducer, or a step that is kept for this
     * view. */
    GS_NODE_VIEW,
    /* The address of a node that is in memory, as a dense array on each device that uses it. */
    GS_NODE_TABLE,
    GS_NODE_LIBRARY_OP, /* Its inputs are tables. */
} gs_node_kind;

typedef struct gs_node gs_node;
struct gs_node {
    /* The key says what the node is. Its bytes are hashed and compared, so it must have no
     * padding. */
    struct gs_node_key {
        gs_node *input[3];
        /* A constant's value, or the lines into which a library op divides its table. */
        gs_scalar value;
        uint64_t axes; /* The axes that a reducer reduces. */
        gs_reducer reducer;
        /* A step's code, the kind of a scatter-add, or the kind and options of a library op. */
        uint16_t code;
        uint8_t kind, dtype;
        int32_t ndim;
    } key;
    const int64_t *shape;
    int64_t size;
    gs_array *leaf;
    const gs_index *index; /* Only a view has an index. */
    /* The domain is the shape of the elements that a reducer or a scatter-add takes in. Other
     * nodes have none. */
    int domain_ndim;
    const int64_t *domain;
    const gs_library_op *library_op;

    /* The order of the axes in memory, outermost first, or NULL for C order. */
    const int8_t *order;
    /* The anchor is the largest Array that the node is made from. It decides where the node is
     * computed. */
    const gs_array *anchor;
    /* The number of steps that compute the node, and their cost. Both count a shared step once
     * for each use, and stop at a cap. */
    int weight, cost;
    /* The size, in elements, of the largest array that those steps read from memory. */
    int64_t largest_input;
    bool is_from_data; /* Some leaf reaches this node without passing through a reducer. */
    /* Some store reaches this node without passing through a reducer or a library op. */
    bool is_from_store;
    /* The node is, or depends on, a reducer, a scatter-add or a library op. */
    bool follows_reducer;
    bool is_rearranged; /* A view or a reducer lies between the anchor and this node. */
    uint64_t hash;
    gs_node *previous, *next, *next_in_bucket;

    /* These three fields are for graph/carry.c. */
    bool is_marked;
    gs_array *materialized; /* Where the node's values now are. The reference is borrowed. */
    gs_node *successor;

    /* The state is reset for each evaluation. */
    struct gs_node_state {
        bool is_kept;        /* The node is materialized, by `sink`. */
        bool is_preparatory; /* The node is kept only because it is then broadcast. */
        /* The node is a reducer that runs as a step of each pass that uses it. */
        bool is_row_reducer;
        /* The node is a row reducer, or one is among the steps that compute it. */
        bool has_row_reducer;
        /* A node in whose domain this node is used. It is meaningful only if there is one such
         * domain. */
        const gs_node *reader;
        bool has_many_readers;
        int users;
        struct gs_sink *sink;
        gs_array *array;
        /* The temporaries of that array's shards, if the plan allocates them. */
        struct gs_temporary *memory;
        /* The number of passes that have yet to read the node. */
        int passes_left;
        /* The bytes of a host leaf that would cross PCIe if it were never uploaded whole. */
        int64_t bytes_streamed;
        int64_t encoding; /* The number of the encoding in which `slot` holds this node. */
        uint16_t slot;
    } state;
};

typedef struct {
    gs_status status;
    /* The nodes are listed in order of creation, so inputs come before their users. */
    gs_node *first, *last;
    int64_t count, reducers, leaves, encodings;
    int max_axes; /* The most axes longer than 1 in any node. */
    gs_node **buckets;
    int64_t bucket_count;
    gs_arena arena;
} gs_graph;

GS_INLINE gs_dtype gs_node_dtype(const gs_node *node) { return (gs_dtype)node->key.dtype; }

/* Returns whether the node is computed from the results of reducers alone. */
GS_INLINE bool gs_node_is_reduced(const gs_node *node) {
    return !node->is_from_data && node->largest_input;
}

GS_INLINE int64_t gs_node_bytes(const gs_node *node) {
    return node->size * gs_dtype_size(gs_node_dtype(node));
}

/* Returns whether the node is a reducer that could be a step of its users. Its rows must be
 * short enough to stay in a cache, and long enough to be worth a group of threads. */
GS_INLINE bool gs_node_reduces_rows(const gs_node *node) {
    const int last = node->domain_ndim - 1;
    return node->key.kind == GS_NODE_REDUCER && last > 0 && node->key.axes == (uint64_t)1 << last &&
           node->domain[last] >= 16 && node->domain[last] <= 16384;
}

void gs_graph_init(gs_graph *graph);
void gs_graph_free(gs_graph *graph);

/* Records `status`, whose message is already set, and returns NULL. */
gs_node *gs_graph_fail(gs_graph *graph, gs_status status);

/* Returns the node that equals `draft`, and creates it if there is none. This is for the builders
 * of graph/graph.h. It reads the draft's key, shape, leaf, index, domain, library op and order, and
 * copies what they point to. */
gs_node *gs_graph_intern(gs_graph *graph, const gs_node *draft);

/* Returns the node whose memory an input of a pass lies in: a view's source, or the input
 * itself. */
GS_INLINE gs_node *gs_node_base(gs_node *node) {
    return node->key.kind == GS_NODE_VIEW ? node->key.input[0] : node;
}

GS_INLINE bool gs_node_is_iota(gs_node *node) {
    return gs_node_base(node)->leaf && gs_array_is_iota(gs_node_base(node)->leaf);
}
