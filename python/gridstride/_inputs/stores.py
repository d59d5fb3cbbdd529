"""Gives the engine a store to compute on, which it reads and writes a slab at a time."""

import math
import threading
import weakref
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._array.placeholder import StoreView
from .files.chunks import Ranges, as_box
from .rereading import KeptChunks, KeptMasks
from .scratch import Scratch
from .sources import Source

Slab: TypeAlias = tuple[tuple[int, int, int], ...]  # the start, count and step along each axis
# A store with masked values is two operands, "data" and "mask". Reading it as "plain" refuses them.
StorePart: TypeAlias = Literal["plain", "data", "mask"]

# The engine finds elements by address, so each store is given a range of addresses at which there
# is no memory. This is both the first of those addresses and their number.
ADDRESSES = 1 << 60
KEEPING_STORES = 64  # the most stores that keep what they have read
KEPT_SLAB_BYTES = 96 << 20  # of their latest slabs together

_live: weakref.WeakValueDictionary[tuple[int, StorePart], "Store"] = weakref.WeakValueDictionary()
_latest: list[weakref.ref["Store"]] = []  # those that were read last, the newest first
_lock = threading.Lock()
_addresses_given = 0


def _ranges(slab: Slab) -> Ranges:
    return tuple(range(start, start + (count - 1) * step + 1, step) for start, count, step in slab)


def masked_error(name: str, remedy: str, dtype: Any) -> TypeError:
    floats = "" if np.dtype(dtype).kind in "fc" else ".astype(float)"
    return TypeError(
        f"this {name} has masked values, and the mask would be ignored here: pass "
        f"{remedy}{floats}.filled(np.nan) to have NaN in their place"
    )


def masked_store_error(source: Source) -> TypeError:
    as_masked = "a[...]" if source.library_masks else "gs.positive(a)"
    return masked_error(type(source.x).__name__, as_masked, source.dtype)


def _latest_stores() -> list["Store"]:
    return [store for reference in _latest if (store := reference()) is not None]


def forget_blocks(written: Source | None = None) -> None:
    """Drop what is kept of the stores that may be the `written` one, or else of all."""
    for store in _latest_stores():
        if written is None or written.identity.may_be(store.source.identity):
            store.forget()


def _make_room_for(reader: "Store") -> None:
    """A call may read any number of stores in turn, so only the latest keep what they have read."""
    global _latest
    with _lock:
        stores = [reader, *(store for store in _latest_stores() if store is not reader)]
        _latest = list(map(weakref.ref, stores[:KEEPING_STORES]))
    for store in stores[KEEPING_STORES:]:
        store.forget()
    nbytes = 0
    for store in stores:
        last = store.last
        nbytes += last[1].nbytes if last else 0
        if nbytes > KEPT_SLAB_BYTES:
            store.last = None


class Store:
    """The data or the mask of a store, as the engine reads and writes it.

    For each slab the engine calls `open`, or under `explain` `pretend`, and then perhaps `write`.
    """

    def __init__(self, source: Source, part: StorePart, values: "Store | None") -> None:
        self.source, self.part = source, part
        self.dtype = np.dtype(bool) if part == "mask" else source.dtype
        self.values = values  # for a mask, the Store of the data, whose reads it shares
        self.chunks = source.chunks(for_writing=False)  # kept, as the file may be closed later
        self.has_shown_mask = False
        self.address = _new_address(math.prod(source.shape) * self.dtype.itemsize)
        self.forget()

    def forget(self) -> None:
        # The engine may ask for the latest slab again, or for its mask.
        self.last: tuple[Ranges, NDArray[Any]] | None = None
        self._chunks, self._masks = KeptChunks(self.source, self.chunks), KeptMasks()

    def _read(self, ranges: Ranges) -> Any:
        last = self.last
        if not last or last[0] != ranges:
            last = self.last = None  # so that two slabs are not in memory at once
            _make_room_for(self)
            block = self._chunks.read(ranges)
            is_masked = np.ma.is_masked(block)
            if is_masked and self.part == "plain":
                raise masked_store_error(self.source)
            self.has_shown_mask |= is_masked
            if self.part == "data":
                self._masks.add(ranges, np.ma.getmask(block) if is_masked else None)
            last = self.last = ranges, block
        return last[1]

    def _read_mask(self, ranges: Ranges) -> NDArray[np.bool]:
        last = self.last
        kept = None if last and last[0] == ranges else self._masks.find(ranges)
        return np.ma.getmaskarray(self._read(ranges)) if kept is None else kept

    def open(self, slab: Slab, reads: bool) -> NDArray[Any]:
        if not reads:
            return np.empty([count for _, count, _ in slab], self.dtype)
        if self.values:
            block = self.values._read_mask(_ranges(slab))
        else:
            block = np.ma.getdata(self._read(_ranges(slab)))
        return np.require(block, self.dtype, ["C", "A", "E"])

    def pretend(self, slab: Slab, _: None) -> NDArray[Any]:
        return np.zeros([count for _, count, _ in slab], self.dtype)

    def write(self, slab: Slab, block: NDArray[Any]) -> None:
        self.forget()
        if not isinstance(self.source.x, Scratch):  # which has no other name
            forget_blocks(self.source)
        self.source.write(as_box(_ranges(slab)), block)

    def operand(self, for_writing: bool = False) -> StoreView:
        """Return the operand for the engine. It is read-only unless it is `for_writing`."""
        source = self.source
        is_writeable = for_writing and not source.is_read_only
        counts_progress = self.part != "mask" and not isinstance(source.x, Scratch)
        form = source.shape, source.chunks(for_writing), self.dtype
        flags = is_writeable, counts_progress, source.is_read_in_parallel
        return _core.store(self, self.address, *form, source.identity, *flags)


def _new_address(nbytes: int) -> int:
    global _addresses_given
    if nbytes > ADDRESSES // 4:
        raise ValueError(f"a store can have at most 2**58 bytes, not {nbytes}")
    start = _addresses_given if _addresses_given + nbytes < ADDRESSES else 0
    _addresses_given = start + nbytes + -nbytes % 512
    return ADDRESSES + start


def open_store(source: Source, part: StorePart = "plain") -> Store:
    """Return the Store for a part of a source. While one is in use it is returned again, so that
    the engine sees two uses as views of one array."""
    values = open_store(source, "data") if part == "mask" else None
    with _lock:
        store = _live.get((source.key, part))
        known = store and (store.source.shape, store.source.dtype, store.values)
        if store is None or known != (source.shape, source.dtype, values):
            store = _live[source.key, part] = Store(source, part, values)
    store.source = source
    store.forget()  # The file may have changed since the last call.
    return store


def scratch_store(shape: tuple[int, ...], dtype: np.dtype[Any]) -> StoreView:
    """Make a store in a temporary file. It takes the chunks of any store of its shape in use."""
    with _lock:
        alike = [store.chunks for store in _live.values() if store.source.shape == shape]
    chunks = alike[0] if alike else (1,) * len(shape)
    source = Source(Scratch(shape, dtype, chunks), np.empty((0,) * len(shape), dtype))
    return open_store(source).operand(for_writing=True)
