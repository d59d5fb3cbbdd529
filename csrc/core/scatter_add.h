/* A scatter-add: a sink that joins each element of a pass to one bin of a table of uint64, which
 * starts as zeros. Integer sums and maxima come out the same in any order, so threads, pieces and
 * shards may meet in whatever order they come. Elements whose bin is past the table are left out.
 */
#pragma once

#include "core/base.h"

typedef enum {
    GS_SCATTER_ADD_COUNT, /* adds one, and has no amounts */
    GS_SCATTER_ADD_SUM,   /* modulo 2^64 */
    GS_SCATTER_ADD_MAX,
} gs_scatter_add_kind;

typedef struct {
    uint64_t *table; /* on the device that runs the program; NULL in a plan */
    uint32_t bins;
    uint16_t bin, amount; /* the slots of a uint32 and a uint64 */
    uint8_t kind;
} gs_scatter_add;
