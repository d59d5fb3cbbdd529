"""Device, and the ways to name one."""

import operator
import re
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from . import _core, _html

CPU = -1
_PROPERTIES = (
    "name",
    "compute_capability",
    "total_memory",
    "multiprocessors",
    "warp_size",
    "max_threads_per_block",
    "max_block_shape",
    "max_grid_shape",
    "shared_memory_per_block",
)


class Device:
    """The CPU or one GPU. Making one touches no CUDA; reading a GPU's properties does.

    >>> str(gs.Device(1)), gs.Device("cuda") == gs.Device("cuda:0")
    ('cuda:1', True)
    """

    __module__ = "gridstride"
    __slots__ = ("_index",)

    name: str
    compute_capability: tuple[int, int]
    total_memory: int
    multiprocessors: int
    warp_size: int
    max_threads_per_block: int
    max_block_shape: tuple[int, int, int]
    max_grid_shape: tuple[int, int, int]
    shared_memory_per_block: int

    def __init__(self, device: "DeviceLike") -> None:
        self._index = index_of(device)

    @property
    def index(self) -> int | None:
        """The GPU's number, or None for the CPU."""
        return None if self._index == CPU else self._index

    def __getattr__(self, name: str) -> Any:
        if name in _PROPERTIES and self._index != CPU:
            return _core._properties(self._index)[_PROPERTIES.index(name)]
        if name == "name":
            return "cpu"
        raise AttributeError(f"{self!r} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(["name"] if self._index == CPU else _PROPERTIES)]

    def __eq__(self, other: object) -> bool:
        return self._index == other._index if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._index)

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (str(self),)

    def __str__(self) -> str:
        return "cpu" if self._index == CPU else f"cuda:{self._index}"

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"

    def _repr_html_(self) -> str:
        names = ["name"] if self._index == CPU else _PROPERTIES
        return _html.table(str(self), [(name, getattr(self, name)) for name in names])


DeviceLike: TypeAlias = Device | str | SupportsIndex
DevicesLike: TypeAlias = DeviceLike | Sequence[DeviceLike]


def index_of(device: DeviceLike) -> int:
    if isinstance(device, Device):
        return device._index
    if isinstance(device, str):
        if device == "cpu":
            return CPU
        if match := re.fullmatch(r"cuda(?::([0-9]+))?", device):
            return int(match[1] or 0)
    elif isinstance(device, bool) or not hasattr(device, "__index__"):
        raise TypeError(f"a device is a string, an int or a gridstride.Device, not {device!r}")
    elif operator.index(device) >= 0:
        return operator.index(device)
    raise ValueError(
        f'{device!r} is not a device: use "cpu", "cuda", "cuda:1", 1, "all", "auto" or a list'
    )


def from_index(index: int) -> Device:
    return Device("cpu" if index == CPU else index)


def one_or_several(indices: Sequence[int]) -> Device | tuple[Device, ...]:
    return from_index(indices[0]) if len(indices) == 1 else tuple(map(from_index, indices))
