/* The state of planning one call, and how its passes get what they read. For passes.c alone. */
#pragma once

#include "plan/passes.h"
#include "plan/planner.h"

/* Starting a pass, in the units of an operation's cost. */
enum { GS_CPU_PASS_COST = 1 << 14, GS_GPU_PASS_COST = 1 << 24 };

typedef struct {
    gs_plan *plan;
    gs_graph *graph;
    const gs_request *request;
    gs_encoding *encoding;
    gs_schedule schedule;
    int next_pass;
    int64_t room; /* bytes on each GPU that a host call may still fill with data of its own */
    struct gs_deferral *deferrals;
    bool cuts_rows; /* of a pass that needs them whole, so this plan is void */

    /* Of the pass that is being planned. */
    gs_array *table[GS_MAX_TABLES], *scatter_add[GS_MAX_REDUCERS];
    gs_temporary *copies; /* of its operands */
} gs_planner;

typedef enum { GS_NEEDED, GS_OPTIONAL, GS_RESULT } gs_purpose;

/* Of one shape and dtype, placed in any way. */
GS_MUST_USE gs_status gs_plan_copy(gs_plan *plan, gs_array *to, gs_array *from);

/* Gives an array that is laid out its planned memory. */
GS_MUST_USE gs_status gs_plan_memory(gs_plan *plan, gs_array *array, gs_purpose why,
                                     gs_temporary **memory);

/* Likewise, for a new array that is to hold the node's values. */
GS_MUST_USE gs_status gs_plan_node(gs_planner *p, gs_node *node, gs_array *array, gs_purpose why);

/* Whether a host call may keep so many more bytes on its GPUs. */
bool gs_has_room(const gs_planner *p, int64_t bytes, const gs_placement *placement);

/* Looks ahead: how often each node is read, and how much of the host's data is. */
void gs_survey_inputs(gs_planner *p);

/* These go round the planning of a pass, whose program the encoding holds. The first finds its
 * inputs and tables. The second, once it is placed and has its outputs, makes the copies that it
 * needs of them. The third releases what no later pass reads. */
GS_MUST_USE gs_status gs_open_inputs(gs_planner *p, gs_domain *domain);
GS_MUST_USE gs_status gs_prepare_inputs(gs_planner *p, gs_domain *domain);
GS_MUST_USE gs_status gs_close_inputs(gs_planner *p);

/* In place of gs_plan_domain, for a program that has scatter-adds: see scatter-adds.c. */
GS_MUST_USE gs_status gs_plan_scatter_adds(gs_planner *p, gs_domain *domain);

/* A new reference to the array if it is dense in C order and on the device; else to a temporary
 * that is, and which gets its values if the pass `reads` it. */
GS_MUST_USE gs_status gs_plan_dense(gs_planner *p, gs_array *array, gs_device *device, bool reads,
                                    gs_array **dense);
