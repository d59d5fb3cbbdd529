"""Looks once at what a fused function names, to see whether proxies would get in its way."""

import types
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _core
from .reach import is_library, is_users_function, module_of

_BUDGET = 10_000
_TAKE_PROXIES = ("numpy", "gridstride", "scipy.special")
# These modules check the types of numbers in compiled code.
_NEED_REAL_NUMBERS = {
    "datetime", "decimal", "fractions", "json", "numpy.random", "random", "sqlite3", "statistics",
    "threading", "time",
}  # fmt: skip
# These methods of NumPy's random generators write to an ndarray from compiled code, which has no
# protocol for anything else. The draws do so only if they are given `out`.
_SHUFFLES = {"shuffle", "permuted"}
_DRAWS = {"random", "standard_normal", "standard_exponential", "standard_gamma"}


class Needs(NamedTuple):
    real_ndarrays: bool  # It may give an argument to compiled code that takes no proxy.
    real_scalars: bool  # It may give a scalar to a library that keeps it, as pandas does.


def _draws_into_out(code: types.CodeType) -> bool:
    """Whether some line has both a draw and the keyword `out`."""
    if _DRAWS.isdisjoint(code.co_names):
        return False
    import dis  # which is not worth importing at start-up

    draws, outs = set(), set()
    for step in dis.get_instructions(code):
        line = step.positions and step.positions.lineno
        value = code.co_consts[step.arg or 0] if step.opname == "KW_NAMES" else step.argval
        if isinstance(value, str) and value in _DRAWS:
            draws.add(line)
        elif isinstance(value, tuple) and "out" in value:
            outs.add(line)
    return not draws.isdisjoint(outs)


def _writes_random_numbers(code: types.CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return (
        not _SHUFFLES.isdisjoint(code.co_names)
        or _draws_into_out(code)
        or any(map(_writes_random_numbers, inner))
    )


def _needs_real_scalars(x: Any, home: str) -> bool:
    if issubclass(type(x), types.ModuleType):
        module = x.__name__
    elif issubclass(type(x), type | types.FunctionType):
        module = module_of(x)
    else:
        return module_of(type(x)).startswith("numpy.random")
    if module in _NEED_REAL_NUMBERS:
        return True
    is_familiar = module.startswith(_TAKE_PROXIES) or module.partition(".")[0] == home
    return is_library(module) and not is_familiar


def needs_of(function: Callable[..., Any], home: str) -> Needs:
    """Survey a function of the package `home`, and the user's other functions that it names."""
    reached = _core.reach((function,), home, _BUDGET) or [function]
    calls_numba = any(module_of(type(x)).startswith("numba.") for x in reached)
    codes = (x.__code__ for x in reached if is_users_function(x, home))
    return Needs(
        real_ndarrays=calls_numba or any(map(_writes_random_numbers, codes)),
        real_scalars=any(_needs_real_scalars(x, home) for x in reached),
    )
