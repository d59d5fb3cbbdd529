"""Stores: arrays that are sliced like ndarrays but are not in memory, as HDF5's and Zarr's are."""

import itertools
import math
import threading
import weakref
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, _dispatch
from ._scratch import Scratch

Ranges: TypeAlias = tuple[tuple[int, int, int], ...]  # the start, count and step along each axis
# Of a store that may have masked values: its numbers if none is masked, its numbers, or its mask.
Part: TypeAlias = Literal["plain", "data", "mask"]

ADDRESSES = 1 << 60  # the first that stores are given, and how many there are
_IN_MEMORY = ("__array_interface__", "__cuda_array_interface__", "__dlpack__")

_live: weakref.WeakValueDictionary[tuple[int, Part], "Store"] = weakref.WeakValueDictionary()
_lock = threading.Lock()
_addresses_given = 0


def probe(x: Any) -> NDArray[Any] | None:
    """An empty slice, if `x` is a store. It shows the true dtype, and whether there are masks."""
    kind = type(x)
    if (
        isinstance(x, np.ndarray | np.generic | list | tuple | _core._Value)
        or not hasattr(kind, "__getitem__")
        or any(hasattr(kind, name) for name in _IN_MEMORY)
        or _dispatch.overrides_numpy(kind)
        or not isinstance(getattr(x, "dtype", None), np.dtype)
        or not (shape := getattr(x, "shape", None))
        or not all(shape)
    ):
        return None
    try:
        empty = x[(slice(0, 0),) * len(shape)]
    except (TypeError, LookupError, NotImplementedError):  # it is not sliced like that
        return None
    is_store = type(empty) in (np.ndarray, np.memmap, np.ma.MaskedArray)
    return empty if is_store and empty.dtype.kind in "biufc" else None


def _chunks_of(x: Any) -> tuple[int, ...]:
    chunks = x.chunking() if hasattr(x, "chunking") else getattr(x, "chunks", None)
    if not isinstance(chunks, tuple | list) or not all(np.isscalar(n) for n in chunks):
        chunks = [1] * len(x.shape)
    return tuple(min(max(int(n), 1), length) for n, length in zip(chunks, x.shape, strict=True))


def _box(ranges: Ranges) -> tuple[slice, ...]:
    return tuple(
        slice(start, start + (count - 1) * step + 1, step if step > 1 else None)
        for start, count, step in ranges
    )


def masked_error(name: str, remedy: str, dtype: Any) -> TypeError:
    floats = "" if np.dtype(dtype).kind in "fc" else ".astype(float)"
    return TypeError(
        f"this {name} has masked values, and the mask would be ignored here: pass "
        f"{remedy}{floats}.filled(np.nan) to have NaN in their place"
    )


class Store:
    """One part of a store. The engine calls `open`, `pretend` and `write`."""

    def __init__(self, x: Any, part: Part, dtype: np.dtype[Any], values: "Store | None") -> None:
        self.x, self.part, self.shape, self.chunks = x, part, tuple(x.shape), _chunks_of(x)
        self.dtype = dtype.newbyteorder("=")
        self.values = values  # whose reads a mask shares
        self.has_shown_mask = False
        self.last: tuple[Ranges, Any] | None = None
        # Two objects may be one array in one file. Sharing addresses makes the engine wary of that.
        twins = (s for s in _live.values() if s._may_be(self))
        self.address: int = next((s.address for s in twins), 0) or _new_address(self)

    def _may_be(self, other: "Store") -> bool:
        x, y = self.x, other.x
        is_alike = (type(x), self.shape, self.dtype) == (type(y), other.shape, other.dtype)
        is_alike &= (self.part == "mask") == (other.part == "mask")
        return is_alike and (x is y or (x == y) is True)

    def _read(self, ranges: Ranges) -> Any:
        if self.values:
            return self.values._read(ranges)
        if not self.last or self.last[0] != ranges:
            self.last = None
            block = self.x[_box(ranges)]
            if block.shape != tuple(count for _, count, _ in ranges):
                raise ValueError(f"slicing this {type(self.x).__name__} gave shape {block.shape}")
            self.has_shown_mask = self.has_shown_mask or np.ma.is_masked(block)
            if self.has_shown_mask and self.part == "plain":
                raise masked_error(type(self.x).__name__, "a[...]", self.dtype)
            self.last = ranges, block
        return self.last[1]

    def open(self, ranges: Ranges, reads: bool) -> NDArray[Any]:
        if not reads:
            return np.empty([count for _, count, _ in ranges], self.dtype)
        block = (np.ma.getmaskarray if self.part == "mask" else np.ma.getdata)(self._read(ranges))
        return np.require(block, self.dtype, ["C", "A", "E"])

    def pretend(self, ranges: Ranges, _: None) -> NDArray[Any]:
        return np.zeros([count for _, count, _ in ranges], self.dtype)

    def write(self, ranges: Ranges, block: NDArray[Any]) -> None:
        self.last = None
        self.x[_box(ranges)] = block

    def operand(self) -> Any:
        """What the engine takes."""
        is_writeable = self.part == "plain" and hasattr(type(self.x), "__setitem__")
        is_users = self.part != "mask" and not isinstance(self.x, Scratch)
        form = self.shape, self.chunks, self.dtype
        return _core._store(self, self.address, *form, is_writeable, is_users)


def _new_address(store: Store) -> int:
    global _addresses_given
    nbytes = math.prod(store.shape) * store.dtype.itemsize
    if nbytes > ADDRESSES // 4:
        raise ValueError(f"a store can have at most 2**58 bytes, not {nbytes}")
    start = _addresses_given if _addresses_given + nbytes < ADDRESSES else 0
    _addresses_given = start + nbytes + -nbytes % 512
    return ADDRESSES + start


def opened(x: Any, dtype: np.dtype[Any], part: Part = "plain") -> Store:
    values = opened(x, dtype, "data") if part == "mask" else None
    with _lock:
        store = _live.get((id(x), part))
        if store is None or (store.shape, store.values) != (tuple(x.shape), values):
            store = _live[id(x), part] = Store(x, part, np.dtype(bool) if values else dtype, values)
    store.last = None  # the file may have changed since the last call
    return store


def scratch(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """Called by the engine. It has the chunks of a store of its shape, if one is in use."""
    with _lock:
        like = [store.chunks for store in _live.values() if store.shape == shape]
    chunks = next(itertools.chain(like, [(1,) * len(shape)]))
    return opened(Scratch(shape, dtype, chunks), dtype).operand()
