"""Finds the chunks of a Zarr array in a folder, of format 2 or 3.

Each chunk is a file, or lies in one that is called a shard, beside an index of its chunks.
"""

import functools
import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._runtime.threads import run_jobs
from ..._runtime.types import DType
from ..identity import is_instance
from . import codecs
from .chunks import (
    Block,
    Box,
    File,
    Job,
    Layout,
    Part,
    Ranges,
    Reader,
    as_box,
    as_ranges,
    naming,
    parts_of,
)

ABSENT = 2**64 - 1  # in a shard's index
_CODECS = {
    "blosc": codecs.BLOSC,
    "crc32c": codecs.CRC32C,
    "fletcher32": codecs.FLETCHER32,
    "gzip": codecs.GZIP,
    "lz4": codecs.LZ4,
    "zlib": codecs.ZLIB,
    "zstd": codecs.ZSTD,
}


class Index(NamedTuple):
    """How a shard stores the offset and the length of each of its chunks."""

    layout: Layout
    is_at_end: bool

    def read(self, file: File) -> Any:
        nbytes = self.layout.nbytes + sum(codec.added_bytes or 0 for codec in self.layout.codecs)
        data = file.read(file.size - nbytes if self.is_at_end else 0, nbytes)
        numbers = codecs.decode(data, self.layout.codecs, np.empty(self.layout.nbytes, np.uint8))
        return self.layout.view(numbers, tuple(map(range, self.layout.shape)))


class Folder(Reader):
    def __init__(self, array: Any, layout: Layout, index: Index | None) -> None:
        self.layout, self.index = layout, index
        self.folder, self.key_of = array.store.root / array.path, array.metadata.encode_chunk_key
        self.file_shape = array.shards or array.chunks
        self.fill = np.array(0 if array.fill_value is None else array.fill_value, array.dtype)

    def _open(self, path: Any) -> File | None:
        try:
            return File(os.open(path, os.O_RDONLY))
        except FileNotFoundError:  # which is how a chunk of fill values is stored
            return None

    def _read(self, file: File, offset: int, nbytes: int, inside: Ranges, block: Block) -> None:
        if self.layout.codecs or nbytes != self.layout.nbytes:
            self.layout.decode(file.read(offset, nbytes), inside, block)
        else:
            self.layout.read(file, offset, inside, block)

    def _read_file(self, path: Any, inside: Ranges, block: Block) -> None:
        with naming(lambda: f"the chunk {path}"):
            if (file := self._open(path)) is None:
                block.fill(self.fill)
            else:
                self._read(file, 0, file.size, inside, block)

    def _read_from_shard(self, path: Any, file: File, entry: Any, part: Part, block: Block) -> None:
        with naming(lambda: f"chunk {part.chunk} of the shard {path}"):
            self._read(file, int(entry[0]), int(entry[1]), part.inside, block)

    def _jobs_of_shard(
        self, index: Index, path: Any, inside: Ranges, block: Block
    ) -> Iterator[Job]:
        with naming(lambda: f"the index of the shard {path}"):
            file = self._open(path)
            entries: Any = file and index.read(file)
        for part in parts_of(inside, self.layout.shape):
            own = block.at(part.place)
            if file is None or (entries[part.chunk] == ABSENT).all():
                yield functools.partial(own.fill, self.fill)
            else:
                yield functools.partial(
                    self._read_from_shard, path, file, entries[part.chunk], part, own
                )

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        for part in parts_of(ranges, self.file_shape):
            path, own = f"{self.folder}/{self.key_of(part.chunk)}", block.at(part.place)
            if self.index is None:
                yield functools.partial(self._read_file, path, part.inside, own)
            else:
                yield from self._jobs_of_shard(self.index, path, part.inside, own)

    def write(self, x: Any, box: Box, values: NDArray[Any]) -> None:
        """Zarr compresses only a few chunks of one write at a time, so each file gets its own."""
        ranges = as_ranges(box, x.shape)

        def write_part(place: Box) -> None:
            own = tuple(indices[key] for indices, key in zip(ranges, place, strict=True))
            x[as_box(own)] = values[place]

        parts = parts_of(ranges, self.file_shape)
        file_bytes = math.prod(self.file_shape) * values.itemsize
        run_jobs((functools.partial(write_part, part.place) for part in parts), 3 * file_bytes)


def _codec(name: str, settings: dict[str, Any]) -> Any:
    name = name.removeprefix("numcodecs.")
    if name == "shuffle":
        return codecs.shuffle(settings.get("elementsize", 4))
    return None if settings.get("location") == "start" else _CODECS.get(name)


def _layout_2(array: Any, metadata: dict[str, Any]) -> Layout | None:
    steps = [*(metadata["filters"] or ()), *filter(None, [metadata["compressor"]])]
    found = [_codec(step["id"], step) for step in steps]
    order = tuple(reversed(range(array.ndim))) if metadata["order"] == "F" else None
    return (
        Layout(array.chunks, array.dtype, tuple(found), order) if codecs.are_usable(found) else None
    )


def _layout_3(shape: tuple[int, ...], dtype: DType, steps: Any) -> Layout | None:
    """The steps are perhaps a transpose, then a byte order, and then the codecs."""
    named = [(step["name"], step.get("configuration", {})) for step in steps]
    order = tuple(named.pop(0)[1]["order"]) if named[0][0] == "transpose" else None
    name, settings = named.pop(0)
    found = [_codec(*step) for step in named]
    if name != "bytes" or not codecs.are_usable(found):
        return None
    return Layout(shape, dtype.newbyteorder(settings.get("endian", "=")), tuple(found), order)


def zarr_reader(array: Any) -> Reader | None:
    """Return a reader, unless the array is Zarr's to read."""
    if not is_instance(array.store, "zarr.storage", "LocalStore"):
        return None
    metadata, index = array.metadata.to_dict(), None
    if metadata["zarr_format"] == 2:
        layout = _layout_2(array, metadata)
    elif metadata["chunk_grid"]["name"] != "regular" or metadata.get("storage_transformers"):
        return None
    elif [step["name"] for step in metadata["codecs"]] != ["sharding_indexed"]:
        layout = _layout_3(array.chunks, array.dtype, metadata["codecs"])
    else:
        settings = metadata["codecs"][0]["configuration"]
        counts = (side // extent for side, extent in zip(array.shards, array.chunks, strict=True))
        of_index = _layout_3((*counts, 2), np.dtype("u8"), settings["index_codecs"])
        layout = of_index and _layout_3(array.chunks, array.dtype, settings["codecs"])
        index = of_index and Index(of_index, settings.get("index_location", "end") == "end")
    return layout and Folder(array, layout, index)
