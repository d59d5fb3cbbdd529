"""Decides what a user's fused function sees in place of each of its arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array.exchange import borrow
from .._array.primitives import PROXY_TYPES, materialize
from .._array.value import Value
from .._inputs.identity import is_lazy_xarray
from .._inputs.masked import Masked
from .._inputs.sources import Source, source_of
from .containers import CONTAINERS, TracedArguments, objects_in
from .sharing import shared_among
from .store_argument import StoreArgument
from .tracing import placeholder_for

_NDARRAY_TYPES = (np.ndarray, np.memmap)  # Other subclasses give operators their own meanings.
# The search for other names looks at so many objects, and one more for so many elements of the
# arguments. It then takes a small part of the time that NumPy needs for one operation on them.
_LEAST_BUDGET, _ELEMENTS_FOR_ONE_OBJECT = 1000, 200
_BUDGET_WITH_STORES = 100_000


def _is_masked_array(x: Any) -> bool:
    return type(x).__name__ == "MaskedArray" and type(x) is np.ma.MaskedArray


def _is_on_gpu(x: Any) -> bool:
    kind = type(x)
    if hasattr(kind, "__dlpack_device__"):
        return bool(x.__dlpack_device__()[0] != 1)  # which is DLPack's number for the CPU
    return hasattr(kind, "__cuda_array_interface__")


class Arguments:
    """All that a call has been given, also within tuples, lists and dicts, sorted by its kind."""

    def __init__(self, given: list[Any]) -> None:
        self.given = given
        self.ndarrays: list[Any] = []
        self.stores: dict[int, Source] = {}
        self.others: list[Any] = []
        self.containers: set[int] = set()
        self.has_arrays = self.has_proxies = False
        stack, seen = objects_in(given), set()
        while stack:
            x = stack.pop()
            if id(x) not in seen:
                seen.add(id(x))
                stack += self._sort(x)

    def _sort(self, x: Any) -> list[Any]:
        """Note one object, and return those within it."""
        kind = type(x)
        if issubclass(kind, np.ndarray):
            self.ndarrays.append(x)
        elif kind in PROXY_TYPES:
            self.has_proxies = True
        elif issubclass(kind, CONTAINERS):
            self.containers.add(id(x))
            return objects_in(x)
        elif issubclass(kind, Value) or _is_on_gpu(x):
            self.has_arrays = True
        elif is_lazy_xarray(x):  # whose labels give its operators other meanings
            self.others.append(x)
        elif (source := source_of(x)) is not None:
            self.stores[id(x)] = source
        else:
            self.others.append(x)
        return []


class Entry:
    """Puts the arguments of one call in place, and takes them out again."""

    def __init__(
        self,
        trace: object,
        function: Callable[..., Any],
        home: str,
        arguments: Arguments,
        takes_proxies: bool,
    ) -> None:
        self.trace, self.stores, self.takes_proxies = trace, arguments.stores, takes_proxies
        self.ndarrays, self.min_size = arguments.ndarrays, _core.min_size()
        self.unshared: set[int] = set()  # the ids of the large ndarrays that have no other name
        self.reached: list[Any] | None = None  # None if there is too much to search
        left_alone = self._search(function, home, arguments)
        self.traced = TracedArguments(self._stand_in, left_alone)
        self.inside = list(map(self.traced.enter, arguments.given))
        self.traced.stand_in = lambda x: x  # Without that cycle, the proxies die with the call.

    def _search(self, function: Callable[..., Any], home: str, arguments: Arguments) -> set[int]:
        """Look for the arguments' other names. Return the ids of the containers that have one."""
        ndarrays = arguments.ndarrays
        large = [x for x in ndarrays if x.size >= self.min_size]
        if not large and not self.stores and not (arguments.containers and ndarrays):
            return set()
        budget = _LEAST_BUDGET + sum(x.size for x in large) // _ELEMENTS_FOR_ONE_OBJECT
        if self.stores or not self.min_size:
            budget += _BUDGET_WITH_STORES
        self.reached = _core.reach((function, *arguments.others), home, budget)
        if self.reached is None:
            return set() if arguments.has_arrays or self.stores else arguments.containers
        masks = {id(x): x.mask for x in ndarrays if _is_masked_array(x) and x.mask.ndim}
        shared = shared_among([*ndarrays, *masks.values()], self.reached) if large else set()
        self.unshared = {id(x) for x in large if shared.isdisjoint((id(x), id(masks.get(id(x)))))}
        return arguments.containers.intersection(map(id, self.reached))

    def _stand_in(self, x: Any) -> Any:
        if type(x) in _NDARRAY_TYPES and self.takes_proxies:
            return _core.proxy_of_ndarray(x, id(x) not in self.unshared)
        if _is_masked_array(x) and self.takes_proxies and x.dtype.char in "?bBhHiIlLqQefdFD":
            if (x.hardmask or id(x) not in self.unshared) and not _core.is_explaining():
                return x
            return _core.proxy_of_stand_in(placeholder_for(self.trace, Masked.of(x)), x)
        if id(x) in self.stores:
            store = StoreArgument(self.trace, self.stores[id(x)])
            store.beware_of([*(self.reached or ()), *self.ndarrays], self.reached is not None)
            return _core.proxy_of_stand_in(store, x)
        if isinstance(x, Value):
            inside = _core.placeholder_of_array(materialize(x))
            return inside[()] if x._is_scalar else inside
        if not isinstance(x, np.ndarray) and _is_on_gpu(x) and borrow(x) is not None:
            return _core.placeholder_of_array(x)
        return x
