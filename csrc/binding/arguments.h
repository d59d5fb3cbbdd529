/* Parses the arguments of the functions that compute. It reads a vectorcall and allocates
 * nothing. */
#pragma once

#include "binding/python.h"

/* Every parameter that any function takes. The order matters: those up to `max` are the input
 * operands. Names that begin with _ are private. The last row is for primitives.c. */
/* clang-format off */
#define GS_PARAMETERS(X) \
    X(a) X(b) X(_c) X(a_min) X(a_max) X(min) X(max) X(axis) X(dtype) X(out) X(ddof) X(keepdims) \
    X(exact) X(correction) X(where) X(initial) X(device) X(block) X(grid) X(progress) \
    X(_explain) X(_in_place) X(_to_host) \
    X(kind) X(count) X(bits) X(are_distinct) X(transposes_a) X(transposes_b) X(axes) X(is_inverse)
/* clang-format on */

#define GS_PARAMETER_ENUMERATOR(name) GS_P_##name,
typedef enum { GS_PARAMETERS(GS_PARAMETER_ENUMERATOR) GS_PARAMETER_COUNT } gs_parameter;

#define GS_KEYWORD(name) (1u << GS_P_##name)
#define GS_LAUNCH_KEYWORDS                                                              \
    (GS_KEYWORD(device) | GS_KEYWORD(block) | GS_KEYWORD(grid) | GS_KEYWORD(progress) | \
     GS_KEYWORD(_explain))

typedef struct {
    int required; /* how many of the positional parameters must be given */
    int unnamed;  /* how many of them cannot be given by name */
    int positional;
    gs_parameter order[7];
    uint32_t keywords; /* accepted besides the positional ones and GS_LAUNCH_KEYWORDS */
} gs_signature;

typedef struct {
    const char *function; /* the name to use in error messages */
    int which;            /* a gs_op or gs_reduction */
    /* These references are borrowed. An optional argument that is left out or None is NULL. */
    PyObject *value[GS_PARAMETER_COUNT];
} gs_arguments;

bool gs_init_parameters(void);

/* Fills in `arguments->value`, which must start as all NULL. */
bool gs_parse_arguments(gs_arguments *arguments, const gs_signature *signature,
                        PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames);

const char *gs_parameter_name(gs_parameter parameter);
