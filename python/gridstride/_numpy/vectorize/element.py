"""Element, which acts as one number and stands for each element of an array."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from ... import _core
from ..._array.primitives import NUMBERS
from ..._array.protocols import FUNCTIONS, name_of, our_ufunc
from ..._array.value import Value

MAX_PATHS = 512
INTEGER_LIMIT = 2.0**62  # An estimate in floats that is below this is surely an int64.
# The functions of NumPy that are elementwise, but are not ufuncs.
ELEMENTWISE = {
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
        self.edges: list[Any] = []  # Each says which elements Python might treat otherwise.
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
        if not _is_number(x):
            raise Untraceable(f"it uses a {type(x).__name__} where a number is needed")
        self.numbers.append(repr(x) if not isinstance(x, Value) else "")
        return x

    def number(self, value: Value, is_numpys: bool) -> Any:
        """Return what the function sees of a value. A bool is a real one, found by a branch."""
        if value.dtype != bool:
            return Element(value, self, is_numpys)
        return np.bool(self.branch(value)) if is_numpys else self.branch(value)

    def argument(self, value: Value) -> Any:
        """The same for an argument, which NumPy would pass as one of Python's own numbers."""
        widest = value.astype(type(value.dtype.type(0).item()), copy=False)
        if value.dtype == np.uint64:
            self.edges.append(widest < 0)
        return self.number(widest, is_numpys=False)


def _is_number(x: Any) -> bool:
    return type(x) in NUMBERS or (hasattr(x, "dtype") and not x.ndim and x.dtype.kind in "biufc")


def _is_integer(x: Any) -> bool:
    return np.result_type(getattr(x, "dtype", x)).kind in "biu"


def apply(call: Callable[..., Any], *args: Any, is_numpys: bool = False, **kwargs: Any) -> Any:
    """Return `call(path, *values)` as a number. At least one argument is an Element."""
    path = next(x.path for x in (*args, *kwargs.values()) if type(x) is Element)

    def read(x: Any) -> Any:
        return None if x is None else path.value_of(x)

    values, keywords = list(map(read, args)), {name: read(x) for name, x in kwargs.items()}
    try:
        found = call(path, *values, **keywords)
    except (TypeError, ValueError, OverflowError) as error:
        raise Untraceable(f"an operation has no form for arrays ({error})") from error
    if isinstance(found, tuple):
        return tuple(path.number(x, is_numpys) for x in found)
    return path.number(found, is_numpys)


