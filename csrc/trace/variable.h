/* The memory of a fused function. A variable is the memory that a NumPy array shares with all of
 * its views, and a gs_variable_view is one way to see it. A view holds no address, so a
 * variable's values are free to move:
 *
 *   u[1:].real    u[1:]      u
 *      view  -->  view  --> variable --+-- pending   a node, while the values are not computed
 *                                      +-- memory    where the values are, or where they will go
 *                                      +-- home      where the caller expects them in the end
 *
 * A variable is aliased if its memory can also be reached in another way, as with overlapping
 * arguments. An aliased variable stays at home, and each write to it happens at once. */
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
    /* The view that this one is made from, or NULL for the whole variable. */
    struct gs_variable_view *source;
    int depth; /* The length of the chain of sources. */
    gs_dtype dtype;
    int ndim;
    int64_t size;
    const int64_t *shape;
    const gs_index *index;
    const int64_t *along; /* The axes of a walk, as in gs_view_walk. */
} gs_variable_view;

struct gs_variable {
    /* The view of the whole variable. Its reference count is the variable's. */
    gs_variable_view whole;
    gs_trace *trace;
    const int8_t *order; /* The order of the axes in memory, or NULL for C order. */
    bool is_host; /* The variable stands for an ndarray, and lies wherever suits the trace. */
    bool is_from_arguments, is_read_only;
    bool is_aliased;
    /* Code that the trace cannot see may write the memory, so no reader of it may stay pending. */
    bool is_exposed;
    bool is_alone;    /* The variable is known to overlap no other argument. */
    bool is_reshaped; /* Some view reshapes the variable, so it must stay in one shard. */
    bool is_borrowed; /* The variable's home is still the caller's own memory. */
    bool is_blank;    /* Nothing has been written to it yet, so its values do not matter. */
    bool is_due;      /* The next evaluation will materialize the variable. */
    gs_node *pending;
    /* The node that last stood for the memory, and the trace's count of evaluations at that time.
     */
    gs_node *leaf;
    int64_t leaf_evaluation;
    gs_array *memory, *home; /* Either may be NULL. */
    /* The variable's previous memory, which the next rebuilding reuses; see write.c. */
    gs_array *spare;
    /* The placement that the function has been told the variable has. This array has no memory. */
    gs_array *promised;
    /* The corners of the box that holds all that was written since the variable left home. */
    int64_t *low, *high;
    bool is_written;
    int64_t *latest; /* The box of the last write: its low corner, followed by its high corner. */
    /* The spare has the same values as the memory everywhere outside that box. */
    bool spare_has_border;
    /* The bytes that have been read from and written to the variable's memory on the host. */
    int64_t bytes_streamed;
    int64_t last_read; /* The trace's count of evaluations when the variable was last read. */
    int readings; /* The number of evaluations before which the variable was read while pending. */
    int slicings; /* How often most of it, but not all, was read while it was pending. */
    int rebuildings;
    /* A counter and a pointer for the trace's owner to use. */
    int holders;
    void *proxy;
    gs_list in_pending, in_arguments, in_streamed;
};

/* The reason for an evaluation, which decides what else is worth materializing. */
typedef enum {
    GS_FOR_WRITE,
    /* What is written comes from reducers, whose pass over the data the other reducers can share.
     */
    GS_FOR_REDUCED_WRITE,
    GS_FOR_VALUE,  /* The function needs a value now. */
    GS_FOR_MEMORY, /* Some variables must be materialized, and nothing else need be. */
    /* As GS_FOR_MEMORY, for variables that follow from results alone and not from the data. */
    GS_FOR_SUMMARY,
    GS_FOR_ROOM, /* Too much is pending. */
    /* A trace that is only being explained copies an argument. The copy is not part of the
     * reported plan. */
    GS_FOR_PRIVACY,
    GS_FOR_RETURN,
} gs_occasion;

/* The functions that the owner of a trace provides for it. */
typedef struct {
    gs_status (*run)(gs_trace *, gs_output *outputs, int count, bool has_arrays, gs_occasion);
    /* Finds the devices on which host variables may lie. */
    gs_status (*find_devices)(gs_trace *, gs_devices *devices);
    gs_status (*allocate_on_host)(gs_trace *, const gs_variable *, gs_array **array);
} gs_trace_owner;

enum { GS_CAPTURED_KEPT = 16 };

