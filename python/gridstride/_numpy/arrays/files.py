"""Reading and writing files and text. NumPy does the work, on the host."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.lib.npyio import NpzFile

from ..._array.array import Array
from ..._array.primitives import download
from ..._array.strided import broadcast_view
from ..._array.value import Value
from ..._fuse.function import unfused
from .conversion import asarray

__all__ = [
    "array2string", "array_repr", "array_str", "frombuffer", "fromfile", "fromiter", "fromstring",
    "genfromtxt", "load", "loadtxt", "save", "savetxt", "savez", "savez_compressed",
]  # fmt: skip


def _to_device(x: Any) -> Any:
    """Make an Array of a plain ndarray, unless it holds what an Array cannot."""
    is_plain = type(x) is np.ndarray and x.dtype.kind in "biufc" and x.dtype.char not in "gG"
    return asarray(x) if is_plain and x.dtype.isnative else x


class Archive(Mapping[str, Any]):
    """An open .npz file, whose items are read as Arrays."""

    def __init__(self, file: NpzFile) -> None:
        self._file, self.files, self.close = file, file.files, file.close

    def __getitem__(self, name: str) -> Any:
        return _to_device(self._file[name])

    def __contains__(self, name: object) -> bool:
        return name in self._file

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _publish(call: Callable[..., Any], name: str, summary: str, fields: str, example: str) -> Any:
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"{summary}\n\nargs, kwargs: As for `np.{name}`.\n{fields}\n\n{example}"
    return unfused(call)


def _reader(name: str, summary: str, example: str) -> Any:
    def read(*args: Any, **kwargs: Any) -> Any:
        result = getattr(np, name)(*args, **kwargs)
        return Archive(result) if isinstance(result, NpzFile) else _to_device(result)

    fields = (
        "returns: An Array on the default device.\n"
        "differs: Strings, records, masked arrays, memory maps and numbers of the other byte order "
        "stay as NumPy gives them."
    )
    return _publish(read, name, summary, fields, example)


def _writer(name: str, summary: str, returns: str, example: str) -> Any:
    def on_host(x: Any) -> Any:
        if type(x) in (list, tuple) and any(isinstance(item, Value) for item in x):
            return type(x)(map(on_host, x))
        return download(x) if isinstance(x, Value) else x

    def write(*args: Any, **kwargs: Any) -> Any:
        return getattr(np, name)(*map(on_host, args), **{k: on_host(x) for k, x in kwargs.items()})

    fields = f"returns: {returns}\ndiffers: An Array is copied to the host first."
    return _publish(write, name, summary, fields, example)


def _round_trip(write: str, read: str) -> str:
    """Make an example that writes [0, 1] to a file in memory, and reads it again."""
    return (
        f">>> import io\n>>> gs.{write}(file := io.BytesIO(), gs.arange(2.0))\n"
        f">>> gs.{read.format('io.BytesIO(file.getvalue())')}.tolist()\n[0.0, 1.0]"
    )


load = _reader("load", "Read a .npy file, or open a .npz file.", _round_trip("save", "load({})"))
loadtxt = _reader(
    "loadtxt",
    "Read a table of numbers from a text file.",
    '>>> gs.loadtxt(["1 2", "3 4"]).tolist()\n[[1.0, 2.0], [3.0, 4.0]]',
)
genfromtxt = _reader(
    "genfromtxt",
    "Read a table of numbers from a text file, in which some may be missing.",
    '>>> gs.genfromtxt(["1,"], delimiter=",").tolist()\n[1.0, nan]',
)
fromfile = _reader(
    "fromfile",
    "Read the raw elements in a file.",
    '>>> gs.fromfile("/dev/zero", np.uint8, count=2).tolist()\n[0, 0]',
)
fromstring = _reader(
    "fromstring",
    "Read the numbers in a string.",
    '>>> gs.fromstring("1 2", sep=" ").tolist()\n[1.0, 2.0]',
)
fromiter = _reader(
    "fromiter",
    "Collect the numbers that an iterable gives.",
    ">>> gs.fromiter(range(2), float).tolist()\n[0.0, 1.0]",
)

save = _writer("save", "Write an array to a .npy file.", "None.", _round_trip("save", "load({})"))
savez = _writer(
    "savez", "Write arrays to a .npz file.", "None.", _round_trip("savez", "load({})['arr_0']")
)
savez_compressed = _writer(
    "savez_compressed",
    "Write arrays to a compressed .npz file.",
    "None.",
    _round_trip("savez_compressed", "load({})['arr_0']"),
)
savetxt = _writer(
    "savetxt", "Write a table to a text file.", "None.", _round_trip("savetxt", "loadtxt({})")
)
array2string = _writer(
    "array2string",
    "Format the elements.",
    "A string.",
    ">>> gs.array2string(gs.arange(2))\n'[0 1]'",
)
array_str = _writer(
    "array_str",
    "Format an array as `str` does.",
    "A string.",
    ">>> gs.array_str(gs.arange(2))\n'[0 1]'",
)
array_repr = _writer(
    "array_repr",
    "Format an array as `repr` does an ndarray.",
    "A string.",
    ">>> gs.array_repr(gs.arange(2))\n'array([0, 1])'",
)


@unfused
def frombuffer(*args: Any, **kwargs: Any) -> Any:
    """Read the raw elements in some bytes.

    args, kwargs: As for `np.frombuffer`.
    returns: An Array on the default device.
    differs: It is a copy, and so is read-only.

    >>> gs.frombuffer(b"ab", np.uint8).tolist()
    [97, 98]
    """
    x = _to_device(np.frombuffer(*args, **kwargs))
    return broadcast_view(x, x.shape) if isinstance(x, Array) else x
