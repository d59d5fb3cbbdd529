/* A trace is one call of a fused function. The function's statements only add nodes to a graph,
 * until something forces an evaluation: a write to part of a variable, a need for a value, a
 * graph that has grown large, or the end of the call. If an evaluation overwrites memory that a
 * pending variable still reads, it materializes that variable too. That rule alone keeps the
 * program's order.
 *
 * Each evaluation replaces the graph, so no node outlasts a call that takes the trace or a view. */
#pragma once

#include "trace/variable.h"

/* ---- evaluate.c ---- */

/* Extra outputs of an evaluation, which write to parts of variables. The caller must already
 * have protected their readers. */
typedef struct {
    const gs_output *outputs;
    int count;
    bool has_arrays;
} gs_writes;

/* Materializes the variables that are due, and any others that suit the occasion. `writes` may
 * be NULL. */
GS_MUST_USE gs_status gs_trace_evaluate(gs_trace *trace, gs_occasion occasion,
                                        const gs_writes *writes);

/* Marks as due every pending variable that reads `array`. */
GS_MUST_USE gs_status gs_trace_protect_readers(gs_trace *trace, const gs_array *array);

/* Uploads to the GPUs each host variable that fits, once half of its bytes have been read or
 * written. */
GS_MUST_USE gs_status gs_trace_upload(gs_trace *trace);

/* Call this before writing a variable's memory. If the trace is only being explained, it gives
 * the variable a private home, so that the caller's array does not change. */
GS_MUST_USE gs_status gs_variable_claim(gs_variable *variable);

/* ---- pace.c ---- */

/* Returns how full the trace is, in percent. From 100 on, it should be evaluated at a convenient
 * moment to make room. */
int64_t gs_trace_fullness(const gs_trace *trace);

/* Marks as due the pending variables that are better materialized on this occasion. */
void gs_trace_choose_due(gs_trace *trace, gs_occasion occasion);

/* Marks as due all pending variables, or all but those that are better computed again. */
void gs_trace_make_due(gs_trace *trace, bool includes_bulky);

/* Notes that the view is being read. Returns whether its variable should be materialized first,
 * so as not to be computed yet again. */
bool gs_variable_view_note_reading(const gs_variable_view *view);

/* ---- access.c ---- */

void gs_trace_init(gs_trace *trace, const gs_trace_owner *owner, gs_graph *graph,
                   gs_graph *next_graph);

/* These release the trace's own references to its arguments, and to its captured ndarrays. */
void gs_trace_drop_arguments(gs_trace *trace);
void gs_trace_drop_captured(gs_trace *trace);

/* Releases the trace's reference to one argument, which is then never sent home. This does nothing
 * to any other variable. */
void gs_variable_drop_argument(gs_variable *variable);

/* These give a new reference to a view of a whole variable. An argument's home is the caller's
 * array. A captured array is an ndarray that will not change. */
GS_MUST_USE gs_status gs_trace_add_argument(gs_trace *trace, gs_array *array,
                                            gs_variable_view **view);
GS_MUST_USE gs_status gs_trace_capture(gs_trace *trace, gs_array *array, gs_variable_view **view);

/* Call this before using memory by its address. It fixes the memory of the arguments that
 * overlap the array. If something other than the trace will write the array, it also
 * materializes the variables that read it. */
GS_MUST_USE gs_status gs_trace_reach(gs_trace *trace, const gs_array *array, bool will_be_written);

/* Gives the nodes for the current values of some views. Any of the views may be NULL. */
GS_MUST_USE gs_status gs_trace_read(gs_trace *trace, gs_variable_view *const *views, int count,
                                    gs_node **nodes);

/* These materialize the view's variable and give the view's memory. The second also fixes the
 * memory: the variable becomes aliased, and never moves again. */
GS_MUST_USE gs_status gs_variable_view_memory(gs_variable_view *view, gs_occasion occasion,
                                              gs_array **array);
GS_MUST_USE gs_status gs_variable_view_fix_memory(gs_variable_view *view, gs_array **array);

/* Materializes only the variables that are due. The pending values that they read will be
 * computed again when needed. */
GS_MUST_USE gs_status gs_trace_materialize_only_due(gs_trace *trace, gs_occasion occasion);

/* Gives an array with the strides and placement that the view has for the user. Its addresses
 * mean nothing. */
GS_MUST_USE gs_status gs_variable_view_layout(gs_variable_view *view, gs_array **array);

/* Reshapes a view of one shard, or sets `*result` to NULL if that takes a copy. With `along`,
 * the result is a walk, as in gs_view_walk. */
GS_MUST_USE gs_status gs_variable_view_reshape(gs_variable_view *view, int ndim,
                                               const int64_t *shape, const int64_t *along,
                                               gs_variable_view **result);

/* Makes the next evaluation bring the variable to its home. A host variable that has no home
 * gets new memory on the host. */
GS_MUST_USE gs_status gs_variable_send_home(gs_variable *variable);

/* Brings a host variable's values to the host's memory, for other code to read and write from now
 * on. Nothing that is pending reads that memory afterwards. */
GS_MUST_USE gs_status gs_variable_hand_over(gs_variable *variable);

/* ---- locate.c ---- */

/* Given a view of the variable's home, finds the same view of the variable. `*view` is NULL if it
 * is not made by indexing, transposing, reshaping or taking a complex part. */
GS_MUST_USE gs_status gs_variable_locate(gs_variable *variable, const gs_array *in_home,
                                         gs_variable_view **view);

/* ---- write.c ---- */

/* Assigns the node's values to the view. The node has the view's dtype, and broadcasts to its
 * shape. */
GS_MUST_USE gs_status gs_variable_view_write(gs_variable_view *view, gs_node *node);

/* Gives the view's memory, for something other than the trace to write. */
GS_MUST_USE gs_status gs_variable_view_open_for_writing(gs_variable_view *view, gs_array **array);
