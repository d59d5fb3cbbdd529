"""Finds the chunks of an h5py dataset.

Threads read the chunks from the file itself, at the places that HDF5 lists. An encoded chunk moves
when it is rewritten, so in a file that can be written HDF5 hands over its bytes instead.
"""

import functools
import math
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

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


class Stored(NamedTuple):
    """Where a chunk is in the file."""

    offset: int
    nbytes: int
    skipped: int  # has a bit for each filter that was not applied to it


def _has_offsets(dataset: Any) -> bool:
    """The releases of HDF5 disagree about whether a user block counts in a chunk's offset."""
    file = dataset.file
    return file.driver == "sec2" and not file.userblock_size and hasattr(dataset.id, "chunk_iter")


class _Dataset(Reader):
    def __init__(self, dataset: Any, layout: Layout) -> None:
        self.dataset, self.layout = dataset, layout
        self.name = f"{dataset.name} in {dataset.file.filename}"
        self.index: dict[tuple[int, ...], Stored] = {}  # by the starts of the chunks
        self.bytes_asked = 0

    def open_file(self, ranges: Ranges) -> File:
        """Get ready to read a box from the file. The chunks are listed only once that costs no more
        than the reads so far would."""
        self.bytes_asked += math.prod(map(len, ranges)) * self.layout.dtype.itemsize
        dataset, chunk_count = self.dataset, self.dataset.nbytes // self.layout.nbytes
        if dataset.chunks is None:
            if (offset := dataset.id.get_offset()) is not None:
                self.index[(0,) * dataset.ndim] = Stored(offset, self.layout.nbytes, 0)
        elif not self.index and self.bytes_asked >= chunk_count * INDEX_COST:
            dataset.id.chunk_iter(self._note)
        return File(os.dup(dataset.file.id.get_vfd_handle()))

    def _note(self, chunk: Any) -> None:
        self.index[chunk.chunk_offset] = Stored(chunk.byte_offset, chunk.size, chunk.filter_mask)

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
    def __init__(self, dataset: Any, layout: Layout) -> None:
        super().__init__(dataset, layout)
        file = dataset.file
        self.stays_put = file.mode == "r" and not file.swmr_mode and _has_offsets(dataset)

    def _decode(self, part: Part, skipped: int, fetch: Callable[[], Any], block: Block) -> None:
        used = tuple(codec for i, codec in enumerate(self.layout.codecs) if not skipped >> i & 1)
        with self.naming(part):
            self.layout._replace(codecs=used).decode(fetch(), part.inside, block)

    def _job(self, part: Part, block: Block, file: File | None, shape: tuple[int, ...]) -> Job:
        start = self.start_of(part)
        fetch: Callable[[], Any]
        if file is not None and start in self.index:
            offset, nbytes, skipped = self.index[start]
            fetch = functools.partial(file.read, offset, nbytes)
        else:
            try:
                skipped, data = self.dataset.id.read_direct_chunk(start)
            except (RuntimeError, OSError, MemoryError):  # It is not written, or h5py will say why.
                return self.by_library(part, block)
            nbytes, fetch = len(data), lambda: data
        ends = zip(start, self.layout.shape, shape, strict=True)
        if nbytes == self.layout.nbytes and any(at + n > length for at, n, length in ends):
            return self.by_library(part, block)  # A file may leave its edge chunks unfiltered.
        return functools.partial(self._decode, part, skipped, fetch, block)

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        file, shape = self.open_file(ranges) if self.stays_put else None, self.dataset.shape
        for part in parts_of(ranges, self.layout.shape):
            yield self._job(part, block.at(part.place), file, shape)


class Plain(_Dataset):
    """A contiguous dataset counts as one chunk. A chunk with no filters never moves."""

    def _read(self, part: Part, file: File, offset: int, inside: Ranges, block: Block) -> None:
        with self.naming(part):
            self.layout.read(file, offset, inside, block)

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        owner = self.dataset.file
        if owner.mode != "r":
            owner.flush()  # A dataset's own flush would not give the file its full length.
        file = self.open_file(ranges)
        for part in parts_of(ranges, self.layout.shape):
            stored = self.index.get(self.start_of(part))
            runs = list(self.layout.runs(part.inside, block.at(part.place)))
            first, first_block = runs[0]
            wanted = first_block.values.size * self.layout.dtype.itemsize
            is_scattered = len(runs) > 1 and wanted < MIN_PLAIN_BYTES // 8
            if stored is None or is_scattered or len(self.layout.span(first)) > SPARSE * wanted:
                yield self.by_library(part, block.at(part.place))
                continue
            for inside, run in runs:
                yield functools.partial(self._read, part, file, stored.offset, inside, run)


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
    is_worth_it = _has_offsets(dataset) and layout.nbytes >= MIN_PLAIN_BYTES
    return Plain(dataset, layout) if is_worth_it else None
