"""`vectorize`: turns a Python function of numbers into elementwise operations.

The function is called with an Element for each argument, which stands for all of that array's
elements at once. Where it branches on one, it is given an answer, and is later called again to get
the other. So each path through it is followed once, and `where` picks each element's result from
the path that the element would have taken.
"""

import builtins
import functools
import math
import operator
import traceback
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from ... import _core
from ..._array.allocation import leader, new_like
from ..._array.primitives import NUMBERS, filled
from ..._array.protocols import FUNCTIONS, name_of, our_ufunc
from ..._array.value import Value
from ..._fuse.function import unlisted_function
from ..._fuse.parameters import Operand
from ..._fuse.reach import is_library
from ..._inputs.metadata import NO_UNIT

__all__ = ["vectorize"]

MAX_PATHS = 512
# The functions of NumPy that are elementwise, but are not ufuncs.
_ELEMENTWISE = {
    "angle", "around", "clip", "fix", "i0", "imag", "isclose", "nan_to_num", "real", "round",
    "sinc", "where",
}  # fmt: skip


class Untraceable(BaseException):
    """The function does what has no elementwise form. Its own `except` cannot hide this."""


class Path:
    """One run of the function. It follows the given answers, and after those takes each branch."""

    def __init__(self, answers: list[bool]) -> None:
        self.answers, self.given, self.asked = answers, len(answers), 0
        self.is_taken: Any = True  # by each element
        self.numbers: list[str] = []  # that the function has brought in by itself

    def branch(self, condition: Value) -> bool:
        if self.asked == MAX_PATHS:
            raise Untraceable(f"it loops more than {MAX_PATHS} times, depending on the values")
        if self.asked == len(self.answers):
            self.answers.append(True)
        self.asked += 1
        holds = condition.astype(bool, copy=False)
        self.is_taken = (holds if self.answers[self.asked - 1] else ~holds) & self.is_taken
        return self.answers[self.asked - 1]

    def alternatives(self) -> Iterator[list[bool]]:
        return ([*self.answers[:i], False] for i in range(self.given, len(self.answers)))

    def value_of(self, x: Any) -> Any:
        if type(x) is Element:
            return x.value
        if type(x) not in NUMBERS and (
            not hasattr(x, "dtype") or x.ndim or x.dtype.kind not in "biufc"
        ):
            raise Untraceable(f"it uses a {type(x).__name__} where a number is needed")
        self.numbers.append(repr(x) if not isinstance(x, Value) else "")
        return x


def _refuse_conversion(self: object, *args: Any, **kwargs: Any) -> NoReturn:
    raise Untraceable("it needs an argument as one Python number, such as an index or a count")


