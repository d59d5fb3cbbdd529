"""fuse: runs a user's function on proxies, so that the engine can do its large work late.

csrc/binding/proxy/proxy.h describes proxies. A simple call (simple.h) comes here only once.
"""

import contextlib
import dataclasses
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, Self, SupportsIndex

from .. import _core
from .._array.primitives import PROXY_TYPES
from .._runtime.help import ours_alone
from .._runtime.progress import progress_reporter
from .._runtime.settings import fuse_mode
from .arguments import Arguments, Entry
from .check import checking
from .containers import TracedArguments
from .reach import module_of
from .results import pair_with_outs, send_to_outs, with_outs
from .survey import Needs, needs_of
from .tracing import TRACE_KEYWORDS

_KEYWORDS = TRACE_KEYWORDS | {"out"}


@dataclasses.dataclass(repr=False, eq=False)
class _Request:
    """One call of a fused function."""

    arguments: Arguments
    names: list[str]  # of the last arguments, which were given by keyword
    out: Any = None
    launch: dict[str, Any] = dataclasses.field(default_factory=dict)
    checks: bool = False
    is_forced: bool = False  # whether the engine is to do all that it can

    def apply(self, function: Callable[..., Any], values: list[Any]) -> Any:
        """Call the function with these values in place of the arguments."""
        count = len(values) - len(self.names)
        return function(*values[:count], **dict(zip(self.names, values[count:], strict=True)))


def _own_parameters(function: Callable[..., Any]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except ValueError:  # as for a ufunc
        return set()


def _run_plainly(function: Callable[..., Any], args: Any, kwargs: Any, out: Any) -> Any:
    returned = function(*args, **kwargs)
    if out is None:
        return returned
    for value, each in pair_with_outs(returned, out):
        if each is not None:
            each[...] = value
    return with_outs(returned, out)


def run_unchecked(function: Callable[..., Any], *args: Any) -> Any:
    """Run a function with the engine doing all that it can, whatever GRIDSTRIDE_FUSE says."""
    return Fused(function)._start(_Request(Arguments(list(args)), [], is_forced=True))


def _real_if_proxy(x: Any) -> Any:
    return _core.real_of(x) if type(x) in PROXY_TYPES else x


class Fused(_core.Fused):
    """A function made by `fuse`."""

    __wrapped__: Callable[..., Any]
    _needs: Needs | None  # which are found at the first call, when the function's helpers exist

    def __new__(cls, function: Callable[..., Any]) -> Self:
        package = module_of(function).partition(".")[0]
        self = super().__new__(cls, function, _KEYWORDS - _own_parameters(function), package)
        functools.update_wrapper(self, function)
        self._needs = None
        return self

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        launch = {key: kwargs.pop(key) for key in self._keywords & kwargs.keys()} if kwargs else {}
        out = launch.pop("out", None)
        mode = "on" if "_explain" in launch else fuse_mode()
        if mode == "off":
            return _run_plainly(self.__wrapped__, args, kwargs, out)
        if self._needs is None:
            self._needs = needs_of(self.__wrapped__, self._package)
            self._computes_scalars = self._needs.real_scalars
        self._takes_proxies = fuse_mode() == "on" and not self._needs.real_ndarrays
        if launch.get("progress") is True:
            launch["progress"] = progress_reporter(True)

        arguments = Arguments([*args, *kwargs.values()])
        is_bare = not launch and out is None and not arguments.stores
        can_join = arguments.has_arrays or (arguments.has_proxies and not self._needs.real_ndarrays)
        if is_bare and can_join and _core.is_in_fused_function():
            return self.__wrapped__(*args, **kwargs)  # which adds to the outer function's work
        request = _Request(arguments, list(kwargs), out, launch, checks=mode == "check")
        outs = out if isinstance(out, tuple) else (out,)
        if not arguments.has_proxies and PROXY_TYPES.isdisjoint(map(type, outs)):
            return self._start(request)

        # The call is one of its own, so it needs the real objects behind another call's proxies.
        reals = TracedArguments(_real_if_proxy)
        request.arguments = Arguments(list(map(reals.enter, arguments.given)))
        request.out = reals.enter(out)
        return reals.leave(self._start(request))

    def _start(self, request: _Request) -> Any:
        return self._run(
            functools.partial(self._body, request),
            request.arguments.given,
            request.is_forced or request.arguments.has_arrays,
            request.checks,
            **request.launch,
        )

    def _body(self, request: _Request, trace: object) -> Any:
        """Run the function on stand-ins for its arguments. The engine then finishes the call."""
        function, arguments, returned = self.__wrapped__, request.arguments, None
        needs_ndarrays = self._needs is not None and self._needs.real_ndarrays
        takes_proxies = not needs_ndarrays or "_explain" in request.launch
        entry = Entry(trace, function, self._package, arguments, takes_proxies)
        checker: contextlib.AbstractContextManager[None] = contextlib.nullcontext()
        if request.checks:
            watched = [x for x in arguments.ndarrays if id(x) in entry.unshared]
            checker = checking(watched, run_unchecked)
        try:
            with checker:
                _core.count_references()
                returned = request.apply(function, entry.inside)
            if request.out is not None:
                _core.run_statement(send_to_outs, trace, returned, request.out)
                returned = with_outs(returned, request.out)
        finally:
            if arguments.containers or arguments.has_arrays:
                returned = entry.traced.leave(returned)
        return returned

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


@ours_alone
def fuse(f: Callable[..., Any]) -> Fused:
    """Make a function that does all that `f` does, in as few passes over the data as it can.

    f: Any function. It runs once for each call. Its large work on arrays waits until a value is
        needed, and is then done on the device. NumPy does small work, and what gridstride lacks.
    returns: A function with the same parameters. It also takes `out`, `device`, `block`, `grid` and
        `progress`, unless `f` has a parameter of that name.

    >>> rmse = gs.fuse(lambda a, b: np.sqrt(np.mean((a - b) ** 2)))
    >>> rmse(np.array([1.0, 5.0]), np.array([4.0, 2.0]))
    np.float64(3.0)
    """
    return f if isinstance(f, Fused) else Fused(f)
