"""GRIDSTRIDE_FUSE=check: NumPy does all the work, and the engine repeats its share on copies."""

import contextlib
import math
import operator
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.errors import users_frame
from .operations import call_with
from .tracing import leaves

# The engine's versions of these take only placeholders, but a proxy leads to them.
_SYNTAX = (getattr, operator.getitem, operator.setitem)
# Results of other types, such as `x.flat`, may write to an operand without any operation.
_ARE_FOLLOWED = (np.ndarray, np.generic, int, float, str, bytes, tuple, list, type(None))
_ROUNDINGS = 16  # by which the engine and NumPy may differ in a result, for each of its operands


class _Watched(threading.local):
    """The arguments that the engine would read late, each with a copy for as long as it would."""

    def __init__(self) -> None:
        self.arguments: list[NDArray[Any]] = []
        self.copies: dict[int, NDArray[Any]] = {}
        self.run_in_engine: Callable[..., Any] = print


_watched = _Watched()
_lists: list[list[NDArray[Any]]] = []  # the `arguments` of every call, on any thread


@contextlib.contextmanager
def checking(arguments: list[NDArray[Any]], run_in_engine: Callable[..., Any]) -> Iterator[None]:
    """Check one fused call. `run_in_engine(f, *args)` runs a function that is not checked."""
    outer = dict(vars(_watched))
    _watched.arguments, _watched.copies, _watched.run_in_engine = arguments, {}, run_in_engine
    _lists.append(arguments)
    try:
        yield
    finally:
        _lists[:] = [each for each in _lists if each is not arguments]
        vars(_watched).update(outer)


def _difference(text: str) -> AssertionError:
    frame, _ = users_frame()
    return AssertionError(f"{frame.f_code.co_filename}:{frame.f_lineno}: {text}")


def _watched_among(operands: list[Any]) -> list[NDArray[Any]]:
    arrays = [x for x in operands if isinstance(x, np.ndarray)]
    return [a for a in _watched.arguments if any(np.may_share_memory(a, x) for x in arrays)]


def stop_watching(x: Any) -> None:
    """Note that an array has been lent out, perhaps to another thread, which may change it."""
    if isinstance(x, np.ndarray):
        for watched in list(_lists):
            watched[:] = [a for a in watched if not np.may_share_memory(a, x)]


def _look_for_hidden_writes() -> None:
    for x in _watched.arguments:
        if id(x) in _watched.copies and x.tobytes() != _watched.copies[id(x)].tobytes():
            raise _difference(
                f"before this line, an argument of shape {x.shape} was changed under a name that "
                "fuse cannot see, so its results would differ from NumPy's"
            )


def _tolerance(want: NDArray[Any], operands: list[Any]) -> float:
    """The absolute error that rounding explains, as where a sum cancels."""
    scale = 0.0
    for x in operands:
        if isinstance(x, np.ndarray) and x.dtype.kind in "fc" and x.size:
            values = np.ma.getdata(x)
            largest = float(np.max(abs(values), where=np.isfinite(values), initial=0))
            scale = max(scale, largest * math.sqrt(max(1, x.size / max(1, want.size))))
    return _ROUNDINGS * float(np.finfo(want.dtype).eps) * scale


def _describe_difference(got: Any, want: Any, operands: list[Any]) -> str | None:
    if isinstance(want, tuple | list) and isinstance(got, tuple | list) and len(got) == len(want):
        differences = (
            _describe_difference(*pair, operands) for pair in zip(got, want, strict=True)
        )
        return next(filter(None, differences), None)
    if not isinstance(want, np.ndarray | np.generic):
        return None
    got, want = np.asanyarray(got), np.asanyarray(want)
    if (got.shape, got.dtype.name) != (want.shape, want.dtype.name):
        return f"{got.dtype} of shape {got.shape} where NumPy gives {want.dtype} of {want.shape}"
    agrees = got == want
    if want.dtype.kind in "fc":
        relative = math.sqrt(np.finfo(want.dtype).eps)
        agrees = np.isclose(got, want, relative, _tolerance(want, operands), equal_nan=True)
    if np.all(agrees):
        return None
    at = tuple(map(int, np.argwhere(~np.asarray(agrees))[0]))
    return f"{got[at]} where NumPy gives {want[at]}" + (f", at index {at}" if at else "")


def _copied(x: Any) -> Any:
    if type(x) in (tuple, list):
        return type(x)(map(_copied, x))
    return x.copy("K") if isinstance(x, np.ndarray) else x


def check_operation(
    in_numpy: Any, in_engine: Any, values: tuple[Any, ...], keywords: tuple[str, ...] | None
) -> Any:
    """Run an operation in NumPy. Unless `in_engine` is None, compare the engine's result."""

    def run(function: Any, *values: Any) -> Any:
        return call_with(function, values, keywords)

    operands = leaves(values)
    if in_engine is None:
        result = run(in_numpy, *values)
        is_view = isinstance(result, np.ndarray) and result.base is not None
        for x in () if is_view and in_numpy in _SYNTAX else _watched_among(operands):
            _watched.copies.pop(id(x), None)  # The engine would have given it back.
            if not isinstance(result, _ARE_FOLLOWED):
                stop_watching(x)
        return result

    _look_for_hidden_writes()
    copies = _copied(values)
    result = run(in_numpy, *values)
    on_proxies = in_numpy if in_numpy in _SYNTAX else in_engine
    with np.errstate(all="ignore"):
        got = _watched.run_in_engine(run, on_proxies, *copies)
        if result is None:  # It has written to its first operand.
            difference = _describe_difference(copies[0], values[0], operands)
        else:
            difference = _describe_difference(got, result, operands)
    if difference and getattr(in_engine, "__name__", "") != "empty_like":
        raise _difference(f"gridstride gives {difference}")
    _watched.copies.update((id(x), x.copy()) for x in _watched_among(operands))
    return result
