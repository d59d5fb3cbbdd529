/* Hooks are the Python functions that the engine calls. The package registers them all once, in
 * python/gridstride/_wiring.py. */
#pragma once

#include "binding/python.h"

/* clang-format off */
#define GS_HOOKS(X) \
    X(as_operand) X(as_assigned) X(as_out) X(inspect_operands) X(run_operator) \
    X(get_item) X(set_item) X(refuse_swap_by_compiled_code) \
    X(resolve_dtypes) X(result_type) X(devices_for_call) X(progress_reporter) \
    X(identify_memory_map) X(scratch_store) \
    X(kind_of_operation) X(is_other_library) X(is_users) X(is_reading_attribute) X(numpy_reports_errors) X(default_placement) X(needs_true_class) X(is_device_named) \
    X(engine_attribute) X(run_on_copies) X(look_up) X(assign) X(check_operation) X(stop_watching) X(record_operation) \
    X(way_to_search) X(replace_within) X(replace_in_reach) \
    X(axis_error) X(cuda_error) X(warn_of_discarding) X(warn_of_refusal)
/* clang-format on */

#define GS_HOOK_ENUMERATOR(name) GS_HOOK_##name,
typedef enum { GS_HOOKS(GS_HOOK_ENUMERATOR) GS_HOOK_COUNT } gs_hook;

/* A script starts without the package: see its __init__.py. The second imports it if need be, as
 * does the call of a hook. */
bool gs_has_package(void);
bool gs_require_package(void);

/* Returns a borrowed reference, or NULL if the package has not been imported. */
PyObject *gs_hook_function(gs_hook hook);

/* Calls a hook and returns a new reference to its result. `format` describes a tuple of arguments,
 * as for Py_BuildValue. */
PyObject *gs_call_hook(gs_hook hook, const char *format, ...);
