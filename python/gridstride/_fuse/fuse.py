"""fuse: runs a function on placeholders, and computes what it asks for as late as it can."""

import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from .. import _core
from .._array.array import Array
from .._array.placeholder import Placeholder, StoreView
from .._array.primitives import materialize
from .._array.value import Value
from .._inputs.masked import Masked, is_masked
from .._inputs.metadata import metadata_of_argument
from .._inputs.operands import as_out, as_target
from .._inputs.sources import store_behind
from .._runtime.help import LAUNCH_KEYWORDS, ours_alone
from .._runtime.progress import progress_reporter
from .containers import CONTAINERS, TracedArguments, Walk, items_of, refill
from .outputs import BROADCASTS, check_fits
from .reach import reachable
from .store_argument import StoreArgument
from .store_writes import write_with_gaps

TRACE_KEYWORDS = frozenset({*LAUNCH_KEYWORDS, "_explain"})  # which the engine's begin_trace takes
_KEYWORDS = TRACE_KEYWORDS | {"out"}
_VALUE_TYPES = frozenset({Array, Placeholder, StoreView, StoreArgument})
_ARRAY_PROTOCOLS = (
    "__array__",
    "__array_interface__",
    "__dlpack__",
    "__cuda_array_interface__",
    "buffer_info",
)


def _is_array_like(x: object) -> bool:
    if isinstance(x, np.ndarray | Value | memoryview):
        return True
    if x is None or isinstance(x, int | float | complex | str | bytes | np.generic | type):
        return False
    return any(hasattr(type(x), name) for name in _ARRAY_PROTOCOLS)


def leaves(x: object) -> list[Any]:
    """Return whatever lies in nested tuples, lists and dicts. For a Masked, return its data."""
    found, stack = [], [x]
    while stack:
        item = stack.pop()
        if isinstance(item, CONTAINERS):
            stack.extend(item.values() if isinstance(item, dict) else item)
        else:
            found.append(item.data if type(item) is Masked else item)
    return found


def holds_values(x: object) -> bool:
    return not _VALUE_TYPES.isdisjoint(map(type, leaves(x)))


def _joins_outer_call(arguments: object) -> bool:
    """Whether a call inside a fused function can simply add to that one's work.

    It cannot if it reads a store that the function has opened, as the function may close it again.
    """
    kinds = set(map(type, leaves(arguments)))
    return StoreView not in kinds and not _VALUE_TYPES.isdisjoint(kinds)


def _stand_in(trace: object, x: Any) -> Any:
    """Return what the function sees in place of an argument."""
    if type(x) is np.ndarray:
        return _core.placeholder(trace, x, None)
    if isinstance(x, Value):  # which may be a placeholder of an outer call
        inside = _core.placeholder(trace, materialize(x), None)
        return inside[()] if x._is_scalar else inside
    if (source := store_behind(x)) is not None:
        return StoreArgument(trace, source)
    if not _is_array_like(x):
        return x
    metadata = metadata_of_argument(x)
    if not is_masked(x):
        return _core.placeholder(trace, x, metadata)
    if x is np.ma.masked:
        return x
    pair = Masked.of(x)
    if metadata is None:
        data = _stand_in(trace, pair.data)
    else:
        data = _core.placeholder(trace, pair.data, metadata)
    return pair.like(data, _stand_in(trace, pair.mask))


def _watch_stores(
    function: Callable[..., Any], arguments: TracedArguments, inside: list[Any]
) -> None:
    """Tell the stores among the arguments what else the function could write their files by."""
    if StoreArgument in map(type, arguments.inside.values()):
        stores = [x for x in arguments.inside.values() if isinstance(x, StoreArgument)]
        others = [x for x in reachable(function, inside) if not isinstance(x, StoreArgument)]
        for store in stores:
            store.beware_of(others)


def _send_to_outs(trace: object, returned: Any, out: Any, sent: list[tuple[Any, Any]]) -> Any:
    """Add each returned value that has an out to `sent`, paired with that out's memory.

    Return what the caller is to get: the outs in place of their values.
    """
    values = returned if isinstance(returned, tuple) else (returned,)
    outs = out if isinstance(out, tuple) else (out,)
    if len(outs) != len(values):
        raise ValueError(f"the function returns {len(values)} value(s), but out has {len(outs)}")
    with_gaps = []
    for value, each in zip(values, outs, strict=True):
        if each is None:
            continue
        value = value.read() if isinstance(value, StoreArgument) else value
        source = store_behind(each)
        if source is not None and source.may_be_masked and is_masked(value):
            with_gaps.append((source, Masked.of(value)))
        elif isinstance(each, np.ma.MaskedArray):
            each, value = as_target(each), Masked.of(value)
            _send_to_outs(trace, (value.data, value.mask), (each.data, each.mask), sent)
        else:
            value = value.unmasked() if isinstance(value, Masked) else value
            if not isinstance(value, Value):
                value = _core.placeholder(trace, value, None)
            elif not _core.is_of(trace, value):
                value = _stand_in(trace, value)
            sent.append((_core.copy(value), materialize(each)))
    if with_gaps:  # these are written now, so nothing may be refused later
        for value, memory in [*sent, *((value, source.x) for source, value in with_gaps)]:
            check_fits(value, as_out(memory), "fuse", BROADCASTS)
        for source, value in with_gaps:
            write_with_gaps(source, value)
    results = [value if each is None else each for value, each in zip(values, outs, strict=True)]
    return tuple(results) if isinstance(returned, tuple) else results[0]


