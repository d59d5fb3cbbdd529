"""Cuts a box of an array into the parts that lie in each chunk, and decodes those into a block."""

import contextlib
import functools
import itertools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._runtime.types import DType
from .codecs import Codec, decode
from .conventions import Convention

RUN_BYTES = 4 << 20  # of data that is not encoded, that one job reads

Box: TypeAlias = tuple[slice, ...]
Ranges: TypeAlias = tuple[range, ...]  # the ascending indices of a box along each axis
Job: TypeAlias = Callable[[], object]


def as_ranges(box: Sequence[slice], shape: Sequence[int]) -> Ranges:
    return tuple(range(length)[key] for length, key in zip(shape, box, strict=True))


def as_box(ranges: Ranges) -> Box:
    return tuple(
        slice(r.start, r[-1] + 1 if r else r.start, r.step if r.step > 1 else None) for r in ranges
    )


class Part(NamedTuple):
    """The elements of a box that lie in one chunk."""

    chunk: tuple[int, ...]  # its number along each axis
    inside: Ranges  # where they are in the chunk
    place: Box  # where they are in the box


def _parts_along(wanted: range, extent: int) -> Iterator[tuple[int, range, slice]]:
    done = 0
    while done < len(wanted):
        number, first = divmod(wanted[done], extent)
        inside = range(first, extent, wanted.step)[: len(wanted) - done]
        yield number, inside, slice(done, done + len(inside))
        done += len(inside)


def parts_of(ranges: Ranges, chunks: Sequence[int]) -> Iterator[Part]:
    for by_axis in itertools.product(*map(_parts_along, ranges, chunks)):
        yield Part(*zip(*by_axis, strict=True))


class Block(NamedTuple):
    """The memory that a box is read into."""

    values: NDArray[Any]
    mask: NDArray[np.bool] | None
    convention: Convention

    @classmethod
    def new(cls, shape: Sequence[int], convention: Convention, has_mask: bool) -> "Block":
        def empty(dtype: DType) -> NDArray[Any]:
            return _core.empty_ndarray(shape, dtype, range(len(shape)))  # whose pages are reused

        return cls(empty(convention.dtype), empty(np.dtype(bool)) if has_mask else None, convention)

    def at(self, place: Any) -> "Block":
        mask = None if self.mask is None else self.mask[place]
        return Block(self.values[place], mask, self.convention)

    def fill(self, numbers: Any) -> None:
        self.convention.decode(np.asarray(numbers), self.values, self.mask)

    def mark_gaps(self) -> None:
        """Set the mask, after the values have been written as they are in the file."""
        if self.mask is not None:
            self.convention.mark_gaps(self.values, self.mask)

    def result(self) -> NDArray[Any]:
        return self.values if self.mask is None else np.ma.MaskedArray(self.values, self.mask)


def joined_shape(boxes: Sequence[Ranges]) -> list[int]:
    """Return the shape of some boxes that are joined along the first axis."""
    return [sum(len(ranges[0]) for ranges in boxes), *map(len, boxes[0][1:])]


def joined_jobs(
    jobs_for: Callable[[Ranges, Block], Iterator[Job]], boxes: Sequence[Ranges], block: Block
) -> Iterator[Job]:
    """Yield the jobs that read each of those boxes into its place in the block."""
    start = 0
    for ranges in boxes:
        yield from jobs_for(ranges, block.at(slice(start, start + len(ranges[0]))))
        start += len(ranges[0])


class File:
    """A descriptor of our own, which is closed when the last job that reads it has ended."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        close(self.descriptor)

    @functools.cached_property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def read_into(self, memory: NDArray[Any], offset: int) -> NDArray[Any]:
        rest = memory.reshape(-1).view(np.uint8)
        while rest.size:
            count = os.preadv(self.descriptor, [rest.data], offset)
            if not count:
                raise EOFError("the file ends before it does")
            rest, offset = rest[count:], offset + count
        return memory

    def write(self, memory: NDArray[Any], offset: int) -> None:
        rest = memory.reshape(-1).view(np.uint8)
        while rest.size:
            count = os.pwrite(self.descriptor, rest.data, offset)
            rest, offset = rest[count:], offset + count

    def read(self, offset: int, nbytes: int) -> memoryview:
        if offset < 0 or offset + nbytes > self.size:
            raise EOFError("the file ends before it does")
        return self.read_into(np.empty(nbytes, np.uint8), offset).data


@contextlib.contextmanager
def naming(chunk: Callable[[], str]) -> Iterator[None]:
    """Turn any failure to read a chunk into an error that names it. Each codec has its own."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise OSError(f"cannot read {chunk()}: {error}") from error


