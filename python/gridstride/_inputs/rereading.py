"""Keeps what one call has read from a store and may need again, so that it is not decoded twice."""

import collections
import math
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files.chunks import Box, Ranges, as_box, parts_of
from .scratch import Scratch
from .sources import Source

IN_MEMORY_BYTES = 256 << 20  # for all stores together. Further chunks go to a temporary file.
LARGEST_BYTES = 1 << 44  # of a store whose chunks are kept, as file systems limit a file's size
BLOCK_BYTES = 48 << 20  # that are read and kept at once
# A read is wasteful if its chunks have so many times as many elements as it wants.
WASTE_IN_MEMORY, WASTE_IN_FILE = 1.1, 3
MAX_MASKS = 256  # of one store
MAX_MASK_BYTES = 128 << 20  # of all stores together

UNREAD, READ_IN_PART, KEPT = range(3)


class Budget:
    """The bytes that some objects hold together, for as long as each of them lives."""

    def __init__(self) -> None:
        self.held: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()

    def grants(self, holder: object, nbytes: int, limit: int) -> bool:
        """Let an object hold so many bytes from now on, if they fit."""
        others = (reference() for reference in self.held.keyrefs())
        taken = sum(self.held[x] for x in others if x is not None and x is not holder)
        self.held[holder] = nbytes if taken + nbytes <= limit else 0
        return taken + nbytes <= limit


_for_chunks, _for_masks = Budget(), Budget()


def _has_room_on_disk(nbytes: int) -> bool:
    import shutil  # These would slow the package's import.
    import tempfile

    return nbytes <= shutil.disk_usage(tempfile.gettempdir()).free // 2


def has_room_to_keep(nbytes: int) -> bool:
    return nbytes <= IN_MEMORY_BYTES or _has_room_on_disk(nbytes)


def _size(ranges: Ranges) -> int:
    return math.prod(map(len, ranges))


