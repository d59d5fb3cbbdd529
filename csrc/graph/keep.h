/* Decides which nodes go to memory. The rest are computed anew in each pass that needs them. */
#pragma once

#include "graph/encode.h"

typedef struct gs_output {
    gs_node *node;
    /* Where the result goes; the node broadcasts to it and has its dtype. If NULL, an Array is
     * made and left here. The caller releases it, even after a failure. */
    gs_array *array;
    const int8_t *order;   /* of the axes of an Array that is made; NULL for C order */
    bool is_data_movement; /* it only moves data that a fused function has */
    bool is_made;          /* whether `array` was NULL */
} gs_output;

typedef struct {
    bool reduces_rows; /* whether a reducer may be a step */
    int64_t pass_cost; /* of starting a pass, in the units of an operation's cost */
} gs_keep_options;

/* Resets every node's state, and sets `users`, `is_kept` and `is_row_reducer`. */
void gs_choose_kept_nodes(gs_encoding *encoding, const gs_output *outputs, int count,
                          gs_keep_options options);
