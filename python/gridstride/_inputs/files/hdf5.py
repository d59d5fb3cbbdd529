"""Finds the chunks of an h5py dataset.

HDF5 hands over the bytes of an encoded chunk, so these are right with any driver, and straight
after a write. Data with no filters would be no faster that way, and is read from the file itself.
"""

import functools
import math
import os
import sys
from collections.abc import Iterator
from typing import Any

from . import codecs
from .chunks import Block, File, Job, Layout, Part, Ranges, Reader, as_box, naming, parts_of

# HDF5 itself is faster for smaller chunks than these, as it runs no Python for each.
MIN_ENCODED_BYTES, MIN_PLAIN_BYTES = 8 << 10, 128 << 10
INDEX_COST = 4 << 10  # HDF5 reads so many bytes in the time that it takes to list one chunk.
SPARSE = 4  # HDF5 reads a selection that has less than one in so many of the bytes that it spans.

SHUFFLE = 2
_CODECS = {
    1: codecs.ZLIB,
    3: codecs.FLETCHER32,
    32001: codecs.BLOSC,
    32004: codecs.LZ4_IN_BLOCKS,
    32015: codecs.ZSTD,
}


class _Dataset(Reader):
    def __init__(self, dataset: Any, layout: Layout) -> None:
        self.dataset, self.layout = dataset, layout
        self.name = f"{dataset.name} in {dataset.file.filename}"

    def start_of(self, part: Part) -> tuple[int, ...]:
        return tuple(n * extent for n, extent in zip(part.chunk, self.layout.shape, strict=True))

    def naming(self, part: Part) -> Any:
        return naming(lambda: f"the chunk at {self.start_of(part)} of {self.name}")

    def by_library(self, part: Part, block: Block) -> Job:
        starts = zip(part.inside, self.start_of(part), strict=True)
        ranges = tuple(range(r.start + start, r.stop + start, r.step) for r, start in starts)
        with self.naming(part):
            return functools.partial(block.fill, self.dataset[as_box(ranges)])


class Encoded(_Dataset):
    def _decode(self, part: Part, layout: Layout, data: bytes, block: Block) -> None:
        with self.naming(part):
            layout.decode(memoryview(data), part.inside, block)

    def _job(self, part: Part, block: Block, shape: tuple[int, ...]) -> Job:
        start = self.start_of(part)
        try:
            skipped, data = self.dataset.id.read_direct_chunk(start)
        except (RuntimeError, OSError, MemoryError):  # It is not written, or h5py has the reason.
            return self.by_library(part, block)
        ends = zip(start, self.layout.shape, shape, strict=True)
        if len(data) == self.layout.nbytes and any(at + n > length for at, n, length in ends):
            return self.by_library(part, block)  # A file may leave its edge chunks unfiltered.
        used = tuple(codec for i, codec in enumerate(self.layout.codecs) if not skipped >> i & 1)
        return functools.partial(self._decode, part, self.layout._replace(codecs=used), data, block)

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        shape = self.dataset.shape
        for part in parts_of(ranges, self.layout.shape):
            yield self._job(part, block.at(part.place), shape)


class Plain(_Dataset):
    """A contiguous dataset counts as one chunk. A chunk with no filters never moves."""

    def __init__(self, dataset: Any, layout: Layout) -> None:
        super().__init__(dataset, layout)
        self.offsets: dict[tuple[int, ...], int | None] = {}  # of the chunks, by their starts
        self.bytes_asked = 0

    def _index(self) -> None:
        """List the chunks, but only once that costs no more than the reads so far would."""
        if self.dataset.chunks is None:
            self.offsets[(0,) * self.dataset.ndim] = self.dataset.id.get_offset()
            return
        chunk_count = self.dataset.nbytes // self.layout.nbytes
        if not self.offsets and self.bytes_asked >= chunk_count * INDEX_COST:
            self.dataset.id.chunk_iter(
                lambda c: self.offsets.update({c.chunk_offset: c.byte_offset})
            )

    def _read(self, part: Part, file: File, offset: int, inside: Ranges, block: Block) -> None:
        with self.naming(part):
            self.layout.read(file, offset, inside, block)

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        owner = self.dataset.file
        if owner.mode != "r":
            owner.flush()  # A dataset's own flush would not give the file its full length.
        self.bytes_asked += math.prod(map(len, ranges)) * self.layout.dtype.itemsize
        self._index()
        file = File(os.dup(owner.id.get_vfd_handle()))
        for part in parts_of(ranges, self.layout.shape):
            offset = self.offsets.get(self.start_of(part))
            runs = list(self.layout.runs(part.inside, block.at(part.place)))
            first, first_block = runs[0]
            wanted = first_block.values.size * self.layout.dtype.itemsize
            is_scattered = len(runs) > 1 and wanted < MIN_PLAIN_BYTES // 8
            if offset is None or is_scattered or len(self.layout.span(first)) > SPARSE * wanted:
                yield self.by_library(part, block.at(part.place))
                continue
            for inside, run in runs:
                yield functools.partial(self._read, part, file, offset, inside, run)


def _filters_of(dataset: Any) -> list[Any]:
    settings = dataset.id.get_create_plist()
    filters = (settings.get_filter(i) for i in range(settings.get_nfilters()))
    return [
        codecs.shuffle(values[0]) if number == SHUFFLE and values else _CODECS.get(number)
        for number, _, values, _ in filters
    ]


def hdf5_reader(dataset: Any) -> Reader | None:
    """Return a reader, unless the dataset is h5py's to read."""
    as_numpy = sys.modules["h5py"].h5t.py_create(dataset.dtype, logical=True)
    is_elsewhere = dataset.is_virtual or dataset.external
    if dataset.dtype.kind not in "biufc" or dataset.id.get_type() != as_numpy or is_elsewhere:
        return None
    filters = _filters_of(dataset)
    layout = Layout(dataset.chunks or dataset.shape, dataset.dtype, tuple(filters))
    if filters:
        is_worth_it = codecs.are_usable(filters) and layout.nbytes >= MIN_ENCODED_BYTES
        return Encoded(dataset, layout) if is_worth_it else None
    file = dataset.file
    # The releases of HDF5 disagree about whether a user block counts in a chunk's offset.
    has_offsets = (
        file.driver == "sec2" and not file.userblock_size and hasattr(dataset.id, "chunk_iter")
    )
    return Plain(dataset, layout) if has_offsets and layout.nbytes >= MIN_PLAIN_BYTES else None
