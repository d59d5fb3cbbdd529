/* The way of every function that computes: build a node, then trace it or evaluate it. */
#pragma once

#include "binding/expression.h"

/* The builder checks the dtype of `out`. Its node is cast to that, and must broadcast to its shape.
 *
 * Returns NotImplemented for a call that only the package can make: one with `where` or `initial`,
 * or with operands that have masks. See function.c. */
PyObject *gs_invoke(gs_builder builder, gs_arguments *arguments);

/* The builder that operators share with the functions. */
gs_node *gs_build_elementwise(gs_expression *expression, const gs_arguments *arguments);

/* Defines a function of the module from its gs_signature and its builder. */
#define GS_DEFINE_FUNCTION(c_name, python_name, which_value, signature, builder)     \
    static PyObject *c_name(PyObject *self, PyObject *const *args, Py_ssize_t nargs, \
                            PyObject *kwnames) {                                     \
        gs_arguments arguments = {python_name, which_value, {NULL}};                 \
        return gs_parse_arguments(&arguments, signature, args, nargs, kwnames)       \
                   ? gs_invoke(builder, &arguments)                                  \
                   : NULL;                                                           \
    }
#define GS_FUNCTION_ROW(c_name, python_name) \
    {python_name, GS_METHOD(c_name), METH_FASTCALL | METH_KEYWORDS, NULL}
