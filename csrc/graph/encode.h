/* Turns nodes into a program. */
#pragma once

#include "graph/graph.h"

/* Something that a pass writes: a fold, or the store of a node's values. */
typedef struct gs_sink {
    gs_node *node;
    bool is_fold;
    int ndim;
    const int64_t *shape;     /* of the pass */
    struct gs_output *output; /* the result that this is, if any */
    struct gs_sink *next_in_pass;

    /* For the scheduler. */
    int number, passes_after, pass;
    int input_count;
    gs_node *input[GS_MAX_OPERANDS];
} gs_sink;

typedef struct {
    gs_program program;
    gs_node *input[GS_MAX_OPERANDS];
    gs_sink *sink[GS_MAX_OPERANDS]; /* by operand */
} gs_encoding;

/* The most operands in a pass over any shape in the graph: at least four. */
int gs_graph_max_operands(const gs_graph *graph);

/* Encodes `first` and the sinks linked to it, reading leaves, views, folds and kept nodes from
 * memory. Returns false if that is too much for one program. Slots are not yet reused. */
bool gs_encode(gs_encoding *encoding, gs_graph *graph, gs_sink *first);
