"""Copies the user's functions, with globals that take Elements. Other code sees no change."""

import builtins
import functools
import math
import operator
import random
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ... import _core
from ..._array.protocols import FUNCTIONS, UFUNCS
from ..._fuse.reach import is_users_function, module_of, names_in
from ..random.stream import Stream
from .element import ELEMENTWISE, Element, Path, apply, apply_numpys, whole

# NumPy has these names of `math` too, but with other meanings.
_OTHER_MEANINGS = {"gcd", "isclose", "lcm", "ldexp", "prod", "remainder"}
_OTHER_NAMES = {"erf": "special.erf", "erfc": "special.erfc", "lgamma": "special.gammaln"}
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, Stream)


def _has_element(args: Iterable[Any]) -> bool:
    return any(type(x) is Element for x in args)


def _of_floats(ours: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function of `math`. It may raise an error where NumPy's result is not finite."""

    def call(path: Path, *values: Any) -> Any:
        result = ours(*(x * 1.0 for x in values))
        first = result[0] if isinstance(result, tuple) else result
        if first.dtype != bool:
            has_nan = functools.reduce(operator.or_, map(_core.isnan, values))
            path.edges.append(~(_core.isfinite(first) | has_nan))
        return result

    return functools.partial(apply, call)


def _best(is_better: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Make Python's min or max, which keeps the earlier of two unless the later is better."""

    def call(path: Path, *items: Any) -> Any:
        return functools.reduce(lambda a, b: _core.where(is_better(b, a), b, a), items)

    return functools.partial(apply, call)


def _logarithm(x: Any, base: Any = None) -> Any:
    return _core.log(x) if base is None else _core.log(x) / _core.log(base)


def _complex(path: Path, real: Any, imaginary: Any = 0) -> Any:
    path.edges.append(isinstance(imaginary, _core.Value | float) and ~_core.isfinite(imaginary))
    return real + 1j * imaginary


@functools.cache
def _replacements() -> dict[Any, Callable[..., Any]]:
    """Map the functions that insist on real numbers or arrays to ones that take Elements."""
    found: dict[Any, Callable[..., Any]] = {
        ours: functools.partial(apply_numpys, ours)
        for name, ours in FUNCTIONS.items()
        if name in UFUNCS or name in ELEMENTWISE or name.startswith("special.")
    }
    for name in (vars(math).keys() & FUNCTIONS.keys() | _OTHER_NAMES.keys()) - _OTHER_MEANINGS:
        found[getattr(math, name)] = _of_floats(FUNCTIONS[_OTHER_NAMES.get(name, name)])
    others: dict[Any, Callable[..., Any]] = {
        math.log: _of_floats(_logarithm),
        math.hypot: _of_floats(lambda *sides: functools.reduce(_core.hypot, (0.0, *sides))),
        math.ceil: whole(_core.ceil),
        math.floor: whole(_core.floor),
        math.trunc: whole(_core.trunc),
        min: _best(operator.lt),
        max: _best(operator.gt),
        int: whole(_core.trunc),
        float: functools.partial(apply, lambda path, x: x * 1.0),
        complex: functools.partial(apply, _complex),
    }
    return found | others


def _either(original: Any, *args: Any, **kwargs: Any) -> Any:
    call = _replacements()[original] if _has_element(args) else original
    return call(*args, **kwargs)


class _Conversion(type):
    """Stands for `float`, `int` or `complex`, as a function and as a class."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return _either(cls.__base__, *args, **kwargs)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__mro__[1])


_CONVERSIONS: dict[type, type] = {
    kind: _Conversion(kind.__name__, (kind,), {}) for kind in (int, float, complex)
}


def _type_of(x: Any) -> type:
    return _CONVERSIONS.get(x.__class__, x.__class__)


class _Module:
    def __init__(self, module: types.ModuleType, adapter: "Adapter") -> None:
        self._module, self._adapter = module, adapter

    def __getattr__(self, name: str) -> Any:
        return self._adapter.adapt(getattr(self._module, name))


class Adapter:
    def __init__(self, source: Any) -> None:
        self.home = module_of(source).partition(".")[0]
        self.copies: dict[Any, Any] = {}

    def adapt(self, x: Any) -> Any:
        """Return what a traced function finds in place of `x`."""
        if isinstance(x, type):
            return _type_of if x is type else _CONVERSIONS.get(x, x)
        if isinstance(x, types.ModuleType):
            return _Module(x, self)
        if isinstance(x, types.BuiltinFunctionType | _core.Function) and x in _replacements():
            return functools.partial(_either, x)
        if isinstance(x, types.MethodType):
            return functools.partial(self.adapt(x.__func__), x.__self__)
        if isinstance(x, functools.partial):
            return functools.partial(self.adapt(x.func), *x.args, **x.keywords)
        if is_users_function(x, self.home):
            return self.copies.get(x) or self._copy(x)
        return x

    def _copy(self, function: types.FunctionType) -> types.FunctionType:
        code, names = function.__code__, dict(function.__globals__)
        cells = tuple(types.CellType() for _ in code.co_freevars)
        copy = types.FunctionType(code, names, function.__name__, function.__defaults__, cells)
        copy.__kwdefaults__, self.copies[function] = function.__kwdefaults__, copy
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            if original != types.CellType():  # which is empty
                cell.cell_contents = self.adapt(original.cell_contents)
        for name in names_in(code):
            if name in names or hasattr(builtins, name):
                names[name] = self.adapt(names.get(name, getattr(builtins, name, None)))
        return copy


def _held_by(x: Any, names: set[str], home: str) -> list[Any]:
    """Return what code with these names can get from `x`. A user's function adds its own names."""
    if is_users_function(x, home):
        names |= names_in(x.__code__)
        cells = [cell.cell_contents for cell in x.__closure__ or () if cell != types.CellType()]
        named = [x.__globals__.get(name, sys.modules.get(name)) for name in names_in(x.__code__)]
        return [*named, *cells, *(x.__defaults__ or ())]
    if isinstance(x, functools.partial):
        return [x.func, *x.args, *x.keywords.values()]
    if isinstance(x, types.MethodType | types.BuiltinMethodType):
        return [getattr(x, "__func__", None), x.__self__]
    spaces = [getattr(each, "__dict__", {}) for each in (x, *type(x).__mro__)]
    return [space[name] for space in spaces for name in names & space.keys()]


def reaches_a_generator(source: Any, arguments: Iterable[Any]) -> bool:
    """Whether the function can get at random numbers, by the names that the user's code has."""
    names, home = {"__call__"}, module_of(source).partition(".")[0]
    reached = {id(x): x for x in (source, *arguments)}
    counts = None
    while counts != (counts := (len(reached), len(names))):
        reached |= {id(y): y for x in reached.values() for y in _held_by(x, names, home)}
    is_scipys = "rvs" in names
    return is_scipys or any(issubclass(type(x), _GENERATORS) for x in reached.values())
