"""`open_array`: one variable of one or many files, as one store."""

import bisect
import contextlib
import errno
import functools
import glob
import itertools
import math
import os
import re
import stat
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike, NDArray

from ..._runtime.extras import require
from ..._runtime.help import ours_alone
from ..._runtime.threads import run_jobs
from ..._runtime.types import DType
from ..identity import note_member
from .chunks import Block, Job, Ranges, Reader, joined_jobs, joined_shape, naming
from .conventions import Convention, convention_of
from .readers import jobs_for, reader_of

Path = str | os.PathLike[str]
SETTLING_SECONDS = 2


def _by_value(path: str) -> list[Any]:
    """Sort names so that day_9 comes before day_10."""
    return [int(word) if i % 2 else word for i, word in enumerate(re.split(r"([0-9]+)", path))]


def _listed(paths: Path | Iterable[Path]) -> list[str]:
    if not isinstance(paths, str | os.PathLike):
        found = [os.fspath(path) for path in paths]
    elif os.path.exists(paths):
        found = [os.fspath(paths)]
    else:
        found = sorted(glob.glob(os.path.expanduser(paths), recursive=True), key=_by_value)
    if not found:
        raise FileNotFoundError(errno.ENOENT, "there is no such file", str(paths))
    return list(map(os.path.abspath, found))


def _open_root(path: str) -> Any:
    if os.path.isdir(path):
        return require("zarr", "files", "open_array").open(path, mode="r")
    with open(path, "rb") as file:
        if file.read(3) == b"CDF":
            raise ValueError("it is netCDF-3, so open it with netCDF4 and pass its variable")
    return require("h5py", "files", "open_array").File(path, "r")


def _is_array(item: Any) -> bool:
    """netCDF-4 keeps a dimension with no coordinates as a dataset too, which is no variable."""
    label = item.attrs.get("NAME") if hasattr(item, "dtype") else b"This is a netCDF dimension"
    return not (isinstance(label, bytes) and label.startswith(b"This is a netCDF dimension"))


def _variable_in(root: Any, name: str | None) -> Any:
    if hasattr(root, "dtype"):  # a Zarr array by itself
        return root
    if name is not None:
        # A netCDF variable is renamed if a dimension has its name, but is not along it.
        folder, slash, own = name.rpartition("/")
        for key in (name, f"{folder}{slash}_nc4_non_coord_{own}"):
            if key in root and _is_array(root[key]):
                return root[key]
    arrays = {key: root[key] for key in root if _is_array(root[key])}
    most = max((len(x.shape or ()) for x in arrays.values()), default=0)
    largest = [x for x in arrays.values() if len(x.shape or ()) == most]
    if name is None and len(largest) == 1:
        return largest[0]
    problem = "name one of its variables" if name is None else f"it has no variable {name!r}"
    raise ValueError(f"{problem}. It has: {', '.join(arrays) or 'none at its top level'}")


def _shape_of(x: Any) -> tuple[int, ...]:
    """An unlimited dimension of netCDF is as long as the longest of its variables."""
    shape = list(x.shape)
    for axis, most in enumerate(getattr(x, "maxshape", ())):
        if most is None and "DIMENSION_LIST" in x.attrs and len(x.dims[axis]):
            scale = x.dims[axis][0]
            users = (x.file[user].shape[along] for user, along in scale.attrs["REFERENCE_LIST"])
            shape[axis] = max(len(scale), *users)
    return tuple(shape)


class Member(NamedTuple):
    """What one file has."""

    path: str
    shape: tuple[int, ...]
    convention: Convention
    key: str  # of the variable in the file
    version: tuple[int, ...] | None


def _version_of(path: str) -> tuple[int, ...] | None:
    """Return numbers that any later change to a file will alter. A folder has none, nor has a file
    so new that the clock of its file system may not have moved on yet."""
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode) or time.time() < status.st_ctime + SETTLING_SECONDS:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _member_of(path: str, x: Any, version: tuple[int, ...] | None) -> Member:
    if x.dtype.kind not in "biufc" or not x.shape:
        raise ValueError(f"its variable is no array of numbers, but {x}")
    is_linked = version is not None and x.file.filename != path  # to a file that may change alone
    return Member(path, _shape_of(x), convention_of(x), x.name, None if is_linked else version)