class Element(NDArrayOperatorsMixin):
    """Acts as one number, and stands for each element of a value."""

    __slots__ = ("path", "value")

    def __init__(self, value: Value, path: Path) -> None:
        self.value, self.path = value, path

    def apply(self, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        def read(x: Any) -> Any:
            return None if x is None else self.path.value_of(x)

        found = call(*map(read, args), **{name: read(x) for name, x in kwargs.items()})
        if isinstance(found, tuple):
            return tuple(Element(x, self.path) for x in found)
        return Element(found, self.path)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        ours = our_ufunc(ufunc)
        if ours is None or method != "__call__" or kwargs.keys() - {"out"}:
            raise Untraceable(f"gridstride has no such call of {ufunc.__name__}")
        return self.apply(ours, *inputs)  # As for a number, `+=` makes a new one.

    def __array_function__(self, numpys: Any, kinds: object, args: Any, kwargs: Any) -> Any:
        if name_of(numpys) not in _ELEMENTWISE:
            raise Untraceable(f"{name_of(numpys)}() is not elementwise")
        return self.apply(FUNCTIONS[name_of(numpys)], *args, **kwargs)

    def __bool__(self) -> bool:
        return self.path.branch(self.value)

    def __round__(self, digits: int | None = None) -> Any:
        return self.apply(np.round, self, digits) if digits is not None else _whole(np.rint)(self)

    def conjugate(self) -> Any:
        return self.apply(np.conj, self)

    real = property(lambda self: self.apply(np.real, self))
    imag = property(lambda self: self.apply(np.imag, self))
    __class__ = property(lambda self: type(self.value.dtype.type(0).item()))
    __float__ = __int__ = __index__ = __complex__ = __array__ = _refuse_conversion
    __hash__ = __str__ = __format__ = _refuse_conversion


def _cast(dtype: DTypeLike) -> Callable[[Element], Any]:
    return lambda x: x.apply(lambda value: value.astype(dtype), x)


def _whole(rounding: Callable[..., Any]) -> Callable[[Element], Any]:
    return lambda x: _cast(int)(rounding(x))


def _best(is_better: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Make Python's min or max, which keeps the earlier of two unless the later is better."""
    return lambda *items: functools.reduce(lambda a, b: np.where(is_better(b, a), b, a), items)


@functools.cache
def _replacements() -> dict[Any, Callable[..., Any]]:
    """Map the functions of Python that insist on real numbers to ones that take Elements."""

    def of_floats(ours: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            first = next(x for x in args if type(x) is Element)
            return first.apply(lambda *values: ours(*(x * 1.0 for x in values)), *args)

        return call

    names = {name: name for name in vars(math) if name in FUNCTIONS}
    names |= {"erf": "special.erf", "erfc": "special.erfc", "lgamma": "special.gammaln"}
    for other_meaning in (
        "ceil",
        "floor",
        "trunc",
        "gcd",
        "lcm",
        "isclose",
        "prod",
        "remainder",
        "ldexp",
    ):
        del names[other_meaning]
    found = {getattr(math, name): of_floats(FUNCTIONS[ours]) for name, ours in names.items()}
    found[math.log] = of_floats(
        lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base)
    )
    found |= {getattr(math, name): _whole(getattr(np, name)) for name in ("ceil", "floor", "trunc")}
    return found | {min: _best(operator.lt), max: _best(operator.gt)}


class _Conversion(type):
    """Stands for `float`, `int` or `complex`, as a function and for `isinstance`."""

    def __call__(cls, *args: Any) -> Any:
        original = cls.__mro__[1]
        if not any(type(x) is Element for x in args):
            return original(*args)
        return _cast(original)(args[0]) if len(args) == 1 else args[0] + 1j * args[1]

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__mro__[1])


def _adapted(x: Any, copies: dict[int, Any]) -> Any:
    """Return what a traced function finds in place of one of its globals. The user's functions get
    globals of their own, so nothing is changed for other code."""
    if id(x) in copies:
        return copies[id(x)]
    if x is math:
        return types.SimpleNamespace(**{name: _adapted(f, copies) for name, f in vars(x).items()})
    if x is float or x is int or x is complex:
        return _Conversion(x.__name__, (x,), {})
    if isinstance(x, types.BuiltinFunctionType) and x in _replacements():

        def either(*args: Any, **kwargs: Any) -> Any:
            is_traced = not kwargs and any(type(each) is Element for each in args)
            return _replacements()[x](*args) if is_traced else x(*args, **kwargs)

        return either
    if not isinstance(x, types.FunctionType) or (copies and is_library(x.__module__)):
        return x
    names = dict(x.__globals__)
    copy = copies[id(x)] = types.FunctionType(
        x.__code__, names, x.__name__, x.__defaults__, x.__closure__
    )
    copy.__kwdefaults__ = x.__kwdefaults__
    for name in _names_in(x.__code__):
        if name in names or hasattr(builtins, name):
            names[name] = _adapted(names.get(name, getattr(builtins, name, None)), copies)
    return copy


def _names_in(code: types.CodeType) -> set[str]:
    inner = (x for x in code.co_consts if isinstance(x, types.CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


class Outcome(NamedTuple):
    path: Path
    results: tuple[Any, ...] = ()
    error: Exception | None = None
    is_tuple: bool = False


def _follow(call: Callable[..., Any], values: Iterable[Value], answers: list[bool]) -> Outcome:
    path = Path(answers)
    try:
        result = call(*(Element(x, path) for x in values))
    except Exception as error:  # which matters only if some element takes this path
        return Outcome(path, error=error)
    is_tuple = isinstance(result, tuple)
    return Outcome(
        path, tuple(map(path.value_of, result if is_tuple else [result])), None, is_tuple
    )


def _all_outcomes(call: Callable[..., Any], values: list[Value]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    waiting: list[list[bool]] = [[]]
    while waiting:
        if len(outcomes) == MAX_PATHS:
            raise Untraceable(f"there are more than {MAX_PATHS} ways through it")
        answers = waiting.pop()
        outcomes.append(_follow(call, values, list(answers)))
        if _follow(call, values, answers).path.numbers != outcomes[-1].path.numbers:
            raise Untraceable("it uses numbers that change from call to call, such as random ones")
        waiting += outcomes[-1].path.alternatives()
    return outcomes


def _combined(outcomes: list[Outcome], values: list[Value], dtypes: Any) -> Any:
    for outcome in outcomes:
        if outcome.error is not None and _core.any(outcome.path.is_taken):
            raise outcome.error
    returning = [outcome for outcome in outcomes if outcome.error is None] or outcomes
    if len({len(outcome.results) for outcome in returning}) > 1:
        raise Untraceable("its paths return different numbers of results")
    shape, results = np.broadcast_shapes(*(x.shape for x in values)), []
    for i, choices in enumerate(zip(*(outcome.results for outcome in returning), strict=True)):
        dtype = np.result_type(*(getattr(x, "dtype", x) for x in choices))
        result: Any = np.zeros((), dtype)
        for outcome, choice in zip(returning, choices, strict=True):
            result = _core.where(outcome.path.is_taken, choice, result)
        results.append(
            filled(new_like(leader(*values), shape, dtypes[i] if dtypes else dtype), result)
        )
    return tuple(results) if returning[0].is_tuple else results[0]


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
def _evaluate(source: Any, call: Callable[..., Any], dtypes: Any, *operands: Operand) -> Any:
    values = [
        x.astype(np.int64) if x.dtype.kind in "iu" and x.itemsize < 8 else x for x in operands
    ]
    try:
        return _combined(_all_outcomes(call, values), values, dtypes)
    except Untraceable as error:
        raise TypeError(
            f"vectorize() cannot trace the function at {_place_of(error, source)}: {error}. "
            "Use numpy.vectorize, on gs.gather(x)"
        ) from None


class vectorize:
    """Make a function of arrays from one of numbers, which runs as one fused pass.

    The function may branch, loop a bounded number of times, and use operators, `math` and NumPy's
    elementwise functions. One that needs a real Python number, as an index does, raises TypeError
    with its line. It is called a few times for each way through it, and not for each element.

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
        if not keys:
            return self.pyfunc(*args, **kwargs)
        adapted = _adapted(self.pyfunc, {})

        def call(*elements: Element) -> Any:
            arguments = given | dict(zip(keys, elements, strict=True))
            by_position = [arguments.pop(i) for i in range(len(args))]
            return adapted(*by_position, **arguments)

        return _evaluate(self.pyfunc, call, self.otypes, *(given[key] for key in keys))
