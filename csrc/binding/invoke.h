/* The way of every function that computes: build a node, then trace it or evaluate it. */
#pragma once

#include "binding/expression.h"

/* The builder checks the dtype of `out`. Its node is cast to that, and must broadcast to its shape.
 */
PyObject *gs_invoke(gs_builder builder, gs_arguments *arguments);

/* Turns what out= was given into an ndarray, Array or placeholder. The result is borrowed. */
PyObject *gs_convert_out(gs_expression *expression, PyObject *out);

/* Evaluates `nodes`. `outs` holds what gs_convert_out returned, or NULL; `results` gets new
 * references. When the call is only explained, each result is its report. */
bool gs_compute(gs_expression *expression, const gs_arguments *arguments, int count,
                gs_node *const *nodes, PyObject *const *outs, PyObject **results);

/* Builders that operators and assignment share with the functions. */
gs_node *gs_build_elementwise(gs_expression *expression, const gs_arguments *arguments);
gs_node *gs_build_copy(gs_expression *expression, const gs_arguments *arguments);

/* Defines a function of the module from its gs_signature and its builder. */
#define GS_DEFINE_FUNCTION(c_name, python_name, which_value, signature, builder, self_value) \
    static PyObject *c_name(PyObject *self, PyObject *const *args, Py_ssize_t nargs,         \
                            PyObject *kwnames) {                                             \
        gs_arguments arguments = {python_name, which_value, {NULL}};                         \
        return gs_parse_arguments(&arguments, signature, self_value, args, nargs, kwnames)   \
                   ? gs_invoke(builder, &arguments)                                          \
                   : NULL;                                                                   \
    }
#define GS_FUNCTION_ROW(c_name, python_name, doc) \
    {python_name, GS_METHOD(c_name), METH_FASTCALL | METH_KEYWORDS, doc}
