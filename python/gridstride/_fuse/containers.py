"""Carries arrays into and out of a fused call, in whatever holds them."""

import copy
import operator
import types
from collections import deque
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import NUMBERS, PROXY_TYPES
from .._array.protocols import StandIn

_PASSED_AS_THEY_ARE = frozenset({*NUMBERS, str, type(None), types.FunctionType})
CONTAINERS = (tuple, list, dict)
_OPAQUE = (_core.Value, StandIn, np.ndarray, np.generic, type, types.ModuleType, types.FunctionType)


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def items_of(x: Any) -> list[Any]:
    """Return the items of a tuple, list or deque. For a dict: its keys, and then its values."""
    return [*x, *x.values()] if isinstance(x, dict) else list(x)


def objects_in(x: Any) -> list[Any]:
    """Return the items of a container, apart from numbers, strings and the like."""
    items = x if isinstance(x, list | tuple) else items_of(x)
    return [items[i] for i in _core.positions_of_objects(items, True)]


def refill(x: Any, items: list[Any]) -> Any:
    """Replace the items of a container, and return it. A tuple is made anew."""
    if isinstance(x, tuple):
        return getattr(x, "_make", type(x))(items)
    if isinstance(x, list):
        x[:] = items
        return x
    x.clear()
    if isinstance(x, dict):
        for key, value in zip(items, items[len(items) // 2 :], strict=False):
            x[key] = value
    else:
        x.extend(items)
    return x


class TracedArguments:
    """The arguments of one fused call, and what the function sees in their place.

    A container with arrays in it is copied, as other threads may share it. Those whose ids are in
    `left_alone` are not.
    """

    def __init__(self, stand_in: Callable[[Any], Any], left_alone: Container[int] = ()) -> None:
        self.stand_in, self.left_alone = stand_in, left_alone
        self.inside: dict[int, Any] = {}  # each stand-in, by the id of what was given
        self.outside: dict[int, Any] = {}  # what was given, by the id of its stand-in
        self.copies: list[tuple[Any, list[Any]]] = []  # each with the items that it began with

    def enter(self, x: Any) -> Any:
        """Return what the function sees in place of `x`."""
        if type(x) in _PASSED_AS_THEY_ARE:
            return x
        if id(x) in self.inside:
            return self.inside[id(x)]
        if not isinstance(x, CONTAINERS):
            new = self.stand_in(x)
        elif id(x) in self.left_alone:
            new = x
        else:
            self.inside[id(x)] = x  # in case it holds itself
            new = self._enter_container(x)
        if new is not x:
            self.inside[id(x)], self.outside[id(new)] = new, x
        return new

    def _enter_container(self, x: Any) -> Any:
        given = items_of(x) if isinstance(x, dict) else x
        entered = {i: self.enter(given[i]) for i in _core.positions_of_objects(given, True)}
        if all(item is given[i] for i, item in entered.items()):
            return x
        items = list(given)
        for i, item in entered.items():
            items[i] = item
        new = refill(copy.copy(x), items)
        if not isinstance(x, tuple):
            self.copies.append((new, items))
        return new

    def leave(self, returned: Any) -> Any:
        """Pass on the changes to copied containers, and return the result with what was given in
        place of its stand-ins."""
        changed = [new for new, items in self.copies if not _same(items_of(new), items)]
        new_items = list(map(items_of, changed))
        returned, _ = Walk(lambda x: self.outside.get(id(x), x))([returned, new_items])
        for new, items in zip(changed, new_items, strict=True):
            refill(self.outside[id(new)], items)
        return returned


def slot_names(x: object) -> list[str]:
    return [
        name
        for kind in type(x).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if isinstance(member, types.MemberDescriptorType) and hasattr(x, name)
    ]


class Walk:
    """Goes through containers and the attributes of objects, and puts `replace(x)` in the place of
    each `x` in them. Tuples are made anew, and all else changes in place.

    It looks into an object only if `enters` allows. It uses no recursion, so any depth will do.
    """

    def __init__(
        self, replace: Callable[[Any], Any], enters: Callable[[Any], bool] = lambda x: True
    ) -> None:
        self.replace, self.enters = replace, enters
        self.seen: dict[int, tuple[Any, Any]] = {}  # each object, with what takes its place
        self.waiting: list[Any] = []

    def __call__(self, x: Any) -> Any:
        new = self._visit(x)
        while self.waiting:
            self._update(self.waiting.pop())
        return new

    def _visit(self, x: Any) -> Any:
        if id(x) not in self.seen:
            new = self.replace(x)
            if new is x and issubclass(type(x), tuple):
                self._rebuild(x)
            else:
                self.seen[id(x)] = x, new
                if new is x and not issubclass(type(x), _OPAQUE):
                    self.waiting.append(x)
        return self.seen[id(x)][1]

    def _visit_items(self, items: Any) -> list[Any] | None:
        """Return the new items, or None if they are all the same."""
        changes = {
            i: new
            for i in _core.positions_of_objects(items, False)
            if (new := self._visit(items[i])) is not items[i]
        }
        if not changes:
            return None
        new_items = list(items)
        for i, new in changes.items():
            new_items[i] = new
        return new_items

    def _rebuild(self, outermost: tuple[Any, ...]) -> None:
        """Visit nested tuples from the inside out."""
        stack = [outermost]
        while stack:
            x = stack[-1]
            inner = [
                item
                for item in objects_in(x)
                if issubclass(type(item), tuple)
                and id(item) not in self.seen
                and self.replace(item) is item
            ]
            stack += inner
            if not inner:
                items = self._visit_items(stack.pop())
                self.seen.setdefault(id(x), (x, x if items is None else refill(x, items)))

    def _update(self, x: Any) -> None:
        if issubclass(type(x), list | dict | deque):
            items = self._visit_items(x if isinstance(x, list) else items_of(x))
            if items is not None:
                refill(x, items)
        elif type(x) not in PROXY_TYPES and self.enters(x):
            for name in [*getattr(x, "__dict__", ()), *slot_names(x)]:
                old = object.__getattribute__(x, name)
                if (new := self._visit(old)) is not old:
                    object.__setattr__(x, name, new)  # also in a frozen dataclass