def apply_numpys(ours: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return apply(lambda _, *x, **named: ours(*x, **named), *args, is_numpys=True, **kwargs)


# Each of these makes an operator of Python from NumPy's, and notes its edges in the path.


def _same(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda path, *operands: op(*operands)


def _growing(op: Callable[..., Any]) -> Callable[..., Any]:
    def call(path: Path, *operands: Any) -> Any:
        if all(map(_is_integer, operands)):
            path.edges.append(abs(op(*(x * 1.0 for x in operands))) >= INTEGER_LIMIT)
        return op(*operands)

    return call


def _dividing(op: Callable[..., Any]) -> Callable[..., Any]:
    def call(path: Path, a: Any, b: Any) -> Any:
        path.edges.append(b == 0)
        return op(a, b)

    return call


def _power(path: Path, a: Any, b: Any) -> Any:
    estimate = (a * 1.0) ** b
    if not (_is_integer(a) and _is_integer(b)) or (not isinstance(b, Value) and b < 0):
        path.edges.append(~_core.isfinite(estimate) & (a == a) & (b == b))
        return estimate
    path.edges += [b < 0, abs(estimate) >= INTEGER_LIMIT]
    return a ** (b * (b > 0))


def _shift_left(path: Path, a: Any, b: Any) -> Any:
    path.edges += [b < 0, abs(a * 2.0**b) >= INTEGER_LIMIT]
    return a << b


def _shift_right(path: Path, a: Any, b: Any) -> Any:
    path.edges.append(b < 0)
    return a >> b


def whole(rounding: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a function that rounds an Element to an int."""

    def call(path: Path, x: Any) -> Any:
        if _is_integer(x):
            return x
        path.edges.append(~(abs(x) < INTEGER_LIMIT))
        return rounding(x).astype(int)

    return lambda x: apply(call, x)


def _round_to_digits(path: Path, x: Any, digits: Any) -> Any:
    """Python rounds the exact value, and NumPy a product that may itself have been rounded."""
    scaled = abs(x * 10.0**digits)
    path.edges.append(abs(scaled % 1 - 0.5) <= scaled * 2.0**-50)
    return FUNCTIONS["round"](x, digits)


def _operator(call: Callable[..., Any], is_reflected: bool = False) -> Any:
    def method(*operands: Any) -> Any:
        if not all(type(x) is Element or _is_number(x) for x in operands[1:]):
            return NotImplemented
        is_numpys = any(
            x.is_numpys if type(x) is Element else hasattr(x, "dtype") for x in operands
        )
        return apply(call, *(operands[::-1] if is_reflected else operands), is_numpys=is_numpys)

    return method


def _both_ways(call: Callable[..., Any]) -> tuple[Any, Any]:
    return _operator(call), _operator(call, is_reflected=True)


def _refuse_conversion(self: object, *args: Any, **kwargs: Any) -> NoReturn:
    raise Untraceable("it needs an argument as one Python number, such as an index or a count")


class Element:
    __slots__ = ("is_numpys", "path", "value")

    def __init__(self, value: Value, path: Path, is_numpys: bool) -> None:
        self.value, self.path = value, path
        self.is_numpys = is_numpys  # whether it would be a scalar of NumPy's, and not Python's

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        ours = our_ufunc(ufunc)
        if ours is None or method != "__call__" or kwargs:
            raise Untraceable(f"gridstride has no such call of {ufunc.__name__}")
        return apply_numpys(ours, *inputs)

    def __array_function__(self, numpys: Any, kinds: object, args: Any, kwargs: Any) -> Any:
        if name_of(numpys) not in ELEMENTWISE:
            raise Untraceable(f"{name_of(numpys)}() is not elementwise")
        return apply_numpys(FUNCTIONS[name_of(numpys)], *args, **kwargs)

    def __bool__(self) -> bool:
        return self.path.branch(self.value)

    def __round__(self, digits: int | None = None) -> Any:
        return whole(_core.rint)(self) if digits is None else apply(_round_to_digits, self, digits)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(self.__class__, name):
            raise AttributeError(f"{self.__class__.__name__!r} object has no attribute {name!r}")
        raise Untraceable(f"it uses a number's {name}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        zero = self.value.dtype.type(0)
        return type(zero if self.is_numpys else zero.item())

    __add__, __radd__ = _both_ways(_growing(operator.add))
    __sub__, __rsub__ = _both_ways(_growing(operator.sub))
    __mul__, __rmul__ = _both_ways(_growing(operator.mul))
    __truediv__, __rtruediv__ = _both_ways(_dividing(operator.truediv))
    __floordiv__, __rfloordiv__ = _both_ways(_dividing(operator.floordiv))
    __mod__, __rmod__ = _both_ways(_dividing(operator.mod))
    __divmod__, __rdivmod__ = _both_ways(_dividing(divmod))
    __pow__, __rpow__ = _both_ways(_power)
    __lshift__, __rlshift__ = _both_ways(_shift_left)
    __rshift__, __rrshift__ = _both_ways(_shift_right)
    __and__, __rand__ = _both_ways(_same(operator.and_))
    __or__, __ror__ = _both_ways(_same(operator.or_))
    __xor__, __rxor__ = _both_ways(_same(operator.xor))
    __lt__, __gt__ = _both_ways(_same(operator.lt))
    __le__, __ge__ = _both_ways(_same(operator.le))
    __eq__, __ne__ = _operator(_same(operator.eq)), _operator(_same(operator.ne))
    __neg__, __abs__ = _operator(_growing(operator.neg)), _operator(_growing(abs))
    __pos__, __invert__ = _operator(_same(operator.pos)), _operator(_same(operator.invert))
    conjugate = _operator(_same(operator.methodcaller("conj")))
    real = property(_operator(_same(operator.attrgetter("real"))))
    imag = property(_operator(_same(operator.attrgetter("imag"))))
    __float__ = __int__ = __index__ = __complex__ = __array__ = _refuse_conversion
    __hash__ = __str__ = __repr__ = __format__ = _refuse_conversion
