/* An expression as a graph of typed, shaped nodes. An eager call builds a few and a fused function
 * many; both are then scheduled and evaluated the same way. Equal nodes are one node.
 *
 * A builder that fails returns NULL and leaves the reason in `graph->status`. One that is given
 * NULL returns NULL, so calls nest and are checked once. */
#pragma once

#include "array/array.h"
#include "host/arena.h"

typedef enum {
    GS_NODE_LEAF,
    GS_NODE_CONSTANT,
    GS_NODE_STEP, /* the kinds up to here need no pass but that of their user */
    GS_NODE_REDUCER,
    GS_NODE_SCATTER_ADD, /* of bins and amounts */
    GS_NODE_VIEW,  /* of a node that is in memory: a leaf, a reducer, or a step that is kept for it
                    */
    GS_NODE_TABLE, /* the address of such a node, as a dense array on each device that uses it */
    GS_NODE_LIBRARY_OP, /* whose inputs are tables */
} gs_node_kind;

typedef struct gs_node gs_node;
struct gs_node {
    /* What the node is. These bytes are hashed and compared, so there is no padding among them. */
    struct gs_node_key {
        gs_node *input[3];
        gs_scalar value; /* a constant's; or how a library op sees its table */
        uint64_t axes;   /* that a reducer reduces */
        gs_reducer reducer;
        uint16_t
            code; /* a step's; the kind of a scatter-add; or the kind and options of a library op */
        uint8_t kind, dtype;
        int32_t ndim;
    } key;
    const int64_t *shape;
    int64_t size;
    gs_array *leaf;
    const gs_index *index; /* a view's */
    int domain_ndim;       /* of what a reducer or scatter-add reduces */
    const int64_t *domain;
    const gs_library_op *library_op;

    const int8_t *order;    /* of the axes in memory, outermost first; NULL for C order */
    const gs_array *anchor; /* the largest Array that it is made from */
    int weight, cost;       /* of the steps behind it, counted as a tree, up to a cap */
    int64_t largest_input;  /* in elements, among what those steps read from memory */
    bool is_from_data;      /* some leaf reaches it other than through a reducer */
    bool is_from_store;     /* likewise, and that leaf is one */
    bool follows_reducer;   /* a reducer is behind it */
    bool is_rearranged;     /* by a view or a reducer on the way from the anchor */
    uint64_t hash;
    gs_node *previous, *next, *next_in_bucket;

    /* For graph/carry.c. */
    bool is_marked;
    gs_array *materialized; /* borrowed: where its values now are */
    gs_node *successor;

    /* For one evaluation. */
    struct gs_node_state {
        bool is_kept;          /* computed into memory, by `sink` */
        bool is_preparatory;   /* kept only to be broadcast */
        bool is_row_reducer;   /* a reducer that is a step of each pass that uses it */
        bool has_row_reducer;  /* it is one, or one is among the steps behind it */
        const gs_node *reader; /* in whose domain it is used, if there is only one such domain */
        bool has_many_readers;
        int users;
        struct gs_sink *sink;
        gs_array *array;
        struct gs_temporary *memory; /* of that array's shards, if the plan provides it */
        int passes_left;
        int64_t bytes_streamed;
        int64_t encoding; /* the one in which `slot` holds this node */
        uint16_t slot;
    } state;
};

typedef struct {
    gs_status status;
    gs_node *first, *last; /* in order of creation, so inputs come before their users */
    int64_t count, reducers, leaves, encodings;
    int max_axes; /* longer than 1, in any node */
    gs_node **buckets;
    int64_t bucket_count;
    gs_arena arena;
} gs_graph;

GS_INLINE gs_dtype gs_node_dtype(const gs_node *node) { return (gs_dtype)node->key.dtype; }

GS_INLINE int64_t gs_node_bytes(const gs_node *node) {
    return node->size * gs_dtype_size(gs_node_dtype(node));
}

/* Whether the node is a reducer that could be a step of its users: one along rows that are short
 * enough to stay in a cache, and long enough to be worth a team of threads. */
GS_INLINE bool gs_node_reduces_rows(const gs_node *node) {
    const int last = node->domain_ndim - 1;
    return node->key.kind == GS_NODE_REDUCER && last > 0 && node->key.axes == (uint64_t)1 << last &&
           node->domain[last] >= 16 && node->domain[last] <= 16384;
}

void gs_graph_init(gs_graph *graph);
void gs_graph_free(gs_graph *graph);

/* Records `status`, whose message is already set, and returns NULL. */
gs_node *gs_graph_fail(gs_graph *graph, gs_status status);

/* Takes a reference of its own to the array. */
gs_node *gs_graph_leaf(gs_graph *graph, gs_array *array);
gs_node *gs_graph_constant(gs_graph *graph, gs_dtype dtype, gs_scalar value, int ndim,
                           const int64_t *shape);

/* A step that has code; the casts of constants are done at once. Most callers want rewrite.h. */
gs_node *gs_graph_apply(gs_graph *graph, int code, gs_dtype result, gs_node *const *inputs,
                        int arity);

/* `b` is `a` again unless the reducer takes products. No reduced axis may be empty. */
gs_node *gs_graph_apply_reducer(gs_graph *graph, gs_reducer reducer, gs_node *a, gs_node *b,
                                uint64_t axes, bool keepdims);

/* `bin` is uint32 and not empty. `amount` is uint64, or for a count `bin` again. */
gs_node *gs_graph_scatter_add(gs_graph *graph, gs_scatter_add_kind kind, gs_node *bin,
                              gs_node *amount, int64_t bins);

/* The node must not be a constant or a bare iota, which has no memory. */
gs_node *gs_graph_table(gs_graph *graph, gs_node *node);

/* `tables` are two such nodes, of which the second may be NULL. */
gs_node *gs_graph_library_op(gs_graph *graph, const gs_library_op *library_op,
                             gs_node *const *tables, int ndim, const int64_t *shape);

gs_node *gs_graph_index(gs_graph *graph, gs_node *node, const gs_index *index);

/* The same elements, in C order, in another shape. Where strides cannot say that, the result is
 * NULL and the status GS_OK. */
gs_node *gs_graph_reshape(gs_graph *graph, gs_node *node, int ndim, const int64_t *shape);

/* Drops leading axes of length 1, while there are more than `ndim` axes. */
gs_node *gs_graph_squeeze_to(gs_graph *graph, gs_node *node, int ndim);

/* The node in whose memory an input of a pass lies. */
GS_INLINE gs_node *gs_node_base(gs_node *node) {
    return node->key.kind == GS_NODE_VIEW ? node->key.input[0] : node;
}

GS_INLINE bool gs_node_is_iota(gs_node *node) {
    return gs_node_base(node)->leaf && gs_array_is_iota(gs_node_base(node)->leaf);
}

/* The array that a leaf, or a view of one, stands for; NULL for any other node. */
GS_MUST_USE gs_status gs_node_memory(gs_array **array, const gs_node *node);

/* The shape that is left of another by reducing `axes`. Returns its ndim. */
int gs_reduced_shape(int64_t *result, int ndim, const int64_t *shape, uint64_t axes, bool keepdims);
