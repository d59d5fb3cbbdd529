/* Finds where a view of a store crosses the boundaries of chunks. */
#include "array/store.h"

/* A slab of this size stays in a last-level cache between being read and being used. */
_Atomic int64_t gs_max_slab_bytes = 12 << 20;

/* An axis of a view may move along several axes of the store. Only the chunks of the outermost
 * of those axes count. */
gs_cut gs_store_cut(const gs_store *store, const char *data, int64_t stride, int64_t length) {
    const int64_t step = gs_abs(stride) / store->item_bytes, reach = step * (length - 1);
    if (!reach)
        return (gs_cut){0, 0, 0};
    int axis = 0;
    while (store->stride[axis] > reach)
        axis++;
    const int64_t span = store->chunk[axis] * store->stride[axis];
    const int64_t origin =
        (data - store->base) / store->item_bytes % (store->shape[axis] * store->stride[axis]);
    /* If the view goes backward, the origin is counted from the end of its chunk. */
    return (gs_cut){stride > 0 ? origin : span - 1 - origin % span, step, span};
}
