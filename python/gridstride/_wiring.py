"""Connects the layers upward, once, when the package is imported.

The engine gets the package's classes and the Python functions that it calls. Array gets the methods
that are also public functions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._algorithms.indexing import assign, get_item, look_up, set_item
from ._array.array import Array
from ._array.placeholder import Placeholder, StoreView
from ._array.protocols import StandIn, resolve_dtypes, run_operator
from ._array.value import Value
from ._fuse import operations
from ._fuse.check import check_operation, stop_watching
from ._fuse.function import as_method
from ._fuse.profile import record_operation
from ._fuse.reach import is_users_module, way_to_search
from ._fuse.results import replace_in_reach, replace_within
from ._inputs.identity import identify_memory_map
from ._inputs.masked_rules import add_operators_to_masked
from ._inputs.operands import as_assigned, as_operand, as_out, inspect_operands
from ._inputs.stores import scratch_store
from ._runtime.devices import devices_for_call
from ._runtime.errors import (
    cuda_error,
    is_reading_attribute,
    refuse_swap_by_compiled_code,
    warn_of_discarding,
    warn_of_refusal,
)
from ._runtime.progress import progress_reporter

_FUNCTION_METHODS = (
    "all", "any", "argmax", "argmin", "argpartition", "argsort", "clip", "cumprod", "cumsum",
    "diagonal", "dot", "max", "mean", "min", "nonzero", "prod", "put", "ravel", "repeat", "round",
    "searchsorted", "squeeze", "std", "sum", "swapaxes", "take", "trace", "var",
)  # fmt: skip

# See csrc/binding/hooks.h.
_HOOKS: dict[str, Callable[..., Any]] = {
    "as_operand": as_operand,
    "as_assigned": as_assigned,
    "as_out": as_out,
    "inspect_operands": inspect_operands,
    "run_operator": run_operator,
    "get_item": get_item,
    "set_item": set_item,
    "refuse_swap_by_compiled_code": refuse_swap_by_compiled_code,
    "resolve_dtypes": resolve_dtypes,
    "result_type": np.result_type,
    "devices_for_call": devices_for_call,
    "progress_reporter": progress_reporter,
    "identify_memory_map": identify_memory_map,
    "scratch_store": scratch_store,
    "kind_of_operation": operations.kind_of_operation,
    "is_other_library": operations.is_other_library,
    "numpy_reports_errors": operations.numpy_reports_errors,
    "default_placement": operations.default_placement,
    "is_device_named": operations.is_device_named,
    "needs_true_class": operations.needs_true_class,
    "run_on_copies": operations.run_on_copies,
    "engine_attribute": operations.engine_attribute,
    "is_users": is_users_module,
    "is_reading_attribute": is_reading_attribute,
    "look_up": look_up,
    "assign": assign,
    "check_operation": check_operation,
    "stop_watching": stop_watching,
    "record_operation": record_operation,
    "way_to_search": way_to_search,
    "replace_within": replace_within,
    "replace_in_reach": replace_in_reach,
    "axis_error": np.exceptions.AxisError,
    "cuda_error": cuda_error,
    "warn_of_discarding": warn_of_discarding,
    "warn_of_refusal": warn_of_refusal,
}


def connect() -> None:
    _core.register_classes(Array, Placeholder, StoreView, StandIn)
    _core.register_hooks(_HOOKS)
    for name in _FUNCTION_METHODS:
        setattr(Value, name, as_method(name))
    add_operators_to_masked()
