/* The state of planning one call, and the functions that get a pass what it reads. Only passes.c
 * and its helpers use this. */
#pragma once

#include "plan/passes.h"
#include "plan/planner.h"

/* The cost of starting a pass, in the units of an operation's cost. */
enum { GS_CPU_PASS_COST = 1 << 14, GS_GPU_PASS_COST = 1 << 24 };

typedef struct {
    gs_plan *plan;
    gs_graph *graph;
    const gs_request *request;
    gs_encoding *encoding;
    gs_schedule schedule;
    int next_pass;
    int64_t room; /* The bytes on each GPU that a host call may still fill with its own data. */
    struct gs_deferral *deferrals;
    /* The plan would cut the rows of a pass that needs them whole, so it must be made again. */
    bool cuts_rows;

    /* The remaining fields belong to the pass that is being planned. */
    gs_array *table[GS_MAX_TABLES], *scatter_add[GS_MAX_REDUCERS];
    gs_temporary *copies; /* Temporary copies of the pass's operands. */
} gs_planner;

/* What memory is for: a temporary that the call needs, a temporary that only saves time, or a
 * result. */
typedef enum { GS_NEEDED, GS_OPTIONAL, GS_RESULT } gs_purpose;

/* Plans a copy between two arrays of one shape and dtype, which may be placed in any way. */
GS_MUST_USE gs_status gs_plan_copy(gs_plan *plan, gs_array *to, gs_array *from);

/* Gives planned memory to an array that is laid out, and adds the temporaries to `memory`. */
GS_MUST_USE gs_status gs_plan_memory(gs_plan *plan, gs_array *array, gs_purpose why,
                                     gs_temporary **memory);

/* Gives planned memory to a new array that is to hold the node's values. */
GS_MUST_USE gs_status gs_plan_node(gs_planner *p, gs_node *node, gs_array *array, gs_purpose why);

/* Returns whether a host call may keep so many more bytes on its GPUs. */
bool gs_has_room(const gs_planner *p, int64_t bytes, const gs_placement *placement);

/* Looks ahead through all passes, to count how often each node is read and how much host data
 * is. */
void gs_survey_inputs(gs_planner *p);

/* These three surround the planning of a pass, whose program is in the encoding. gs_open_inputs
 * finds the pass's inputs and tables. Once the pass is placed and has its outputs,
 * gs_prepare_inputs makes any copies of them that it needs. gs_close_inputs releases what no
 * later pass reads. */
GS_MUST_USE gs_status gs_open_inputs(gs_planner *p, gs_domain *domain);
GS_MUST_USE gs_status gs_prepare_inputs(gs_planner *p, gs_domain *domain);
GS_MUST_USE gs_status gs_close_inputs(gs_planner *p);

/* Takes the place of gs_plan_domain for a program that has scatter-adds; see scatter_add.c. */
GS_MUST_USE gs_status gs_plan_scatter_adds(gs_planner *p, gs_domain *domain);

/* Sets `*dense` to a new reference to the array, if that is dense in C order and on the device.
 * Otherwise it plans such a temporary, and copies the array's values into it if `reads` is set. */
GS_MUST_USE gs_status gs_plan_dense(gs_planner *p, gs_array *array, gs_device *device, bool reads,
                                    gs_array **dense);
