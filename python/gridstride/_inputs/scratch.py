"""Temporary files, for the results of a call on stores that are too large for memory."""

import functools
import io
import itertools
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MIN_CHUNK_BYTES = 1 << 20
FAN_OUT = 512  # the most pieces that a slab is written in

Box = tuple[slice, ...]


def spans_of(shape: Sequence[int], extents: Sequence[int]) -> list[list[slice]]:
    """Cut each axis into spans of the given extent. Their combinations are the boxes of a grid."""
    return [
        [slice(None)] if extent >= n else [slice(i, i + extent) for i in range(0, n, extent)]
        for extent, n in zip(extents, shape, strict=True)
    ]


def _parts(key: slice, length: int, chunk: int) -> Iterator[tuple[int, range, slice]]:
    """For each chunk that a slice meets, yield the chunk's number, the selected indices within the
    chunk, and where those come among all that the slice selects."""
    wanted, done = range(length)[key], 0
    while done < len(wanted):
        number, first = divmod(wanted[done], chunk)
        inside = range(first, chunk, wanted.step)[: len(wanted) - done]
        yield number, inside, slice(done, done + len(inside))
        done += len(inside)


class Scratch:
    """An array in a temporary file, which is made at its first use.

    The file holds one chunk after another, each in C order.
    """

    def __init__(self, shape: Sequence[int], dtype: np.dtype[Any], chunks: Sequence[int]) -> None:
        self.shape, self.dtype = tuple(shape), dtype
        self.file: io.BufferedRandom | None = None
        extents = list(chunks)
        for a in reversed(range(len(shape))):
            times = -(-MIN_CHUNK_BYTES // (math.prod(extents) * dtype.itemsize))
            extents[a] = min(extents[a] * times, shape[a])
        self.chunks = tuple(extents)
        self.grid = [-(-n // chunk) for n, chunk in zip(shape, extents, strict=True)]

    def _file_at(self, element: int) -> io.BufferedRandom:
        if self.file is None:
            import tempfile  # which would slow the package's import

            self.file = file = tempfile.TemporaryFile(prefix="gridstride-")  # noqa: SIM115
            weakref.finalize(self, file.close)
        self.file.seek(element * self.dtype.itemsize)
        return self.file

    def _pieces(self, box: Sequence[slice]) -> Iterator[tuple[int, Any, Any, Any]]:
        """For each chunk that the box meets, yield what it takes to move the box's part of it:

        - the element of the file at which that part begins;
        - a buffer for the file's elements from there to the end of the part;
        - the part, as a view of that buffer;
        - the part's place in the box.
        """
        for parts in itertools.product(*map(_parts, box, self.shape, self.chunks)):
            numbers, ranges, place = zip(*parts, strict=True)
            first, last = (
                np.ravel_multi_index([r[i] for r in ranges], self.chunks) for i in (0, -1)
            )
            buffer = np.empty(last - first + 1, self.dtype)
            strides = [
                r.step * math.prod(self.chunks[a + 1 :]) * buffer.itemsize
                for a, r in enumerate(ranges)
            ]
            view = np.ndarray(list(map(len, ranges)), self.dtype, buffer, 0, strides)
            start = np.ravel_multi_index(numbers, self.grid) * math.prod(self.chunks) + first
            yield int(start), buffer, view, place

    def __getitem__(self, box: Sequence[slice]) -> NDArray[Any]:
        block = np.empty(
            [len(range(n)[key]) for n, key in zip(self.shape, box, strict=True)], self.dtype
        )
        for start, buffer, view, place in self._pieces(box):
            self._file_at(start).readinto(buffer)
            block[place] = view
        return block

    def __setitem__(self, box: Sequence[slice], block: NDArray[Any]) -> None:
        for start, buffer, view, place in self._pieces(box):
            if view.size < buffer.size:
                self._file_at(start).readinto(buffer)
            view[...] = block[place]
            self._file_at(start).write(buffer)


def _within(outer: Sequence[range], box: Box) -> Box:
    return tuple(slice(r[key].start, r[key].stop) for r, key in zip(outer, box, strict=True))


def _read_within(files: list[Scratch], outer: Sequence[range], box: Box) -> list[NDArray[Any]]:
    return [file[_within(outer, box)] for file in files]


def regrouped(
    read: Callable[[Box], list[NDArray[Any]]],
    spans: list[list[slice]],
    shape: Sequence[int],
    extents: Sequence[int],
) -> Iterator[tuple[Box, list[NDArray[Any]]]]:
    """Read arrays in the boxes of `spans`, and yield them in boxes of other extents.

    The data goes through temporary files whose chunks are the new boxes. Each old box holds a piece
    of each new one, so the number of pieces grows with the square of the size. Where there would be
    too many, the chunks are groups of new boxes, and each group is then regrouped in the same way.
    """
    group = list(extents)
    files: list[Scratch] = []
    for a in reversed(range(len(shape))):
        while group[a] < shape[a] and math.prod(map(len, spans_of(shape, group))) > FAN_OUT:
            group[a] *= 2
    for box in itertools.product(*spans):
        blocks = read(box)
        files = files or [Scratch(shape, block.dtype, group) for block in blocks]
        for file, block in zip(files, blocks, strict=True):
            file[box] = block
    for box in itertools.product(*spans_of(shape, group)):
        if group == list(extents):
            yield box, [file[box] for file in files]
            continue
        outer = [range(n)[key] for n, key in zip(shape, box, strict=True)]
        lengths, run = list(map(len, outer)), list(map(len, outer))
        for a in range(len(run)):  # as much as a new box has, in the file's order
            run[a] = max(1, min(run[a], math.prod(extents) // math.prod(run[a + 1 :])))
        from_files = functools.partial(_read_within, files, outer)
        for inner, blocks in regrouped(from_files, spans_of(lengths, run), lengths, extents):
            yield _within(outer, inner), blocks