class Opened:
    """A file that is open, and its variable. Its attributes are read again only if it has changed
    since it was `known`."""

    def __init__(self, path: str, name: str | None, known: Member | None) -> None:
        with contextlib.ExitStack() as stack:
            try:
                version, root = _version_of(path), _open_root(path)
                stack.callback(getattr(root, "close", int))
                if known is not None and version is not None and version == known.version:
                    self.x, self.member = root[known.key], known
                else:
                    self.x = _variable_in(root, name)
                    self.member = _member_of(path, self.x, version)
            except FileNotFoundError:
                raise
            except (OSError, ValueError) as error:
                kind = OSError if isinstance(error, OSError) else ValueError
                raise kind(f"cannot use {path}: {error}") from error
            self.reader: Reader | None = reader_of(self.x)
            self.close = stack.pop_all().close

    def jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        stored = tuple(
            r[: bisect.bisect_left(r, n)] for r, n in zip(ranges, self.x.shape, strict=True)
        )
        if stored != ranges:
            block.fill(np.array(self.x.fillvalue, self.x.dtype))
            block = block.at(tuple(slice(len(r)) for r in stored))
        if all(stored):
            with (
                naming(lambda: self.member.path)
                if self.reader is None
                else contextlib.nullcontext()
            ):
                yield from jobs_for(self.x, self.reader, stored, block)


class FileArray:
    """One variable of some files, joined along an axis. `gs.open_array` makes it.

    Slicing it reads into an ndarray, or into a masked array if the files can have missing values.
    It keeps only one file open at a time.
    """

    def __init__(self, paths: Sequence[str], name: str | None, axis: int) -> None:
        self.paths, self.name = tuple(paths), name
        self._lock, self._is_closed = threading.RLock(), False
        self._opened: Opened | None = None
        self._members: list[Member] = []
        self._job_bytes = 0
        _live.add(self)
        try:
            self._survey(axis)
        finally:
            self._release()

    def _survey(self, axis: int) -> None:
        first = self._open(self.paths[0])
        self.attrs = dict(first.x.attrs)
        self.chunks: tuple[int, ...] | None = getattr(first.x, "chunks", None)
        self.dtype: DType = first.member.convention.dtype
        self.axis = normalize_axis_index(axis, len(first.member.shape))
        for path in self.paths:
            opened = self._open(path)
            self._members.append(opened.member)
            note_member(self, opened.x)
            self._check_fits(opened.member, self._members[0])
            self._job_bytes = max(self._job_bytes, opened.reader.job_bytes if opened.reader else 0)
        lengths = (member.shape[self.axis] for member in self._members)
        self._starts = [0, *itertools.accumulate(lengths)]
        self._may_mask = any(member.convention.may_mask for member in self._members)
        shape = self._members[0].shape
        self.shape = (*shape[: self.axis], self._starts[-1], *shape[self.axis + 1 :])

    def _check_fits(self, member: Member, first: Member) -> None:
        def others(shape: tuple[int, ...]) -> tuple[Any, ...]:
            return len(shape), shape[: self.axis], shape[self.axis + 1 :]

        if others(member.shape) != others(first.shape):
            raise ValueError(
                f"{member.path} has shape {member.shape}, which cannot be joined along axis "
                f"{self.axis} to the shape {first.shape} of {first.path}"
            )
        if member.convention.dtype != self.dtype:
            raise ValueError(
                f"{member.path} has values of {member.convention.dtype}, but {first.path} has "
                f"{self.dtype}"
            )

    def _open(self, path: str, known: Member | None = None) -> Opened:
        if self._opened is None or self._opened.member.path != path:
            self._release()
            self._opened = Opened(path, self.name, known)
        return self._opened

    def _release(self) -> None:
        opened, self._opened = self._opened, None
        if opened is not None:
            opened.close()

    def _jobs(self, ranges: Ranges, block: Block) -> Iterator[Job]:
        wanted, done = ranges[self.axis], 0
        while done < len(wanted):
            number = bisect.bisect_right(self._starts, wanted[done]) - 1
            start, stop = self._starts[number : number + 2]
            inside = range(wanted[done] - start, stop - start, wanted.step)[: len(wanted) - done]
            known = self._members[number]
            opened = self._open(known.path, known)
            now = opened.member
            if (now.shape, now.convention.dtype) != (known.shape, self.dtype) or (
                now.convention.may_mask and not self._may_mask
            ):
                raise OSError(f"{known.path} has changed since it was opened")
            own = block.at((*[slice(None)] * self.axis, slice(done, done + len(inside))))
            own_ranges = (*ranges[: self.axis], inside, *ranges[self.axis + 1 :])
            yield from opened.jobs(own_ranges, own._replace(convention=now.convention))
            done += len(inside)

    def read_joined(self, boxes: Sequence[Ranges]) -> NDArray[Any]:
        """Read some boxes, and join them along the first axis."""
        block = Block.new(joined_shape(boxes), Convention(self.dtype), self._may_mask)
        with self._lock:
            if self._is_closed:
                raise ValueError("this array of files is closed")
            if block.values.size:
                run_jobs(joined_jobs(self._jobs, boxes, block), self._job_bytes)
        return block.result()

    def __getitem__(self, key: Any) -> Any:
        """Read the smallest box that has the elements, and then let NumPy pick them."""
        ranges, picks = _box_and_picks(key, self.shape)
        return self.read_joined([ranges])[picks]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        values = self[...]
        if np.ma.is_masked(values):
            raise TypeError("these files have missing values: a[...] gives a masked array")
        return np.asarray(values, dtype)

    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))
    nbytes = property(lambda self: self.size * self.dtype.itemsize)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"<{self.dtype} array{name} of shape {self.shape}, in {len(self.paths)} file(s)>"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(open_array, axis=self.axis), (list(self.paths), self.name)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


