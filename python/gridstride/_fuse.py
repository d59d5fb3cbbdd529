"""fuse: runs a function on placeholders, and computes what it asks for as late as can be."""

import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import _core, _meaning, _progress, _stores
from ._containers import Arguments, Walk, fill, items_of
from ._masked import Masked, data_of, is_masked
from ._operands import as_target
from ._types import Launch
from ._value import Value

KEYWORDS = frozenset({"out", "_explain", *Launch.__annotations__})


def _is_array(x: object) -> bool:
    if isinstance(x, np.ndarray | Value):
        return True
    if x is None or isinstance(x, int | float | complex | str | bytes | np.generic | type):
        return False
    protocols = (
        "__array__",
        "__array_interface__",
        "__dlpack__",
        "__cuda_array_interface__",
        "buffer_info",
    )
    if isinstance(x, memoryview) or any(hasattr(type(x), name) for name in protocols):
        return True
    return _stores.probe(x) is not None


def holds_values(x: Any) -> bool:
    if isinstance(x, tuple | list | dict):
        return any(map(holds_values, x.values() if isinstance(x, dict) else x))
    return isinstance(data_of(x), Value)


def _holds_stores(args: tuple[Any, ...]) -> bool:
    """Those that a fused function has opened itself are read before it can close them."""
    return any(_core._is_store(data_of(x)) for x in args)


def _stand_in(trace: object, x: Any) -> Any:
    if type(x) is np.ndarray:
        return _core._placeholder(trace, x, None)
    if isinstance(x, Value):  # which may be a placeholder of an outer call
        return _core._placeholder(trace, _core._pinned(x, False), None)
    if not _is_array(x):
        return x
    meaning = _meaning.of_argument(x)
    if not is_masked(x):
        return _core._placeholder(trace, x, meaning)
    pair = Masked.of(x)
    data = (
        _stand_in(trace, pair.data)
        if meaning is None
        else _core._placeholder(trace, pair.data, meaning)
    )
    inside = pair.like(data, _stand_in(trace, pair.mask))
    inside.is_file = pair is not x and _core._is_store(pair.data)
    return inside


def _send_to_outs(trace: object, returned: Any, out: Any, sent: list[tuple[Any, Any]]) -> Any:
    """Returns the outs in place of their values, which it adds to `sent`, each with its memory."""
    values = returned if isinstance(returned, tuple) else (returned,)
    outs = out if isinstance(out, tuple) else (out,)
    if len(outs) != len(values):
        raise ValueError(f"the function returns {len(values)} value(s), but out has {len(outs)}")
    for value, each in zip(values, outs, strict=True):
        if each is None:
            continue
        if isinstance(each, np.ma.MaskedArray):
            each, value = as_target(each), Masked.of(value)
            _send_to_outs(trace, (value.data, value.mask), (each.data, each.mask), sent)
            continue
        value = value.unmasked() if isinstance(value, Masked) else value
        if not isinstance(value, Value):
            value = _core._placeholder(trace, value, None)
        elif not _core._is_of(trace, value):
            value = _stand_in(trace, value)
        memory = _core._pinned(each, False) if isinstance(each, Value) else each
        sent.append((_core._copy(value), memory))
    results = [value if each is None else each for value, each in zip(values, outs, strict=True)]
    return tuple(results) if isinstance(returned, tuple) else results[0]


def _finish(
    trace: object, arguments: Arguments, returned: Any, sent: list[tuple[Any, Any]], is_real: bool
) -> Any:
    """Computes the values in all that the caller can reach, and puts them there."""
    changed = arguments.changed_copies() if arguments.copies else []
    flat = returned if type(returned) is tuple else (returned,)
    if not changed and not sent and _core._are_all(trace, flat):
        results = _core._finish_trace(trace, flat, (None,) * len(flat))
        return tuple(results) if flat is returned else results[0]

    search, holders = Walk(arguments.outside), [returned, *map(items_of, changed)]
    search(holders)
    own = [x for x in search.found if _core._is_of(trace, x)]
    if not _core._are_all(trace, (*own, *(value for value, _ in sent))):
        holders.append(search(arguments.given))  # it may have left some in an object or a list
    found = [x for x in search.found if _core._is_of(trace, x)]
    pairs = [*((x, None) for x in found), *sent]
    results = _core._finish_trace(trace, *(zip(*pairs, strict=True) if pairs else ((), ())))
    if not is_real:
        return None
    Walk(dict(zip(map(id, found), results, strict=False)))(holders)
    for copy, items in zip(changed, holders[1:], strict=False):
        fill(arguments.outside[id(copy)], items)
    return holders[0]


class Fused:
    """A function made by `fuse`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.__wrapped__ = function
        self._keywords = KEYWORDS.difference(inspect.signature(function).parameters)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        launch = {key: kwargs.pop(key) for key in self._keywords & kwargs.keys()} if kwargs else {}
        if (
            not launch
            and _core._is_tracing()
            and holds_values((args, kwargs))
            and not _holds_stores(args)
        ):
            return self.__wrapped__(*args, **kwargs)
        out = launch.pop("out", None)
        if launch.get("progress") is True:
            launch["progress"] = _progress.reporter(True)
        is_real = "_explain" not in launch
        rescues = not is_real
        trace = _core._begin_trace(**launch)
        try:
            arguments = Arguments(functools.partial(_stand_in, trace), [*args, *kwargs.values()])
            inside = arguments.enter_all()
            named = dict(zip(kwargs, inside[len(args) :], strict=True)) if kwargs else kwargs
            returned = self.__wrapped__(*inside[: len(args)], **named)
            sent: list[tuple[Any, Any]] = []
            if out is not None:
                returned = _send_to_outs(trace, returned, out, sent)
            return _finish(trace, arguments, returned, sent, is_real)
        except Exception:
            rescues = is_real
            raise
        finally:
            _core._end_trace(trace, rescues)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        # Under a decorator the function's name leads to this object; tell pickle how to go on.
        # The old protocols cannot follow that, so they get the name alone.
        function = self.__wrapped__
        found: object = sys.modules.get(getattr(function, "__module__", ""))
        name = getattr(self, "__qualname__", "")
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is self:
            if int(protocol) < 4:
                return name
            function.__qualname__ = f"{name}.__wrapped__"
        return fuse, (function,)

    def __repr__(self) -> str:
        return f"<fused {getattr(self, '__name__', self.__wrapped__)}>"


def fuse(f: Callable[..., Any]) -> Fused:
    """A function that does all that `f` does, in as few passes over the data as can be.

    It also takes `out`, `device`, `block`, `grid` and `progress`, unless `f` has such a parameter.

    >>> rmse = gs.fuse(lambda a, b: gs.sqrt(gs.mean((a - b) ** 2)))
    >>> rmse(np.array([1.0, 5.0]), np.array([4.0, 2.0]))
    np.float64(3.0)
    """
    return f if isinstance(f, Fused) else Fused(f)
