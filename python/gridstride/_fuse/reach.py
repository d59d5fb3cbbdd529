"""Finds the objects that a function can reach by name, other than through its array arguments."""

import functools
import sys
import types
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

_ATOMS = frozenset({int, float, complex, bool, str, bytes, type(None)})


@functools.cache
def _is_users(module: str | None) -> bool:
    """Whether a module is neither an installed package nor of the standard library."""
    package = (module or "").partition(".")[0]
    path = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    is_installed = "site-packages" in path or "dist-packages" in path
    return not is_installed and package not in (*sys.stdlib_module_names, "gridstride")


def _names_in(code: types.CodeType) -> Iterator[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _held_by_function(function: types.FunctionType) -> Iterator[Any]:
    names = set(_names_in(function.__code__))
    held = [function.__globals__[name] for name in names & function.__globals__.keys()]
    held += [sys.modules[name] for name in names if name in sys.modules]  # imported inside it
    for cell in function.__closure__ or ():
        try:
            held.append(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            continue
    yield from (*held, function.__defaults__, function.__kwdefaults__)
    for module in held:
        if isinstance(module, types.ModuleType) and _is_users(module.__name__):
            yield from (vars(module)[name] for name in names & vars(module).keys())


def _held_by(x: Any) -> Iterable[Any]:
    if isinstance(x, dict):
        return list(x.values())
    if isinstance(x, tuple | list | deque | set | frozenset):
        return list(x)
    if isinstance(x, types.MethodType):
        return x.__self__, x.__func__
    if isinstance(x, functools.partial):
        return x.func, x.args, x.keywords
    if isinstance(x, staticmethod | classmethod):
        return [x.__func__]
    if isinstance(x, property):
        return x.fget, x.fset
    if isinstance(x, type):
        return [*vars(x).values(), *x.__bases__] if _is_users(x.__module__) else []
    attributes = {} if isinstance(x, types.ModuleType) else getattr(x, "__dict__", {})
    wrapped = [attributes.get("__wrapped__")]  # under a decorator
    if isinstance(x, types.FunctionType):
        return [*wrapped, *_held_by_function(x)] if _is_users(x.__module__) else wrapped
    if _is_users(type(x).__module__) or isinstance(x, types.SimpleNamespace):
        slots = [getattr(x, name, None) for name in getattr(x, "__slots__", ())]
        return [type(x), *attributes.values(), *slots]
    return wrapped


def reachable(*roots: Any) -> Iterator[Any]:
    """Every object in the roots' closures, defaults, globals, items and attributes, and so on.

    It follows the user's own functions and classes, and does not look inside those of libraries.
    """
    seen: dict[int, Any] = {}
    stack = list(roots)
    while stack:
        x = stack.pop()
        if type(x) not in _ATOMS and id(x) not in seen:
            seen[id(x)] = x
            yield x
            stack.extend(_held_by(x))
