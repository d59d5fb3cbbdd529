/* An operation is anything that a fused function does to a proxy, or any call that it makes of one
 * of gridstride's functions. It is looked over (survey.c), given to NumPy or the engine (cost.c and
 * route.c), and its results get proxies (results.c). */
#pragma once

#include "binding/proxy/proxy.h"

/* What the engine's version of a function is like. _fuse/operations.py has the table. */
typedef enum {
    GS_UNKNOWN_KIND,
    GS_LACKING,
    GS_VIEW,     /* It touches no elements. */
    GS_QUICK,    /* It runs no Python, and returns a new array. */
    GS_IN_PLACE, /* It is as cheap, and may write to its first operand or return it. */
    GS_ELEMENT,  /* It runs no Python, and reads or writes a part of its first operand. */
    GS_COMPOSED, /* It is written in Python, as are the kinds below. */
    GS_OUTER,    /* It pairs each element of one operand with each of the other. */
    GS_MAKING,   /* It makes an array from a shape, a length, or the vectors that it pairs. */
    GS_LOOKUP,   /* Its first operand is a table, of which it may touch very little. */
    GS_SEARCH,   /* All operands but the first are such tables. */
} gs_operation_kind;

typedef enum { GS_USER, GS_LIBRARY, GS_PACKAGE } gs_caller;

typedef struct {
    /* Each of these is a callable, or the name of a method of the first argument. The first is NULL
     * for a call that only gridstride can make. */
    PyObject *in_numpy, *in_engine;
    PyObject *const *args;
    Py_ssize_t nargs;
    PyObject *kwnames;
    gs_operation_kind kind; /* If it is unknown, `in_engine` tells. */
    PyObject *ours;         /* The function that NumPy's dispatch would end at, if it is known. */
    int threads_to_match;   /* With fewer than this, the engine is slower than NumPy on the CPU. */
    bool is_ours;           /* One of gridstride's functions was called by name. */
} gs_operation;

/* Returns the number of arguments, with those that are given by keyword. */
GS_INLINE Py_ssize_t gs_argument_count(const gs_operation *operation) {
    return operation->nargs + (operation->kwnames ? PyTuple_GET_SIZE(operation->kwnames) : 0);
}

/* ---- survey.c ---- */

enum { GS_NOTED_PROXIES = 8 };

typedef struct {
    gs_fused_call *call; /* NULL outside a fused function */
    int proxies;
    gs_proxy *noted[GS_NOTED_PROXIES]; /* the first of them */
    bool has_placeholders;             /* Some proxy is with the engine. */
    bool has_swapped;                  /* Some operand is not in the machine's byte order. */
    bool has_stand_ins, has_arrays, has_masked;
    bool has_strangers; /* An argument is of another library, a function, or a swapped dtype. */
    /* The shape that the operands would broadcast to, from its last axis, and their widest dtype.
     */
    int ndim, itemsize;
    int64_t lengths[GS_MAX_DIMS];
    double product; /* of their sizes */
} gs_survey;

/* Looks over the operation's arguments. A table does not count towards the shape. */
void gs_survey_operation(gs_survey *survey, const gs_operation *operation);

/* Returns the number of elements that the operation works on, by estimate. */
double gs_survey_size(const gs_survey *survey, gs_operation_kind kind);

/* Returns the same for an operation of the kind GS_MAKING. It may be far too great. */
double gs_size_to_make(const gs_operation *operation);

/* Returns a new reference to `x`, with each proxy in it, also within tuples and lists, replaced by
 * the borrowed reference that `convert` returns. */
PyObject *gs_replace_proxies(PyObject *x, PyObject *(*convert)(gs_proxy *));

/* Returns whether the object is a number, a string or the like, which can hold no array. */
bool gs_is_atom(PyObject *x);

/* Returns the name of the module that has these globals, or None. The reference is borrowed. */
PyObject *gs_module_name(PyObject *globals);

/* Returns whether this is the code of a script, which the package has rewritten. Its last constant
 * is then a tuple of the original code, as the compiler never makes. */
GS_INLINE bool gs_is_rewritten(const PyCodeObject *code) {
    const Py_ssize_t count = PyTuple_GET_SIZE(code->co_consts);
    PyObject *last = count ? PyTuple_GET_ITEM(code->co_consts, count - 1) : Py_None;
    return PyTuple_CheckExact(last) && Py_SIZE(last) && PyCode_Check(PyTuple_GET_ITEM(last, 0));
}

/* These return whose Python code a frame has, and whose is running. They return -1 on failure. */
int gs_owner_of(PyFrameObject *frame, const gs_fused_call *call);
int gs_find_caller(gs_fused_call *call);

/* ---- cost.c ---- */

/* Returns why NumPy should do the operation, or NULL if the engine should. */
const char *gs_weigh_operation(const gs_survey *survey, gs_operation_kind kind,
                               int threads_to_match);

/* Adds a large operation to the call's `numpy_ns`. */
void gs_note_work(const gs_survey *survey, const gs_operation *operation);

/* These return whether a script has done enough work to pay for importing the package, and for
 * starting a GPU. */
bool gs_has_earned_package(const gs_fused_call *call);
bool gs_has_earned_gpu(const gs_fused_call *call);

/* Notes that NumPy has taken arrays back, so that the engine has to earn them again. */
void gs_note_homecoming(gs_fused_call *call);

/* Passes the debts of the operands on to the base of a small result. */
void gs_inherit_debt(gs_proxy *base, const gs_survey *survey);

/* ---- results.c ---- */

/* Returns the result with proxies in place of its arrays, and takes over the reference to it, which
 * may be NULL. `*may_lend` is set if a part that got none could refer to the operands' memory. */
PyObject *gs_wrap_result(const gs_survey *survey, PyObject *result, bool *may_lend);

/* Returns whether an ndarray is worth a proxy in this call, and is of a kind that can have one. */
bool gs_deserves_proxy(gs_fused_call *call, PyObject *ndarray);

/* Takes over the reference to an ndarray that other code may have too. Returns a proxy if it
 * deserves one, and otherwise the ndarray. */
PyObject *gs_share_ndarray(gs_fused_call *call, PyObject *ndarray);

/* Returns whether a small view that the running instruction has made by indexing needs no proxy,
 * even though its base may be large. */
bool gs_is_passing_view(gs_fused_call *call, PyObject *view);

/* ---- route.c ---- */

PyObject *gs_route(const gs_operation *operation);

/* Returns the real object, for other code to keep. The reference is borrowed. */
PyObject *gs_lend(gs_proxy *proxy);
