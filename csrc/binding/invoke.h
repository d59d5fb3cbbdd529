/* The entry point that all functions that compute share. It builds the call's node, and then either
 * adds it to the current trace or evaluates it. */
#pragma once

#include "binding/expression.h"

/* Makes a call and returns its result. The builder must check the dtype of `out`. Its node is then
 * cast to that dtype, and must broadcast to the shape of `out`.
 *
 * Returns NotImplemented for a call that only the package can make: one with `where` or `initial`,
 * or with masked operands. function.c then passes the call to Python. */
PyObject *gs_invoke(gs_builder builder, gs_arguments *arguments);

/* Builds the op `arguments->which`. Operators and Op objects both use this builder. */
gs_node *gs_build_elementwise(gs_expression *expression, const gs_arguments *arguments);

/* Builds `dot` of the last axes if `arguments->which` is true, and otherwise `vecdot`. */
gs_node *gs_build_dot(gs_expression *expression, const gs_arguments *arguments);

/* Defines a function of the module from its gs_signature and its builder. */
#define GS_DEFINE_FUNCTION(c_name, python_name, which_value, signature, builder)     \
    static PyObject *c_name(PyObject *self, PyObject *const *args, Py_ssize_t nargs, \
                            PyObject *kwnames) {                                     \
        gs_arguments arguments = {python_name, which_value, {NULL}};                 \
        if (!gs_parse_arguments(&arguments, signature, args, nargs, kwnames))        \
            return NULL;                                                             \
        return gs_invoke(builder, &arguments);                                       \
    }
#define GS_FUNCTION_ROW(c_name, python_name) \
    {python_name, GS_METHOD(c_name), METH_FASTCALL | METH_KEYWORDS, NULL}
