/* Encodes the nodes of a pass as a program. */
#pragma once

#include "graph/graph.h"

/* A sink is something that a pass writes: a reducer's result, a scatter-add's table, a library
 * op's result, or a node's values. */
typedef struct gs_sink {
    gs_node *node;
    bool is_reducer, is_scatter_add;
    int ndim;
    const int64_t *shape;     /* The shape of the pass. */
    struct gs_output *output; /* The result of the call that this sink writes, or NULL. */
    struct gs_sink *next_in_pass;

    /* The remaining fields are for the scheduler. `passes_after` is the length of the longest
     * chain of passes that wait for this sink. */
    int number, passes_after, pass;
    /* The axes that are reduced by the sink's reducer, or by the row reducers among its steps. */
    uint64_t reduced;
    int input_count;
    gs_node *input[GS_MAX_OPERANDS];
} gs_sink;

/* Returns the sink that materializes the node. */
GS_INLINE gs_sink gs_sink_that_keeps(gs_node *node) {
    return (gs_sink){node, node->key.kind == GS_NODE_REDUCER, node->key.kind == GS_NODE_SCATTER_ADD,
                     .ndim = node->domain ? node->domain_ndim : node->key.ndim,
                     .shape = node->domain ? node->domain : node->shape};
}

/* The state of encoding a program. One encoding serves all the programs of a graph, one at a
 * time. */
typedef struct {
    gs_graph *graph;
    gs_program program;
    uint64_t reduced;
    /* The library op that the pass runs instead of steps, or NULL. */
    const gs_library_op *library_op;
    /* The program's inputs, followed by the nodes that its tables hold. */
    gs_node *input[GS_MAX_OPERANDS];
    gs_node *table[GS_MAX_TABLES];
    gs_sink *sink[GS_MAX_OPERANDS]; /* This is indexed by operand number. */
    gs_sink *scatter_add[GS_MAX_REDUCERS];

    int64_t number;
    int operands_left, steps_left, constants_left;
    gs_node **stack; /* The step nodes that are waiting for their inputs to be encoded. */
} gs_encoding;

/* Returns how many nodes the program reads, as inputs and as tables. */
GS_INLINE int gs_encoding_reads(const gs_encoding *e) {
    return e->program.inputs + e->program.tables;
}

/* Returns false if the graph's arena has no memory for the encoding. */
bool gs_encoding_init(gs_encoding *encoding, gs_graph *graph);

/* Returns the most operands that a pass over any shape in the graph may have. It is at least
 * four. */
int gs_graph_max_operands(const gs_graph *graph);

/* Encodes `first` and the sinks that are linked to it. Leaves, views and kept nodes are read
 * from memory. Returns false if the work is too much for one program. Each value still has its
 * own slot. */
bool gs_encode(gs_encoding *encoding, gs_sink *first);

/* Returns whether the node would fit in one program as a sink. If `is_fresh` is false, the
 * encoding goes on from the last call, so asking about every node in turn costs little more than
 * encoding them all once. */
bool gs_encode_fits(gs_encoding *encoding, gs_node *node, bool is_fresh);

/* Returns a copy of the program in the graph's arena, with its slots reused, or NULL if there is
 * no memory. */
const gs_program *gs_encoding_keep(gs_encoding *encoding);