@functools.lru_cache
def _strides(shape: tuple[int, ...], itemsize: int, order: Sequence[int] | None) -> tuple[int, ...]:
    order = order or range(len(shape))
    inner = (order[order.index(axis) + 1 :] for axis in range(len(shape)))
    return tuple(itemsize * math.prod(shape[a] for a in axes) for axes in inner)


class Layout(NamedTuple):
    """How the elements of a chunk are stored."""

    shape: tuple[int, ...]
    dtype: DType
    codecs: tuple[Codec, ...] = ()
    order: tuple[int, ...] | None = None  # of the axes from the outermost, if not C's

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        return _strides(self.shape, self.dtype.itemsize, self.order)

    def span(self, inside: Ranges) -> range:
        """Return the bytes from the first of some elements to the last."""
        first = last = 0
        for indices, stride in zip(inside, self.strides, strict=True):
            first += indices[0] * stride
            last += indices[-1] * stride
        return range(first, last + self.dtype.itemsize)

    def view(self, span: Any, inside: Ranges) -> NDArray[Any]:
        """View some elements in the bytes of their span."""
        strides = [r.step * stride for r, stride in zip(inside, self.strides, strict=True)]
        return np.ndarray(list(map(len, inside)), self.dtype, span, 0, strides)

    def _is_as_stored(self, block: Block, nbytes: int) -> bool:
        """Whether the block's memory is to hold so many bytes of the chunk just as they are."""
        values = block.values
        return (
            block.convention.keeps_numbers
            and (values.dtype, values.nbytes, self.order) == (self.dtype, nbytes, None)
            and values.flags.c_contiguous
        )

    def decode(self, data: Any, inside: Ranges, block: Block) -> None:
        """Put some elements of a chunk into a block, given all its bytes."""
        if self._is_as_stored(block, self.nbytes):
            decode(data, self.codecs, block.values.reshape(-1).view(np.uint8))
            block.mark_gaps()
            return
        chunk = decode(data, self.codecs, np.empty(self.nbytes, np.uint8))
        block.fill(self.view(chunk[self.span(inside).start :], inside))

    def read(self, file: File, offset: int, inside: Ranges, block: Block) -> None:
        """The same for a chunk with no codecs, of which only those elements' span is read."""
        span = self.span(inside)
        if self._is_as_stored(block, len(span)):
            file.read_into(block.values, offset + span.start)
            block.mark_gaps()
        else:
            block.fill(self.view(file.read(offset + span.start, len(span)), inside))

    def runs(self, inside: Ranges, block: Block) -> Iterator[tuple[Ranges, Block]]:
        """Cut some elements into parts that each span at most RUN_BYTES."""
        if len(self.span(inside)) <= RUN_BYTES:
            yield inside, block
            return
        axis = next(a for a in self.order or range(len(inside)) if len(inside[a]) > 1)
        count = max(1, RUN_BYTES // (inside[axis].step * self.strides[axis]))
        for start in range(0, len(inside[axis]), count):
            key = slice(start, start + count)
            part = (*inside[:axis], inside[axis][key], *inside[axis + 1 :])
            yield from self.runs(part, block.at((*[slice(None)] * axis, key)))


class Reader:
    """The base of what finds the chunks of one library's array."""

    layout: Layout

    @property
    def job_bytes(self) -> int:
        """The most memory that a job needs: for a chunk as it is stored, and twice as decoded."""
        return 3 * self.layout.nbytes if self.layout.codecs else RUN_BYTES

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        """Yield jobs that together read a box into a block. Only this may call the library."""
        raise NotImplementedError

    def write(self, x: Any, box: Box, values: NDArray[Any]) -> None:
        """Have the library write a box."""
        x[box] = values
