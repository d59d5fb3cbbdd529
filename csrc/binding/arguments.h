/* The arguments of the functions that compute, parsed from a vectorcall without allocating. */
#pragma once

#include "binding/python.h"

/* Those up to `max` are operands. Those that begin with _ are not public. The last row has the
 * options of primitives.c. */
/* clang-format off */
#define GS_PARAMETERS(X) \
    X(a) X(b) X(_c) X(a_min) X(a_max) X(min) X(max) X(axis) X(dtype) X(out) X(ddof) X(keepdims) \
    X(exact) X(correction) X(where) X(initial) X(device) X(block) X(grid) X(progress) \
    X(_explain) X(_in_place) X(_to_host) \
    X(kind) X(count) X(bits) X(are_distinct) X(transposes_a) X(transposes_b)
/* clang-format on */

#define GS_PARAMETER_ENUMERATOR(name) GS_P_##name,
typedef enum { GS_PARAMETERS(GS_PARAMETER_ENUMERATOR) GS_PARAMETER_COUNT } gs_parameter;

#define GS_KEYWORD(name) (1u << GS_P_##name)
#define GS_LAUNCH_KEYWORDS                                                              \
    (GS_KEYWORD(device) | GS_KEYWORD(block) | GS_KEYWORD(grid) | GS_KEYWORD(progress) | \
     GS_KEYWORD(_explain))

typedef struct {
    int required; /* the first so many positional parameters */
    int unnamed;  /* and of those, how many are positional only */
    int positional;
    gs_parameter order[7];
    uint32_t keywords; /* besides the positional ones and GS_LAUNCH_KEYWORDS */
} gs_signature;

typedef struct {
    const char *function;                /* for messages */
    int which;                           /* a gs_op or gs_reduction */
    PyObject *value[GS_PARAMETER_COUNT]; /* borrowed; NULL if left out, or None and optional */
} gs_arguments;

bool gs_init_parameters(void);

bool gs_parse_arguments(gs_arguments *arguments, const gs_signature *signature,
                        PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames);

const char *gs_parameter_name(gs_parameter parameter);
