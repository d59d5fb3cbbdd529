/* A plan: all that a call will do, as data. Making one allocates, moves and launches nothing. It
 * has two readers: execute/ carries it out, and plan/explain.c sums it up for gs.explain.
 *
 *   plan -- pass -- pass ...           one program over whole arrays, or one copy
 *            +- action -- action ...   each on one device, in queue order
 *
 * Actions name memory that does not exist yet. So each temporary is given a range of planned
 * addresses, which no real memory has, and execution replaces those as a linker would. */
#pragma once

#include "array/array.h"
#include "core/tiling.h"

#define GS_FIRST_PLANNED_ADDRESS ((uintptr_t)1 << 62)

typedef struct gs_temporary {
    gs_device *device;
    char *planned;
    int64_t bytes;
    bool is_optional; /* it only saves time: if there is no room, another plan can do without it */
    gs_shard *result; /* the shard of a result that keeps it, or NULL */
    gs_slab *slab;    /* of a store, that is opened in place of allocating it; or NULL */
    struct gs_temporary *sibling; /* the next of those that are released together */

    /* While the plan runs. */
    char *data;
    struct gs_temporary *next_live;
} gs_temporary;

/* How a task streams through a GPU in pieces: see plan/pipeline.c. */
typedef struct {
    uint32_t on_host; /* a bit for each operand that is packed into a channel's buffer */
    uint32_t locked;  /* of those, the page-locked ones, whose rows can go round the buffer */
    gs_tiling tiling; /* whose tiles are the pieces */
    bool maps_inputs, maps_outputs; /* the kernel uses the pinned buffer itself, not a copy */
    bool can_be_mapped;             /* if the device has no room for a piece */
    bool bypasses_cache;            /* in filling the buffer */
    bool is_large;                  /* its results would not stay in the host's cache */
    /* What each thread needs on the device: room for a piece, for the states that it carries from
     * piece to piece, and for its channel's workspace. */
    int64_t piece_bytes, carry_bytes, workspace_bytes;
} gs_pipeline;

typedef enum {
    GS_ACTION_ALLOCATE, /* a temporary */
    GS_ACTION_RELEASE,  /* a temporary and its siblings */
    GS_ACTION_RUN,      /* a task whose operands are on the device; or merge its partials */
    GS_ACTION_PIPELINE, /* a task through a pipeline */
    GS_ACTION_SEND,     /* dense bytes from another GPU */
    GS_ACTION_PERFORM,  /* a library op */
} gs_action_kind;

typedef struct gs_action {
    gs_action_kind kind;
    gs_device *device;
    bool is_data_movement; /* it moves an operand or a result, and is not the pass's own work */
    int companions;        /* so many of the actions after this one stream at the same time as it */
    const gs_task *task;
    union {
        gs_temporary *temporary;
        const gs_pipeline *pipeline;
        const gs_library_op_task *library_op;
        struct {
            char *partials;
            int64_t count;
        } merge;
        struct {
            gs_device *source;
            char *to, *from;
            int64_t bytes;
        } send;
    };
    struct gs_action *next;
} gs_action;

/* What a back end is to do for an action that has a task. */
GS_INLINE gs_work_item gs_action_work_item(const gs_action *a, const gs_call *call) {
    const bool runs = a->kind == GS_ACTION_RUN;
    return (gs_work_item){
        a->device, NULL, a->task, call, runs ? a->merge.partials : NULL, runs ? a->merge.count : 0};
}

typedef enum {
    GS_PASS_PROGRAM,    /* steps, stores and reducers over the tiles of whole arrays */
    GS_PASS_LIBRARY_OP, /* see core/library_op.h */
    GS_PASS_COPY,       /* of a result from a temporary to where it belongs */
} gs_pass_kind;

typedef struct gs_pass {
    gs_pass_kind kind;
    const gs_program *program;
    bool reads_arguments; /* false for work on results that are already computed */
    int64_t elements, bytes_read, bytes_written;
    int64_t host_bytes, temporary_bytes; /* read from the host; written to temporaries */
    bool overwrites_inputs; /* so the call cannot start again once this pass has begun */
    gs_action *first;
    struct gs_pass *next;
} gs_pass;

typedef struct {
    gs_arena *arena; /* which holds all of it */
    gs_device *host;
    int64_t max_optional_bytes; /* of any one temporary */
    gs_pass *first, *last;
    gs_action **end; /* of the last pass's actions */
    uintptr_t next_address;
} gs_plan;

void gs_plan_init(gs_plan *plan, gs_arena *arena, gs_device *host, int64_t max_optional_bytes);

/* The rest add to the end of a plan. */
GS_MUST_USE gs_status gs_plan_begin_pass(gs_plan *plan, gs_pass_kind kind);

/* Copies the action, and its task. */
GS_MUST_USE gs_status gs_plan_add(gs_plan *plan, gs_action action);

/* Puts a new temporary at the head of `group`. The group may then be released, or left to the end
 * of the plan. */
GS_MUST_USE gs_status gs_plan_allocate(gs_plan *plan, gs_temporary **group, gs_device *device,
                                       int64_t bytes);
GS_MUST_USE gs_status gs_plan_release(gs_plan *plan, gs_temporary *group);

/* For a task whose reduced axes are cut in `count`, by pieces or by shards: makes room for the
 * partials on `device`, and gives the action that will merge them into the task's outputs. */
GS_MUST_USE gs_status gs_plan_partials(gs_plan *plan, gs_temporary **group, gs_device *device,
                                       const gs_task *task, int64_t count, gs_action *merge);
