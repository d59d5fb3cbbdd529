/* A script is the user's code under `python -m gridstride run` or `%load_ext gridstride`. It runs
 * as one fused call that lasts as long as the program, and whose arrays get proxies when NumPy or
 * another library hands them over.
 *
 * Libraries must get real ndarrays. So the package rewrites the script (_run/rewrite.py), and puts
 * a gate before whatever may belong to a library:
 *
 *     plot(x)        becomes    CALLEE[plot](x)
 *     table[k] = x   becomes    OBJECT[table][k] = x
 *
 * A gate returns the user's own functions and objects as they are. For a library's it returns a
 * crossing, which lends the arguments, does the deed, and gives proxies to large results. None of
 * this adds a Python frame. */
#pragma once

#include "binding/proxy/operation.h"

/* ---- script.c ---- */

/* The script's call, or NULL. */
extern gs_fused_call *gs_script;

/* Returns whether the script is running on this thread, so that its results may get proxies. */
bool gs_is_in_script(void);

GS_INLINE bool gs_script_has_proxies(void) {
    return gs_script && gs_script->bases.next != &gs_script->bases;
}

/* ---- manners.c ---- */

/* How a script treats a function or an object. _run/manners.py decides. */
typedef struct {
    enum {
        GS_DIRECT,     /* It is the user's or Python's own, and takes proxies. */
        GS_DISPATCHES, /* It is NumPy's, and reaches a proxy through NumPy's protocols. */
        GS_BORROWS,    /* It needs real ndarrays. */
        GS_VARIES,     /* Each object of its class has its own manner. */
        GS_PARTIAL,    /* It has the manner of its attribute `func`. */
    } way;
    /* When the stand-in is called first. It may decline by returning NotImplemented. */
    enum { GS_NEVER, GS_ALWAYS, GS_IF_PROXY, GS_IF_LARGE } when;
    PyObject *stand_in; /* The reference is borrowed, and lasts as long as the package. */
} gs_manner;

bool gs_manner_of_callee(PyObject *callee, gs_manner *manner);
bool gs_manner_of_object(PyObject *object, gs_manner *manner);

/* Releases the classes and the code whose manners are known. */
void gs_forget_manners(void);

/* ---- loans.c ---- */

/* The proxies that one crossing has lent. */
typedef struct {
    gs_survey survey; /* Only its `call`, `proxies` and `noted` are set. */
    PyObject *swaps;  /* a list of (container, key, old item, new item), or NULL */
} gs_loans;

void gs_loans_begin(gs_loans *loans);

/* Returns a new reference to `x` with real objects in place of its proxies. A list or a dict is
 * changed in place, so that the library can change it too. */
PyObject *gs_loans_add(gs_loans *loans, PyObject *x);

/* Puts the proxies back into those lists and dicts, if it `restores`. This keeps any exception. */
void gs_loans_end(gs_loans *loans, bool restores);

/* ---- crossing.c ---- */

/* The frame whose call of a library is the innermost one on this thread, or NULL. Compiled code has
 * no frame of its own, so a function that it calls back has this one above it. */
extern _Thread_local const PyFrameObject *gs_crossing_frame;

/* Returns a new reference to a crossing to the object, or to the object itself if it needs none.
 * If it `is_receiver`, only a method will be taken from it. */
PyObject *gs_cross_to_object(PyObject *object, bool is_receiver);
PyObject *gs_cross_to_callee(PyObject *callee);

bool gs_init_crossings(void);
