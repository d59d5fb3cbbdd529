/* Where passes run and where their results live. */
#include "plan/planner.h"

void gs_place_evenly(gs_placement *placement, const gs_devices *devices, int ndim,
                     const int64_t *shape, const int8_t *order) {
    gs_placement_single(placement, devices->device[0]);
    if (devices->count == 1 || ndim == 0)
        return;
    const int64_t even_enough = 8 * (int64_t)devices->count;
    int axis = order ? order[0] : 0;
    for (int i = 1;
         i < ndim && shape[axis] < even_enough && (shape[axis] % devices->count || !shape[axis]);
         i++) {
        const int inner = order ? order[i] : i;
        axis = shape[inner] > shape[axis] ? inner : axis;
    }
    placement->count = devices->count;
    placement->axis = axis;
    for (int s = 0; s <= devices->count; s++)
        placement->start[s] = gs_share_start(shape[axis], devices->count, s);
    for (int s = 0; s < devices->count; s++)
        placement->device[s] = devices->device[s];
}

int64_t gs_room_on(const gs_devices *devices, int64_t held_bytes) {
    int64_t room = INT64_MAX;
    for (int d = 0; d < devices->count; d++) {
        int repeats = 1;
        for (int other = 0; other < d; other++)
            repeats += devices->device[other] == devices->device[d];
        room = gs_min(room, devices->device[d]->capacity / 2 / repeats);
    }
    return room - held_bytes / devices->count;
}

void gs_place_like(gs_domain *domain, const gs_array *anchor) {
    const int axis = anchor->split_axis + domain->ndim - anchor->ndim;
    if (anchor->shards == 1 || anchor->shape[anchor->split_axis] != domain->shape[axis]) {
        gs_placement_single(&domain->placement, gs_array_shard_at(anchor, 0)->device);
        return;
    }
    gs_placement_of(&domain->placement, anchor);
    domain->placement.axis = axis;
}

void gs_place_result(gs_placement *placement, const gs_domain *domain, const gs_sink *sink) {
    const int axis = domain->placement.axis;
    if (axis < 0 || sink->is_scatter_add ||
        (sink->is_reducer && gs_has_bit(domain->reduced, axis))) {
        gs_placement_single(placement, domain->placement.device[0]);
        return;
    }
    *placement = domain->placement;
    if (sink->is_reducer && sink->node->key.ndim < domain->ndim)
        placement->axis -= __builtin_popcountll(domain->reduced & (((uint64_t)1 << axis) - 1));
}

int gs_placement_first_on(const gs_placement *placement, const gs_device *device) {
    int s = 0;
    while (placement->device[s] != device)
        s++;
    return s;
}

bool gs_placement_is_on(const gs_placement *placement, const gs_devices *devices) {
    return placement->count == devices->count &&
           !memcmp(placement->device, devices->device, devices->count * sizeof(gs_device *));
}
