"""Carries arrays into and out of a fused function, in whatever holds them."""

import copy
import gc
import operator
import types
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._array.placeholder import Placeholder
from .._array.primitives import NUMBERS
from .._array.value import Value
from .._inputs.masked import Masked
from .._inputs.sources import store_behind

_PASSED_AS_THEY_ARE = frozenset({*NUMBERS, str, bytes, type(None), types.FunctionType})
_ATOMS = _PASSED_AS_THEY_ARE | {np.ndarray}  # which hold no placeholders that can be replaced
CONTAINERS = (tuple, list, dict)
_OPAQUE = (Value, np.ndarray, np.generic, type, types.ModuleType, types.FunctionType)


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def items_of(x: Any) -> list[Any]:
    """Return the items of a tuple, list or deque. For a dict: its keys, and then its values."""
    return [*x, *x.values()] if isinstance(x, dict) else list(x)


def refill(x: Any, items: list[Any]) -> Any:
    """Replace the items of a container, and return it. A tuple is made anew."""
    if isinstance(x, tuple):
        return getattr(x, "_make", type(x))(items)
    x.clear()
    if isinstance(x, dict):
        for key, value in zip(items, items[len(items) // 2 :], strict=False):
            x[key] = value
    else:
        x.extend(items)
    return x


class TracedArguments:
    """The arguments of one fused call, and what the function sees in their place.

    A container with arrays in it is copied, as other threads may share it.
    """

    def __init__(self, stand_in: Callable[[Any], Any], given: list[Any]) -> None:
        self.stand_in, self.given = stand_in, given
        self.inside: dict[int, Any] = {}  # each stand-in, by the id of what was given
        self.outside: dict[int, Any] = {}  # what was given, by the id of its stand-in
        self.copies: list[tuple[Any, list[Any]]] = []  # each with the items that it began with

    def enter_all(self) -> list[Any]:
        return list(map(self.enter, self.given))

    def enter(self, x: Any) -> Any:
        """Return what the function sees in place of `x`."""
        if type(x) in _PASSED_AS_THEY_ARE:
            return x
        if id(x) in self.inside:
            return self.inside[id(x)]
        if isinstance(x, CONTAINERS):
            self.inside[id(x)] = x  # in case it holds itself
            given = items_of(x)
            items = [self.enter(item) for item in given]
            new = x if _same(items, given) else refill(copy.copy(x), items)
            if new is not x and not isinstance(x, tuple):
                self.copies.append((new, items))
        else:
            new = self.stand_in(x)
        if new is not x:
            self.inside[id(x)], self.outside[id(new)] = new, x
        return new

    def changed_copies(self) -> list[Any]:
        return [new for new, items in self.copies if not _same(items_of(new), items)]


def _attributes(x: Any) -> Iterable[str]:
    slots = (
        name
        for kind in type(x).__mro__
        for name, member in vars(kind).items()
        if isinstance(member, types.MemberDescriptorType) and "__slots__" in vars(kind)
    )
    return [*getattr(x, "__dict__", ()), *(name for name in slots if hasattr(x, name))]


class Walk:
    """Finds the values in containers and objects, and replaces whatever is `known` by its id."""

    def __init__(self, known: dict[int, Any]) -> None:
        self.known = known
        self.seen: dict[int, tuple[Any, Any]] = {}
        self.found: list[Value] = []

    def __call__(self, x: Any) -> Any:
        if type(x) in _ATOMS:
            return x
        if id(x) in self.known:
            return self.known[id(x)]
        if id(x) not in self.seen:
            self.seen[id(x)] = x, x  # for now, in case it holds itself
            self.seen[id(x)] = x, self._visit(x)
        return self.seen[id(x)][1]

    def _visit(self, x: Any) -> Any:
        if isinstance(x, Value):
            self.found.append(x)
        elif isinstance(x, Masked):
            data, mask = self(x.data), self(x.mask)
            return (
                x if isinstance(data, Value) or isinstance(mask, Value) else x.finished(data, mask)
            )
        elif isinstance(x, tuple | list | deque | dict):
            old = items_of(x)
            new = [self(item) for item in old]
            return x if _same(old, new) else refill(x, new)
        elif not isinstance(x, _OPAQUE) and store_behind(x) is None:
            self._visit_object(x)
        return x

    def _visit_object(self, x: Any) -> None:
        names = _attributes(x)
        for name in names:
            old = object.__getattribute__(x, name)
            if (new := self(old)) is not old:
                object.__setattr__(x, name, new)  # also in a frozen dataclass
        if not names and _hides_placeholder(x):
            raise TypeError(
                f"a fused function cannot leave its results in a {type(x).__name__}: use a tuple, "
                "a list, a dict or a dataclass"
            )


def _hides_placeholder(x: Any) -> bool:
    held = gc.get_referents(x)
    held += gc.get_referents(
        *(h for h in held if isinstance(h, tuple | list | dict | types.CellType))
    )
    return any(isinstance(each, Placeholder) for each in held)
