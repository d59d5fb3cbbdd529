"""Device, and the ways to name one."""

import operator
import re
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from .. import _core
from .html import html_table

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
    """The CPU or one GPU. Making a Device does not start CUDA, but reading a GPU's properties does.

    A GPU has the attributes `name`, `compute_capability`, `total_memory`, `multiprocessors`,
    `warp_size`, `max_threads_per_block`, `max_block_shape`, `max_grid_shape` and
    `shared_memory_per_block`.

    Parameters
    ----------
    device
        "cpu", "cuda" for the first GPU, "cuda:1", or a GPU's number.

    Examples
    --------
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
            return _core.properties(self._index)[_PROPERTIES.index(name)]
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
        return html_table(str(self), [(name, getattr(self, name)) for name in names])


DeviceLike: TypeAlias = Device | str | SupportsIndex
DevicesLike: TypeAlias = DeviceLike | Sequence[DeviceLike]


def index_of(device: DeviceLike) -> int:
    """Return the number by which the engine knows a device: a GPU's own, or CPU."""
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


def device_at(index: int) -> Device:
    return Device("cpu" if index == CPU else index)


def one_or_several(indices: Sequence[int]) -> Device | tuple[Device, ...]:
    """Return the Device for one index, and a tuple of them for more."""
    return device_at(indices[0]) if len(indices) == 1 else tuple(map(device_at, indices))
