"""fuse: runs a function on placeholders, then evaluates all that it asked for at once."""

import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from . import _core, _meaning
from ._array import Array
from ._captures import Captures
from ._types import Launch
from ._value import Value

KEYWORDS = ("out", *Launch.__annotations__)


class Placeholder(Value):
    """Stands for an array while a fused function is traced. It has a form, but no values."""

    __slots__ = ()

    @property
    def real(self) -> Any:
        return _core._real(self) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> Any:
        return _core._imag(self) if self.dtype.kind == "c" else np.zeros_like(self)

    def reshape(self, *shape: object) -> NoReturn:
        raise TypeError(
            "reshape() cannot be traced: reshape the argument before the call, or add "
            "axes with None"
        )

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a fused function cannot branch on an array's values, which are not yet computed: "
            "choose with gs.where(condition, a, b)"
        )

    def _has_no_values(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(
            "a fused function cannot convert an array to a Python number or an ndarray, "
            "as its values "
            "are not yet computed: keep computing with it (gs.where chooses), or return it"
        )

    __float__ = __int__ = __index__ = __complex__ = __array__ = item = _has_no_values

    def __repr__(self) -> str:
        try:
            return f"<placeholder of shape {self.shape} and dtype {self.dtype}>"
        except TypeError:
            return "<placeholder from a fused call that has ended>"

    def _unsupported(self, what: str) -> TypeError:
        return TypeError(
            f"{what} cannot be traced: a fused function may use gridstride's elementwise "
            "functions and "
            "reductions, operators, astype and slices. Do the rest before or after the call"
        )


_core._register(Array, Placeholder)


def _is_array(x: object) -> bool:
    if isinstance(x, np.ndarray | Array):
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
    return isinstance(x, memoryview) or any(hasattr(type(x), name) for name in protocols)


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    """Applies `function` through tuples, lists and dicts, rebuilding only those it changes."""
    if type(value) is dict:
        values = list(value.values())
        mapped = _map(function, values)
        return value if mapped is values else dict(zip(value, mapped, strict=True))
    if not isinstance(value, tuple | list):
        return function(value)
    items = [_map(function, item) for item in value]
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return getattr(value, "_make", type(value))(items)


def _pair_with_outs(returned: Any, out: Any) -> tuple[list[Any], list[Any]]:
    """The values to compute, in the order that _map meets them, and where each goes."""
    if out is None:
        values: list[Any] = []
        _map(lambda x: values.append(x) if isinstance(x, Placeholder) else None, returned)
        return values, [None] * len(values)
    values = list(returned) if isinstance(returned, tuple) else [returned]
    outs = list(out) if isinstance(out, tuple) else [out]
    if len(outs) != len(values):
        raise ValueError(f"the function returns {len(values)} value(s), but out has {len(outs)}")
    return values, outs


class Fused:
    """A function made by `fuse`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.__wrapped__ = function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        launch = {key: kwargs.pop(key) for key in (*KEYWORDS, "_explain") if key in kwargs}
        out = launch.pop("out", None)
        captures = Captures()
        trace = _core._begin_trace(captures)
        is_nested = False

        def stand_in(x: Any) -> Any:
            nonlocal is_nested
            is_nested |= isinstance(x, Placeholder)
            if is_nested or not _is_array(x):
                return x
            is_plain = type(x) is np.ndarray or type(x) is Array
            return _core._placeholder(trace, x, None if is_plain else _meaning.of_argument(x))

        try:
            traced_args, traced_kwargs = _map(stand_in, (args, kwargs))
            if is_nested:
                if launch or out is not None:
                    raise TypeError(
                        f"{', '.join(KEYWORDS)} go to the outermost fused function only"
                    )
                return self.__wrapped__(*args, **kwargs)
            returned = self.__wrapped__(*traced_args, **traced_kwargs)
            captures.unlock()
            values, outs = _pair_with_outs(returned, out)
            results = _core._run_trace(trace, tuple(values), tuple(outs), **launch)
        finally:
            captures.unlock()
            _core._end_trace(trace)
        if "_explain" in launch:
            return results[0] if results else ([], [])
        if out is not None:
            given = tuple(r if o is None else o for r, o in zip(results, outs, strict=True))
            return given if isinstance(returned, tuple) else given[0]
        remaining = iter(results)
        return _map(lambda x: next(remaining) if isinstance(x, Placeholder) else x, returned)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        # Under a decorator the function's name leads to this object; tell pickle how to go on.
        function = self.__wrapped__
        found: object = sys.modules.get(getattr(function, "__module__", ""))
        for name in getattr(function, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        if found is self:
            function.__qualname__ += ".__wrapped__"
        return fuse, (function,)

    def __repr__(self) -> str:
        return f"<fused {getattr(self, '__name__', self.__wrapped__)}>"


def fuse(f: Callable[..., Any]) -> Fused:
    """A function with the results of `f`, run in as few passes over the data as can be.

    It also takes `out`, `device`, `block`, `grid` and `progress`.

    >>> rmse = gs.fuse(lambda a, b: gs.sqrt(gs.mean((a - b) ** 2)))
    >>> rmse(np.array([1.0, 5.0]), np.array([4.0, 2.0]))
    np.float64(3.0)
    """
    if isinstance(f, Fused):
        return f
    for name in inspect.signature(f).parameters:
        if name in KEYWORDS:
            raise TypeError(
                f"a fused function takes {name}= itself, so f's parameter {name!r} needs "
                "another name"
            )
    return Fused(f)
