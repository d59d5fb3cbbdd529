/* A graph together with the Python objects behind it. An eager call has one on its stack, and a
 * fused function has them for as long as it is traced. */
#pragma once

#include "binding/arguments.h"
#include "binding/choice.h"

typedef struct gs_link {
    void *item;
    struct gs_link *next;
} gs_link;

typedef struct {
    gs_link *held;      /* objects whose memory the leaves borrow */
    gs_link *exponents; /* the least of each signed integer exponent, to be checked first */
    bool has_arrays, has_foreign;

    /* What a fused call adds to each of its evaluations. */
    bool runs_when_explained, is_summary;
    gs_device *device;  /* for work that reads no Array; or NULL */
    gs_choice *choice;  /* or NULL */
    int64_t held_bytes; /* as in gs_request */
    int64_t bytes_done; /* for progress; each evaluation adds its own */

    gs_graph graph;
} gs_expression;

/* A Python int, float or complex takes the dtype of the other operands, so it stays an object until
 * that is known. */
typedef struct {
    gs_node *node;
    PyObject *weak;
} gs_operand;

/* Returns NULL with an exception set, or with the reason in the graph's status. */
typedef gs_node *(*gs_builder)(gs_expression *expression, const gs_arguments *arguments);

void gs_expression_init(gs_expression *expression);
void gs_expression_let_go(gs_expression *expression); /* of what it holds */
void gs_expression_free(gs_expression *expression);

/* Passes `node` on, raising the graph's failure if that is why it is NULL. */
gs_node *gs_expression_check(gs_expression *expression, gs_node *node);

bool gs_expression_link(gs_expression *expression, gs_link **list, void *item);

/* Keeps a new reference until the expression is freed, and passes it on. Takes NULL. */
PyObject *gs_expression_hold(gs_expression *expression, PyObject *object);

/* The same for what the package has made of an operand: an ndarray, or another library's memory. */
PyObject *gs_expression_take(gs_expression *expression, PyObject *converted);

/* A borrowed ndarray or Array for anything that is not a placeholder. */
PyObject *gs_expression_convert(gs_expression *expression, PyObject *object);

gs_node *gs_expression_node(gs_expression *expression, PyObject *object);
bool gs_expression_operand(gs_expression *expression, PyObject *object, gs_operand *operand);

/* The operand at `dtype`. A Python integer that does not fit it raises OverflowError. */
gs_node *gs_operand_at(gs_expression *expression, gs_operand operand, gs_dtype dtype);

/* np.result_type of the operands. */
bool gs_result_type(const gs_operand *operands, int count, gs_dtype *dtype);

/* Refuses to put a result in `out` unless NumPy's "same_kind" rule allows the cast. */
bool gs_check_same_kind(const char *function, gs_dtype from, gs_dtype to);

/* Gives NumPy's ComplexWarning if the cast drops imaginary parts. */
bool gs_warn_of_cast(gs_dtype from, gs_dtype to);

/* Turns what out= was given into an ndarray, Array or placeholder. The result is borrowed. */
PyObject *gs_convert_out(gs_expression *expression, PyObject *out);

/* Casts the node to the dtype of `out`, to whose shape it must broadcast. */
gs_node *gs_fit_to_out(gs_expression *expression, gs_node *node, PyObject *out);

/* The dtype of `out`, which may be anything that out= takes. */
bool gs_out_dtype(PyObject *out, gs_dtype *dtype);

/* Assignment, conversion and download: any cast is allowed, and leading axes of length 1 may go. */
gs_node *gs_build_copy(gs_expression *expression, const gs_arguments *arguments);
