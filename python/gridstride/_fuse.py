"""fuse: runs a function on placeholders, and computes what it asks for as late as can be."""

import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import _core, _meaning, _progress, _store_writes
from ._containers import Arguments, Walk, fill, items_of
from ._masked import Masked, data_of, is_masked, store_behind
from ._operands import as_out, as_target
from ._reach import reachable
from ._store_argument import StoreArgument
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
    return isinstance(x, memoryview) or any(hasattr(type(x), name) for name in protocols)


def holds_values(x: Any) -> bool:
    if isinstance(x, tuple | list | dict):
        return any(map(holds_values, x.values() if isinstance(x, dict) else x))
    return isinstance(data_of(x), Value | StoreArgument)


def _holds_stores(args: tuple[Any, ...]) -> bool:
    """Those that a fused function has opened itself are read before it can close them."""
    return any(_core._is_store(data_of(x)) for x in args)


def _stand_in(trace: object, x: Any) -> Any:
    if type(x) is np.ndarray:
        return _core._placeholder(trace, x, None)
    if isinstance(x, Value):  # which may be a placeholder of an outer call
        inside = _core._placeholder(trace, _core._pinned(x, False), None)
        return inside[()] if x._is_scalar else inside
    if (source := store_behind(x)) is not None:
        return StoreArgument(trace, source)
    if not _is_array(x):
        return x
    meaning = _meaning.of_argument(x)
    if not is_masked(x):
        return _core._placeholder(trace, x, meaning)
    if x is np.ma.masked:
        return x
    pair = Masked.of(x)
    data = (
        _stand_in(trace, pair.data)
        if meaning is None
        else _core._placeholder(trace, pair.data, meaning)
    )
    return pair.like(data, _stand_in(trace, pair.mask))


def _watch_stores(function: Callable[..., Any], arguments: Arguments, inside: list[Any]) -> None:
    """Tell the stores among the arguments what else the function could write their files by."""
    if stores := [x for x in arguments.inside.values() if isinstance(x, StoreArgument)]:
        others = [x for x in reachable(function, inside) if not isinstance(x, StoreArgument)]
        for store in stores:
            store.beware_of(others)


def _check_out(value: Any, out: Any) -> None:
    if np.broadcast_shapes(np.shape(value), out.shape) != out.shape:
        raise ValueError(f"could not broadcast a result of shape {value.shape} into {out.shape}")
    if not np.can_cast(Masked.of(value).dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot cast {value.dtype} to {out.dtype} with casting rule 'same_kind'")
    _core._check_writeable(out)


def _send_to_outs(trace: object, returned: Any, out: Any, sent: list[tuple[Any, Any]]) -> Any:
    """Returns the outs in place of their values, which it adds to `sent`, each with its memory."""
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
                value = _core._placeholder(trace, value, None)
            elif not _core._is_of(trace, value):
                value = _stand_in(trace, value)
            memory = _core._pinned(each, False) if isinstance(each, Value) else each
            sent.append((_core._copy(value), memory))
    if with_gaps:  # these are written now, so nothing may be refused later
        for value, memory in [*sent, *((value, source.x) for source, value in with_gaps)]:
            _check_out(value, as_out(memory))
        for source, value in with_gaps:
            _store_writes.write_result(source, value)
    results = [value if each is None else each for value, each in zip(values, outs, strict=True)]
    return tuple(results) if isinstance(returned, tuple) else results[0]


def _new_masks(arguments: Arguments) -> list[tuple[Any, Any]]:
    """The masked arguments that came without a mask and have been given one, each with that."""
    pairs = ((arguments.outside[id(x)], x) for x in arguments.inside.values() if type(x) is Masked)
    return [
        (given, inside.mask)
        for given, inside in pairs
        if inside.has_mask and isinstance(given, np.ma.MaskedArray) and given.mask is np.ma.nomask
    ]


def _finish(
    trace: object, arguments: Arguments, returned: Any, sent: list[tuple[Any, Any]], is_real: bool
) -> Any:
    """Computes the values in all that the caller can reach, and puts them there."""
    changed = arguments.changed_copies() if arguments.copies else []
    new_masks = _new_masks(arguments)
    flat = returned if type(returned) is tuple else (returned,)
    if not changed and not sent and not new_masks and _core._are_all(trace, flat):
        results = _core._finish_trace(trace, flat, (None,) * len(flat))
        return tuple(results) if flat is returned else results[0]

    search, holders = Walk(arguments.outside), [returned, new_masks, *map(items_of, changed)]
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
    for given, mask in new_masks:
        given.mask = mask
    for copy, items in zip(changed, holders[2:], strict=False):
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
            _watch_stores(self.__wrapped__, arguments, inside)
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
