/* Ends a fused call: writes the arguments back to the caller's memory, and computes the values that
 * outlive the call. */
#pragma once

#include "binding/tracer/tracer.h"

/* Computes the results. `values` is a tuple or list of placeholders, and `outs` has None or a
 * destination for each.
 *
 * Returns a list with each value as an ndarray, a scalar or an Array. An entry is None if the value
 * has an out or is only explained. All other placeholders of the class Array become real Arrays. */
PyObject *gs_tracer_finish(gs_tracer *tracer, PyObject *values, PyObject *outs);

/* Turns the placeholders of the class Array into real Arrays, without making any results. This is
 * for a call that has failed or has only been explained. */
bool gs_tracer_rescue(gs_tracer *tracer);
