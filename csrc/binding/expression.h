/* An expression is a graph together with the Python objects behind it. An eager call has one on its
 * stack. A fused function keeps its expressions for as long as it is traced. */
#pragma once

#include "binding/arguments.h"
#include "binding/choice.h"

typedef struct gs_link {
    void *item;
    struct gs_link *next;
} gs_link;

typedef struct {
    gs_link *held;      /* objects whose memory the leaves borrow */
    gs_link *exponents; /* the minimum of each signed integer exponent, which is checked first */
    bool has_arrays, has_foreign; /* foreign memory belongs to another library */

    /* A fused call sets these for each of its evaluations. */
    bool runs_when_explained, is_summary, defers_signals;
    gs_device *device;  /* where work that reads no Array runs, or NULL */
    gs_choice *choice;  /* the state of device="auto", or NULL */
    int64_t held_bytes; /* as in gs_request */
    int64_t bytes_done; /* for progress; each evaluation adds its own */

    gs_graph graph;
} gs_expression;

/* An operand is either a node or a weak scalar: a Python int, float or complex. A weak scalar takes
 * the dtype of the other operands, so it stays an object until that dtype is known. */
typedef struct {
    gs_node *node;
    PyObject *weak;
} gs_operand;

/* A builder adds one call to the expression's graph, and returns the node of its result. On failure
 * it returns NULL, with an exception set or with the reason in the graph's status. */
typedef gs_node *(*gs_builder)(gs_expression *expression, const gs_arguments *arguments);

void gs_expression_init(gs_expression *expression);

/* Releases the objects that the expression holds, but keeps its graph. */
void gs_expression_let_go(gs_expression *expression);
void gs_expression_free(gs_expression *expression);

/* Returns `node`. If it is NULL and no exception is set, raises the graph's failure. */
gs_node *gs_expression_check(gs_expression *expression, gs_node *node);

/* Puts `item` at the front of one of the expression's lists. */
bool gs_expression_link(gs_expression *expression, gs_link **list, void *item);

/* Takes over a new reference until the expression is freed, and returns the object. `object` may be
 * NULL. */
PyObject *gs_expression_hold(gs_expression *expression, PyObject *object);

/* Does the same for an operand that the package has converted. That is an ndarray, or an Array on
 * another library's memory, in which case `has_foreign` is set. */
PyObject *gs_expression_take(gs_expression *expression, PyObject *converted);

/* Converts an operand to an ndarray or Array. A Value, such as a placeholder, is returned as it is.
 * The result is borrowed. */
PyObject *gs_expression_convert(gs_expression *expression, PyObject *object);

/* These add an object to the graph. The second leaves a weak scalar as an object. */
gs_node *gs_expression_node(gs_expression *expression, PyObject *object);
bool gs_expression_operand(gs_expression *expression, PyObject *object, gs_operand *operand);

/* Returns the operand cast to `dtype`. A Python integer that does not fit raises OverflowError. */
gs_node *gs_operand_at(gs_expression *expression, gs_operand operand, gs_dtype dtype);

/* Finds np.result_type of up to three operands. */
bool gs_result_type(const gs_operand *operands, int count, gs_dtype *dtype);

/* Refuses to put a result in `out` unless NumPy's "same_kind" rule allows the cast. */
bool gs_check_same_kind(const char *function, gs_dtype from, gs_dtype to);

/* Issues NumPy's ComplexWarning if the cast drops imaginary parts. */
bool gs_warn_of_cast(gs_dtype from, gs_dtype to);

/* Converts the value of out= to an ndarray, Array or placeholder. The result is borrowed. */
PyObject *gs_convert_out(gs_expression *expression, PyObject *out);

/* Casts the node to the dtype of `out`. Fails unless `out` is writeable and the node broadcasts to
 * its shape. `node` may be NULL. */
gs_node *gs_fit_to_out(gs_expression *expression, gs_node *node, PyObject *out);

/* Finds the dtype of `out`, which may be any result of gs_convert_out. */
bool gs_out_dtype(PyObject *out, gs_dtype *dtype);

/* Builds an assignment, conversion or download. Any cast is allowed, and leading axes of length 1
 * may be dropped. */
gs_node *gs_build_copy(gs_expression *expression, const gs_arguments *arguments);
