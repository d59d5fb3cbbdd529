"""Reads and writes boxes of a store, through the library that it belongs to.

A store is an array that is sliced like an ndarray but is not in memory, such as an HDF5 dataset.
The libraries differ in how they show its dtype, its chunks and its missing values.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._array.protocols import StandIn, overrides_numpy
from .._runtime.threads import run_jobs
from .files.chunks import Block, Box, Ranges, Reader, as_box, as_ranges, joined_jobs, joined_shape
from .files.conventions import only_gaps
from .files.readers import reader_of
from .files.series import FileArray
from .identity import (
    Identity,
    identify_joined,
    identify_store,
    is_instance,
    is_lazy_xarray,
    private_identity,
)
from .scratch import Scratch

_IN_MEMORY = ("__array_interface__", "__cuda_array_interface__", "__dlpack__")


def source_of(x: Any) -> "Source | None":
    """Describe `x` if it is a store. That reads none of its chunks."""
    kind = type(x)
    if is_lazy_xarray(x):
        return LazyXarray(x) if x.dtype.kind in "biufc" and x.shape else None
    if (
        isinstance(x, np.ndarray | np.generic | list | tuple | _core.Value)
        or not hasattr(kind, "__getitem__")
        or any(hasattr(kind, name) for name in _IN_MEMORY)
        or overrides_numpy(kind)
        or not (isinstance(getattr(x, "dtype", None), np.dtype) or hasattr(kind, "typecode"))
        or getattr(x, "shape", None) is None
    ):
        return None
    try:
        empty = np.asanyarray(x[...]) if x.shape == () else x[(slice(0, 0),) * len(x.shape)]
    except (TypeError, LookupError, NotImplementedError):  # it is not sliced like that
        return None
    is_block = type(empty) in (np.ndarray, np.memmap, np.ma.MaskedArray) or empty is np.ma.masked
    return Source(x, empty) if is_block and empty.dtype.kind in "biufc" else None


class StandsForStore(StandIn):
    """The base of what a fused function sees in place of a store: see _fuse/store_argument.py."""

    source: "Source"

    def read(self) -> Any:
        """Return a copy of the whole store, in which missing values are masked."""
        raise NotImplementedError


def store_behind(x: object) -> "Source | None":
    """Describe a store, or the one that an argument of a fused function stands for."""
    return x.source if isinstance(x, StandsForStore) else source_of(x)


def _dtype_of(x: Any, empty: NDArray[Any]) -> np.dtype[Any]:
    """The dtype of the values that slicing gives, which need not be the one that `x` declares."""
    if parts := getattr(x, "_recVar", None):  # each file of an MFDataset has its own scale
        return np.result_type(*(part[(slice(0, 0),) * part.ndim] for part in parts))
    declared = getattr(x, "dtype", empty.dtype).base
    if declared.str[1:] == empty.dtype.str[1:] or is_instance(x, "netCDF4", "Variable"):
        return empty.dtype
    # The empty slice of a FITS section is always float64.
    return np.asarray(x[(slice(0, 1),) * len(x.shape)]).dtype


def _library_masks(x: Any, empty: NDArray[Any]) -> bool:
    """Whether slicing may give a masked array."""
    if is_instance(x, "netCDF4", "Variable") or hasattr(x, "_recVar"):
        return any(part.mask for part in getattr(x, "_recVar", [x]))
    return isinstance(empty, np.ma.MaskedArray)


class Source:
    """A store, with what has been found out about it."""

    def __init__(self, x: Any, empty: NDArray[Any]) -> None:
        self.x, self.empty = x, empty
        self.key = id(x)  # the same for all Sources that read the same values
        self.sliced_axes = len(x.shape)  # an HDF5 dtype such as ("f4", 3) adds more
        self.shape = (*map(int, x.shape), *empty.shape[self.sliced_axes :])
        self.dtype = _dtype_of(x, empty).newbyteorder("=")
        self.library_masks = _library_masks(x, empty)
        self.convention = only_gaps(x, self.dtype)
        self.missing = self.convention.missing
        self.may_be_masked = self.library_masks or bool(self.missing)
        self.has_slabs = bool(self.sliced_axes) and all(self.shape)  # else it is read whole

    @functools.cached_property
    def identity(self) -> Identity:
        if isinstance(self.x, FileArray):
            return identify_joined(self.x)
        is_ours = isinstance(self.x, Scratch)
        return private_identity(self.x) if is_ours else identify_store(self.x)

    @functools.cached_property
    def reader(self) -> Reader | None:
        return reader_of(self.x)

    @property
    def is_read_in_parallel(self) -> bool:
        return isinstance(self.x, FileArray | Scratch) or self.reader is not None

    @property
    def decodes_whole_chunks(self) -> bool:
        """Whether a part of a chunk may cost as much to read as all of it."""
        return bool(self.reader.layout.codecs) if self.reader else not isinstance(self.x, Scratch)

    @property
    def is_read_only(self) -> bool:
        """Whether the library says that the store cannot be written. Not all of them tell."""
        if is_instance(self.x, "h5py", "Dataset"):
            return bool(self.x.file.mode == "r")
        return not hasattr(type(self.x), "__setitem__") or getattr(self.x, "read_only", 0) is True

    def chunks(self, for_writing: bool) -> tuple[int, ...]:
        """Return the shape of a chunk: the box that costs as much to read or write as any part of
        it. Zarr reads by chunks, and writes by shards of several."""
        try:
            chunks = getattr(self.x, "shards", None) if for_writing else None
            if hasattr(self.x, "chunking"):
                chunks = self.x.chunking()
            chunks = chunks or getattr(self.x, "chunks", None)
        except NotImplementedError:  # Zarr's answer where the chunks differ in size
            chunks = None
        if not isinstance(chunks, tuple | list) or not all(map(np.isscalar, chunks)):
            chunks = [1] * self.sliced_axes
        lengths = [*chunks, *self.shape[self.sliced_axes :]]
        return tuple(min(max(int(n), 1), most) for n, most in zip(lengths, self.shape, strict=True))

    def _slice(self, key: Any) -> Any:
        return self.x[key]

    def read(self, box: Box) -> NDArray[Any]:
        """The values in a box, as a masked array if some may be missing."""
        ranges = as_ranges(box, self.shape)
        return self.read_joined([ranges]) if ranges and all(ranges) else self._read_by_library(box)

    def read_joined(self, boxes: Sequence[Ranges]) -> NDArray[Any]:
        """The values in some boxes that are not empty, joined along the first axis."""
        if isinstance(self.x, FileArray):
            return self.x.read_joined(boxes)
        if self.reader is not None:
            into = Block.new(joined_shape(boxes), self.convention, bool(self.missing))
            run_jobs(joined_jobs(self.reader.jobs, boxes, into), self.reader.job_bytes)
            return into.result()
        blocks = [self._read_by_library(as_box(ranges)) for ranges in boxes]
        join: Any = np.ma.concatenate if any(map(np.ma.is_masked, blocks)) else np.concatenate
        return blocks[0] if len(blocks) == 1 else join(blocks)

    def _read_by_library(self, box: Box) -> NDArray[Any]:
        key, inner = box[: self.sliced_axes], box[self.sliced_axes :]
        block: NDArray[Any] = np.asanyarray(self._slice(key or ...))[(..., *inner)]
        name = type(self.x).__name__
        if block.shape != tuple(len(range(n)[s]) for n, s in zip(self.shape, box, strict=True)):
            raise ValueError(f"slicing this {name} gave shape {block.shape}")
        if block.size and not np.can_cast(block.dtype, self.dtype):
            raise TypeError(
                f"this {name} seemed to hold {self.dtype}, but slicing it gave {block.dtype}: "
                "read it with its own library, as in a[...]"
            )
        if not self.missing:
            return block
        mask = np.empty(block.shape, bool)
        self.convention.mark_gaps(block, mask)
        return np.ma.MaskedArray(block, mask)

    def read_whole(self) -> NDArray[Any]:
        return self.read((slice(None),) * len(self.shape))

    def write(self, box: Box, block: NDArray[Any]) -> None:
        """Write the values of a box. Those that are masked become missing in the file."""
        key, inner = box[: self.sliced_axes], box[self.sliced_axes :]
        if self.missing:
            block = np.ma.filled(block, self.missing[0])
        if block.shape[self.sliced_axes :] != self.shape[self.sliced_axes :]:
            whole_elements = self.x[key]
            whole_elements[(..., *inner)] = block
            block = whole_elements
        if self.reader is not None and block.size:
            self.reader.write(self.x, key, block)
        else:
            self.x[key] = block


class LazyXarray(Source):
    """A variable that xarray has not loaded. A slice of it is loaded by itself, and not kept."""

    def __init__(self, x: Any) -> None:
        super().__init__(x, np.empty((0,) * x.ndim, x.dtype))

    is_read_only = True

    def chunks(self, for_writing: bool) -> tuple[int, ...]:
        preferred = self.x.encoding.get("preferred_chunks", {})
        return tuple(max(min(preferred.get(dim, 1), n), 1) for dim, n in self.x.sizes.items())

    def _slice(self, key: Any) -> Any:
        return getattr(self.x, "variable", self.x)[key].values
