/* The end of a fused call: arguments go home, and the values that outlive the call are computed. */
#pragma once

#include "binding/tracer/tracer.h"

/* `values` is a tuple of placeholders, and `outs` one of None or of where each goes. Returns a
 * list: each value as an ndarray, a scalar or an Array, or None if it has an out or is only
 * explained. All other placeholders of the class Array become Arrays. The tracer has been entered.
 */
PyObject *gs_tracer_finish(gs_tracer *tracer, PyObject *values, PyObject *outs);

/* Only the last of that, for a call that has failed or has only been explained. */
bool gs_tracer_rescue_arrays(gs_tracer *tracer);
