/* Decides which nodes to keep, which means to materialize them. The other nodes are computed
 * anew in each pass that needs them. */
#pragma once

#include "graph/encode.h"

/* One result that a call wants from a graph. */
typedef struct gs_output {
    gs_node *node;
    /* Where the result goes. The node broadcasts to this array and has its dtype. If this is
     * NULL, an Array is made and left here, and the caller must release it even after a failure. */
    gs_array *array;
    const int8_t *order; /* The order of the axes of an Array that is made, or NULL for C order. */
    bool is_data_movement; /* The output only moves data that a fused function already has. */
    bool is_made;          /* The planner made `array`, because it was NULL. */
} gs_output;

typedef struct {
    bool reduces_rows; /* Whether a reducer may run as a step of its users. */
    int64_t pass_cost; /* The cost of starting a pass, in the units of an operation's cost. */
} gs_keep_options;

/* Resets every node's state, and sets `users`, `is_kept` and `is_row_reducer`. */
void gs_choose_kept_nodes(gs_encoding *encoding, const gs_output *outputs, int count,
                          gs_keep_options options);
