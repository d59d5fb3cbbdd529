/* Cuts a pass over stores into slabs, and plans the memory that stands in for each slab.
 *
 * A slab is a whole number of chunks along each axis, so that a pass reads each chunk once. If
 * the operands' chunks differ, a slab is a whole number of each, as far as memory allows. The
 * largest store, called the lead, has the first say. */
#include "plan/planner.h"

enum {
    /* The number of slabs to aim for, so that most of them are read while another is computed. */
    SLABS = 32,
    /* A slab first grows contiguously to 1 / RUN_SHARE of its budget, and then along the reduced
     * axes. */
    RUN_SHARE = 32,
    /* How many times its budget a slab may take, to suit the chunks of all operands. */
    OVERSIZE = 4,
};

/* A box of a store, with its number of elements. */
typedef struct {
    gs_range range[GS_MAX_DIMS];
    int64_t elements;
} bounds;

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : gs_abs(a); }
static int64_t floor_div(int64_t a, int64_t b) { return (a < 0 ? a - (b - 1) : a) / b; }

/* Returns how many positions along one axis of the store a distance in bytes amounts to. */
static int64_t digit(const gs_store *store, int64_t bytes, int axis) {
    const int64_t steps = bytes / store->item_bytes / store->stride[axis];
    return axis ? steps % store->shape[axis] : steps;
}

/* Finds the smallest box of the store that holds the given operands of a task. An operand may
 * run off the end of an axis, as a flattened view does. The box then takes all of that axis, and
 * the excess carries into the next axis outward. */
static void bound(bounds *b, const gs_store *store, const gs_task *task, uint32_t operands) {
    b->elements = 1;
    int64_t carry_low = 0, carry_high = 0;
    for (int axis = store->ndim - 1; axis >= 0; axis--) {
        const int64_t length = store->shape[axis];
        const int64_t first = digit(store, task->data[__builtin_ctz(operands)] - store->base, axis);
        int64_t low = first, high = first, step = carry_low || carry_high ? 1 : 0;
        for (int i = 0; operands >> i; i++) {
            if (!gs_has_bit(operands, i))
                continue;
            const int64_t origin = digit(store, task->data[i] - store->base, axis);
            int64_t lowest = origin, highest = origin;
            step = gcd(step, origin - first);
            for (const gs_axis *a = task->axis; a < task->axis + task->rank; a++) {
                const int64_t move = digit(store, a->stride[i], axis);
                if (move > 0)
                    highest += move * (a->extent - 1);
                else
                    lowest += move * (a->extent - 1);
                step = gcd(step, move);
            }
            low = gs_min(low, lowest);
            high = gs_max(high, highest);
        }
        low += carry_low;
        high += carry_high;
        step = gs_max(step, 1);
        carry_low = floor_div(low, length);
        carry_high = floor_div(high, length);
        if (carry_low || carry_high) {
            /* The outermost axis has nothing to carry into, so it is only clamped. */
            low = axis ? 0 : gs_max(low, 0);
            high = axis ? length - 1 : gs_min(high, length - 1);
            step = 1;
        }
        b->range[axis] = (gs_range){low, (high - low) / step + 1, step};
        b->elements *= b->range[axis].count;
    }
}

/* Finds the inputs that share a slab with operand `first`, as the views of a stencil do. */
static uint32_t find_sharers(bounds *b, const gs_domain *domain, const gs_task *task, int first) {
    const gs_store *store = gs_array_store(domain->operand[first]);
    uint32_t sharers = 1u << first;
    bound(b, store, task, sharers);
    for (int i = first + 1; i < task->program->inputs; i++) {
        const gs_store *other = gs_array_store(domain->operand[i]);
        if (!other || other->identity != store->identity)
            continue;
        bounds own, joint;
        bound(&own, store, task, 1u << i);
        bound(&joint, store, task, sharers | 1u << i);
        if (joint.elements <= b->elements + own.elements) {
            *b = joint;
            sharers |= 1u << i;
        }
    }
    return sharers;
}

/* Points operand `i` at the slab's memory, and converts its strides. */
static void redirect(gs_task *task, int i, const gs_slab *slab, char *memory) {
    const gs_store *store = slab->store;
    const int64_t offset = task->data[i] - store->base;
    int64_t stride[GS_MAX_AXES] = {0}, unit = store->item_bytes;
    task->data[i] = memory + offset % unit; /* The remainder is nonzero for an imaginary part. */
    for (int axis = store->ndim - 1; axis >= 0; axis--) {
        const gs_range range = slab->range[axis];
        task->data[i] += (digit(store, offset, axis) - range.start) / range.step * unit;
        for (int a = 0; a < task->rank; a++)
            stride[a] += digit(store, task->axis[a].stride[i], axis) / range.step * unit;
        unit *= range.count;
    }
    for (int a = 0; a < task->rank; a++)
        task->axis[a].stride[i] = stride[a];
}

