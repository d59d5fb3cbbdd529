/* One call of a fused function. Its statements only add nodes to a graph, until one of these makes
 * it evaluate some: a write to part of a variable, a need for a value, a graph that has grown
 * large, or the end. Whatever still reads memory that an evaluation overwrites is stored by the
 * same one, and that is all that keeps program order.
 *
 * Each evaluation replaces the graph, so no node outlasts a call that takes the trace or a view.
 */
#pragma once

#include "trace/variable.h"

/* ---- evaluate.c ---- */

/* Outputs that are not whole variables. The caller has protected their readers. */
typedef struct {
    const gs_output *outputs;
    int count;
    bool has_arrays;
} gs_writes;

/* Stores the variables that are due, and those that suit the occasion. `writes` may be NULL. */
GS_MUST_USE gs_status gs_trace_evaluate(gs_trace *trace, gs_occasion occasion,
                                        const gs_writes *writes);

/* Makes due whatever reads `array`. */
GS_MUST_USE gs_status gs_trace_protect_readers(gs_trace *trace, const gs_array *array);

/* Sends to the GPUs the host variables of which half has been asked for, if they fit. */
GS_MUST_USE gs_status gs_trace_upload(gs_trace *trace);

/* Before its memory is written: in a trace that is only explained, gives it a home of its own. */
GS_MUST_USE gs_status gs_variable_claim(gs_variable *variable);

/* ---- pace.c ---- */

/* In percent. From 100 on the trace should be evaluated for room, at a convenient moment. */
int64_t gs_trace_fullness(const gs_trace *trace);

/* Makes due the pending variables that are better stored on this occasion. */
void gs_trace_choose_due(gs_trace *trace, gs_occasion occasion);

/* Notes that it is read, and returns whether it should be stored first, not to be computed again.
 */
bool gs_variable_view_note_reading(const gs_variable_view *view);

/* ---- access.c ---- */

void gs_trace_init(gs_trace *trace, const gs_trace_owner *owner, gs_graph *graph,
                   gs_graph *next_graph);

/* These let go of the variables that it holds itself. */
void gs_trace_drop_arguments(gs_trace *trace);
void gs_trace_drop_captured(gs_trace *trace);

/* These give a new reference: to the caller's array; and to an ndarray that will not change. */
GS_MUST_USE gs_status gs_trace_add_argument(gs_trace *trace, gs_array *array,
                                            gs_variable_view **view);
GS_MUST_USE gs_status gs_trace_capture(gs_trace *trace, gs_array *array, gs_variable_view **view);

/* Before memory is used by its address: pins the arguments that it overlaps. Before it is written
 * by anything but the trace, also stores whatever reads it. */
GS_MUST_USE gs_status gs_trace_reach(gs_trace *trace, const gs_array *array, bool will_be_written);

/* The values of some views, of which any may be NULL. */
GS_MUST_USE gs_status gs_trace_read(gs_trace *trace, gs_variable_view *const *views, int count,
                                    gs_node **nodes);

/* Stores the variable, and gives the view's memory; pinning makes that last. */
GS_MUST_USE gs_status gs_variable_view_memory(gs_variable_view *view, gs_occasion occasion,
                                              gs_array **array);
GS_MUST_USE gs_status gs_variable_view_fix_memory(gs_variable_view *view, gs_array **array);

/* Stores the variables that are due and no other: what they read will be computed again. */
GS_MUST_USE gs_status gs_trace_materialize_only_due(gs_trace *trace, gs_occasion occasion);

/* The strides and placement that it has for the user. The addresses mean nothing. */
GS_MUST_USE gs_status gs_variable_view_layout(gs_variable_view *view, gs_array **array);

/* For a view of one shard; NULL where that takes a copy. With `along`, it is a walk. */
GS_MUST_USE gs_status gs_variable_view_reshape(gs_variable_view *view, int ndim,
                                               const int64_t *shape, const int64_t *along,
                                               gs_variable_view **result);

/* Makes the next evaluation bring it home, or to new memory on the host if it is a host variable
 * without one. */
GS_MUST_USE gs_status gs_variable_send_home(gs_variable *variable);

/* ---- write.c ---- */

/* The node has the view's dtype, and broadcasts to its shape. */
GS_MUST_USE gs_status gs_variable_view_write(gs_variable_view *view, gs_node *node);

/* Gives its memory for something else to write. */
GS_MUST_USE gs_status gs_variable_view_open_for_writing(gs_variable_view *view, gs_array **array);