struct gs_trace {
    const gs_trace_owner *owner;
    gs_graph *graph,
        /* The second graph is empty. Nodes that outlive an evaluation move to it, and the two
         * swap. */
        *next_graph;
    gs_device *device; /* The device of the first Array. Work that involves no Array goes there. */
    bool is_spread;    /* The trace's Arrays are on more than one device. */
    /* The trace is only being explained, so it must leave its arguments unchanged. */
    bool is_explained;
    /* Two lists of variables. The trace holds a reference to each argument. */
    gs_list pending, arguments;
    gs_list streamed;     /* The variables that have been used on the host since the last upload. */
    gs_list placeholders; /* This list belongs to the owner. */
    /* The latest captured ndarrays, to which the trace also holds references. */
    gs_variable *captured[GS_CAPTURED_KEPT];
    int64_t captures, evaluations;
    int64_t held_bytes; /* The bytes of host variables that are on GPUs. */
    /* A host variable larger than this becomes a store. It is 0 unless some argument is a store. */
    int64_t spill_bytes;

    /* How much the last evaluation carried over to the present graph. */
    struct {
        int64_t variables, nodes, reducers;
    } carried;
    /* The number of large arrays that the graph has borrowed, which their owners may have
     * dropped since. This count and the next two start again when an evaluation leaves nothing
     * pending. */
    int64_t borrowings;
    /* An orphan is the memory of a dead variable that pending variables still read. */
    int64_t orphan_bytes, largest_orphan;
    /* The nodes and variables that all evaluations have carried over, since the last one that
     * carried none. */
    int64_t carried_in_all;
    bool is_long; /* The trace has been full before. */
};

/* ---- variable.c ---- */

/* Makes a variable that has no values or memory. On failure it returns NULL, with the message
 * for GS_NO_HOST_MEMORY set. */
gs_variable *gs_variable_new(gs_trace *trace, gs_dtype dtype, int ndim, const int64_t *shape,
                             const int8_t *order, bool is_host);

/* These make a variable for the values of a node, and for values that are in memory. */
gs_variable *gs_variable_of_node(gs_trace *trace, gs_node *node, bool is_host);
gs_variable *gs_variable_of_array(gs_trace *trace, gs_array *array);
/* Makes a variable that stands for an ndarray, from an array on a GPU. */
gs_variable *gs_variable_of_resident(gs_trace *trace, gs_array *array);

GS_INLINE gs_variable_view *gs_variable_view_retain(gs_variable_view *view) {
    view->references++;
    return view;
}
void gs_variable_view_release(gs_variable_view *view); /* The view may be NULL. */

/* Makes the variable stand for the node, or with NULL, makes it no longer pending. */
void gs_variable_set_pending(gs_variable *variable, gs_node *node);
/* Sets `*member`, which is the variable's memory, home or spare, to a new reference to `array`
 * or to NULL. */
void gs_variable_set_memory(gs_variable *variable, gs_array **member, gs_array *array);

/* Notes that the view's elements are read or written where the variable is now. */
void gs_variable_view_note_use(const gs_variable_view *view);

/* Returns whether the variable's values may be anywhere other than at home. */
bool gs_variable_may_move(gs_variable *variable);

/* Allocates memory on GPUs for a host variable, or sets `*array` to NULL if it has no place
 * there. */
GS_MUST_USE gs_status gs_variable_allocate_resident(gs_variable *variable, gs_array **array);

/* Finds where the variable lies, or where it would lie. Returns false if only a plan can tell. */
bool gs_variable_placement(const gs_variable *variable, gs_placement *placement);

/* Allocates memory for any variable, or sets `*array` to NULL if only a plan can tell where. */
GS_MUST_USE gs_status gs_variable_allocate(gs_variable *variable, gs_array **array);

/* ---- view.c ---- */

/* These give a new reference to a view of `source`, or fail as gs_variable_new does. */
gs_variable_view *gs_variable_view_index(gs_variable_view *source, const gs_index *index);
gs_variable_view *gs_variable_view_part(gs_variable_view *source, int part);
gs_variable_view *gs_variable_view_reshaped(gs_variable_view *source, int ndim,
                                            const int64_t *shape, const int64_t *along);

bool gs_variable_view_is_read_only(const gs_variable_view *view);

/* Returns the node for the view's current values. If the variable must be materialized first, it
 * returns NULL and the graph's status is GS_OK. */
gs_node *gs_variable_view_node(const gs_variable_view *view);

/* Takes the same view of `base`, which has the variable's shape and dtype. The result is NULL if
 * the strides of `base` do not allow that. */
GS_MUST_USE gs_status gs_variable_view_apply(gs_array **array_view, const gs_variable_view *view,
                                             gs_array *base);

bool gs_variable_views_coincide(const gs_variable_view *a, const gs_variable_view *b);
