"""Decides how a script treats each function and object that it meets at a gate.

A manner is the fields of gs_manner, in csrc/binding/script/script.h. The engine remembers each.
"""

import functools
import time
import types
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._runtime.errors import watching_filters
from . import conversions
from .owners import needs_real_arrays
from .rewrite import original_of

Manner: TypeAlias = tuple[int, int, Callable[..., Any] | None]


def _manner(way: str, when: str = "never", stand_in: Callable[..., Any] | None = None) -> Manner:
    return _core.WAYS[way], _core.OCCASIONS[when], stand_in


def _maker(name: str) -> Callable[..., Any]:
    def make(*args: Any, **kwargs: Any) -> Any:
        from . import makers

        return getattr(makers, name)(*args, **kwargs)

    return make


def _class_of(x: Any, *rest: Any) -> Any:
    is_proxy = type(x) in (_core.ArrayProxy, _core.ScalarProxy)
    return x.__class__ if is_proxy and not rest else NotImplemented


def finish_work(is_all: bool) -> None:
    if _core.finish_script_work(is_all):
        _core.synchronize()


def _before_clock() -> Any:
    """A script that times itself should see the time of its work."""
    finish_work(False)
    return NotImplemented


def _add_filter(add: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    add(*args, **kwargs)
    if warnings.filters[0][0] in ("always", "error"):
        watching_filters.add(warnings.filters[0])
        _core.watch_warnings()


def _restore_code(x: Any) -> None:
    if isinstance(x, property):
        for accessor in x.fget, x.fset:
            _restore_code(accessor)
    elif isinstance(x, staticmethod):
        _restore_code(x.__func__)
    elif isinstance(x, types.FunctionType):
        x.__code__ = original_of(x.__code__) or x.__code__


def _before_numba(*args: Any, **kwargs: Any) -> Any:
    """Numba compiles bytecode, so the functions and classes that it is given lose their gates."""
    for x in *args, *kwargs.values():
        for each in vars(x).values() if isinstance(x, type) else [x]:
            _restore_code(each)
    return NotImplemented


DIRECT, DISPATCHES, BORROWS = map(_manner, ("direct", "dispatches", "borrows"))
_NUMBA = _manner("borrows", "always", _before_numba)
_CLOCKS = (time.monotonic, time.perf_counter, time.process_time, time.time)
_CLOCKS_IN_NS = (time.monotonic_ns, time.perf_counter_ns, time.process_time_ns, time.time_ns)
_SPECIAL: dict[Any, Manner] = {
    type: _manner("direct", "proxy", _class_of),
    **dict.fromkeys(_CLOCKS + _CLOCKS_IN_NS, _manner("direct", "always", _before_clock)),
    **{
        getattr(np, name): _manner("borrows", "large", _maker(name))
        for name in ("arange", "empty", "full", "indices", "ones", "zeros")
    },
    **{
        getattr(np, name): _manner("dispatches", "large", _maker(name))
        for name in ("linspace", "meshgrid", "outer")
    },
    np.array: _manner("borrows", "proxy", conversions.array),
    np.asanyarray: _manner("borrows", "proxy", conversions.asarray),
    np.asarray: _manner("borrows", "proxy", conversions.asarray),
    np.ascontiguousarray: _manner("borrows", "proxy", conversions.ascontiguousarray),
    **{
        add: _manner("direct", "always", functools.partial(_add_filter, add))
        for add in (warnings.filterwarnings, warnings.simplefilter)
    },
}


def _of_module(module: object) -> Manner:
    if not isinstance(module, str):
        return DIRECT
    if module.partition(".")[0] == "numba":
        return _NUMBA
    if module in ("pickle", "_pickle"):  # which must meet one array as one object everywhere
        return DISPATCHES
    return BORROWS if needs_real_arrays(module) else DIRECT


def _of_member(kind: type, name: str) -> Manner:
    """A method belongs to the class that defines it."""
    owner = next((each for each in kind.__mro__ if name in vars(each)), object)
    return _of_module(owner.__module__)


def _of_compiled_method(kind: type, name: str) -> Manner:
    """`super()` may have led past a method of that name that is written in Python."""
    owners = (each for each in kind.__mro__ if name in vars(each))
    compiled = (each for each in owners if not isinstance(vars(each)[name], types.FunctionType))
    return _of_module(next(compiled, object).__module__)


def of_callee(x: Any) -> Manner:
    """Judge a function, a class, or one of NumPy's functions that dispatch."""
    if isinstance(x, types.BuiltinFunctionType) and x.__module__ is None:  # a method
        owner = x.__self__
        if isinstance(owner, np.ufunc):
            return DISPATCHES
        return _of_compiled_method(owner if isinstance(owner, type) else type(owner), x.__name__)
    if (x is type or not isinstance(x, type)) and x in _SPECIAL:  # A class may have no hash.
        return _SPECIAL[x]
    if isinstance(x, types.FunctionType):
        return _of_module(x.__globals__.get("__name__"))
    if isinstance(x, type):
        steps = _of_member(type(x), "__call__"), _of_member(x, "__new__"), _of_member(x, "__init__")
        return max(steps, key=lambda manner: manner[:2])
    return DISPATCHES if hasattr(x, "_implementation") else _of_module(x.__module__)


def of_callable_class(kind: type) -> Manner:
    """Judge any other callable by its class."""
    if kind is np.ufunc:
        return DISPATCHES
    if kind is type(np.sum):
        return _manner("varies")
    if kind is functools.partial:
        return _manner("partial")
    if kind in (types.MethodDescriptorType, types.WrapperDescriptorType):  # such as np.ndarray.sum
        return BORROWS
    if kind.__module__.startswith("numba.") or "cython" in kind.__name__:
        return BORROWS
    return _of_member(kind, "__call__")


def of_class(kind: type) -> Manner:
    """Judge an object that is indexed, or has an attribute set or a method called, by its class."""
    if kind is np.ndarray:
        return DISPATCHES
    is_namespace = issubclass(kind, type | types.ModuleType)  # whose functions may be anyone's
    if is_namespace:
        return DISPATCHES
    return (
        BORROWS if any(_of_module(each.__module__) != DIRECT for each in kind.__mro__) else DIRECT
    )
