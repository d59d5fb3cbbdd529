"""Follows each path through a function of numbers, and combines their results."""

import functools
import operator
import traceback
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.allocation import leader, new_like
from ..._array.primitives import NUMBERS, download, filled
from ..._array.strided import broadcast_view
from ..._array.value import Value
from ..._fuse.function import unlisted_function
from ..._fuse.parameters import Operand
from ..._fuse.reach import is_library
from ..._inputs.metadata import NO_UNIT
from .element import MAX_PATHS, Path, Untraceable
from .namespace import Adapter, reaches_a_generator

__all__ = ["vectorize"]


class Outcome(NamedTuple):
    path: Path
    results: tuple[Any, ...] | None  # None if the function raised an error
    is_tuple: bool = False


def _follow(call: Callable[..., Any], values: Iterable[Value], answers: list[bool]) -> Outcome:
    path = Path(answers)
    try:
        result = call(*map(path.argument, values))
    except Exception:  # The function will raise it again, if some element takes this path.
        path.edges.append(True)
        return Outcome(path, None)
    is_tuple = isinstance(result, tuple)
    return Outcome(path, tuple(map(path.value_of, result if is_tuple else [result])), is_tuple)


def _all_outcomes(call: Callable[..., Any], values: Iterable[Value]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    waiting: list[list[bool]] = [[]]
    while waiting:
        if len(outcomes) == MAX_PATHS:
            raise Untraceable(f"there are more than {MAX_PATHS} ways through it")
        answers = waiting.pop()
        outcomes.append(_follow(call, values, list(answers)))
        if _follow(call, values, answers).path.numbers != outcomes[-1].path.numbers:
            raise Untraceable("it uses numbers that change from call to call")
        waiting += outcomes[-1].path.alternatives()
    return outcomes


def _at_an_edge(outcomes: list[Outcome]) -> Any:
    """Find the elements that the function itself must compute."""
    found: Any = False
    for path in (outcome.path for outcome in outcomes):
        if edges := [edge for edge in path.edges if edge is not False]:
            found = functools.reduce(operator.or_, edges) & path.is_taken | found
    return found


def _by_python(plain: Callable[..., Any], values: Iterable[Value], mask: Value) -> list[Any]:
    """Call the function for each of some elements."""
    columns = [download(broadcast_view(x, mask.shape)[mask]).tolist() for x in values]
    return [plain(*numbers) for numbers in zip(*columns, strict=True)]


def _combined(
    outcomes: list[Outcome], plain: Callable[..., Any], values: tuple[Value, ...], dtypes: Any
) -> Any:
    shape, like = np.broadcast_shapes(*(x.shape for x in values)), leader(*values)
    at_edge, redone = _at_an_edge(outcomes), []
    if at_edge is not False and all(shape) and _core.any(at_edge):
        at_edge = filled(new_like(like, shape, bool), at_edge)
        redone = _by_python(plain, values, at_edge)
    traced = {outcome.path: outcome.results for outcome in outcomes if outcome.results is not None}
    rows = [row if isinstance(row, tuple) else (row,) for row in redone]
    counts = {*map(len, traced.values()), *map(len, rows)} or {1}
    if len(counts) > 1:
        raise Untraceable("its paths return different numbers of results")

    def result_at(i: int) -> Value:
        choices = {path: results[i] for path, results in traced.items()}
        others = [np.array([row[i] for row in rows], dtypes[i] if dtypes else None)] if rows else []
        if others and others[0].dtype == object:
            raise OverflowError("a result of the vectorized function does not fit in any dtype")
        kinds = [getattr(x, "dtype", x) for x in (*choices.values(), *others)]
        picked: Any = np.zeros((), np.result_type(*kinds or [float]))
        for path, choice in choices.items():
            picked = _core.where(path.is_taken, choice, picked)
        result = filled(new_like(like, shape, dtypes[i] if dtypes else picked.dtype), picked)
        if others:
            result[at_edge] = others[0]
        return result

    results = tuple(map(result_at, range(counts.pop())))
    is_tuple = len(results) > 1 or any(outcome.is_tuple for outcome in outcomes)
    return results if is_tuple else results[0]


def _place_of(error: BaseException, source: Callable[..., Any]) -> str:
    """Name the user's line at which tracing failed, or else where the function starts."""
    code = getattr(source, "__code__", None)
    place = f"{code.co_filename}, line {code.co_firstlineno}" if code else repr(source)
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        if frame.f_code is code or not (module.startswith("gridstride") or is_library(module)):
            place = f"{frame.f_code.co_filename}, line {line}"
    return place


@unlisted_function(NO_UNIT, "vectorize")
def _evaluate(
    traced: Callable[..., Any], plain: Callable[..., Any], dtypes: Any, *operands: Operand
) -> Any:
    return _combined(_all_outcomes(traced, operands), plain, operands, dtypes)


def _as_function(source: Any) -> Any:
    """Return the bound method behind an object that can be called."""
    return source.__call__ if isinstance(source.__call__, types.MethodType) else source


def _is_passed_as_it_is(x: object) -> bool:
    return type(x) in NUMBERS or not hasattr(x, "__getitem__") or isinstance(x, str | bytes | dict)


class vectorize:
    """Make a function of arrays from one of numbers, which runs as one fused pass.

    The function may branch, loop a bounded number of times, and use operators, `math` and NumPy's
    elementwise functions. One that needs a real Python number, as an index does, or that draws
    random numbers, raises TypeError with its line.

    It is called a few times for each way through it, and not for each element. The exceptions are
    elements for which Python's arithmetic differs from NumPy's, as in a division by zero or with an
    integer beyond 64 bits. Those are copied to the host, and it is called for each.

    `otypes` lists the dtypes of its results. By default each holds the values of all branches.
    Arguments whose names or positions are in `excluded` are passed as they are.

    >>> gs.vectorize(lambda x: x * x if x > 0 else 0)([-2, 3])
    array([0, 9])
    """

    __module__ = "gridstride"

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Iterable[DTypeLike] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: None = None,
    ) -> None:
        if signature is not None:
            raise TypeError("vectorize() takes no signature: give the functions `axis=` instead")
        self.pyfunc, self.otypes, self.excluded = (
            pyfunc,
            otypes and list(otypes),
            set(excluded or ()),
        )
        if pyfunc is not None:
            functools.update_wrapper(self, pyfunc, updated=())
        self.__doc__ = doc or self.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is None:  # as in `@vectorize(otypes=...)`
            return vectorize(args[0], self.otypes, excluded=self.excluded)
        given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
        keys = [key for key in given if key not in self.excluded]
        keys = [key for key in keys if not _is_passed_as_it_is(given[key])]
        if not keys:
            return self._of_numbers(self.pyfunc(*args, **kwargs))

        def call(function: Callable[..., Any], arguments: dict[Any, Any], *numbers: Any) -> Any:
            arguments = arguments | dict(zip(keys, numbers, strict=True))
            by_position = [arguments.pop(i) for i in range(len(args))]
            return function(*by_position, **arguments)

        adapt = Adapter(self.pyfunc).adapt
        adapted = {key: adapt(x) for key, x in given.items()}
        traced = functools.partial(call, adapt(_as_function(self.pyfunc)), adapted)
        plain = functools.partial(call, self.pyfunc, given)
        try:
            if reaches_a_generator(self.pyfunc, given.values()):
                raise Untraceable("it may draw random numbers, which all elements would share")
            return _evaluate(traced, plain, self.otypes, *(given[key] for key in keys))
        except Untraceable as error:
            raise TypeError(
                f"vectorize() cannot trace the function at {_place_of(error, self.pyfunc)}: "
                f"{error}. Use numpy.vectorize, on gs.gather(x)"
            ) from None

    def _of_numbers(self, result: Any) -> Any:
        """Give the dtypes to what the function has returned for no arrays at all."""
        results = result if isinstance(result, tuple) else (result,)
        dtypes = self.otypes or [np.asarray(x).dtype for x in results]
        typed = tuple(np.asarray(x, dtype)[()] for x, dtype in zip(results, dtypes, strict=True))
        return typed if isinstance(result, tuple) else typed[0]
