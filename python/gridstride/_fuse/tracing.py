"""run_fused: runs one of the package's own algorithms on placeholders.

A user's function gets proxies instead, which NumPy may work on too: see fuse.py.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array.array import Array
from .._array.placeholder import Placeholder, StoreView
from .._array.primitives import materialize
from .._array.value import Value
from .._inputs.masked import Masked
from .._runtime.help import LAUNCH_KEYWORDS
from .._runtime.progress import progress_reporter
from .containers import CONTAINERS, TracedArguments, Walk, objects_in

TRACE_KEYWORDS = frozenset({*LAUNCH_KEYWORDS, "_explain"})  # which the engine's begin_trace takes
_VALUE_TYPES = frozenset({Array, Placeholder, StoreView})


def leaves(x: object) -> list[Any]:
    """Return the objects in nested tuples, lists and dicts. For a Masked, return its data."""
    found, stack, seen = [], [x], set()
    while stack:
        item = stack.pop()
        if not issubclass(type(item), CONTAINERS):
            found.append(item.data if type(item) is Masked else item)
        elif id(item) not in seen:
            seen.add(id(item))
            stack += objects_in(item)
    return found


def holds_values(x: object) -> bool:
    return not _VALUE_TYPES.isdisjoint(map(type, leaves(x)))


def _joins_outer_call(operands: tuple[Any, ...]) -> bool:
    """Whether a call inside a fused function can simply add to that one's work.

    It cannot if it reads a store that the function has opened, as the function may close it again.
    """
    kinds = set(map(type, operands))
    if not kinds.isdisjoint((Masked, *CONTAINERS)):
        kinds = set(map(type, leaves(operands)))
    return StoreView not in kinds and not _VALUE_TYPES.isdisjoint(kinds)


def placeholder_for(trace: object, x: Any) -> Any:
    """Return what an algorithm sees in place of an operand."""
    if type(x) is np.ndarray or (isinstance(x, np.ndarray) and x is not np.ma.masked):
        return _core.placeholder(trace, x)
    if isinstance(x, Value):  # which may be a placeholder of an outer call
        inside = _core.placeholder(trace, materialize(x))
        return inside[()] if x._is_scalar else inside
    if isinstance(x, Masked):
        return x.like(placeholder_for(trace, x.data), placeholder_for(trace, x.mask))
    return x


def _finish(trace: object, arguments: TracedArguments, returned: Any, is_explaining: bool) -> Any:
    """Compute the placeholders in the result, and put their values in their places."""
    flat = returned if type(returned) is tuple else (returned,)
    if _core.are_all(trace, flat):  # the usual case
        results = _core.finish_trace(trace, flat, (None,) * len(flat))
        return tuple(results) if flat is returned else results[0]

    known, found = arguments.outside, {}

    def note(x: Any) -> Any:
        for part in (x.data, x.mask) if type(x) is Masked else (x,):
            if _core.is_of(trace, part) and id(x) not in known and id(part) not in known:
                found[id(part)] = part
        return x

    Walk(note)(returned)
    results = _core.finish_trace(trace, tuple(found.values()), (None,) * len(found))
    if is_explaining:
        return None
    known = known | dict(zip(found, results, strict=True))

    def result_for(x: Any) -> Any:
        if type(x) is not Masked or id(x) in known:
            return known.get(id(x), x)
        data, mask = result_for(x.data), result_for(x.mask)
        is_pending = isinstance(data, Value) or isinstance(mask, Value)
        return x if is_pending else x.finished(data, mask)

    return Walk(result_for)(returned)


def run_fused(algorithm: Callable[..., Any], /, *operands: Any, **launch: Any) -> Any:
    """Run `algorithm(*operands)` as a fused call, which takes `device` and the like."""
    if not launch and _core.is_tracing() and _joins_outer_call(operands):
        return algorithm(*operands)
    if launch.get("progress") is True:
        launch["progress"] = progress_reporter(True)
    trace = _core.begin_trace(**launch)
    try:
        arguments = TracedArguments(functools.partial(placeholder_for, trace))
        returned = algorithm(*map(arguments.enter, operands))
        return _finish(trace, arguments, returned, "_explain" in launch)
    finally:
        _core.end_trace(trace)
