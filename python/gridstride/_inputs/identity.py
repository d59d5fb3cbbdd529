"""Tells which array in which file a handle is of, so that two handles to one are seen to overlap.

Where that cannot be told, the answer is UNKNOWN, which may overlap any other.
"""

import mmap
import os
import sys
import threading
import weakref
from typing import Any, NamedTuple

import numpy as np


class Identity(NamedTuple):
    """Numbers for a file, for the library that has it open, and for an array within it."""

    file: int
    library: int = 0
    item: int = 0

    def may_be(self, other: "Identity") -> bool:
        """Whether the two may be of one array."""
        if UNKNOWN in (self, other):
            return True
        is_other_item = self.library == other.library != 0 and self.item != other.item
        return self.file == other.file and not is_other_item


UNKNOWN = Identity(1)
# The numbers of the files behind each array of several files. Such an array has an identity of its
# own, so any other handle to one of those files must be UNKNOWN.
_joined: weakref.WeakKeyDictionary[object, set[int]] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def is_instance(x: object, module: str, *names: str) -> bool:
    """isinstance, for classes of a library that is not worth importing if nobody else has."""
    library = sys.modules.get(module)
    return isinstance(x, tuple(getattr(library, name, ()) for name in names))


def is_lazy_xarray(x: Any) -> bool:
    """Whether `x` is a variable of xarray's whose values are still in its file, and not Dask's."""
    if not is_instance(x, "xarray", "DataArray", "Variable"):
        return False
    variable = getattr(x, "variable", x)
    return not variable._in_memory and type(variable._data).__module__ == "xarray.core.indexing"


def _number(*key: object) -> int:
    """Hash the key to a number that fits the engine's fields, in which 0 and 1 are special."""
    return hash(key) % 2**63 + 2


def private_identity(x: object) -> Identity:
    """Make an identity that nothing else has, as for a temporary file."""
    return Identity(_number("private", id(x)))


def _of_file(
    file: int | str | os.PathLike[str], library: str = "", item: object = None
) -> Identity:
    """Identify a path or a descriptor. All names of one file give the same answer."""
    try:
        status = os.stat(file)
    except OSError:  # it is a URL, or has been moved
        return UNKNOWN
    number = _number(status.st_dev, status.st_ino)
    return Identity(number, _number(library), _number(item)) if library else Identity(number)


def _unless_joined(identity: Identity) -> Identity:
    with _lock:
        return UNKNOWN if any(identity.file in files for files in _joined.values()) else identity


def identify_memory_map(owner: np.ndarray[Any, Any]) -> tuple[int, int]:
    """Identify the file behind the ndarray that owns a memory map. Also return the address of the
    file's first byte, or 0 unless every write to the map is a write to the file."""
    if not isinstance(owner, np.memmap) or owner.filename is None:
        return UNKNOWN.file, 0
    identity = _unless_joined(_of_file(owner.filename))
    is_shared = identity != UNKNOWN and owner.mode != "c" and isinstance(owner.base, mmap.mmap)
    return identity.file, (owner.ctypes.data - owner.offset if is_shared else 0)


def _of_h5py(dataset: Any) -> Identity:
    file = dataset.file
    if file.driver != "sec2" or dataset.is_virtual or dataset.external:  # the data lies elsewhere
        return UNKNOWN
    address = sys.modules["h5py"].h5o.get_info(dataset.id).addr  # the same under every link
    return _of_file(file.id.get_vfd_handle(), "h5py", address)


def _of_netcdf(variable: Any) -> Identity:
    path = variable.group().filepath()
    # A relative path leads elsewhere after a change of folder, unless the file there is open.
    if not os.path.isabs(path) and not _is_open(path):
        return UNKNOWN
    return _of_file(path, "netCDF4", (variable.group().path, variable.name))


def _is_open(path: str) -> bool:
    """Whether this process has the file open."""
    descriptors = os.listdir("/proc/self/fd")
    return _of_file(path) in (_of_file(int(descriptor)) for descriptor in descriptors)


def _of_zarr(array: Any) -> Identity:
    if is_instance(array.store, "zarr.storage", "LocalStore"):
        return _of_file(array.store.root / array.path)
    if is_instance(array.store, "zarr.storage", "MemoryStore"):
        return Identity(_number(str(array.store_path)))
    return UNKNOWN


def _of_handle(x: Any) -> Identity:
    if is_instance(x, "h5py", "Dataset"):
        return _of_h5py(x)
    if is_instance(x, "netCDF4", "Variable"):
        return _of_netcdf(x)
    if is_instance(x, "zarr", "Array"):
        return _of_zarr(x)
    return UNKNOWN


def note_member(joined: object, member: Any) -> None:
    """Note that an array of several files reads this h5py or Zarr array."""
    file = _of_handle(member).file
    with _lock:
        _joined.setdefault(joined, set()).add(file)


def identify_joined(joined: object) -> Identity:
    return UNKNOWN if UNKNOWN.file in _joined[joined] else private_identity(joined)


def identify_store(x: Any) -> Identity:
    return _unless_joined(_of_handle(x))