def _new_masks(arguments: TracedArguments) -> list[tuple[Any, Any]]:
    """Pair each masked array that came without a mask with the one that the function gave it."""
    pairs = ((arguments.outside[id(x)], x) for x in arguments.inside.values() if type(x) is Masked)
    return [
        (given, inside.mask)
        for given, inside in pairs
        if inside.has_mask and isinstance(given, np.ma.MaskedArray) and given.mask is np.ma.nomask
    ]


def _finish(
    trace: object,
    arguments: TracedArguments,
    returned: Any,
    sent: list[tuple[Any, Any]],
    is_explaining: bool,
) -> Any:
    """Compute every placeholder that the caller can reach, and put its value in its place."""
    changed = arguments.changed_copies() if arguments.copies else []
    new_masks = _new_masks(arguments) if Masked in map(type, arguments.inside.values()) else []
    flat = returned if type(returned) is tuple else (returned,)
    if not changed and not sent and not new_masks and _core.are_all(trace, flat):
        # The usual case: the function has left no placeholder anywhere but in its result.
        results = _core.finish_trace(trace, flat, (None,) * len(flat))
        return tuple(results) if flat is returned else results[0]

    # Otherwise they are searched for: in the result, and in the containers that have changed.
    search = Walk(arguments.outside)
    new_items = list(map(items_of, changed))
    returned, _, _ = search([returned, new_masks, new_items])
    own = [x for x in search.found if _core.is_of(trace, x)]
    has_left_others = not _core.are_all(trace, (*own, *(value for value, _ in sent)))
    others = search(arguments.given) if has_left_others else None  # as in an object's attributes
    found = [x for x in search.found if _core.is_of(trace, x)]
    values = (*found, *(value for value, _ in sent))
    results = _core.finish_trace(trace, values, (*[None] * len(found), *(out for _, out in sent)))
    if is_explaining:
        return None

    put_results = Walk(dict(zip(map(id, found), results, strict=False)))  # lists change in place
    returned, *_ = put_results([returned, new_masks, new_items, others])
    for given, mask in new_masks:
        given.mask = mask
    for copy, items in zip(changed, new_items, strict=True):
        refill(arguments.outside[id(copy)], items)
    return returned


class Fused:
    """A function made by `fuse`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.__wrapped__ = function
        self._keywords = _KEYWORDS.difference(inspect.signature(function).parameters)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        launch = {key: kwargs.pop(key) for key in self._keywords & kwargs.keys()} if kwargs else {}
        if not launch and _core.is_tracing() and _joins_outer_call((args, kwargs)):
            return self.__wrapped__(*args, **kwargs)
        out = launch.pop("out", None)
        if launch.get("progress") is True:
            launch["progress"] = progress_reporter(True)
        is_explaining = "_explain" in launch
        # Arrays that the function has left behind still need their values if its end does not
        # compute them: after an exception, or when it is only explained.
        rescues = is_explaining
        trace = _core.begin_trace(**launch)
        try:
            arguments = TracedArguments(
                functools.partial(_stand_in, trace), [*args, *kwargs.values()]
            )
            inside = arguments.enter_all()
            _watch_stores(self.__wrapped__, arguments, inside)
            named = dict(zip(kwargs, inside[len(args) :], strict=True)) if kwargs else kwargs
            returned = self.__wrapped__(*inside[: len(args)], **named)
            sent: list[tuple[Any, Any]] = []
            if out is not None:
                returned = _send_to_outs(trace, returned, out, sent)
            return _finish(trace, arguments, returned, sent, is_explaining)
        except Exception:
            rescues = not is_explaining
            raise
        finally:
            _core.end_trace(trace, rescues)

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

    f: Any function of arrays. It runs once for each call, on placeholders. Those act as its array
        arguments do, but compute a value only when it is needed. Writes to them reach the caller.
    returns: A function with the same parameters. It also takes `out`, `device`, `block`, `grid` and
        `progress`, unless `f` has a parameter of that name.

    >>> rmse = gs.fuse(lambda a, b: gs.sqrt(gs.mean((a - b) ** 2)))
    >>> rmse(np.array([1.0, 5.0]), np.array([4.0, 2.0]))
    np.float64(3.0)
    """
    return f if isinstance(f, Fused) else Fused(f)


@Fused
def run_fused(algorithm: Callable[..., Any], /, *operands: Any) -> Any:
    """Run `algorithm(*operands)` as a fused call, which takes `device` and the like."""
    return algorithm(*operands)
