"""The decorator `function`, which turns an algorithm on plain values into a public function.

    @function(units=SAME_UNIT)
    def total(a: Operand, out: Out = None) -> Value:
        return _core.sum(a)

For each call it checks the units of the operands, reads them as their annotations say (see
parameters.py), and takes their masks off. It runs the algorithm as one fused call, with the
keywords `device`, `block`, `grid` and `progress`. Then it masks the result and delivers it to
`out`. It also builds the help, and lets NumPy's function of that name call it for an Array.

The algorithm must keep no state, because a call that repeats an earlier one on other Arrays is
replayed without it: see csrc/binding/replay/replay.h.
"""

import functools
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array.protocols import FUNCTIONS
from .._runtime.help import F, documented, make_public
from .outputs import SAME_SHAPE, OutRule
from .wrapper import Arguments, UnitRule, Wrapper

_MAKES_ARRAYS = "It makes an Array, which stays on `device`, where NumPy makes an ndarray."


def _in_numpy(name: str) -> Callable[..., Any] | None:
    """NumPy's function of this name, made as silent as ours. Fused functions give it small work."""
    found: Any = np
    for part in name.split("."):
        found = getattr(found, part, None)
    if found is None:
        return None

    def silently(*args: Any, **kwargs: Any) -> Any:
        with np.errstate(all="ignore"):
            return found(*args, **kwargs)

    return silently


def _publish(wrapper: Wrapper, name: str) -> _core.Function:
    """Make the object that users call. `name` may begin with a module, as in "linalg.norm"."""
    module, _, own_name = name.rpartition(".")
    if module == "Array" or module in _core.NUMPY_OPS:  # a method
        module, own_name = "", name
    elif module in _core.SPECIAL_OPS:
        module, own_name = "special", name
    public = make_public(
        wrapper,
        wrapper.source,
        functools.partial(wrapper.help, is_method=name.startswith("Array.")),
        own_name,
        f"gridstride.{module}".rstrip("."),
        wrapper.shortcut,
    )
    public._wrapper, public._is_pure = wrapper, True
    if not name.startswith("Array.") and (numpys := _in_numpy(name)) is not None:
        public._in_numpy = numpys
    return public


def function(
    units: UnitRule,
    *,
    name: str | None = None,
    shortcut: Callable[..., Any] | None = None,
    fuses: bool = True,
    only_moves: bool | Callable[[Arguments], bool] = False,
    moves_masks: bool = False,
    stores_result: bool = False,
    keeps_0d: bool = False,
    out_rule: OutRule = SAME_SHAPE,
) -> Callable[[Callable[..., Any]], _core.Function]:
    """Make a public function. See the top of this module.

    units: What happens to operands that have units. It is usually SAME_UNIT, ANY_UNIT,
        MULTIPLIED_UNITS or NO_UNIT. It may be the name of any NumPy function that treats units as
        this one should, or a function that checks the arguments. None checks nothing.
    name: The public name, with its module if that is not gridstride itself.
    shortcut: A faster function that gets each call first, and returns NotImplemented to decline.
    fuses: False for a function that makes views, or makes its own calls to the engine.
        It takes `device` and the like only if it has `**launch`.
    only_moves: Whether it only moves elements, so that host data need not go to a GPU.
        True also implies `keeps_0d`. A function of the arguments decides only the former.
    moves_masks: Whether it takes masked operands by being run twice: on their data, and then on
        their masks. That suits a function that only rearranges elements, whatever their values.
    stores_result: Whether it always writes its result to new memory. A fused function then need
        not trace it: see csrc/binding/replay/fused.c.
    keeps_0d: Whether a result with no axes stays an array. By default it becomes a scalar.
    out_rule: How `out` may differ from the result.
    """

    if isinstance(units, str) and units not in vars(np) and units not in _core.SPECIAL_OPS:
        raise ValueError(f"units={units!r} is not the name of a function of NumPy")

    def decorate(source: Callable[..., Any]) -> _core.Function:
        full_name = name or source.__name__
        own_name = full_name.rpartition(".")[2]
        wrapper = Wrapper(
            source, own_name, units, shortcut, fuses, only_moves, keeps_0d, out_rule, moves_masks
        )
        FUNCTIONS[full_name] = _publish(wrapper, full_name)
        FUNCTIONS[full_name]._stores_result = stores_result
        return FUNCTIONS[full_name]

    return decorate


def unlisted_function(units: UnitRule, name: str) -> Callable[[Callable[..., Any]], _core.Function]:
    """As `function`, for the part of a public class that computes. NumPy has no counterpart."""

    def decorate(source: Callable[..., Any]) -> _core.Function:
        wrapper = Wrapper(source, name, units, None, True, False, True, SAME_SHAPE)
        published = _publish(wrapper, f"_{name}")
        published._is_pure = False
        return published

    return decorate


def alias(name: str, original: _core.Function) -> _core.Function:
    """Give a public function another name."""
    original._wrapper.other_names.append(name)
    FUNCTIONS[name] = original
    return original


def as_method(name: str) -> _core.Function:
    """Make the method of Array that calls a public function."""
    return _publish(FUNCTIONS[name]._wrapper, f"Array.{name}")


def maker(source: F) -> F:
    """Publish a function that makes new Arrays, and so has no operands to read."""
    module = source.__module__.removeprefix("gridstride.")
    name = source.__name__ if module.startswith("_") else f"{module}.{source.__name__}"
    FUNCTIONS[name] = typing.cast(_core.Function, documented(source, _MAKES_ARRAYS))
    FUNCTIONS[name]._is_pure = True
    return typing.cast(F, FUNCTIONS[name])


def unfused(source: F) -> F:
    """Publish a function that reads its own arguments, and has effects that no replay could have:
    it uses files, or calls the user's code. For ndarrays, a fused function leaves it to NumPy."""
    FUNCTIONS[source.__name__] = typing.cast(_core.Function, documented(source))
    return typing.cast(F, FUNCTIONS[source.__name__])
