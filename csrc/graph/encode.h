/* Turns nodes into a program. */
#pragma once

#include "graph/graph.h"

/* Something that a pass writes: a reducer, a scatter-add, a library op's result, or the store of a
 * node's values. */
typedef struct gs_sink {
    gs_node *node;
    bool is_reducer, is_scatter_add;
    int ndim;
    const int64_t *shape;     /* of the pass */
    struct gs_output *output; /* the result that this is, if any */
    struct gs_sink *next_in_pass;

    /* For the scheduler. */
    int number, passes_after, pass;
    uint64_t reduced; /* the axes of its reducer, or of the row reducers among its steps */
    int input_count;
    gs_node *input[GS_MAX_OPERANDS];
} gs_sink;

/* The sink that puts a node in memory. */
GS_INLINE gs_sink gs_sink_that_keeps(gs_node *node) {
    return (gs_sink){node, node->key.kind == GS_NODE_REDUCER, node->key.kind == GS_NODE_SCATTER_ADD,
                     .ndim = node->domain ? node->domain_ndim : node->key.ndim,
                     .shape = node->domain ? node->domain : node->shape};
}

/* One serves for all the programs of a graph, one at a time. */
typedef struct {
    gs_graph *graph;
    gs_program program;
    uint64_t reduced;
    const gs_library_op *library_op; /* that the pass is, in place of steps; or NULL */
    gs_node *input[GS_MAX_OPERANDS]; /* and after them, what the tables hold */
    gs_node *table[GS_MAX_TABLES];
    gs_sink *sink[GS_MAX_OPERANDS]; /* by operand */
    gs_sink *scatter_add[GS_MAX_REDUCERS];

    int64_t number;
    int operands_left, steps_left, constants_left;
    gs_node **stack; /* of the steps that wait for their inputs */
} gs_encoding;

GS_INLINE int gs_encoding_reads(const gs_encoding *e) {
    return e->program.inputs + e->program.tables;
}

/* False if there is no memory for it in the graph's arena. */
bool gs_encoding_init(gs_encoding *encoding, gs_graph *graph);

/* The most operands in a pass over any shape in the graph: at least four. */
int gs_graph_max_operands(const gs_graph *graph);

/* Encodes `first` and the sinks linked to it, reading leaves, views and kept nodes from memory.
 * Returns false if that is too much for one program. Slots are not yet reused. */
bool gs_encode(gs_encoding *encoding, gs_sink *first);

/* Whether the node would fit one program as a sink. Asking for each node in turn takes little more
 * than encoding them once, as long as `is_fresh` is false: the encoding then goes on from the last.
 */
bool gs_encode_fits(gs_encoding *encoding, gs_node *node, bool is_fresh);

/* A copy of the program in the graph's arena, with its slots reused; or NULL. */
const gs_program *gs_encoding_keep(gs_encoding *encoding);
