"""Ends the call of a user's fused function: its outs, and what it leaves behind."""

import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import PROXY_TYPES, materialize
from .._array.value import Value
from .._inputs.masked import Masked, is_masked
from .._inputs.operands import as_out, as_target
from .._inputs.sources import store_behind
from .containers import Walk
from .outputs import BROADCASTS, check_fits
from .reach import is_users_function, names_in, way_to_search
from .store_argument import StoreArgument
from .store_writes import write_with_gaps
from .tracing import placeholder_for

_SEARCH_BUDGET = 10_000


def pair_with_outs(returned: Any, out: Any) -> list[tuple[Any, Any]]:
    """Pair each value that the function has returned with its out, which may be None."""
    values = returned if isinstance(returned, tuple) else (returned,)
    outs = out if isinstance(out, tuple) else (out,)
    if len(outs) != len(values):
        raise ValueError(f"the function returns {len(values)} value(s), but out has {len(outs)}")
    return list(zip(values, outs, strict=True))


def with_outs(returned: Any, out: Any) -> Any:
    """Return what the caller is to get: the outs in place of their values."""
    results = [value if each is None else each for value, each in pair_with_outs(returned, out)]
    return tuple(results) if isinstance(returned, tuple) else results[0]


def _prepare(trace: object, value: Any, out: Any) -> list[tuple[Any, Any]]:
    """Return the placeholders that make up a value, each with the memory that it goes to."""
    if isinstance(out, np.ma.MaskedArray):
        out, value = as_target(out), Masked.of(value)
        return _prepare(trace, value.data, out.data) + _prepare(trace, value.mask, out.mask)
    value = value.unmasked() if isinstance(value, Masked) else value
    if not isinstance(value, Value):
        value = _core.placeholder(trace, value)
    elif not _core.is_of(trace, value):
        value = placeholder_for(trace, value)
    return [(_core.copy(value), materialize(out))]


def send_to_outs(trace: object, returned: Any, out: Any) -> None:
    """Have the call's last evaluation write the returned values to their outs."""
    sent, with_gaps = [], []
    for result, each in pair_with_outs(returned, out):
        if each is None:
            continue
        value = _core.operand_of(result)
        value = value.read() if isinstance(value, StoreArgument) else value
        source = store_behind(each)
        if source is not None and source.may_be_masked and is_masked(value):
            with_gaps.append((source, Masked.of(value)))
        else:
            sent += _prepare(trace, value, each)
    if with_gaps:  # these are written now, so nothing may be refused later
        for value, memory in [*sent, *((value, source.x) for source, value in with_gaps)]:
            check_fits(value, as_out(memory), "fuse", BROADCASTS)
        for source, value in with_gaps:
            write_with_gaps(source, value)
    for value, memory in sent:
        _core.deliver_at_end(value, memory)


def _outside(arrays: list[tuple[Any, Any]] | None) -> Callable[[Any], Any]:
    """Make the function that gives a proxy's real object, and an argument for its placeholder."""
    given = {id(inside): array for inside, array in arrays or ()}

    def outside(x: Any) -> Any:
        real = _core.real_if_any(x) if type(x) in PROXY_TYPES else given.get(id(x))
        return x if real is None else real

    return outside


def replace_within(x: Any, arrays: list[tuple[Any, Any]] | None) -> Any:
    """Put real objects in place of the proxies in containers and attributes."""
    return Walk(_outside(arrays))(x)


def _replace_in_variables(function: types.FunctionType, walk: Walk) -> None:
    variables = function.__globals__
    for name in names_in(function.__code__) & variables.keys():
        if (new := walk(variables[name])) is not variables[name]:
            variables[name] = new
    for cell in function.__closure__ or ():
        try:
            cell.cell_contents = walk(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            continue


def replace_in_reach(function: Any, arrays: list[tuple[Any, Any]] | None) -> None:
    """Do the same in a function's globals, closure and so on.

    A proxy that is not found goes on working, but is not an ndarray to compiled code.
    """
    walk = Walk(_outside(arrays), lambda x: way_to_search(type(x), "") in ("user's", "holder"))
    for each in _core.reach((function,), "", _SEARCH_BUDGET) or [function]:
        if is_users_function(each, ""):
            _replace_in_variables(each, walk)
        elif type(each).__module__ != "builtins":  # Containers are met through these.
            walk(each)
