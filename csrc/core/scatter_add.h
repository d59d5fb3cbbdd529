/* A scatter-add combines each element of a pass into one bin of a uint64 table that starts as
 * zeros. Integer sums and maxima come out the same in any order, so threads, pieces and shards
 * may contribute in whatever order they finish. An element whose bin is past the end is left
 * out. */
#pragma once

#include "core/base.h"

typedef enum {
    GS_SCATTER_ADD_COUNT, /* Adds one to the bin, and takes no amounts. */
    GS_SCATTER_ADD_SUM,   /* Adds the amount to the bin, modulo 2^64. */
    GS_SCATTER_ADD_MAX,
} gs_scatter_add_kind;

typedef struct {
    uint64_t *table; /* The table on the device that runs the program. It is NULL in a plan. */
    uint32_t bins;
    uint16_t bin, amount; /* The slots of the uint32 bin number and of the uint64 amount. */
    uint8_t kind;
} gs_scatter_add;