def _block_shape(shape: Sequence[int], chunks: Sequence[int], itemsize: int) -> list[int]:
    """Join chunks along the last axes first, so that a part of the first axis lies in one run."""
    block = list(chunks)
    for axis in reversed(range(len(block))):
        times = max(1, BLOCK_BYTES // (math.prod(block) * itemsize))
        block[axis] *= min(times, -(-shape[axis] // block[axis]))
    return block


class KeptChunks:
    """Reads a store, and keeps the chunks of which a read wants only a part.

    Each of the twelve months, say, may be a part of the same chunks. A small store's chunks are
    kept at once. A large one's are kept when they are wanted again, as few calls need that.
    """

    def __init__(self, source: Source, chunks: tuple[int, ...]) -> None:
        self.source, self.chunks = source, chunks
        self.nbytes = math.prod(source.shape) * source.dtype.itemsize
        self.is_useful = source.decodes_whole_chunks and self.nbytes <= LARGEST_BYTES
        self.is_small = False  # whether the chunks are kept in memory
        self.states: NDArray[np.uint8] | None = None  # of each chunk
        self.values: Any = None
        self.mask: Any = None
        self.lock = threading.Lock()

    def read(self, ranges: Ranges) -> NDArray[Any]:
        """Return the values in a box, as a masked array if some may be missing."""
        box = as_box(ranges)
        skips_chunks = any(r.step > n for r, n in zip(ranges, self.chunks, strict=True))
        with self.lock:
            if self.is_useful and not skips_chunks and self._keeps(ranges):
                values: NDArray[Any] = self.values[box]
                values = values.copy() if self.is_small else values  # The engine may write to it.
                return values if self.mask is None else np.ma.MaskedArray(values, self.mask[box])
        return self.source.read(box)

    def _numbers(self, ranges: Ranges) -> Box:
        """Return the numbers of the chunks that a box touches."""
        pairs = zip(ranges, self.chunks, strict=True)
        return tuple(slice(r[0] // n, r[-1] // n + 1) for r, n in pairs)

    def _elements(self, numbers: Box) -> Ranges:
        by_axis = zip(numbers, self.chunks, self.source.shape, strict=True)
        return tuple(range(length)[s.start * n : s.stop * n] for s, n, length in by_axis)

    def _keeps(self, ranges: Ranges) -> bool:
        """Keep the chunks that a box touches if that is worth it. Return whether all are kept."""
        numbers = self._numbers(ranges)
        whole = self._elements(numbers)
        if self.states is not None and (self.states[numbers] == KEPT).all():
            return True
        waste = _size(whole) / _size(ranges)
        if self.states is None and waste >= WASTE_IN_MEMORY:
            self.is_small = _for_chunks.grants(self, self.nbytes, IN_MEMORY_BYTES)
        if waste < (WASTE_IN_MEMORY if self.is_small else WASTE_IN_FILE):
            return False
        if self.states is None:
            everything = self._numbers(tuple(map(range, self.source.shape)))
            self.states = np.full([s.stop for s in everything], UNREAD, np.uint8)
        if not self.is_small and (self.states[numbers] == UNREAD).all():
            self.states[numbers] = READ_IN_PART
            return False
        if not self.is_small and not _has_room_on_disk(_size(whole) * self.source.dtype.itemsize):
            return False
        block = _block_shape(self.source.shape, self.chunks, self.source.dtype.itemsize)
        for part in parts_of(whole, block):
            inside = self._numbers(tuple(r[s] for r, s in zip(whole, part.place, strict=True)))
            self._keep_missing(self.states, inside, block)
        return True

    def _keep_missing(self, states: NDArray[np.uint8], numbers: Box, block: list[int]) -> None:
        missing = np.nonzero(states[numbers] != KEPT)
        if not missing[0].size:
            return
        starts = (s.start for s in numbers)
        numbers = tuple(
            slice(at + i.min(), at + i.max() + 1) for at, i in zip(starts, missing, strict=True)
        )
        box = as_box(self._elements(numbers))
        found = self.source.read(box)
        if self.values is None:
            self.values = self._zeros(self.source.dtype, block)
        self.values[box] = np.ma.getdata(found)
        if np.ma.is_masked(found):
            if self.mask is None:
                self.mask = self._zeros(np.dtype(bool), block)
            self.mask[box] = np.ma.getmask(found)
        states[numbers] = KEPT

    def _zeros(self, dtype: np.dtype[Any], block: list[int]) -> Any:
        shape = self.source.shape
        return np.zeros(shape, dtype) if self.is_small else Scratch(shape, dtype, block)


def _overlap(wanted: range, held: range) -> tuple[slice, ...]:
    """Return where the shared indices are in each range, or nothing if there are none or gaps."""
    start, stop = max(wanted.start, held.start), min(wanted.stop, held.stop)
    if start >= stop or wanted.step > 1 or held.step > 1:
        return ()
    return tuple(slice(start - r.start, stop - r.start) for r in (wanted, held))


class KeptMasks:
    """The masks of the latest slabs, with a bit for each element.

    A join, a selection or a running sum deals with all the data first, and then with the mask.
    """

    def __init__(self) -> None:
        # A slab with no gaps has None.
        self.slabs: collections.deque[tuple[Ranges, NDArray[np.uint8] | None]] = collections.deque()
        self.lock = threading.Lock()

    def add(self, ranges: Ranges, mask: Any) -> None:
        with self.lock:
            self.slabs.append((ranges, None if mask is None else np.packbits(mask)))
            while self.slabs and (len(self.slabs) > MAX_MASKS or not self._fits()):
                self.slabs.popleft()

    def _fits(self) -> bool:
        nbytes = sum(bits.nbytes for _, bits in self.slabs if bits is not None)
        return _for_masks.grants(self, nbytes, MAX_MASK_BYTES)

    def find(self, ranges: Ranges) -> NDArray[np.bool] | None:
        """Put together the mask of a box, if all of it is here."""
        with self.lock:
            slabs = dict(self.slabs)
        overlaps = {held: list(map(_overlap, ranges, held)) for held in slabs}
        touched = [held for held, by_axis in overlaps.items() if all(by_axis)]
        if not touched:
            return None
        mask, is_known = np.zeros((2, *map(len, ranges)), bool)
        for held in touched:
            place, inside = zip(*overlaps[held], strict=True)
            is_known[place] = True
            if (bits := slabs[held]) is not None:
                gaps = np.unpackbits(bits, count=_size(held)).view(bool)
                mask[place] = gaps.reshape(list(map(len, held)))[inside]
        return mask if is_known.all() else None
