/* A proxy is what a user's fused function sees in place of an ndarray or a NumPy scalar. It
 * imitates nothing: each operation on it goes either to NumPy, with the real object, or to the
 * engine, with a placeholder.
 *
 * As in NumPy, a view refers to its base, which stands for the memory. A base and all its views are
 * in one of three states:
 *
 *        with the engine  <--- adopt ----  on the host  --- a real view gets out --->  lent
 *     (pending or on a GPU) -- bring home ->            <--- the last of those dies ---
 *
 * On the host, NumPy works on the real ndarrays. With the engine, those are out of date, if they
 * exist at all. Lent memory can be reached without a proxy, so the engine cannot adopt it, and
 * treats it as it does any captured ndarray: see tracer/statement.h.
 *
 * A proxy may also stand for a masked array or a store. Its `value` is then a StandIn, which is
 * written in Python, and it has no views. */
#pragma once

#include "binding/holding.h"
#include "binding/tracer/tracer.h"
#include "binding/value.h"

/* One call of a user's fused function. */
typedef struct gs_fused_call {
    gs_tracer *tracer;
    struct gs_fused_call *outer;
    int outer_depth; /* that of statements, in the outer call */
    gs_list bases;
    PyObject *arguments; /* a list that keeps the arguments' proxies alive */
    PyObject *arrays;    /* a list of (placeholder, Array) for those among the arguments, or NULL */
    PyObject *deliveries;  /* a list of (placeholder, out), or NULL */
    PyObject *package;     /* the name of the function's own package */
    PyObject *globals;     /* those of the last caller that was found to be the user's code */
    int64_t min_size;      /* work on fewer elements is NumPy's */
    bool weighs_costs;     /* if not, all other work is the engine's */
    bool checks;           /* GRIDSTRIDE_FUSE=check */
    bool computes_scalars; /* scalars get no proxy, so each is computed at once */
    bool is_script;        /* see script/script.h */
    bool watches_warnings; /* The script has asked to catch or record NumPy's warnings. */
    bool knows_device, has_gpu;
    double numpy_ns;       /* what NumPy would have spent on the large operations, by estimate */
    double credit_ns;      /* see cost.c */
    int64_t small_results; /* how many there have been since the last large operation */
} gs_fused_call;

/* The innermost call on this thread, or NULL. */
extern _Thread_local gs_fused_call *gs_current_call;

typedef struct gs_proxy {
    PyObject_HEAD
    PyObject *real; /* NULL until NumPy has needed it */
    PyObject
        *value; /* NULL unless it is with the engine; and in a view, until that has needed it */
    struct gs_proxy *base; /* NULL in a base */
    gs_list link;          /* in the base's views, or in the call's bases */
    PyObject *weak_references;
    /* NumPy's random generators take `out` for an ndarray without checking, and look for its flags
     * here. A pointer's lowest bits are zero, so they refuse it as not contiguous. */
    void *in_place_of_flags;
    /* The row that was read last, for check_row_swap in indexing.c. It is never followed. */
    const void *latest_row;
    Py_ssize_t latest_index;

    /* Only a base uses the remaining fields. */
    gs_fused_call *call; /* NULL once that has ended */
    gs_list views;
    gs_lock locks[2];
    double debt_ns;        /* see cost.c */
    double stand_in_bytes; /* It is infinite for a store, which never comes home. */
    /* The references to `real` and to its own base that do not count as loans. */
    Py_ssize_t known_references[2];
    bool is_argument;
    bool is_shared;   /* It is lent for good. */
    bool may_be_lent; /* The reference counts must tell. */
} gs_proxy;

extern PyTypeObject *gs_array_proxy_type, *gs_scalar_proxy_type;

GS_INLINE bool gs_is_proxy(PyObject *object) {
    return Py_IS_TYPE(object, gs_array_proxy_type) || Py_IS_TYPE(object, gs_scalar_proxy_type);
}
GS_INLINE gs_proxy *gs_proxy_base(gs_proxy *p) { return p->base ? p->base : p; }
GS_INLINE bool gs_proxy_is_on_host(gs_proxy *p) { return p->real && !gs_proxy_base(p)->value; }

GS_INLINE bool gs_proxy_is_stand_in(const gs_proxy *p) {
    return p->value && !gs_is_value(p->value);
}

GS_INLINE bool gs_proxy_is_store(const gs_proxy *p) {
    return gs_proxy_is_stand_in(p) && p->real && !PyArray_Check(p->real);
}

GS_INLINE int64_t gs_ndarray_size(PyObject *ndarray) {
    int64_t size = 1;
    for (int a = 0; a < PyArray_NDIM((PyArrayObject *)ndarray); a++)
        size *= PyArray_DIM((PyArrayObject *)ndarray, a);
    return size;
}

/* ---- memory.c ---- */

/* Returns a new proxy, and takes over the references to `real` and `value`, either of which may be
 * NULL. It is a view of `base`, or if that is NULL a base in `call`. */
gs_proxy *gs_proxy_new(gs_fused_call *call, gs_proxy *base, PyObject *real, PyObject *value);

/* Does the same for a StandIn. */
gs_proxy *gs_proxy_of_stand_in(gs_fused_call *call, PyObject *real, PyObject *stand_in);

/* Does the same for an ndarray that other code can reach too, and which is therefore lent for
 * good. */
PyObject *gs_proxy_of_shared(gs_fused_call *call, PyObject *ndarray);

/* Releases all that a dying proxy holds. */
void gs_proxy_clear(gs_proxy *proxy);

/* Returns the ndarray that NumPy makes the base of any view of this one. */
PyObject *gs_root_of(PyObject *ndarray);

/* Takes the references that there are to the base's memory now for those that are not loans. */
void gs_proxy_count_references(gs_proxy *base);

/* Gives the engine the memory of a base that is on the host. */
bool gs_proxy_adopt(gs_proxy *base);

/* Returns the real object, after bringing it home. The reference is borrowed. */
PyObject *gs_proxy_real(gs_proxy *proxy);

/* Returns an object with the proxy's shape and dtype, whose values may be out of date. The
 * reference is borrowed. */
PyObject *gs_proxy_form(gs_proxy *proxy);

/* Returns what the engine should be given: a placeholder if it has the memory or can adopt it, and
 * otherwise the real object. The reference is borrowed. */
PyObject *gs_proxy_operand(gs_proxy *proxy);

/* Drops the placeholders of a base and its views, whose values the caller has seen to. */
void gs_proxy_leave_engine(gs_proxy *base);