gs_status gs_plan_stand_ins(gs_plan *plan, gs_temporary **group, const gs_domain *domain,
                            gs_task *task, int first, int stop) {
    uint32_t done = 0;
    for (int i = first; i < stop; i++) {
        const gs_store *store = gs_array_store(domain->operand[i]);
        if (!store || gs_has_bit(done, i))
            continue;
        bounds b;
        const uint32_t sharers = find_sharers(&b, domain, task, i) & ~done;
        const int64_t bytes = b.elements * store->item_bytes;
        gs_slab *slab =
            gs_arena_allocate(plan->arena, sizeof *slab + store->ndim * sizeof(gs_range));
        if (!slab)
            return GS_NO_HOST_MEMORY;
        const bool writes = i >= task->program->inputs;
        *slab = (gs_slab){store, !writes || gs_task_footprint(task, i) < bytes, .writes = writes};
        memcpy(slab->range, b.range, store->ndim * sizeof(gs_range));
        GS_TRY(gs_plan_allocate(plan, group, plan->host, bytes));
        (*group)->slab = slab;
        for (int j = i; sharers >> j; j++)
            if (gs_has_bit(sharers, j))
                redirect(task, j, slab, (*group)->planned);
        done |= sharers;
    }
    return GS_OK;
}

/* Returns the memory that the first slab of the domain needs: for its reducers' states, and for
 * the slabs of its stores as well if `has_stand_ins` is set. */
static int64_t slab_bytes(const gs_domain *domain, bool has_stand_ins) {
    gs_box box;
    gs_domain_box(domain, &box);
    for (int a = 0; a < domain->ndim; a++)
        if (domain->cuts[a].span)
            box.stop[a] =
                gs_min(box.stop[a], gs_ceil_div(domain->cuts[a].span, domain->cuts[a].step));
    gs_cell cell;
    gs_cell_locate(&cell, domain, &box);
    int64_t bytes = gs_task_partial_bytes(&cell.task);
    for (uint32_t i = 0, done = 0; (int)i < gs_program_operands(domain->program); i++) {
        const gs_store *store = gs_array_store(domain->operand[i]);
        bounds b;
        if (has_stand_ins && store && !gs_has_bit(done, (int)i)) {
            done |= find_sharers(&b, domain, &cell.task, (int)i);
            bytes += b.elements * store->item_bytes;
        }
    }
    return bytes;
}

/* Doubles the slab along `axes`, from the innermost, while it takes at most `bytes`. */
static void grow(gs_domain *domain, const int8_t *order, uint64_t axes, int64_t bytes) {
    for (int i = domain->ndim - 1; i >= 0; i--) {
        gs_cut *cut = &domain->cuts[order[i]];
        while (gs_has_bit(axes, order[i]) && cut->span) {
            const int64_t span = cut->span;
            cut->span = span >= cut->origin + cut->step * domain->shape[order[i]] ? 0 : 2 * span;
            if (slab_bytes(domain, true) > bytes) {
                cut->span = span;
                return;
            }
        }
    }
}

/* Returns where an operand's chunks cut an axis of the domain. The span is 0 if they do not. */
static gs_cut cut_of(const gs_domain *domain, int operand, int axis) {
    const gs_array *array = domain->operand[operand];
    const gs_store *store = gs_array_store(array);
    const int own = gs_domain_own_axis(domain, operand, axis);
    return store && own >= 0 ? gs_store_cut(store, array->shard->data, array->shard->stride[own],
                                            array->shape[own])
                             : (gs_cut){0, 0, 0};
}

/* Returns after how many positions the pattern of the cut's chunk boundaries repeats. */
static int64_t period_of(gs_cut cut) { return cut.span / gcd(cut.span, cut.step); }

/* Returns the operand number of the largest store, or -1 if there is no store. */
static int find_lead(const gs_domain *domain) {
    int lead = -1;
    for (int i = 0; i < gs_program_operands(domain->program); i++)
        if (domain->operand[i] && gs_array_store(domain->operand[i]) &&
            (lead < 0 ||
             gs_array_bytes(domain->operand[i]) > gs_array_bytes(domain->operand[lead])))
            lead = i;
    return lead;
}

static int64_t chunk_bytes_of(const gs_domain *domain, int operand) {
    const gs_array *array = domain->operand[operand];
    const gs_store *store = array ? gs_array_store(array) : NULL;
    int64_t bytes = store ? store->item_bytes + gs_program_state_bytes(domain->program) : 0;
    for (int axis = 0; store && axis < store->ndim; axis++)
        bytes *= store->chunk[axis];
    return bytes;
}

/* Chooses the smallest slab that suits the lead's chunks, and the other operands' chunks as far
 * as there is room. There is always room for an output's chunk, because writing part of a chunk
 * rewrites all of it. */
