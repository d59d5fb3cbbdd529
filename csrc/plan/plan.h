/* A plan is all that a call will do, as data. Making a plan allocates, moves and launches
 * nothing. It has two readers: execute/ carries it out, and plan/explain.c sums it up for
 * gs.explain.
 *
 *   plan -- pass -- pass ...           one program over whole arrays, or one copy
 *            +- action -- action ...   each on one device, in the order of queueing
 *
 * Actions refer to memory that does not exist yet. So each temporary is given a range of planned
 * addresses, which no real memory has, and the executor replaces those addresses as a linker
 * would. */
#pragma once

#include "array/array.h"
#include "core/tiling.h"

#define GS_FIRST_PLANNED_ADDRESS ((uintptr_t)1 << 62)

typedef struct gs_temporary {
    gs_device *device;
    char *planned;
    int64_t bytes;
    /* The temporary only saves time. If there is no room for it, another plan can do without it. */
    bool is_optional;
    gs_shard *result; /* The shard of a result that takes over this memory, or NULL. */
    gs_slab *slab; /* The slab of a store that is opened instead of allocating memory, or NULL. */
    struct gs_temporary *sibling; /* The next temporary of the group that is released together. */

    /* These two fields are set while the plan runs. */
    char *data;
    struct gs_temporary *next_live;
} gs_temporary;

/* A pipeline moves a task's host operands through a GPU in pieces; see plan/pipeline.c. */
typedef struct {
    uint32_t on_host; /* Has a bit for each operand that is in host memory. */
    /* The host operands that are page-locked, whose rows can bypass the channel's buffer. */
    uint32_t locked;
    gs_tiling tiling; /* Each tile is one piece. */
    /* The kernel uses the pinned buffer itself, instead of a copy on the device. */
    bool maps_inputs, maps_outputs;
    /* Pieces are small enough to be mapped, should the device have no room for a copy. */
    bool can_be_mapped;
    bool bypasses_cache; /* The buffer is filled with non-temporal writes. */
    bool is_large;       /* The results would not stay in the host's cache. */
    /* What each thread needs on the device: room for a piece, for the reducer states that it
     * carries from piece to piece, and for its channel's workspace. */
    int64_t piece_bytes, carry_bytes, workspace_bytes;
} gs_pipeline;

typedef enum {
    GS_ACTION_ALLOCATE, /* Allocates a temporary. */
    GS_ACTION_RELEASE,  /* Releases a temporary and its siblings. */
    GS_ACTION_RUN,      /* Runs a task whose operands are on the device, or merges its partials. */
    GS_ACTION_PIPELINE, /* Runs a task through a pipeline. */
    GS_ACTION_SEND,     /* Copies dense bytes from another GPU. */
    GS_ACTION_WRITE,    /* Copies a few dense bytes from the host, as `send` describes. */
    GS_ACTION_PERFORM,  /* Runs a library op. */
} gs_action_kind;

typedef struct gs_action {
    gs_action_kind kind;
    gs_device *device;
    /* The action only moves an operand or a result, and is not the pass's own work. */
    bool is_data_movement;
    /* The number of following actions whose pipelines run at the same time as this one. */
    int companions;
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

/* Returns the work item for an action that has a task. */
GS_INLINE gs_work_item gs_action_work_item(const gs_action *a, const gs_call *call) {
    const bool runs = a->kind == GS_ACTION_RUN;
    return (gs_work_item){
        a->device, NULL, a->task, call, runs ? a->merge.partials : NULL, runs ? a->merge.count : 0};
}

typedef enum {
    GS_PASS_PROGRAM,    /* Runs a program over the tiles of whole arrays. */
    GS_PASS_LIBRARY_OP, /* Runs a library op; see core/library_op.h. */
    GS_PASS_COPY,       /* Copies a result from a temporary to its destination. */
} gs_pass_kind;

typedef struct gs_pass {
    gs_pass_kind kind;
    const gs_program *program;
    /* This is false if the pass works only on results that are already computed. */
    bool reads_arguments;
    int64_t elements, bytes_read, bytes_written;
    /* The bytes that are read from the host, and the bytes that are written to temporaries. */
    int64_t host_bytes, temporary_bytes;
    /* The call cannot start again once this pass has begun, because its inputs are overwritten. */
    bool overwrites_inputs;
    gs_action *first;
    struct gs_pass *next;
} gs_pass;

typedef struct {
    gs_arena *arena; /* The whole plan lives in this arena. */
    gs_device *host;
    int64_t max_optional_bytes; /* The largest that any one optional temporary may be. */
    gs_pass *first, *last;
    gs_action **end; /* Where the next action of the last pass will be linked. */
    uintptr_t next_address;
} gs_plan;

void gs_plan_init(gs_plan *plan, gs_arena *arena, gs_device *host, int64_t max_optional_bytes);

/* The remaining functions add to the end of a plan. */
GS_MUST_USE gs_status gs_plan_begin_pass(gs_plan *plan, gs_pass_kind kind);

/* Adds a copy of the action and of its task. */
GS_MUST_USE gs_status gs_plan_add(gs_plan *plan, gs_action action);

/* Plans a new temporary, and puts it at the head of `group`. The caller may release the group
 * later, or leave it until the end of the plan. */
GS_MUST_USE gs_status gs_plan_allocate(gs_plan *plan, gs_temporary **group, gs_device *device,
                                       int64_t bytes);
GS_MUST_USE gs_status gs_plan_release(gs_plan *plan, gs_temporary *group);

/* Plans room on `device` for the partials of a task whose reduced axes are cut into `count`
 * parts, by pieces or by shards. Sets `merge` to the action that merges them into the task's
 * outputs. */
GS_MUST_USE gs_status gs_plan_partials(gs_plan *plan, gs_temporary **group, gs_device *device,
                                       const gs_task *task, int64_t count, gs_action *merge);
