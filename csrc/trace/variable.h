/* The memory of a fused function. A variable is what a NumPy array shares with all of its views,
 * and a view is one way to see it. Variable views name no address, so a variable's values are free
 * to move:
 *
 *   u[1:].real    u[1:]      u
 *     view  -->  view --> variable --+-- pending   a node, while they are not computed
 *                                      +-- memory    where they are, or where they will go
 *                                      +-- home      where the caller expects them in the end
 *
 * Memory that has another name as well, as overlapping arguments do, is aliased: it stays at home,
 * and each write to it happens at once. */
#pragma once

#include "graph/keep.h"
#include "graph/rewrite.h"
#include "host/list.h"

typedef struct gs_variable gs_variable;
typedef struct gs_trace gs_trace;

typedef struct gs_variable_view {
    int references;
    enum { GS_WHOLE, GS_INDEXED, GS_RESHAPED, GS_WALKED, GS_REAL_PART, GS_IMAGINARY_PART } kind;
    gs_variable *variable;
    struct gs_variable_view *source; /* NULL in the whole */
    int depth;                       /* of the chain of sources */
    gs_dtype dtype;
    int ndim;
    int64_t size;
    const int64_t *shape;
    const gs_index *index;
    const int64_t *along; /* as for gs_view_walk */
} gs_variable_view;

struct gs_variable {
    gs_variable_view whole; /* whose count is the variable's */
    gs_trace *trace;
    const int8_t *order; /* of its axes in memory; NULL for C order */
    bool is_host;        /* it stands for an ndarray, and lies wherever suits the trace */
    bool is_from_arguments, is_read_only;
    bool is_aliased;
    bool is_exposed;  /* to code whose writes are not seen, so no reader of it may wait */
    bool is_alone;    /* it has been found to overlap no other argument */
    bool is_reshaped; /* by a view, so it must stay in one shard */
    bool is_borrowed; /* its home is still the caller's own memory */
    bool is_due;      /* the next evaluation stores it */
    gs_node *pending;
    gs_array *memory, *home; /* either may be NULL */
    gs_array *spare;         /* its memory before the last, which the next rebuilding takes */
    gs_array *promised;      /* with no memory: the placement that the function has been told of */
    int64_t *low, *high;     /* the box round all that was written since it left home */
    bool is_written;
    int64_t *latest;        /* the box of the last write: its low corner, then its high one */
    bool spare_has_border;  /* it equals the memory outside that box */
    int64_t bytes_streamed; /* from and to its memory on the host */
    int64_t last_read;      /* the evaluation before which it was */
    int readings;           /* the evaluations before which it was read while pending */
    int rebuildings;
    int holders; /* for the trace's owner to count with */
    gs_list in_pending, in_arguments;
};

typedef enum {
    GS_FOR_WRITE,
    GS_FOR_VALUE,   /* that the function needs now */
    GS_FOR_MEMORY,  /* of some variables, and nothing else */
    GS_FOR_SUMMARY, /* likewise, of those that follow from results alone and not from the data */
    GS_FOR_ROOM,    /* much is pending */
    GS_FOR_PRIVACY, /* of a trace that is only explained; this is no part of its plan */
    GS_FOR_RETURN,
} gs_occasion;

/* What the owner of a trace does for it. */
typedef struct {
    gs_status (*run)(gs_trace *, gs_output *outputs, int count, bool has_arrays, gs_occasion);
    gs_status (*find_devices)(gs_trace *, gs_devices *devices); /* where host variables may lie */
    gs_status (*allocate_on_host)(gs_trace *, const gs_variable *, gs_array **array);
} gs_trace_owner;

enum { GS_CAPTURED_KEPT = 16 };

struct gs_trace {
    const gs_trace_owner *owner;
    gs_graph *graph,
        *next_graph;   /* what outlives an evaluation moves to the second, which is empty */
    gs_device *device; /* of the first Array; work on none goes there */
    bool is_spread;    /* over more devices than one, by its Arrays */
    bool is_explained; /* so it must leave its arguments as they are */
    gs_list pending, arguments;              /* variables; the trace holds the arguments */
    gs_list placeholders;                    /* the owner's */
    gs_variable *captured[GS_CAPTURED_KEPT]; /* the latest ndarrays, which it holds too */
    int64_t captures, evaluations;
    int64_t held_bytes;  /* of host variables on GPUs */
    int64_t spill_bytes; /* beyond which a host variable is a store; 0 unless an argument is one */

    /* What has gathered since the last evaluation, or since the last that left nothing. */
    struct {
        int64_t variables, nodes, reducers;
    } carried;
    int64_t
        borrowings; /* of large arrays that are not its own, which their owners may have dropped */
    int64_t orphan_bytes, largest_orphan; /* of dead variables, that pending ones still read */
    int64_t carried_in_all; /* nodes and variables, by all evaluations since nothing was */
    bool is_long;           /* it has been full before */
};

/* ---- variable.c ---- */

/* Without values, or memory. Returns NULL with the message for GS_NO_HOST_MEMORY set. */
gs_variable *gs_variable_new(gs_trace *trace, gs_dtype dtype, int ndim, const int64_t *shape,
                             const int8_t *order, bool is_host);

/* For the values of a node, or those in memory. */
gs_variable *gs_variable_of_node(gs_trace *trace, gs_node *node, bool is_host);
gs_variable *gs_variable_of_array(gs_trace *trace, gs_array *array);

GS_INLINE gs_variable_view *gs_variable_view_retain(gs_variable_view *view) {
    return view->references++, view;
}
void gs_variable_view_release(gs_variable_view *view); /* takes NULL */

/* The node may be NULL, and so may the array, to which the variable takes a reference of its own.
 */
void gs_variable_set_pending(gs_variable *variable, gs_node *node);
void gs_variable_set_memory(gs_variable *variable, gs_array **member, gs_array *array);

/* Whether its values may be anywhere but at home. */
bool gs_variable_may_move(gs_variable *variable);

/* New memory on GPUs for a host variable; NULL if it has no place there. */
GS_MUST_USE gs_status gs_variable_allocate_resident(gs_variable *variable, gs_array **array);

/* Where the variable lies, or would. False if only a plan can tell. */
bool gs_variable_placement(const gs_variable *variable, gs_placement *placement);

/* New memory for any variable; NULL if only a plan can tell where. */
GS_MUST_USE gs_status gs_variable_allocate(gs_variable *variable, gs_array **array);

/* ---- view.c ---- */

/* These give a new reference, or NULL as gs_variable_new does. */
gs_variable_view *gs_variable_view_index(gs_variable_view *source, const gs_index *index);
gs_variable_view *gs_variable_view_part(gs_variable_view *source, int part);
gs_variable_view *gs_variable_view_reshaped(gs_variable_view *source, int ndim,
                                            const int64_t *shape, const int64_t *along);

bool gs_variable_view_is_read_only(const gs_variable_view *view);

/* Its values now. NULL with the graph's status GS_OK if the variable must be stored first. */
gs_node *gs_variable_view_node(const gs_variable_view *view);

/* The same view of `base`, which has the variable's form; NULL if its strides do not allow that. */
GS_MUST_USE gs_status gs_variable_view_apply(gs_array **array_view, const gs_variable_view *view,
                                             gs_array *base);

bool gs_variable_views_coincide(const gs_variable_view *a, const gs_variable_view *b);