static void choose_least(gs_domain *domain, int lead, const int8_t *order, int64_t budget) {
    int64_t chunk_bytes = chunk_bytes_of(domain, lead);
    for (int i = domain->program->inputs; i < gs_program_operands(domain->program); i++)
        chunk_bytes = gs_max(chunk_bytes, chunk_bytes_of(domain, i));
    const int64_t limit = OVERSIZE * gs_max(budget, chunk_bytes);
    const uint64_t whole = domain->program->row_reducers ? domain->reduced : 0;
    for (int a = 0; a < domain->ndim; a++) {
        const gs_cut cut = cut_of(domain, lead, a);
        if (gs_has_bit(whole, a))
            domain->cuts[a] = (gs_cut){0, 0, 0};
        else if (cut.span)
            domain->cuts[a] = cut;
        else
            domain->cuts[a] = (gs_cut){0, 1, 1};
    }
    for (int a = 0; a < domain->ndim; a++) {
        gs_cut *cut = &domain->cuts[order[a]];
        while (cut->span > cut->step && slab_bytes(domain, true) > limit)
            cut->span /= 2;
    }
    for (int i = 0; i < gs_program_operands(domain->program); i++) {
        for (int a = 0; a < domain->ndim; a++) {
            const gs_cut other = cut_of(domain, i, a);
            gs_cut *cut = &domain->cuts[a];
            if (!other.span || !cut->span)
                continue;
            const int64_t span = cut->span, own = gs_ceil_div(span, cut->step);
            int64_t times = gs_min(period_of(other) / gcd(period_of(other), period_of(*cut)),
                                   gs_ceil_div(domain->shape[a], own) + 1);
            cut->span = span * times;
            while (times > 1 && slab_bytes(domain, true) > limit) {
                times /= 2;
                cut->span = span * times;
            }
        }
    }
}

/* Returns the bytes that a slab needs for all threads to have chunks to read. It does not depend on
 * their number, so that a sum is made in the same order on any machine. */
static int64_t parallel_budget(const gs_domain *domain, int lead) {
    /* The threads wait for a slab's last chunk, so each should have several. */
    enum { CHUNKS = 64, LEAST_TIMES = 4, MOST_TIMES = 11, FEWEST_SLABS = 8 };
    const gs_array *array = domain->operand[lead];
    const gs_store *store = gs_array_store(array);
    if (!store->is_parallel)
        return 0;
    int64_t bytes = (int64_t)CHUNKS * store->item_bytes;
    for (int axis = 0; axis < store->ndim; axis++)
        bytes *= store->chunk[axis];
    bytes = gs_clamp(bytes, LEAST_TIMES * gs_max_slab_bytes, MOST_TIMES * gs_max_slab_bytes);
    bytes = gs_min(bytes, gs_max(gs_array_bytes(array), store->bytes) / FEWEST_SLABS);
    const bool may_have_mask = store->counts_progress; /* A temporary has none. */
    return may_have_mask ? bytes + bytes / store->item_bytes : bytes;
}

bool gs_choose_slabs(gs_domain *sliced, const gs_domain *domain, gs_cut *cuts) {
    const int lead = find_lead(domain);
    if (lead < 0)
        return false;
    *sliced = *domain;
    sliced->cuts = cuts;
    int8_t order[GS_MAX_DIMS];
    int64_t steps[GS_MAX_DIMS];
    uint64_t repeating = 0; /* the axes along which the lead is broadcast */
    for (int a = 0; a < domain->ndim; a++) {
        steps[a] = cut_of(domain, lead, a).step;
        repeating |= (uint64_t)!steps[a] << a;
    }
    gs_sort_axes(order, domain->ndim, steps);
    int64_t budget = gs_clamp(gs_array_bytes(domain->operand[lead]) / SLABS, gs_max_slab_bytes / 4,
                              gs_max_slab_bytes);
    choose_least(sliced, lead, order, budget);
    budget = gs_max(budget, parallel_budget(domain, lead));
    /* Each cut across those axes would read the same chunks again. */
    grow(sliced, order, repeating, OVERSIZE * gs_max(budget, slab_bytes(sliced, true)));
    grow(sliced, order, UINT64_MAX, budget / RUN_SHARE);
    /* Each slab is merged into the states of all its output elements. Grow it along the reduced
     * axes, so that merging is not most of the work. */
    const int64_t states = slab_bytes(sliced, false);
    grow(sliced, order, domain->reduced, budget + states + OVERSIZE * gs_min(states, budget));
    for (int i = domain->ndim - 1; i >= 0; i--)
        grow(sliced, order, (uint64_t)1 << order[i], gs_max(budget, slab_bytes(sliced, true)));
    return true;
}

void gs_align_to_chunks(gs_domain *domain) {
    gs_placement *placement = &domain->placement;
    const int lead = placement->count > 1 ? find_lead(domain) : -1;
    const gs_cut cut = lead < 0 ? (gs_cut){0, 0, 0} : cut_of(domain, lead, placement->axis);
    for (int s = 1; cut.span && s < placement->count; s++)
        if (placement->start[s])
            placement->start[s] =
                gs_min(gs_cut_after(cut, placement->start[s] - 1), domain->shape[placement->axis]);
}
