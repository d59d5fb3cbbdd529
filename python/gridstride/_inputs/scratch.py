"""Temporary files, for the results of a call on stores that are too large for memory."""

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.threads import run_jobs
from .files.chunks import RUN_BYTES, Block, Box, File, Layout, Part, Ranges, as_ranges, parts_of
from .files.conventions import Convention

MIN_CHUNK_BYTES = 1 << 20
FAN_OUT = 128  # the most pieces that a slab is written in
FILES = 8


def spans_of(shape: Sequence[int], extents: Sequence[int]) -> list[list[slice]]:
    """Cut each axis into spans of the given extent. Their combinations are the boxes of a grid."""
    return [
        [slice(None)] if extent >= n else [slice(i, i + extent) for i in range(0, n, extent)]
        for extent, n in zip(extents, shape, strict=True)
    ]


class Scratch:
    """An array in temporary files, which are made at their first use.

    Its chunks are dealt out to several files, since the writes to one file wait for each other.
    """

    def __init__(self, shape: Sequence[int], dtype: np.dtype[Any], chunks: Sequence[int]) -> None:
        self.shape, self.dtype = tuple(shape), dtype
        extents = list(chunks)
        for a in reversed(range(len(shape))):
            times = -(-MIN_CHUNK_BYTES // (math.prod(extents) * dtype.itemsize))
            extents[a] = min(extents[a] * times, shape[a])
        self.chunks = tuple(extents)
        self._layout = Layout(self.chunks, dtype)
        self._grid = [-(-n // chunk) for n, chunk in zip(shape, extents, strict=True)]
        self._files: dict[int, File] = {}

    def _find(self, part: Part) -> tuple[File, int]:
        """Return the file of a chunk, and where the chunk starts in that."""
        import tempfile  # which would slow the package's import

        turn, number = divmod(int(np.ravel_multi_index(part.chunk, self._grid)), FILES)
        if number not in self._files:
            with tempfile.TemporaryFile(prefix="gridstride-") as file:
                file.truncate(-(-math.prod(self._grid) // FILES) * self._layout.nbytes)
                self._files[number] = File(os.dup(file.fileno()))
        return self._files[number], turn * self._layout.nbytes

    def _move(self, move: Callable[..., None], ranges: Ranges, block: Block) -> None:
        jobs = (
            functools.partial(move, *self._find(part), *run)
            for part in parts_of(ranges, self.chunks)
            for run in self._layout.runs(part.inside, block.at(part.place))
        )
        run_jobs(jobs, RUN_BYTES)

    def _write(self, file: File, offset: int, inside: Ranges, block: Block) -> None:
        span = self._layout.span(inside)
        if len(span) == block.values.nbytes:
            data = np.ascontiguousarray(block.values)
        else:  # It has other elements between these.
            data = file.read_into(np.empty(len(span), np.uint8), offset + span.start)
            self._layout.view(data, inside)[...] = block.values
        file.write(data, offset + span.start)

    def __getitem__(self, box: Sequence[slice]) -> NDArray[Any]:
        ranges = as_ranges(box, self.shape)
        block = Block.new(list(map(len, ranges)), Convention(self.dtype), has_mask=False)
        self._move(self._layout.read, ranges, block)
        return block.values

    def __setitem__(self, box: Sequence[slice], values: NDArray[Any]) -> None:
        block = Block(np.asarray(values, self.dtype), None, Convention(self.dtype))
        self._move(self._write, as_ranges(box, self.shape), block)


def _within(outer: Sequence[range], box: Box) -> Box:
    return tuple(slice(r[key].start, r[key].stop) for r, key in zip(outer, box, strict=True))


def _read_within(files: list[Scratch], outer: Sequence[range], box: Box) -> list[NDArray[Any]]:
    return [file[_within(outer, box)] for file in files]


def _cut_up(
    blocks: list[NDArray[Any]], extents: Sequence[int]
) -> Iterator[tuple[Box, list[NDArray[Any]]]]:
    for box in itertools.product(*spans_of(blocks[0].shape, extents)):
        yield box, [block[box] for block in blocks]


def _group_shape(shape: Sequence[int], extents: Sequence[int], held: int) -> list[int]:
    """Join as many boxes as may be held in memory, and more if there would be too many groups."""
    group = list(extents)
    for a in reversed(range(len(shape))):
        while group[a] < shape[a] and (
            2 * math.prod(group) <= held or math.prod(map(len, spans_of(shape, group))) > FAN_OUT
        ):
            group[a] = min(2 * group[a], shape[a])
    return group


def regrouped(
    read: Callable[[Box], list[NDArray[Any]]],
    spans: list[list[slice]],
    shape: Sequence[int],
    extents: Sequence[int],
    held: int,
) -> Iterator[tuple[Box, list[NDArray[Any]]]]:
    """Read arrays in the boxes of `spans`, and yield them in boxes of other extents.

    The data goes through temporary files whose chunks are groups of new boxes. Each old box holds a
    piece of each group, so the groups are kept few, or the pieces would be tiny. A group of more
    than `held` elements is too large for memory, and is regrouped in the same way.
    """
    group = _group_shape(shape, extents, held)
    files: list[Scratch] = []
    for box in itertools.product(*spans):
        blocks = read(box)
        files = files or [Scratch(shape, block.dtype, group) for block in blocks]
        for file in files:
            file[box] = blocks.pop(0)
    for box in itertools.product(*spans_of(shape, group)):
        outer = [range(n)[key] for n, key in zip(shape, box, strict=True)]
        if math.prod(group) <= max(held, math.prod(extents)):
            parts = _cut_up([file[box] for file in files], extents)
        else:
            lengths, run = list(map(len, outer)), list(map(len, outer))
            for a in range(len(run)):  # as much as may be held, in the file's order
                run[a] = max(1, min(run[a], held // math.prod(run[a + 1 :])))
            from_files = functools.partial(_read_within, files, outer)
            parts = regrouped(from_files, spans_of(lengths, run), lengths, extents, held)
        for inner, blocks in parts:
            yield _within(outer, inner), blocks
