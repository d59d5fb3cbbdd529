"""Tells the user's code from that of libraries, for csrc/binding/proxy/reach.h and its users."""

import functools
import sys
import types
from collections import ChainMap, UserDict, UserList, deque
from typing import Any, Literal

from .. import _core
from .._array.protocols import remembered

# Objects of the standard library that hold the user's objects or functions.
_HOLDERS: tuple[type, ...] = (
    set, frozenset, deque, memoryview, property, staticmethod, classmethod, functools.partial,
    types.MethodType, types.BuiltinMethodType, types.SimpleNamespace, _core.Fused,
    type(functools.cache(id)), UserDict, UserList, ChainMap, types.MappingProxyType,
    type({}.values()), type({}.items()),
)  # fmt: skip


def module_of(code: Any) -> str:
    """Name the module of a class or function. Some of Cython's classes have no string there."""
    module = getattr(code, "__module__", None)
    return module if isinstance(module, str) else "builtins"


@functools.cache
def is_library(module: str | None) -> bool:
    """Whether a module belongs to an installed package."""
    package = sys.modules.get((module or "").partition(".")[0])
    path = getattr(package, "__file__", None) or str(getattr(package, "__path__", ""))
    return module != "__main__" and ("site-packages" in path or "dist-packages" in path)


@functools.cache
def is_users_module(module: str | None, home: str) -> bool:
    """Whether a module is of no library, or is of the package `home` that the function is in."""
    package = (module or "").partition(".")[0]
    is_a_script = package == "__main__" or package not in sys.modules
    if package == "gridstride" or (package in sys.stdlib_module_names and not is_a_script):
        return False
    return package == home or not is_library(module)


def is_users_function(x: Any, home: str) -> bool:
    return type(x) is types.FunctionType and is_users_module(x.__globals__.get("__name__"), home)


@remembered
def way_to_search(kind: type, home: str) -> Literal["user's", "holder", "array", ""]:
    """Tell whether the search looks into objects of a class. In an "array" it seeks ndarrays."""
    if is_users_module(module_of(kind), home):
        return "user's"
    if issubclass(kind, _HOLDERS) or kind.__name__ == "managedbuffer":  # behind a memoryview
        return "holder"
    return "array" if hasattr(kind, "__array__") or hasattr(kind, "toarray") else ""


@functools.lru_cache(4096)
def names_in(code: types.CodeType) -> frozenset[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names |= names_in(constant)
    return frozenset(names)
