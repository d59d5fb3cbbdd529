/* The parts of the proxies' types that type.c takes from other files. */
#pragma once

#include "binding/proxy/operation.h"

/* ---- operators.c ---- */

/* The functions of Python's modules `operator` and `builtins` that operations are made of. */
/* clang-format off */
#define GS_OPERATORS(X) \
    X(add) X(sub) X(mul) X(truediv) X(floordiv) X(mod) X(pow) X(matmul) X(divmod) \
    X(lshift) X(rshift) X(and_) X(or_) X(xor) \
    X(iadd) X(isub) X(imul) X(itruediv) X(ifloordiv) X(imod) X(ipow) X(imatmul) \
    X(ilshift) X(irshift) X(iand) X(ior) X(ixor) \
    X(neg) X(pos) X(abs) X(invert) X(lt) X(le) X(eq) X(ne) X(gt) X(ge) \
    X(getitem) X(setitem) X(contains) X(getattr) X(setattr) \
    X(truth) X(int) X(float) X(index) X(repr) X(str)
/* clang-format on */

#define GS_OPERATOR_ENUMERATOR(name) GS_OPERATOR_##name,
typedef enum { GS_OPERATORS(GS_OPERATOR_ENUMERATOR) GS_OPERATOR_COUNT } gs_operator;

extern PyObject *gs_operators[GS_OPERATOR_COUNT];
bool gs_init_operators(void);

/* Applies an operator of one operand to the real object. */
PyObject *gs_apply_to_real(gs_operator which, PyObject *proxy);

extern PyNumberMethods gs_array_proxy_numbers, gs_scalar_proxy_numbers;
PyObject *gs_proxy_compare(PyObject *self, PyObject *other, int relation);

/* ---- indexing.c ---- */

extern PyMappingMethods gs_array_proxy_mapping, gs_scalar_proxy_mapping;
extern PySequenceMethods gs_array_proxy_sequence;
PyObject *gs_proxy_iterate(PyObject *self);

/* ---- protocols.c ---- */

extern PyBufferProcs gs_array_proxy_buffer;
extern PyMethodDef gs_proxy_methods[];

/* ---- attributes.c ---- */

bool gs_init_attributes(void);
extern PyGetSetDef gs_proxy_getters[];
PyObject *gs_proxy_call_method(PyObject *self, PyObject *name, PyObject *const *args,
                               Py_ssize_t nargs, PyObject *kwnames);
PyObject *gs_proxy_get_attribute(PyObject *self, PyObject *name);
int gs_proxy_set_attribute(PyObject *self, PyObject *name, PyObject *value);