_live: weakref.WeakSet[FileArray] = weakref.WeakSet()


def _renew_after_fork() -> None:
    """Another thread may have held a lock, and been closing a file."""
    for array in _live:
        array._lock, array._opened = threading.RLock(), None


os.register_at_fork(after_in_child=_renew_after_fork)


def _box_and_picks(key: Any, shape: tuple[int, ...]) -> tuple[Ranges, tuple[Any, ...]]:
    """Return the ascending ranges that hold what a key selects, and the key for within those."""
    items: list[Any] = []
    for item in key if isinstance(key, tuple) else (key,):
        if item is not None and item is not ... and not isinstance(item, slice):
            item = np.asarray(item, None if np.size(item) else int)
        items.append(item)
    ranges: list[range] = []
    picks: list[Any] = []
    unnamed = len(shape) - sum(item is not None and item is not ... for item in items)
    if unnamed < 0:
        raise IndexError(f"too many indices for an array of {len(shape)} dimensions")
    for item in items:
        if item is None or item is ...:
            ranges += map(range, shape[len(ranges) :][: unnamed if item is ... else 0])
            picks.append(item)
        elif isinstance(item, slice):
            wanted = range(shape[len(ranges)])[item]
            ranges.append(wanted if wanted.step > 0 else wanted[::-1])
            picks.append(slice(None, None, 1 if wanted.step > 0 else -1))
        else:
            length = shape[len(ranges)]
            if item.dtype == bool and item.shape == (length,):
                (item,) = item.nonzero()
            if item.dtype.kind not in "iu" or ((item < -length) | (item >= length)).any():
                raise IndexError(f"{item} is no valid index for an axis of length {length}")
            item = item.astype(np.int64) % max(length, 1)
            ranges.append(range(item.min(), item.max() + 1) if item.size else range(0))
            picks.append(item - ranges[-1].start)
    return (*ranges, *map(range, shape[len(ranges) :])), tuple(picks)


@ours_alone
def open_array(
    paths: Path | Iterable[Path], name: str | None = None, *, axis: int = 0
) -> FileArray:
    """Open one variable of HDF5, netCDF-4 or Zarr files for reading, as one array.

    Each file is unpacked by its own attributes, and its missing values are masked. Nothing is read
    until it is needed, and then on all cores.

    paths: A path, a list of them, or a pattern such as "tas_*.nc". The matches of a pattern are
        sorted by name, with numbers by their value.
    name: The variable. It can be left out if one has more axes than all the others.
    axis: The axis along which the files are joined.
    returns: A store with `shape`, `dtype`, `attrs` and `close()`. It is a context manager, and
        pickles as its paths.

    >>> import h5py, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for year in (1, 2):
    ...         with h5py.File(f"{folder}/{year}.h5", "w") as file:
    ...             file["tas"] = np.full((365, 2), year)
    ...     gs.mean(gs.open_array(f"{folder}/*.h5", "tas"), axis=0)
    array([1.5, 1.5])
    """
    return FileArray(_listed(paths), name, axis)
