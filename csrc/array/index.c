/* Makes, compares and composes indices. */
#include "array/index.h"

#include <string.h>

void gs_index_identity(gs_index *index, int ndim, const int64_t *shape) {
    index->ndim = ndim;
    for (int a = 0; a < ndim; a++) {
        index->axis[a] = (struct gs_index_axis){a, shape[a], 1};
        index->start[a] = 0;
    }
}

void gs_index_box(gs_index *index, int ndim, const int64_t *low, const int64_t *high) {
    index->ndim = ndim;
    for (int a = 0; a < ndim; a++) {
        index->axis[a] = (struct gs_index_axis){a, high[a] - low[a], 1};
        index->start[a] = low[a];
    }
}

int64_t gs_index_bounds(const gs_index *index, int ndim, const int64_t *shape, int64_t *low,
                        int64_t *high) {
    for (int a = 0; a < ndim; a++) {
        low[a] = index ? index->start[a] : 0;
        high[a] = index ? low[a] + 1 : shape[a];
    }
    for (int a = 0; index && a < index->ndim; a++) {
        const struct gs_index_axis walk = index->axis[a];
        if (walk.source == GS_NEW_AXIS)
            continue;
        const int64_t distance = (walk.length - 1) * walk.step;
        if (walk.step > 0)
            high[walk.source] += distance;
        else
            low[walk.source] += distance;
    }
    int64_t size = 1;
    for (int a = 0; a < ndim; a++)
        size *= high[a] - low[a];
    return size;
}

bool gs_index_keeps_axes(const gs_index *index, int ndim, const int64_t *shape) {
    for (int a = 0; a < ndim; a++) {
        const struct gs_index_axis axis = index->axis[a];
        if (axis.source != a || axis.length != shape[a] || axis.step != 1)
            return false;
    }
    return true;
}

bool gs_indices_equal(const gs_index *a, const gs_index *b, int source_ndim) {
    return a->ndim == b->ndim && !memcmp(a->axis, b->axis, a->ndim * sizeof a->axis[0]) &&
           !memcmp(a->start, b->start, source_ndim * sizeof a->start[0]);
}

void gs_index_compose(gs_index *both, const gs_index *first, int source_ndim,
                      const gs_index *second) {
    for (int a = 0; a < source_ndim; a++)
        both->start[a] = first->start[a];
    for (int a = 0; a < first->ndim; a++)
        if (first->axis[a].source != GS_NEW_AXIS)
            both->start[first->axis[a].source] += second->start[a] * first->axis[a].step;
    both->ndim = second->ndim;
    for (int a = 0; a < second->ndim; a++) {
        both->axis[a] = second->axis[a];
        if (second->axis[a].source != GS_NEW_AXIS) {
            both->axis[a].source = first->axis[second->axis[a].source].source;
            both->axis[a].step *= first->axis[second->axis[a].source].step;
        }
    }
}

void gs_index_operand(gs_index *result, const gs_index *index, int ndim, const int64_t *shape,
                      int operand_ndim, const int64_t *operand_shape) {
    const int missing = ndim - operand_ndim;
    for (int a = 0; a < operand_ndim; a++)
        result->start[a] = operand_shape[a] == shape[a + missing] ? index->start[a + missing] : 0;
    result->ndim = index->ndim;
    for (int a = 0; a < index->ndim; a++) {
        const int64_t source = index->axis[a].source;
        result->axis[a] = index->axis[a];
        if (source >= missing && operand_shape[source - missing] == shape[source])
            result->axis[a].source -= missing;
        else if (source != GS_NEW_AXIS)
            result->axis[a] = (struct gs_index_axis){GS_NEW_AXIS, 1, 1};
    }
}
