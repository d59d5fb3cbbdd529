"""Chooses how an array of some library is read."""

import functools
from collections.abc import Iterator
from typing import Any

from ..identity import is_instance
from .chunks import Block, Job, Ranges, Reader, as_box
from .hdf5 import hdf5_reader
from .zarr import zarr_reader


def reader_of(x: Any) -> Reader | None:
    """Return what reads the chunks of `x` on all cores, if anything does. A subclass might not give
    the numbers that are in its file."""
    if type(x).__module__.partition(".")[0] not in ("h5py", "zarr") or not x.shape:
        return None
    if is_instance(x, "h5py", "Dataset"):
        return hdf5_reader(x)
    return zarr_reader(x) if is_instance(x, "zarr", "Array") else None


def jobs_for(x: Any, reader: Reader | None, ranges: Ranges, block: Block) -> Iterator[Job]:
    if reader is None:
        return iter([functools.partial(block.fill, x[as_box(ranges)])])
    return reader.jobs(ranges, block)
